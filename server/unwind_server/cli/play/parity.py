"""`unwind play parity`: run the scenarios against a rebuild, and say how it differs."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from unwind_model.wording import counted
from unwind_play.parity.junit import to_junit
from unwind_play.parity.report import VERDICTS, Report
from unwind_play.parity.running import Access, Result
from unwind_play.parity.setting import Setting, narrowed, setting_of
from unwind_server.cli.errors import UsageError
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
from unwind_server.cli.scanning import require_folder

_MOST_LISTED = 20


class Request(NamedTuple):
    target: Path
    scenarios: Path | None
    spec: Path | None
    service: str | None
    only: list[str]
    is_mapped: bool = True
    requires_all: bool = False
    as_json: bool = False
    junit: Path | None = None


def run_parity(request: Request, access: Access) -> int:
    check_access(access)
    require_folder(request.target)
    if request.junit and not _is_replaceable(request.junit):
        raise UsageError(f"{request.junit} is no JUnit report, so it is not replaced")
    with refusing():
        setting = setting_of(request.target, request.scenarios, request.spec, request.service)
        require_scenarios(setting.suite)
        setting = replace(setting, suite=narrowed(setting.suite, request.only))
        scripts = setting.scripts(is_mapped=request.is_mapped)
    results = run_all(scripts, access, lambda one: None if request.as_json else _print(one))
    report = Report(results, setting.scope)
    keep_verdicts(request.target, results, setting.suite, access)
    if request.junit:
        write_file(request.junit, to_junit(report))
    if request.as_json:
        print_text(json.dumps(report.to_data(), indent=2) + "\n")
    else:
        print_lines(summary(report, lists_nodes=not request.only))
    for one in _notes(setting, report, request):
        note(one)
    if report.counts["failed"]:
        return 1
    require_answers(results, access.base_url)
    return int(request.requires_all and not report.is_complete)


def summary(report: Report, *, lists_nodes: bool = True) -> Iterator[str]:
    scope = report.scope
    groups = {
        "No passing scenario covers": report.uncovered,
        "Only refusals were compared for": report.only_refused,
    }
    for heading, nodes in groups.items() if lists_nodes else ():
        yield from [f"{heading} {counted(len(nodes), 'MUST node')}:"] * bool(nodes)
        yield from (f"  {one}" for one in nodes[:_MOST_LISTED])
        yield from [f"  and {len(nodes) - _MOST_LISTED} more, which --json lists"] * (
            len(nodes) > _MOST_LISTED
        )
    counts = [f"{report.counts[one]} {one.replace('-', ' ')}" for one in VERDICTS if report.counts[one]]
    yield f"{counted(len(report.results), 'scenario')}: {', '.join(counts)}."
    if report.percent is not None:
        yield f"Parity: {report.passed} of {counted(len(report.must), 'MUST scenario')} ({report.percent}%)."
    if scope.must and lists_nodes:
        total = counted(len(scope.must), "MUST node")
        yield f"Covered: {len(scope.must) - len(report.uncovered)} of {total}."


def _print(result: Result) -> None:
    if result.verdict not in ("passed", "left-out"):
        print_result(result, result.verdict.replace("-", " "))


def _notes(setting: Setting, report: Report, request: Request) -> Iterator[str]:
    ran = [one.script for one in report.results if one.script]
    if setting.kit and request.is_mapped:
        yield f"the error envelope and the validation status of the kit {setting.kit} count as meant"
    if unobserved := sum(one.entry.scenario.record and not one.is_observed for one in ran):
        yield f"with no golden, {counted(unobserved, 'scenario')} had only `then` to go by"
    if not setting.scope.is_known:
        yield "with no Spec, uncovered nodes are not listed and no verdict applies; give --spec"
    named = (node for one in setting.suite.entries for node in one.scenario.covers)
    if setting.scope.is_known and (unknown := sorted({one for one in named if not setting.scope.node(one)})):
        yield f"the Spec lacks {counted(len(unknown), 'id')} in `covers`, such as {unknown[0]}"


def _is_replaceable(file: Path) -> bool:
    if not file.is_file():
        return True
    with file.open("rb") as stream:
        start = stream.read(500)
    return not start.strip() or b"<testsuite" in start
