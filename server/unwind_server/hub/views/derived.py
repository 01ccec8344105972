"""Run the readers over one revision, and keep each result for as long as its files stay the same."""

import logging
import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, Generic, TypeVar

from unwind_analysis.context.coverage import ContextCoverage, context_coverage
from unwind_analysis.context.register import Register, read_register
from unwind_analysis.saved.reading import SAVED_PATHS, SavedError, read_saved
from unwind_analysis.slices.converging import Convergence, converge
from unwind_analysis.slices.reading import Slices, read_slices
from unwind_analysis.slices.status import statuses_of
from unwind_analysis.tagged.conflicts import DocConflict, conflicts_of
from unwind_analysis.tagged.coverage import Coverage, coverage_of
from unwind_analysis.tagged.reading import Docs, read_docs
from unwind_analysis.text import Text
from unwind_analysis.workspace.artifacts import ARTIFACT_FOLDER
from unwind_model.slices import FRAGMENT_FILE, MARKS_FILE, SLICE_FILE, Problem, Statuses
from unwind_model.spec import Spec
from unwind_server.artifacts.decoding import text_of
from unwind_server.hub.accounts.access import Caller
from unwind_server.hub.errors import HubError
from unwind_server.hub.files import files_of
from unwind_server.hub.storage.folder import Hub
from unwind_server.hub.storage.repository import Repository, Snapshot

_T = TypeVar("_T")

_SPEC_PATHS = [one.removeprefix(f"{ARTIFACT_FOLDER}/") for one in SAVED_PATHS]
_PROJECTS_IN_MEMORY = 8

_log = logging.getLogger("unwind.hub")


@dataclass(frozen=True)
class View(Generic[_T]):
    """`value` is None if it cannot be worked out. `problems` has every damaged file that it rests on."""

    value: _T | None
    problems: tuple[Problem, ...] = ()


@dataclass
class _Memory:
    lock: threading.RLock = field(default_factory=threading.RLock)
    results: dict[str, tuple[Hashable, View[Any]]] = field(default_factory=dict)


@lru_cache(maxsize=_PROJECTS_IN_MEMORY)
def _memory_of(_: Repository) -> _Memory:
    return _Memory()


def derived_of(hub: Hub, caller: Caller, project: str) -> "Derived":
    return Derived(files_of(hub, caller, project))


class Derived:
    """The views of one revision. Their values are shared between requests, and must not be changed."""

    def __init__(self, files: Snapshot) -> None:
        self.files = files
        self.spec_path = next((one for one in _SPEC_PATHS if one in files), _SPEC_PATHS[0])
        self._memory = _memory_of(files.repository)

    @property
    def spec(self) -> View[Spec]:
        if self.spec_path not in self.files:
            return View(None, (Problem(path=self.spec_path, cause="no Spec has been pushed"),))
        inputs = (self.spec_path, self.files.blobs[self.spec_path])
        return self._view("Spec", inputs, self._read_spec)

    @property
    def slices(self) -> View[Slices]:
        return self._view("slices", self.slice_inputs, lambda spec: read_slices(self.files, spec), self.spec)

    @property
    def statuses(self) -> View[Statuses]:
        return self._view(
            "states", self.files.revision, lambda spec: statuses_of(spec, self.files), self.spec
        )

    @property
    def convergence(self) -> View[Convergence]:
        inputs = self._blobs(lambda path: path.endswith((f"/{SLICE_FILE}", f"/{FRAGMENT_FILE}")))
        return self._view("convergence", inputs, lambda spec: converge(spec, self.files), self.spec)

    @property
    def register(self) -> View[Register]:
        return self._view("gaps", self.inputs, lambda: read_register(self.files))

    @property
    def context(self) -> View[ContextCoverage]:
        """A damaged register would seem to have no gaps, so it gives no coverage."""
        spec, register = self.spec, self.register
        if register.problems:
            return View(None, (*spec.problems, *register.problems))
        return self._view("context coverage", self.inputs, context_coverage, spec, register)

    @property
    def docs(self) -> View[Docs]:
        return self._view("docs", self.inputs, lambda: read_docs(self.files))

    @property
    def doc_coverage(self) -> View[Coverage]:
        return self._view("docs' coverage", self.inputs, coverage_of, self.spec, self.docs)

    @property
    def doc_conflicts(self) -> View[list[DocConflict]]:
        return self._view("docs' conflicts", self.inputs, conflicts_of, self.spec, self.docs)

    @cached_property
    def inputs(self) -> tuple[tuple[str, str], ...]:
        """Each path and blob but the marks, which change often and matter only to the states."""
        return self._blobs(lambda path: not path.endswith(f"/{MARKS_FILE}"))

    @cached_property
    def slice_inputs(self) -> tuple[tuple[str, str], ...]:
        """All that decides the nodes and each one's slice."""
        return self._blobs(lambda path: path.endswith(f"/{SLICE_FILE}"))

    def _blobs(self, matters: Callable[[str], bool]) -> tuple[tuple[str, str], ...]:
        return tuple(one for one in self.files.blobs.items() if one[0] == self.spec_path or matters(one[0]))

    def _read_spec(self) -> Spec:
        return read_saved(self.spec_path, Text.of(text_of(self.files[self.spec_path]) or "\0")).spec

    def _view(self, name: str, inputs: Hashable, compute: Callable[..., _T], *needs: View[Any]) -> View[_T]:
        results = self._memory.results
        kept = results.get(name)
        if kept is None or kept[0] != inputs:
            with self._memory.lock:
                kept = results.get(name)
                if kept is None or kept[0] != inputs:
                    kept = results[name] = inputs, self._computed(name, compute, needs)
        return kept[1]

    def _computed(self, name: str, compute: Callable[..., _T], needs: tuple[View[Any], ...]) -> View[_T]:
        problems = tuple(problem for one in needs for problem in one.problems)
        if any(one.value is None for one in needs):
            return View(None, problems)
        try:
            value = compute(*(one.value for one in needs))
        except HubError:
            raise
        except SavedError as error:
            line = str(error).split(":")[1]
            return View(None, (Problem(path=self.spec_path, cause=f"line {line}: {error.cause}"),))
        except Exception as error:
            # Whatever someone pushes, the others must still be able to open the project.
            _log.error("the %s of %s failed: %r", name, self.files.repository.folder.name, error)
            cause = f"the {name} cannot be worked out from these files ({type(error).__name__})"
            return View(None, (*problems, Problem(path=".", cause=cause)))
        own = (Problem(path=one.path, cause=one.cause) for one in getattr(value, "problems", ()))
        return View(value, (*problems, *own))
