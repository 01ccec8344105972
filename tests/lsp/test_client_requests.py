"""The requests that Unwind's own clients build their lists and commands on."""

import json
import shlex

import pytest
from lsprotocol import types

from tests.lsp.conftest import ORDERS
from tests.support import analyse, express_app, run_unwind
from unwind_analysis.path_groups import PathGroup, group_by_path
from unwind_analysis.sample_requests import as_curl, as_http, local_origin

HOLES = """
// @unwind-hole id=a
// @unwind-hole-end
// @unwind-hole id=b
done();
// @unwind-hole-end
// @unwind-hole id=c
// @unwind-hole-end
"""


def ask(editor, method, **params):
    return editor.client.protocol.send_request_async(f"unwind/{method}", params)


def labels(items):
    return [(one["label"], labels(one["children"])) if "children" in one else one["label"] for one in items]


async def test_the_lists_do_not_depend_on_the_diagnostics_switch(editor):
    editor.configure(diagnostics=False)
    orders, products = ["GET /", "POST /", "GET /{id}", "POST /{id}/pay"], ["GET /", "POST /", "GET /{id}"]
    assert labels(await ask(editor, "list", name="endpoints")) == [
        ("shop", [("/api/orders", orders), ("/api/products", products), "GET /health"])
    ]
    drift = ["DELETE /api/orders/{id}", "POST /api/orders/{id}/pay"]
    assert labels(await ask(editor, "list", name="drift")) == drift
    assert labels(await ask(editor, "list", name="unresolved")) == ["GET /{code}"]


@pytest.mark.parametrize(
    ("file", "needle", "titles"),
    [
        (ORDERS, "😀", ["POST /api/orders/{id}/pay"]),
        (ORDERS, "async function getOrder", ["GET /api/orders/{id}"]),
        ("src/app.ts", "status:", ["GET /health"]),
        ("openapi.yaml", "Add a product", ["POST /api/products"]),
        (ORDERS, "const Payment", []),
    ],
)
async def test_a_command_finds_the_route_around_the_cursor(editor, file, needle, titles):
    routes = await ask(editor, "routesAt", uri=editor.uri(file), position=editor.position(file, needle))
    assert [route["title"] for route in routes] == titles


async def test_holes_fold_and_the_next_unfilled_one_wraps_round(editor):
    editor.open("src/holes.ts", HOLES)

    async def folds(name):
        params = types.FoldingRangeParams(editor.document(name))
        return await editor.client.text_document_folding_range_async(params)

    assert [(one.start_line, one.end_line) for one in await folds("src/holes.ts")] == [(1, 2), (3, 5), (6, 7)]
    assert await folds(ORDERS) is None
    found = [await ask(editor, "nextHole", uri=editor.uri("src/holes.ts"), line=line) for line in (0, 1, 6)]
    assert [one.range.start.line for one in found] == [1, 6, 1]


@pytest.mark.parametrize("kind", ["spec", "openapi"])
async def test_an_export_is_what_the_cli_prints_and_counts_unsaved_edits(editor, kind):
    root = editor.root.as_uri()
    assert await ask(editor, "export", root=root, kind=kind) == run_unwind(kind, editor.root).stdout
    editor.replace(ORDERS, "/pay", "/settle")
    assert "/api/orders/{id}/settle" in await ask(editor, "export", root=root, kind=kind)


def test_a_copied_request_keeps_a_path_as_text(root):
    path = "/a'; rm -rf $HOME\n/:id"
    analysis = analyse(root, {"app.js": express_app(f"app.put({json.dumps(path)}, f);")})
    (route,) = analysis.routing.routes
    origin, encoded = local_origin(analysis, route), "http://localhost:3000/a%27%3B%20rm%20-rf%20%24HOME%0A"
    assert shlex.split(as_curl(route, origin))[:5] == [
        "curl",
        "--globoff",
        "--request",
        "PUT",
        f"{encoded}/{{id}}",
    ]
    assert as_http(route, origin).splitlines()[:2] == ["@id = id", f"PUT {encoded}/{{{{id}}}}"]


def test_a_large_resource_is_split_and_a_busy_prefix_keeps_its_level(root):
    paths = ["/", "/dags", *(f"/dags/:id/runs/r{n}" for n in range(12))]
    paths += [f"/ui/p{n}{rest}" for n in range(7) for rest in ("", "/:id")]
    analysis = analyse(root, {"app.js": express_app(*(f'app.get("{path}", f);' for path in paths))})

    def outline(entries):
        return [entry.prefix if isinstance(entry, PathGroup) else entry.title for entry in entries]

    top = group_by_path(list(analysis.routing.routes))
    assert outline(top) == ["/dags", "/ui", "GET /"]
    assert outline(top[0].entries) == ["/dags/{id}/runs", "GET /dags"]
    assert outline(top[1].entries) == [f"/ui/p{n}" for n in range(7)]
