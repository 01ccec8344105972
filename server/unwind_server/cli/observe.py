"""`unwind observe`: run the scenarios against the legacy service, and keep what it answered."""

import json
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from unwind_analysis.evidence.weighing import Weighed
from unwind_analysis.review.nodes import RefusalError
from unwind_analysis.saved.reading import Saved, SavedError, read_saved_file
from unwind_model.wording import counted
from unwind_play.design.selecting import DesignError
from unwind_play.parity.observed_spec import with_sightings
from unwind_play.parity.observing import Sighting, is_guess_refused, legacy_scripts, settle, sightings
from unwind_play.parity.report import FORMAT_VERSION, result_data
from unwind_play.parity.running import Access, Result
from unwind_play.parity.scope import Scope
from unwind_play.parity.setting import narrowed
from unwind_play.scenarios.files import SCENARIO_FOLDER, read_suite
from unwind_server.cli.errors import UsageError
from unwind_server.cli.evidence import file_for, write_recording
from unwind_server.cli.output import note, print_lines, print_text, write_file
from unwind_server.cli.runs import (
    check_access,
    keep_verdicts,
    print_result,
    refusing,
    require_answers,
    require_scenarios,
    run_all,
)
from unwind_server.cli.session import Session, analyse
from unwind_server.saving.deciding import Home, saved_or_scanned
from unwind_server.saving.observations import OBSERVED_NAME, recording_of

_LABELS = {"passed": "as expected", "failed": "contradicted"}
_ADVICE = "Where a derived request was refused, give `values` in parity.yaml and generate again."


class Request(NamedTuple):
    folder: Path | None
    scenarios: Path | None
    spec: Path | None
    service: str | None
    only: list[str]
    as_json: bool = False


def run_observe(request: Request, access: Access) -> None:
    check_access(access)
    root = request.folder or project_around(request.scenarios)
    with refusing():
        suite = read_suite(request.scenarios or root / SCENARIO_FOLDER)
        require_scenarios(suite)
        suite = narrowed(suite, request.only)
    session = analyse(root)
    evidence = file_for(root, OBSERVED_NAME, replaces=OBSERVED_NAME)
    home = home_of(session, request.spec)
    scope, changed, refusals = _scope(home.saved, request.service), list[bool](), set[tuple[str, int]]()

    def take(result: Result) -> None:
        changed.append(settle(result, suite, scope))
        if not request.as_json and result.verdict not in ("passed", "left-out"):
            _print_once(result, refusals)

    results = run_all(legacy_scripts(suite, scope), access, take, goes_on=True)
    seen = list(sightings(results, scope, root))
    is_whole_run = not request.only and all(one.verdict not in ("error", "not-runnable") for one in results)
    found = _store(session, request, home, evidence, seen, is_whole_run) if seen else []
    keep_verdicts(root, results, suite, access, session.analysis)
    if request.as_json:
        data = {
            "scenarios": list(map(result_data, results)),
            "goldensChanged": sum(changed),
            "contradictions": found,
        }
        print_text(json.dumps({"formatVersion": FORMAT_VERSION, **data}, indent=2) + "\n")
    else:
        counts = ", ".join(f"{count} {label}" for label, count in Counter(map(_label, results)).items())
        print_lines([f"{counted(len(found), 'contradiction')} for `unwind review`:"] * bool(found))
        print_lines(f"  {one}" for one in found)
        print_lines(
            [f"{counted(len(results), 'scenario')}: {counts}. {counted(sum(changed), 'golden')} written."]
        )
        endpoints = len({one.endpoint.id for one in seen})
        print_lines([f"{home.path} has what {counted(endpoints, 'endpoint')} answered."] * bool(seen))
        print_lines([_ADVICE] * any(map(is_guess_refused, results)))
    if broken := {one.endpoint.id for one in seen if one.reply.status >= 500}:
        note(f"{counted(len(broken), 'endpoint')} answered 5XX. A golden holds the rebuild to that too")
    require_answers(results, access.base_url)


def project_around(scenarios: Path | None) -> Path:
    usual = Path(SCENARIO_FOLDER).parts
    return (
        Path(*scenarios.parts[: -len(usual)])
        if scenarios and scenarios.parts[-len(usual) :] == usual
        else Path()
    )


def _print_once(result: Result, refusals: set[tuple[str, int]]) -> None:
    """One refused set-up step would else be told for each scenario that needs it."""
    last = result.turns[-1] if is_guess_refused(result) else None
    if last and last.reply and last.call.endpoint:
        if (refusal := (last.call.endpoint, last.reply.status)) in refusals:
            print_lines(
                [f"{'refused':14}{result.entry.scenario.id}  ({last.reply.status} at {last.call.title})"]
            )
            return
        refusals.add(refusal)
    print_result(result, _label(result))


def _label(result: Result) -> str:
    if is_guess_refused(result):
        return "refused"
    return _LABELS.get(result.verdict, result.verdict.replace("-", " "))


def home_of(session: Session, spec: Path | None) -> Home:
    try:
        if spec is None:
            return saved_or_scanned(session.catalog, lambda: session.files)
        saved = read_saved_file(spec)
        return Home(spec, str(spec), saved.text, saved)
    except (RefusalError, SavedError) as error:
        raise UsageError(str(error)) from error


def _scope(saved: Saved, service: str | None) -> Scope:
    try:
        return Scope.of(saved.spec, service)
    except DesignError as error:
        raise UsageError(f"{saved.path}: {error}") from error


def _store(
    session: Session, request: Request, home: Home, evidence: Path, seen: list[Sighting], is_whole_run: bool
) -> list[str]:
    """Return the contradictions."""
    catalog, root = session.catalog, session.analysis.root
    recording = recording_of(catalog, seen, request.service, is_whole_run=is_whole_run)
    if recording.endpoints:
        write_recording(evidence, recording)
    # Someone may have edited the Spec during the run, and a new one is to have the evidence.
    home = home_of(session, request.spec)
    data = with_sightings(home.saved, seen, root, is_whole_run=is_whole_run)
    if data != home.saved.data:
        change = home.change(data, [])
        write_file(change.file, change.text, keeps_encoding=True)
        for one in filter(None, [change.notice]):
            note(one)
    return [
        f"{route.title}: {one.message}"
        for route, support in Weighed(catalog, catalog.analysis.routing.routes).supports.values()
        for one in support.contradictions
        if one.witness.kind == OBSERVED_NAME
    ]
