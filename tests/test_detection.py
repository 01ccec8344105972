"""Which models are used, what is listed as opaque, and how `explain` accounts for it."""

import pytest

from tests.support import analyse, document, express_app, findings, run_unwind, write_files
from unwind_analysis.explain import explain
from unwind_analysis.search import Request

HAPI = 'const Hapi = require("@hapi/hapi");\nconst server = Hapi.server();\n'


def test_a_dependency_and_an_import_are_not_enough(root):
    files = {
        "package.json": '{"dependencies": {"express": "5"}}',
        "types.ts": 'import type { Request } from "express";',
    }
    analysis = analyse(root, files)
    assert [(one.framework, one.is_active) for one in analysis.routing.detections] == [("express", False)]
    last = explain(analysis, Request("GET", "/a"))[-1]
    assert last.endswith("express was not used: it scored 1, where 2 is needed, for an import in types.ts.")


def test_explain_gives_the_service_the_owner_and_the_evidence(root):
    code = """
        from fastapi import FastAPI
        from starlette.applications import Starlette
        from starlette.routing import Route
        def show(request): ...
        app = FastAPI()
        app.mount("/old", Starlette(routes=[Route("/a", show)]))
    """
    lines = "\n".join(explain(analyse(root, {"main.py": code}), Request("GET", "/old/a")))
    assert "project (main.py:5): it is an application that no other mounts" in lines
    assert "starlette: its router defined the route, within fastapi" in lines
    assert (
        "fastapi: it scored 4, where 2 is needed, for an import in main.py, an application in main.py"
        in lines
    )


@pytest.mark.parametrize(
    ("name", "code", "title"),
    [
        ("a.ts", "const server = new ApolloServer({ schema });", "GraphQL (Apollo Server)"),
        ("a.js", "const sockets = new WebSocket.Server({ server });", "WebSocket (ws)"),
        ("a.py", '@router.websocket("/live")\nasync def live(socket): ...', "WebSocket (ASGI)"),
        ("a.py", "shop_pb2_grpc.add_ShopServicer_to_server(Shop(), server)", "gRPC (grpcio)"),
        ("a.js", HAPI, "Routes (hapi)"),
        ("a.js", 'const socket = new WebSocket("ws://localhost");', None),
        ("a.js", "// new ApolloServer()\nconst help = `new ApolloServer()`;", None),
        ("a.test.js", HAPI, None),
        ("a.py", "def add_ShopServicer_to_server(servicer, server): ...", None),
    ],
)
def test_a_server_s_construct_is_an_opaque_surface(name, code, title, root):
    assert [one.title for one in analyse(root, {name: code}).routing.opaque] == ([title] if title else [])


def test_a_framework_with_no_model_is_not_taken_for_no_endpoints(root):
    write_files(root, {"server.js": HAPI})
    printed = run_unwind("scan", root).stdout
    assert "server.js:2  Unwind has no model of hapi" in printed and "No endpoints" not in printed
    assert "protocol: http\n  library: hapi" in run_unwind("spec", root).stdout
    files = {"app.js": express_app('app.get("/a", f);'), "openapi.yaml": document("get /a", "get /b")}
    assert findings(analyse(root, files)) == []
