"""A schema as the project builds it, and the paths that it then has."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from unwind_analysis import ir
from unwind_analysis.detail.chains import Entry, chain_of, entries_of, flag_of, number_of, option_of
from unwind_analysis.detail.session import Session
from unwind_analysis.detail.symbols import unknown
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
    Native,
    Obj,
    Seq,
    Value,
    base_of,
    text_of,
)
from unwind_analysis.orms.javascript.storage import column_default, field_type, states_of
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.entities import Column
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.schemas import Property, Schema
from unwind_analysis.typings.javascript.decorators import called, decorators_of, decorators_within
from unwind_analysis.typings.javascript.typescript import TypeScript
from unwind_model.spec import Generator

NEST = "@nestjs/mongoose"

_DEEPEST = 5
_STAMPS: dict[str, Generator] = {"createdAt": "now", "updatedAt": "updated"}
_CHAINED = ("index", "pre", "post", "on", "loadClass")


class Path(NamedTuple):
    """`target` is the model that it refers to. One that `is_hidden` is left out unless it is asked for."""

    column: Column
    shape: Schema
    target: str | None = None
    is_hidden: bool = False


class Blueprint(Native):
    """What `new Schema(…)` makes. With a `cls`, it was made from that class's decorators."""

    def __init__(self, at: ir.Site, options: Value | None, cls: Class | None = None) -> None:
        super().__init__()
        self.at = at
        self.cls = cls
        self.entries: dict[str, Entry] = {}
        self.options = Obj(slots=dict(options.slots)) if isinstance(options, Obj) else Obj()
        self.methods, self.statics = Obj(), Obj()
        self.slots |= {"options": self.options, "methods": self.methods, "statics": self.statics}

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        if name in ("add", "set", "plugin", "method", "static", *_CHAINED):
            return Builtin(partial(self._change, name))
        if name == "obj":
            return Obj(slots={one.name: one.value for one in self.entries.values()})
        return Builtin(lambda *_: self) if name == "clone" else None

    def add(self, vm: Machine, definition: Value) -> None:
        for part in definition.items if isinstance(definition, Seq) else [definition]:
            own = part.entries.values() if isinstance(part, Blueprint) else entries_of(vm, part)
            self.entries |= {one.name: one for one in own}

    def function(self, vm: Machine, holder: str, name: str) -> Value | None:
        """Return one of the `methods` or the `statics`."""
        held = (option_of(vm, vm.read(one, holder), name) for one in (self, self.options))
        found = next(filter(None, held), None)
        return found.function if isinstance(found, Bound) else found

    def _change(self, name: str, vm: Machine, given: Arguments) -> Value:
        first = given.at(0)
        if name == "add":
            self.add(vm, first)
        elif name == "set" and text_of(first):
            self.options.slots[text_of(first)] = given.at(1)
        elif name == "plugin":
            if isinstance(first, Closure | Bound):
                vm.call(first, self, given.at(1))
        elif name in ("method", "static"):
            holder = self.methods if name == "method" else self.statics
            holder.slots |= first.slots if isinstance(first, Obj) else {text_of(first): given.at(1)}
        return self


def blueprint_of(session: Session, cls: Class) -> Blueprint:
    """Do what Nest's `SchemaFactory.createForClass` does."""
    structure, note = session.model(TypeScript).structure, decorators_of(session, cls).of(NEST).find("Schema")
    made = Blueprint(cls.node.at, note and note.options, cls)
    for owner, scope in reversed(list(structure.class_scopes(cls))):
        for field in owner.fields:
            if prop := decorators_within(session, owner, field).of(NEST).find("Prop"):
                written = prop.arguments.get(0) or Obj()
                if isinstance(written, Library) and written.path == f"{NEST}.raw()":
                    written = written.inputs[0] if written.inputs else Obj()
                elif isinstance(written, Obj) and "type" not in written.slots:
                    declared = _by_type(session, structure.type_of_field(field, scope))
                    written = Obj(slots={**written.slots, "type": declared})
                made.entries[field.name] = Entry(field.name, written, field.at, True)
    return made


def _by_type(session: Session, declared: Value) -> Value:
    structure = session.model(TypeScript).structure
    options = structure.present(declared)
    if len(options) == 1 and (element := structure.element(options[0])):
        return Seq([base_of(element)])
    if len(options) == 1 and isinstance(options[0], Class | Library):
        return options[0]
    kinds = schemas.types_of(schemas.without_null(session.describe(declared, "output") or {})) or ()
    return Library(next(iter(kinds))) if len(kinds) == 1 else unknown()


class Paths:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._vm = session.vm

    def of(self, made: Blueprint, depth: int = 0) -> list[Path]:
        found = {one.name: self._path(one, made.at, depth) for one in made.entries.values()}
        for column in self._implied(made, is_root=not depth):
            if column.name not in found or column.generator in ("now", "updated"):
                at = found[column.name].column.at if column.name in found else made.at
                found[column.name] = Path(replace(column, at=at), _shape(column))
        return [one for name, one in found.items() if not _is_off(made.entries.get(name))]

    def shape(self, paths: list[Path], at: ir.Site) -> Schema:
        evidence = Evidence("model", "mongoose", at)
        properties = (
            Property(column.name, schemas.marked(shape, evidence._replace(at=column.at)), _is_there(column))
            for column, shape, _, _ in paths
        )
        return schemas.object_of(properties, evidence)

    def _implied(self, made: Blueprint, *, is_root: bool) -> Iterator[Column]:
        vm, options = self._vm, made.options
        if flag_of(vm.read(options, "_id")) is not False:
            yield Column(
                name="_id", column="_id", type="objectid", at=made.at, is_primary=True, generator="objectid"
            )
        stamps = vm.read(options, "timestamps")
        for key, generator in _STAMPS.items() if isinstance(stamps, Obj) or flag_of(stamps) else ():
            if flag_of(given := option_of(vm, stamps, key)) is not False:
                name = text_of(given) or key
                yield Column(name=name, column=name, type="datetime", at=made.at, generator=generator)
        if is_root and flag_of(version := vm.read(options, "versionKey")) is not False:
            name = text_of(version) or "__v"
            yield Column(name=name, column=name, type="integer", at=made.at)

    def _path(self, entry: Entry, outer: ir.Site, depth: int) -> Path:
        vm, at = self._vm, entry.at or outer
        options, kind = self._split(entry.value)
        is_list, inner = isinstance(kind, Seq), None
        if isinstance(kind, Seq):
            inner, kind = self._split(kind.items[0] if kind.items else NONE)

        def option(*names: str) -> Value | None:
            found = next(
                filter(None, (option_of(vm, one, n) for one in (inner, options) for n in names)), None
            )
            # A validator may come with its message.
            return (
                found.items[0]
                if isinstance(found, Seq) and found.items and names[0] not in ("enum", "default")
                else found
            )

        nested = self._nested(kind, at, depth, has_id=is_list)
        name = kind.path if isinstance(kind, Library) else text_of(kind) or "".join(chain_of(kind).names[-1:])
        name = name.rpartition(".")[2]
        states = states_of(vm, option_of(vm, option("enum"), "values") or option("enum"))
        default, generator = column_default(vm, option_of(vm, options, "default"))
        longest, target = number_of(option("maxlength", "maxLength")), called(vm, option("ref"))
        column = Column(
            name=entry.name,
            column=entry.name,
            type="json" if nested is not None else "float" if name.lower() == "number" else field_type(name),
            at=at,
            is_list=is_list or name == "Array",
            is_nullable=not flag_of(option("required")) and entry.name != "_id",
            is_primary=entry.name == "_id",
            is_unique=bool(flag_of(option("unique")) or flag_of(option_of(vm, option("index"), "unique"))),
            default=default,
            generator=generator or ("none" if entry.name == "_id" and not default else None),
            max_length=int(longest) if longest else None,
            states=states,
        )
        shape = _shape(column) if nested is None else schemas.array_of(nested) if is_list else nested
        named = target.node.name if isinstance(target, Class) else text_of(target)
        return Path(column, shape, named, flag_of(option("select")) is False)

    def _split(self, written: Value) -> tuple[Obj | None, Value]:
        """An object is a path's options if it has a `type`, unless that is itself a nested path."""
        kind = option_of(self._vm, written, "type")
        if not isinstance(written, Obj) or kind is None or option_of(self._vm, kind, "type"):
            return None, written
        return written, called(self._vm, kind)

    def _nested(self, kind: Value, at: ir.Site, depth: int, *, has_id: bool) -> Schema | None:
        if not isinstance(kind, Blueprint | Class | Obj):
            return None
        if depth >= _DEEPEST or (isinstance(kind, Obj) and not kind.slots):
            return {}
        if isinstance(kind, Class):
            kind = blueprint_of(self._session, kind)
            if not kind.entries:
                return {}
        elif isinstance(kind, Obj):
            written, kind = kind, Blueprint(at, Obj(slots={"_id": Const(has_id)}))
            kind.add(self._vm, written)
        self._vm.budget.step()
        return self.shape(self.of(kind, depth + 1), at)


def _is_off(entry: Entry | None) -> bool:
    return entry is not None and flag_of(entry.value) is False


def _is_there(column: Column) -> bool:
    return not column.is_nullable or column.is_list or column.default is not None


def _shape(column: Column) -> Schema:
    """What a document lacks is left out, and is not null."""
    return replace(
        column, is_nullable=False, type="string" if column.type == "objectid" else column.type
    ).schema
