"""The analysis thread. It alone touches the projects, and hands out immutable snapshots.

Changes are queued. The thread takes all that are waiting, so a burst of edits costs one analysis, and it
abandons a boot as soon as a newer edit to the same project arrives. Payloads and entities are worked out when
they are asked for, and in pauses: first those that drift and a target's ratings need, then the rest. An
urgent question is tried in the midst of any such work, and is answered there if all that it needs is known.
If not, it is the next to be answered. A glance is given up instead.
"""

import inspect
import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from enum import Enum, auto
from functools import partial
from typing import Any, NamedTuple, TypeVar

from unwind_analysis.catalog import Catalog
from unwind_analysis.details import BusyError
from unwind_analysis.evaluate.budget import CancelledError
from unwind_analysis.project import Project
from unwind_analysis.workspace import Workspace
from unwind_server.lsp.analysed import AnalysedRoot, Listener
from unwind_server.lsp.collector import Collector
from unwind_server.threads import start_deep_thread

_AUDIT_PAUSE_SECONDS = 0.005
_CHORES_PAUSE_SECONDS = 0.5

Answer = TypeVar("Answer")

_log = logging.getLogger(__name__)


class Haste(Enum):
    NONE = auto()
    URGENT = auto()
    GLANCE = auto()


class _Change(NamedTuple):
    """Without `apply`, the root is closed."""

    root: str
    ticket: int
    apply: Callable[[Workspace], None] | None


class _Question(NamedTuple):
    root: str
    ask: Callable[[Project, Catalog], Any]
    answer: Future[Any]
    haste: Haste


class Engine:
    def __init__(self, listener: Listener) -> None:
        self._listener = listener
        # The event loop appends to these three, and then wakes the thread.
        self._changes: deque[_Change] = deque()
        self._questions: deque[_Question] = deque()
        self._urgent: deque[_Question] = deque()
        self._woken = threading.Event()
        self._roots: dict[str, AnalysedRoot] = {}
        self._last_edit: dict[str, int] = {}
        self._ticket = 0
        self._collector = Collector()
        self._is_interrupted = False
        # Glances do not end a pause, or a moving mouse would keep off the very work that it waits for.
        self._paused_at = time.monotonic()
        # An audit that typing has cut short waits for a longer pause: ending one delays a keystroke.
        self._audit_pause = _AUDIT_PAUSE_SECONDS
        start_deep_thread(self._run, "analysis")

    def submit(self, root: str, apply: Callable[[Workspace], None] | None, *, is_edit: bool = False) -> int:
        """Queue a change, opening the root if need be, and return its ticket."""
        self._ticket += 1
        self._changes.append(_Change(root, self._ticket, apply))
        if is_edit or apply is None:
            self._last_edit[root] = self._ticket
        self._woken.set()
        return self._ticket

    def ask(
        self, root: str, question: Callable[[Project, Catalog], Answer], haste: Haste = Haste.NONE
    ) -> Future[Answer | None]:
        """Run a function on a project once all changes are analysed. A closed root gives None.

        An urgent one may run sooner, and twice. A glance gives None if it needs anything new.
        """
        answer: Future[Answer | None] = Future()
        (self._questions if haste is Haste.NONE else self._urgent).append(
            _Question(root, question, answer, haste)
        )
        self._woken.set()
        return answer

    def _run(self) -> None:
        # The latest ticket of each root that has work waiting, the most recently edited last.
        waiting: dict[str, int] = {}
        while True:
            self._woken.clear()
            self._interrupt()
            # Taken before the changes are, so that those which were sent ahead of it are among them.
            question = self._questions[0] if self._questions else None
            while self._changes:
                self._apply(self._changes.popleft(), waiting)
            heaps, is_busy = self._heaps(), bool(waiting or question)
            if waiting:
                root, ticket = waiting.popitem()
                if not self._analyse(root, ticket):
                    waiting[root] = ticket
            elif question:
                self._answer(self._questions.popleft())
            else:
                self._use_pause()
            if is_busy:
                self._paused_at = time.monotonic()
            self._collector.heaps += self._heaps() - heaps
            if waiting and self._collector.pause_wanted() == 0:
                self._collector.collect()

    def _heaps(self) -> int:
        return sum(root.heaps for root in self._roots.values())

    def _is_wanted(self) -> bool:
        return bool(self._changes or self._questions)

    def _is_overtaken(self, name: str, ticket: int) -> bool:
        """All long work asks this often, so urgent questions get their turn here."""
        if self._is_interrupted:
            return False
        if self._urgent:
            self._interrupt()
        return self._last_edit.get(name, 0) > ticket

    def _interrupt(self) -> None:
        self._is_interrupted = True
        while self._urgent:
            question = self._urgent.popleft()
            if self._answer_from_memory(question):
                continue
            if question.haste is Haste.GLANCE:
                _settle(question.answer, lambda: None)
            else:
                self._questions.appendleft(question)
        self._is_interrupted = False

    def _answer_from_memory(self, question: _Question) -> bool:
        root = self._roots.get(question.root)
        if not (root and root.catalog):
            return False
        try:
            with root.project.details.interrupted():
                _settle(question.answer, partial(question.ask, root.project, root.catalog))
        except BusyError:
            return False
        return True

    def _answer(self, question: _Question) -> None:
        root = self._roots.get(question.root)
        try:
            if root and root.catalog:
                _settle(question.answer, partial(question.ask, root.project, root.catalog))
            else:
                _settle(question.answer, lambda: None)
        except CancelledError:
            self._questions.append(question)

    def _use_pause(self) -> None:
        """Wait until something is asked, or until the pause is long enough for the next piece of work."""
        roots, past = self._roots.values(), time.monotonic() - self._paused_at
        pauses = (
            (self._audit_pause - past if any(one.audit for one in roots) else None, self._do_audits),
            (_CHORES_PAUSE_SECONDS - past if any(one.chores for one in roots) else None, self._do_chores),
            (self._collector.pause_wanted(), self._collector.collect),
        )
        due = ((max(seconds, 0), work) for seconds, work in pauses if seconds is not None)
        seconds, work = min(due, key=lambda pause: pause[0], default=(None, None))
        if not self._woken.wait(seconds) and work:
            work()

    def _do_audits(self) -> None:
        for name, root in self._roots.items():
            if root.audit:
                if not self._work_through(name, root, root.audit):
                    if self._last_edit.get(name, 0) > root.ticket:
                        self._audit_pause = _CHORES_PAUSE_SECONDS
                    return
                self._audit_pause, root.audit = _AUDIT_PAUSE_SECONDS, None
                root.report_audit()

    def _do_chores(self) -> None:
        for name, root in self._roots.items():
            root.project.details.is_needed_elsewhere = self._is_wanted
            is_done = self._work_through(name, root, root.chores or iter(()))
            root.project.details.is_needed_elsewhere = lambda: False
            if not is_done:
                if inspect.isgenerator(root.chores) and not root.chores.gi_frame:
                    # It was cut short within a step.
                    root.restart_chores()
                return
            root.chores = None

    def _work_through(self, name: str, root: AnalysedRoot, steps: Iterator[object]) -> bool:
        """Return False if a change or a question came first."""
        try:
            return not any(self._is_overtaken(name, root.ticket) or self._is_wanted() for _ in steps)
        except CancelledError:
            return False
        except Exception as error:
            _log.error("The details of %s failed", name, exc_info=error)
        return True

    def _apply(self, change: _Change, waiting: dict[str, int]) -> None:
        waiting.pop(change.root, None)
        if change.apply is None:
            self._roots.pop(change.root, None)
            return
        try:
            if change.root not in self._roots:
                self._listener.on_progress(change.root, "Listing files")
                self._roots[change.root] = AnalysedRoot(change.root, self._listener)
            change.apply(self._roots[change.root].project.workspace)
            waiting[change.root] = change.ticket
        except Exception as error:
            self._fail(change.root, change.ticket, error)

    def _analyse(self, name: str, ticket: int) -> bool:
        """Return False if a newer edit cancelled the work."""
        root, is_overtaken = self._roots[name], partial(self._is_overtaken, name, ticket)
        root.project.details.is_cancelled = is_overtaken
        try:
            with self._collector.suspended():
                snapshot = root.analyse(ticket, is_overtaken)
            self._listener.on_done(name, ticket, snapshot, None)
        except CancelledError:
            return False
        except Exception as error:
            self._fail(name, ticket, error)
        return True

    def _fail(self, root: str, ticket: int, error: Exception) -> None:
        _log.error("The analysis of %s failed", root, exc_info=error)
        self._listener.on_done(root, ticket, None, f"{type(error).__name__}: {error}")


def _settle(answer: Future[Any], work: Callable[[], Any]) -> None:
    """Whoever asked may cancel at any moment."""
    with suppress(InvalidStateError):
        try:
            if not answer.cancelled():
                answer.set_result(work())
        except Exception as error:
            answer.set_exception(error)
