"""Find the routes that no request reaches, because another takes all that they would match.

Only what is certain counts: the other route exists whenever this one does, and nothing but the method and the
path selects it. Earlier routes are kept in a tree of path segments, so the search is not quadratic.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from unwind_analysis.routing.linker import LinkedRoute
from unwind_analysis.routing.records import ANY, Router

_PARAMETER = re.compile(r"\{(\*?)([^{}]*)\}")
# These mean the same in every language and cannot backtrack: one repeated class, or a choice of words.
_PLAIN_PATTERN = re.compile(r"(\\[dw]|\[\^?[\w/.\\-]+\])([+*]|\{\d+(,\d*)?\})?|[\w|-]+")


class LinkedConflict(NamedTuple):
    is_duplicate: bool
    route: LinkedRoute
    winner: LinkedRoute


class _Segment(NamedTuple):
    """`shape` has `{}` for each parameter and `{*}` for a wildcard. `patterns` constrain them."""

    shape: str
    patterns: tuple[str, ...]


_WILDCARD = _Segment("{*}", ("",))


@dataclass(slots=True)
class _Node:
    literals: dict[_Segment, "_Node"] = field(default_factory=dict)
    variables: dict[_Segment, "_Node"] = field(default_factory=dict)
    routes: list[LinkedRoute] = field(default_factory=list)


def find_conflicts(routes: Iterable[LinkedRoute], is_ordered: Callable[[str], bool]) -> list[LinkedConflict]:
    """The routes come in matching order. `is_ordered` says whether a framework takes the first match."""
    trees: defaultdict[Router, _Node] = defaultdict(_Node)
    conflicts = []
    for route in routes:
        tree, segments = trees[route.trail.routers[0]], _segments(route)
        covering = list(_covering(tree, segments, is_same=True))
        # Whatever hides a repetition is reported on the route that it repeats.
        if any(
            is_same and one.method == route.method and _share_handler(one, route) for one, is_same in covering
        ):
            covering = []
        for earlier, is_same in covering:
            in_order = all(is_ordered(one.trail.routers[-1].framework) for one in (earlier, route))
            is_duplicate = is_same and earlier.method == route.method
            if (in_order or is_duplicate) and _always_wins(earlier, route, in_order=in_order):
                conflicts.append(LinkedConflict(is_duplicate, route, earlier))
        if not (route.route.is_selective or route.trail.is_selective):
            for segment in segments:
                children = tree.variables if "{" in segment.shape else tree.literals
                tree = children.get(segment) or children.setdefault(segment, _Node())
            tree.routes.append(route)
    return conflicts


def _always_wins(earlier: LinkedRoute, later: LinkedRoute, *, in_order: bool) -> bool:
    if earlier.method not in (later.method, ANY) or earlier.route.piece.place == later.route.piece.place:
        return False
    if later.route.is_prefix and not earlier.route.is_prefix:
        return False
    # A second way to the same function loses nothing.
    if _share_handler(earlier, later) or later.route.is_replaceable:
        return False
    # What the sweep ran on its own has no known place in the order.
    if earlier.route.swept != later.route.swept:
        return False
    mine, theirs = set(later.trail.conditions), set(earlier.trail.conditions)
    if not in_order:
        return mine == theirs and not (later.route.is_selective or later.trail.is_selective)
    return theirs <= mine and all(one.at for one in mine - theirs)


def _share_handler(earlier: LinkedRoute, later: LinkedRoute) -> bool:
    first, second = ((one.route.handler.name, one.route.handler.definition) for one in (earlier, later))
    return any(first) and first == second


def _covering(node: _Node, segments: list[_Segment], *, is_same: bool) -> Iterator[tuple[LinkedRoute, bool]]:
    if not segments:
        yield from ((route, is_same) for route in node.routes)
        return
    first, *rest = segments
    if first in node.literals:
        yield from _covering(node.literals[first], rest, is_same=is_same)
    for variable, child in node.variables.items():
        if variable == first:
            yield from _covering(child, rest, is_same=is_same)
        elif variable == _WILDCARD and first.shape:
            yield from ((route, False) for route in child.routes)
        elif variable.shape == "{}" and _accepts(variable.patterns[0], first):
            yield from _covering(child, rest, is_same=False)


def _accepts(pattern: str, segment: _Segment) -> bool:
    # Some frameworks end a parameter at a dot, and a constraint of its own may let a parameter span slashes.
    if not segment.shape or "{*}" in segment.shape or "." in segment.shape:
        return False
    if not pattern:
        return all(_PLAIN_PATTERN.fullmatch(one) for one in segment.patterns if one)
    try:
        return bool(
            not segment.patterns
            and _PLAIN_PATTERN.fullmatch(pattern)
            and re.fullmatch(pattern, segment.shape)
        )
    except re.error:
        return False


def _segments(route: LinkedRoute) -> list[_Segment]:
    pieces = (*route.trail.mounts, *route.trail.prefixes, route.route.piece)
    patterns = {name: pattern for piece in pieces for name, pattern in piece.patterns}
    return [
        _Segment(
            _PARAMETER.sub(r"{\1}", part),
            tuple(patterns.get(name, "") for _, name in _PARAMETER.findall(part)),
        )
        if "{" in part
        else _Segment(part, ())
        for part in route.template.split("/")
    ]
