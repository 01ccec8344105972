"""Odd names of files and folders, Windows spellings, and the encodings and line ends of sources."""

import json
import os
from pathlib import PureWindowsPath

import pytest

from tests.lsp.editor import Editor
from tests.support import analyse, document, express_app, in_process, titles, write_files
from unwind_server.lsp import uris

NAMES = ["a b", "caf\u00e9", "cafe\u0301", "c#", "100%20", "a?b", "wide\u3000no\u00a0break"]
NOT_UTF8 = os.fsdecode(b"caf\xe9")
ROUTER = 'module.exports = require("express").Router().get("/%d", (req, res) => res.end());'


def project_with_odd_names(root):
    mounts = (f"app.use(require({json.dumps(f'./{name}/{name}.js')}));" for name in NAMES)
    files = {f"{name}/{name}.js": ROUTER % number for number, name in enumerate(NAMES)}
    return write_files(root, files | {"app.js": express_app(*mounts), "openapi.yaml": document("get /0")})


def test_commands_work_whatever_the_names(tmp_path):
    root = project_with_odd_names(tmp_path / f"my pröject #1 100% {NOT_UTF8}")
    endpoints = json.loads(in_process("spec", "--json", root))["endpoints"]
    assert {one["provenance"][0]["file"] for one in endpoints} == {f"{name}/{name}.js" for name in NAMES}
    assert len(json.loads(in_process("openapi", "--format", "json", root))["paths"]) == len(NAMES)
    assert json.loads(in_process("check", "--format", "sarif", root))["runs"][0]["results"]
    assert "wrote" in in_process("report", root)


async def test_the_server_works_whatever_the_names(tmp_path, own_home):
    editor = Editor(project_with_odd_names(tmp_path / f"a #%{NOT_UTF8}"), "utf-16")
    await editor.start()
    try:
        for number, name in enumerate(f"{one}/{one}.js" for one in NAMES):
            assert ("undocumented-endpoint" in dict(await editor.diagnostics(name))) == (number > 0)
            assert f"GET /{number}" in await editor.hover(name, f"/{number}")
    finally:
        await editor.stop()


def test_a_file_whose_name_is_not_text_is_reported(root):
    write_files(root, {f"{NOT_UTF8}.js": "", "app.js": express_app('app.get("/a", f);')})
    printed = in_process("scan", "--grade", "none", root)
    assert r"caf\udce9.js: it has a name that is not printable text" in printed and "1 endpoint" in printed


def test_settings_may_have_backslashes(root):
    files = {"src/app.js": express_app('app.get("/a", f);'), "old/b/app.js": express_app('app.get("/b", f);')}
    settings = "entry-points = ['.\\src\\app.js']\nignore = ['old\\b\\']\n"
    analysis = analyse(root, files | {"unwind.toml": settings})
    assert (analysis.config.fault, titles(analysis), "old/b/app.js" in analysis.texts) == (
        None,
        ["GET /a"],
        False,
    )


@pytest.mark.parametrize(
    ("windows", "spellings"),
    [
        (r"C:\My Shöp\a#%.ts", ["/c%3A/", "/C:/", "/C%3a%5C", "c:/", "localhost/c:/", "/c:/x/../"]),
        (r"\\host\share\My Shöp\a#%.ts", ["host/share/", "HOST/share/", "//host/share/"]),
    ],
)
def test_each_spelling_of_a_windows_path_is_the_same_file(windows, spellings):
    file = PureWindowsPath(windows)
    (path,) = {uris.to_path(f"file://{start}My%20Sh%C3%B6p/a%23%25.ts") for start in spellings}
    assert PureWindowsPath(path) == file
    assert uris.to_path(file.as_uri()) == uris.to_path(uris.to_uri(str(file))) == path
    assert uris.below(file.parent.as_posix().upper(), path) == file.name


def test_elsewhere_case_and_backslashes_count():
    assert uris.below("/Shop", "/shop/a.ts") is None
    assert uris.to_path("file:///shop/a%5Cb.ts") == "/shop/a\\b.ts"
    assert uris.to_path("file:///shop/a%00.ts") is None


def test_where_names_are_loose_a_path_is_spelled_as_on_disk(root, monkeypatch):
    file = write_files(root, {"Cafe\u0301/Orders.ts": ""}) / "Cafe\u0301/Orders.ts"
    monkeypatch.setattr(uris, "_NAMES_ARE_LOOSE", True)
    monkeypatch.setattr(os.path, "lexists", lambda path: not path.endswith("new.ts"))
    assert uris.to_path((root / "caf\u00e9/orders.TS").as_uri()) == str(file)
    assert uris.to_path((root / "CAF\u00c9/new.ts").as_uri()) == str(file.with_name("new.ts"))


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8-sig", "\r"), ("latin-1", "\r\n")])
def test_places_and_fixes_hold_in_any_encoding_and_line_end(root, encoding, newline):
    def encoded(text):
        return text.replace("\n", newline).encode(encoding)

    source = express_app('/* é */ app.get("/é", (q, r) => r.end());', 'app.get("/a", (q, r) => r.end());')
    promised = "# für\n" + document("get /a")
    plain = write_files(root / "plain", {"app.js": source, "openapi.yaml": promised})
    other = write_files(root / "other", {"app.js": encoded(source), "openapi.yaml": encoded(promised)})
    found = [in_process("check", one).partition("app.js:3:")[2].partition("\n")[0] for one in (plain, other)]
    assert found[0] == found[1] != ""
    for one in (plain, other):
        in_process("check", "--fix", one)
    fixed = (plain / "openapi.yaml").read_text()
    assert "/é" in fixed and (other / "openapi.yaml").read_bytes() == encoded(fixed)


def test_a_lone_carriage_return_ends_a_line_of_properties(root):
    files = {
        "pom.xml": "<project><artifactId>spring-boot-starter-web</artifactId></project>",
        "src/main/resources/application.properties": b"# a\rserver.servlet.context-path=/api\rb=c\r",
        "src/main/java/A.java": "import org.springframework.web.bind.annotation.*;\n"
        '@RestController class A { @GetMapping("/a") String a() { return ""; } }',
    }
    assert titles(analyse(root, files)) == ["GET /api/a"]


def test_python_s_escapes_spell_accents(root):
    route = r'app.add_api_route("/\xe9/\u00e9/\U0001f600/\ud800", f)'
    source = f"from fastapi import FastAPI\napp = FastAPI()\n{route}\n"
    assert titles(analyse(root, {"main.py": source})) == [r"GET /é/é/😀/\ud800"]


def test_a_no_break_space_after_the_version_key_does_not_hide_a_document(root):
    write_files(root, {"openapi.yaml": document("get /a").replace(" ", "\u00a0", 1)})
    assert "no-break space" in in_process("check", root)
