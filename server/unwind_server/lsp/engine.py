"""The analysis thread. It alone touches the projects, and hands out immutable snapshots.

Changes are queued. The thread takes all that are waiting, so a burst of edits costs one analysis, and it
abandons a boot as soon as a newer edit to the same project arrives. Payloads and entities are worked out when
they are asked for, and in pauses: first those that drift and a target's ratings need, then the rest.
"""

import gc
import inspect
import logging
import queue
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeVar

from unwind_analysis import audit
from unwind_analysis.analysis import Analysis
from unwind_analysis.catalog import Catalog
from unwind_analysis.evaluate.budget import CancelledError
from unwind_analysis.facts import Diagnostic
from unwind_analysis.operations.unsafe import unsafe_methods
from unwind_analysis.project import Project
from unwind_analysis.workspace import Workspace
from unwind_play.holes import FileHoles, HoleIndex
from unwind_play.verifying.workspace import Verification, Verifier
from unwind_server.threads import start_deep_thread

_PAUSE_SECONDS = 0.05
_CHORES_PAUSE_SECONDS = 0.5
_LONG_PAUSE_SECONDS = 10
_MOST_BOOTS_UNCOLLECTED = 8
_MOST_HEAPS_FROZEN = 24

Answer = TypeVar("Answer")

_log = logging.getLogger(__name__)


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


class Listener(Protocol):
    """These are called on the analysis thread."""

    def on_progress(self, root: str, message: str) -> None: ...

    def on_done(self, root: str, ticket: int, snapshot: Snapshot | None, failure: str | None) -> None:
        """All changes up to the ticket are in. With no change, or on failure, there is no snapshot."""

    def on_audit(
        self, root: str, analysis: Analysis, drift: list[Diagnostic], verifications: list[Verification]
    ) -> None: ...

    def on_flows_checked(self, root: str, analysis: Analysis, found: list[Diagnostic]) -> None: ...


class _Change(NamedTuple):
    """Without `apply`, the root is closed."""

    root: str
    ticket: int
    apply: Callable[[Workspace], None] | None


class _Question(NamedTuple):
    root: str
    ask: Callable[[Project, Catalog], Any]
    answer: Future[Any]


@dataclass
class _Root:
    project: Project
    catalog: Catalog | None = None
    audit: Iterator[object] | None = None
    chores: Iterator[object] | None = None
    holes: HoleIndex = field(default_factory=HoleIndex)
    verifier: Verifier = field(default_factory=Verifier)
    verifications: list[Verification] = field(default_factory=list)
    is_stale: bool = True
    ticket: int = 0


class Engine:
    def __init__(self, listener: Listener) -> None:
        self._listener = listener
        self._changes: queue.SimpleQueue[_Change | _Question] = queue.SimpleQueue()
        self._roots: dict[str, _Root] = {}
        self._questions: list[_Question] = []
        self._last_edit: dict[str, int] = {}
        self._ticket = 0
        self._uncollected = 0
        # The heaps that have been exempted from collection. All but the latest are garbage by now.
        self._frozen = 0
        self._machines = 0
        # An audit that typing has cut short waits for a longer pause: ending one delays a keystroke.
        self._audit_pause = 0.0
        start_deep_thread(self._run, "analysis")

    def submit(self, root: str, apply: Callable[[Workspace], None] | None, *, is_edit: bool = False) -> int:
        """Queue a change, opening the root if need be, and return its ticket."""
        self._ticket += 1
        self._changes.put(_Change(root, self._ticket, apply))
        if is_edit or apply is None:
            self._last_edit[root] = self._ticket
        return self._ticket

    def ask(self, root: str, question: Callable[[Project, Catalog], Answer]) -> Future[Answer | None]:
        """Run a function on a project once all changes are analysed. A closed root gives None."""
        answer: Future[Answer | None] = Future()
        self._changes.put(_Question(root, question, answer))
        return answer

    def _run(self) -> None:
        # The latest ticket of each root that has work waiting, the most recently edited last.
        waiting: dict[str, int] = {}
        while True:
            if not waiting and not self._questions:
                self._apply(self._wait_for_change(), waiting)
            while not self._changes.empty():
                self._apply(self._changes.get(), waiting)
            if waiting:
                root, ticket = waiting.popitem()
                if not self._analyse(root, ticket):
                    waiting[root] = ticket
                if self._uncollected >= _MOST_BOOTS_UNCOLLECTED:
                    self._collect()
            while self._questions and not waiting and self._changes.empty():
                self._answer(self._questions.pop(0))

    def _answer(self, question: _Question) -> None:
        root, answer = self._roots.get(question.root), question.answer
        if answer.cancelled():
            return
        try:
            result = None
            if root and root.catalog:
                self._watch_for_edits(question.root, root)
                result = question.ask(root.project, root.catalog)
            if answer.set_running_or_notify_cancel():
                answer.set_result(result)
        except CancelledError:
            self._questions.append(question)
        except Exception as error:
            if answer.set_running_or_notify_cancel():
                answer.set_exception(error)

    def _watch_for_edits(self, name: str, root: _Root) -> None:
        """Let the next edit end the work on details, which allocates much and frees little."""
        gc.disable()
        ticket = root.ticket
        root.project.details.is_cancelled = lambda: self._last_edit.get(name, 0) > ticket

    def _wait_for_change(self) -> _Change | _Question:
        """Use a pause: to collect garbage while there is little of it, then for audits and chores."""
        pauses: tuple[tuple[float, Callable[[], bool], Callable[[], None]], ...] = (
            (_PAUSE_SECONDS, lambda: not gc.isenabled(), self._collect),
            (self._audit_pause, lambda: any(one.audit for one in self._roots.values()), self._do_audits),
            (_CHORES_PAUSE_SECONDS, lambda: any(one.chores for one in self._roots.values()), self._do_chores),
            (_LONG_PAUSE_SECONDS, lambda: self._frozen > 1, self._thaw),
        )
        for seconds, is_due, work in pauses:
            if is_due():
                with suppress(queue.Empty):
                    return self._changes.get(timeout=seconds)
                work()
        return self._changes.get()

    def _do_audits(self) -> None:
        for name, root in self._roots.items():
            if root.audit and root.catalog:
                if not self._work_through(name, root, root.audit):
                    if self._last_edit.get(name, 0) > root.ticket:
                        self._audit_pause = _CHORES_PAUSE_SECONDS
                    return
                self._audit_pause = 0
                found = [one.diagnostic for one in root.catalog.differences or ()]
                found = root.verifier.without_echoes(found, root.verifications)
                self._listener.on_audit(name, root.catalog.analysis, found, root.verifications)
            root.audit = None

    def _audit(self, root: _Root, catalog: Catalog) -> Iterator[object]:
        root.verifications = []
        yield from audit.steps(catalog)
        if root.verifier.has_targets:
            holes = root.holes.update(catalog.analysis.texts)
            root.verifications = yield from root.verifier.steps(catalog, holes)

    def _do_chores(self) -> None:
        for name, root in self._roots.items():
            root.project.details.is_needed_elsewhere = lambda: not self._changes.empty()
            is_done = self._work_through(name, root, root.chores or iter(()))
            root.project.details.is_needed_elsewhere = lambda: False
            if not is_done:
                if root.catalog and inspect.isgenerator(root.chores) and not root.chores.gi_frame:
                    # It was cut short within a step. What it had worked out is remembered.
                    root.chores = self._chores(name, root.catalog)
                return
            root.chores = None
        self._collect()

    def _chores(self, name: str, catalog: Catalog) -> Iterator[object]:
        found = yield from unsafe_methods(catalog)
        self._listener.on_flows_checked(name, catalog.analysis, found)
        yield from catalog.chores()

    def _work_through(self, name: str, root: _Root, steps: Iterator[object]) -> bool:
        """Return False if a change or a question came first."""
        self._watch_for_edits(name, root)
        try:
            return all(self._changes.empty() for _ in steps)
        except CancelledError:
            return False
        except Exception as error:
            _log.error("The details of %s failed", name, exc_info=error)
        return True

    def _collect(self) -> None:
        """Free what the last work left, then exempt the IR and the heaps, on which collections stall."""
        machines = sum(root.project.work["machines"] for root in self._roots.values())
        heaps, self._machines = self._uncollected + (machines != self._machines), machines
        if self._frozen + heaps > _MOST_HEAPS_FROZEN:
            self._thaw()
        else:
            gc.collect()
            self._frozen += bool(heaps)
            if heaps:
                gc.freeze()
        self._uncollected = 0
        gc.enable()

    def _thaw(self) -> None:
        gc.unfreeze()
        gc.collect()
        gc.freeze()
        self._frozen = 1

    def _apply(self, change: _Change | _Question, waiting: dict[str, int]) -> None:
        if isinstance(change, _Question):
            self._questions.append(change)
            return
        waiting.pop(change.root, None)
        if change.apply is None:
            self._roots.pop(change.root, None)
            return
        try:
            if change.root not in self._roots:
                self._listener.on_progress(change.root, "Listing files")
                self._roots[change.root] = _Root(Project(Path(change.root)))
            change.apply(self._roots[change.root].project.workspace)
            waiting[change.root] = change.ticket
        except Exception as error:
            self._fail(change.root, change.ticket, error)

    def _analyse(self, name: str, ticket: int) -> bool:
        """Return False if a newer edit cancelled the work."""
        root = self._roots[name]
        project, snapshot = root.project, None
        boots = project.work["attempts"]
        try:
            if root.is_stale or project.workspace.has_changes:
                gc.disable()
                root.is_stale, root.catalog, root.chores, root.audit = True, None, None, None
                analysis = project.analyse(
                    lambda: self._last_edit.get(name, 0) > ticket,
                    lambda message: self._listener.on_progress(name, message),
                )
                holes = root.holes.update(analysis.texts)
                of_holes = analysis.unsilenced(one for file in holes.values() for one in file.diagnostics)
                root.verifier.update(analysis)
                diagnostics = root.verifier.without_echoes(analysis.tentative_diagnostics) + of_holes
                folders = project.workspace.folders_on_disk
                errors = project.errors_in_buffers()
                snapshot = Snapshot(
                    name,
                    analysis,
                    holes,
                    diagnostics,
                    folders,
                    dict(project.work),
                    errors,
                    root.verifier.has_targets,
                )
                root.is_stale, root.catalog = False, Catalog(analysis, project.details)
            root.ticket, root.chores = ticket, self._chores(name, root.catalog) if root.catalog else None
            root.audit = self._audit(root, root.catalog) if root.catalog else None
            self._listener.on_done(name, ticket, snapshot, None)
        except CancelledError:
            return False
        except Exception as error:
            self._fail(name, ticket, error)
        finally:
            self._uncollected += project.work["attempts"] - boots
        return True

    def _fail(self, root: str, ticket: int, error: Exception) -> None:
        _log.error("The analysis of %s failed", root, exc_info=error)
        self._listener.on_done(root, ticket, None, f"{type(error).__name__}: {error}")
