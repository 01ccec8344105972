"""Odd files cost only themselves, and are reported."""

import os

import pytest

from tests.support import analyse, document, express_app, findings, load_cases, titles, write_files
from unwind_analysis import limits
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.frameworks.express import ExpressRouter
from unwind_analysis.project import Project
from unwind_analysis.text import Text
from unwind_analysis.workspace import reading

APP = {"app.js": express_app('app.get("/ok", f);')}
OTHER = express_app('app.get("/other", f);')


def problems(root):
    return {one.path: one.problems[0] for one in Project(root).spec().files if one.problems}


@pytest.mark.parametrize(
    "files",
    [
        {".gitignore": "secret/\n", "secret/app.js": OTHER},
        {"lib/.gitignore": "\ufeff*.gen.js\r\n!\r\n", "lib/a.gen.js": OTHER},
        {"node_modules/x/app.js": OTHER},
        {"anyname/pyvenv.cfg": "", "anyname/lib/app.js": OTHER},
        {"package.json": "{}", "tsconfig.json": "{}", "dist/app.js": OTHER},
        {"package.json": "{}", "vendor/app.js": OTHER},
        {"public/app.min.js": OTHER},
        {"public/packed.js": OTHER.replace("\n", "") * 100},
        {"public/main.js": "function __webpack_require__(id) {}\n" + OTHER},
    ],
    ids=lambda files: list(files)[-1],
)
def test_what_is_not_the_project_s_source_is_skipped(root, files):
    assert titles(analyse(root, APP | files)) == ["GET /ok"]


def test_ordinary_folders_with_those_names_and_negated_ignores_are_read(root):
    files = {".gitignore": "*.js\n!keep.js\n", "api/vendor/keep.js": OTHER, "api/build/keep.js": OTHER}
    assert titles(analyse(root, files)) == ["GET /other", "GET /other"]


def test_the_enclosing_repository_s_ignore_rules_apply_unless_they_ignore_the_root(root):
    write_files(
        root, {".git/HEAD": "", ".gitignore": "api/old\nout/\n", "api/old/a.js": OTHER, "out/a.js": OTHER}
    )
    assert titles(analyse(root / "api", APP)) == ["GET /ok"]
    assert titles(analyse(root / "out", {})) == ["GET /other"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "latin-1"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends_give_the_same_route_on_the_same_line(root, encoding, newline):
    code = 'from fastapi import FastAPI\napp = FastAPI()  # café\n@app.get("/é")\ndef f():\n    pass\n'
    analysis = analyse(root, {"main.py": code.replace("\n", newline).encode(encoding)})
    assert [(r.title, analysis.line(r.registration.name)) for r in analysis.routing.routes] == [("GET /é", 3)]


def test_each_unusable_file_is_reported_and_costs_only_itself(root, tmp_path):
    big = b"//" + b" \n" * limits.MAX_SOURCE_BYTES
    write_files(
        root, APP | {"big.js": big, "blob.js": b"\0\0\1", "old.js": b"// \xe9", "broken.js": "let = (;"}
    )
    write_files(tmp_path, {"outside.js": OTHER})
    (root / "loop").symlink_to(root)
    (root / "self.js").symlink_to("self.js")
    (root / "out.js").symlink_to(tmp_path / "outside.js")
    os.mkfifo(root / "pipe.js")
    assert titles(analyse(root, {})) == ["GET /ok"]
    assert problems(root) == {
        "big.js": "is larger than 2 MB",
        "blob.js": "is binary, or UTF-16 without a byte order mark",
        "broken.js": "has a syntax error at line 1",
        "loop": "is a link to a folder, which is not followed",
        "old.js": "is not UTF-8, so it was read as Latin-1",
        "out.js": "is a link that leaves the workspace",
        "pipe.js": "is not a regular file",
        "self.js": "cannot be read: Too many levels of symbolic links",
    }


def test_an_unreadable_router_is_reported_and_its_endpoints_are_not_called_missing(root, monkeypatch):
    real_open = reading.Path.open

    def refuse(path, *arguments, **options):
        if path.name == "locked.js":
            raise PermissionError(13, "Permission denied")
        return real_open(path, *arguments, **options)

    app = APP["app.js"] + 'app.use("/locked", require("./locked"));'
    write_files(root, {"app.js": app, "locked.js": "", "openapi.yaml": document("get /ok", "get /locked/x")})
    monkeypatch.setattr(reading.Path, "open", refuse)
    assert problems(root) == {"locked.js": "cannot be read: Permission denied"}
    assert findings(Project(root).analyse()) == [("unresolved-route", "app.js:4")]


@pytest.mark.parametrize("name", ["package.json", "tsconfig.json", "pyproject.toml"])
@pytest.mark.parametrize(
    "content", ["{", "[]", '{"main": 1, "scripts": [], "compilerOptions": {"paths": 2}}', "[" * 9999]
)
def test_a_broken_manifest_costs_no_route(root, name, content):
    python = "from fastapi import FastAPI\nFastAPI().add_api_route('/py', f)"
    assert titles(analyse(root, APP | {"main.py": python, name: content})) == ["GET /ok", "GET /py"]


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("app.js", express_app('app.get("/a", (q, s) => {', "  s.end(x);", "});", 'app.get("/b", f);')),
        (
            "main.py",
            'from fastapi import FastAPI\napp = FastAPI()\n@app.get("/a")\ndef a():\n    return f(x)\n'
            '@app.get("/b")\ndef b(): ...\n',
        ),
    ],
)
def test_half_typed_code_raises_no_missing_endpoint(root, name, code):
    project = Project(write_files(root, {name: code, "openapi.yaml": document("get /a", "get /b")}))
    assert findings(project.analyse()) == []
    broken = 0
    for position in range(code.index("app ="), len(code)):
        for typed in ("(", "{", '"', "`", "[", ".", "if (", "}"):
            project.workspace.set_buffer(name, Text.of(code[:position] + typed + code[position:]))
            analysis = project.analyse()
            if analysis.syntax_errors:
                broken += 1
                assert "missing-endpoint" not in dict(findings(analysis)), analysis.texts[name].data
    assert broken > 200


def test_syntax_that_only_the_grammar_rejects_silences_nothing(root):
    code = express_app(
        'export type * from "./t";', 'app.get("/a", () => sql<number>`1`);', 'app.get("/b", f);'
    )
    analysis = analyse(root, {"app.ts": code, "openapi.yaml": document("get /a", "get /b", "get /gone")})
    assert (analysis.syntax_errors, findings(analysis)) == ({}, [("missing-endpoint", "openapi.yaml:11")])


def test_an_error_within_a_handler_costs_only_its_statement(root):
    code = express_app('app.get("/a", () => {', "  let x = = 1;", "});", 'app.get("/b", f);')
    analysis = analyse(root, {"app.js": code, "openapi.yaml": document("get /a", "get /b", "get /gone")})
    assert analysis.syntax_errors and findings(analysis) == [("missing-endpoint", "openapi.yaml:11")]


@pytest.mark.parametrize("case", load_cases(), ids=lambda case: case.title)
def test_a_truncated_file_never_raises(case, root):
    project = Project(write_files(root, case.files))
    for path, content in case.files.items():
        for end in range(0, len(content), 61):
            project.workspace.set_buffer(path, Text.of(content[:end]))
            assert all(route.path.startswith("/") for route in project.analyse().routing.routes)
        project.workspace.set_buffer(path, None)


@pytest.mark.parametrize(
    "trouble",
    [
        "while (true) {}",
        "for (let i = 0; i >= 0; i++) {}",
        "function f() { f(); f(); } f();",
        'let s = "x"; for (let i = 0; i < 99; i++) s += s;',
        "let a = [1]; for (let i = 0; i < 99; i++) a = a.concat(a);",
        "const a = []; a.push(a); app.use(a); a.flat(Infinity);",
        "class A extends A {} new A().x;",
        'const r = express.Router(); r.use("/r", r); app.use(r);',
        "x = " + "[" * 3000 + "]" * 3000,
        "x = " + "a + " * 3000 + "a",
        "const " + "[" * 3000 + "x" + "]" * 3000 + " = y;",
        "x = " + "() => " * 3000 + 'express().get("/deep", f)',
        '"aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa".replace(/(a+)+b/, "");',
    ],
    ids=lambda code: code[:30],
)
def test_runaway_code_is_bounded_and_later_routes_are_found(root, trouble):
    assert "GET /ok" in titles(analyse(root, {"app.js": express_app(trouble, 'app.get("/ok", f);')}))


def test_a_spent_budget_is_reported_and_nothing_is_called_missing(root):
    loops = "for (let i = 0; i < 999; i++) for (let j = 0; j < 999; j++) i;"
    code = express_app('app.get("/a", f);', loops, 'app.get("/b", f);')
    analysis = analyse(root, {"app.js": code, "openapi.yaml": document("get /a", "get /b")})
    assert analysis.problems == {"app.js": "was cut short after 200,000 steps"}
    assert findings(analysis) == []


def test_exponential_mounts_are_cut_short_and_reported(root):
    doubling = 'for (let i = 0; i < 30; i++) r = express.Router().use("/a", r).use("/b", r);'
    analysis = analyse(root, {"app.js": express_app("let r = express.Router();", doubling, "app.use(r);")})
    assert analysis.problems == {"app.js": "has a mount that is reached in over 500 ways"}


@pytest.mark.parametrize(
    "statement", ["return 'a', *(b)", "return *['a'], *b", "x = 'a', *(b or c); return x"]
)
def test_a_star_outside_brackets_is_read_though_the_grammar_rejects_it(root, statement):
    code = (
        f"from fastapi import FastAPI\napp = FastAPI()\ndef names(b):\n    {statement}\n"
        "for name in names(['b']):\n    app.get(f'/{name}')(print)\n"
    )
    analysis = analyse(root, {"main.py": code})
    assert (titles(analysis), analysis.syntax_errors) == (["GET /a", "GET /b"], {})


def test_a_model_that_raises_costs_one_fact_outside_tests(root, monkeypatch, caplog):
    monkeypatch.setattr(ExpressRouter, "_set", lambda *_: 1 / 0)
    files = {"app.js": express_app('app.set("a", 1);', 'app.get("/ok", f);')}
    with pytest.raises(ZeroDivisionError):
        analyse(root, files)
    monkeypatch.setattr(Machine, "strict", False)
    assert titles(analyse(root, files)) == ["GET /ok"]
    assert "app.js" in caplog.text


def test_packages_that_pip_put_into_the_project_are_skipped(root):
    app = 'from fastapi import FastAPI\napp = FastAPI()\napp.get("/{}")(print)\n'
    files = {
        "libs/a-1.dist-info/METADATA": "",
        "libs/b-1.dist-info/METADATA": "",
        "libs/a/demo.py": app.format("no"),
    }
    assert titles(analyse(root, {**files, "main.py": app.format("yes")})) == ["GET /yes"]


def test_searching_a_long_list_costs_steps(root):
    lookups = "const known = [" + "0,\n" * 8_000 + "];" + "known.includes(1);" * 10
    project = Project(write_files(root, {"app.js": express_app(lookups)}))
    project.analyse()
    assert project.work["steps"] >= 10_000
