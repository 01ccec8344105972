"""A workspace under analysis. One thread at a time may use a `Project`; what it returns, any may."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from unwind_analysis.analysis import Analysis
from unwind_analysis.boot import Boot
from unwind_analysis.boot.boots import Boots
from unwind_analysis.boot.units import Units, is_own_file
from unwind_analysis.catalog import Catalog
from unwind_analysis.checks.damage import is_damaged
from unwind_analysis.compile import compile_spec
from unwind_analysis.config import CONFIG_FILE, Config, read_config
from unwind_analysis.details import Details
from unwind_analysis.drift.compare import Drift, compare
from unwind_analysis.drift.documents import Document, Documents
from unwind_analysis.facts import Opaque, Routing
from unwind_analysis.languages import LANGUAGES, SOURCE_SUFFIXES, Language, language_of
from unwind_analysis.opaque import OpaqueIndex
from unwind_analysis.routings import Routings
from unwind_analysis.saved.reading import saved_path
from unwind_analysis.text import Text
from unwind_analysis.workspace import Workspace
from unwind_model.spec import SourceFile, Spec, Tier


def workspace_at(root: Path) -> Workspace:
    return Workspace(root, SOURCE_SUFFIXES + OpaqueIndex.suffixes)


class Project:
    """Change `workspace`, then call `analyse`. Only what the changes touch is worked out again."""

    def __init__(self, root: Path) -> None:
        self.workspace = workspace_at(root)
        # Counts `attempts` at a boot, completed `boots` that found a framework, and their `steps`.
        self.work: Counter[str] = Counter()
        self._units = Units(self.workspace)
        # It answers for the latest analysis, and counts the `contracts` and the `machines` that it makes.
        self.details = Details(self._units, self.work)
        self._documents = Documents(self.workspace)
        self._opaque = OpaqueIndex(self.workspace.text, self._units.get)
        self._config = Config()
        self._keepers: dict[str, Boots] = {}
        self._boots: dict[str, list[Boot]] = {}
        self._routings = Routings(self._units)
        self._compared: tuple[Routing, tuple[Opaque, ...], list[Document], Drift] | None = None
        # The syntax errors of the files that start-up ran, and the files whose errors may have cost a route.
        self._errors: dict[str, int] = {}
        self._damaged: set[str] = set()
        self._texts: dict[str, Text] = {}
        self._problems: dict[str, str] = {}
        # Changes stay here until an analysis completes, so that a cancelled one loses none.
        self._changed: set[str] = set()

    def analyse(
        self, is_cancelled: Callable[[], bool] = lambda: False, report: Callable[[str], None] = lambda _: None
    ) -> Analysis:
        """Bring the analysis up to date. It raises `CancelledError` once `is_cancelled` says so."""
        report("Reading files")
        self._take_changes()
        self._read_config()
        self._boot(is_cancelled, report)
        boots = [result for own in self._boots.values() for result in own]
        routing = self._routings.locate(boots, self._changed, self._config)
        report("Comparing with OpenAPI documents")
        routing, drift = self._compare(routing)
        self.details.update(self._boots, self._changed)
        self._changed = set()
        spent = {path: problem for result in boots for path, problem in result.problems.items()}
        problems = self.workspace.listing_problems | self._problems | spent
        gaps = tuple(sorted({*spent, *self._damaged, *[CONFIG_FILE] * bool(self._config.fault)}))
        texts = dict(self._texts)
        return Analysis(
            self.workspace.root,
            texts,
            routing,
            drift,
            problems,
            dict(self._errors),
            gaps,
            self._config,
            saved_path(texts),
        )

    def errors_in_buffers(self) -> dict[str, int]:
        """Count the syntax errors of each open file that has any."""
        units = map(self._units.get, self.workspace.open_paths)
        return {unit.path: len(unit.errors) for unit in units if unit and unit.errors}

    def spec(self) -> Spec:
        analysis = self.analyse()
        return compile_spec(Catalog(analysis, self.details), self.files(analysis))

    def files(self, analysis: Analysis) -> list[SourceFile]:
        """Return each source file with the tier it reached, and each other file that has a problem."""
        paths = {path for path in self.workspace.paths if language_of(path)} | analysis.problems.keys()
        return [self._file(path, analysis) for path in sorted(paths)]

    def _file(self, path: str, analysis: Analysis) -> SourceFile:
        problems = [analysis.problems[path]] if path in analysis.problems else []
        language, unit = language_of(path), self._units.get(path)
        tier: Tier = "listed" if path in analysis.texts else "skipped"
        if language and unit:
            is_evaluated = self._is_evaluated(language, path)
            if is_evaluated or self._searching(language, path):
                tier = "evaluated" if is_evaluated else "parsed"
                lines = [analysis.line(error) for error in unit.errors[:1]]
                problems += [f"has a syntax error at line {line}" for line in lines]
        return SourceFile(path=path, tier=tier, problems=problems)

    def _boot(self, is_cancelled: Callable[[], bool], report: Callable[[str], None]) -> None:
        boots, touched = {}, set(self._changed)
        for language in LANGUAGES:
            name = language.name
            if name not in self._keepers:
                self._keepers[name] = Boots(self._units, language, self._config, self.work)
            boots[name] = self._keepers[name].update(self._changed, is_cancelled, report)
            for result in set(boots[name]).symmetric_difference(self._boots.get(name, ())):
                touched.update(result.evaluated, self._units.own_files(language, result.reads.region))
        self._boots = boots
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
        self._units.forget(changes)
        for path in changes:
            text, problem = self.workspace.content(path)
            self._texts.pop(path, None)
            self._problems.pop(path, None)
            if text:
                self._texts[path] = text
            if problem:
                self._problems[path] = problem

    def _compare(self, located: Routing) -> tuple[Routing, Drift]:
        opaque, documents = self._opaque.update(self._changed), self._documents.update(self._changed)
        routing, last = replace(located, opaque=opaque), self._compared
        if not (last and last[0] is located and last[1:3] == (opaque, documents)):
            last = self._compared = located, opaque, documents, compare(routing, documents)
        return routing, last[3]

    def _count_errors(self, paths: set[str]) -> None:
        for path in paths:
            self._errors.pop(path, None)
            self._damaged.discard(path)
            if not ((language := language_of(path)) and path in self._texts):
                continue
            if self._is_evaluated(language, path) and (unit := self._units.get(path)) and unit.errors:
                self._errors[path] = len(unit.errors)
            for result in self._searching(language, path):
                if (unit := self._units.get(path)) and is_damaged(unit, result):
                    self._damaged.add(path)

    def _is_evaluated(self, language: Language, path: str) -> bool:
        return any(path in result.evaluated for result in self._boots[language.name])

    def _searching(self, language: Language, path: str) -> list[Boot]:
        """Return the boots that looked for registrations in a file."""
        boots = self._boots[language.name] if is_own_file(language, path) else []
        return [result for result in boots if result.frameworks and result.reads.sees(path)]
