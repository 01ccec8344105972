"""The fixtures of payloads, guards and entities."""

import pytest
from jsonschema import Draft202012Validator

from tests.spec_text import MARK, as_text, spell_spec
from tests.support import express_app, load_cases, write_files
from unwind_analysis.project import Project

CASES = load_cases("details")


def marked_fields(schema):
    """Yield each property of a schema, at any depth, with its mark."""
    if isinstance(schema, dict):
        for name, one in schema.get("properties", {}).items():
            yield name, one.get(MARK, {})
            yield from marked_fields(one)
        yield from marked_fields([schema.get(key) for key in ("items", "anyOf", "oneOf", "allOf")])
    elif isinstance(schema, list):
        for one in schema:
            yield from marked_fields(one)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.title)
def test_scan_gives_exactly_the_expected_details(case, root):
    data = Project(write_files(root, case.files)).spec().to_data()
    assert as_text(spell_spec(data)).splitlines() == case.expected
    schemas = [*data["schemas"].values()]
    for endpoint in data["endpoints"]:
        schemas += [endpoint.get("request", {}), *endpoint["responses"].values()]
        schemas += (one["schema"] for one in endpoint["parameters"])
    for schema in schemas:
        Draft202012Validator.check_schema(schema)
    assert [name for name, mark in marked_fields(schemas) if "line" not in mark] == []
    assert [
        f["name"] for one in data["entities"] for f in one["fields"] if "line" not in f["provenance"][0]
    ] == []


@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("prisma/schema.prisma", "// Lamps\nmodel lamps {\n  id Int @id\n  watts Int\n}\n"),
        ("schema.sql", "-- Lamps\nCREATE TABLE lamps (\n  id int,\n  watts int\n);\n"),
    ],
)
def test_a_schema_file_may_have_any_line_end(root, name, content, line_end):
    files = {name: content.replace("\n", line_end).encode(), "app.js": express_app("app.get('/', f);")}
    (entity,) = Project(write_files(root, files)).spec().entities
    assert [(one.name, one.provenance[0].line) for one in entity.fields] == [("id", 3), ("watts", 4)]


def test_a_pattern_that_python_finds_odd_is_read_without_a_warning(root, recwarn):
    files = {
        "lamp.ts": 'import { Matches } from "class-validator";\n'
        "export class Lamp { id: number; @Matches(/^[[a-z]+$/) label: string; }\n",
        "app.ts": 'import express from "express";\nimport { Lamp } from "./lamp";\n'
        "express().post('/', (req, res) => { res.json(req.body as Lamp); });\n",
    }
    assert "^[[a-z]+$" in str(Project(write_files(root, files)).spec().to_data())
    assert [one for one in recwarn if one.category is FutureWarning] == []
