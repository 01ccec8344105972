"""Tell values of like shape in different requests, and put those of one in the place of another's."""

from __future__ import annotations

from collections.abc import Hashable
from copy import copy
from dataclasses import replace

from unwind_analysis.detail.exchange import Exchange, Part
from unwind_analysis.detail.inputs import Input
from unwind_analysis.detail.symbols import Shaped
from unwind_analysis.evaluate.values import (
    Choice,
    Class,
    Closure,
    Condition,
    Conditions,
    Const,
    Lazy,
    Library,
    Many,
    Module,
    Obj,
    Origin,
    Pattern,
    Seq,
    Store,
    Unknown,
    Value,
    next_serial,
)
from unwind_analysis.limits import MAX_LIKENESS_VALUES
from unwind_analysis.shapes.merging import Claim

# A symbol with no attributes but these is told by its type and its schema.
_OF_SHAPED = vars(Shaped({})).keys()


class UnlikeError(Exception):
    """A value is too large to compare, or more may be known of it than shows."""


class Likeness:
    """`values` and `tokens` are those met so far. Where all outlines agree, so do their places in these."""

    def __init__(self, exchange: Exchange) -> None:
        self.values: dict[Value, int] = {}
        self.tokens: dict[int, int] = {}
        self._exchange = exchange

    def copy(self) -> Likeness:
        other = copy(self)
        other.values, other.tokens = dict(self.values), dict(self.tokens)
        return other

    def outline(self, value: Value | None) -> Hashable:
        if isinstance(value, Const):
            return type(value).__name__, repr(value.value), value.assumed, value.sources
        if value is None:
            return None
        if value in self.values:
            return self.values[value]
        self.values[value] = len(self.values)
        if len(self.values) > MAX_LIKENESS_VALUES:
            raise UnlikeError
        if isinstance(value, Unknown):
            return self._unknown(value)
        if isinstance(value, Choice):
            options = [(self._conditions(when), self.outline(one)) for when, one in value.options]
            return type(value).__name__, *options
        if isinstance(value, Obj):
            inner = value.prototype, value.native, *value.spreads, *value.slots.values(), *value.keys.values()
            inner += tuple(one for pair in value.strays for one in pair)
            return value.cls, value.is_open, len(value.spreads), *value.slots, *map(self.outline, inner)
        if isinstance(value, Seq):
            return Seq, *map(self.outline, value.items)
        if isinstance(value, Part) and value.is_passive:
            return type(value).__name__
        if isinstance(value, Library):
            return value if value.declared else (value.path, value.alias, self._origin(value.origin))
        is_declared = isinstance(value, Closure) and self._exchange.vm.is_declared(value)
        if is_declared or isinstance(value, Class | Module | Lazy | Pattern):
            return value
        raise UnlikeError

    def _origin(self, origin: Origin | None) -> Hashable:
        if origin is None:
            return None
        given = origin.arguments.positional if origin.arguments else ()
        return origin.call and origin.call.at, *map(self._source, (origin.source, *given))

    def _source(self, value: Value) -> Hashable:
        """What a library was given is only read, and not run again."""
        if isinstance(value, Store) and value.serial < self._exchange.started:
            return value
        return value.node.at if isinstance(value, Closure) else self.outline(value)

    def _unknown(self, value: Unknown) -> Hashable:
        if isinstance(value, Input):
            claim = value.claim
            return type(value).__name__, claim.location, claim.path, claim.media_type, "type" in claim.schema
        if (
            isinstance(value, Shaped)
            and vars(value).keys() == _OF_SHAPED
            and isinstance(kind := value.schema.get("type", ""), str)
        ):
            return type(value).__name__, value.name, kind if len(value.schema) == bool(kind) else value
        if type(value) not in (Unknown, Many) or value.declared:
            raise UnlikeError
        sample = self.outline(value.sample) if isinstance(value, Many) else None
        return type(value).__name__, value.text, value.origin and value.origin.name, sample

    def _conditions(self, conditions: Conditions) -> Hashable:
        """A branch of this request goes by its place. One that requests share is the same in all."""
        return tuple(
            [
                (one.token, one.holds) if one.token < self._exchange.started else self._own(one)
                for one in conditions
            ]
        )

    def _own(self, one: Condition) -> Hashable:
        here = self._exchange.vm.conditions
        place = self.tokens.setdefault(one.token, len(self.tokens))
        return place, one[1:], *(other.holds for other in here if other.token == one.token)


class Transfer:
    """Rebuilds what a call made, for values like those it had. Anything that has none of them is shared."""

    def __init__(self, exchange: Exchange, old: Likeness, new: Likeness, serials: range) -> None:
        self.claims: dict[Claim, Claim] = {}
        self._exchange = exchange
        self._values = dict(zip(old.values, new.values, strict=True))
        self._inputs = [
            (one.claim, other.claim)
            for one, other in self._values.items()
            if isinstance(one, Input) and isinstance(other, Input)
        ]
        self._tokens = dict(zip(old.tokens, new.tokens, strict=True))
        self._serials = serials

    def claim(self, claim: Claim) -> Claim:
        """What a call says of an input that it is given has the place at which its caller read that."""
        made = copy(claim)
        for old, new in self._inputs:
            if (old.location, old.path, old.evidence.at) == (claim.location, claim.path, claim.evidence.at):
                made.evidence = claim.evidence._replace(at=new.evidence.at)
        return made

    def conditions(self, conditions: Conditions) -> Conditions:
        for one in conditions:
            if one.token in self._serials and one.token not in self._tokens:
                self._tokens[one.token] = next_serial()
        return tuple([Condition(self._tokens.get(one.token, one.token), *one[1:]) for one in conditions])

    def __call__(self, value: Value) -> Value:
        if value not in self._values:
            # A value that contains itself keeps the old one within.
            self._values[value] = value
            self._values[value] = self._rebuild(value)
        return self._values[value]

    def _rebuild(self, value: Value) -> Value:
        match value:
            case Input():
                made = copy(value)
                made.exchange, made.claim = self._exchange, self.claims.get(value.claim) or copy(value.claim)
                parent = value.parent and self(value.parent)
                made.parent = parent if isinstance(parent, Input) else None
                return made
            case Choice(options):
                return type(value)(tuple([(self.conditions(when), self(one)) for when, one in options]))
            case Seq(items, born) if self._exchange.condition in born:
                return self._exchange.vm.new_list(list(map(self, items)))
            case Obj() if value.serial in self._serials:
                slots = {key: self(one) for key, one in value.slots.items()}
                spreads, native = tuple(map(self, value.spreads)), value.native and self(value.native)
                if (slots, spreads, native) != (value.slots, value.spreads, value.native):
                    return replace(value, slots=slots, spreads=spreads, native=native, serial=next_serial())
            case Many(sample=Value() as sample):
                return replace(value, sample=self(sample))
            case Library(origin=Origin() as origin) if (moved := self._origin(origin)) is not origin:
                return replace(value, origin=moved, inputs=tuple(map(self, value.inputs)))
            case Unknown(origin=Origin() as origin) if (moved := self._origin(origin)) is not origin:
                changed = copy(value)
                changed.origin = moved
                return changed
        return value

    def _origin(self, origin: Origin) -> Origin:
        source, given = self(origin.source), origin.arguments
        if given and (positional := list(map(self, given.positional))) != given.positional:
            return origin._replace(source=source, arguments=replace(given, positional=positional))
        return origin if source is origin.source else origin._replace(source=source)
