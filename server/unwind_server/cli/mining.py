"""`unwind scenarios mine`: turn the project's own HTTP tests into scenarios."""

import json
import re
from collections import Counter
from pathlib import Path

from unwind_analysis.saved.finding import is_inside
from unwind_model.wording import counted
from unwind_play.design.selecting import DesignError
from unwind_play.mining.suite import Choice, Mined, Outcome, mine
from unwind_play.parity.report import FORMAT_VERSION
from unwind_play.parity.scope import Scope
from unwind_play.scenarios.files import SCENARIO_FOLDER, Suite, read_suite
from unwind_play.scenarios.variables import ENVIRONMENT, names_in
from unwind_play.scenarios.writing import Change, write_scenarios
from unwind_server.cli.errors import UsageError
from unwind_server.cli.observe import home_of
from unwind_server.cli.output import print_lines, print_text
from unwind_server.cli.runs import refusing
from unwind_server.cli.scanning import scan_folder
from unwind_server.cli.session import open_scanned

_GROUP = "mined"
_MOST_LISTED = 10


def run_mine(
    root: Path, scenarios: Path | None, service: str | None, choice: Choice, *, as_json: bool
) -> None:
    scanned = scan_folder(root)
    folder = scenarios or root / SCENARIO_FOLDER
    if scenarios is None and not is_inside(folder, root):
        raise UsageError(f"{folder} leads out of the project, so it is not written")
    if not all(one.strip() for one in choice.assumed):
        raise UsageError("--assume needs a part of a reason")
    if choice.reset is not None and not re.match(r"/(?!/)", choice.reset):
        raise UsageError("--reset needs a path that starts with one slash")
    if unused := [name for name in choice.only if not any(name in one for one in scanned.scan.texts)]:
        raise UsageError(f"no source file has {unused[0]!r} in its path")
    with refusing():
        suite = read_suite(folder)
    session = open_scanned(scanned)[1]
    try:
        scope = Scope.of(home_of(session, None).saved.spec, service)
    except DesignError as error:
        raise UsageError(str(error)) from error
    choice = choice._replace(values=frozenset(suite.settings.values))
    mined = mine(session.analysis, scanned.scanner.workspace, scope, choice)
    made = [one.scenario for one in mined.outcomes if one.scenario]
    with refusing():
        changes = write_scenarios(suite, _GROUP, made, prunes=not (choice.only or service))
    outcomes = [_with_identities(one, suite) for one in mined.outcomes]
    used = {name for one in made for name in names_in(one.to_data()) if name.startswith(ENVIRONMENT)}
    names = sorted(one.removeprefix(ENVIRONMENT) for one in used)
    needs = {name: mined.vault.places.get(name) for name in names}
    if as_json:
        report = {"tests": list(map(_as_data, outcomes)), "unread": mined.unread, "environment": needs}
        print_text(json.dumps({"formatVersion": FORMAT_VERSION, **report}, indent=2) + "\n")
    else:
        _print_report(outcomes, mined, changes, folder / _GROUP)
        listed = (f"{name}, as in the test at {place}" if place else name for name, place in needs.items())
        _print_list("Set these variables of the environment before a run:", list(listed))


def _with_identities(outcome: Outcome, suite: Suite) -> Outcome:
    named = {one.identity for one in outcome.scenario.steps if one.identity} if outcome.scenario else set()
    lacking = sorted(named - suite.settings.identities.keys())
    reasons = [f"needs the identity {one} in parity.yaml" for one in lacking]
    return outcome._replace(reasons=[*outcome.reasons, *reasons])


def _state(outcome: Outcome) -> str:
    return "not-mined" if outcome.scenario is None else "not-runnable" if outcome.reasons else "runnable"


def _as_data(one: Outcome) -> dict[str, object]:
    named = {"origin": one.origin, "title": one.title, "scenario": one.scenario and one.scenario.id}
    return {**named, "state": _state(one), "reasons": one.reasons, "assertionsLeftOut": one.dropped}


def _print_report(outcomes: list[Outcome], mined: Mined, changes: list[Change], folder: Path) -> None:
    states = Counter(map(_state, outcomes))
    counts = ", ".join(
        f"{states[one]} {one.replace('-', ' ')}" for one in ("runnable", "not-runnable", "not-mined")
    )
    print_lines([f"{counted(len(outcomes), 'HTTP test')}: {counts}."])
    if actions := Counter(one.action for one in changes):
        print_lines([f"In {folder}: {', '.join(f'{count} {action}' for action, count in actions.items())}."])
    print_lines(f"  kept, as it was edited: {one.file}" for one in changes if one.action == "kept")
    if partial := sorted({place for one in outcomes for place in one.dropped}):
        left = f"{counted(len(partial), 'assertion')}, such as {partial[0]}"
        print_lines([f"Left out in whole or in part, as no pattern says the same: {left}."])
    reasons = Counter(reason for one in outcomes if one.scenario for reason in one.reasons)
    listed = [f"{count:4}  {reason}" for reason, count in reasons.most_common()]
    _print_list("Not runnable, since the test:", listed)
    _print_list("Not mined:", [f"{one.origin}: it {one.reasons[0]}" for one in outcomes if not one.scenario])
    unread = [f"{path}: {counted(count, 'test')}" for path, count in mined.unread.items()]
    _print_list("Not read, as their client or runner is not known:", unread)


def _print_list(heading: str, lines: list[str]) -> None:
    more = [f"and {len(lines) - _MOST_LISTED} more, which --json lists"] if lines[_MOST_LISTED:] else []
    print_lines([heading, *(f"  {one}" for one in (*lines[:_MOST_LISTED], *more))] if lines else [])
