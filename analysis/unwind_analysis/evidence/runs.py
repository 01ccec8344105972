"""Mark a flow's steps by how often the traced runs reached them."""

import hashlib
from collections import Counter
from functools import cached_property

from unwind_analysis.catalog import Catalog
from unwind_analysis.evidence.store import stored_evidence
from unwind_analysis.placing import id_of_function
from unwind_analysis.shapes.steps import Trace
from unwind_analysis.text import Text
from unwind_model.evidence import TracedFile
from unwind_model.flows import Flow, Run, Step

_FEWEST_HOT_CALLS = 10
_HOT_SHARE = 10
_DIGEST_LENGTH = 16


def digest_of(text: Text) -> str:
    """A checkout's line ends are no change."""
    return hashlib.sha256(text.data.replace(b"\r\n", b"\n")).hexdigest()[:_DIGEST_LENGTH]


def with_runs(catalog: Catalog, flow: Flow, trace: Trace) -> Flow:
    """`trace` is the one that the flow was made from."""
    stored = (one.recording for one in stored_evidence(catalog.analysis.root))
    runs = [one.files for one in stored if one and one.files]
    if not runs:
        return flow
    marker = _Marker(catalog, trace, runs)
    steps = marker.marked(flow.steps, None, None)
    return flow.model_copy(update={"steps": steps, "changed_since_run": sorted(marker.changed) or None})


class _Marker:
    """A count is None where the runs cannot tell, as in a file that has changed since."""

    def __init__(self, catalog: Catalog, trace: Trace, runs: list[dict[str, TracedFile]]) -> None:
        self.changed: set[str] = set()
        self._catalog = catalog
        self._runs = runs
        self._functions = {id_of_function(one.function): one.function for one in trace.walk() if one.function}
        self._current: dict[str, list[TracedFile]] = {}

    def marked(self, steps: list[Step] | None, outer: Step | None, most: int | None) -> list[Step]:
        """A step in a shared function ran for this flow no more often than the step around it, `most`."""
        found = []
        for step in steps or ():
            count = 0 if most == 0 else self._count(step, outer)
            count = min(count, most) if count and most else count
            inner = None if step.kind == "loop" and count != 0 else most if count is None else count
            changes = {
                "run": self._run(count),
                "steps": self.marked(step.steps, step, inner) or None,
                "otherwise": self.marked(step.otherwise, step, inner) or None,
            }
            found.append(step.model_copy(update=changes))
        return found

    def _run(self, count: int | None) -> Run | None:
        if count is None:
            return None
        return "hot" if count >= self._hot_from else "exercised" if count else "never"

    def _count(self, step: Step, outer: Step | None) -> int | None:
        function = self._functions.get(step.target or "")
        if function and (name := self._catalog.details.span(function.at)):
            line = self._catalog.analysis.line(name)
            calls = _total([_calls(one, line) for one in self._files(name.path)])
            if step.kind != "call" or outer is None or calls == 0:
                return calls
        if not (step.file and step.line):
            return None
        passes = _total([_passes(one, step.line) for one in self._files(step.file)])
        # That a line ran does not show that an arm on it did. A step with no place has its outer one's.
        return None if outer and (outer.file, outer.line) == (step.file, step.line) else passes

    @cached_property
    def _hot_from(self) -> int:
        totals: Counter[tuple[str, int]] = Counter()
        for path, file in (one for run in self._runs for one in run.items()):
            totals.update({(path, first): calls for first, _, calls in file.functions if calls})
        counts = sorted(totals.values(), reverse=True)
        return max([_FEWEST_HOT_CALLS, *counts[len(counts) // _HOT_SHARE :][:1]])

    def _files(self, path: str) -> list[TracedFile]:
        if path not in self._current:
            text = self._catalog.analysis.texts.get(path)
            digest, traced = text and digest_of(text), [one[path] for one in self._runs if path in one]
            is_changed = any(one.digest != digest for one in traced)
            self.changed |= {path} if is_changed else set()
            # A run of the file as it was may have reached what the other runs did not.
            self._current[path] = [one if one.digest == digest else _SILENT for one in traced]
        return self._current[path]


_SILENT = TracedFile(digest="", loaded=True)


def _total(counts: list[int | None]) -> int | None:
    total = sum(filter(None, counts))
    return total if total or (counts and None not in counts) else None


def _around(file: TracedFile, line: int) -> tuple[int, int, int] | None:
    return max((one for one in file.functions if one[0] <= line <= one[1]), default=None)


def _calls(file: TracedFile, line: int) -> int | None:
    function = _around(file, line)
    return function[2] if function else None if file.loaded else 0


def _passes(file: TracedFile, line: int) -> int | None:
    function = _around(file, line)
    if function is None:
        return file.lines.get(line) if file.loaded else 0
    first, _, calls = function
    # Only a statement's first line may have a count, and Python counts that again after each later line.
    start = next((one for one in range(line, first - 1, -1) if one in file.lines), None)
    # A decorator or a signature has no count. It may have refused every request before the call.
    return min(file.lines[start], calls) if start else None
