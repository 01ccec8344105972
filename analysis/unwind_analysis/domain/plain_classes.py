"""Where nothing declares tables, classes and interfaces with an id are taken for the entities."""

import re
from dataclasses import replace
from functools import partial

from unwind_analysis import ir
from unwind_analysis.detail.session import Session
from unwind_analysis.evaluate.values import Class, Value
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.entities import Column, Default, Entity, Relationship
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.schemas import EVIDENCE, Property, Schema
from unwind_model.spec import FieldType

_IDS = ("id", "_id", "ID", "Id")
_DECLARES_ID = re.compile(rb"(?m)(?:^|[\s{(,])(?:_?id[?!]?\s*:|I[Dd]\s+[\w*]|id\s*[;,)=])")
_DECLARES_TYPE = re.compile(rb"\b(?:class|interface|type|record)\s+[A-Z]")
_IS_NO_ENTITY = re.compile(
    r"(Service|Controller|Repository|Repo|Store|Dao|DAO|Handler|Manager|Adapter|Engine|Client|Provider|Factory"
    r"|Middleware|Guard|Context|Config|Settings|Options|Props|Params|Args|Query|Filter|Error|Exception"
    r"|Request|Response|Req|Res|Resp|Result|Payload|Body|Form|Input|Output|In|Out|Dto|DTO|Claims|View|VO|Vo)$"
    r"|^(Create|Update|Patch|Delete|Get|List|New)[A-Z]|[a-z](Create|Update|Patch|Read|Public)$|^Base|Base$"
)
_FORMATS: dict[str, FieldType] = {"date-time": "datetime", "date": "date", "time": "time", "uuid": "uuid"}
_TYPES: dict[str, FieldType] = {
    "string": "string",
    "integer": "integer",
    "number": "float",
    "boolean": "boolean",
    "object": "json",
}


def classes_with_id(session: Session, roots: tuple[str, ...]) -> list[Entity]:
    """`roots` are the starts of the paths to look in."""
    memory = session.memory
    paths = sorted(set(memory.matching(_DECLARES_ID)) & set(memory.matching(_DECLARES_TYPE)))
    found: list[tuple[str, ir.Site, Schema]] = []
    for path in paths:
        if path.startswith(roots) and not path.endswith((".tsx", ".jsx")):
            found += session.memo(("classes with an id", path), partial(_declared_in, session, path), [])
    names = {name for name, _, _ in found}
    return [_entity(name, at, schema, names, session.language.name) for name, at, schema in found]


def _declared_in(session: Session, path: str) -> list[tuple[str, ir.Site, Schema]]:
    described = (
        (name, at, session.describe(value, "output") or {})
        for name, at, value in _declarations(session, path)
        if not _IS_NO_ENTITY.search(name)
    )
    return [
        one for one in described if len(own := schemas.properties_of(one[2])) > 1 and own.keys() & set(_IDS)
    ]


def _declarations(session: Session, path: str) -> list[tuple[str, ir.Site, Value]]:
    if listed := [one for model in session.models for one in model.declarations(path)]:
        return listed
    vm = session.vm
    scope = vm.load(vm.module(path))
    body = vm.sources.body(path, ()) or ir.Body(())
    names = (
        ir.label(one.target) for one in body.statements if isinstance(one, ir.Assign) and _is_class(one.value)
    )
    values = (vm.read(scope, name) for name in names)
    return [(one.node.name or "", one.node.at, one) for one in values if isinstance(one, Class)]


def _is_class(node: ir.Node) -> bool:
    return _is_class(node.target) if isinstance(node, ir.Decorate) else isinstance(node, ir.Class)


def _entity(name: str, at: ir.Site, schema: Schema, names: set[str], language: str) -> Entity:
    columns, relationships = [], []
    for field in schemas.properties_of(schema).values():
        own_at = (field.schema[EVIDENCE].at if EVIDENCE in field.schema else None) or at
        items = schemas.items_of(field.schema)
        target = schemas.without_null(field.schema if items is None else items).get("$ref")
        if target and target.name in names:
            relationship = Relationship(name=field.name, kind="hasMany", target=target.name, at=own_at)
            relationships.append(replace(relationship, kind="belongsTo") if items is None else relationship)
        else:
            columns.append(_column(field, items, own_at))
    return Entity(
        name=name,
        table=None,
        at=at,
        evidence=Evidence("type", language),
        columns=tuple(columns),
        relationships=tuple(relationships),
    )


def _column(field: Property, items: Schema | None, at: ir.Site) -> Column:
    plain = schemas.resolved(schemas.without_null(schemas.resolved(field.schema if items is None else items)))
    states = tuple(one for one in plain.get("enum", ()) if type(one) in (str, int))
    neutral = _FORMATS.get(plain.get("format", "")) or _TYPES.get(str(plain.get("type")), "unknown")
    default = field.schema.get("default")
    return Column(
        name=field.name,
        column=None,
        type="enum" if states else neutral,
        at=at,
        is_list=items is not None,
        is_nullable="null" in (schemas.types_of(field.schema) or ())
        or not (field.is_required or default is not None),
        is_primary=field.name in _IDS,
        default=None if default is None else Default(default),
        states=states,
    )
