"""Keep a project in step with the disk, on the one thread that may touch it."""

import gc
import os
import queue
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from unwind_analysis.catalog import Catalog
from unwind_analysis.compile import compile_endpoints, endpoint_routes
from unwind_analysis.evaluate.budget import CancelledError
from unwind_analysis.facts import Diagnostic, Route
from unwind_analysis.fingerprint import source_fingerprint
from unwind_analysis.project import Project
from unwind_analysis.storing import Storer
from unwind_model.spec import Entity, JsonSchema
from unwind_server.cli.check import diagnostics_of
from unwind_server.threads import start_deep_thread

Answer = TypeVar("Answer")

_PAUSE_SECONDS = 2


class QuestionError(Exception):
    """Its message tells the agent what to ask instead."""


class State:
    """One state of the files. Nothing is worked out before it is asked for."""

    def __init__(self, catalog: Catalog, fingerprint: str) -> None:
        self.catalog = catalog
        self.analysis = catalog.analysis
        self.fingerprint = fingerprint

    @cached_property
    def routes(self) -> dict[str, list[Route]]:
        return endpoint_routes(self.analysis)

    @cached_property
    def ids(self) -> dict[int, str]:
        """The id of each route's endpoint."""
        return {id(route): identity for identity, own in self.routes.items() for route in own}

    @cached_property
    def schemas(self) -> dict[str, JsonSchema]:
        return compile_endpoints(self.catalog, self.routes)[1].named_schemas()

    @cached_property
    def entities(self) -> list[Entity]:
        return Storer(self.catalog).domain()[0]

    @cached_property
    def diagnostics(self) -> list[Diagnostic]:
        return diagnostics_of(self.catalog)

    def relative(self, file: str) -> str:
        """Agents often know a file by its absolute path."""
        path, root = Path(file), self.analysis.root
        if path.is_absolute() and file.isprintable():
            # The root has its links resolved, and an agent's working folder may not.
            path = Path(os.path.realpath(path.parent), path.name)
        return (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()


class LiveProject:
    """It looks at the disk before each answer, since a watcher could report an agent's edit too late."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._project: Project | None = None
        self._state: State | None = None
        self._questions: queue.SimpleQueue[tuple[Callable[[State], Any], Future[Any]]] = queue.SimpleQueue()
        start_deep_thread(self._run, "analysis")
        # The first analysis runs while the client is still connecting.
        self.ask(lambda _: None)

    def ask(self, question: Callable[[State], Answer]) -> Future[Answer]:
        """To cancel the future ends the work on it."""
        answer: Future[Answer] = Future()
        self._questions.put((question, answer))
        return answer

    def _run(self) -> None:
        while True:
            self._answer(*self._questions.get())
            with suppress(queue.Empty):
                while True:
                    self._answer(*self._questions.get(timeout=_PAUSE_SECONDS))
            # A collection over the IR takes longer than most answers, so it waits for a pause.
            gc.unfreeze()
            gc.collect()
            gc.freeze()

    def _answer(self, question: Callable[[State], Any], answer: Future[Any]) -> None:
        if answer.cancelled():
            return
        gc.disable()
        with suppress(InvalidStateError, CancelledError):
            try:
                answer.set_result(question(self._current(answer.cancelled)))
            except Exception as error:
                answer.set_exception(error)
        gc.enable()

    def _current(self, is_cancelled: Callable[[], bool]) -> State:
        if self._project:
            self._project.workspace.rescan()
        project = self._project = self._project or Project(self._root)
        if problem := project.workspace.listing_problems.get("."):
            raise QuestionError(f"{self._root} {problem}")
        project.details.is_cancelled = is_cancelled
        if self._state is None or project.workspace.has_changes:
            self._state = None
            analysis = project.analyse(is_cancelled)
            self._state = State(Catalog(analysis, project.details), source_fingerprint(project.workspace))
        if fault := self._state.analysis.config.fault:
            raise QuestionError(f"{self._state.analysis.where(fault[0])}: {fault[1]}")
        return self._state
