"""The workspace's source files in their parsed form, kept for as long as their text stays the same."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

from unwind_analysis.boot.regions import EVERYWHERE, Region
from unwind_analysis.languages import Language, parse_unit
from unwind_analysis.limits import MAX_KEPT_SEARCHES
from unwind_analysis.syntax import Unit
from unwind_analysis.workspace import Workspace
from unwind_analysis.workspace.listing import is_test

Answer = TypeVar("Answer")


@dataclass
class _Search:
    found: dict[str, Any]
    stale: set[str]


@dataclass
class _Answers:
    """What outlives a region's boot, which would otherwise go through every file again for each."""

    listed: tuple[str, ...] = ()
    searches: dict[Hashable, _Search] = field(default_factory=dict)
    of_listing: dict[Hashable, object] = field(default_factory=dict)


class Units:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._units: dict[str, Unit | None] = {}
        self._answers: WeakKeyDictionary[Region, _Answers] = WeakKeyDictionary()

    def get(self, path: str) -> Unit | None:
        if path not in self._units:
            text = self.workspace.text(path)
            self._units[path] = parse_unit(path, text) if text else None
        return self._units[path]

    def forget(self, paths: set[str]) -> None:
        for region, answers in self._answers.items():
            seen = set(filter(region.sees, paths))
            for search in answers.searches.values() if seen else ():
                search.stale |= seen
        for path in paths:
            unit, text = self._units.get(path), self.workspace.text(path)
            if unit is None or text is None or unit.text.data != text.data:
                self._units.pop(path, None)
                if unit and path in self.workspace.open_paths and (edited := self.get(path)):
                    edited.follow(unit)

    def own_files(self, language: Language, region: Region = EVERYWHERE) -> list[str]:
        """Return the language's files, less the tests."""
        known = self._of(region).of_listing
        if language.name not in known:
            known[language.name] = [path for path in self.paths(region) if is_own_file(language, path)]
        return cast(list[str], known[language.name])

    def paths(self, region: Region) -> tuple[str, ...]:
        known = self._of(region).of_listing
        if None not in known:
            known[None] = tuple(filter(region.sees, self.workspace.paths))
        return cast(tuple[str, ...], known[None])

    def search(
        self,
        language: Language,
        poll: Callable[[], None],
        question: Callable[..., Answer],
        *arguments: Hashable,
        region: Region = EVERYWHERE,
    ) -> dict[str, Answer]:
        """Ask each of the language's own files, and return the answers that are true, by path."""
        key, searches = (language.name, question, arguments), self._of(region).searches
        search = searches.pop(key, None) or _Search({}, set(self.own_files(language, region)))
        searches[key] = search
        if len(searches) > MAX_KEPT_SEARCHES:
            del searches[next(iter(searches))]
        own = set(self.own_files(language, region)) if search.stale else set()
        for path in sorted(search.stale):
            poll()
            search.found.pop(path, None)
            unit = self.get(path) if path in own else None
            if unit and (answer := ask(unit, question, *arguments)):
                search.found[path] = answer
            search.stale.remove(path)
        return dict(sorted(search.found.items()))

    def of_paths(self, region: Region, question: Callable[..., Answer], *arguments: Hashable) -> Answer:
        """Answer a question about the paths of a region's files, once for each listing."""
        known = self._of(region).of_listing
        if (question, arguments) not in known:
            known[question, arguments] = question(self.paths(region), *arguments)
        return cast(Answer, known[question, arguments])

    def _of(self, region: Region) -> _Answers:
        answers = self._answers.get(region) or self._answers.setdefault(region, _Answers())
        if answers.listed is not self.workspace.paths:
            answers.listed, answers.of_listing = self.workspace.paths, {}
        return answers


def is_own_file(language: Language, path: str) -> bool:
    return path.endswith(language.grammar.suffixes) and not is_test(path)


def ask(unit: Unit, question: Callable[..., Answer], *arguments: Hashable) -> Answer:
    """Answer a question about one version of a file, once."""
    key = (question, arguments)
    if key not in unit.answers:
        unit.answers[key] = question(unit, *arguments)
    return cast(Answer, unit.answers[key])
