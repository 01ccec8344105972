"""Everything that one boot asked of the workspace, with the answers.

Asking the same questions again tells whether the boot's result still holds. There are three kinds: about one
file's text, about which files exist, and searches through the language's files in the boot's region.
"""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Hashable
from itertools import islice
from typing import Any, TypeVar

from unwind_analysis import ir
from unwind_analysis.boot.regions import EVERYWHERE, Region
from unwind_analysis.boot.units import Units, ask, is_own_file
from unwind_analysis.languages import Language
from unwind_analysis.syntax import Unit
from unwind_analysis.text import with_line_feeds
from unwind_analysis.workspace import Workspace
from unwind_analysis.workspace.listing import is_test

Answer = TypeVar("Answer")
_Question = tuple[Callable[..., Any], tuple[Hashable, ...]]


class Reads:
    def __init__(
        self, units: Units, language: Language, poll: Callable[[], None], region: Region = EVERYWHERE
    ) -> None:
        self.region = region
        self._units = units
        self._language = language
        self._poll = poll
        self._listed = units.workspace.paths
        self._of_files: defaultdict[str, dict[_Question, object]] = defaultdict(dict)
        self._data: dict[str, bytes | None] = {}
        self._of_listing: dict[_Question, Any] = {}
        self._of_paths: dict[tuple[Region, Callable[..., Any], Hashable], tuple[str, ...]] = {}
        self._relied_on: set[str] = set()
        self._searches: dict[_Question, dict[str, Any]] = {}

    def still_hold(self, changed: set[str]) -> bool:
        workspace = self._units.workspace
        if self._listed is not workspace.paths:
            if any(ask(workspace, *given) != answer for (ask, given), answer in self._of_listing.items()):
                return False
            if any(self._units.of_paths(*asked) != answer for asked, answer in self._of_paths.items()):
                return False
            self._listed = workspace.paths
        return all(map(self._holds_for, changed))

    @property
    def root_name(self) -> str:
        return os.fsencode(self._units.workspace.root.name).decode(errors="replace")

    @property
    def relied_on(self) -> set[str]:
        """The files whose code was read, and the files and folders that were said to matter."""
        return self._relied_on.union(self._of_files)

    def rely_on(self, path: str) -> None:
        self._relied_on.add(path)

    def sees(self, path: str) -> bool:
        return self.region.sees(path)

    def body(self, path: str, key: ir.BodyKey) -> ir.Body | None:
        if not key:
            self._poll()
        return self.of_file(path, Unit.body, key)

    def is_unused(self, path: str, name: str) -> bool:
        return self.of_file(path, count_mentions, name) == 1

    def skim(self, path: str, question: Callable[[bytes], Answer]) -> Answer | None:
        return self.of_file(path, _skim, question)

    def mentioning(self, word: str) -> tuple[str, ...]:
        return tuple(self.search(_mentions, word))

    def has_own_files(self) -> bool:
        return self._ask_listing(_has_own_files, self._language)

    def is_file(self, path: str) -> bool:
        return self._ask_listing(Workspace.is_file, path)

    def entries(self, folder: str) -> tuple[str, ...] | None:
        return self._ask_listing(Workspace.entries, folder)

    def is_folder(self, folder: str) -> bool:
        return self._ask_listing(_is_folder, folder)

    def named(self, *names: str) -> tuple[str, ...]:
        return self._ask_paths(self.region, _named, names)

    def named_anywhere(self, *names: str) -> tuple[str, ...]:
        return self._ask_paths(EVERYWHERE, _named, names)

    def ending(self, suffix: str) -> tuple[str, ...]:
        """Return the files, outside tests, whose name ends so."""
        return self._ask_paths(self.region, _ending, suffix)

    def data(self, path: str) -> bytes | None:
        self._data[path] = _data(self._units.workspace, path)
        return self._data[path]

    def of_file(self, path: str, question: Callable[..., Answer], *arguments: Hashable) -> Answer | None:
        unit = self._units.get(path)
        answer = ask(unit, question, *arguments) if unit else None
        self._of_files[path][question, arguments] = answer
        return answer

    def search(self, question: Callable[..., Answer], *arguments: Hashable) -> dict[str, Answer]:
        """Ask each of the language's files, tests aside, and return the answers that are true."""
        if (question, arguments) not in self._searches:
            found = self._units.search(self._language, self._poll, question, *arguments, region=self.region)
            self._searches[question, arguments] = found
        return self._searches[question, arguments]

    def _ask_listing(self, question: Callable[..., Answer], *arguments: Hashable) -> Answer:
        if (question, arguments) not in self._of_listing:
            self._of_listing[question, arguments] = question(self._units.workspace, *arguments)
        answer: Answer = self._of_listing[question, arguments]
        return answer

    def _ask_paths(
        self, region: Region, question: Callable[..., tuple[str, ...]], argument: Hashable
    ) -> tuple[str, ...]:
        if (asked := (region, question, argument)) not in self._of_paths:
            self._of_paths[asked] = self._units.of_paths(*asked)
        return self._of_paths[asked]

    def _searches_through(self, path: str) -> bool:
        return self.region.sees(path) and is_own_file(self._language, path)

    def _holds_for(self, path: str) -> bool:
        if path in self._data and self._data[path] != _data(self._units.workspace, path):
            return False
        asked = dict(self._of_files.get(path, {}))
        searched = self._searches if self._searches_through(path) else {}
        unit = self._units.get(path) if asked or searched else None
        for (question, arguments), answer in asked.items():
            if (ask(unit, question, *arguments) if unit else None) != answer:
                return False
        return all(
            ((unit and ask(unit, question, *arguments)) or None) == found.get(path)
            for (question, arguments), found in searched.items()
        )


def count_mentions(unit: Unit, name: str) -> int:
    """Count a name up to two, so that further uses of it change no answer. Comment lines do not count."""
    text, comment = unit.text, unit.grammar.line_comment
    lines = (text.line(text.line_of(offset)) for offset in unit.find_word(name))
    return len(list(islice((line for line in lines if not line.lstrip().startswith(comment)), 2)))


def matches(unit: Unit, pattern: re.Pattern[bytes]) -> bool:
    return pattern.search(unit.text.data) is not None


def _skim(unit: Unit, question: Callable[[bytes], Answer]) -> Answer:
    return question(unit.text.data)


def _mentions(unit: Unit, word: str) -> bool:
    return bool(unit.find_word(word, limit=1))


def _data(workspace: Workspace, path: str) -> bytes | None:
    """Its readers look for the start of a line with patterns, which know only the line feed."""
    text = workspace.text(path)
    return with_line_feeds(text.data) if text else None


def _has_own_files(workspace: Workspace, language: Language) -> bool:
    return any(is_own_file(language, path) for path in workspace.paths)


def _is_folder(workspace: Workspace, folder: str) -> bool:
    return workspace.entries(folder) is not None


def _ending(paths: tuple[str, ...], suffix: str) -> tuple[str, ...]:
    return tuple(path for path in paths if path.endswith(suffix) and not is_test(path))


def _named(paths: tuple[str, ...], names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(p for p in paths if posixpath.basename(p).startswith(names) and not is_test(p))
