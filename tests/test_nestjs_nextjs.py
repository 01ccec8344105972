"""What the fixtures cannot say of NestJS and Next.js: places, flags, and the work that an edit costs."""

import pytest

from tests.support import analyse, document, findings, titles, write_files
from unwind_analysis.project import Project
from unwind_analysis.text import Text, apply_edits
from unwind_play.insert_handler import insert_handler

MAIN = """
    import { Module } from "@nestjs/common";
    import { NestFactory } from "@nestjs/core";
    import { Pots } from "./pots";
    import { Store } from "./store";
    @Module({ controllers: [Pots], providers: [Store] })
    class Root {}
    const app = await NestFactory.create(Root);
"""
POTS = """\
import {
  Controller,
  Get,
} from '@nestjs/common';

@Controller('pots')
export class Pots {
  // One pot.
  @Get(':id')
  read() {
    return 1;
  }
}
"""
NEST = {"main.ts": MAIN, "pots.ts": POTS, "store.ts": "export class Store {}"}
NEXT = {
    "next.config.js": "module.exports = {};",
    "app/api/test/route.ts": "export async function GET() {\n  return 1;\n}\n",
}


@pytest.mark.parametrize(
    ("files", "path", "old", "new", "boots"),
    [
        (NEST, "pots.ts", "return 1", "return this.store.find('a')", 1),
        (NEST, "store.ts", "export", "import './db';\nexport", 1),
        (NEST, "pots.ts", "@Get", "@Post", 2),
        (NEXT, "app/api/test/route.ts", "return 1", "return Response.json(await list())", 1),
        (NEXT, "app/api/test/route.ts", "GET", "POST", 2),
    ],
)
def test_only_an_edit_to_routing_reruns_boot(files, path, old, new, boots, root):
    project = Project(write_files(root, files))
    before = titles(project.analyse())
    project.workspace.set_buffer(path, Text.of(files[path].replace(old, new)))
    assert (titles(project.analyse()) == before) == (boots == 1)
    assert project.work["boots"] == boots


@pytest.mark.parametrize(("files", "name", "focus"), [(NEST, "Get", "':id'"), (NEXT, "GET", "GET")])
def test_a_route_is_placed_at_its_decorator_or_its_export(files, name, focus, root):
    analysis = analyse(root, files)
    (route,) = analysis.routing.routes
    assert (analysis.source(route.registration.name), analysis.source(route.registration.focus)) == (
        name,
        focus,
    )


@pytest.mark.parametrize(("files", "path"), [(NEST, "pots.ts"), (NEXT, "app/api/test/route.ts")])
def test_a_half_typed_file_is_survived(files, path, root):
    project = Project(write_files(root, files))
    for end in range(len(files[path])):
        project.workspace.set_buffer(path, Text.of(files[path][:end]))
        project.analyse()


def test_swaggers_exclusions_hide_and_a_header_version_is_no_duplicate(root):
    pots = """
        import { Controller, Get, Version } from "@nestjs/common";
        import { ApiExcludeEndpoint } from "@nestjs/swagger";
        @Controller("pots")
        export class Pots {
          @Version("1") @Get() @ApiExcludeEndpoint() old() {}
          @Version("2") @Get() @ApiExcludeEndpoint(false) current() {}
        }
    """
    main = MAIN + '    app.enableVersioning({ type: 1, header: "Version" });'
    analysis = analyse(root, {**NEST, "main.ts": main, "pots.ts": pots})
    hidden = {route.handler.name: route.is_hidden for route in analysis.routing.routes}
    assert (hidden, findings(analysis)) == ({"Pots.old": True, "Pots.current": False}, [])


def test_an_inserted_method_goes_before_one_that_would_catch_its_requests(root):
    analysis = analyse(root, {**NEST, "openapi.yaml": document("get /pots/{id}", "get /pots/new")})
    (missing,) = analysis.drift.missing
    source = apply_edits(analysis.texts["pots.ts"], insert_handler(analysis, missing)).data.decode()
    assert "  @Get('new')\n  getNew() {\n" in source
    assert source.index("getNew") < source.index("// One pot.")


@pytest.mark.parametrize(
    ("adapter", "codes"), [("undefined", ["shadowed-route"]), ("new FastifyAdapter()", [])]
)
def test_an_earlier_parameter_shadows_only_under_express(adapter, codes, root):
    main = MAIN.replace("create(Root)", f"create(Root, {adapter})")
    main += '    import { FastifyAdapter } from "@nestjs/platform-fastify";'
    pots = POTS.replace("  }\n}", "  }\n  @Get('new') blank() {}\n}")
    assert [code for code, _ in findings(analyse(root, {**NEST, "main.ts": main, "pots.ts": pots}))] == codes


@pytest.mark.parametrize("call", ["this.http.post", "await api.post<Pot>"])
def test_a_front_ends_requests_are_not_swept(call, root):
    main = MAIN + '    import { json } from "express";\n    app.use(json());'
    client = f"export class Api {{ async save(pot) {{ return {call}('/pots', pot); }} }}"
    project = Project(write_files(root, {**NEST, "main.ts": main, "web/api.ts": client}))
    assert {file.path: file.tier for file in project.spec().files}["web/api.ts"] == "parsed"
