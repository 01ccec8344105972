"""`unwind scenarios list`: each scenario, and whether it is ready to run."""

import json
from collections import Counter
from pathlib import Path

from unwind_model.wording import counted
from unwind_play.parity.goldens import read_golden
from unwind_play.parity.report import FORMAT_VERSION
from unwind_play.parity.scripts import NotRunnableError, script_of
from unwind_play.parity.setting import narrowed
from unwind_play.scenarios.files import Entry, Suite, read_suite
from unwind_server.cli.output import print_lines, print_text
from unwind_server.cli.runs import refusing, require_scenarios


def run_list(folder: Path, only: list[str], *, as_json: bool) -> None:
    with refusing():
        suite = read_suite(folder)
        require_scenarios(suite)
        rows = [(one, *_state(suite, one)) for one in narrowed(suite, only).entries]
    if as_json:
        listed = [
            entry.scenario.model_dump(include={"id", "description", "priority", "source", "covers"})
            | {"path": entry.path, "line": entry.line(), "state": state, "reason": reason}
            for entry, state, reason in rows
        ]
        print_text(json.dumps({"formatVersion": FORMAT_VERSION, "scenarios": listed}, indent=2) + "\n")
        return
    print_lines(
        f"{own.priority:8}{own.source:13}{state:14}{own.id}{f'  ({reason})' if reason else ''}"
        for (own, _, _), state, reason in rows
    )
    counts = ", ".join(f"{count} {state}" for state, count in Counter(one[1] for one in rows).items())
    print_lines([f"{counted(len(rows), 'scenario')}: {counts}."])


def _state(suite: Suite, entry: Entry) -> tuple[str, str | None]:
    try:
        script = script_of(entry, suite.settings)
    except NotRunnableError as error:
        return "not-runnable", str(error)
    if not entry.scenario.record:
        return "written", None
    golden = read_golden(suite, entry.scenario.id)
    if golden is None or golden.digest != script.digest:
        return "changed" if golden else "unobserved", None
    return (
        ("observed", None)
        if golden.complete
        else ("refused", f"at {golden.steps[-1].request}" if golden.steps else None)
    )
