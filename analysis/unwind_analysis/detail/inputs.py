"""The parts of a request, which take note of how they are read."""

from __future__ import annotations

from typing import TYPE_CHECKING

from unwind_analysis.detail.chains import default_of
from unwind_analysis.detail.symbols import Missing, Shaped, list_of, unknown
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import Arguments, Const, Value, is_none, text_of
from unwind_analysis.limits import MAX_INPUT_DEPTH
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.contract import Location
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.merging import ITEM, Claim
from unwind_analysis.shapes.schemas import Schema

if TYPE_CHECKING:
    from unwind_analysis.detail.exchange import Exchange

# The methods that the languages' dictionaries, lists and strings have, by what they tell.
_GETTERS = ("get", "pop", "fetch", "Get", "getone", "setdefault")
_LIST_GETTERS = ("getAll", "getlist", "getall", "get_all")
_TESTS = ("has", "hasOwnProperty", "key?", "has_key?", "Has")
_COPIERS = ("copy", "dict", "to_dict", "to_h", "toString", "valueOf")
_LIST_METHODS = ("map", "flatMap", "forEach", "each", "some", "every", "reduce", "join")
_TEXT_METHODS = (
    *("trim", "toLowerCase", "toUpperCase", "strip", "lower", "upper", "downcase", "upcase", "casefold"),
    *("replace", "replaceAll", "substring", "normalize"),
)
_TEXT_READERS = ("split", "startsWith", "endsWith", "startswith", "endswith", "match", "encode")
_NOT_FIELDS = ("length", "then", "catch", "constructor")


class Input(Shaped):
    """The value at a path in the query, the headers or the body. With an empty path, it is all of them."""

    def __init__(
        self, exchange: Exchange, claim: Claim, parent: Input | None = None, *, is_strict: bool = False
    ) -> None:
        """With `is_strict`, a subscript fails the request where the key is missing."""
        super().__init__({}, claim.path[-1] if claim.path else "")
        self.exchange = exchange
        self.claim = claim
        self.is_strict = is_strict
        self.parent = parent

    @property
    def location(self) -> Location:
        return self.claim.location

    @property
    def path(self) -> tuple[str, ...]:
        return self.claim.path

    @property
    def schema(self) -> Schema:
        return self.exchange.schema_at(self.location, self.path)

    @property
    def supplied(self) -> set[str]:
        """The fields that the code has set, and that a client therefore need not send."""
        keys = self.exchange.supplied
        return {path[-1] for location, path in keys if (location, path[:-1]) == (self.location, self.path)}

    def put(self, key: Value) -> None:
        self.exchange.uses += 1
        self.exchange.looks_back += 1
        name = text_of(key)
        own = (self.location, (*self.path, name or ""))
        # A field that was read before is only being tidied.
        if (
            name
            and self.exchange.is_sure
            and all((one.location, one.path) != own for one in self.exchange.notes.claims)
        ):
            self.exchange.supplied.add(own)

    def read(self, name: str, *, is_required: bool | None = None, key: Value | None = None) -> Value:
        """Return a field. It is a credential, or `Missing` in a probe that leaves it out."""
        self.exchange.uses += 1
        is_flat = self.location in ("path", "header", "cookie")
        if (self.path and is_flat) or len(self.path) >= MAX_INPUT_DEPTH or name in self.supplied:
            return unknown()
        at = key.sources[-1] if isinstance(key, Const) and key.sources else None
        return self.exchange.read(self, name, is_required=is_required, at=at)

    def has(self, key: Const) -> Value:
        found = self.read(key.value, key=key) if isinstance(key.value, str) and self._may_have_keys else None
        return Const(False) if isinstance(found, Missing) else unknown()

    def must_be(self, schema: Schema, evidence: Evidence, *, is_required: bool | None = None) -> None:
        """Take note of what a validator or a type says of this value."""
        self.exchange.declare(
            self.location,
            self.path,
            schema,
            evidence,
            is_required=is_required,
            media_type=self.claim.media_type,
        )

    def converted(self, schema: Schema) -> Value:
        """Take note that the code converts this value, as with `int(…)`."""
        self.exchange.uses += 1
        if self.path:
            self.claim.schema = {**schema, **self.claim.schema}
        return self

    def is_of_type(self, declared: Value) -> None:
        schema = self.exchange.session.describe(declared, "input") or {}
        is_list = self.location == "body" and schemas.items_of(schema)
        is_whole_known = self.path or schemas.properties_of(schema) or is_list
        if not schemas.is_unknown(schema) and is_whole_known:
            own = schemas.evidence_of(schema) or self.claim.evidence
            self.must_be(
                schema, own._replace(kind="type" if self.exchange.vm.depth == 0 or not self.path else "usage")
            )

    def member(self, vm: Machine, name: str) -> Value | None:
        if name in _NOT_FIELDS or name.startswith("__"):
            return None
        return self.read(name)

    def item(self, vm: Machine, key: Value) -> Value | None:
        if (name := text_of(key)) is not None:
            return self.read(name, is_required=(self.is_strict and self.exchange.is_sure) or None, key=key)
        if isinstance(key, Const) and self.path:
            return self.element(vm) if self.location == "body" else unknown()
        self.exchange.lend(self, "")
        return unknown()

    def element(self, vm: Machine) -> Value | None:
        if not self.path and self.location != "body":
            self.exchange.lend(self, "")
            return None
        return self.read(ITEM)

    def entries(self, vm: Machine) -> list[Value] | None:
        self.exchange.lend(self, "")
        return super().entries(vm)

    def or_else(self, vm: Machine, fallback: Value) -> Value:
        self.exchange.uses += 1
        if self.path and not is_none(fallback):
            self.claim.schema = {**default_of(vm, fallback), **self.claim.schema}
        return self

    def call(self, vm: Machine, arguments: Arguments) -> Value | None:
        """What was read as a field has turned out to be a method."""
        self.exchange.retract(self.claim)
        return self.parent.method(vm, self.name, arguments) if self.parent else unknown()

    def method(self, vm: Machine, name: str, given: Arguments) -> Value:
        key = given.get(0, "key") or given.at(None, "name")
        field = text_of(key)
        if field is not None and name in (*_GETTERS, *_LIST_GETTERS):
            found, fallback = self.read(field, key=key), given.get(1, "default")
            if isinstance(found, Input) and name in _LIST_GETTERS:
                return found.converted({"type": "array"})
            if convert := given.get(2, "type"):
                found = vm.call(convert, found) if isinstance(found, Input) else found
            if fallback and isinstance(found, Input):
                return found.or_else(vm, fallback)
            return fallback if fallback and not is_none(fallback) and isinstance(found, Missing) else found
        if name in _TESTS and isinstance(key, Const):
            return self.has(key)
        if name in _COPIERS:
            return self
        if name in _LIST_METHODS and self.path and (element := self.element(vm)):
            method = vm.language.builtin_member(vm, list_of(element), name)
            return vm.call_with(method, given) if method else unknown()
        if name in (*_TEXT_METHODS, *_TEXT_READERS) and self.path:
            self.converted(schemas.STRING)
            return self if name in _TEXT_METHODS else unknown()
        self.exchange.lend(self, name)
        return unknown()

    @property
    def _may_have_keys(self) -> bool:
        return not self.path or (self.location == "body" and "type" not in self.claim.schema)
