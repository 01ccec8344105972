"""After any edits the result equals a fresh scan, and only the necessary work has been done again."""

import random
import re
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import document, express_app, load_cases, titles, write_files
from unwind_analysis.evaluate.budget import CancelledError
from unwind_analysis.project import Project
from unwind_analysis.text import Text

CASES = load_cases()
TOKEN = re.compile(r"\w+|\S")

EXPRESS = {
    "app.js": express_app('const { PREFIX } = require("./config");', 'app.use(PREFIX, require("./routes"));'),
    "config.js": 'exports.PREFIX = "/api";',
    "routes.js": """
        const db = require("./db");
        const router = (module.exports = require("express").Router());
        router.get("/a", (req, res) => {
          res.json(db.cache.get("/a"));
        });
        router.get("/b", () => {});
    """,
    "db.js": "exports.cache = new Map();",
}
FASTAPI = {
    "main.py": """
        from fastapi import FastAPI
        app = FastAPI()

        class Item:
            name: str

        @app.get("/a")
        def a(limit: int = 1):
            return []
    """
}
DJANGO = {
    "settings.py": 'ROOT_URLCONF = "urls"',
    "urls.py": """
        from django.urls import path
        from views import Page
        urlpatterns = [path("a", Page.as_view())]
    """,
    "views.py": """
        from django.views import View

        class Page(View):
            def get(self, request):
                return None
    """,
}


def mutate(content, chance):
    lines, tokens = content.splitlines(keepends=True) or [""], list(TOKEN.finditer(content))
    line = chance.randrange(len(lines))
    kind = chance.choice(["token", "line", "copy", "swap", "path", "path", "comment", "cut"])
    if kind == "token" and tokens:
        token = chance.choice(tokens)
        return (
            content[: token.start()] + chance.choice(["", "x", "(", "}", '"', "app"]) + content[token.end() :]
        )
    if kind == "path":
        return content.replace('"/', f'"/{chance.choice("pq")}', chance.randint(1, 3))
    if kind == "cut":
        return content[: chance.randint(0, len(content))]
    moved = {"line": [], "copy": [lines[line]] * 2, "swap": [chance.choice(lines)]}
    lines[line : line + 1] = moved.get(kind, ["\n\n", lines[line]])
    return "".join(lines)


def outcome(project):
    analysis = project.analyse()
    return project.spec().to_data(), analysis.routing, analysis.diagnostics


@settings(max_examples=70)
@given(case=st.sampled_from([*CASES, *load_cases("details")]), seed=st.integers(0, 2**32))
def test_random_edits_give_the_same_spec_as_a_fresh_scan(case, seed):
    chance = random.Random(seed)
    original = {**case.files, "openapi.yaml": document("get /a", "get /api/x", "post /v1/items")}
    with tempfile.TemporaryDirectory() as scratch:
        root, mirror = (write_files(Path(scratch, side, "project"), original) for side in "ab")
        project, current = Project(root), dict(original)
        project.analyse()
        for _ in range(8):
            path = chance.choice(sorted(original))
            action = chance.choice(["type", "type", "type", "save", "restore", "delete"])
            if action == "type" and path.endswith("pom.xml") and not (root / path).exists():
                # Only a manifest that is on disk marks the folder beside it as a build's output.
                action = "save"
            current[path] = original[path] if action == "restore" else mutate(current[path], chance)
            for folder in (mirror, root) if action != "type" else (mirror,):
                (folder / path).write_text(current[path])
                if action == "delete":
                    (folder / path).unlink()
            project.workspace.set_buffer(path, Text.of(current[path]) if action == "type" else None)
            if action != "type":
                project.workspace.refresh([path])
            if chance.random() < 0.8:
                assert outcome(project) == outcome(Project(mirror))


def test_an_edit_works_out_only_the_contracts_that_read_it(root):
    app = express_app(
        'const { z } = require("zod");',
        "const A = z.object({ a: z.string() });",
        "const page = (req) => req.query.page;",
        'app.post("/a", (req, res) => res.json(A.parse(req.body)));',
        'app.get("/b", (req, res) => res.json(page(req)));',
        'app.get("/c", (req, res) => res.json({ c: page(req) }));',
    )
    project = Project(write_files(root, {"app.js": app}))
    project.spec()
    for old, new, count in (
        ("const A", "// A note\nconst A", 0),
        ("string", "number", 1),
        (".page", ".size", 2),
    ):
        before, app = project.work["contracts"], app.replace(old, new)
        project.workspace.set_buffer("app.js", Text.of(app))
        project.spec()
        assert (project.work["contracts"] - before, project.work["boots"]) == (count, 1), old


def boots_after(root, files, path, old, new):
    project = Project(write_files(root, files))
    project.analyse()
    content = (root / path).read_text()
    assert old in content
    project.workspace.set_buffer(path, Text.of(content.replace(old, new)))
    analysis = project.analyse()
    return project.work["boots"] - 1, analysis


@pytest.mark.parametrize(
    ("files", "path", "old", "new"),
    [
        (EXPRESS, "routes.js", "res.json(", "const rows = [1].map((n) => n);\nres.status(200).json("),
        (EXPRESS, "routes.js", 'router.get("/a"', '// A comment\n\nrouter.get(  "/a"'),
        (EXPRESS, "db.js", "new Map()", "new Set()"),
        (FASTAPI, "main.py", "return []", 'return [x for x in cache.get("/a")]'),
        (FASTAPI, "main.py", "limit: int = 1", "limit: int = 2, skip: int = 0"),
        (FASTAPI, "main.py", "name: str", "name: str\n    price: int"),
        ({**EXPRESS, "openapi.yaml": document("get /api/a")}, "openapi.yaml", "/api/a", "/api/b"),
        (DJANGO, "views.py", "return None", 'return render(request.get_full_path(), "a.html")'),
    ],
    ids=[
        "handler",
        "comment",
        "unread module",
        "python handler",
        "signature",
        "schema",
        "document",
        "django view",
    ],
)
def test_an_edit_outside_the_wiring_reruns_no_boot(root, files, path, old, new):
    assert boots_after(root, files, path, old, new)[0] == 0


def test_positions_follow_a_handler_edit_without_a_boot(root):
    boots, analysis = boots_after(root, EXPRESS, "routes.js", "res.json(", "\n\nres.json(")
    assert (boots, [analysis.line(route.registration.name) for route in analysis.routing.routes]) == (
        0,
        [3, 8],
    )


def test_a_wiring_edit_reruns_only_its_own_language(root):
    boots, analysis = boots_after(root, EXPRESS | FASTAPI, "config.js", "/api", "/v2")
    assert (boots - 1, titles(analysis)) == (1, ["GET /a", "GET /v2/a", "GET /v2/b"])


def test_a_file_that_a_failed_import_wanted_is_noticed(root):
    project = Project(
        write_files(root, {name: text for name, text in EXPRESS.items() if name != "config.js"})
    )
    assert titles(project.analyse()) == []
    write_files(root, EXPRESS)
    project.workspace.refresh(["config.js"])
    assert titles(project.analyse()) == ["GET /api/a", "GET /api/b"]


def test_a_cancelled_analysis_loses_no_change(root):
    project = Project(write_files(root, EXPRESS))
    project.analyse()
    project.workspace.set_buffer("config.js", Text.of('exports.PREFIX = "/new";'))
    with pytest.raises(CancelledError):
        project.analyse(is_cancelled=lambda: True)
    assert titles(project.analyse()) == ["GET /new/a", "GET /new/b"]
