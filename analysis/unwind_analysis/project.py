"""A workspace under analysis. One thread at a time may use a `Project`; what it returns, any may."""

from collections.abc import Callable, Iterable
from dataclasses import fields
from pathlib import Path

from unwind_analysis.analysis import Analysis
from unwind_analysis.catalog import Catalog
from unwind_analysis.compile import compile_spec
from unwind_analysis.details import Details
from unwind_analysis.drift.compare import Drift, compare
from unwind_analysis.drift.documents import Document, Documents
from unwind_analysis.facts import Routing
from unwind_analysis.saved.reading import saved_path
from unwind_analysis.scanner import FileState, Scanner
from unwind_model.spec import SourceFile, Spec


class Project:
    """Change `workspace`, then call `analyse`. Only what the changes touch is worked out again."""

    def __init__(self, source: Path | Scanner) -> None:
        self._scanner = source if isinstance(source, Scanner) else Scanner(source)
        self.workspace, self.work = self._scanner.workspace, self._scanner.work
        # It answers for the latest analysis, and counts the `contracts` and the `machines` that it makes.
        self.details = Details(self._scanner.units, self.work)
        self._documents = Documents(self.workspace)
        self._compared: tuple[Routing, list[Document], Drift] | None = None

    def analyse(
        self, is_cancelled: Callable[[], bool] = lambda: False, report: Callable[[str], None] = lambda _: None
    ) -> Analysis:
        """Bring the analysis up to date. It raises `CancelledError` once `is_cancelled` says so."""
        scan, changed = self._scanner.scan(is_cancelled, report), self._scanner.scanned_changes
        report("Comparing with OpenAPI documents")
        documents, last = self._documents.update(changed), self._compared
        if not (last and last[0] is scan.routing and last[1] == documents):
            last = self._compared = scan.routing, documents, compare(scan.routing, documents)
        self.details.update(self._scanner.boots, changed)
        self._scanner.scanned_changes = set()
        scanned = {one.name: getattr(scan, one.name) for one in fields(scan)}
        return Analysis(**scanned, drift=last[2], saved=saved_path(scan.texts))

    def errors_in_buffers(self) -> dict[str, int]:
        """Count the syntax errors of each open file that has any."""
        units = map(self._scanner.units.get, self.workspace.open_paths)
        return {unit.path: len(unit.errors) for unit in units if unit and unit.errors}

    def spec(self) -> Spec:
        analysis = self.analyse()
        return compile_spec(Catalog(analysis, self.details), self.files(analysis))

    def files(self, analysis: Analysis) -> list[SourceFile]:
        return stored_files(self._scanner.files(analysis))


def stored_files(files: Iterable[FileState]) -> list[SourceFile]:
    return [SourceFile(path=path, tier=tier, problems=problems) for path, tier, problems in files]
