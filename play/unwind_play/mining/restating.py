"""Restate a followed test as steps, with those of the earlier tests that it builds on."""

from collections.abc import Callable
from typing import Any, NamedTuple

from pydantic import ValidationError

from unwind_analysis import ir
from unwind_model.scenarios import Http
from unwind_play.mining.answers import Answer
from unwind_play.mining.expectations import Expectations
from unwind_play.mining.machine import Machine
from unwind_play.mining.record import Event, Followed, Obstacle, Request
from unwind_play.mining.requests import cookie_source, http_of
from unwind_play.mining.values import Fresh, Value
from unwind_play.mining.wording import UnknownError, Wording


class Restated(NamedTuple):
    steps: list[dict[str, Any]]
    obstacles: list[Obstacle]
    dropped: list[ir.Site | None]


def restate(
    test: Followed, earlier: list[Followed], wording: Wording, is_served: Callable[[Http], bool]
) -> Restated:
    vm = test.vm
    events = _needed(vm, test, earlier)
    requests = [one for one in events if isinstance(one, Request)]
    # What comes after the last request cannot change an answer.
    events = events[: events.index(requests[-1]) + 1] if requests else []
    steps, obstacles, expectations = dict[Request, dict[str, Any]](), list[Obstacle](), Expectations(wording)
    for event in events:
        if isinstance(event, Obstacle):
            obstacles.append(event)
            continue
        lacking = len(wording.lacking)
        try:
            Http.model_validate(http := http_of(vm, event, wording))
        except (UnknownError, ValidationError) as error:
            what = error if isinstance(error, UnknownError) else "one of its values"
            obstacles.append(
                Obstacle(f"makes a request that is left out, since {what} cannot be told", event.at)
            )
            continue
        names = list(wording.lacking.values())[lacking:]
        obstacles += [Obstacle(f"computes the value of {one}", event.at, one) for one in names]
        parts = {"as": event.caller, "when": {"http": http}, "then": expectations.then_of(event.claims)}
        steps[event] = {key: one for key, one in parts.items() if one}
        wording.captures[event] = {}
    served = {one for one, step in steps.items() if is_served(Http.model_validate(step["when"]["http"]))}
    bases = [one.base for one in served]
    obstacles += [
        Obstacle("calls another server", one.at) for one in steps if bases and one.base not in bases
    ]
    for request, step in steps.items():
        step |= {"capture": wording.captures[request]} if wording.captures[request] else {}
    obstacles += _of_cookies(vm, requests)
    return Restated(
        list(steps.values()),
        list(dict.fromkeys(obstacles)),
        [*test.dropped, *(one.at for one in expectations.dropped)],
    )


def _needed(vm: Machine, test: Followed, earlier: list[Followed]) -> list[Event]:
    """An earlier test is needed for its answers or its cookies, or if it stored the same random value."""
    used, chosen = _inputs(vm, test.own), [test]
    for one in reversed(earlier):
        requests = [own for own in one.own if isinstance(own, Request)]
        writes: list[Event] = [own for own in requests if own.method not in ("GET", "HEAD", "OPTIONS")]
        given = {*requests, *(own for own in _inputs(vm, writes) if not isinstance(own, Request))}
        if used & given:
            used |= _inputs(vm, one.own)
            chosen.insert(0, one)
    return list(dict.fromkeys(event for one in chosen for event in (*one.shared, *one.own)))


def _inputs(vm: Machine, events: list[Event]) -> set[Value]:
    found: set[Value] = set()
    for one in (one for one in events if isinstance(one, Request)):
        parts = [one.url, one.query, one.headers, one.cookies, one.body, one.basic]
        for symbol in vm.symbols_in([*parts, *(claim.pattern for claim in one.claims)]):
            if isinstance(symbol, Answer | Fresh):
                found.add(symbol.request if isinstance(symbol, Answer) else symbol)
        found |= {one.jar} if one.jar and vm.language == "javascript" else set()
    return found


def _of_cookies(vm: Machine, requests: list[Request]) -> list[Obstacle]:
    """A scenario has one jar, so it cannot withhold cookies as a second client does."""
    sources = {one: cookie_source(vm, one) for one in requests}
    holder: object = None
    for one in requests:
        signs_in = one in sources.values()
        if holder and (one.jar or sources[one]) is not holder and not (one.caller or signs_in):
            return [Obstacle("keeps the cookies of two clients apart", one.at)]
        holder = one.jar or one if signs_in else holder or (one.jar if one.method != "GET" else None)
    return []
