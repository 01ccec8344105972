import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from unwind_model.spec import Spec
from unwind_play.parity.patterns import NOTHING
from unwind_play.scenarios.deriving.api import Api
from unwind_play.scenarios.deriving.edges import edges_of
from unwind_play.scenarios.deriving.identities import starter_settings
from unwind_play.scenarios.deriving.inputs import Filler, Inputs
from unwind_play.scenarios.deriving.samples import Variant
from unwind_play.scenarios.deriving.suite import derive
from unwind_play.scenarios.variables import filled

VALUES = {"unique": "qwertyuiop", "uniqueUuid": "9b2f6c1e-3a4d-4e5f-8a6b-7c8d9e0f1a2b"}
KEYWORDS = [
    "type",
    "properties",
    "required",
    "items",
    "enum",
    "const",
    "anyOf",
    "allOf",
    "$ref",
    "pattern",
    "format",
    "default",
    "examples",
]
KEYWORDS += [
    "minimum",
    "exclusiveMaximum",
    "multipleOf",
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
    "id",
    "${a}",
]
ANYTHING = st.recursive(
    st.sampled_from(
        [None, True, 0, -1, 0.5, 7, 10**30, "", "(", "${a}", "string", "integer", "array", "object"]
    ),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYWORDS), inner, max_size=4),
    max_leaves=8,
)


def api_of(schema):
    request = {"type": "object", "properties": {"field": schema}, "required": ["field"]}
    endpoint = {"id": "endpoint::POST /a", "method": "POST", "path": "/a", "request": request}
    return Api(Spec.model_validate({"schemaVersion": "1.0", "endpoints": [endpoint]}), None), request


@pytest.mark.parametrize(
    "schema",
    [
        {"type": "integer", "exclusiveMinimum": 100, "exclusiveMaximum": 103},
        {"type": "integer", "minimum": 3, "maximum": 40, "multipleOf": 5},
        {"type": "number", "exclusiveMinimum": 0, "maximum": 1},
        {"type": "integer", "maximum": -4},
        {"type": "string", "minLength": 40, "maxLength": 41},
        {"type": "string", "maxLength": 2},
        {"type": "string", "pattern": r"^[A-Z]{3}-\d{2,4}(x|y)?$"},
        {"type": "string", "pattern": r"^[^a-z]+$", "minLength": 9},
        {"type": "string", "enum": ["${a}", "b"]},
        {"type": "array", "items": {"type": "integer"}, "minItems": 2, "maxItems": 3, "uniqueItems": True},
        {"anyOf": [{"type": "null"}, {"type": "integer", "minimum": 50}]},
        {"allOf": [{"type": "string"}, {"minLength": 30}]},
    ],
    ids=str,
)
def test_a_validator_agrees_with_each_sample_and_edge(schema):
    api, request = api_of(schema)
    inputs = Filler(api, Inputs(api.routes[0], Variant("seed", 0)), lambda _: NOTHING).fill()
    validator = jsonschema.Draft202012Validator(request)
    validator.validate(filled(inputs.request()["json"], VALUES))
    edges = [(slot, one) for slot in inputs.slots for one in edges_of(inputs, slot)]
    assert edges
    for slot, edge in edges:
        body = filled(inputs.with_value(slot.place, edge.value).request()["json"], VALUES)
        assert validator.is_valid(body) == edge.is_valid, edge


@settings(max_examples=60)
@given(st.dictionaries(st.sampled_from(KEYWORDS), ANYTHING, max_size=5))
def test_any_schema_gives_a_happy_path_or_a_reason(schema):
    api, _ = api_of(schema)
    derived = derive(api, api.routes, starter_settings(api, api.routes))
    assert any(one.id.endswith(":happy-path") for one in derived.scenarios) != bool(derived.unserved)
