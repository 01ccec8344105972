"""`unwind play verify`: rescan a target, and say how much of the Spec it is."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from unwind_analysis.analysis import Analysis
from unwind_analysis.saved.reading import SavedError, read_saved_file
from unwind_analysis.text import Span
from unwind_model.wording import counted
from unwind_play.design.selecting import DesignError
from unwind_play.holes import HoleIndex
from unwind_play.targets.folder import TargetError
from unwind_play.targets.state import read_state
from unwind_play.verifying.goals import Goal, goal_of
from unwind_play.verifying.rating import rate
from unwind_play.verifying.report import FORMAT_VERSION, STATES, Rating, Report
from unwind_server.cli.errors import UsageError
from unwind_server.cli.output import note, print_lines, print_text
from unwind_server.cli.scanning import progress, require_folder
from unwind_server.cli.session import analyse

_STATE_WIDTH = max(map(len, STATES)) + 1


def run_verify(
    spec: Path | None, target: Path, service: str | None, slices: list[str], *, is_json: bool
) -> int:
    require_folder(target)
    goal = _goal(spec, target, service, slices)
    catalog = analyse(target).catalog
    analysis = catalog.analysis
    holes = HoleIndex().update(analysis.texts)
    with progress() as tell:
        tell("Comparing with the Spec")
        report = rate(goal.design, goal.kit, catalog, holes)
    if not report.ratings:
        raise UsageError(f"{goal.saved.path} has no endpoint, entity or operation to be built")
    malformed = [one for file in holes.values() for one in file.diagnostics if one.code == "malformed-hole"]
    for one in malformed:
        note(f"{analysis.where(one.span)}: {one.message}")
    if report.having("missing") and (unseen := len(analysis.routing.surfaces) + len(analysis.gaps)):
        note(f"the rescan could not follow {counted(unseen, 'place')}; `unwind scan {target}` lists them")
    if is_json:
        nodes = [_node(one, analysis) for one in report.ratings]
        data = {"formatVersion": FORMAT_VERSION, **report.summary(), "nodes": nodes}
        print_text(json.dumps(data, indent=2) + "\n")
    else:
        print_lines(_lines(report, analysis))
    if goal.parts:
        from unwind_server.cli.slices.recording import record_verify

        record_verify(goal, report, is_sound=not malformed)
    return int(report.fails or bool(malformed))


def _goal(spec: Path | None, target: Path, service: str | None, slices: list[str]) -> Goal:
    try:
        state = read_state(target)
        spec = spec or (state.spec_file(target) if state else None)
        if spec is None:
            raise UsageError(f"{target} does not say which Spec it is built from, so give --spec")
        goal = goal_of(target, state, read_saved_file(spec), service, may_fetch=True, slices=slices)
    except (SavedError, TargetError) as error:
        raise UsageError(str(error)) from error
    except DesignError as error:
        raise UsageError(f"{spec}: {error}") from error
    if goal.problem:
        note(goal.problem)
    return goal


def _lines(report: Report, analysis: Analysis) -> Iterator[str]:
    shared = Counter(one.endpoint for one in report.ratings)
    for state in ("claimed", "different", "missing"):
        for one in (one for one in report.distinct if one.state == state):
            about = [one.kind, *[one.priority] * (one.priority != "MUST")]
            about += [f"{shared[one.id] + 1} nodes"] * (one.id in shared)
            about += [analysis.where(one.span)] if one.span else []
            yield f"{state:{_STATE_WIDTH}}{one.title}  ({', '.join(about)})"
            indent = " " * (_STATE_WIDTH + 2)
            yield from (f"{indent}{analysis.where(own.span)}: {own.message}" for own in one.deviations)
            yield from [f"{indent}{one.obstacle}"] * bool(one.obstacle)
            if state == "claimed" and (others := [hole for hole in one.holes if hole != one.id]):
                yield f"{indent}waits for {'its own hole, and ' * (one.id in one.holes)}{', '.join(others)}"
    for one in (one for one in report.distinct if one.unread):
        yield f"not compared: {', '.join(one.unread)} of {one.title}, which the rescan cannot make out"
    counts = ", ".join(f"{len(report.having(state))} {state}" for state in STATES)
    yield f"{counted(len(report.ratings), 'node')}: {counts}."
    yield f"Completeness: {report.progress}."


def _node(rating: Rating, analysis: Analysis) -> dict[str, Any]:
    def place(span: Span | None) -> dict[str, Any]:
        return {"path": span and span.path, "line": span and analysis.line(span)}

    return {
        "id": rating.id,
        "kind": rating.kind,
        "title": rating.title,
        "priority": rating.priority,
        "state": rating.state,
        **place(rating.span),
        "differences": [{"message": one.message, **place(one.span)} for one in rating.deviations],
        "holes": rating.holes,
        "unread": rating.unread,
    }
