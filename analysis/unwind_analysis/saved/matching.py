"""Recognise an endpoint or an entity after it has moved or been renamed.

Either side may be a Spec's nodes or the engine's facts. No contract is needed, so this is cheap.
"""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple, TypeVar

from unwind_analysis.facts import Route
from unwind_analysis.routing.templates import shape
from unwind_analysis.saved.pairing import Matching, Rank, Rounds
from unwind_analysis.shapes.entities import Column, Entity
from unwind_model import spec
from unwind_model.ids import endpoint_id, entity_id, file_of

OldEndpoint = TypeVar("OldEndpoint", bound=spec.Endpoint | Route)
NewEndpoint = TypeVar("NewEndpoint", bound=spec.Endpoint | Route)
OldEntity = TypeVar("OldEntity", bound=spec.Entity | Entity)
NewEntity = TypeVar("NewEntity", bound=spec.Entity | Entity)
OldField = TypeVar("OldField", bound=spec.EntityField | Column)
NewField = TypeVar("NewField", bound=spec.EntityField | Column)

_PARAMETER = "{}"
_ROUTINE_SEGMENT = re.compile(r"api|rest|v\d[\w.]*")
_ROUTINE_COLUMN = re.compile(r"_?id|uuid|(created|updated|deleted|modified)_?(at|on)?", re.IGNORECASE)
# With a new name, table and file, an entity is known by having just the same columns, and this many.
_LEAST_TELLING_COLUMNS = 3
# A group with more possible pairs than this is left unpaired.
_MOST_CANDIDATES = 10_000


class _Address(NamedTuple):
    id: str
    aliases: tuple[str, ...]
    service: str | None
    file: str | None
    method: str
    path: str
    segments: tuple[str, ...]
    name: str | None
    handler_file: str | None


class _Table(NamedTuple):
    id: str
    aliases: tuple[str, ...]
    file: str | None
    name: str
    table: str | None
    columns: frozenset[str]


def distinct_routes(routes: Iterable[Route]) -> list[Route]:
    """Return one route for each endpoint of the Spec, as a file can register a method and path twice."""
    chosen: dict[Hashable, Route] = {}
    for route in routes:
        key = route.service, route.file, route.method, route.path
        if key not in chosen or (chosen[key].conditions and not route.conditions):
            chosen[key] = route
    return list(chosen.values())


def match_endpoints(
    old: Sequence[OldEndpoint], new: Sequence[NewEndpoint]
) -> Matching[OldEndpoint, NewEndpoint]:
    """Pass routes through `distinct_routes` first."""
    after = list(map(_address, new))
    before = _with_new_services(list(map(_address, old)), after)
    rounds = Rounds(before, after)
    rounds.pair_by(lambda one: (one.service, one.method, one.path, one.file))
    rounds.pair_by(lambda one: (one.service, one.method, one.segments, one.file))
    rounds.pair_by(lambda one: (one.service, one.method, one.segments, one.name))
    rounds.pair_by(lambda one: (one.service, one.method, one.path))
    rounds.pair_by(lambda one: (one.service, one.method, one.segments))
    rounds.pair_by(lambda one: one.file and (one.method, one.segments, one.file))
    rounds.pair_by(lambda one: one.name and (one.method, one.segments, one.name))
    rounds.pair_by(lambda one: (one.method, one.segments), lambda *both: not all(o.service for o in both))
    _pair_aliases(rounds)
    # A handler that serves several paths, such as a generic view, identifies none of them.
    uses = Counter(map(_handler, before)) | Counter(map(_handler, after))
    rounds.pair_by(lambda one: one.name and uses[_handler(one)] == 1 and _handler(one))
    # The same path and handler under another verb.
    rounds.pair_by(lambda one: one.name and (one.service, one.segments, one.name, one.handler_file))
    _pair_prefixes(rounds, before, after, lambda one: (one.method, _ending(one.segments)))
    _pair_prefixes(rounds, before, after, lambda one: one.file and (one.method, one.file))
    return rounds.matching(old, new)


def match_entities(old: Sequence[OldEntity], new: Sequence[NewEntity]) -> Matching[OldEntity, NewEntity]:
    rounds = Rounds(map(_table, old), map(_table, new))
    rounds.pair_by(lambda one: (one.id, one.name))
    rounds.pair_by(lambda one: one.id)
    rounds.pair_by(lambda one: (one.table, one.name, one.columns))
    rounds.pair_by(lambda one: (one.table, one.name))
    rounds.pair_by(lambda one: one.table)
    rounds.pair_by(lambda one: (one.file, one.name))
    rounds.pair_by(lambda one: one.name)
    _pair_aliases(rounds)
    rounds.pair_by(lambda one: one.file and one.columns and (one.file, one.columns))
    rounds.pair_by(lambda one: len(one.columns) >= _LEAST_TELLING_COLUMNS and one.columns)
    return rounds.matching(old, new)


def match_fields(old: Sequence[OldField], new: Sequence[NewField]) -> Matching[OldField, NewField]:
    """Pair the fields of two entities by their name, or else by their column."""
    rounds = Rounds(((one.name, one.column) for one in old), ((one.name, one.column) for one in new))
    rounds.pair_by(lambda one: one[0])
    rounds.pair_by(lambda one: one[1] or one[0])
    return rounds.matching(old, new)


def _address(one: spec.Endpoint | Route) -> _Address:
    place = one.method, one.path, tuple(filter(None, shape(one.path).split("/")))
    if isinstance(one, Route):
        home = one.handler.definition or one.handler.mention
        identity = endpoint_id(one.file, one.method, one.path)
        return _Address(identity, (), one.service, one.file, *place, one.handler.name, home and home.path)
    name, file = (one.handler.name, one.handler.file) if one.handler else (None, None)
    return _Address(one.id, tuple(one.aliases or ()), one.service, file_of(one.id), *place, name, file)


def _table(one: spec.Entity | Entity) -> _Table:
    fields = one.columns if isinstance(one, Entity) else one.fields
    columns = frozenset(field.name for field in fields if not _ROUTINE_COLUMN.fullmatch(field.name))
    if isinstance(one, Entity):
        identity = entity_id(one.at.path, one.name, one.table)
        return _Table(identity, (), one.at.path, one.name, one.table, columns)
    return _Table(one.id, tuple(one.aliases or ()), file_of(one.id), one.name, one.table, columns)


def _handler(one: _Address) -> Hashable:
    return one.service, one.method, one.name, one.handler_file


def _with_new_services(before: list[_Address], after: list[_Address]) -> list[_Address]:
    """Give a service that is gone the name of the new one that has most of its files and paths."""
    traits: tuple[dict[str | None, set[Hashable]], ...] = ({}, {})
    for own, side in zip(traits, (before, after), strict=True):
        for one in side:
            own.setdefault(one.service, set()).update([(one.method, one.segments), one.file or one.id])
    old, new = ([name for name in own if name not in other] for own, other in (traits, traits[::-1]))
    rounds = Rounds(old, new)
    ranks: dict[tuple[int, int], Rank] = {}
    for first, was in enumerate(old):
        for second, name in enumerate(new):
            shared = len(traits[0][was] & traits[1][name])
            if was and (shared or len(traits[0]) == len(traits[1]) == 1):
                ranks[first, second] = (shared,)
    rounds.pair_best(ranks)
    renamed = dict(rounds.matching(old, new).pairs)
    return [one._replace(service=renamed[one.service]) if one.service in renamed else one for one in before]


def _pair_aliases(rounds: Rounds[_Address] | Rounds[_Table]) -> None:
    positions = {one.id: position for position, one in rounds.new.items()}
    rounds.pair_best(
        {
            (old, positions[name]): ()
            for old, one in rounds.old.items()
            for name in one.aliases
            if name in positions
        }
    )


def _pair_prefixes(
    rounds: Rounds[_Address],
    before: list[_Address],
    after: list[_Address],
    key: Callable[[_Address], Hashable],
) -> None:
    """Pair paths that end alike. Each is a witness for the others whose prefix changed in the same way."""
    candidates = {
        (old, new): _change(before[old], after[new])
        for olds, news in rounds.groups(key)
        if len(olds) * len(news) <= _MOST_CANDIDATES
        for old in olds
        for new in news
        if before[old].service in (None, after[new].service)
    }
    if not candidates:
        return
    witnesses = Counter(candidates.values())
    witnesses.update(_change(before[old], after[new]) for old, new in rounds.paired.items())
    ranks = {
        (old, new): _rank(before[old], after[new], change, witnesses[change])
        for (old, new), change in candidates.items()
    }
    rounds.pair_best({pair: rank for pair, rank in ranks.items() if rank})


def _rank(old: _Address, new: _Address, change: tuple[tuple[str, ...], ...], witnesses: int) -> Rank:
    """Return how well a new prefix explains the pair, or nothing if they may as well be strangers."""
    was, now = change
    ending = old.segments[len(was) :]
    is_same_file = old.file == new.file
    is_same_name = old.name is not None and old.name == new.name
    may_be_same_handler = is_same_name or not (old.name and new.name)
    is_routine = all(map(_ROUTINE_SEGMENT.fullmatch, {*was} ^ {*now}))
    is_witnessed = may_be_same_handler and witnesses > 1
    if any(segment != _PARAMETER for segment in ending):
        is_plain = _PARAMETER not in (*was, *now)
        is_inserted = is_same_file and may_be_same_handler and is_plain and not (was and now)
        fits = is_routine or is_same_name or is_inserted or (is_witnessed and (is_same_file or is_plain))
    else:
        is_whole_prefix = _PARAMETER not in (*was[-1:], *now[-1:])
        fits = is_same_file and is_whole_prefix and (is_witnessed or (is_routine and may_be_same_handler))
    return (is_same_file + is_same_name, len(ending), witnesses) if fits and was != now else ()


def _change(old: _Address, new: _Address) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return what is left of the two paths without their common ending."""
    was, now = old.segments, new.segments
    while was and now and was[-1] == now[-1]:
        was, now = was[:-1], now[:-1]
    return was, now


def _ending(segments: tuple[str, ...]) -> tuple[str, ...]:
    return segments[max((at for at, one in enumerate(segments) if one != _PARAMETER), default=0) :]
