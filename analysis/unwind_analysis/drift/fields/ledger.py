"""Collect the mismatches of one document, and make one difference of all that share a cause."""

import posixpath
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Protocol

from unwind_analysis import ir
from unwind_analysis.drift.differences import SURE, Difference, Fix, severity_of
from unwind_analysis.facts import Diagnostic, Related, Route
from unwind_analysis.shapes.contract import Contract
from unwind_analysis.text import Span

_MOST_RELATED = 20
_LONGEST_NAME = 30
_PRESUMED_CASES = 5


class Code(Protocol):
    """What a comparison asks of the code."""

    def contract(self, route: Route) -> Contract: ...

    def token(self, site: ir.Site | None, name: str | None = None) -> Span | None: ...

    def search(self, site: ir.Site | None, pattern: bytes) -> Span | None: ...


class Place(NamedTuple):
    """A name in the code. Most are never needed, so their positions are looked up late."""

    site: ir.Site | None
    name: str | None = None


@dataclass(eq=False)
class Scope:
    """One endpoint, or one pair of objects, which any number of others may lead to."""

    route: Route | None = None
    parents: list["Scope"] = field(default_factory=list)

    def routes(self) -> Iterator[Route]:
        pending, seen = [self], {self}
        for scope in pending:
            yield from [scope.route] if scope.route else []
            pending += (one for one in dict.fromkeys(scope.parents) if one not in seen)
            seen.update(scope.parents)


@dataclass(frozen=True, eq=False, kw_only=True)
class Mismatch:
    """`message` has `{document}` in place of that name. `point` is what its fix would change there.

    A document may use one schema for several shapes of the code. If another use agrees at the `point`, the
    mismatch has no fix, and one that `is_excusable` is dropped. So is one with a `habit`, unless the
    document keeps that habit more often than not. One is also dropped if there is agreement at its `alibi`.
    """

    code: str
    subject: str
    message: str
    scope: Scope
    in_code: Place | Span
    in_document: Span
    confidence: float
    breaks: bool
    promised: str | None = None
    actual: str | None = None
    is_plausible: bool = False
    is_excusable: bool = False
    is_elaboration: bool = False
    habit: str | None = None
    point: Hashable = None
    alibi: Hashable = None
    fix: Fix | None = None


class Ledger:
    def __init__(self, code: Code, document: str) -> None:
        self._code = code
        self._document = document
        self._name = document if len(document) <= _LONGEST_NAME else posixpath.basename(document)
        self._mismatches: list[Mismatch] = []
        self._agreed: set[Hashable] = set()
        self._habits: defaultdict[tuple[str, bool], set[Hashable]] = defaultdict(set)

    def note(self, mismatch: Mismatch) -> None:
        """What may be meant is worth a word only where the code's side is sure."""
        if mismatch.confidence >= SURE or not mismatch.is_plausible:
            self._mismatches.append(mismatch)

    def agree(self, point: Hashable) -> None:
        self._agreed.add(point)

    def count(self, habit: str, instance: Hashable, *, is_kept: bool) -> None:
        """A habit is a sort of thing that many authors never write down. Its instances are the code's."""
        self._habits[habit, is_kept].add(instance)

    def presume(self, habit: str) -> None:
        """Most authors keep this habit, so it takes several cases to show that one does not."""
        self._habits[habit, True].update(range(_PRESUMED_CASES))

    def is_usual(self, habit: str) -> bool:
        return len(self._habits[habit, True]) > len(self._habits[habit, False])

    def differences(self, *, outlined: set[Scope]) -> list[Difference]:
        """What the `outlined` endpoints leave out is left out on purpose."""
        wishes: defaultdict[Hashable, set[str | None]] = defaultdict(set)
        mismatches = [one for one in self._mismatches if one.habit is None or self.is_usual(one.habit)]
        mismatches = [one for one in mismatches if one.alibi is None or one.alibi not in self._agreed]
        for one in mismatches:
            wishes[one.point].add(one.actual)
        settled = []
        for one in mismatches:
            if one.scope in outlined and one.code.startswith("undocumented-"):
                settled.append(replace(one, is_elaboration=True))
                continue
            is_contested = one.point is not None and (one.point in self._agreed or len(wishes[one.point]) > 1)
            if not is_contested:
                settled.append(one)
            elif not (one.is_excusable and one.point in self._agreed) and (
                one.breaks or one.confidence >= SURE
            ):
                settled.append(replace(one, fix=None, is_plausible=one.is_plausible or not one.breaks))
        spans = {one: self._span_in_code(one) for one in settled}
        return [self._difference(group, spans) for group in _by_cause(spans)]

    def _span_in_code(self, mismatch: Mismatch) -> Span:
        place = mismatch.in_code
        span = place if isinstance(place, Span) else self._code.token(*place)
        return span or next(mismatch.scope.routes()).registration.focus

    def _difference(self, group: list[Mismatch], spans: dict[Mismatch, Span]) -> Difference:
        group.sort(key=lambda one: (one.is_plausible, -one.confidence, not one.breaks, one.subject))
        first = group[0]
        in_code = list(dict.fromkeys(spans[one] for one in group))
        in_document = list(dict.fromkeys(one.in_document for one in group))
        # It sits where the cause is written once, and what is missing has no token in the code.
        is_in_document = first.code.startswith("missing-") or len(in_code) > 1 == len(in_document)
        is_in_document &= not len(in_document) > 1 == len(in_code)
        sides = [
            [Related(span, f"In the code: {first.actual or 'not there'}") for span in in_code],
            [Related(span, f"In the document: {first.promised or 'not there'}") for span in in_document],
        ]
        own, other = reversed(sides) if is_in_document else sides
        scopes = dict.fromkeys(one.scope for one in group)
        routes = tuple({id(route): route for scope in scopes for route in scope.routes()}.values())
        diagnostic = Diagnostic(
            first.code,
            severity_of(first.confidence, is_plausible=first.is_plausible),
            self._name.join(first.message.rsplit("{document}", 1)) + _breadth(first, routes),
            own[0].span,
            subject=first.subject,
            related=tuple([*other, *own[1:]][:_MOST_RELATED]),
            breaks=any(one.breaks for one in group),
        )
        return Difference(
            diagnostic,
            self._document,
            first.confidence,
            first.promised,
            first.actual,
            routes,
            first.is_plausible,
            _joint_fix(group),
            first.is_elaboration,
        )


def _breadth(mismatch: Mismatch, routes: tuple[Route, ...]) -> str:
    """A message that names one endpoint owns up to the others."""
    is_named = any(mismatch.subject.startswith(f"{route.title} ") for route in routes)
    others = len(routes) - 1
    return f" The same goes for {others} more endpoint{'s' * (others > 1)}." if is_named and others else ""


def _by_cause(spans: dict[Mismatch, Span]) -> Iterable[list[Mismatch]]:
    """Mismatches that say the same have one cause if they share a token on either side."""
    leaders: dict[Hashable, Hashable] = {}

    def leader(key: Hashable) -> Hashable:
        while leaders.setdefault(key, key) != key:
            key = leaders[key] = leaders.setdefault(leaders[key], leaders[key])
        return key

    def key_of(one: Mismatch, span: Span) -> Hashable:
        return one.code, one.promised, one.actual, one.is_elaboration, span

    for one, span in spans.items():
        leaders[leader(key_of(one, span))] = leader(key_of(one, one.in_document))
    groups: defaultdict[Hashable, list[Mismatch]] = defaultdict(list)
    for one, span in spans.items():
        groups[leader(key_of(one, span))].append(one)
    return groups.values()


def _joint_fix(group: list[Mismatch]) -> Fix | None:
    fixes = [one.fix for one in group if one.fix]
    return Fix.of_all(fixes[0].title, fixes) if len(fixes) == len(group) else None
