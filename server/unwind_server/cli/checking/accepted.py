"""The baseline as the command line uses it: which entries still occur, and writing it."""

import os
from collections.abc import Collection, Iterable
from dataclasses import replace

from unwind_analysis.analysis import Analysis
from unwind_analysis.checks.baseline import Entry, baseline_text, can_be_ignored, entry_of
from unwind_analysis.config import BASELINE_FILE
from unwind_analysis.facts import Diagnostic
from unwind_analysis.text import Text
from unwind_analysis.workspace import Workspace
from unwind_model.wording import counted
from unwind_server.cli.checking.places import Places
from unwind_server.cli.checking.rewriting import rewrite
from unwind_server.cli.errors import UsageError
from unwind_server.cli.output import note

_LISTED_ENTRIES = 5


def refuse_broken_baseline(workspace: Workspace, analysis: Analysis, *, is_to_be_written: bool) -> None:
    file = analysis.root / BASELINE_FILE
    if analysis.baseline.fault:
        span, problem = analysis.baseline.fault
        raise UsageError(f"{file}:{analysis.line(span)}: {problem}")
    reason = None if BASELINE_FILE in analysis.texts else workspace.why_unread(BASELINE_FILE)
    if reason and (is_to_be_written or os.path.lexists(file)):
        raise UsageError(f"{file} cannot be used: it {reason}")


def with_entries(analysis: Analysis, entries: Iterable[Entry]) -> Analysis:
    return replace(analysis, texts={**analysis.texts, BASELINE_FILE: Text.of(baseline_text(entries))})


def stale_entries(analysis: Analysis, found: list[Diagnostic], named: Collection[str]) -> list[Entry]:
    """Return the entries whose findings were looked for, and are not among those `found`.

    If any files are `named`, only those were compared.
    """
    if not all(map(can_be_ignored, found)):
        return []
    used = {entry for one in found for entry in analysis.baseline.covering(one, analysis.texts)}
    return [
        entry
        for entry in analysis.baseline.entries
        if entry not in used and not _may_be_hidden(analysis, entry) and (not named or entry.file in named)
    ]


def note_stale_entries(stale: list[Entry]) -> None:
    for entry in stale[:_LISTED_ENTRIES]:
        note(f"{entry.code} of {entry.subject} is in the baseline, but no longer occurs")
    if stale:
        note(f"--prune-baseline drops {counted(len(stale), 'such finding')}")


def write_baseline(analysis: Analysis, found: list[Diagnostic], named: Collection[str]) -> Analysis:
    """A hint fails no check, so it is left to show."""
    new = {
        entry_of(one) for one in analysis.unsilenced(found) if one.severity != "hint" and can_be_ignored(one)
    }
    inherited = {entry for entry in stale_entries(analysis, found, named) if entry.reason is None}
    return _store(analysis, new, inherited)


def prune_baseline(analysis: Analysis, found: list[Diagnostic], named: Collection[str]) -> Analysis:
    return _store(analysis, set(), set(stale_entries(analysis, found, named)))


def _may_be_hidden(analysis: Analysis, entry: Entry) -> bool:
    """A route that a syntax error hides takes its findings with it."""
    return bool(analysis.gaps) or (entry.file in analysis.problems and entry.file not in analysis.texts)


def _store(analysis: Analysis, added: set[Entry], dropped: set[Entry]) -> Analysis:
    entries = {*analysis.baseline.entries, *added} - dropped
    if analysis.gaps and analysis.baseline.entries:
        note(f"no entry is dropped while {analysis.gaps[0]} may be hiding routes")
    if not (added or dropped):
        note(f"{BASELINE_FILE} needs no change")
        return analysis
    before = analysis.texts.get(BASELINE_FILE)
    after = Text.of(baseline_text(entries, before.newline if before else "\n"))
    rewrite(Places(analysis.root), analysis.texts, {BASELINE_FILE: after})
    note(f"wrote {BASELINE_FILE}: {len(added)} added, {len(dropped)} dropped, {len(entries)} in all")
    return with_entries(analysis, entries)
