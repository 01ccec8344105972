"""Recognise an operation whose route has a new path, so that it keeps what people wrote of it."""

from collections import Counter, defaultdict
from itertools import takewhile
from typing import NamedTuple

from unwind_analysis.drift.compare import Drift
from unwind_analysis.drift.differences import Fix
from unwind_analysis.drift.documents import METHODS, Operation
from unwind_analysis.drift.drafts import Drafts
from unwind_analysis.drift.pairing import Pairing
from unwind_analysis.drift.writing import Json
from unwind_analysis.facts import Route, Routing
from unwind_analysis.routing import templates


class Move(NamedTuple):
    """`ends` are the operations that go from one path to another, each with its route."""

    ends: list[tuple[Operation, Route]]
    fix: Fix


def moves(routing: Routing, drift: Drift, pairing: Pairing) -> list[Move]:
    missing = [one.operation for one in drift.missing if one.pairing is pairing]
    if not missing:
        return []
    matched = {id(route) for route, _ in drift.matches}
    routes = {
        route.title: route
        for route in routing.routes
        if route.service == pairing.service.name
        and id(route) not in matched
        and templates.is_under(route.path, pairing.base)
    }
    found = [(one, route) for one in missing if (route := _successor(one, list(routes.values()), pairing))]
    claims = Counter(route.title for _, route in found)
    by_paths: defaultdict[tuple[str, str], list[tuple[Operation, Route]]] = defaultdict(list)
    for operation, route in found:
        if claims[route.title] == 1 and operation.method.lower() in METHODS:
            new = _respelled(pairing.listed_path(route), operation)
            by_paths[operation.path, new].append((operation, route))
    return [
        Move(ends, fix)
        for (old, new), ends in by_paths.items()
        if (fix := _move(pairing, old, new, [operation.method.lower() for operation, _ in ends]))
    ]


def _successor(operation: Operation, routes: list[Route], pairing: Pairing) -> Route | None:
    """Return the one route that the operation is named after, or whose path ends most like its own."""
    count, name = (
        len(templates.parameter_names(operation.path)),
        operation.written.node.text_at("operationId"),
    )
    scored = [
        (name is not None and route.handler.name == name, _shared_end(operation.path, path), route)
        for route in routes
        if route.method == operation.method
        and len(templates.parameter_names(path := pairing.listed_path(route))) == count
    ]
    best = max((score[:2] for score in scored), default=(False, 0))
    winners = [score[2] for score in scored if score[:2] == best]
    return winners[0] if any(best) and len(winners) == 1 else None


def _shared_end(old: str, new: str) -> int:
    """Count the last segments that two paths share, if a word is among them and all their parameters are."""
    pairs = zip(*(reversed(templates.shape(path).split("/")) for path in (old, new)), strict=False)
    shared = [one for one, _ in takewhile(lambda pair: pair[0] == pair[1], pairs)]
    is_telling = set(shared) - {"{}", ""} and "".join(shared).count("{}") == templates.shape(old).count("{}")
    return len(shared) if is_telling else 0


def _respelled(path: str, operation: Operation) -> str:
    """Give a path the names that the operation has for its parameters."""
    names = iter(templates.parameter_names(operation.path))
    first, *rest = path.split("{")
    return first + "".join(f"{{{next(names, '')}}}{part.partition('}')[2]}" for part in rest)


def _move(pairing: Pairing, old: str, new: str, methods: list[str]) -> Fix | None:
    """A whole path is renamed. One operation moves alone only between paths that are written out in place."""
    document, paths = pairing.document, pairing.document.paths
    listed = paths.node.pairs() if paths and paths.node else {}
    taken = [path for path in listed if templates.shape(path) == templates.shape(new)]
    own = {one.method.lower() for one in document.operations if one.path == old}
    is_renamed = not taken and own == set(methods)
    is_in_place = all(
        listed[one][1].entries and not listed[one][1].get("$ref") for one in {old, *taken} & listed.keys()
    )
    if not (paths and paths.node and old in listed and taken in ([], [new]) and (is_renamed or is_in_place)):
        return None
    tree, node = paths.tree, paths.node

    def apply(drafts: Drafts) -> None:
        data: Json = drafts.data(tree, node)
        # Each of its findings has this fix, so it may have been applied.
        if (item := data.get(old)) is None:
            return
        if is_renamed and new not in data:
            data[new] = data.pop(old)
            return
        # What the path says holds of each of its operations, so it goes along.
        target = data.setdefault(new, {})
        target.update({key: item[key] for key in item if key not in own and key not in target})
        target.update({method: item.pop(method) for method in methods if method in item})
        if own.isdisjoint(item):
            del data[old]

    verbs = ", ".join(methods).upper()
    return Fix(f"Move {verbs} {pairing.full_path(old)} to {pairing.full_path(new)}", apply)
