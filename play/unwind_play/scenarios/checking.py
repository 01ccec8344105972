"""Read a project's scenarios as an editor has them: with all of their faults, and on past each."""

import difflib
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from unwind_analysis.facts import Diagnostic, Related
from unwind_analysis.saved.finding import is_inside
from unwind_analysis.saved.reading import Saved, SavedError, read_saved, read_saved_file
from unwind_analysis.scan import Scan
from unwind_analysis.text import Span, Text
from unwind_model.scenarios import Settings
from unwind_model.spec import Endpoint, Entity
from unwind_play.design.selecting import served_or_same, with_id
from unwind_play.scenario_homes import Home
from unwind_play.scenarios.files import (
    Entry,
    ScenarioError,
    Suite,
    files_in,
    is_read,
    is_settings,
    parse_settings,
    read_text,
    scenarios_in,
)

INVALID = "invalid-scenario"

# Each suggestion compares an id with all of the Spec's.
_MOST_SUGGESTIONS = 20

SpecNode = Endpoint | Entity | dict[str, Any]


class Parsed(NamedTuple):
    text: Text
    entries: list[Entry]
    errors: list[ScenarioError]
    settings: Settings | None = None


@dataclass(frozen=True)
class Checked:
    """A file's path is the scan's or, if the scan lacks it, absolute. `unread` says why any is left out."""

    home: Home
    files: dict[str, Parsed]
    unread: list[str]
    saved: Saved | None

    @cached_property
    def entries(self) -> dict[str, Entry]:
        found: dict[str, Entry] = {}
        for entry in (one for file in self.files.values() for one in file.entries):
            found.setdefault(entry.scenario.id, entry)
        return found

    @cached_property
    def suite(self) -> Suite:
        given = [one.settings for one in self.files.values() if one.settings]
        return Suite(self.home.scenarios, given[-1] if given else Settings(), list(self.entries.values()))

    @property
    def nodes(self) -> Mapping[str, SpecNode]:
        """The Spec's, also by their former ids."""
        return _nodes_of(self.saved) if self.saved else {}

    @cached_property
    def diagnostics(self) -> list[Diagnostic]:
        return [*self._faults(), *self._unknown_nodes()]

    def _faults(self) -> Iterator[Diagnostic]:
        for path, file in self.files.items():
            for error in file.errors:
                message = f"{error.cause[:1].upper()}{error.cause[1:]}" if _is_prose(error) else error.cause
                ending = "" if message.endswith(("?", ".")) else "."
                yield Diagnostic(INVALID, "error", message + ending, error.span or Span(path, 0, 0))
            for entry in file.entries:
                if (first := self.entries[entry.scenario.id]) is not entry:
                    message = f"The id {entry.scenario.id} is taken by an earlier scenario."
                    related = (Related(first.span("id"), "The earlier one"),)
                    yield Diagnostic(INVALID, "error", message, entry.span("id"), related=related)

    def _unknown_nodes(self) -> Iterator[Diagnostic]:
        """With no Spec, no id is known to be wrong."""
        nodes, hints = self.nodes, dict[str, str]()
        for entry in self.entries.values() if nodes else ():
            for position, name in enumerate(entry.scenario.covers):
                if name in nodes:
                    continue
                if name not in hints and len(hints) < _MOST_SUGGESTIONS:
                    hints[name] = _hint(self.saved, name)
                message = f"The Spec has no {name}.{hints.get(name, '')}"
                span = entry.span("covers", position)
                yield Diagnostic("unknown-node", "warning", message, span, subject=name)


@dataclass
class Checker:
    """It parses a file again only when its text has changed."""

    home: Home
    _parsed: dict[str, Parsed] = field(default_factory=dict)
    _from_disk: dict[Path, tuple[object, Any]] = field(default_factory=dict)

    def check(
        self, scan: Scan, buffers: Mapping[Path, Text] | None = None, pause: Callable[[], None] = lambda: None
    ) -> Checked:
        """`buffers` stand in for files that the scan lacks. `pause` is called before each file."""
        folder, files, unread = self.home.scenarios, {}, []
        start = _path_in(scan, folder)
        scanned = {scan.root / path: path for path in scan.texts if start and path.startswith(f"{start}/")}
        opened = {file: text for file, text in (buffers or {}).items() if file.is_relative_to(folder)}
        known = (one for one in (*scanned, *opened) if is_read(one.relative_to(folder)))
        for file in sorted({*files_in(folder), *known}):
            pause()
            try:
                path = scanned.get(file, file.as_posix())
                text = scan.texts.get(path) or opened.get(file) or self._read(file, read_text, folder)
                files[path] = self.parsed(path, text, file)
            except ScenarioError as error:
                unread.append(str(error))
        self._parsed = dict(files)
        return Checked(self.home, files, unread, self._saved(scan))

    def parsed(self, path: str, text: Text, file: Path) -> Parsed:
        known = self._parsed.get(path)
        if known is None or known.text.data != text.data:
            known = self._parsed[path] = _parse(path, text, is_settings(file, self.home.scenarios))
        return known

    def _saved(self, scan: Scan) -> Saved | None:
        """A Spec that cannot be read is reported by what compares the code with it."""
        file, path = self.home.spec, _path_in(scan, self.home.spec)
        with suppress(SavedError):
            if path in scan.texts:
                return read_saved(path, scan.texts[path])
            if os.path.isfile(file) and (self.home.is_target or is_inside(file, scan.root)):
                found: Saved = self._read(file, read_saved_file, file.as_posix())
                return found
        return None

    def _read(self, file: Path, read: Callable[[Path, Any], Any], detail: object) -> Any:
        stamp, known = stamp_of(file), self._from_disk.get(file)
        if known is None or known[0] != stamp:
            known = self._from_disk[file] = stamp, read(file, detail)
        return known[1]


def stamp_of(file: Path) -> tuple[int, ...]:
    try:
        status = file.stat()
    except OSError:
        return ()
    return status.st_ino, status.st_mtime_ns, status.st_size


def id_of(node: SpecNode) -> str:
    return str(node["id"]) if isinstance(node, dict) else node.id


def _path_in(scan: Scan, file: Path) -> str:
    return file.relative_to(scan.root).as_posix() if file.is_relative_to(scan.root) else ""


def _parse(path: str, text: Text, has_settings: bool) -> Parsed:
    try:
        if has_settings:
            return Parsed(text, [], [], parse_settings(path, text))
        found = list(scenarios_in(path, text))
    except ScenarioError as error:
        return Parsed(text, [], [error])
    errors = [one for one in found if isinstance(one, ScenarioError)]
    return Parsed(text, [one for one in found if isinstance(one, Entry)], errors)


def _is_prose(error: ScenarioError) -> bool:
    """Other causes start with a key, which keeps its spelling."""
    return error.cause.startswith(("it ", "its ", "the ", "a ", "this ", "no "))


@lru_cache(maxsize=2)
def _nodes_of(saved: Saved) -> dict[str, SpecNode]:
    spec = served_or_same(saved.spec)
    listed: list[SpecNode] = [*spec.endpoints, *spec.entities, *map(with_id, spec.operations)]
    former = ((one, one.get("aliases") if isinstance(one, dict) else one.aliases) for one in listed)
    aliases = {str(name): one for one, names in former if isinstance(names, list) for name in names}
    return aliases | {id_of(one): one for one in listed}


@lru_cache(maxsize=_MOST_SUGGESTIONS)
def _hint(saved: Saved, name: str) -> str:
    """An id whose file is wrong or left out still ends as the right one does."""
    ids = list(dict.fromkeys(map(id_of, _nodes_of(saved).values())))
    alike = [one for one in ids if one.endswith(f":{name.split(':', 2)[-1]}")]
    near = alike if len(alike) == 1 else difflib.get_close_matches(name, ids, 1, 0.9)
    return "".join(f" Did you mean {one}?" for one in near)
