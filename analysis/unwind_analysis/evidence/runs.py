"""Mark a flow's steps by how often the traced runs reached them."""

import hashlib
import re
from collections import Counter
from functools import cached_property

from unwind_analysis.catalog import Catalog
from unwind_analysis.evidence.store import stored_evidence
from unwind_analysis.evidence.tests.source import Source
from unwind_analysis.placing import id_of_function
from unwind_analysis.shapes.steps import Trace
from unwind_analysis.text import Text
from unwind_model.evidence import TracedFile
from unwind_model.flows import Flow, Run, Step

_FEWEST_HOT_CALLS = 10
_HOT_SHARE = 10
_DIGEST_LENGTH = 16
_RAISES = re.compile(r"\s*(?:return )?(?:\w+\.)?(?:raise|fail|abort)\b")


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
        self._sources: dict[str, Source] = {}
        self._current: dict[str, list[TracedFile]] = {}

    def marked(self, steps: list[Step] | None, outer: Step | None, most: int | None) -> list[Step]:
        """A step in a shared function ran for this flow no more often than the step around it, `most`."""
        found = []
        for step in steps or ():
            count = 0 if most == 0 else self._count(step, outer)
            count = None if count and self._may_not_happen(step, steps or []) else count
            count = min(count, most) if count and most else count
            inner = None if step.kind == "loop" and count != 0 else most if count is None else count
            within, otherwise = (self.marked(one, step, inner) for one in (step.steps, step.otherwise))
            run = within[0].run if step.kind == "catch" and within else self._run(count)
            changes = {"run": run, "steps": within or None, "otherwise": otherwise or None}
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
        # Ruby has no count for a `rescue`, and Python's for an `except` includes errors of other classes.
        if step.kind == "catch" or not (step.file and step.line):
            return None
        files = self._files(step.file)
        lines = self._statement(step.file, step.line) if files else range(0)
        passes = _total([_passes(one, lines) for one in files])
        # That a line ran does not show that an arm on it did. A step with no place has its outer one's.
        return None if outer and (outer.file, outer.line) == (step.file, step.line) else passes

    def _may_not_happen(self, step: Step, siblings: list[Step]) -> bool:
        """That a library was called does not show that it failed."""
        if step.kind == "throw" and step.file and step.line:
            return not _RAISES.match(self._catalog.analysis.texts[step.file].line(step.line - 1))
        return step.kind == "respond" and (step.status or "") >= "400" and step is not siblings[-1]

    def _statement(self, path: str, line: int) -> range:
        """Return the lines from this one to the end of what starts on it."""
        text = self._catalog.analysis.texts[path]
        if path not in self._sources:
            self._sources[path] = Source(text.data, "ruby" if path.endswith(".rb") else "python")
        return range(line, text.line_of(self._sources[path].statement_end(text.line_start(line - 1))) + 2)

    @cached_property
    def _hot_from(self) -> int:
        totals: Counter[tuple[str, int]] = Counter()
        for path, file in (one for run in self._runs for one in run.items()):
            totals.update({(path, first): calls for first, _, calls in file.functions if calls})
        counts = sorted(totals.values(), reverse=True)
        return max(_FEWEST_HOT_CALLS, counts[len(counts) // _HOT_SHARE] // 2 if counts else 0)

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


def _passes(file: TracedFile, lines: range) -> int | None:
    function = _around(file, lines[0])
    if function is None:
        return file.lines.get(lines[0]) if file.loaded else 0
    first, _, calls = function
    # Any line of a statement may have its count, and Python counts the first again after each later one.
    own = [file.lines[one] for one in lines if one in file.lines]
    above = [file.lines[one] for one in range(first, lines[0]) if one in file.lines][-1:]
    # A decorator or a signature has no count. It may have refused every request before the call.
    return min(max(own or above), calls) if own or above else None
