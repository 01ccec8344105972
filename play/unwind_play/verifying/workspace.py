"""Verify each target in a workspace, again after each edit. No kit's code runs, and no kit is fetched."""

from __future__ import annotations

import os
from collections.abc import Generator, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from unwind_analysis.analysis import Analysis
from unwind_analysis.catalog import Catalog
from unwind_analysis.facts import Diagnostic
from unwind_analysis.saved.reading import SavedError, read_saved, read_saved_file
from unwind_analysis.saved.rebuilds import target_folders
from unwind_analysis.shapes.contract import Contract
from unwind_analysis.text import Span, Text
from unwind_play.design.selecting import DesignError
from unwind_play.holes import FileHoles
from unwind_play.targets.folder import TargetError
from unwind_play.targets.state import STATE_PATH, State, read_state
from unwind_play.verifying.findings import DIFFERENT, diagnostics_of
from unwind_play.verifying.report import Report
from unwind_play.verifying.rescan import Rescan

# Most workspaces have no target, so kits and designs are imported only for one that has.
if TYPE_CHECKING:
    from unwind_play.verifying.goals import Goal


@dataclass(frozen=True)
class Verification:
    """`folder` is as a `Rescan` has it. `home` is the target's application, or else its state."""

    folder: str
    home: Span
    diagnostics: list[Diagnostic]
    goal: Goal | None = None
    report: Report | None = None


@dataclass
class _Target:
    """`outcome` is the goal, or why there is none. It holds while the Spec has this `stamp`."""

    text: Text
    state: State | None
    outcome: Goal | str
    stamp: object = None
    last: tuple[Catalog, Verification] | None = None
    agreed: dict[str, tuple[Contract, bool]] = field(default_factory=dict)


class Verifier:
    def __init__(self) -> None:
        self._targets: dict[str, _Target] = {}
        self._generated: set[str] = set()

    @property
    def has_targets(self) -> bool:
        return bool(self._targets)

    def update(self, analysis: Analysis) -> None:
        """Find the targets. This is quick."""
        known, self._targets = self._targets, {}
        for folder in target_folders(analysis.texts):
            text = analysis.texts[folder + STATE_PATH]
            is_same = folder in known and known[folder].text is text
            self._targets[folder] = known[folder] if is_same else _opened(analysis.root / folder, text)
        files = {at + path for at, one in self._targets.items() if one.state for path in one.state.files}
        self._generated = files.intersection(one.path for one in analysis.drift.documents)

    def without_echoes(
        self, drift: Iterable[Diagnostic], verifications: Iterable[Verification] = ()
    ) -> list[Diagnostic]:
        """Leave out drift from a document that only repeats the Spec, or on code that differs from that."""
        found = (one for own in verifications for one in own.diagnostics)
        places = {one.span for one in found if one.code == DIFFERENT}
        return [
            one
            for one in drift
            if not any(
                span.path in self._generated or span in places
                for span in (one.span, *(other.span for other in one.related))
            )
        ]

    def steps(
        self, catalog: Catalog, holes: Mapping[str, FileHoles]
    ) -> Generator[None, None, list[Verification]]:
        found = []
        for folder, target in self._targets.items():
            if target.state:
                yield from _follow_spec(target, target.state, catalog.analysis, folder)
            if not (target.last and target.last[0] is catalog):
                rescan = Rescan(catalog, holes, folder, target.agreed)
                target.last = catalog, (yield from _verified(target.outcome, rescan))
            found.append(target.last[1])
        return found


def _opened(folder: Path, text: Text) -> _Target:
    try:
        return _Target(text, read_state(folder), f"{STATE_PATH} has not been saved")
    except TargetError as error:
        return _Target(text, None, str(error))


def _follow_spec(target: _Target, state: State, analysis: Analysis, folder: str) -> Iterator[None]:
    """A Spec in the workspace counts as it is in the editor. Any other is read again once it has changed."""
    from unwind_play.verifying.goals import goal_of

    home = analysis.root / folder
    file, root = state.spec_file(home), analysis.root.resolve()
    text = analysis.texts.get(file.relative_to(root).as_posix()) if file.is_relative_to(root) else None
    stamp = text or (os.path.isfile(file) and (file.stat().st_mtime_ns, file.stat().st_size))
    if stamp == target.stamp:
        return
    outcome: Goal | str = f"its Spec {file} is no file"
    try:
        if stamp:
            saved = read_saved(str(file), text) if text else read_saved_file(file)
            yield
            outcome = goal_of(home, state, saved, may_fetch=False)
    except SavedError as error:
        outcome = str(error)
    except DesignError as error:
        outcome = f"{file}: {error}"
    target.outcome, target.stamp, target.last, target.agreed = outcome, stamp, None, {}


def _verified(goal: Goal | str, rescan: Rescan) -> Generator[None, None, Verification]:
    from unwind_play.verifying.rating import rating_steps

    folder, services = rescan.folder, rescan.catalog.analysis.routing.services
    state = Span(folder + STATE_PATH, 0, 1)
    home = next((one.span for one in services if one.span.path.startswith(folder)), state)
    if isinstance(goal, str):
        message = f"This target is not verified: {goal}."
        return Verification(folder, home, [Diagnostic("invalid-document", "warning", message, state)])
    ratings = []
    for one in rating_steps(goal.design, goal.kit, rescan):
        ratings += [one] if one else []
        yield
    report = Report(tuple(ratings))
    found = diagnostics_of(report, home)
    if goal.problem:
        found.append(Diagnostic("invalid-document", "info", f"In this target, {goal.problem}.", state))
    return Verification(folder, home, found, goal, report)
