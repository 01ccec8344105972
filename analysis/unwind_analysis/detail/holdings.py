"""The values that a request has made and still holds, kept so that another request can take them over."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from unwind_analysis.detail.inputs import Input
from unwind_analysis.detail.symbols import Shaped, Typed
from unwind_analysis.evaluate.values import (
    Absent,
    Applied,
    Bound,
    Choice,
    Closure,
    Library,
    Many,
    Native,
    Obj,
    Seq,
    Unknown,
    Value,
)

if TYPE_CHECKING:
    from unwind_analysis.detail.exchange import Exchange

# Any other symbol may know its request.
_FREE_UNKNOWNS = (Unknown, Many, Absent, Shaped, Typed)


class _Contents(NamedTuple):
    slots: dict[Hashable, Value]
    keys: dict[Hashable, Value]
    is_open: bool
    strays: tuple[tuple[Value, Value], ...]
    spreads: tuple[Value, ...]


@dataclass(slots=True)
class Holdings:
    """Objects and lists with what they had in them. It `is_tied` if a value is of use to one request only."""

    objects: dict[Obj, _Contents] = field(default_factory=dict)
    lists: dict[Seq, list[Value]] = field(default_factory=dict)
    inputs: list[Input] = field(default_factory=list)
    is_tied: bool = False

    @classmethod
    def of(cls, exchange: Exchange, roots: Iterable[Value], earlier: Holdings, started: int) -> Holdings:
        """Collect what the roots lead to, of what was held `earlier` or has been made since `started`."""
        found, seen = cls(), set[Value]()
        pending, described = [*roots, *earlier.lists], [*earlier.objects, *earlier.inputs]
        # What a value was made from is only read, so it can have anything in it.
        for values, is_usable in ((pending, True), (described, False)):
            for value in values:
                is_old = isinstance(value, Obj) and value.serial < started and value not in earlier.objects
                if value not in seen and not is_old:
                    seen.add(value)
                    found.is_tied |= is_usable and is_tied(exchange, value)
                    values += found._keep(exchange, value)
                    described += _sources(value)
        return found

    def has_lost_entries(self) -> bool:
        return any(not one.slots.keys() >= contents.slots.keys() for one, contents in self.objects.items())

    def has_changed(self) -> bool:
        return any(one.items != items for one, items in self.lists.items()) or any(
            _contents(one) != contents for one, contents in self.objects.items()
        )

    def hand_to(self, exchange: Exchange) -> None:
        """Put all back as it was. What is written is taken back at the request's end, as any write is."""
        for held, (slots, keys, is_open, strays, spreads) in self.objects.items():
            held.keys, held.is_open, held.strays, held.spreads = dict(keys), is_open, strays, spreads
            if held.slots != slots:
                for key, value in slots.items():
                    exchange.vm.write(held, key, value)
        for listed, items in self.lists.items():
            listed.items = list(items)
        for one in self.inputs:
            one.exchange = exchange

    def _keep(self, exchange: Exchange, value: Value) -> Iterable[Value]:
        """Take note of a value, and return those within it."""
        match value:
            case Obj():
                self.objects[value] = _contents(value)
                strays = [one for pair in value.strays for one in pair]
                return [*value.slots.values(), *strays, *value.spreads, *filter(None, [value.prototype])]
            case Seq() if exchange.condition in value.born:
                self.lists[value] = list(value.items)
                return value.items
            case Seq(items):
                return items
            case Input():
                self.inputs.append(value)
                return filter(None, [value.parent])
            case Choice(options):
                return [one for _, one in options]
            case Many(sample=Value() as inner) | Library(wraps=Value() as inner) | Applied(base=inner):
                return [inner]
            case Bound(function, this):
                return [function, this]
        return ()


def _contents(held: Obj) -> _Contents:
    return _Contents(dict(held.slots), dict(held.keys), held.is_open, held.strays, held.spreads)


def is_tied(exchange: Exchange, value: Value) -> bool:
    """Say whether a value may know the request that made it, in a way that cannot be changed."""
    if isinstance(value, Unknown):
        return type(value) not in _FREE_UNKNOWNS and not isinstance(value, Input)
    return isinstance(value, Native) or (isinstance(value, Closure) and not exchange.vm.is_declared(value))


def _sources(value: Value) -> Iterator[Value]:
    if isinstance(value, Obj) and value.native:
        yield value.native
    if isinstance(value, Unknown | Library) and (origin := value.origin):
        yield origin.source
        if origin.arguments:
            yield from origin.arguments.positional
            yield from origin.arguments.named.values()
