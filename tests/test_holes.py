"""Hole markers, wrapping, filling, and handlers inserted for missing endpoints."""

import ast
import sys

import pytest

from tests.support import analyse, document, express_app, findings
from unwind_analysis.text import Span, Text, apply_edits
from unwind_play.fills import FillError, fill_edit
from unwind_play.holes import find_holes, wrap_in_hole
from unwind_play.insert_handler import insert_handler
from unwind_play.processes import run_fill_command

START, END = "// @unwind-hole id=a\n", "// @unwind-hole-end\n"
PYTHON_HOLE = Text.of("def f():\r\n    # @unwind-hole id=a\r\n    # @unwind-hole-end\r\n")


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (START + "work();\n" + END, []),
        (START + "  \n" + END, [("unfilled-hole", 0)]),
        (START + 'throw new Error("unwind-hole: a");\n' + END, [("unfilled-hole", 0)]),
        (START + "work();\n", [("malformed-hole", 0)]),
        (END, [("malformed-hole", 0)]),
        (START + "// @unwind-hole id=b\nwork();\n" + END, [("malformed-hole", 0)]),
        ((START + "work();\n" + END) * 2, [("malformed-hole", 3)]),
        ("// @unwind-hole kind=x\nwork();\n" + END, [("malformed-hole", 0)]),
        ("// @unwind-hole id=GET /a\nwork();\n" + END, [("malformed-hole", 0)]),
        ('// @unwind-hole id="a\nwork();\n' + END, [("malformed-hole", 0)]),
        ("const help = `\n" + START + "`;\n// See @unwind-hole in the docs\n", []),
    ],
)
def test_markers(code, expected):
    text = Text.of(code)
    assert [(d.code, text.line_of(d.span.start)) for d in find_holes("a.ts", text).diagnostics] == expected


def test_quoted_values_keep_their_spaces():
    (hole,) = find_holes("a.ts", Text.of('// @unwind-hole id="GET /a \\"b\\"" doc=x.md#y\n' + END)).holes
    assert hole.attributes == {"id": 'GET /a "b"', "doc": "x.md#y"}


def wrapped(code, selected, path="a.py"):
    text, start = Text.of(code), code.index(selected)
    return apply_edits(text, wrap_in_hole(Span(path, start, start + len(selected)), text)).data.decode()


def test_wrapping_widens_to_whole_statements_and_keeps_the_code():
    assert wrapped("def pay():\n    a = f(\n        1)\n    b = 2\n    c = 3", "1)\n    b") == (
        "def pay():\n    # @unwind-hole id=operation:a.py:pay kind=operation\n"
        "    a = f(\n        1)\n    b = 2\n    # @unwind-hole-end\n    c = 3"
    )


def test_wrapping_gives_a_new_id_and_never_nests_or_splits_a_line():
    once = wrapped("a = 1\nb = 2\n", "a = 1", "my file.py")
    assert 'id="operation:my file.py:region2"' in wrapped(once, "b = 2", "my file.py")
    assert wrapped(once, "a = 1") == once
    assert wrapped("if x: a = 1\n", "a = 1") == "if x: a = 1\n"


def test_a_fill_is_unfenced_and_gets_the_file_s_indent_and_line_ends():
    (hole,) = find_holes("a.py", PYTHON_HOLE).holes
    edit = fill_edit(hole, PYTHON_HOLE, "Here it is:\n```python\nif x:\n    return 1\n```\n")
    assert edit.text == "    if x:\r\n        return 1\r\n"


@pytest.mark.parametrize(
    "answer", ["", "return (", "a = 1\n    b = 2", "# @unwind-hole-end\nx = 1", "Sorry, I can't."]
)
def test_a_bad_fill_is_refused(answer):
    with pytest.raises(FillError):
        fill_edit(find_holes("a.py", PYTHON_HOLE).holes[0], PYTHON_HOLE, answer)


@pytest.mark.parametrize(
    ("program", "message"),
    [
        ("import sys; sys.exit('no key')", "exited with 1: no key"),
        ("import time; time.sleep(60)", "no answer within"),
        ("while True: print('x' * 9999)", "more than 1 MB"),
    ],
)
async def test_a_failing_command_says_how(root, program, message):
    with pytest.raises(FillError, match=message):
        await run_fill_command(
            [sys.executable, "-c", program], "prompt", root, 1 if "sleep" in program else 60
        )


async def test_a_missing_command_is_named(root):
    with pytest.raises(FillError, match="`no-such-command` could not be started"):
        await run_fill_command(["no-such-command"], "prompt", root, 5)


def with_handler(root, files, *operations):
    """Insert the handler for the one missing operation, and return the file and the new route."""
    analysis = analyse(root, {**files, "openapi.yaml": document(*operations)})
    (missing,) = analysis.drift.missing
    edits = insert_handler(analysis, missing)
    path = edits[0].span.path
    text = apply_edits(analysis.texts[path], edits)
    after = analyse(root, {path: text.data})
    assert not after.syntax_errors and "missing-endpoint" not in dict(findings(after))
    assert [one.code for one in find_holes(path, text).diagnostics] == ["unfilled-hole"]
    (route,) = (route for route, operation in after.drift.matches if operation[:2] == missing.operation[:2])
    assert f"@unwind-id endpoint:{path}:{route.title}" in text.data.decode()
    if path.endswith(".py"):
        ast.parse(text.data)
    return text.data.decode(), route


def test_an_express_handler_goes_into_the_right_router_in_the_file_s_style(root):
    files = {
        "app.js": express_app('app.use("/api", require("./cats"), require("./dogs"));'),
        "cats.js": "const r = module.exports = require('express').Router()\nr.route('/cats').get(f)\n",
        "dogs.js": "const r = module.exports = require('express').Router()\nr.get('/dogs', f)\n",
    }
    code, _ = with_handler(root, files, "get /api/cats", "put /api/cats/{cat-id}")
    assert code == files["cats.js"] + (
        "\n// @unwind-id endpoint:cats.js:PUT /api/cats/{cat_id}\n"
        "r.put('/cats/:cat_id', (req, res) => {\n"
        "  // @unwind-hole id=operation:cats.js:putCatsByCatId kind=operation\n"
        "  throw new Error('unwind-hole: putCatsByCatId')\n"
        "  // @unwind-hole-end\n"
        "})\n"
    )


def test_a_handler_goes_before_a_route_that_would_catch_its_requests(root):
    app = express_app("// One item", 'app.get("/items/:id", f);')
    code, _ = with_handler(root, {"app.js": app}, "get /items/{id}", "get /items/export")
    assert code.index('"/items/export"') < code.index("// One item")


def test_a_handler_on_a_router_without_routes_comes_after_its_middleware(root):
    app = express_app("app.use(auth);", 'app.use("/a", express.Router().get("/", f));', "app.use(notFound);")
    _, route = with_handler(root, {"app.js": app}, "get /a", "post /jobs:run")
    assert [one.name for one in route.middleware] == ["auth"]


@pytest.mark.parametrize(
    "code",
    [
        'from fastapi import *\napp = FastAPI()\nr = APIRouter(prefix="/a")\n'
        '@r.get("")\ndef f(): ...\napp.include_router(r)',
        "from fastapi import FastAPI\ndef make():\n    app = FastAPI()\n"
        '    @app.get("/a")\n    def f(): ...\n    return app',
        "from starlette.applications import Starlette\nfrom starlette.routing import Route\n"
        'app = Starlette(routes=[\n    Route("/a", lambda r: r),\n])\n',
        'from starlette.applications import Starlette\napp = Starlette()\napp.add_route("/a", lambda r: r)\n',
    ],
    ids=["router", "factory", "route list", "add_route"],
)
def test_python_handlers(root, code):
    _, route = with_handler(root, {"main.py": code}, "get /a", "delete /a/{class}")
    assert route.title == "DELETE /a/{class_}"


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("a.rb", "class A\n  def pay\n    charge(1)\n  end\nend\n"),
        ("a.go", "package a\n\nfunc pay() {\n\tcharge(1)\n}\n"),
        ("A.java", "class A {\n  void pay() {\n    charge(1);\n  }\n}\n"),
    ],
)
def test_a_statement_is_wrapped_and_filled_in_every_language(path, code):
    start = code.index("charge")
    text = apply_edits(Text.of(code), wrap_in_hole(Span(path, start, start + 6), Text.of(code)))
    (hole,) = find_holes(path, text).holes
    assert hole.id == f"operation:{path}:pay"
    assert fill_edit(hole, text, "refund(2);").text.strip() == "refund(2);"
    with pytest.raises(FillError, match="does not parse"):
        fill_edit(hole, text, "refund(2")
