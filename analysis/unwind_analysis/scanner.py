"""Keep a workspace's routes up to date. It imports nothing of payloads or drift, so `scan` starts fast."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from unwind_analysis.boot import Boot
from unwind_analysis.boot.boots import Boots
from unwind_analysis.boot.units import Units, is_own_file
from unwind_analysis.checks.damage import is_damaged
from unwind_analysis.config import CONFIG_FILE, Config, read_config
from unwind_analysis.facts import Routing
from unwind_analysis.languages import LANGUAGES, SOURCE_SUFFIXES, Language, language_of
from unwind_analysis.opaque import OpaqueIndex
from unwind_analysis.routings import Routings
from unwind_analysis.scan import Scan
from unwind_analysis.text import Text
from unwind_analysis.workspace import Workspace

if TYPE_CHECKING:
    from unwind_model.spec import Tier


class FileState(NamedTuple):
    path: str
    tier: Tier
    problems: list[str]


def workspace_at(root: Path) -> Workspace:
    return Workspace(root, SOURCE_SUFFIXES + OpaqueIndex.suffixes)


class Scanner:
    """Change `workspace`, then call `scan`. Only what the changes touch is worked out again."""

    def __init__(self, root: Path) -> None:
        self.workspace = workspace_at(root)
        # Counts `attempts` at a boot, completed `boots` that found a framework, and their `steps`.
        self.work: Counter[str] = Counter()
        self.units = Units(self.workspace)
        self.boots: dict[str, list[Boot]] = {}
        # The paths whose changes the scans have taken in. Whoever follows the scans empties it.
        self.scanned_changes: set[str] = set()
        self._opaque = OpaqueIndex(self.workspace.text, self.units.get)
        self._config = Config()
        self._keepers: dict[str, Boots] = {}
        self._routings = Routings(self.units)
        self._located = self._routing = Routing()
        # The syntax errors of the files that start-up ran, and the files whose errors may have cost a route.
        self._errors: dict[str, int] = {}
        self._damaged: set[str] = set()
        self._texts: dict[str, Text] = {}
        self._problems: dict[str, str] = {}
        # Changes stay here until a scan completes, so that a cancelled one loses none.
        self._changed: set[str] = set()

    def read(self) -> None:
        """Read the files that have changed. `scan` does so too."""
        self._take_changes()
        self._read_config()

    def scan(self, is_cancelled: Callable[[], bool], report: Callable[[str], None]) -> Scan:
        """Routes that are as they were keep their `Routing`. It raises `CancelledError` if told to."""
        report("Reading files")
        self.read()
        self._boot(is_cancelled, report)
        boots = [result for own in self.boots.values() for result in own]
        located = self._routings.locate(boots, self._changed, self._config)
        opaque = self._opaque.update(self._changed)
        if located is not self._located or opaque != self._routing.opaque:
            self._located, self._routing = located, replace(located, opaque=opaque)
        self.scanned_changes |= self._changed
        self._changed = set()
        spent = {path: problem for result in boots for path, problem in result.problems.items()}
        return Scan(
            self.workspace.root,
            dict(self._texts),
            self._routing,
            self.workspace.listing_problems | self._problems | spent,
            dict(self._errors),
            tuple(sorted({*spent, *self._damaged, *[CONFIG_FILE] * bool(self._config.fault)})),
            self._config,
        )

    def files(self, scan: Scan, sound: Iterable[str] = ()) -> list[FileState]:
        """Return each source file with the tier it reached, and each other file that has a problem.

        The files that are known to be `sound` need not be parsed for their syntax errors.
        """
        paths = {path for path in self.workspace.paths if language_of(path)} | scan.problems.keys()
        known = set(sound)
        return [self._file(path, scan, is_sound=path in known) for path in sorted(paths)]

    def sound_files(self, language: Language) -> list[str]:
        """Return the language's own files that have no syntax error."""
        units = map(self.units.get, self.units.own_files(language))
        return [unit.path for unit in units if unit and not unit.errors]

    def is_served_in(self, language: Language) -> bool:
        return any(result.frameworks for result in self.boots[language.name])

    def _file(self, path: str, scan: Scan, *, is_sound: bool) -> FileState:
        problems = [scan.problems[path]] if path in scan.problems else []
        language, unit = language_of(path), self.units.get(path)
        tier: Tier = "listed" if path in scan.texts else "skipped"
        if language and unit:
            is_evaluated = self._is_evaluated(language, path)
            if is_evaluated or self._searching(language, path):
                tier = "evaluated" if is_evaluated else "parsed"
                lines = [] if is_sound else [scan.line(error) for error in unit.errors[:1]]
                problems += [f"has a syntax error at line {line}" for line in lines]
        return FileState(path, tier, problems)

    def _boot(self, is_cancelled: Callable[[], bool], report: Callable[[str], None]) -> None:
        boots, touched = {}, set(self._changed)
        for language in LANGUAGES:
            name = language.name
            if name not in self._keepers:
                self._keepers[name] = Boots(self.units, language, self._config, self.work)
            boots[name] = self._keepers[name].update(self._changed, is_cancelled, report)
            for result in set(boots[name]).symmetric_difference(self.boots.get(name, ())):
                touched.update(result.evaluated, self.units.own_files(language, result.reads.region))
        self.boots = boots
        self._count_errors(touched)

    def _read_config(self) -> None:
        known, self._config = self._config, read_config(self._texts.get(CONFIG_FILE), self.workspace.exists)
        if known != self._config:
            self._keepers.clear()
        if known.ignore != self._config.ignore:
            self.workspace.ignore(self._config.ignored)
            self._take_changes()

    def _take_changes(self) -> None:
        changes = self.workspace.take_changes()
        self._changed |= changes
        self.units.forget(changes)
        for path in changes:
            text, problem = self.workspace.content(path)
            self._texts.pop(path, None)
            self._problems.pop(path, None)
            if text:
                self._texts[path] = text
            if problem:
                self._problems[path] = problem

    def _count_errors(self, paths: set[str]) -> None:
        for path in paths:
            self._errors.pop(path, None)
            self._damaged.discard(path)
            if not ((language := language_of(path)) and path in self._texts):
                continue
            if self._is_evaluated(language, path) and (unit := self.units.get(path)) and unit.errors:
                self._errors[path] = len(unit.errors)
            for result in self._searching(language, path):
                if (unit := self.units.get(path)) and is_damaged(unit, result):
                    self._damaged.add(path)

    def _is_evaluated(self, language: Language, path: str) -> bool:
        return any(path in result.evaluated for result in self.boots[language.name])

    def _searching(self, language: Language, path: str) -> list[Boot]:
        """Return the boots that looked for registrations in a file."""
        boots = self.boots[language.name] if is_own_file(language, path) else []
        return [result for result in boots if result.frameworks and result.reads.sees(path)]
