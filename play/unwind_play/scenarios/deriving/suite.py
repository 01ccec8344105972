"""Derive all scenarios of a service."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

from pydantic import ValidationError

from unwind_model.scenarios import ANONYMOUS, Scenario, Settings
from unwind_play.scenarios.deriving import lists, refusals, sequences
from unwind_play.scenarios.deriving.api import Api, Route
from unwind_play.scenarios.deriving.callers import Callers
from unwind_play.scenarios.deriving.drafting import Draft
from unwind_play.scenarios.deriving.lifecycles import Move, moves_of, ways_from_start
from unwind_play.scenarios.deriving.samples import NoValueError
from unwind_play.scenarios.writing import slug_of

_HAPPY_PATH = "happy-path"
_KINDS: dict[str, tuple[Callable[[Draft, Route], bool], str]] = {
    _HAPPY_PATH: (sequences.happy_path, "succeeds"),
    "all-fields": (sequences.all_fields, "takes its optional fields"),
    "bounds": (sequences.bounds, "takes values that are just valid"),
    "crud": (sequences.crud, "makes a row that can be changed or deleted"),
    "pagination": (lists.pagination, "answers in pages"),
    "filters": (lists.filters, "finds one row among others"),
    "in-use": (sequences.in_use, "is asked to delete a row that others refer to"),
    "validation": (refusals.validation, "is sent input that is not valid"),
    "auth": (refusals.auth, "is called without the right credentials"),
    "not-found": (refusals.not_found, "is asked for a row that does not exist"),
    "conflict": (refusals.conflict, "is sent the same values twice"),
}

Plan = tuple[str, Callable[[Draft], bool], str]


@dataclass
class Derived:
    """`unserved` says why an endpoint has no scenario that succeeds, by its title."""

    scenarios: list[Scenario] = field(default_factory=list)
    unserved: dict[str, str] = field(default_factory=dict)

    @property
    def identities(self) -> list[str]:
        return sorted(
            {step.identity or ANONYMOUS for one in self.scenarios for step in one.steps} - {ANONYMOUS}
        )


def derive(api: Api, routes: list[Route], settings: Settings, prefix: str = "") -> Derived:
    """`prefix` keeps the ids of several services apart."""
    derived, callers, moves = Derived(), Callers(settings), list(moves_of(api))
    slugs = Counter(slug_of(one.title) for one in api.routes)
    for route in routes:
        if reason := _why_unreachable(route):
            derived.unserved[route.title] = reason
            continue
        is_shared = slugs[slug := slug_of(route.title)] > 1
        slug = f"{slug}-{slug_of(route.endpoint.id, is_unique=True)[-8:]}" if is_shared else slug
        for kind, write, description in _plans(route, moves):
            draft = Draft(api, callers, moves, f"scenario:{prefix}{slug}:{kind}")
            try:
                if write(draft):
                    derived.scenarios.append(_scenario(draft, route, description))
            except (NoValueError, ValidationError) as error:
                if kind == _HAPPY_PATH:
                    is_named = isinstance(error, NoValueError)
                    derived.unserved[route.title] = str(error) if is_named else "no request can hold it"
    derived.scenarios = list({one.id: one for one in derived.scenarios}.values())
    return derived


def _plans(route: Route, moves: list[Move]) -> Iterator[Plan]:
    for kind, (write, description) in _KINDS.items():
        yield kind, partial(_for_route, write, route), description
    for move in (one for one in moves if one.route is route):
        states, target = list(ways_from_start(moves, move)), move.transition.target
        siblings = [
            one for one in moves if one.route is route and (not move.place or one.transition.target == target)
        ]
        illegal = [one for one in states if not any(own.starts_from(one) for own in siblings)]
        for state in [*filter(move.starts_from, states), *(illegal[:1] if move.transition.sources else ())]:
            is_legal = move.starts_from(state)
            kind = slug_of(f"{'from' if is_legal else 'not from'} {state} to {target}")
            description = f"{'moves' if is_legal else 'is asked to move'} a row from {state} to {target}"
            yield kind, partial(sequences.transition, move=move, state=state), description


def _for_route(write: Callable[[Draft, Route], bool], route: Route, draft: Draft) -> bool:
    return write(draft, route)


def _why_unreachable(route: Route) -> str | None:
    if "{?}" in route.endpoint.path:
        return "a part of its path is not known"
    media_types = (one.media_type for one in route.endpoint.response_details.values())
    is_endless = "text/event-stream" in media_types or route.statuses(101)
    return "its answer is a stream" if is_endless else None


def _scenario(draft: Draft, route: Route, description: str) -> Scenario:
    return Scenario.model_validate(
        {
            "formatVersion": 1,
            "id": draft.seed,
            "description": f"{route.title} {description}",
            "covers": list(dict.fromkeys(draft.covers)),
            "priority": route.endpoint.priority,
            "source": "generated",
            "record": True,
            "steps": draft.finished_steps(),
        }
    )
