"""What pygls gets wrong, or leaves undone, by itself."""

import asyncio
import json
import os
import subprocess
import sys

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from tests.lsp.conftest import ORDERS
from tests.support import UNWIND, express_app, write_files
from unwind_server.lsp import uris

# Start-up that keeps the analysis thread busy for many seconds.
SLOW = express_app(
    "function spin(router) { for (let i = 0; i < 999; i++) for (let j = 0; j < 999; j++) [i].map(String); }",
    *["spin(app);"] * 14,
)
EXIT_SECONDS = 2
ENCODINGS = ["utf-8", "utf-16"]


async def test_edits_land_on_the_right_line_after_a_form_feed_or_a_line_separator(editor):
    editor.open(ORDERS, "// \f \u2028 \x85 \x1c\n" + editor.text(ORDERS))
    editor.replace(ORDERS, "/pay", "/settle")
    assert await editor.diagnostics(ORDERS) == [("undocumented-endpoint", '"/:id/settle"')]


async def test_files_that_are_not_open_keep_their_line_ends_and_may_be_latin_1(unstarted):
    root = unstarted.root
    crlf = unstarted.text("openapi.yaml").replace("\n", "\r\n")
    write_files(
        root,
        {"openapi.yaml": crlf.encode(), "src/config.ts": b'/* \xe9 */ export const API_PREFIX = "/api";'},
    )
    await unstarted.start()
    actions = await unstarted.actions(ORDERS, "pay")
    unstarted.apply(next(iter(actions.values())).edit)
    assert "\n" not in unstarted.text("openapi.yaml").replace("\r\n", "")
    (location,) = next(one for title, one in actions.items() if "constant" in title).arguments
    assert location["range"]["start"]["character"] == {"utf-8": 35, "utf-16": 34}[unstarted.encoding]


def test_spellings_of_a_windows_path_are_one_file():
    spellings = [
        "file:///C:/My%20Shop/a.ts",
        "file:///c%3A/My Shop/a.ts",
        "file://localhost/c:/My%20Shop/./a.ts",
    ]
    assert {uris.to_path(one) for one in spellings} == {"c:/My Shop/a.ts"}
    assert uris.to_uri("c:/My Shop/a#.ts") == "file:///c:/My%20Shop/a%23.ts"
    assert uris.to_uri(uris.to_path("file://server/share/a.ts")) == "file://server/share/a.ts"


async def test_two_spellings_of_a_uri_are_one_document_and_answers_use_the_editor_s(editor):
    plain = editor.uri(ORDERS)
    await editor.settle()
    editor.spellings[ORDERS] = plain.replace("orders.ts", "%6Frders.ts")
    editor.replace(ORDERS, "/pay", "/settle")
    assert await editor.diagnostics(ORDERS) == [("undocumented-endpoint", '"/:id/settle"')]
    assert not editor.client.diagnostics[plain]
    del editor.spellings[ORDERS]
    assert "/settle" in await editor.hover(ORDERS, "/settle")


async def test_a_cancelled_request_is_answered_and_a_newer_edit_stops_work_that_has_started(editor):
    await editor.settle()
    editor.open("slow.js", "")
    editor.replace("slow.js", "", SLOW)
    params = types.HoverParams(editor.document(ORDERS), editor.position(ORDERS, "/pay"))
    waiting = asyncio.ensure_future(
        editor.client.protocol.send_request_async(types.TEXT_DOCUMENT_HOVER, params, msg_id="slow")
    )
    await asyncio.sleep(0.5)
    editor.client.protocol.notify(types.CANCEL_REQUEST, types.CancelParams("slow"))
    with pytest.raises(JsonRpcException, match="canceled"):
        await waiting
    editor.replace("slow.js", SLOW, "")
    (status,) = await editor.settle()
    assert status["steps"] < 10_000


@pytest.fixture
def busy_server(root):
    """A server in the middle of a long boot, whose editor is a process that does nothing."""
    write_files(root, {"app.js": SLOW})
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with (
        subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as editor,
        subprocess.Popen([UNWIND, "lsp"], **pipes) as server,
    ):
        send(
            server,
            "initialize",
            {"processId": editor.pid, "rootUri": root.as_uri(), "capabilities": {}},
            id=1,
        )
        assert os.read(server.stdout.fileno(), 100).startswith(b"Content-Length")
        send(server, "initialized", {})
        with pytest.raises(subprocess.TimeoutExpired):
            server.wait(0.7)
        yield server, editor
        server.kill()
        editor.kill()


def send(server, method, params, **more):
    body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
    server.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
    server.stdin.flush()


def test_a_busy_server_exits_when_stdin_closes(busy_server):
    server, _ = busy_server
    server.stdin.close()
    assert server.wait(EXIT_SECONDS) == 1


def test_a_busy_server_exits_when_its_editor_dies_with_stdin_still_open(busy_server):
    server, editor = busy_server
    editor.kill()
    assert server.wait(EXIT_SECONDS) == 1


def test_a_busy_server_exits_cleanly_when_told_to(busy_server):
    server, _ = busy_server
    send(server, "shutdown", None, id=2)
    send(server, "exit", None)
    assert server.wait(EXIT_SECONDS) == 0
