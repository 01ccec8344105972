"""The baseline: findings that a project has accepted, named without line numbers.

An entry with a reason was ignored on purpose. One without was inherited, and `unwind check` wrote it.
`docs/diagnostics.md` describes the format.
"""

import json
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from unwind_analysis.config import BASELINE_FILE
from unwind_analysis.drift.tree import DOCUMENT_SUFFIXES, TreeError, parse_tree
from unwind_analysis.facts import Diagnostic
from unwind_analysis.text import Span, Text

VERSION = 1

_KEY_TYPES = {"code": str, "subject": str, "file": str, "breaks": bool, "reason": str}
_REQUIRED_KEYS = ("code", "subject")
# Every keystroke makes a new analysis, which mostly has the same baseline.
_REMEMBERED_FILES = 8


class Entry(NamedTuple):
    """Without a `file` it holds everywhere. With `breaks` false it ends once the finding breaks clients."""

    code: str
    subject: str
    file: str | None = None
    breaks: bool | None = None
    reason: str | None = None

    def to_json(self) -> str:
        return json.dumps({k: v for k, v in self._asdict().items() if v is not None}, ensure_ascii=False)


@dataclass(frozen=True)
class Baseline:
    """One with a `fault` has no entries."""

    entries: tuple[Entry, ...] = ()
    fault: tuple[Span, str] | None = None

    def covering(self, diagnostic: Diagnostic, files: Container[str]) -> list[Entry]:
        """An entry whose file is not among `files` follows its finding, as the file may have been renamed."""
        own = entry_of(diagnostic)
        return [
            entry
            for entry in self._by_name.get((own.code, own.subject), ())
            if (entry.file is None or entry.file == own.file or entry.file not in files)
            and not (entry.breaks is False and diagnostic.breaks)
            and can_be_ignored(diagnostic)
        ]

    @cached_property
    def _by_name(self) -> dict[tuple[str, str], list[Entry]]:
        named = defaultdict(list)
        for entry in self.entries:
            named[entry.code, entry.subject].append(entry)
        return named


def read_baseline(texts: Mapping[str, Text]) -> Baseline:
    return _parse(texts[BASELINE_FILE]) if BASELINE_FILE in texts else Baseline()


def check_baseline(baseline: Baseline) -> Iterator[Diagnostic]:
    if baseline.fault:
        span, problem = baseline.fault
        yield Diagnostic("invalid-baseline", "warning", f"{BASELINE_FILE} is not used: {problem}.", span)


def can_be_ignored(diagnostic: Diagnostic) -> bool:
    """A file that cannot be read hides other findings, so it has to be mended. A rating is a fact."""
    return not (diagnostic.code.startswith("invalid-") or diagnostic.code.endswith("-node"))


def entry_of(diagnostic: Diagnostic) -> Entry:
    """Drift is filed under its document, which tells services apart and stays when a handler moves."""
    paths = (diagnostic.span.path, *(one.span.path for one in diagnostic.related))
    file = next((path for path in paths if path.endswith(DOCUMENT_SUFFIXES)), paths[0])
    return Entry(diagnostic.code, diagnostic.subject or diagnostic.message, file, diagnostic.breaks)


def baseline_text(entries: Iterable[Entry], newline: str = "\n") -> str:
    """Sort the entries and give each a line, so that branches merge well."""
    ordered = sorted(set(entries), key=lambda one: (one.file or "", one.subject, one.code, one.to_json()))
    listed = ",".join(f"\n    {entry.to_json()}" for entry in ordered) + "\n  " * bool(ordered)
    return f'{{\n  "version": {VERSION},\n  "findings": [{listed}]\n}}\n'.replace("\n", newline)


@lru_cache(_REMEMBERED_FILES)
def _parse(text: Text) -> Baseline:
    source = text.data.decode(errors="replace")
    if not source.strip("\ufeff \t\r\n"):
        return Baseline()
    try:
        data = json.loads(source.removeprefix("\ufeff"))
    except json.JSONDecodeError as error:
        offset = len(source[: error.pos].encode())
        is_unmerged = text.line(text.line_of(offset)).startswith("<<<<<<<")
        cause = "it has a merge conflict" if is_unmerged else f"it is not valid JSON: {error.msg}"
        return _faulty(text, offset, cause)
    except (RecursionError, ValueError):
        return _faulty(text, 0, "it is nested too deeply, or has a number that is too long")
    if problem := _problem_of_file(data):
        return _faulty(text, 0, problem)
    for index, one in enumerate(data["findings"]):
        if problem := _problem_of_entry(one):
            return _faulty(text, _offset_of_entry(text, index), problem)
    return Baseline(tuple(Entry(**one) for one in data["findings"]))


def _problem_of_file(data: Any) -> str | None:
    version = data.get("version") if isinstance(data, dict) else None
    if isinstance(version, int) and version > VERSION:
        return f"its version is {version}, which needs a later Unwind"
    if version != VERSION or not isinstance(data.get("findings"), list):
        return f'it must be an object with "version": {VERSION} and a list of "findings"'
    return _unknown_key(data, ("version", "findings"))


def _problem_of_entry(entry: Any) -> str | None:
    if not isinstance(entry, dict):
        return "each of the findings must be an object"
    problems = [_unknown_key(entry, tuple(_KEY_TYPES))]
    for key, kind in _KEY_TYPES.items():
        value = entry.get(key)
        if not isinstance(value, kind) and (value is not None or key in _REQUIRED_KEYS):
            problems.append(f"this entry needs {'a string' if kind is str else 'true or false'} as `{key}`")
    return next(filter(None, problems), None)


def _unknown_key(data: dict[str, Any], known: tuple[str, ...]) -> str | None:
    """Such a key is refused, since writing the file again would lose it."""
    for key in data:
        if key not in known:
            meant = " or ".join(f"`{one}`" for one in get_close_matches(key, known, 1) or known)
            return f"`{key}` is not a key here; use {meant}"
    return None


def _offset_of_entry(text: Text, index: int) -> int:
    try:
        tree = parse_tree(BASELINE_FILE, text)
    except TreeError:
        return 0
    listed = tree.root.get("findings")
    return tree.offset(listed.items[index].start) if listed and index < len(listed.items) else 0


def _faulty(text: Text, offset: int, problem: str) -> Baseline:
    line = text.line_of(offset)
    return Baseline(fault=(Span(BASELINE_FILE, text.line_start(line), text.line_end(line)), problem))
