"""`unwind tools`."""

import json
import re

import pytest
from jsonschema import Draft202012Validator
from mcp_types import Tool

from tests.support import catalog_of, express_app, write_files
from unwind_analysis.agent_tools import export_tools
from unwind_server.cli.errors import UsageError
from unwind_server.cli.tools import print_tools

API = """
    from fastapi import Depends, FastAPI, Header, Query, UploadFile
    from fastapi.security import OAuth2PasswordBearer
    from pydantic import BaseModel

    app = FastAPI()
    token = OAuth2PasswordBearer(tokenUrl="/token")

    class Part(BaseModel):
        name: str
        parts: list["Part"] = []

    @app.put("/parts/{id}", dependencies=[Depends(token)])
    def replace(
        id: int, part: Part, other: int = Query(1, alias="id"), body: str = Query("", alias="body"),
        by: str = Query("", alias="sort[by]"), x_trace: str = Header(""), authorization: str = Header(""),
    ) -> Part: ...

    @app.get("/parts")
    def parts() -> list[Part]: ...

    @app.get("/parts/")
    def untyped(): ...

    @app.get("/été/{a_rather_long_name_for_a_parameter}/and/then/{another_long_name_for_one}")
    def long(a_rather_long_name_for_a_parameter: str, another_long_name_for_one: str): ...

    @app.post("/photos")
    def upload(photo: UploadFile): ...

    @app.get("/private", include_in_schema=False)
    def private(): ...
"""


def export(root, files):
    exported = export_tools(catalog_of(write_files(root, files)), None)
    reasons = {
        f"{one['method']} {one['path']}": [(r["code"], r.get("field")) for r in one["reasons"]]
        for one in exported["withheld"]
    }
    return {one["title"]: one for one in exported["tools"]}, reasons


def test_a_tool_is_legal_and_self_contained(root):
    tools, reasons = export(root, {"main.py": API})
    assert reasons == {"POST /photos": [("file-input", "body.photo")], "GET /private": [("hidden", None)]}
    assert len({one["name"] for one in tools.values()}) == 4
    for one in tools.values():
        assert Tool.model_validate(one).model_dump(by_alias=True, exclude_none=True) == one
        assert all(
            re.fullmatch(r"[\w-]{1,64}", n, re.A) for n in (one["name"], *one["inputSchema"]["properties"])
        )
        Draft202012Validator.check_schema(one["inputSchema"])
    replace = tools["PUT /parts/{id}"]
    meta = replace["_meta"]["unwind/endpoint"]
    assert {name: (one["in"], one.get("name")) for name, one in meta["arguments"].items()} == {
        "id": ("path", "id"),
        "query_id": ("query", "id"),
        "query_body": ("query", "body"),
        "sort_by": ("query", "sort[by]"),
        "x-trace": ("header", "x-trace"),
        "body": ("body", None),
    }
    assert (meta["auth"], meta["guards"][0]["schemes"]) == ("required", [{"type": "oauth2", "url": "/token"}])
    arguments = Draft202012Validator(replace["inputSchema"])
    assert arguments.is_valid({"id": 1, "body": {"name": "a", "parts": [{"name": "b"}]}})
    assert not arguments.is_valid({"id": 1, "body": {"name": "a", "parts": [{}]}})
    assert Draft202012Validator(tools["GET /parts"]["outputSchema"]).is_valid({"result": [{"name": "a"}]})
    assert "outputSchema" not in tools["GET /parts/"] and "x-unwind" not in json.dumps(tools)


def test_a_doubtful_endpoint_is_withheld_with_its_reason(root):
    app = express_app(
        'const { rateLimit } = require("express-rate-limit"), { z } = require("zod");',
        'const { drizzle } = require("drizzle-orm/libsql");',
        'const { sqliteTable } = require("drizzle-orm/sqlite-core");',
        'const db = drizzle("file:x"), visits = sqliteTable("visits", {}), other = require("other");',
        'app.get("/limited", rateLimit({ limit: 5, windowMs: 60000 }), (req, res) => res.json({}));',
        'app.get("/limited", (req, res) => res.json({}));',
        'app.get("/:any/x", (req, res) => res.end());',
        'app.get("/shadowed/x", (req, res) => res.end());',
        'app.get("/visit", async (req, res) => { await db.insert(visits).values({}); res.end(); });',
        'app.post("/read", (req, res) => res.json(req.body.note));',
        'app.post("/checked", (req, res) => res.json(other.f(z.object({ n: z.number() }).parse(req.body))));',
        'app.get("/handed", (req, res) => res.json(other.f(req.query)));',
        'app.get("/guarded", other.guard, (req, res) => res.end());',
        'app.all("/all", (req, res) => res.end());',
        'if (process.env.DEBUG) app.get("/debug", (req, res) => res.end());',
    )
    tools, reasons = export(root, {"app.js": app})
    assert reasons == {
        "GET /shadowed/x": [("unreachable", None)],
        "POST /read": [("weak-field", "body.note")],
        "GET /handed": [("incomplete-input", None)],
        "GET /guarded": [("unknown-auth", None)],
        "ANY /all": [("unknown-method", None)],
        "GET /debug": [("weak-route", None)],
    }
    (limit,) = tools["GET /limited"]["_meta"]["unwind/endpoint"]["rateLimits"]
    assert (limit["requests"], limit["seconds"]) == (5, 60)
    read_only = [title for title, one in tools.items() if one["annotations"]["readOnlyHint"]]
    assert sorted(read_only) == ["GET /limited", "GET /{any}/x"]


def test_an_edited_file_is_replaced_only_by_force(root, tmp_path):
    write_files(root, {"app.js": express_app('app.get("/a", (req, res) => res.end());')})
    output = tmp_path / "tools.json"
    for _ in range(2):
        print_tools(root, None, output, force=False)
    output.write_text(output.read_text().replace("Call GET", "Mine"))
    with pytest.raises(UsageError, match="--force"):
        print_tools(root, None, output, force=False)
    with pytest.raises(UsageError, match="no service 'x'"):
        print_tools(root, "x", None, force=False)
