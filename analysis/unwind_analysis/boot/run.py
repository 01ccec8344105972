"""One boot, from the search for candidate sites to the linked routes."""

import posixpath
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from http import HTTPMethod

from unwind_analysis import ir
from unwind_analysis.boot.example_settings import example_defaults
from unwind_analysis.boot.fingerprint import Fingerprint, take_fingerprint
from unwind_analysis.boot.problems import problems_of
from unwind_analysis.boot.reads import Reads
from unwind_analysis.boot.regions import EVERYWHERE, Region
from unwind_analysis.boot.sites import Candidate, Frameworks, Sites
from unwind_analysis.boot.supplied import settle_settings, supply_paths
from unwind_analysis.boot.sweep import Sweep
from unwind_analysis.boot.units import Units
from unwind_analysis.config import Config
from unwind_analysis.evaluate.budget import Budget, OverrunError, SpentError
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    GAP,
    NONE,
    Class,
    Obj,
    Origin,
    Unknown,
    Value,
    Visit,
    innermost_function,
    text_of,
)
from unwind_analysis.frameworks import frameworks_of
from unwind_analysis.frameworks.framework import SiteKind
from unwind_analysis.languages import Language, language_of
from unwind_analysis.limits import (
    PYTHON_RECURSION,
)
from unwind_analysis.routing.linker import NEVER_REACHED, Linked, Loose, link
from unwind_analysis.routing.recorder import Recorder
from unwind_analysis.routing.records import ANY, Place


@dataclass(eq=False)
class Boot:
    """`problems` are spent budgets and faults, by file. Any of them may have cost routes."""

    reads: Reads
    fingerprints: tuple[Fingerprint, ...] = ()
    frameworks: Frameworks = ()
    linked: Linked = field(default_factory=Linked)
    packages: dict[str, tuple[str, str]] = field(default_factory=dict)
    evaluated: frozenset[str] = frozenset()
    visited: frozenset[ir.Site] = frozenset()
    problems: dict[str, str] = field(default_factory=dict)
    steps: int = 0
    # The library call that gave each modelled object.
    origins: dict[Value, Origin] = field(default_factory=dict)


def boot(
    units: Units,
    language: Language,
    config: Config,
    is_cancelled: Callable[[], bool],
    region: Region = EVERYWHERE,
) -> Boot:
    sys.setrecursionlimit(max(sys.getrecursionlimit(), PYTHON_RECURSION))
    budget = Budget(is_cancelled)
    reads = Reads(units, language, budget.poll, region)
    models = frameworks_of(language.name) if reads.has_own_files() else ()
    taken = (take_fingerprint(reads, one) for one in models)
    fingerprints = tuple(fingerprint for fingerprint in taken if fingerprint.score)
    first = _run(reads, language, fingerprints, config, {}, budget)
    # A second run, so that a template never replaces a default that the code has.
    examples = example_defaults(reads, first.linked.loose)
    return _run(reads, language, fingerprints, config, examples, Budget(is_cancelled)) if examples else first


def _run(
    reads: Reads,
    language: Language,
    fingerprints: tuple[Fingerprint, ...],
    config: Config,
    examples: dict[str, str],
    budget: Budget,
) -> Boot:
    frameworks = tuple(fingerprint.framework for fingerprint in fingerprints if fingerprint.is_active)
    if not frameworks:
        return Boot(reads, fingerprints)
    sites = Sites(reads, frameworks)
    vm = Machine(language.semantics(reads), sites, budget)
    vm.settle = settle_settings(config.settings, examples) if config.settings or examples else None
    recorder = Recorder(vm)
    for framework in frameworks:
        framework.install(recorder)
    vm.language.start(vm)
    sweep = Sweep(vm, reads, sites, recorder)
    is_ended_early = False
    try:
        sweep.run(
            [
                one
                for one in config.entry_points
                if reads.sees(one) and language_of(one.partition(":")[0]) is language
            ]
        )
    except (SpentError, OverrunError):
        is_ended_early = True
    supply_paths(config, reads, recorder.routers)
    linked = link(
        recorder.routers, sweep.is_superseded, has_hidden_mount=_has_hidden_mount(vm, sites, recorder)
    )
    problems = linked.problems | problems_of(recorder, reads, sites, is_ended_early=is_ended_early)
    linked.loose += _unaccounted(vm, sites, recorder)
    return Boot(
        reads,
        fingerprints,
        frameworks,
        linked,
        packages={app.at.path: _package(vm, app.at.path) for app in linked.apps},
        evaluated=frozenset(path for path, _ in vm.entered),
        visited=frozenset(vm.visits) | recorder.used_sites,
        problems=problems,
        steps=budget.steps,
        origins=vm.origins,
    )


def _unaccounted(vm: Machine, sites: Sites, recorder: Recorder) -> list[Loose]:
    """Give an outcome to the calls that look like routes and for which no model made a record."""
    files_with_routes = {site.path for site in recorder.used_sites} | {r.at.path for r in recorder.routers}
    loose = []
    for identity in sites.holders:
        for site, candidate in sites.candidates(*identity).items() if identity in vm.entered else ():
            visit = vm.visits.get(site)
            if candidate.kind is not SiteKind.ROUTE or site in recorder.used_sites:
                continue
            if visit and _registers_on_unknown(candidate, visit):
                loose.append(_on_unknown_router(candidate, visit))
            elif not visit and site.path in files_with_routes and (candidate.path or "").startswith("/"):
                loose.append(
                    Loose(
                        "unmounted", Place(site, 0), NEVER_REACHED, candidate.path or "", _methods(candidate)
                    )
                )
    return loose


def _has_hidden_mount(vm: Machine, sites: Sites, recorder: Recorder) -> bool:
    """Say whether a call that looks like a mount gave something unknown to something unknown."""
    return any(
        sites.candidates(site.path, site.body)[site].kind is SiteKind.WIRING
        and site not in recorder.used_sites
        and isinstance(callee, Unknown)
        and any(isinstance(value, Unknown) for value in arguments.positional[-1:])
        for site, (callee, arguments) in vm.visits.items()
    )


def _registers_on_unknown(candidate: Candidate, visit: Visit) -> bool:
    given = visit.arguments.positional
    in_options = [options.slots.get("handler", NONE) for options in given if isinstance(options, Obj)]
    others = [*given[1:], *in_options, *visit.arguments.named.values()]
    path = _written_path(visit)
    has_class = bool(path) and isinstance(visit.arguments.get(0), Class)
    has_handler = candidate.decorates or has_class or any(map(innermost_function, others))
    return isinstance(visit.callee, Unknown) and has_handler and (not path or path.startswith(("/", "*")))


def _written_path(visit: Visit) -> str:
    first = visit.arguments.get(0, "path")
    first = visit.arguments.get(1) if isinstance(first, Class) else first
    return (
        text_of(first.slots.get("url") or first.slots.get("path") if isinstance(first, Obj) else first) or ""
    )


def _on_unknown_router(candidate: Candidate, visit: Visit) -> Loose:
    assert isinstance(visit.callee, Unknown)
    written = _written_path(visit)
    # The framework is not known either, so nothing past the first parameter is relied on.
    certain = written.split(":")[0].split("{")[0].split("*")[0].split("<")[0]
    methods = _methods(candidate)
    covers = [(methods[0] if methods else ANY, GAP + certain + (GAP if certain != written else ""))]
    reason = f"its router is not known: {visit.callee.reason}"
    return Loose("unresolved", Place(candidate.at, 0), reason, GAP + written, methods, covers)


def _methods(candidate: Candidate) -> tuple[str, ...]:
    name = (candidate.name or "").upper()
    return (ANY,) if name == "ALL" else (name,) if name in HTTPMethod.__members__ else ()


def _package(vm: Machine, path: str) -> tuple[str, str]:
    """Return the name and the folder of the package that a file belongs to."""
    name, folder = vm.language.package_of(path)
    return name or posixpath.basename(folder) or vm.sources.root_name, folder or "."
