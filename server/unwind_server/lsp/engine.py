"""The analysis thread. It alone touches the projects, and hands out immutable snapshots.

Changes are queued. The thread takes all that are waiting, so a burst of edits costs one analysis, and it
abandons a boot as soon as a newer edit to the same project arrives.
"""

import gc
import logging
import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol

from unwind_analysis.analysis import Analysis
from unwind_analysis.evaluate.budget import CancelledError
from unwind_analysis.facts import Diagnostic
from unwind_analysis.project import Project
from unwind_analysis.workspace import Workspace
from unwind_play.holes import FileHoles, HoleIndex

_STACK_BYTES = 256 * 1024 * 1024
_PAUSE_SECONDS = 0.05
_MOST_BOOTS_UNCOLLECTED = 8

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Snapshot:
    root: str
    analysis: Analysis
    holes: dict[str, FileHoles]
    diagnostics: list[Diagnostic]
    folders: list[str]
    work: dict[str, int]


class Listener(Protocol):
    """These are called on the analysis thread."""

    def on_progress(self, root: str, message: str) -> None: ...

    def on_done(self, root: str, ticket: int, snapshot: Snapshot | None, failure: str | None) -> None:
        """All changes up to the ticket are in. With no change, or on failure, there is no snapshot."""


class _Change(NamedTuple):
    """Without `apply`, the root is closed."""

    root: str
    ticket: int
    apply: Callable[[Workspace], None] | None


class _Question(NamedTuple):
    root: str
    ask: Callable[[Project, Analysis], str]
    answer: Future[str | None]


@dataclass
class _Root:
    project: Project
    analysis: Analysis | None = None
    holes: HoleIndex = field(default_factory=HoleIndex)
    is_stale: bool = True


class Engine:
    def __init__(self, listener: Listener) -> None:
        self._listener = listener
        self._changes: queue.SimpleQueue[_Change | _Question] = queue.SimpleQueue()
        self._roots: dict[str, _Root] = {}
        self._questions: list[_Question] = []
        self._last_edit: dict[str, int] = {}
        self._ticket = 0
        self._uncollected = 0
        # Deeply nested code needs more stack than some platforms give a thread.
        previous = threading.stack_size(_STACK_BYTES)
        threading.Thread(target=self._run, name="analysis", daemon=True).start()
        threading.stack_size(previous)

    def submit(self, root: str, apply: Callable[[Workspace], None] | None, *, is_edit: bool = False) -> int:
        """Queue a change, opening the root if need be, and return its ticket."""
        self._ticket += 1
        self._changes.put(_Change(root, self._ticket, apply))
        if is_edit or apply is None:
            self._last_edit[root] = self._ticket
        return self._ticket

    def ask(self, root: str, question: Callable[[Project, Analysis], str]) -> Future[str | None]:
        """Run a function on a project once all changes are analysed. A closed root gives None."""
        answer: Future[str | None] = Future()
        self._changes.put(_Question(root, question, answer))
        return answer

    def _run(self) -> None:
        # The latest ticket of each root that has work waiting, the most recently edited last.
        waiting: dict[str, int] = {}
        while True:
            if not waiting:
                self._apply(self._wait_for_change(), waiting)
            while not self._changes.empty():
                self._apply(self._changes.get(), waiting)
            if waiting:
                root, ticket = waiting.popitem()
                if not self._analyse(root, ticket):
                    waiting[root] = ticket
                if self._uncollected >= _MOST_BOOTS_UNCOLLECTED:
                    self._collect()
            while self._questions and not waiting:
                self._answer(self._questions.pop(0))

    def _answer(self, question: _Question) -> None:
        root = self._roots.get(question.root)
        if not question.answer.set_running_or_notify_cancel():
            return
        try:
            answer = question.ask(root.project, root.analysis) if root and root.analysis else None
            question.answer.set_result(answer)
        except Exception as error:
            question.answer.set_exception(error)

    def _wait_for_change(self) -> _Change | _Question:
        """Collect garbage in the first pause, while there is little of it."""
        try:
            return self._changes.get(timeout=None if gc.isenabled() else _PAUSE_SECONDS)
        except queue.Empty:
            self._collect()
            return self._changes.get()

    def _collect(self) -> None:
        """Free the heaps of past boots, then exempt the IR from collections, which would stall on it."""
        gc.collect()
        if self._uncollected:
            gc.freeze()
        self._uncollected = 0
        gc.enable()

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
                root.is_stale, root.analysis = True, None
                analysis = project.analyse(
                    lambda: self._last_edit.get(name, 0) > ticket,
                    lambda message: self._listener.on_progress(name, message),
                )
                holes = root.holes.update(analysis.texts)
                of_holes = analysis.unsilenced(one for file in holes.values() for one in file.diagnostics)
                diagnostics = analysis.tentative_diagnostics + of_holes
                folders = project.workspace.folders_on_disk
                snapshot = Snapshot(name, analysis, holes, diagnostics, folders, dict(project.work))
                root.is_stale, root.analysis = False, analysis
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
