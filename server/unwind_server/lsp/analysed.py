"""One workspace folder on the analysis thread: its project, and the work that is left for pauses."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Protocol

from unwind_analysis import audit
from unwind_analysis.analysis import Analysis
from unwind_analysis.catalog import Catalog
from unwind_analysis.facts import Diagnostic
from unwind_analysis.limits import MAX_ROUTES_UNASKED
from unwind_analysis.operations.unsafe import unsafe_methods
from unwind_analysis.project import Project
from unwind_analysis.routing.linker import LinkedRoute
from unwind_play.holes import FileHoles, HoleIndex
from unwind_play.verifying.workspace import Verification, Verifier

# An open file can have hundreds of routes, and a hover on an entity should not wait for them all.
_MOST_CONTRACTS_BEFORE_ENTITIES = 40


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

    @property
    def is_large(self) -> bool:
        """Its boots and its details take too long for a hover, a hint or a lens to wait for them."""
        return len(self.analysis.routing.routes) > MAX_ROUTES_UNASKED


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
        # The routes that have had a contract since the last boot.
        self._detailed: set[LinkedRoute] = set()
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
            if self.catalog:
                self._detailed.update(one.linked for one in self.catalog.routes_with_contracts)
            self.catalog, self.chores, self.audit = None, None, None
            attempts = self.project.work["attempts"]
            snapshot = self._snapshot(is_cancelled)
            if attempts != self.project.work["attempts"]:
                self._detailed.clear()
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
        """What a hover in an open file needs comes first, and then what an edit has dropped."""
        analysis, work = catalog.analysis, self.project.work
        in_view = (
            one for path in self.project.workspace.open_paths for one in analysis.routes_touching(path)
        )
        routes = chain(in_view, (one for one in analysis.routing.routes if one.linked in self._detailed))
        most = work["contracts"] + _MOST_CONTRACTS_BEFORE_ENTITIES
        for route in routes:
            if work["contracts"] >= most:
                yield catalog.entities
            yield catalog.contract(route)
            catalog.index()
        yield catalog.entities
        found = yield from unsafe_methods(catalog)
        self._listener.on_flows_checked(self._name, catalog.analysis, found)
        yield from catalog.chores()
