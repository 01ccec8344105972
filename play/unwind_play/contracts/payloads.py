"""The parameters, the request and the response that an operation has by convention."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from unwind_analysis.contracts.expressions import RESULT
from unwind_analysis.contracts.kinds import Type
from unwind_analysis.contracts.nodes import Entity, Member, Operation
from unwind_model.spec import SCHEMA_PREFIX, EntityField, JsonSchema
from unwind_play.design.names import name_of

ITEMS, COUNT = "items", "count"

_SECRET = re.compile(r"(^|_)(passw(or)?d|passphrase|secret|salt|hash|token|(api|private)_key)$")
_SCHEMAS: dict[str, JsonSchema] = {
    "bool": {"type": "boolean"},
    "int": {"type": "integer"},
    "number": {"type": "number"},
    "string": {"type": "string"},
    "time": {"type": "string", "format": "date-time"},
    "date": {"type": "string", "format": "date"},
}
_FORMATTED = ("time", "duration", "uuid")
_ANYTHING: JsonSchema = {"type": ["object", "array", "string", "number", "boolean"]}


class Payloads:
    """`schemas` are the Spec's, and gain one for each entity whose rows are answered with."""

    def __init__(self, entities: Mapping[str, Entity], schemas: Mapping[str, JsonSchema]) -> None:
        self._entities = entities
        self.schemas = dict(schemas)

    def id_of(self, entity: str) -> str:
        return self._entities[entity].declared.id

    def parameter(self, member: Member, name: str, location: str) -> dict[str, Any]:
        """A query cannot spell an empty set, so one that is left out is empty."""
        schema = self.schema(replace(member, type=member.type.required)) | _default(member)
        if member.type.kind == "set" and not member.type.is_optional:
            schema.setdefault("default", [])
        is_required = location == "path" or not (member.type.is_optional or "default" in schema)
        return {"name": name, "in": location, "required": is_required, "schema": schema}

    def request(self, inputs: Iterable[Member]) -> JsonSchema:
        listed = list(inputs)
        required = [one.name for one in listed if not (one.type.is_optional or _default(one))]
        properties = {one.name: self.schema(one) | _default(one) for one in listed}
        return {"type": "object", "properties": properties} | ({"required": required} if required else {})

    def response(self, operation: Operation) -> JsonSchema | None:
        entity = operation.entity
        outputs = {name: self.schema(one) for name, one in operation.outputs.items()}
        if entity and operation.action == "list":
            del outputs[RESULT]
            rows = {"type": "array", "items": self._named(entity)}
            return _record({ITEMS: rows} | outputs) if outputs else rows
        if entity and operation.action == "create" and outputs:
            return _record(self._fields(entity) | outputs)
        if outputs or operation.action == "batch":
            return _record(outputs or {COUNT: {"type": "integer"}})
        return self._named(entity) if entity and operation.has_row and not operation.deletes else None

    def schema(self, member: Member) -> JsonSchema:
        schema = self._single(member.type.item or member.type, member.declared)
        if member.declared.type.endswith("[]") or member.type.kind == "set":
            schema = {"type": "array", "items": schema}
        elif member.declared.max_length and schema == _SCHEMAS["string"]:
            schema["maxLength"] = member.declared.max_length
        return {"anyOf": [schema, {"type": "null"}]} if member.type.is_optional else schema

    def _single(self, kind: Type, declared: EntityField) -> JsonSchema:
        if kind.entity:
            declared = member_of(self._entities[kind.entity], self._entities[kind.entity].key).declared
        word = declared.key_type or declared.type.removesuffix("[]")
        if word in _FORMATTED:
            return {"type": "string", "format": word}
        return _SCHEMAS.get(kind.kind, _ANYTHING) | ({"enum": list(kind.values)} if kind.values else {})

    def _fields(self, entity: Entity) -> dict[str, JsonSchema]:
        has_key = any(one.declared.primary or one.name == entity.key for one in entity.fields.values())
        members = [*([] if has_key else [member_of(entity, entity.key)]), *entity.fields.values()]
        return {one.name: self.schema(one) for one in members if _is_shown(one)}

    def _named(self, entity: Entity) -> JsonSchema:
        schema, name = _record(self._fields(entity)), name_of(entity.name, "row").pascal
        while self.schemas.setdefault(name, schema) != schema:
            name += "Row"
        return {"$ref": SCHEMA_PREFIX + name}


def member_of(entity: Entity, name: str) -> Member:
    """An entity that declares no key is given a whole number."""
    made = Member(name, entity.row_type, entity.pointer, EntityField(name=name, type="integer"))
    return entity.fields.get(name, made)


def _is_shown(member: Member) -> bool:
    is_secret = member.type.kind == "string" and _SECRET.search(name_of(member.name, "field").snake)
    return not is_secret and member.declared.priority != "DONT" and member.declared.type != "binary"


def _default(member: Member) -> JsonSchema:
    return {} if member.declared.default is None else {"default": member.declared.default}


def _record(properties: dict[str, JsonSchema]) -> JsonSchema:
    return {"type": "object", "properties": properties, "required": list(properties)}
