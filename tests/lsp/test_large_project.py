"""In a large project, hovers, hints and lenses wait for nothing.

The server runs in this process, so that its work can be held at a chosen moment.
"""

import asyncio
import threading
from types import SimpleNamespace

import pytest
from lsprotocol import types
from pygls.workspace import Workspace

from tests.lsp.editor import TIMEOUT, capabilities
from tests.support import write_files
from unwind_analysis import details
from unwind_analysis.limits import MAX_ROUTES_UNASKED
from unwind_analysis.project import Project
from unwind_server.lsp import build_server, engine, hover

APP = """import express from "express";
import { many } from "./many";
const app = express(), pets = express.Router();
pets.post("/adopt", (req, res) => res.json({ said: req.body.nick }));
app.use("/pets", pets);
app.use(many);
"""
MANY = 'import express from "express";\nexport const many = express.Router();\n' + "".join(
    f'many.get("/r{number}", (req, res) => res.json({{ n{number}: 1 }}));\n'
    for number in range(MAX_ROUTES_UNASKED)
)


class Large:
    def __init__(self, root):
        self.root, self.server, self.refreshes = root, build_server(), []
        self.server.protocol.client_capabilities = capabilities("utf-16")
        self.server.protocol._workspace = Workspace(root.as_uri())
        self.server.protocol.notify = lambda *_: None
        self.server.protocol.send_request_async = self._request
        self.server.when_current = [one for one in self.server.when_current if one.__name__ == "refresh"]
        self.server.when_busy = self.server.when_audited = []
        self.server.open_root(root.as_posix())

    async def settle(self):
        await asyncio.wait_for(self.server.settle(list(self.server.roots.values())), TIMEOUT)

    def handle(self, method, name, **params):
        params.setdefault("text_document", SimpleNamespace(uri=(self.root / name).as_uri(), version=2))
        return self.server.protocol.fm.features[f"textDocument/{method}"](SimpleNamespace(**params))

    def open(self, name, text):
        item = types.TextDocumentItem((self.root / name).as_uri(), "typescript", 1, text)
        self.handle("didOpen", name, text_document=item)

    async def hover(self, name, line, character):
        found = await asyncio.wait_for(
            self.handle("hover", name, position=types.Position(line, character)), TIMEOUT
        )
        return found and found.contents.value

    async def _request(self, method, _):
        self.refreshes.append(method)


class Hold:
    """Keeps the analysis thread in one piece of work, where it polls as all long work does."""

    def __init__(self):
        self.reached, self.released = threading.Event(), threading.Event()

    def stay(self, poll):
        self.reached.set()
        while not self.released.wait(0.001):
            poll()

    async def wait(self):
        assert await asyncio.to_thread(self.reached.wait, TIMEOUT)


@pytest.fixture
def hold():
    held = Hold()
    yield held
    held.released.set()


@pytest.fixture
async def large(tmp_path, monkeypatch):
    write_files(tmp_path, {"app.ts": APP, "many.ts": MANY})
    monkeypatch.setattr(hover, "_GLANCE_SECONDS", TIMEOUT)
    # It would change how this process collects its garbage.
    monkeypatch.setattr(
        "unwind_server.lsp.collector.gc",
        SimpleNamespace(
            **dict.fromkeys(("disable", "enable", "freeze", "unfreeze", "collect"), lambda: None)
        ),
    )
    editor = Large(tmp_path.resolve())
    yield editor
    editor.server.close_root(editor.root.as_posix())


async def test_a_hover_is_answered_in_the_midst_of_background_work(large, hold, monkeypatch):
    read, contract_of = [], details.contract_of

    def held_contract_of(session, linked):
        read.append(linked.template)
        if len(read) == 2:
            hold.stay(root.project.details.is_cancelled)
        return contract_of(session, linked)

    monkeypatch.setattr(details, "contract_of", held_contract_of)
    monkeypatch.setattr(engine, "_CHORES_PAUSE_SECONDS", 0.05)
    large.open("many.ts", MANY)
    large.open("app.ts", APP)
    await large.settle()
    [root] = large.server.engine._roots.values()
    await hold.wait()
    assert read == ["/pets/adopt", "/r0"]

    assert "nick" in await large.hover("app.ts", 3, 12)
    assert "POST /pets/adopt" in await large.hover("app.ts", 3, APP.splitlines()[3].index("said"))
    assert await large.hover("many.ts", 1, 1) is None
    unread = await large.hover("many.ts", 79, 11)
    assert "GET /r77" in unread
    assert "Payloads are still being read." in unread

    while not large.server.engine._questions:
        await asyncio.sleep(0.001)
    hold.released.set()
    await large.server.consult(large.server.roots[large.root.as_posix()].snapshot, lambda _: None)
    assert read[2] == "/r77"
    assert "n77" in await large.hover("many.ts", 79, 11)


async def test_during_a_boot_the_last_answers_move_with_the_text_and_are_then_refreshed(
    large, hold, monkeypatch
):
    large.open("app.ts", APP)
    await large.settle()
    analyse = Project.analyse

    def held_analyse(project, is_cancelled, report):
        hold.stay(is_cancelled)
        return analyse(project, is_cancelled, report)

    async def hints():
        whole = types.Range(types.Position(0, 0), types.Position(99, 0))
        return [
            (one.position.line, one.label) for one in await large.handle("inlayHint", "app.ts", range=whole)
        ]

    monkeypatch.setattr(Project, "analyse", held_analyse)
    change = types.TextDocumentContentChangeWholeDocument(f"// é\n{APP}")
    large.handle("didChange", "app.ts", content_changes=[change])
    await hold.wait()
    large.refreshes.clear()

    assert await hints() == [(4, "→ /pets/adopt")]
    [lens] = await large.handle("codeLens", "app.ts")
    assert lens.range.start == lens.command.arguments[1] == types.Position(4, 5)
    assert "POST /pets/adopt" in await large.hover("app.ts", 4, 12)

    change = types.TextDocumentContentChangeWholeDocument(APP.replace("adopt", "adapt"))
    large.handle("didChange", "app.ts", content_changes=[change])
    assert await hints() == []

    hold.released.set()
    await large.settle()
    assert await hints() == [(3, "→ /pets/adapt")]
    await asyncio.sleep(0)
    assert set(large.refreshes) == {types.WORKSPACE_CODE_LENS_REFRESH, types.WORKSPACE_INLAY_HINT_REFRESH}
