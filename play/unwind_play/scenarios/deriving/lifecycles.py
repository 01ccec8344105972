"""Find the requests that move a row from one state to another."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from unwind_model.spec import Lifecycle, Transition
from unwind_play.scenarios.deriving.api import Api, Route
from unwind_play.scenarios.deriving.reach import part_of
from unwind_play.scenarios.names import folded
from unwind_play.scenarios.places import Place


class Move(NamedTuple):
    """`route` addresses a row of `creator`. Where the body names the new state, `place` is its field."""

    route: Route
    creator: Route
    lifecycle: Lifecycle
    transition: Transition
    place: Place | None

    def starts_from(self, state: str) -> bool:
        sources = self.transition.sources
        return state in sources if sources else state != self.transition.target


def moves_of(api: Api) -> Iterator[Move]:
    for route in api.routes:
        if route.is_safe or not route.parameters:
            continue
        creator = api.creator_for_parameter(route, route.parameters[-1])
        if creator is None or creator.entity is None:
            continue
        for lifecycle in creator.entity.lifecycles:
            fields = (
                place
                for place, one in api.schemas.members(route.endpoint.request)
                if place
                and folded(str(place[-1])) == folded(lifecycle.field)
                and route.entity is creator.entity
            )
            place = next(fields, None)
            for one in lifecycle.transitions:
                if _performs(route, creator.entity.id, lifecycle, one):
                    yield Move(route, creator, lifecycle, one, place)


def ways_from_start(moves: list[Move], like: Move) -> dict[str, list[Move]]:
    """Return the shortest way to each state that a new row can get to."""
    own = [one for one in moves if one.creator is like.creator and one.lifecycle is like.lifecycle]
    states = [like.lifecycle.initial or "".join(like.lifecycle.states[:1])]
    ways: dict[str, list[Move]] = {states[0]: []}
    for state in states:
        for move in own:
            if move.starts_from(state) and move.transition.target not in ways:
                ways[move.transition.target] = [*ways[state], move]
                states.append(move.transition.target)
    return ways


def _performs(route: Route, entity: str, lifecycle: Lifecycle, transition: Transition) -> bool:
    handler = route.endpoint.handler
    names = [handler and handler.name, route.noun, *(one.get("name") for one in route.reach.of_kind("call"))]
    actions = {folded(str(one).rpartition(".")[2]) for one in names if one}
    written = [
        part_of(one, "values").get(lifecycle.field)
        for one in route.reach.of_kind("write")
        if one.get("target") == entity and one.get("action") == "update"
    ]
    if transition.action and folded(transition.action.rpartition(".")[2]) in actions:
        return True
    return json.dumps(transition.target) in written and not any(
        folded((one.action or "").rpartition(".")[2]) in actions for one in lifecycle.transitions
    )
