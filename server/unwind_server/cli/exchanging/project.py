"""The project that scenarios are exchanged with. It is scanned only if that is needed."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from unwind_analysis.openapi.document import to_openapi
from unwind_analysis.review.nodes import RefusalError
from unwind_analysis.saved.finding import is_inside
from unwind_analysis.saved.reading import Saved, SavedError, read_saved_file
from unwind_play.design.selecting import DesignError, served_or_same
from unwind_play.parity.scope import Scope
from unwind_play.parity.setting import spec_beside
from unwind_play.scenarios.files import SCENARIO_FOLDER, Suite, read_suite
from unwind_server.cli.errors import UsageError
from unwind_server.cli.scanning import require_folder
from unwind_server.cli.session import Session, analyse
from unwind_server.saving.deciding import saved_or_scanned


@dataclass
class Project:
    root: Path
    scenarios: Path | None
    spec: Path | None
    service: str | None

    @cached_property
    def suite(self) -> Suite:
        require_folder(self.root)
        folder = self.scenarios or self.root / SCENARIO_FOLDER
        if self.scenarios is None and not is_inside(folder, self.root):
            raise UsageError(f"{folder} leads out of the project")
        return read_suite(folder)

    @cached_property
    def session(self) -> Session:
        return analyse(self.root)

    @cached_property
    def saved(self) -> Saved:
        file = self.spec or spec_beside(self.root / SCENARIO_FOLDER)
        try:
            is_written = file and (self.spec or file.stat().st_size)
            return read_saved_file(file) if file and is_written else self._scanned()
        except (RefusalError, SavedError) as error:
            raise UsageError(str(error)) from error

    @cached_property
    def scope(self) -> Scope:
        try:
            return Scope.of(self.saved.spec, self.service)
        except DesignError as error:
            raise UsageError(f"{self.saved.path}: {error}") from error

    @property
    def title(self) -> str:
        return self.service or self.root.resolve().name

    @property
    def openapi(self) -> dict[str, Any]:
        return to_openapi(served_or_same(self.saved.spec), title=self.title, service=self.service)

    def _scanned(self) -> Saved:
        return saved_or_scanned(self.session.catalog, lambda: self.session.files).saved
