"""Find the target's route for each of the design's: by its address, then by its marker, then by likeness."""

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from unwind_analysis import facts
from unwind_analysis.routing.records import ANY
from unwind_analysis.routing.templates import shape
from unwind_analysis.saved.matching import match_endpoints
from unwind_analysis.saved_drift.addresses import Listed, cause_of, moves_of
from unwind_play.design.nodes import Design, Route
from unwind_play.design.routes import PARAMETER
from unwind_play.verifying.markers import Markers
from unwind_play.verifying.report import SHADOWED, Deviation
from unwind_play.verifying.rescan import Rescan


class Partner(NamedTuple):
    """`deviation` says why a request to the design's address does not reach it."""

    route: facts.Route
    deviation: Deviation | None = None


def pair_routes(design: Design, rescan: Rescan, markers: Markers) -> dict[str, Partner]:
    """Return the partners by the first id of each route that has one."""
    analysis = rescan.catalog.analysis
    shadowed = {id(one.route): one.winner for one in analysis.routing.conflicts}
    served = sorted(rescan.routes, key=lambda one: (id(one) in shadowed, bool(one.conditions)))
    near: defaultdict[str, list[facts.Route]] = defaultdict(list)
    for one in served:
        near[shape(one.path)].append(one)
    found: dict[str, Partner] = {}
    taken: set[int] = set()
    rounds: tuple[Callable[[Route, facts.Route], bool], ...] = (
        lambda old, new: old.method == new.method and _address(old.path) == _address(new.path),
        lambda old, new: id(new) not in taken and old.method in (new.method, ANY),
        lambda old, new: new.method == ANY or (old.method, new.method) == ("HEAD", "GET"),
    )
    for fits in rounds:
        for old in (one for one in design.routes if one.ids[0] not in found):
            if new := next((one for one in near[shape(old.path)] if fits(old, one)), None):
                found[old.ids[0]] = Partner(new, _shadowing(new, shadowed.get(id(new))))
                taken.add(id(new))
    left = [one for one in design.routes if one.ids[0] not in found]
    moved = _moved(left, [one for one in served if id(one) not in taken], markers)
    for move in moves_of([(Listed(place, left[place].endpoint), new) for place, new in moved.items()]):
        told = (
            "is served as"
            if move.size == 1
            else f"is the prefix of {move.size} endpoints that are served under"
        )
        message = f"{move.before} {told} {move.after}."
        deviation = Deviation(message, cause_of(analysis, move), (move.before, move.after))
        found |= {left[old.place].ids[0]: Partner(new, deviation) for old, new in move.pairs}
    return found


def obstacle_to(route: Route, rescan: Rescan, markers: Markers) -> str | None:
    """Say why the registration below a route's marker gives no endpoint."""
    surfaces = rescan.catalog.analysis.routing.surfaces
    found = markers.choose(route.ids, ((one.registration.name, one) for one in surfaces))
    return next((f"Its registration is {one.kind}: {one.reason}." for one in found), None)


def _moved(left: list[Route], spare: list[facts.Route], markers: Markers) -> dict[int, facts.Route]:
    """Return the partners by their places in `left`."""
    moved = {}
    for place, old in enumerate(left):
        anchors = ((at, one) for one in spare for at in (one.registration.name, one.handler.definition))
        if marked := markers.choose([*old.ids, *(old.endpoint.aliases or ())], anchors):
            moved[place] = marked[0]
            spare = [one for one in spare if one is not marked[0]]
    places = {id(one.endpoint): place for place, one in enumerate(left) if place not in moved}
    pairs = match_endpoints([left[place].endpoint for place in places.values()], spare).pairs
    return moved | {places[id(old)]: new for old, new in pairs}


def _shadowing(route: facts.Route, winner: facts.Route | None) -> Deviation | None:
    message = f"No request reaches {route.title}, because {winner and winner.title} takes them all."
    return Deviation(message, route.registration.focus, (SHADOWED,)) if winner else None


def _address(path: str) -> str:
    return PARAMETER.sub("{}", path)
