"""`unwind check`: the editor's diagnostics, for a terminal or for CI."""

import json
from dataclasses import dataclass
from pathlib import Path

from unwind_analysis import audit
from unwind_analysis.analysis import Analysis
from unwind_analysis.catalog import Catalog
from unwind_analysis.contracts.presence import has_written_contracts
from unwind_analysis.facts import Diagnostic
from unwind_analysis.fixing import Fixed, fix_all, is_safe
from unwind_analysis.operations.unsafe import unsafe_methods_of
from unwind_analysis.saved.reading import SavedError, read_saved
from unwind_model.findings import Finding
from unwind_model.wording import counted
from unwind_play.holes import HoleIndex
from unwind_play.scenario_homes import homes_in
from unwind_server.cli.checking import accepted
from unwind_server.cli.checking.github import annotations
from unwind_server.cli.checking.named import against
from unwind_server.cli.checking.places import Places, finding_of
from unwind_server.cli.checking.rewriting import print_diff, rewrite
from unwind_server.cli.checking.sarif import sarif_log
from unwind_server.cli.checking.text import text_lines
from unwind_server.cli.errors import UsageError
from unwind_server.cli.output import note, print_lines, print_runner_commands, print_text
from unwind_server.cli.scanning import progress
from unwind_server.cli.session import open_project


@dataclass(frozen=True, kw_only=True)
class Options:
    document: Path | None
    format: str
    lists_all_hints: bool
    fixes: bool
    previews_fixes: bool
    writes_baseline: bool
    prunes_baseline: bool
    reports_inherited: bool

    def __post_init__(self) -> None:
        if self.writes_baseline + self.prunes_baseline + self.reports_inherited > 1:
            raise UsageError("give only one of --write-baseline, --prune-baseline and --no-baseline")
        if self.previews_fixes and (self.writes_baseline or self.prunes_baseline or self.format != "text"):
            raise UsageError("--diff prints only a patch, so it takes no --format and changes no baseline")


def run_check(folder: Path, options: Options) -> int:
    project, session = open_project(folder)
    accepted.refuse_broken_baseline(
        project.workspace, session.analysis, is_to_be_written=options.writes_baseline
    )
    analysis, places = _prepared(session.analysis, options)
    _report_coverage(analysis)
    if options.fixes or options.previews_fixes:
        with progress() as report:
            report("Fixing")
            fixed = fix_all(Catalog(analysis, project.details))
        if options.previews_fixes:
            print_diff(places, analysis.texts, fixed.texts)
            note(f"--fix would mend {_extent(fixed)}")
            return int(bool(fixed.texts))
        rewrite(places, analysis.texts, fixed.texts)
        _report_fixes(fixed)
        analysis = fixed.catalog.analysis
    # The baseline's own findings are looked for too, to tell which of them are gone.
    catalog = Catalog(accepted.with_entries(analysis, ()), project.details)
    found = diagnostics_of(catalog)
    if options.writes_baseline:
        analysis = accepted.write_baseline(analysis, found, places.named)
    elif options.prunes_baseline:
        analysis = accepted.prune_baseline(analysis, found, places.named)
    shown = analysis.unsilenced(found)
    findings = [finding_of(analysis, one) for one in shown]
    if options.format == "text":
        counts = {"fixable": _count_fixable(catalog, shown), "accepted": len(found) - len(shown)}
        print_lines(text_lines(findings, lists_all_hints=options.lists_all_hints, **counts))
    else:
        _print_for_machines(findings, places, options.format)
    accepted.note_stale_entries(accepted.stale_entries(analysis, found, places.named))
    return int(any(one.fails_check for one in findings))


def _prepared(analysis: Analysis, options: Options) -> tuple[Analysis, Places]:
    if options.reports_inherited:
        ignored = (entry for entry in analysis.baseline.entries if entry.reason is not None)
        analysis = accepted.with_entries(analysis, ignored)
    return against(analysis, options.document) if options.document else (analysis, Places(analysis.root))


def diagnostics_of(catalog: Catalog) -> list[Diagnostic]:
    analysis = catalog.analysis
    with progress() as report:
        report("Comparing fields")
        of_fields = [one.diagnostic for one in audit.differences(catalog)]
        report("Following GET requests")
        of_flows = unsafe_methods_of(catalog)
    of_holes = [one for file in HoleIndex().update(analysis.texts).values() for one in file.diagnostics]
    return analysis.unsilenced(
        [
            *analysis.diagnostics,
            *of_fields,
            *of_flows,
            *of_holes,
            *_of_scenarios(analysis),
            *_of_contracts(analysis),
        ]
    )


def _of_scenarios(analysis: Analysis) -> list[Diagnostic]:
    """Those that a target has outside its folder are checked with their own project."""
    if not (homes := homes_in(analysis)):
        return []
    from unwind_play.scenarios.checking import Checker

    found = dict.fromkeys(one for home in homes for one in Checker(home).check(analysis).diagnostics)
    return [
        one
        for one in found
        if all(span.path in analysis.texts for span in (one.span, *(other.span for other in one.related)))
    ]


def _of_contracts(analysis: Analysis) -> list[Diagnostic]:
    """These are the lints. A Spec that cannot be read has been reported as drift."""
    try:
        saved = read_saved(analysis.saved, analysis.texts[analysis.saved]) if analysis.saved else None
    except SavedError:
        return []
    if not (saved and has_written_contracts(saved.spec)):
        return []
    from unwind_analysis.contracts.placing import of_faults
    from unwind_analysis.contracts.reading import read_contracts

    return of_faults(saved, read_contracts(saved.spec).faults)


def _count_fixable(catalog: Catalog, shown: list[Diagnostic]) -> int:
    differences = (*audit.differences(catalog), *audit.endpoint_differences(catalog))
    return len({one.diagnostic for one in differences if one.fix and is_safe(one)}.intersection(shown))


def _print_for_machines(findings: list[Finding], places: Places, check_format: str) -> None:
    if check_format == "github":
        print_runner_commands(annotations(findings, places))
    elif check_format == "sarif":
        print_text(json.dumps(sarif_log(findings, places), indent=2) + "\n")
    else:
        print_text(json.dumps([one.model_dump(by_alias=True) for one in findings], indent=2) + "\n")


def _report_fixes(fixed: Fixed) -> None:
    for difference in fixed.differences:
        if difference.fix:
            note(f"fixed: {difference.fix.title} [{difference.diagnostic.code}]")
    note(f"mended {_extent(fixed)}")


def _extent(fixed: Fixed) -> str:
    return f"{counted(len(fixed.differences), 'finding')} in {counted(len(fixed.texts), 'file')}"


def _report_coverage(analysis: Analysis) -> None:
    """A check that passes because it compared nothing must say so."""
    paired = {pairing.document for pairing in analysis.drift.pairings}
    for document in analysis.drift.documents:
        if document not in paired and not document.fault:
            note(f"{document.path} was not compared: it matches no service that was found")
    if not (analysis.drift.documents or analysis.saved):
        note("no OpenAPI document was found, and no saved Spec, so drift was not checked")
    for path in analysis.gaps:
        note(f"missing endpoints and unmounted routes are not reported while {path} may be hiding routes")
