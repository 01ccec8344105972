"""The workspace's source files in their parsed form, kept for as long as their text stays the same."""

from collections.abc import Callable, Hashable
from typing import TypeVar, cast

from unwind_analysis.languages import Language, parse_unit
from unwind_analysis.syntax import Unit
from unwind_analysis.workspace import Workspace
from unwind_analysis.workspace.listing import is_test

Answer = TypeVar("Answer")


class Units:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._units: dict[str, Unit | None] = {}
        self._listed: tuple[str, ...] = ()
        self._own_files: dict[str, list[str]] = {}

    def get(self, path: str) -> Unit | None:
        if path not in self._units:
            text = self.workspace.text(path)
            self._units[path] = parse_unit(path, text) if text else None
        return self._units[path]

    def forget(self, paths: set[str]) -> None:
        for path in paths:
            unit, text = self._units.get(path), self.workspace.text(path)
            if unit is None or text is None or unit.text.data != text.data:
                self._units.pop(path, None)

    def own_files(self, language: Language) -> list[str]:
        """Return the language's files, less the tests."""
        if self._listed is not self.workspace.paths:
            self._listed, self._own_files = self.workspace.paths, {}
        if language.name not in self._own_files:
            self._own_files[language.name] = [path for path in self._listed if is_own_file(language, path)]
        return self._own_files[language.name]


def is_own_file(language: Language, path: str) -> bool:
    return path.endswith(language.grammar.suffixes) and not is_test(path)


def ask(unit: Unit, question: Callable[..., Answer], *arguments: Hashable) -> Answer:
    """Answer a question about one version of a file, once."""
    key = (question, arguments)
    if key not in unit.answers:
        unit.answers[key] = question(unit, *arguments)
    return cast(Answer, unit.answers[key])
