"""Say where a start-up went past a limit."""

from collections import defaultdict

from unwind_analysis import ir
from unwind_analysis.boot.reads import Reads
from unwind_analysis.boot.sites import Sites
from unwind_analysis.limits import (
    BOOT_STEPS,
    MAX_ROUTES_PER_CALL,
    MAX_SYNTAX_DEPTH,
    MAX_TOO_DEEP_CALLS,
    WIRING_STEPS,
)
from unwind_analysis.routing.recorder import Recorder
from unwind_analysis.syntax import Unit


def problems_of(recorder: Recorder, reads: Reads, sites: Sites, *, is_ended_early: bool) -> dict[str, str]:
    """Return a problem by path. One in a file that registers nothing would be noise."""
    vm, problems = recorder.vm, {}
    if is_ended_early and (vm.budget.steps > BOOT_STEPS or not recorder.flooded):
        problems["."] = f"has a start-up that was cut short after {BOOT_STEPS:,} steps"
    entered: defaultdict[str, list[ir.BodyKey]] = defaultdict(list)
    for path, key in vm.entered:
        entered[path].append(key)
    for path, keys in entered.items():
        if sites.in_file(path) and reads.of_file(path, Unit.is_too_deep, tuple(keys)):
            problems[path] = f"has code that is nested more than {MAX_SYNTAX_DEPTH} deep"
    for path in filter(sites.in_file, vm.budget.overran):
        problems[path] = f"was cut short after {WIRING_STEPS:,} steps"
    for site, count in vm.budget.too_deep.items():
        if count > MAX_TOO_DEEP_CALLS:
            problems[site.path] = f"was cut short after {MAX_TOO_DEEP_CALLS} calls that nest too deeply"
    for path in recorder.flooded:
        problems[path] = f"was cut short after one call had added {MAX_ROUTES_PER_CALL:,} routes"
    for path in vm.faults:
        if path == "." or sites.in_file(path):
            problems[path] = "has a statement that Unwind failed on"
    return problems
