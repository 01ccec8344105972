"""Small projects through the command line: what people wrote survives, and odd documents do no harm."""

import gc
import json

import pytest

from tests.support import express_app, invoke, write_files

SPEC = "docs/unwind/spec.json"
HEAD = "openapi: 3.0.3\ninfo: {title: Lamps, version: v}\npaths:\n"
CODE = """\
from typing import Literal
from fastapi import FastAPI
from pydantic import BaseModel

app = FastAPI()

class Lamp(BaseModel):
    state: Literal["on", "off"]

@app.post("/lamps", status_code=204)
def add(lamp: Lamp): ...
"""
LAMP = "{required: [state], properties: {state: {type: string, enum: [on, off]}}}"
DOCUMENT = f"""{HEAD}\
  /lamps:
    post:
      summary: Add a lamp  # mine
      requestBody:
        content:
          application/json:
            schema: {LAMP}
      responses:
        204:
          description: Added
"""


@pytest.fixture
def unwind(root, monkeypatch):
    monkeypatch.chdir(root)
    monkeypatch.setattr(gc, "disable", lambda: None)
    monkeypatch.setattr(gc, "freeze", lambda: None)
    return lambda *arguments: invoke(*arguments).stdout


@pytest.fixture
def fixed(unwind, root):
    def fix(document, code=CODE):
        write_files(root, {"main.py": code, "openapi.yaml": document})
        assert unwind("check", "--fix", "--format", "json") == "[]\n"
        return (root / "openapi.yaml").read_text()

    return fix


def found(unwind, key):
    return [one[key] for one in json.loads(unwind("check", "--format", "json"))]


def test_a_fix_moves_an_operation_with_its_text(fixed):
    code = CODE.replace('"/lamps"', '"/house/lamps"')
    assert fixed(DOCUMENT, code) == DOCUMENT.replace("/lamps", "/house/lamps")


def test_a_fix_follows_a_renamed_resource_and_a_new_verb(fixed):
    assert fixed(DOCUMENT, CODE.replace("app.post", "app.put")) == DOCUMENT.replace("post:", "put:")
    code = CODE + '@app.delete("/lamps/{id}", status_code=204)\ndef drop(id): ...\n'
    document = DOCUMENT + "  /lamps/{id}:\n    delete: {responses: {204: {description: Mine}}}\n"
    assert fixed(document, code.replace("/lamps", "/lights")) == document.replace("/lamps", "/lights")


def test_a_new_prefix_does_not_empty_the_document(unwind, root):
    document = "servers: [{url: /api}]\n" + DOCUMENT
    write_files(root, {"main.py": CODE.replace("/lamps", "/v2/lamps"), "openapi.yaml": document})
    unwind("check", "--fix")
    unwind("openapi", "--merge", "-o", "openapi.yaml", "--force")
    assert (root / "openapi.yaml").read_text() == document
    assert found(unwind, "code") == ["missing-endpoint"]


@pytest.mark.parametrize("before", ["    post:\n", "      responses:\n"])
def test_an_emptied_list_of_parameters_goes(fixed, before):
    margin = before[: -len(before.lstrip())]
    listed = f"{margin}parameters:\n{margin}  - {{name: room, in: query}}\n"
    assert fixed(DOCUMENT.replace(before, listed + before)) == DOCUMENT


def test_a_response_that_becomes_204_loses_its_content_but_a_shared_one_stays(fixed):
    content = "content: {application/json: {schema: {type: object}}}"
    assert fixed(DOCUMENT.replace("204", "200") + f"          {content}\n") == DOCUMENT
    shared = f"components: {{responses: {{One: {{description: One, {content}}}}}}}\n"
    referring = DOCUMENT.replace("description: Added", '$ref: "#/components/responses/One"')
    assert fixed(referring.replace("204", "200") + shared) == DOCUMENT.replace("Added", "No Content") + shared


def test_a_shared_schema_of_another_type_is_mended_where_it_stands(fixed):
    document = DOCUMENT.replace(LAMP, '{$ref: "#/components/schemas/Lamp"}')
    assert fixed(document + "components: {schemas: {Lamp: {type: array, items: {}}}}\n").startswith(document)


@pytest.mark.parametrize("nothing", ["", "[]"])
def test_an_empty_operation_is_left_alone(unwind, root, nothing):
    document = f"{HEAD}  /lamps:\n    post: {nothing}\n"
    write_files(root, {"main.py": CODE, "openapi.yaml": document})
    unwind("openapi", "--merge", "-o", "openapi.yaml")
    assert (root / "openapi.yaml").read_text() == document


def test_a_java_field_without_a_validator_may_be_null(unwind, root):
    code = """
        import org.springframework.web.bind.annotation.*;
        @RestController class Lamps {
          record Lamp(String room) {}
          @PostMapping("/lamps") void add(@RequestBody Lamp lamp) {}
        }
    """
    document = DOCUMENT.replace(LAMP, "{properties: {room: {type: string, nullable: true}}}")
    write_files(root, {"src/main/java/Lamps.java": code, "openapi.yaml": document})
    assert found(unwind, "code") == ["status-mismatch"]


def test_required_on_a_property_is_explained(unwind, root):
    schema = "{properties: {state: {type: string, enum: [on, off], required: true}}}"
    write_files(root, {"main.py": CODE, "openapi.yaml": DOCUMENT.replace(LAMP, schema)})
    (message,) = found(unwind, "message")
    assert "`required: true` on a property has no effect" in message


def test_an_operation_that_is_ignored_is_not_moved(fixed):
    document = DOCUMENT.replace("post:", "post:  # unwind-ignore")
    assert fixed(document, CODE.replace('"/lamps"', '"/house/lamps"')).startswith(document)


@pytest.mark.parametrize(
    "schema",
    [
        LAMP.replace("[on, off]", "{on: 1}"),
        LAMP.replace("[on, off]", "null"),
        "{required: [gone], properties: null, allOf: [{properties: {gone: {type: boolean}}}]}",
        "{required: [State], properties: [], allOf: [{properties: {State: {type: string}}}]}",
    ],
)
def test_a_misshapen_schema_is_merged(unwind, root, schema):
    write_files(root, {"main.py": CODE, "openapi.yaml": DOCUMENT.replace(LAMP, schema)})
    unwind("openapi", "--merge", "-o", "openapi.yaml")
    assert found(unwind, "message") == []


def test_a_schema_in_a_file_of_its_own_is_named_without_the_suffix(unwind, root):
    document = DOCUMENT.replace(LAMP, "{$ref: ./Lamp.yaml}")
    write_files(root, {"main.py": CODE, "openapi.yaml": document, "Lamp.yaml": LAMP.replace("off", "dim")})
    assert found(unwind, "subject") == ["Lamp.state"]


@pytest.mark.parametrize(("target", "level"), [("#/schemas/Gone", "warning"), ("../lamp.json", "info")])
def test_a_reference_of_a_spec_that_is_not_followed_is_reported(unwind, root, target, level):
    endpoint = {"method": "POST", "path": "/lamps", "request": {"$ref": target}}
    write_files(root, {"main.py": CODE, SPEC: json.dumps({"endpoints": [endpoint]})})
    assert (found(unwind, "code"), found(unwind, "severity")) == (["unfollowed-reference"], [level])
    assert json.loads(unwind("review", "--format", "json")) == []


def test_notes_in_a_saved_schema_survive_and_those_of_the_code_follow_it(unwind, root):
    def rescan(first, second):
        schema = f"z.object({{ a: z.string(){first}, b: z.string(){second} }})"
        route = f'app.post("/a", (req, res) => res.json({schema}.parse(req.body).a));'
        write_files(root, {"app.js": express_app('const { z } = require("zod");', route)})
        unwind("spec", "-o", SPEC)
        data = json.loads((root / SPEC).read_text())
        return data, data["endpoints"][0]["request"]["properties"]

    data, fields = rescan('.describe("Old")', "")
    fields["b"] |= {"description": "Mine", "deprecated": True}
    (root / SPEC).write_text(json.dumps(data))
    assert found(unwind, "message") == [] and "from-code" not in unwind("openapi")
    data, fields = rescan('.describe("New")', "")
    assert [one["description"] for one in fields.values()] == ["New", "Mine"] and "setAside" not in data
    data, fields = rescan("", '.describe("Theirs")')
    assert [one.get("description") for one in fields.values()] == [None, "Theirs"]
    assert fields["b"]["deprecated"] and "Mine" in json.dumps(data["setAside"])
