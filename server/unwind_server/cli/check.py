"""`unwind check`: the editor's diagnostics, for a terminal or for CI."""

import json
from dataclasses import replace
from pathlib import Path

from unwind_analysis.analysis import Analysis
from unwind_analysis.drift.compare import compare
from unwind_analysis.drift.documents import read_named_document
from unwind_model.findings import Finding
from unwind_play.holes import HoleIndex
from unwind_server.cli.errors import UsageError
from unwind_server.cli.output import counted, note, print_lines, print_text
from unwind_server.cli.session import analyse


def run_check(folder: Path, document: Path | None, *, as_json: bool) -> int:
    analysis = analyse(folder).analysis
    if document is not None:
        analysis = _against(analysis, document)
    holes = HoleIndex().update(analysis.texts).values()
    diagnostics = analysis.unsilenced(
        [*analysis.diagnostics, *(d for file in holes for d in file.diagnostics)]
    )
    findings = [
        Finding(
            code=d.code, severity=d.severity, message=d.message, path=d.span.path, line=analysis.line(d.span)
        )
        for d in diagnostics
    ]
    _report_coverage(analysis)
    failures = sum(finding.fails_check for finding in findings)
    if as_json:
        print_text(json.dumps([finding.model_dump() for finding in findings], indent=2) + "\n")
    else:
        lines = [f"{f.path}:{f.line}: {f.severity}: {f.message} [{f.code}]" for f in findings]
        summary = f"{counted(failures, 'warning')}, {counted(len(findings) - failures, 'note')}."
        print_lines([*lines, summary if findings else "No findings."])
    return int(failures > 0)


def _against(analysis: Analysis, file: Path) -> Analysis:
    try:
        document, texts = read_named_document(file, analysis.root)
    except ValueError as error:
        raise UsageError(f"{file} {error}") from error
    return replace(analysis, texts={**analysis.texts, **texts}, drift=compare(analysis.routing, [document]))


def _report_coverage(analysis: Analysis) -> None:
    """A check that passes because it compared nothing must say so."""
    paired = {pairing.document for pairing in analysis.drift.pairings}
    for document in analysis.drift.documents:
        if document not in paired and not document.fault:
            note(f"{document.path} was not compared: it matches no service that was found")
    if not analysis.drift.documents:
        note("no OpenAPI document was found, so drift was not checked")
    for path in analysis.gaps:
        note(f"missing endpoints and unmounted routes are not reported while {path} may be hiding routes")
