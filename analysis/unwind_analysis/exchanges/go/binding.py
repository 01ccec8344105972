"""Decoding a part of the request into a value, which says what that part holds."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.evaluate.values import NONE, Const, Obj, Value
from unwind_analysis.languages.go.names import MAP, SLICE
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.contract import FORM, JSON, MULTIPART, Location
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.merging import Claim
from unwind_analysis.typings.go import kinds
from unwind_analysis.typings.go.codecs import Codec, entries_of
from unwind_analysis.typings.go.standard import FILE_HEADER
from unwind_analysis.typings.go.structs import GoTypes
from unwind_analysis.typings.go.values import Instance, instance, type_of

AS_JSON = Codec("input")


@dataclass(slots=True)
class Binding:
    """`defaults` are what the fields held before, by their names in Go."""

    kind: Value
    codec: Codec
    claim: Claim
    defaults: dict[str, object]


class Binder:
    def __init__(self, exchange: Exchange) -> None:
        self._exchange = exchange
        self._vm = exchange.vm
        self.bindings: list[Binding] = []

    def bind(self, target: Value, location: Location, codec: Codec, media_type: str | None = None) -> None:
        self._with_type(target, partial(self._bind, location, codec, media_type))

    def bind_body(self, target: Value, codec: Codec, *, needs_json_tag: bool = False) -> None:
        """The request's content type chooses the decoder. The struct's tags show which one is meant."""

        def bind(one: Value, kind: Value) -> None:
            entries = entries_of(self._vm, kind, codec)[0]
            tags = {tag for entry in entries for tag in entry.tags}
            held = (kinds.parts_of(e.kind, SLICE) or (e.kind,) for e in entries)
            has_file = any(kinds.path_of(kinds.pointee(of[0])) == FILE_HEADER for of in held)
            if has_file or ("form" in tags and "json" not in tags):
                self._bind("body", codec._replace(tag="form"), MULTIPART if has_file else FORM, one, kind)
            elif not needs_json_tag or any("json" in e.tags and "query" not in e.tags for e in entries):
                self._bind("body", codec._replace(needs_tag=False), JSON, one, kind)

        self._with_type(target, bind)

    def enforce(self, target: Value, tag: str) -> None:
        """Take note that a validator checks a value by its tags."""

        def enforce(binding: Binding) -> None:
            self._exchange.retract(binding.claim)
            binding.codec = binding.codec._replace(rules=tuple(dict.fromkeys((*binding.codec.rules, tag))))
            self._declare(binding)

        self.for_bindings(target, enforce)

    def for_bindings(
        self, target: Value, action: Callable[[Binding], None], *, even_embedded: bool = False
    ) -> None:
        """A struct is often copied between being bound and being checked, so it is known by its type."""

        def apply(_: Value, kind: Value) -> None:
            for binding in self.bindings:
                embedded = (
                    one.type(self._vm) for one in kinds.fields_of(self._vm, binding.kind) if one.is_embedded
                )
                held = (binding.kind, *(embedded if even_embedded else ()))
                if kinds.identity(kind) in (kinds.identity(kinds.pointee(one)) for one in held):
                    action(binding)

        self._with_type(target, apply)

    def _with_type(self, target: Value, action: Callable[[Value, Value], None]) -> None:
        def apply(one: Value) -> Value:
            kind = type_of(self._exchange.session, one) or kinds.ANY
            if not kinds.is_vague(self._vm, kind):
                action(one, kinds.pointee(kind))
            elif isinstance(one, Instance):
                one.pending.append(lambda found: action(one, kinds.pointee(found)))
            self._exchange.uses += 1
            return NONE

        self._vm.each(target, apply)

    def _bind(
        self, location: Location, codec: Codec, media_type: str | None, target: Value, kind: Value
    ) -> None:
        vm, exchange = self._vm, self._exchange
        defaults: dict[str, object] = {}
        if isinstance(target, Obj):
            target.is_open = True
            for field in kinds.fields_of(vm, kind):
                if isinstance(held := target.slots.get(field.name), Const):
                    defaults |= {field.name: held.value} if held.value else {}
                    vm.write(target, field.name, instance(exchange.session, field.type(vm), field.name))
        is_map = kinds.parts_of(kinds.underlying(vm, kind), MAP)
        if is_map and location == "body" and isinstance(target, Instance):
            # Only the keys that the code looks up tell its fields.
            target.actual = exchange.input("body", media_type)
        evidence = Evidence("type", "go", exchange.here)
        claim = Claim(location, (), {}, evidence, location == "body" or None, media_type)
        self.bindings.append(Binding(kind, codec, claim, defaults))
        self._declare(self.bindings[-1])

    def _declare(self, binding: Binding) -> None:
        exchange, claim = self._exchange, binding.claim
        with self._vm.budget.for_wiring():
            schema = exchange.session.model(GoTypes).encoded(binding.kind, binding.codec)
        properties = schemas.properties_of(schema)
        evidence = schemas.evidence_of(schema) or claim.evidence
        if claim.location != "body" and binding.defaults:
            for entry in entries_of(self._vm, binding.kind, binding.codec)[0]:
                if entry.way[0] in binding.defaults and (one := properties.get(entry.name)):
                    default = {"default": binding.defaults[entry.way[0]]}
                    properties[entry.name] = one._replace(schema=default | one.schema)
            schema = schemas.object_of(properties.values(), evidence)
        is_empty = not properties and kinds.is_struct(self._vm, binding.kind)
        if not is_empty and (rival := self._rival(claim, schema)):
            rival.schema = schemas.union_of([rival.schema, schema])
        elif properties or (claim.location == "body" and not is_empty):
            claim.schema, claim.evidence = schema, evidence
            exchange.notes.claims.append(claim)

    def _rival(self, claim: Claim, schema: schemas.Schema) -> Claim | None:
        """Code that decodes the body both as a list and as an object accepts either."""
        for other in (one.claim for one in self.bindings if one.claim is not claim):
            types = (schemas.types_of(other.schema), schemas.types_of(schema))
            if other.location == claim.location == "body" and all(types) and types[0] != types[1]:
                return other
        return None
