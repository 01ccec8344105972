"""JSON Schemas of a scenario file and of `parity.yaml`. They accept all that the reader does."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from unwind_model.scenarios import Scenario, Settings, Written

_DRAFT = "http://json-schema.org/draft-07/schema#"
_NULL = {"type": "null"}
# The other spellings of a word, by one of the words in its list.
_SPELLINGS = {
    "MUST": r"^([Mm][Uu][Ss][Tt]|[Ss][Hh][Oo][Uu][Ll][Dd]|[Dd][Oo][Nn]'?[Tt])$",
    "2XX": r"^([2-5][Xx][Xx]|[1-5][0-9][0-9])$",
}


class _AsWritten(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def str_schema(self, schema: core_schema.StringSchema) -> JsonSchemaValue:
        """A number stands for its digits."""
        made = super().str_schema(schema)
        return made if "pattern" in made else made | {"type": ["string", "number"]}

    def literal_schema(self, schema: core_schema.LiteralSchema) -> JsonSchemaValue:
        made = super().literal_schema(schema)
        others = [
            {"type": "string", "pattern": _SPELLINGS[one]} for one in schema["expected"] if one in _SPELLINGS
        ]
        return {"anyOf": [made, *others]} if others else made

    def dict_schema(self, schema: core_schema.DictSchema) -> JsonSchemaValue:
        """In JSON, a key is always text."""
        return {key: one for key, one in super().dict_schema(schema).items() if key != "propertyNames"}

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        """A key with no value is as good as left out. Editors would insert a default, so there is none."""
        made = self.generate_inner(schema["schema"])
        choices = made.get("anyOf", [made])
        return made if not made or _NULL in choices else {"anyOf": [*choices, _NULL]}


def scenario_schema() -> dict[str, Any]:
    one = {"$ref": "#/definitions/Scenario"}
    return _schema("Unwind scenarios", Scenario, [one, {"type": "array", "items": one}])


def settings_schema() -> dict[str, Any]:
    return _schema("Unwind parity settings", Settings, [{"$ref": "#/definitions/Settings"}])


def _schema(title: str, model: type[Written], forms: list[Any]) -> dict[str, Any]:
    made = model.model_json_schema(ref_template="#/definitions/{model}", schema_generator=_AsWritten)
    definitions = made.pop("$defs") | {model.__name__: made}
    for one in definitions.values():
        # A class's own words are for those who read the source.
        one.pop("title", None)
        one.pop("description", None)
    return {"$schema": _DRAFT, "title": title, "anyOf": [*forms, _NULL], "definitions": definitions}
