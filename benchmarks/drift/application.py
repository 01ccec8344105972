"""One analysed application, against which any text of a document can be checked."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from benchmarks.drift.source import Json
from unwind_analysis import audit
from unwind_analysis.catalog import Catalog
from unwind_analysis.checks.drift import check_drift
from unwind_analysis.compile import compile_spec
from unwind_analysis.drift.compare import compare
from unwind_analysis.drift.differences import Difference
from unwind_analysis.drift.documents import Document, reread
from unwind_analysis.project import Project
from unwind_analysis.text import Text
from unwind_server.documents import openapi_data, to_text

# The document comes first, and then any files that it refers to.
Files = dict[str, str]

EXPORT = "openapi.yaml"


class Application:
    def __init__(self, name: str, root: Path) -> None:
        self.name = name
        project = Project(root)
        self._analysis, self._details = project.analyse(), project.details
        self._spec = compile_spec(Catalog(self._analysis, self._details), [])
        self.spec: Json = self._spec.to_data()

    def text(self, path: str) -> str:
        return self._analysis.texts[path].data.decode()

    def export(self, service: str | None = None) -> str:
        return to_text(openapi_data(self._spec, service, self.name), is_json=False)

    def plain_export(self) -> Json:
        """Without its extensions, an export is like a document that people wrote."""
        document: Json = _unmarked(openapi_data(self._spec, None, self.name))
        return document

    def catalog(self, files: Files) -> Catalog:
        """Compare with one document, as `check --spec` does. The contracts are worked out only once."""
        analysis = self._analysis
        texts = {**analysis.texts, **{path: Text.of(text) for path, text in files.items()}}
        document = reread(Document(next(iter(files)), has_usual_name=False, is_named=True), texts)
        drift = compare(analysis.routing, [document])
        return Catalog(replace(analysis, texts=texts, drift=drift), self._details)

    def findings(self, files: Files) -> list[Difference]:
        """Return all that is said of a document, at every level."""
        catalog = self.catalog(files)
        faults = [one for one in check_drift(catalog.analysis.drift) if not one.code.endswith("-endpoint")]
        return [
            *audit.differences(catalog),
            *audit.endpoint_differences(catalog),
            *(Difference(one, one.span.path, 1) for one in faults),
        ]


def _unmarked(data: Any) -> Any:
    if isinstance(data, dict):
        return {key: _unmarked(one) for key, one in data.items() if not key.startswith("x-unwind")}
    return list(map(_unmarked, data)) if isinstance(data, list) else data
