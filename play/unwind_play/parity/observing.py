"""What a run against the legacy service shows: its goldens, its traffic, and where a scenario was wrong."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from unwind_analysis.evidence.traffic.exchanges import Exchange, query_fields
from unwind_model.evidence import Unmet
from unwind_model.spec import Endpoint
from unwind_play.parity.expecting import fixes_in, own_expectations
from unwind_play.parity.goldens import golden_of, is_stopped, write_golden
from unwind_play.parity.http_driver import Reply
from unwind_play.parity.patterns import NOTHING
from unwind_play.parity.running import Result, Turn
from unwind_play.parity.scope import Scope
from unwind_play.parity.scripts import NotRunnableError, Script, script_of
from unwind_play.scenarios.files import Suite

OBSERVED_HOST = "localhost"


class Sighting(NamedTuple):
    """One answer of an endpoint. `unmet` is what its scenario expected otherwise."""

    endpoint: Endpoint
    result: Result
    turn: Turn
    reply: Reply
    unmet: Unmet | None


def legacy_scripts(suite: Suite, scope: Scope) -> Iterator[Script | Result]:
    for entry in suite.entries:
        if entry.scenario.priority == "DONT":
            yield Result(entry, "left-out", "its priority is DONT")
            continue
        try:
            script = script_of(entry, suite.settings)
        except NotRunnableError as error:
            yield Result(entry, "not-runnable", str(error))
            continue
        # A corrected result is not the legacy service's to give.
        calls = [
            replace(
                one,
                expected=()
                if one.step is not None and fixes_in(one, script, scope)
                else own_expectations(one),
                endpoint=endpoint.id if (endpoint := scope.endpoint_of(one.request)) else None,
            )
            for one in script.calls
        ]
        yield replace(script, calls=calls)


def settle(result: Result, suite: Suite, scope: Scope) -> bool:
    """Store a result's golden, and say whether that has changed. It raises ScenarioError.

    A run that never got to its own steps becomes an error, and an error leaves the golden as it was.
    """
    script = result.script
    if script is None or result.verdict == "error":
        return False
    if result.reason or result.turns[-1].call.step is None:
        result.verdict = "error"
        return False
    is_reference = any(fixes_in(one, script, scope) for one in script.calls)
    if result.entry.scenario.record or is_reference:
        return write_golden(suite, golden_of(result, suite.settings.headers))
    return False


def is_guess_refused(result: Result) -> bool:
    """Until an endpoint has taken a derived request, its refusal faults made-up values, not the Spec."""
    if not result.turns or result.verdict != "failed" or result.entry.scenario.source != "generated":
        return False
    *earlier, last = result.turns
    taken = {one.call.endpoint for one in earlier if one.call.step is not None and _is_success(one)}
    return is_stopped(last) and not (last.is_refused and last.call.endpoint in taken - {None})


def sightings(results: list[Result], scope: Scope, root: Path) -> Iterator[Sighting]:
    for result in results:
        for turn in result.turns:
            if turn.reply and (endpoint := scope.endpoint_of(turn.call.request)):
                is_guess = turn is result.turns[-1] and is_guess_refused(result)
                is_unmet = turn.differences and turn.call.step is not None and not is_guess
                yield Sighting(
                    endpoint, result, turn, turn.reply, _unmet(result, turn, root) if is_unmet else None
                )


def exchange_of(sighting: Sighting) -> Exchange:
    sent, reply = sighting.turn.sent, sighting.reply
    assert sent
    path, _, query = sent.path.partition("?")
    request = {
        "query": query_fields(query) | sent.query,
        "header": {name.lower(): one for name, one in sent.headers.items()},
        **({"body": sent.body} if sent.has_json else {}),
        **(
            {"body": (sent.form or {}) | dict.fromkeys(sent.files or (), "")}
            if sent.form or sent.files
            else {}
        ),
    }
    bodies = [] if reply.body is NOTHING else [reply.body]
    return Exchange(OBSERVED_HOST, OBSERVED_HOST, sent.method, [path], reply.status, request, bodies)


def path_from(root: Path, path: str) -> str:
    """What is stored names no folder outside the project."""
    file = Path(path).resolve()
    return file.relative_to(root.resolve()).as_posix() if file.is_relative_to(root.resolve()) else file.name


def _is_success(turn: Turn) -> bool:
    return bool(turn.reply and turn.reply.status < 400)


def _unmet(result: Result, turn: Turn, root: Path) -> Unmet:
    """Only a status is stored as it is, since evidence holds no values."""
    first, entry = turn.differences[0], result.entry
    wanted = first.expected if isinstance(first.expected, list) else [first.expected]
    is_status = first.subject == "status"
    return Unmet(
        scenario=entry.scenario.id,
        subject=result.secrets.hidden(first.subject),
        expected=" or ".join(map(str, wanted)) if is_status else "as written",
        seen=str(first.actual) if is_status else "absent" if first.actual is NOTHING else "otherwise",
        file=path_from(root, entry.path),
        line=entry.line(turn.call.step),
    )
