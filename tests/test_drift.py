"""Which differences between the code and a document are drift, and the edit that adds an operation."""

import json

import pytest
import yaml

from tests.support import analyse, catalog_of, document, express_app, findings
from unwind_analysis import audit, fixing
from unwind_analysis.text import apply_edits

TWO_ROUTES = express_app('app.get("/api/a", f);', 'app.get("/api/b/:id", f);')


def drift_of(root, files):
    return [one.message for one in analyse(root, files).diagnostics if one.code.endswith("endpoint")]


def test_each_side_is_told_what_only_it_has(root):
    analysis = analyse(root, {"app.js": TWO_ROUTES, "openapi.yaml": document("get /api/a", "put /api/a")})
    assert [(one.code, one.severity, analysis.source(one.span)) for one in analysis.diagnostics] == [
        ("undocumented-endpoint", "warning", '"/api/b/:id"'),
        ("missing-endpoint", "warning", "put"),
    ]


@pytest.mark.parametrize(
    "files",
    [
        {},
        {"openapi.yaml": document("get /api/a/", "get /api/b/{renamed}", "head /api/a", "options /api/a")},
        {"openapi.yaml": document("get /a", "get /b/{id}", head="servers: [{url: 'https://x.test/api/'}]\n")},
        {
            "openapi.yaml": document(
                "get /a", "get /b/{id}", head="servers: [{url: '/{b}', variables: {b: {default: api}}}]\n"
            )
        },
        {"openapi.yaml": document("get /api/a", "get /api/b/{id}", head="servers: [{url: /proxy}]\n")},
        {"openapi.yaml": document("get /a", "get /b/{id}")},
        {"a.yml": document("get /api/a"), "b.yml": document("get /api/b/{id}")},
        {
            "swagger.json": '{"paths": {"/a": {"get": {}}, "/b/{i}": {"get": {}}},'
            ' "basePath": "/api", "swagger": "2.0"}'
        },
        {"clients/stripe/openapi.yaml": document("get /charges", "post /charges")},
        {"tests/openapi.yaml": document("get /api/a", "get /api/gone")},
        {"openapi.yaml": document("get /api/a") + "  /api/b/{id}: {$ref: '#/paths/~1api~1b~1{id}'}\n"},
        {
            "openapi.yaml": document("get /api/a") + "  /api/b/{id}: {$ref: 'p/b.yaml#/item'}\n",
            "p/b.yaml": "item: {get: {}}",
        },
        {"openapi.yaml": "x: &x {get: {}}\nopenapi: 3.0.0\npaths:\n  /api/a: *x\n  /api/b/{id}: {<<: *x}\n"},
        {"openapi.yaml": document("get /api/a", "get /api/b/{id}").replace("\n", "\r\n").encode("utf-16")},
        {"openapi.yaml": document("get /api/a?q={q}", "get /api/a#other", "get /api/b/:id")},
        {"openapi.yaml": document("get /api/%61", "get /api/b/daily", "get /api/b/weekly")},
        {"openapi.yaml": document("get /api/A", "get /api/b/{id}")},
        {
            "openapi.yaml": document("get /a", head="servers: [{url: /api}]\n")
            + "  /api/b/{id}: {servers: [{url: /}], get: {}}\n"
            + "  /upload: {put: {servers: [{url: 'https://files.test'}]}}\n"
        },
        {"chart/values.yaml": "openapi: 3.0.0\n{{ if x }}: ["},
    ],
    ids=lambda files: "+".join(files) or "no document",
)
def test_what_is_not_drift(root, files):
    assert findings(analyse(root, {"app.js": TWO_ROUTES, **files})) == []


def test_a_documented_parameter_does_not_stand_for_a_removed_route(root):
    files = {"app.js": TWO_ROUTES, "openapi.yaml": document("get /api/a", "get /api/b/{id}", "get /api/b/me")}
    assert drift_of(root, files) == ["GET /api/b/me is documented, but no route serves it."]


def test_exposed_metrics_are_not_missing(root):
    code = """
        from fastapi import FastAPI
        from prometheus_fastapi_instrumentator import Instrumentator
        app = FastAPI()
        app.add_api_route("/a", lambda: None)
        Instrumentator().instrument(app).expose(app)
    """
    files = {"main.py": code, "openapi.yaml": document("get /a", "get /metrics", "get /gone")}
    assert drift_of(root, files) == ["GET /gone is documented, but no route serves it."]


def test_a_document_speaks_only_for_what_it_covers(root):
    code = express_app(
        'app.get("/api/v1/a", f).get("/api/v1/new", f).get("/api/v2/a", f).get("/health", f);',
        'app.use("/api/v1/admin", express().get("/x", f));',
    )
    files = {"app.js": code, "worker.js": express_app('app.get("/api/v1/job", f);')}
    assert drift_of(root, files | {"api.yaml": document("get /api/v1/a")}) == [
        "GET /api/v1/new is not in api.yaml."
    ]


def test_a_small_sample_of_a_large_service_covers_only_its_own_routers(root):
    many = 'for (let i = 0; i < 60; i++) app.use(`/r${i}`, express.Router().get("/a", f).get("/b", f));'
    files = {"app.js": express_app(many), "openapi.yaml": document("get /r1/a")}
    assert drift_of(root, files) == ["GET /r1/b is not in openapi.yaml."]


def test_a_prefix_from_a_setting_need_not_be_in_the_document(root):
    code = express_app('app.use(process.env.BASE ?? "/shop", express.Router().get("/a", f));')
    assert drift_of(root, {"app.js": code, "openapi.yaml": document("get /a")}) == []


def test_unknown_is_not_absent(root):
    code = express_app(
        'app.get("/a", f).all("/any", f).get("/opt/:x?", f);',
        'app.use("/plugins", require(name));',
        'app.use(process.env.P, express.Router().get("/tail", f));',
        'app.use("/graphql", require("graphql-http")());',
        'app.use("/a", require("rate-limit")()).use(notFound).all("*", f);',
    )
    operations = (
        "get /a",
        "put /any",
        "get /opt",
        "get /plugins/x",
        "get /p/tail",
        "post /graphql",
        "get /a/gone",
    )
    assert drift_of(root, {"app.js": code, "openapi.yaml": document(*operations)}) == [
        "GET /a/gone is documented, but no route serves it."
    ]


def test_hidden_routes_need_no_documentation_and_conditional_ones_are_only_noted(root):
    code = """
        import os
        from fastapi import FastAPI
        app = FastAPI()
        for path in ("/listed", "/hidden"):
            app.add_api_route(path, f, include_in_schema=False)
        if os.getenv("X"):
            app.add_api_route("/flagged", f)
    """
    analysis = analyse(root, {"main.py": code, "openapi.yaml": document("get /listed")})
    assert [(one.severity, one.message) for one in analysis.diagnostics] == [
        ("info", "GET /flagged is not in openapi.yaml.")
    ]


@pytest.mark.parametrize(("tail", "line"), [("  /x: [}\n", 7), ("x: " + "[" * 500, 7)])
def test_a_broken_document_gives_one_diagnostic_and_no_drift(root, tail, line):
    files = {"app.js": TWO_ROUTES, "openapi.yaml": document("get /gone") + tail}
    assert findings(analyse(root, files)) == [("invalid-document", f"openapi.yaml:{line}")]


@pytest.mark.parametrize(
    ("before", "after", "is_silent"),
    [
        ("// unwind-ignore\n", "", True),
        ("// unwind-ignore: unmounted-route, undocumented-endpoint\n// since it is internal\n", "", True),
        ("", " // unwind-ignore: undocumented-endpoint", True),
        ("/* unwind-ignore-file */\nlet x;\n", "", True),
        ("// unwind-ignore: unmounted-route\n", "", False),
        ("let x; // unwind-ignore\n", "", False),
    ],
)
def test_comments_silence_what_they_name(root, before, after, is_silent):
    code = express_app('app.get("/a", f);', f'{before}app.get("/b", f);{after}')
    assert (drift_of(root, {"app.js": code, "openapi.yaml": document("get /a")}) == []) == is_silent


@pytest.mark.parametrize(
    "ignored", ["  # unwind-ignore\n  /x:\n    get: {}\n", "  /x: {get: {x-unwind-ignore: true}}\n"]
)
def test_a_missing_endpoint_can_be_silenced_in_the_document(root, ignored):
    assert (
        drift_of(root, {"app.js": TWO_ROUTES, "api.yaml": document("get /api/a", "get /api/b/{i}") + ignored})
        == []
    )


def added_operation(root):
    (finding,) = audit.endpoint_differences(catalog_of(root))
    return fixing.edits_of([finding.fix])


DATA = {"openapi": "3.1.0", "paths": {"/api/a": {"get": {"summary": "é 😀"}}}}
WITH_PATH = "openapi: 3.0.0\npaths:\n  /api/a: {get: {}}\n  '/api/b/{key}':\n"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("openapi.yaml", document("get /api/a") + "\n# Shared parts\ncomponents: {}\n"),
        ("openapi.yaml", document("get /api/a").replace("\n", "\r\n").replace("  ", "    ")),
        ("openapi.yaml", document("get /api/a").rstrip()),
        (
            "openapi.yaml",
            document("get /api/a") + "      description: |\n        é\n        # Heading\n\ntags: []\n",
        ),
        ("openapi.yaml", document("get /a", head="servers: [{url: /api}]\n")),
        ("openapi.yaml", WITH_PATH + "    put: {x-unwind-ignore: true}  # kept\n"),
        ("openapi.yaml", WITH_PATH),
        ("openapi.yaml", "swagger: '2.0'\npaths: {/api/a: {get: {}}}\n"),
        ("openapi.json", json.dumps(DATA)),
        ("openapi.json", json.dumps(DATA, indent=2, ensure_ascii=False)),
        ("openapi.json", json.dumps(DATA, indent="\t")),
    ],
)
def test_adding_an_operation_only_inserts_text_and_clears_the_warning(root, name, content):
    analysis = analyse(root, {"app.js": TWO_ROUTES, name: content.encode()})
    (edit,) = added_operation(root)
    patched = apply_edits(analysis.texts[name], [edit]).data
    assert edit.span.start == edit.span.end
    assert findings(analyse(root, {name: patched})) == []
    load = json.loads if name.endswith("json") else yaml.safe_load
    before, after = load(content), load(patched)
    path = next(path for path in after["paths"] if "/b/" in path)
    added = after["paths"][path].pop("get")
    assert f"{{{added['parameters'][0]['name']}}}" in path
    assert ("type" in added["parameters"][0]) == ("swagger" in before)
    assert {k: v for k, v in after["paths"].items() if v} == {k: v for k, v in before["paths"].items() if v}
    assert (b"\r\n" in patched) == (patched.count(b"\r\n") == patched.count(b"\n") > 0)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("openapi.yaml", "openapi: 3.1.0\npaths: {}\ntags: []\n"),
        ("openapi.yaml", "openapi: 3.1.0\npaths:\ntags: []\n"),
        ("openapi.yaml", "openapi: 3.1.0\ntags: []\n"),
        ("openapi.json", '{\n  "openapi": "3.1.0",\n  "paths": {},\n  "tags": []\n}'),
    ],
)
def test_the_first_operation_can_be_added_and_odd_paths_stay_text(root, name, content):
    analysis = analyse(root, {"app.js": express_app('app.get("/a #b\\\\: c", f);'), name: content})
    patched = apply_edits(analysis.texts[name], added_operation(root)).data
    assert yaml.safe_load(patched) == {
        "openapi": "3.1.0",
        "tags": [],
        "paths": {"/a #b: c": {"get": {"responses": {"default": {"description": "Not described yet"}}}}},
    }
