"""Tell whether the values of two requests are alike, and copy those of one request for another."""

from collections.abc import Hashable, Iterable
from copy import copy
from typing import NamedTuple

from unwind_analysis.detail.symbols import Shaped
from unwind_analysis.evaluate.values import (
    Choice,
    Condition,
    Conditions,
    Const,
    Library,
    Many,
    Obj,
    Pattern,
    Seq,
    Unknown,
    Value,
    next_serial,
)
from unwind_analysis.exchanges.ruby.known import Known
from unwind_analysis.exchanges.ruby.rails.params import RouteText
from unwind_analysis.exchanges.ruby.rails.request import WARDEN
from unwind_analysis.languages.ruby.objects import Instance, Namespace
from unwind_analysis.limits import MAX_SHAPE_DEPTH
from unwind_analysis.orms.ruby.active_record.rows import Relation, Row
from unwind_analysis.shapes import schemas


class Likeness(NamedTuple):
    """Values that later code cannot tell apart have one `number`. One that is tied to a request has none.

    The number leaves out the `conditions` of its alternatives. `changeable` are the parts that another
    request needs a copy of.
    """

    number: int | None
    conditions: list[Condition]
    changeable: list[Value]


class Likenesses:
    def __init__(self) -> None:
        self._numbers: dict[Hashable, int] = {}
        self._known: dict[Value, Likeness] = {}
        # What is older than the request is the same for all requests.
        self.since = 0

    def start(self, since: int) -> None:
        self.since, self._known = since, {}

    def of(self, value: Value) -> Likeness:
        if found := self._known.get(value):
            return found
        conditions: list[Condition] = []
        changeable: list[Value] = []
        essence = self._essence(value, conditions, changeable, MAX_SHAPE_DEPTH)
        found = Likeness(None if essence is None else self.number(essence), conditions, changeable)
        if not changeable:
            self._known[value] = found
        return found

    def learn(self, value: Value, likeness: Likeness) -> None:
        self._known[value] = likeness

    def number(self, essence: Hashable) -> int:
        """Return a stand-in that is quick to compare."""
        return self._numbers.setdefault(essence, len(self._numbers))

    def _essence(
        self, value: Value, conditions: list[Condition], changeable: list[Value], depth: int
    ) -> Hashable:
        parts: Iterable[Value]
        label: object = type(value)
        if isinstance(value, RouteText):
            changeable.append(value)
            label = Const
        if isinstance(value, Const):
            return label, repr(value.value), value.assumed, value.sources
        if isinstance(value, Namespace | Row | Relation) or _is_lasting(value, self.since):
            return value
        if isinstance(value, Library):
            return None if value.path == WARDEN else (value.path, _name_of(value))
        if type(value) is Unknown:
            return label, value.text, _name_of(value)
        if isinstance(value, Known) or type(value) is Shaped:
            changeable += [value] if schemas.properties_of(value.schema) else []
            return label, value.name, repr(value.schema)
        if isinstance(value, Choice):
            parts = [one for _, one in value.options]
            for when, _ in value.options:
                conditions += when
        elif isinstance(value, Many):
            parts = [value.sample] if value.sample else []
        elif isinstance(value, Seq):
            parts = value.items
            changeable.append(value)
        elif type(value) is Instance or (type(value) is Obj and not value.strays and not value.spreads):
            parts = value.slots.values()
            label = value.cls, isinstance(value, Obj) and value.is_open, *value.slots
            changeable.append(value)
        else:
            return (label, value.source, value.flags) if isinstance(value, Pattern) else None
        essence: list[object] = [label]
        for part in parts:
            essence.append(self._essence(part, conditions, changeable, depth - 1) if depth else None)
            if essence[-1] is None:
                return None
        return tuple(essence)


class Copier:
    """`tokens` replace those of conditions. A list or an object that is met twice is copied once."""

    def __init__(self, tokens: dict[int, int], born: Conditions, changeable: frozenset[Value]) -> None:
        self._tokens = tokens
        self._born = born
        self._changeable = changeable
        self.copies: dict[Value, Value] = {}

    def conditions(self, conditions: Conditions) -> Conditions:
        tokens = self._tokens
        return tuple([Condition(tokens[one[0]], *one[1:]) if one[0] in tokens else one for one in conditions])

    def value(self, value: Value) -> Value:
        if isinstance(value, Choice):
            return type(value)(
                tuple([(self.conditions(when), self.value(one)) for when, one in value.options])
            )
        if isinstance(value, Many) and value.sample:
            many = copy(value)
            many.sample = self.value(value.sample)
            return many
        if value not in self._changeable:
            return value
        if value not in self.copies:
            self.copies[value] = self._changeable_copy(value)
        return self.copies[value]

    def _changeable_copy(self, value: Value) -> Value:
        if isinstance(value, Seq):
            return Seq([self.value(one) for one in value.items], self._born)
        if isinstance(value, RouteText):
            return Const(value.value, value.sources, value.assumed)
        made = copy(value)
        if isinstance(made, Known):
            made.born = self._born
        elif isinstance(made, Obj | Instance):
            made.serial, made.slots = next_serial(), {key: self.value(one) for key, one in made.slots.items()}
        if isinstance(made, Obj):
            made.keys = dict(made.keys)
        return made


def _is_lasting(value: Value, since: int) -> bool:
    if isinstance(value, Seq):
        return not value.born
    return (type(value) is Obj or type(value) is Instance) and value.serial < since


def _name_of(value: Unknown | Library) -> str | None:
    """It tells a role from any other word that the value is compared with."""
    origin = value.origin
    while origin and origin.name is None and isinstance(origin.source, Unknown | Library):
        origin = origin.source.origin
    return origin.name if origin else None
