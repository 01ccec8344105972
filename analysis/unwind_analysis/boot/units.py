"""The workspace's source files in their parsed form, kept for as long as their text stays the same."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, TypeVar, cast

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


class Units:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._units: dict[str, Unit | None] = {}
        self._listed: tuple[str, ...] = ()
        self._own_files: dict[str, list[str]] = {}
        # Answers that outlive a boot, which would otherwise go through every file again for each.
        self._searches: dict[Hashable, _Search] = {}
        self._of_listing: dict[Hashable, object] = {}

    def get(self, path: str) -> Unit | None:
        if path not in self._units:
            text = self.workspace.text(path)
            self._units[path] = parse_unit(path, text) if text else None
        return self._units[path]

    def forget(self, paths: set[str]) -> None:
        for search in self._searches.values():
            search.stale |= paths
        for path in paths:
            unit, text = self._units.get(path), self.workspace.text(path)
            if unit is None or text is None or unit.text.data != text.data:
                self._units.pop(path, None)

    def own_files(self, language: Language) -> list[str]:
        """Return the language's files, less the tests."""
        self._follow_listing()
        if language.name not in self._own_files:
            self._own_files[language.name] = [path for path in self._listed if is_own_file(language, path)]
        return self._own_files[language.name]

    def search(
        self,
        language: Language,
        poll: Callable[[], None],
        question: Callable[..., Answer],
        *arguments: Hashable,
    ) -> dict[str, Answer]:
        """Ask each of the language's own files, and return the answers that are true, by path."""
        key = (language.name, question, arguments)
        search = self._searches.pop(key, None) or _Search({}, set(self.own_files(language)))
        self._searches[key] = search
        if len(self._searches) > MAX_KEPT_SEARCHES:
            del self._searches[next(iter(self._searches))]
        own = set(self.own_files(language)) if search.stale else set()
        for path in sorted(search.stale):
            poll()
            search.found.pop(path, None)
            unit = self.get(path) if path in own else None
            if unit and (answer := ask(unit, question, *arguments)):
                search.found[path] = answer
            search.stale.remove(path)
        return dict(sorted(search.found.items()))

    def of_listing(self, question: Callable[..., Answer], *arguments: Hashable) -> Answer:
        """Answer a question about which files exist, once for each listing."""
        self._follow_listing()
        if (question, arguments) not in self._of_listing:
            self._of_listing[question, arguments] = question(self.workspace, *arguments)
        return cast(Answer, self._of_listing[question, arguments])

    def _follow_listing(self) -> None:
        if self._listed is not self.workspace.paths:
            self._listed, self._own_files, self._of_listing = self.workspace.paths, {}, {}


def is_own_file(language: Language, path: str) -> bool:
    return path.endswith(language.grammar.suffixes) and not is_test(path)


def ask(unit: Unit, question: Callable[..., Answer], *arguments: Hashable) -> Answer:
    """Answer a question about one version of a file, once."""
    key = (question, arguments)
    if key not in unit.answers:
        unit.answers[key] = question(unit, *arguments)
    return cast(Answer, unit.answers[key])
