"""Read a schema's class: its fields, its `Meta` and the hooks that change its shape."""

from collections.abc import Hashable
from typing import NamedTuple

from unwind_analysis.detail.chains import entries_of, flag_of, texts_of
from unwind_analysis.detail.model import Direction
from unwind_analysis.detail.session import Session
from unwind_analysis.detail.symbols import Shaped, unknown
from unwind_analysis.evaluate import classes
from unwind_analysis.evaluate.branches import unless_thrown
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Bound,
    Builtin,
    Class,
    Closure,
    Const,
    Library,
    Obj,
    Symbol,
    Value,
    text_of,
)
from unwind_analysis.orms.python.sqlalchemy.mappings import mapping_of
from unwind_analysis.routing.recorder import alternatives
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.entities import Column
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.schemas import Property, Schema
from unwind_analysis.typings.inheritance import owners_of
from unwind_analysis.typings.python.declarations import attributes_of, last_name, made_with
from unwind_analysis.validators.python.marshmallow.fields import PACKAGES, Field, field_of

_AUTOMATIC = ("SQLAlchemyAutoSchema", "ModelSchema")
_BASES = ("Schema", "SQLAlchemySchema", *_AUTOMATIC)


class Options(NamedTuple):
    """What one use of a class says. `partial` names the fields that may be left out, or is true for all."""

    only: tuple[str, ...] | None = None
    exclude: tuple[str, ...] = ()
    load_only: tuple[str, ...] = ()
    dump_only: tuple[str, ...] = ()
    partial: bool | tuple[str, ...] = False
    allows_unknown: bool | None = None

    def updated(self, named: dict[str, Value]) -> "Options":
        only, unknown_fields = texts_of(named.get("only")), named.get("unknown")
        return Options(
            tuple(only) if only else self.only,
            self.exclude + tuple(texts_of(named.get("exclude"))),
            self.load_only + tuple(texts_of(named.get("load_only"))),
            self.dump_only + tuple(texts_of(named.get("dump_only"))),
            tuple(texts_of(named.get("partial"))) or flag_of(named.get("partial")) or self.partial,
            (text_of(unknown_fields) or last_name(unknown_fields)).lower() != "raise"
            if unknown_fields
            else self.allows_unknown,
        )

    def shows(self, name: str, direction: Direction) -> bool:
        hidden = (*self.exclude, *(self.dump_only if direction == "input" else self.load_only))
        return name not in hidden and (
            self.only is None or name in (one.partition(".")[0] for one in self.only)
        )


class _Taken(Symbol):
    """The data that a `pre_load` hook is given, or the part of it at a key."""

    def __init__(self, key: str | None = None) -> None:
        super().__init__("it is the data to load")
        self.key = key

    def item(self, vm: Machine, key: Value) -> Value | None:
        return _Taken(text_of(key)) if self.key is None and text_of(key) else unknown()

    def member(self, vm: Machine, name: str) -> Value | None:
        return Builtin(lambda _, given: vm.item(self, given.at(0))) if name in ("get", "pop") else None


def is_schema(vm: Machine, cls: Class) -> bool:
    return any(
        isinstance(base, Library)
        and base.path.startswith(PACKAGES)
        and base.path.rpartition(".")[2] in _BASES
        for base in classes.ancestry(vm, cls)
    )


def made_from(vm: Machine, cls: Class) -> tuple[object, ...]:
    """Tell apart the classes that one function makes, by the classes and the texts that it was given."""
    scope = cls.scope
    given: list[Value | None] = []
    while scope.parent and not scope.cls:
        given += (vm.read(scope, key) for key in list(scope.slots))
        scope = scope.parent
    kinds = (one.cls if isinstance(one, Obj) else one for one in given)
    return tuple(one.node.at if isinstance(one, Class) else text_of(one) for one in kinds)


def meta_of(vm: Machine, cls: Class) -> dict[str, Value]:
    meta = classes.find(vm, classes.ancestry(vm, cls), "Meta", cls)
    owners = reversed(owners_of(vm, meta)) if isinstance(meta, Class) else ()
    return {name: vm.read(owner, name) or NONE for owner in owners for name in attributes_of(vm, owner)}


def fields_of(session: Session, cls: Class) -> dict[str, Field]:
    vm, meta = session.vm, meta_of(session.vm, cls)
    model = meta.get("model")
    mapping = mapping_of(session, model) if isinstance(model, Class) else None
    stored = {one.column.name: one for one in mapping.all_fields} if mapping else {}
    found: dict[str, Field] = {}
    if mapping and any(last_name(base) in _AUTOMATIC for base in classes.ancestry(vm, cls)):
        has_keys = flag_of(meta.get("include_fk"))
        own = (one.column for one in stored.values() if has_keys or not one.reference)
        found = {column.name: _from_column(column, Arguments()) for column in own}
        if flag_of(meta.get("include_relationships")):
            found |= {
                link.name: Field("Raw", Arguments(), link.at) for one in mapping.line for link in one.links
            }
    for owner in reversed(owners_of(vm, cls)):
        for name, at in attributes_of(vm, owner).items():
            value = vm.read(owner, name)
            field = None if isinstance(value, Class) else field_of(vm, value, at)
            source = stored.get(text_of(made_with(value).get(0, "column_name")) or name)
            if field and field.kind == "auto_field" and source:
                field = _from_column(source.column, field.given)._replace(at=at)
            if field:
                found[name] = field
            elif isinstance(value, Const):
                found.pop(name, None)
    for entry in entries_of(vm, meta.get("include", NONE)):
        found |= {entry.name: field} if (field := field_of(vm, entry.value, entry.at)) else {}
    inferred = Field("Raw", Arguments(), cls.node.at)
    if listed := texts_of(meta.get("fields")):
        return {name: found.get(name, inferred) for name in listed}
    return found | {name: inferred for name in texts_of(meta.get("additional")) if name not in found}


def key_of(vm: Machine, cls: Class | None, name: str, field: Field) -> str:
    """Return a field's name in the data. `on_bind_field` may change it, as for camel case."""
    key = field.given.named.get("data_key", NONE)
    hook = classes.find(vm, classes.ancestry(vm, cls), "on_bind_field", Obj(cls)) if cls else None
    if hook:
        bound = Obj(is_open=True, slots={"data_key": key})
        unless_thrown(lambda: vm.call(hook, Const(name), bound))
        key = vm.read(bound, "data_key") or key
    return text_of(key) or name


def hooks_of(vm: Machine, cls: Class, decorator: str) -> list[Bound]:
    names = dict.fromkeys(name for owner in owners_of(vm, cls) for name in attributes_of(vm, owner))
    methods = (classes.find(vm, classes.ancestry(vm, cls), name, cls) for name in names)
    return [
        Bound(one, Obj(cls))
        for one in methods
        if isinstance(one, Closure) and any(last_name(used) == decorator for used, _ in one.decorators)
    ]


def takes_many(hook: Bound) -> bool:
    options = (made_with(used).named for used, _ in hook.function.decorators)
    return any(flag_of(one.get("pass_many") or one.get("pass_collection")) for one in options)


def after_dump(session: Session, hook: Bound, schema: Schema, *, is_many: bool) -> Schema:
    """Return the shape that a `post_dump` hook gives the data, if it is seen to give another."""
    vm, own = session.vm, {} if takes_many(hook) else schemas.properties_of(schema)
    entries: dict[Hashable, Value] = {name: Shaped(one.schema) for name, one in own.items()}
    data = Obj(is_map=True, slots=dict(entries)) if entries else Shaped(schema)
    returned = unless_thrown(lambda: vm.call_with(hook, Arguments([data], {"many": Const(is_many)})))
    if not isinstance(returned, Obj) or returned.cls or returned.is_open or returned.slots == entries:
        return schema
    shape = session.shape(returned, hook.function.node.at)
    return schemas.marked(shape, shape[schemas.EVIDENCE]._replace(kind="serializer")) if shape else schema


def before_load(vm: Machine, hook: Bound, schema: Schema, evidence: Evidence) -> Schema:
    """Return the shape that data needs for a `pre_load` hook that takes it out of an envelope."""
    returned = unless_thrown(lambda: vm.call_with(hook, Arguments([_Taken()], {"many": Const(False)})))
    keys = {one.key if isinstance(one, _Taken) else None for _, one in alternatives(returned or NONE)}
    key = keys.pop() if len(keys) == 1 else None
    return schemas.object_of([Property(key, schema, True)], evidence) if key else schema


def _from_column(column: Column, given: Arguments) -> Field:
    limit = {"maxLength": column.max_length} if column.max_length else {}
    schema = {**schemas.without_null(column.schema), **limit}
    is_made = (
        column.default or column.generator or (column.is_primary and column.type in ("integer", "bigint"))
    )
    schema = schemas.nullable(schema) if column.is_nullable else schema
    return Field("Raw", given, column.at, schema, not column.is_nullable and not is_made)
