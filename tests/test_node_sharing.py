"""What one request to a Node application has evaluated stands for the next, and changes no result."""

import pytest

from tests.support import write_files
from unwind_analysis.detail import replay
from unwind_analysis.evaluate import calls
from unwind_analysis.project import Project

ROUTES = 6
ROUNDS = 60
HELPERS = f"""
const createError = require("http-errors");
const LOOSE = {{ isStrict: false }}, STRICT = {{ isStrict: true }};
function identify(req) {{
  if (!req.headers.authorization) throw createError(401);
  return {{ tenant: req.headers["x-tenant"], page: req.query.page, tags: ["all"] }};
}}
function paging(req, options) {{
  let sum = 0;
  for (let round = 0; round < {ROUNDS}; round++) sum += round;
  if (options.isStrict && !req.query.size) throw createError(422);
  return req.query.size;
}}
"""
# How each makes an application, adds middleware that leaves a value, and answers a request.
FRAMEWORKS = {
    "express": (
        'const app = require("express")();',
        "app.use((req, res, next) => { WORK; next(); });",
        'app.get("PATH", (req, res) => { WORK; res.json(BODY); });',
    ),
    "fastify": (
        'const app = require("fastify")();',
        'app.addHook("onRequest", async (req) => { WORK; });',
        'app.get("PATH", async (req) => { WORK; return BODY; });',
    ),
    "koa": (
        'const server = new (require("koa"))(), app = new (require("@koa/router"))();\n'
        "server.use(app.routes());",
        "app.use(async (ctx, next) => { const req = ctx.request; WORK; await next(); });",
        'app.get("PATH", async (ctx) => { const req = ctx.request; WORK; ctx.body = BODY; });',
    ),
}
SHARED = f"let sum = 0; for (let n = 0; n < {ROUNDS}; n++) sum += n; req.view = identify(req)"
# Each changes what the middleware has left, or what a helper has read, in a way that no other may see.
WORKS = (
    "parseInt(req.view.page); req.view.extra = 1",
    "delete req.view.tenant; req.view.tags.push(1)",
    "parseInt(paging(req, { isStrict: false }))",
    "paging(req, { isStrict: true })",
    "paging(req, { isStrict: false })",
    "paging(req, { isStrict: true })",
)


def source(framework, works=WORKS, shared=(SHARED,)):
    start, middleware, route = FRAMEWORKS[framework]
    routes = [
        route.replace("PATH", f"/r{n}").replace("WORK", work).replace("BODY", "req.view")
        for n, work in enumerate(works)
    ]
    return "\n".join([HELPERS, start, *(middleware.replace("WORK", one) for one in shared), *routes, ""])


def contracts(project, order=1):
    """Return each route's contract, and the steps that it took."""
    found = {}
    for route in project.analyse().routing.routes[::order]:
        before = project.details.steps
        found[route.linked.template] = project.details.contract(route), project.details.steps - before
    return found


def endpoints(root, order):
    project = Project(root)
    contracts(project, order)
    return project.spec().to_data()["endpoints"]


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_results_are_those_without_sharing_in_any_order(framework, root, monkeypatch):
    by_path = 'if (req.url === "/r1" && !req.query.pass) throw createError(409)'
    text = source(framework, shared=(SHARED, by_path, "req.query.late"))
    write_files(root, {"app.js": text.replace(f"< {ROUNDS};", "< 1;")})
    forwards, backwards = endpoints(root, 1), endpoints(root, -1)
    monkeypatch.setattr(replay.Replay, "run", lambda self, callee, action, is_common: action())
    monkeypatch.setattr(replay.Rehearsals, "run", lambda self, exchange, function, given, run: run())
    assert len(forwards) == len(WORKS)
    assert forwards == backwards == endpoints(root, 1)


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_shared_middleware_and_like_calls_run_once(framework, root):
    works = ["paging(req, { ...LOOSE })"] * ROUTES
    # What a route lists for itself is kept once a second route has it too.
    first, _, *others = contracts(Project(write_files(root, {"app.js": source(framework, works)}))).values()
    assert first[1] > 2 * ROUNDS
    assert [steps < ROUNDS for _, steps in others] == [True] * (ROUTES - 2)


def test_an_edit_reaches_the_routes_that_repeated_the_code(root):
    text = source("express", ["paging(req, { ...STRICT })"] * 2)
    project = Project(write_files(root, {"app.js": text}))
    for old, new in (("422", "410"), ("401", "403")):
        contracts(project)
        text = text.replace(old, new)
        write_files(root, {"app.js": text})
        project.workspace.refresh(["app.js"])
        for contract, _ in contracts(project).values():
            assert {old, new} & {one.status for one in contract.responses} == {new}


def in_both_orders(root, files):
    write_files(root, files)
    forwards = endpoints(root, 1)
    assert forwards == endpoints(root, -1)
    return {one["path"]: one for one in forwards}


def test_a_helpers_type_for_an_input_has_the_line_of_its_caller(root):
    routes = [f'app.get("/r{n}/:id", (req, res) => res.json(find(req.params.id)));' for n in range(2)]
    lines = ['import express from "express";', "const app = express();", "function find(id: string) {}"]
    found = in_both_orders(root, {"app.ts": "\n".join([*lines, *routes])})
    assert [found[f"/r{n}/{{id}}"]["parameters"][0]["provenance"][0]["line"] for n in range(2)] == [4, 5]


def test_an_error_that_is_passed_on_gets_the_reply_of_its_own_route(root):
    text = """const app = require("fastify")(), createError = require("http-errors");
app.setErrorHandler((error, req, reply) => { reply.send(error); });
const schema = { response: { 409: { type: "object", properties: { why: { type: "string" } } } } };
app.get("/a", async () => { throw createError(409); });
app.get("/b", async () => { throw createError(409); });
app.get("/c", { schema }, async () => { throw createError(409); });
"""
    found = in_both_orders(root, {"app.js": text})
    for path, line in (("/a", 4), ("/b", 5)):
        assert {one["line"] for one in found[path]["responseDetails"]["409"]["provenance"]} == {line}
    assert list(found["/c"]["responses"]["409"]["properties"]) == ["why"]


def test_sharing_takes_no_steps_from_a_call(root, monkeypatch):
    text = source("express", ["fill(req)"], shared=())
    text += "function fill(req) { return req.query.a; }"
    left = []
    run_function = calls.run_function

    def watched(vm, function, *rest):
        if function.node.name == "fill":
            left.append(vm.budget.deadline - vm.budget.steps)
        return run_function(vm, function, *rest)

    monkeypatch.setattr(calls, "run_function", watched)
    contracts(Project(write_files(root, {"app.js": text})))
    monkeypatch.setattr(replay.Rehearsals, "run", lambda self, exchange, function, given, run: run())
    contracts(Project(root))
    shared, alone = left
    assert shared >= alone


def test_a_call_that_finds_its_result_kept_does_not_stand_for_a_first_one(root):
    text = """const app = require("express")(), createError = require("http-errors");
let kept;
function settings() {
  if (kept) return kept;
  if (require("store").isDown()) throw createError(503);
  return (kept = { size: 1 });
}
app.get("/a", (req, res, next) => { settings(); next(); }, (req, res) => res.json(settings()));
app.get("/b", (req, res) => res.json(settings()));
"""
    assert "503" in in_both_orders(root, {"app.js": text})["/b"]["responses"]
