"""The plan claims only what the Spec is sure of."""

import json
from pathlib import Path

import jsonschema
import pytest

from tests.kit_support import design
from unwind_model.kit import ErrorConventions
from unwind_play.suites.plan import plan_text

LIBRARY = Path(__file__).with_name("library.yaml").read_text()


def plan(spec):
    return json.loads(plan_text(design(spec), ErrorConventions()))


def endpoint_taking(schema):
    request = {"type": "object", "required": ["a"], "properties": {"a": schema}}
    whole = plan(json.dumps({"endpoints": [{"method": "POST", "path": "/x", "request": request}]}))
    return whole["endpoints"][0], next(iter(whole["$defs"].values()))


def actions(spec, name):
    found = next((one["actions"] for one in plan(spec)["resources"] if one["name"] == name), [])
    return {one["kind"]: one for one in found}


@pytest.mark.parametrize(
    ("schema", "count"),
    [
        ({"type": "string", "minLength": 2, "maxLength": 4, "pattern": "^[a-z]+$"}, 6),
        ({"type": "integer", "minimum": 0, "exclusiveMaximum": 10, "multipleOf": 5}, 7),
        ({"type": ["number", "null"], "exclusiveMinimum": 0.5}, 3),
        ({"enum": ["other", "b"]}, 4),
        ({"type": "array", "items": {"type": "string"}, "minItems": 1}, 4),
    ],
)
def test_each_breach_breaks_the_schema(schema, count):
    endpoint, definition = endpoint_taking(schema)
    bodies = [{"a": one["value"]} if "value" in one else {} for one in endpoint["breaches"]]
    assert endpoint["isExact"] and len(bodies) == count
    assert not any(map(jsonschema.Draft202012Validator(definition).is_valid, bodies))


@pytest.mark.parametrize(
    "schema", [{}, {"type": "string", "pattern": "(?i)^a(?=b)"}, {"type": "number", "multipleOf": 0.1}]
)
def test_what_stacks_or_later_fills_may_read_otherwise_is_not_claimed(schema):
    endpoint, definition = endpoint_taking(schema)
    assert not endpoint["isExact"]
    assert definition["properties"]["a"].keys() <= {"type"}
    assert schema or not endpoint["breaches"]


def test_a_reference_names_a_row_that_is_made_first():
    whole = plan(LIBRARY)
    rows = {one["name"]: one["rows"] for one in whole["tables"]}
    assert list(rows).index("shelves") < list(rows).index("books")
    assert [one["shelf_id"] for one in rows["books"]] == [one["id"] for one in rows["shelves"]]
    create = next(one for one in whole["endpoints"] if one["name"] == "POST /books")
    assert create["links"] == [{"at": ["body", "shelfId"], "value": rows["shelves"][0]["id"]}]


def test_a_resource_has_what_its_routes_surely_do():
    found = actions(LIBRARY, "books")
    assert list(found) == ["create", "update", "transition", "delete", "read", "list"]
    assert found["update"]["sets"].keys() == {"shelf_id", "title", "pages"}
    assert found["transition"]["move"] == {
        "column": "state",
        "target": "lent",
        "sources": ["free"],
        "refusesOthers": True,
    }
    assert found["read"]["isPlain"] and found["list"]["pageSize"] == 100


def test_custom_logic_is_not_taken_for_plain_crud():
    spec = """
    entities: [{table: notes, fields: [{name: id, type: integer, primary: true}, {name: text, type: text}]}]
    endpoints:
      - {method: DELETE, path: "/notes/{id}", rule: Archive it., responses: {204: }}
      - method: PUT
        path: /notes/{id}
        rule: Trim the text.
        request: {properties: {text: {type: string}}}
    """
    (update,) = actions(spec, "notes").values()
    assert (update["kind"], update["sets"], update["keeps"], update["isPlain"]) == ("update", {}, None, False)
