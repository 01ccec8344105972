"""One workspace folder on the analysis thread: its project, and the work that is left for pauses."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from unwind_analysis import audit
from unwind_analysis.analysis import Analysis
from unwind_analysis.catalog import Catalog
from unwind_analysis.facts import Diagnostic
from unwind_analysis.operations.unsafe import unsafe_methods
from unwind_analysis.project import Project
from unwind_play.holes import FileHoles, HoleIndex
from unwind_play.verifying.workspace import Verification, Verifier


@dataclass(frozen=True)
class Snapshot:
    root: str
    analysis: Analysis
    holes: dict[str, FileHoles]
    diagnostics: list[Diagnostic]
    folders: list[str]
    work: dict[str, int]
    errors_in_buffers: dict[str, int]
    has_targets: bool

    @property
    def wiring(self) -> tuple[str, int]:
        """While this stays the same, a root's routes only move."""
        return self.root, self.work.get("attempts", 0)


class Listener(Protocol):
    """These are called on the analysis thread."""

    def on_progress(self, root: str, message: str) -> None: ...

    def on_done(self, root: str, ticket: int, snapshot: Snapshot | None, failure: str | None) -> None:
        """All changes up to the ticket are in. With no change, or on failure, there is no snapshot."""

    def on_audit(
        self, root: str, analysis: Analysis, drift: list[Diagnostic], verifications: list[Verification]
    ) -> None: ...

    def on_flows_checked(self, root: str, analysis: Analysis, found: list[Diagnostic]) -> None: ...


class AnalysedRoot:
    """It has no `catalog` from a change until the analysis of that succeeds."""

    def __init__(self, name: str, listener: Listener) -> None:
        self.project = Project(Path(name))
        self.catalog: Catalog | None = None
        self.audit: Iterator[object] | None = None
        self.chores: Iterator[object] | None = None
        self.ticket = 0
        self._name, self._listener = name, listener
        self._holes = HoleIndex()
        self._verifier = Verifier()
        self._verifications: list[Verification] = []

    @property
    def heaps(self) -> int:
        """Count the heaps that were made. All but the latest few are garbage."""
        return self.project.work["attempts"] + self.project.work["machines"]

    def analyse(self, ticket: int, is_cancelled: Callable[[], bool]) -> Snapshot | None:
        """Return None if nothing has changed."""
        snapshot = None
        if self.catalog is None or self.project.workspace.has_changes:
            self.catalog, self.chores, self.audit = None, None, None
            snapshot = self._snapshot(is_cancelled)
            self.catalog = Catalog(snapshot.analysis, self.project.details)
        self.ticket, self.audit = ticket, self._audit(self.catalog)
        self.restart_chores()
        return snapshot

    def restart_chores(self) -> None:
        """What they have worked out is remembered."""
        self.chores = self._chores(self.catalog) if self.catalog else None

    def report_audit(self) -> None:
        if self.catalog:
            found = [one.diagnostic for one in self.catalog.differences or ()]
            found = self._verifier.without_echoes(found, self._verifications)
            self._listener.on_audit(self._name, self.catalog.analysis, found, self._verifications)

    def _snapshot(self, is_cancelled: Callable[[], bool]) -> Snapshot:
        project, verifier = self.project, self._verifier
        analysis = project.analyse(is_cancelled, lambda said: self._listener.on_progress(self._name, said))
        holes = self._holes.update(analysis.texts)
        of_holes = analysis.unsilenced(one for file in holes.values() for one in file.diagnostics)
        verifier.update(analysis)
        return Snapshot(
            self._name,
            analysis,
            holes,
            verifier.without_echoes(analysis.tentative_diagnostics) + of_holes,
            project.workspace.folders_on_disk,
            dict(project.work),
            project.errors_in_buffers(),
            verifier.has_targets,
        )

    def _audit(self, catalog: Catalog) -> Iterator[object]:
        self._verifications = []
        yield from audit.steps(catalog)
        if self._verifier.has_targets:
            holes = self._holes.update(catalog.analysis.texts)
            self._verifications = yield from self._verifier.steps(catalog, holes)

    def _chores(self, catalog: Catalog) -> Iterator[object]:
        """What a hover in an open file needs comes first."""
        yield catalog.entities
        for path in self.project.workspace.open_paths:
            yield from map(catalog.contract, catalog.analysis.routes_touching(path))
        found = yield from unsafe_methods(catalog)
        self._listener.on_flows_checked(self._name, catalog.analysis, found)
        yield from catalog.chores()
