"""Work out what a rebuild is held to: each `then`, its golden, the Spec's verdicts and the mapping."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from unwind_model.scenarios import GoldenStep, Mapping, Scrub, Then
from unwind_play.parity.goldens import read_golden
from unwind_play.parity.mapping import mapped
from unwind_play.parity.patterns import IGNORED, is_operator
from unwind_play.parity.running import Result
from unwind_play.parity.scope import Covered, Scope
from unwind_play.parity.scripts import Call, NotRunnableError, Script, script_of
from unwind_play.parity.scrubbing import scrubbed
from unwind_play.scenarios.files import Entry, Suite
from unwind_play.scenarios.names import folded


def rebuild_scripts(suite: Suite, scope: Scope, of_kit: Mapping | None) -> Iterator[Script | Result]:
    """A scenario that is not to run is a Result already. With no `of_kit`, nothing at all is mapped.

    It raises ScenarioError for a golden that cannot be read.
    """
    for entry in suite.entries:
        if reason := why_left_out(entry, scope):
            yield Result(entry, "left-out", reason)
            continue
        try:
            script = _expecting(script_of(entry, suite.settings), suite, scope)
        except NotRunnableError as error:
            yield Result(entry, "not-runnable", str(error))
            continue
        own = entry.scenario.mapping.over(suite.settings.mapping)
        yield script if of_kit is None else mapped(script, own.over(of_kit))


def why_left_out(entry: Entry, scope: Scope) -> str | None:
    scenario = entry.scenario
    if scenario.priority == "DONT":
        return "its priority is DONT"
    called = [scope.endpoint_of(one.request) for one in scenario.all_steps]
    if dropped := next((one for one in called if one and one.priority == "DONT"), None):
        return f"{dropped.method} {dropped.path} is DONT"
    if foreign := next((one for one in called if one and one.id in scope.elsewhere), None):
        return f"{foreign.method} {foreign.path} is in another slice"
    covered = [scope.node(one) for one in scenario.covers]
    return (
        "all that it covers is DONT" if covered and all(one and one.is_dropped for one in covered) else None
    )


def fixes_in(call: Call, script: Script, scope: Scope) -> list[Covered]:
    """Return the nodes for whose sake the legacy answer to a call is only a reference."""
    endpoint = scope.endpoint_of(call.request)
    named = (scope.node(one) for one in (*script.entry.scenario.covers, *([endpoint.id] if endpoint else ())))
    return [
        one
        for one in named
        if one and one.is_to_be_fixed and (not one.endpoints or (endpoint and endpoint.id in one.endpoints))
    ]


def own_expectations(call: Call) -> tuple[Then, ...]:
    """What a person wrote stands as it is, apart from its order."""
    return tuple(_loosened(one, Scrub(unordered=call.scrub.unordered), frozenset()) for one in call.expected)


def _expecting(script: Script, suite: Suite, scope: Scope) -> Script:
    scenario = script.entry.scenario
    golden = read_golden(suite, scenario.id) if scenario.record else None
    if golden and golden.digest != script.digest:
        raise NotRunnableError("it has changed since it was observed; run `unwind observe` again")
    calls, unshown = [], set[str]()
    for call in script.calls:
        fixes = fixes_in(call, script, scope) if call.step is not None else []
        # What is recorded is the old behaviour, so it shows nothing of a correction.
        unshown |= {one.id for one in fixes if scenario.record}
        if fixes and not call.expected:
            raise NotRunnableError(
                f"{fixes[0].title} is to be fixed, so write the corrected result in `then`"
            )
        if golden and call.step is not None and call.step >= len(golden.steps):
            break
        step = golden.steps[call.step] if golden and call.step is not None and not fixes else None
        calls.append(_call(call, step, scope))
    if not any(_checks(then) for call in calls if call.step is not None for then in call.expected):
        advice = "has not been observed yet; run `unwind observe`" if scenario.record else "expects nothing"
        raise NotRunnableError(f"it {advice}")
    script = replace(script, is_observed=golden is not None)
    if golden and not golden.complete:
        return replace(script, calls=[*calls[:-1], replace(calls[-1], capture={})], covers=())
    covers = (node.id if (node := scope.node(one)) else one for one in script.covers)
    return replace(script, calls=calls, covers=tuple(one for one in covers if one not in unshown))


def _call(call: Call, step: GoldenStep | None, scope: Scope) -> Call:
    endpoint = scope.endpoint_of(call.request)
    entities = [node for one in (endpoint.entities if endpoint else ()) if (node := scope.node(one))]
    dropped = frozenset(name for one in entities for name in one.dropped_fields)
    changed = dropped | {name for one in entities for name in one.fields_to_be_fixed}
    written = [_loosened(one, Scrub(), dropped) for one in own_expectations(call)]
    expected = (
        [*written * (not step.contradicts), _loosened(step.then, call.scrub, changed)] if step else written
    )
    return replace(call, expected=tuple(expected), endpoint=endpoint.id if endpoint else None)


def _loosened(then: Then, scrub: Scrub, fields: frozenset[str]) -> Then:
    return then.replacing(json=_ignoring(scrubbed(then.body, scrub), fields)) if then.has_json else then


def _ignoring(pattern: Any, fields: frozenset[str]) -> Any:
    if isinstance(pattern, dict):
        is_plain = not is_operator(pattern)
        return {
            k: IGNORED if is_plain and folded(k) in fields else _ignoring(v, fields)
            for k, v in pattern.items()
        }
    return [_ignoring(one, fields) for one in pattern] if isinstance(pattern, list) else pattern


def _checks(then: Then) -> bool:
    return bool(then.status or then.headers or then.has_json or then.text is not None or then.db)
