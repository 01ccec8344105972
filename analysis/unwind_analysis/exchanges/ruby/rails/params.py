"""`params`, which holds the path's parameters, the query and the body, and its strong parameters."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from unwind_analysis import ir
from unwind_analysis.detail.chains import entries_of
from unwind_analysis.detail.credentials import scheme_of
from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.inputs import Input
from unwind_analysis.detail.symbols import Missing, unknown
from unwind_analysis.evaluate.branches import circumstance
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Builtin,
    Closure,
    Const,
    Library,
    Obj,
    Seq,
    Value,
    text_of,
)
from unwind_analysis.languages.ruby.calling import block_of, call_block
from unwind_analysis.languages.ruby.collections import LOOPS
from unwind_analysis.limits import MAX_PERMITTED_KEYS, MAX_SCHEMA_DEPTH
from unwind_analysis.routing import templates
from unwind_analysis.routing.recorder import flattened
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.contract import MULTIPART, Location, Scheme
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.merging import ITEM, Claim
from unwind_analysis.shapes.steps import Step

NAME = "rails"

Path = tuple[str, ...]

_WITHOUT_BODY = ("GET", "HEAD", "DELETE", "OPTIONS")
_OF_THE_ROUTE = ("controller", "action", "format")
# In a callback that identifies the user, such a name is another way to do so.
_KEY = re.compile(r"(?!authenticity|page|sort|cache)(\w+_)?(key|token)")
_ONE_OBJECT = re.compile(
    r"(ss|us|settings|options|preferences|params|parameters|properties|details|filters|attributes|credentials)$"
)
_KEEPING = frozenset(
    {
        "to_h",
        "to_hash",
        "to_unsafe_h",
        "to_unsafe_hash",
        "with_indifferent_access",
        "compact",
        "compact_blank",
    }
    | {"symbolize_keys", "deep_symbolize_keys", "stringify_keys", "permit!", "to_s", "clone", "deep_dup"}
)
_CONVERSIONS = {
    "to_i": schemas.INTEGER,
    "to_f": schemas.NUMBER,
    **dict.fromkeys(("strip", "downcase", "upcase", "squish"), schemas.STRING),
}
_ANY_OBJECT: schemas.Schema = {"type": "object", "additionalProperties": True}
_OF_FILES = ("original_filename", "tempfile", "read")
_TESTS = ("key?", "has_key?")
_MERGES = ("merge", "merge!", "reverse_merge", "with_defaults", "except", "without")


@dataclass(eq=False, kw_only=True)
class RouteText(Const):
    """The route's controller or action. Code that only hands it on does the same for every route."""

    fact: str
    read: Callable[[], str]

    @property  # type: ignore[misc]
    def value(self) -> str:
        return self.read()

    @value.setter
    def value(self, _: ir.Scalar) -> None:
        """It is always the route's."""


class Param(Input):
    """`permitted` are the paths below it that have been let through, each with the place of its name."""

    def __init__(self, source: Input, permitted: dict[Path, ir.Site | None] | None = None) -> None:
        super().__init__(source.exchange, source.claim)
        self.permitted = permitted or {}
        self._source = source

    def read(self, name: str, *, is_required: bool | None = None, key: Value | None = None) -> Value:
        found = self._source.read(name, is_required=is_required, key=key)
        below = {path[1:]: at for path, at in self.permitted.items() if path[0] == name and path[1:]}
        return Param(found, below) if isinstance(found, Input) else found

    def member(self, vm: Machine, name: str) -> Value | None:
        if name in _KEEPING:
            return Builtin(lambda *_: self)
        if name in _CONVERSIONS:
            return Builtin(lambda *_: self.converted(_CONVERSIONS[name]))
        if name in LOOPS:
            return Builtin(partial(self._loop, name))
        if name in _MERGES:
            return Builtin(partial(self._merge, name))
        if name in _OF_FILES and self.location == "body" and self.path:
            self.claim.media_type = MULTIPART
            self.converted(schemas.BINARY)
        method = {
            **dict.fromkeys(("[]", "delete"), lambda _, given: self._dig(given.positional[:1])),
            **dict.fromkeys(_TESTS, self._has),
            **dict.fromkeys(("slice", "extract!"), self._slice),
            **dict.fromkeys(("expect", "expect!"), self._expect),
            **dict.fromkeys(("require", "required"), lambda vm, given: self._require(vm, given.at(0))),
            "dig": lambda _, given: self._dig(given.positional),
            "values_at": lambda vm, given: vm.new_list([self._dig([key]) for key in given.positional]),
            "fetch": self._fetch,
            "permit": lambda _, given: self._permit(given.positional),
            "split": lambda *_: self.converted(schemas.STRING) and unknown(),
        }.get(name)
        return method and Builtin(method)

    def declare_below(
        self, path: Path, schema: schemas.Schema, evidence: Evidence, *, is_required: bool | None = None
    ) -> None:
        self.exchange.declare(self.location, (*self.path, *path), schema, evidence, is_required=is_required)

    def _dig(self, keys: list[Value]) -> Value:
        found: Value = self
        for key in keys:
            found = self.exchange.vm.item(found, key) if isinstance(found, Input) else found
        return found

    def _has(self, vm: Machine, given: Arguments) -> Value:
        return Const(False) if isinstance(self._dig(given.positional[:1]), Missing) else unknown()

    def _fetch(self, vm: Machine, given: Arguments) -> Value:
        block = block_of(given)
        if not block and not given.get(1):
            return self._require(vm, given.at(0))
        found = self._dig([given.at(0)])
        if isinstance(found, Missing):
            return call_block(vm, block) if block else given.at(1)
        return found.or_else(vm, given.at(1)) if isinstance(found, Input) else found

    def _require(self, vm: Machine, key: Value) -> Value:
        if isinstance(key, Seq):
            return vm.new_list([self._require(vm, one) for one in key.items])
        found, exchange = self._dig([key]), self.exchange
        missing = Library("ActionController::ParameterMissing")
        if isinstance(found, Missing):
            raise exchange.vm.leave_with(missing)
        if isinstance(found, Input) and found.location != "path":
            if exchange.is_sure:
                found.must_be({}, found.claim.evidence._replace(kind="validator"), is_required=True)
            may_throw(exchange, missing, f"blank({'.'.join((found.location, *found.path))})")
        return found

    def _expect(self, vm: Machine, given: Arguments) -> Value:
        permitted = self._permit(given.positional)
        keys = [
            key
            for one in given.positional
            for key in (list(one.keys.values()) if isinstance(one, Obj) else [one])
        ]
        found = [permitted._require(vm, key) for key in keys]
        return found[0] if len(found) == 1 else vm.new_list(found)

    def _permit(self, filters: list[Value]) -> Param:
        permitted: dict[Path, ir.Site | None] = {}
        self._let_through((), filters, permitted)
        return self._narrowed(permitted)

    def _let_through(self, above: Path, filters: list[Value], permitted: dict[Path, ir.Site | None]) -> None:
        def note(name: str, at: ir.Site | None, schema: schemas.Schema) -> None:
            permitted[*above, name] = at
            evidence = Evidence("validator", NAME, at or self.exchange.here)
            self.declare_below((*above, name), schema, evidence)

        if len(permitted) > MAX_PERMITTED_KEYS or len(above) > MAX_SCHEMA_DEPTH:
            self.exchange.notes.partial.add(self.location)
            return
        for _, one in flattened(Seq(filters)):
            if isinstance(one, Const) and isinstance(one.value, str):
                note(one.value, one.sources[-1] if one.sources else None, {})
            elif not isinstance(one, Obj | Const):
                self.exchange.notes.partial.add(self.location)
            for name, inner, at, _ in entries_of(self.exchange.vm, one) if isinstance(one, Obj) else ():
                listed = inner.items if isinstance(inner, Seq) else [inner]
                if not listed or (isinstance(inner, Obj) and not inner.slots):
                    note(name, at, _ANY_OBJECT if listed else {"type": "array"})
                    continue
                note(name, at, {})
                is_list = (len(listed) == 1 and isinstance(listed[0], Seq)) or _holds_rows(name)
                self._let_through((*above, name, ITEM) if is_list else (*above, name), listed, permitted)

    def _slice(self, vm: Machine, given: Arguments) -> Value:
        keys = [one for _, one in flattened(Seq(given.positional)) if text_of(one)]
        names = [text_of(key) for key in keys]
        if self.permitted:
            return self._narrowed({path: at for path, at in self.permitted.items() if path[0] in names})
        for key in keys:
            self._dig([key])
        return self._narrowed({(name,): None for name in names if name})

    def _merge(self, name: str, vm: Machine, given: Arguments) -> Value:
        """What the code supplies or drops does not reach a model from the request."""
        own = {text_of(one) for one in given.positional}
        own |= {
            entry.name for one in given.positional if isinstance(one, Obj) for entry in entries_of(vm, one)
        }
        return self._narrowed({path: at for path, at in self.permitted.items() if path[0] not in own})

    def _narrowed(self, permitted: dict[Path, ir.Site | None]) -> Param:
        return Param(self._source, permitted)

    def _loop(self, name: str, vm: Machine, given: Arguments) -> Value:
        block = block_of(given)
        if self.path and isinstance(block, Closure) and block.node.arity <= 1 and not self.permitted:
            return LOOPS[name](vm, self, given)
        self.exchange.lend(self, name)
        return LOOPS[name](vm, unknown(), given)


class Params(Param):
    """All of them. A name that the path lacks is in the body, or in the query if the verb has no body."""

    def __init__(
        self,
        exchange: Exchange,
        fact: Callable[[str], Value],
        assigned: dict[str, Value],
        permitted: dict[Path, ir.Site | None] | None = None,
    ) -> None:
        """`fact` gives the route's controller and action, and `assigned` is what the code has put in."""
        location: Location = "query" if exchange.linked.method in _WITHOUT_BODY else "body"
        super().__init__(unread(exchange, location), permitted)
        self.in_path = templates.parameter_names(exchange.linked.template)
        self.assigned = assigned
        # What a callback of the whole application reads is no part of any one action's body.
        self.prefers_query = False
        self._fact = fact

    def read(self, name: str, *, is_required: bool | None = None, key: Value | None = None) -> Value:
        exchange, step = self.exchange, self.exchange.current
        if name in self.assigned:
            return self.assigned[name]
        if name in _OF_THE_ROUTE:
            # A helper of an application's callback is replayed for any action, so it is not told which.
            is_hidden = name == "format" or (self.prefers_query and exchange.vm.depth > 0)
            return unknown() if is_hidden else self._fact(name)
        if name in self.in_path:
            return Param(unread(exchange, "path")).read(name, key=key)
        if _KEY.fullmatch(name) and not step.is_handler and (step.schemes or "authenticat" in step.name):
            exchange.sought.add(("query", (name,)))
            return exchange.credential(Scheme("apiKey", "query", name))
        if name == "locale" or self.prefers_query or scheme_of("query", name, step.is_handler):
            return Param(unread(exchange, "query")).read(name, key=key)
        return super().read(name, is_required=is_required, key=key)

    def member(self, vm: Machine, name: str) -> Value | None:
        if name in ("include?", "member?"):
            return Builtin(self._has)
        if name == "to_s":
            return None
        if name == "delete":
            return Builtin(self._delete)
        return Builtin(self._assign) if name == "[]=" else super().member(vm, name)

    def declare_below(
        self, path: Path, schema: schemas.Schema, evidence: Evidence, *, is_required: bool | None = None
    ) -> None:
        self.exchange.sought.add(("path", path[:1]))
        if path[0] not in (*self.in_path, *self.assigned, *_OF_THE_ROUTE):
            super().declare_below(path, schema, evidence, is_required=is_required)

    def _delete(self, vm: Machine, given: Arguments) -> Value:
        """What is only thrown away is no input."""
        call = vm.call_stack[-1] if vm.call_stack else None
        is_dropped = self.prefers_query or (isinstance(call, ir.Call) and call.is_statement)
        return unknown() if is_dropped else self._dig(given.positional[:1])

    def _assign(self, vm: Machine, given: Arguments) -> Value:
        name, value = text_of(given.at(0)), given.at(1)
        if name and self.exchange.is_sure and not (isinstance(value, Input) and value.path == (name,)):
            self.assigned[name] = value
        return NONE

    def _narrowed(self, permitted: dict[Path, ir.Site | None]) -> Param:
        return Params(self.exchange, self._fact, self.assigned, permitted)


def unread(exchange: Exchange, location: Location) -> Input:
    """Return all of a location, without claiming that the request has any of it."""
    return Input(exchange, Claim(location, (), {}, Evidence("usage", NAME, exchange.here)))


def may_throw(exchange: Exchange, error: Value, test: str = "it fails") -> None:
    """`test` is what a flow shows as the cause."""
    with (
        exchange.vm.under((circumstance("if it fails"),)),
        exchange.showing(Step("condition", expression=test)),
    ):
        exchange.vm.note_thrown(error)


def _holds_rows(name: str) -> bool:
    """`permit` lets through an object and a list of them alike, so the name has to tell which is meant."""
    stem = name.removesuffix("_attributes")
    return stem.endswith("s") and not _ONE_OBJECT.search(stem)
