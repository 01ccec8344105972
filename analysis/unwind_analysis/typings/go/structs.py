"""Go's types as `encoding/json` reads and writes them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING

from unwind_analysis import ir
from unwind_analysis.detail.model import Direction, Model
from unwind_analysis.detail.symbols import Encoded
from unwind_analysis.evaluate.values import Applied, Bound, Class, Library, Obj, Seq, Value, is_none
from unwind_analysis.languages.go.names import MAP, POINTER, SLICE, TYPE
from unwind_analysis.limits import MAX_SHAPE_DEPTH, MAX_UNNAMED_STRUCTS
from unwind_analysis.routing.recorder import alternatives
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.schemas import Property, Schema
from unwind_analysis.typings.go import kinds, standard, values
from unwind_analysis.typings.go.codecs import Codec, Entry, entries_of
from unwind_analysis.typings.go.evaluation import RequestSemantics
from unwind_analysis.typings.nesting import is_overgrown
from unwind_analysis.validators.go.rules import constrained, rules_of

if TYPE_CHECKING:
    from unwind_analysis.detail.session import Session

_BYTES: Schema = {"type": "string", "contentEncoding": "base64"}
_OUTPUT = Codec("output")


class GoTypes(Model):
    name = "go"
    title = "Go structs"
    covers = (
        "`encoding/json`'s tags and embedding, pointers, slices, maps, generics, constants as enums, `any` "
        "fields by what is put in them, `MarshalJSON`, and the declared results of interfaces"
    )
    omits = "What `UnmarshalJSON` accepts; nil slices as `null`; other libraries' structs"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.vm.language = RequestSemantics(session)
        # The types that have no definition to refer to, and the values, that are being described.
        self._within: list[object] = []
        # How many more of those types the outermost one may hold.
        self._room: int | None = None

    def declarations(self, path: str) -> Iterator[tuple[str, ir.Site, Value]]:
        """Yield the name, the site and the type of each struct that a file declares."""
        for one in (self.vm.sources.body(path, ()) or ir.Body(())).statements:
            if isinstance(one, ir.Field) and isinstance(one.value, ir.Class):
                kind = self.vm.eval(ir.Name(TYPE + one.name), self.vm.load(self.vm.module(path)))
                if (
                    isinstance(kind, Class)
                    and kind.node.at == one.value.at
                    and kinds.is_struct(self.vm, kind)
                ):
                    yield one.name, one.value.at, kind

    def describe(self, value: Value, direction: Direction) -> Schema | None:
        return self.encoded(value, Codec(direction)) if isinstance(value, Class | Library | Applied) else None

    def shape(self, value: Value) -> Schema | None:
        if not isinstance(value, Obj):
            return None
        kind = values.type_of(self.session, value)
        if value.is_map:
            return self.encoded(kind, _OUTPUT) if kind and not value.slots else None
        if kind is None or value in self._within or len(self._within) > MAX_SHAPE_DEPTH:
            return {}
        self._within.append(value)
        try:
            return self._filled(value, kind)
        finally:
            self._within.pop()

    def encoded(self, kind: Value, codec: Codec) -> Schema:
        self.vm.budget.step()
        if inner := kinds.parts_of(kind, POINTER):
            schema = self.encoded(inner[0], codec)
            return schemas.nullable(schema) if codec.tag == "json" else schema
        if inner := kinds.parts_of(kind, SLICE):
            is_bytes = kinds.path_of(inner[0]) in ("byte", "uint8")
            return _BYTES if is_bytes else schemas.array_of(self.encoded(kinds.pointee(inner[0]), codec))
        if inner := kinds.parts_of(kind, MAP):
            return schemas.map_of(self.encoded(kinds.pointee(inner[1]), codec))
        if (cls := kinds.class_of(kind)) is None:
            return standard.shape_of_library_type(kinds.path_of(kind))
        if is_overgrown(kind) or kinds.is_vague(self.vm, kind):
            return {}
        build = partial(self._named, kind, cls, codec)
        if cls.scope.parent is None and cls.node.name and codec.tag == "json":
            variant, define = (codec, kinds.identity(kind)), partial(self._with_own_room, build)
            reference = self.session.define(kinds.spell(kind), cls.node.at, define, variant)
            plain = schemas.resolved(reference)
            # A scalar or a list gains nothing by a name.
            is_worth_naming = "enum" in plain or "properties" in plain or (not plain and self._is_plain(kind))
            return reference if is_worth_naming else plain
        if cls.node.at in self._within or self._room == 0:
            return {}
        self._within.append(cls.node.at)
        try:
            if self._room is None:
                return self._with_own_room(build)
            self._room -= 1
            return build()
        finally:
            self._within.pop()

    def _with_own_room(self, build: Callable[[], Schema]) -> Schema:
        outer, self._room = self._room, MAX_UNNAMED_STRUCTS
        try:
            return build()
        finally:
            self._room = outer

    def _named(self, kind: Value, cls: Class, codec: Codec) -> Schema:
        vm, base = self.vm, kinds.underlying(self.vm, kind)
        prefix = "Marshal" if codec.direction == "output" else "Unmarshal"
        if prefix == "Marshal" and (marshal := kinds.method_of(vm, kind, "MarshalJSON")):
            return self._marshalled(Bound(marshal, values.instance(self.session, kind)))
        if kinds.method_of(vm, kind, f"{prefix}Text"):
            return schemas.STRING
        if kinds.is_struct(vm, base):
            fields = kinds.fields_of(vm, base)
            if any(one.is_embedded and kinds.path_of(one.type(vm)) == "time.Time" for one in fields):
                return {} if kinds.method_of(vm, kind, "UnmarshalJSON") else schemas.DATE_TIME
            return self._struct(base, cls.node.at, codec)
        if kinds.method_of(vm, kind, f"{prefix}JSON") or kinds.path_of(base) == "time.Time":
            return {}
        schema = self.encoded(base, codec)
        constants = kinds.constants_of(vm, cls) if schema in (schemas.STRING, schemas.INTEGER) else {}
        return schemas.enum_of(constants.values()) if constants else schema

    def _is_plain(self, kind: Value) -> bool:
        return kinds.is_struct(self.vm, kind) and not kinds.method_of(self.vm, kind, "MarshalJSON")

    def _struct(self, kind: Value, at: ir.Site, codec: Codec) -> Schema:
        entries, is_open = entries_of(self.vm, kind, codec)
        properties = [self._property(one, codec) for one in entries]
        marks = [one.schema[schemas.EVIDENCE] for one in properties]
        best = max(marks, key=lambda one: one.confidence, default=Evidence("type", self.name))
        more = {"additionalProperties": True} if is_open else {}
        return schemas.object_of(properties, best._replace(at=at), **more)

    def _property(self, entry: Entry, codec: Codec) -> Property:
        rules = rules_of(entry.tags, codec.rules)
        base = kinds.underlying(self.vm, entry.kind)
        # A validator goes into a struct by itself, and into a list only when it is told to.
        goes_in = "-" not in rules and ("dive" in rules or kinds.path_of(base) not in (SLICE, MAP))
        is_scalar = not kinds.class_of(base) and kinds.path_of(base) not in (SLICE, MAP)
        schema = self.encoded(entry.kind, codec if goes_in and not is_scalar else codec._replace(rules=()))
        is_pointer = kinds.path_of(entry.kind) == POINTER
        if "string" in entry.options and is_scalar and not schemas.is_unknown(schema):
            schema = schemas.nullable(schemas.STRING) if is_pointer else schemas.STRING
        for option in entry.options:
            if option.startswith(("default=", "default:")):
                schema = {**schema, "default": standard.from_text(option[len("default=") :], schema)}
        if codec.direction == "output":
            is_struct = not is_pointer and (
                kinds.is_struct(self.vm, base) or kinds.path_of(base) == "time.Time"
            )
            is_omitted = "omitzero" in entry.options or ("omitempty" in entry.options and not is_struct)
            schema = schemas.without_null(schema) if is_omitted and is_pointer else schema
            is_required = not is_omitted and not entry.is_behind_pointer
        else:
            schema, is_required = constrained(schema, rules, is_pointer=is_pointer)
        evidence = Evidence("validator", "validator") if rules else Evidence("type", self.name)
        return Property(entry.name, schemas.marked(schema, evidence._replace(at=entry.at)), is_required)

    def _marshalled(self, method: Bound) -> Schema:
        with self.vm.detached():
            results = self.vm.call(method)
        first = results.items[0] if isinstance(results, Seq) and results.items else results
        options = [one for _, one in alternatives(first) if not is_none(one)]
        if not all(isinstance(one, Encoded) for one in options):
            return {}
        return schemas.union_of(self.session.shape(one, method.function.node.at) for one in options)

    def _filled(self, struct: Obj, kind: Value) -> Schema:
        """A field of type `any` has the shape of what this value holds there."""
        described = self.encoded(kinds.pointee(kind), _OUTPUT)
        properties = schemas.properties_of(described)
        if not self._is_plain(kind) or not any(_has_gap(one.schema) for one in properties.values()):
            return described
        is_changed = False
        for entry in entries_of(self.vm, kind, _OUTPUT)[0]:
            known, held = properties.get(entry.name), self._held(struct, entry.way)
            if known and held and _has_gap(known.schema):
                schema = schemas.without_null(self.session.shape(held, entry.at))
                is_same = schemas.is_same(schemas.without_null(known.schema), schema)
                if not (is_same or schemas.is_unknown(schema) or schema == schemas.NULL):
                    marked = schemas.marked(schema, known.schema[schemas.EVIDENCE])
                    properties[entry.name], is_changed = known._replace(schema=marked), True
        evidence = schemas.evidence_of(described)
        return schemas.object_of(properties.values(), evidence) if is_changed and evidence else described

    def _held(self, struct: Obj, way: tuple[str, ...]) -> Value | None:
        """A promoted field is set on the struct itself, or on the one that it embeds."""
        if found := self.vm.read(struct, way[-1]):
            return found
        inner = self.vm.read(struct, way[0])
        return self._held(inner, way[1:]) if isinstance(inner, Obj) and way[1:] else None


def _has_gap(schema: Schema, depth: int = 2) -> bool:
    plain = schemas.resolved(schemas.without_null(schema))
    if fields := plain.get("properties"):
        return depth > 0 and any(_has_gap(one, depth - 1) for one in fields.values())
    is_list_of_any = plain.get("type") == "array" and not schemas.properties_of(plain.get("items", {}))
    is_list_of_any &= schemas.types_of(plain.get("items", {})) in (None, {"object"})
    return schemas.is_unknown(plain) or is_list_of_any or "additionalProperties" in plain
