"""Recognise an operation whose route has a new path or verb, so that it keeps what people wrote of it."""

from collections import Counter, defaultdict
from itertools import takewhile
from typing import NamedTuple

from unwind_analysis.drift.compare import Drift
from unwind_analysis.drift.differences import Fix
from unwind_analysis.drift.documents import METHODS, Operation
from unwind_analysis.drift.drafts import Drafts
from unwind_analysis.drift.fields.mending import rename_key
from unwind_analysis.drift.pairing import Pairing
from unwind_analysis.drift.writing import Json
from unwind_analysis.facts import Route, Routing
from unwind_analysis.routing import templates
from unwind_analysis.text import Span

_WRITING = ("POST", "PUT", "PATCH")
# One endpoint that went and one that came may have nothing to do with each other.
_LEAST_OF_A_RESOURCE = 2


class Move(NamedTuple):
    """`ends` are the operations that go from one path to another, each with its route."""

    ends: list[tuple[Operation, Route]]
    fix: Fix


def moves(routing: Routing, drift: Drift, pairing: Pairing) -> list[Move]:
    missing = [one.operation for one in drift.missing if one.pairing is pairing]
    if not missing:
        return []
    routes = [one for one in _unlisted(routing, drift, pairing) if templates.is_under(one.path, pairing.base)]
    successors = [(one, _successor(one, routes, pairing)) for one in missing]
    found = [(one, route) for one, route in successors if route]
    found += _renamed_resources([one for one, route in successors if not route], routes, pairing)
    claims = Counter(route.title for _, route in found)
    by_paths: defaultdict[tuple[str, str], list[tuple[Operation, Route]]] = defaultdict(list)
    for operation, route in found:
        if claims[route.title] == 1 and operation.method.lower() in METHODS:
            new = _respelled(pairing.listed_path(route), operation)
            by_paths[operation.path, new].append((operation, route))
    new_routes = [one for one, own in drift.undocumented if own is pairing and one.title not in claims]
    stayed = [one for one in missing if not any(one is moved for moved, _ in found)]
    return [
        Move(ends, fix)
        for (old, new), ends in by_paths.items()
        if (fix := _move(pairing, old, new, [operation.method.lower() for operation, _ in ends]))
    ] + _other_verbs(stayed, new_routes, pairing)


def served_beyond(routing: Routing, drift: Drift, pairing: Pairing) -> set[Span]:
    """Return the missing operations that seem to be served under a prefix which the document leaves out."""
    missing = [one.operation for one in drift.missing if one.pairing is pairing]
    beyond = [one for one in _unlisted(routing, drift, pairing) if not pairing.covers(one)] if missing else []
    return {
        one.span
        for one in missing
        if any(route.method == one.method and _shared_end(one.path, route.path) for route in beyond)
    }


def _unlisted(routing: Routing, drift: Drift, pairing: Pairing) -> list[Route]:
    matched = {id(route) for route, _ in drift.matches}
    own = (one for one in routing.routes if one.service == pairing.service.name and id(one) not in matched)
    return list({route.title: route for route in own}.values())


def _renamed_resources(
    missing: list[Operation], routes: list[Route], pairing: Pairing
) -> list[tuple[Operation, Route]]:
    """Pair those of a resource whose operations all have one other word in their paths."""
    routes = [one for one in routes if not one.is_hidden]
    before = _by_word([(one.method, one.path) for one in missing])
    after = _by_word([(one.method, pairing.listed_path(one)) for one in routes])
    found = []
    for own in before.values():
        alike = [other for other in after.values() if other.keys() == own.keys()]
        if len(own) >= _LEAST_OF_A_RESOURCE and len(alike) == 1:
            found += [(missing[place], routes[alike[0][rest]]) for rest, place in own.items()]
    return found


def _by_word(endpoints: list[tuple[str, str]]) -> dict[str, dict[tuple[str, ...], int]]:
    """For each word of the paths, give the positions of the endpoints with it, by all the rest of each."""
    found: defaultdict[str, dict[tuple[str, ...], int]] = defaultdict(dict)
    for place, (method, path) in enumerate(endpoints):
        words = templates.shape(path).split("/")
        for word in filter(lambda one: one and "{" not in one, words):
            found[word][method, *("*" if one == word else one for one in words)] = place
    return found


def _other_verbs(missing: list[Operation], routes: list[Route], pairing: Pairing) -> list[Move]:
    """A path may have one verb that writes in the place of another."""
    found = []
    for path in dict.fromkeys(one.path for one in missing):
        old = [one for one in missing if one.path == path and one.method in _WRITING]
        shape = templates.shape(pairing.full_path(path))
        new = [one for one in routes if one.method in _WRITING and templates.shape(one.template) == shape]
        if len(old) == len(new) == 1 and not old[0].item.node.is_shared:
            found.append(Move([(old[0], new[0])], _change_of_verb(old[0], new[0])))
    return found


def _change_of_verb(operation: Operation, route: Route) -> Fix:
    def apply(drafts: Drafts) -> None:
        item = drafts.data(operation.item.tree, operation.item.node)
        rename_key(item, operation.method.lower(), route.method.lower())

    return Fix(f"Move {operation.method} {route.path} to {route.method}", apply)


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
