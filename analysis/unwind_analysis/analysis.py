"""A scan, held against the documents and checked. It is immutable, so any thread may read it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

from unwind_analysis.checks.baseline import Baseline, check_baseline, read_baseline
from unwind_analysis.checks.config import check_config
from unwind_analysis.checks.conflicts import check_conflicts
from unwind_analysis.checks.drift import check_drift
from unwind_analysis.checks.routes import check_routes
from unwind_analysis.checks.silence import is_silenced
from unwind_analysis.drift.compare import Drift
from unwind_analysis.facts import Diagnostic, Route
from unwind_analysis.scan import Scan
from unwind_analysis.workspace.doc_paths import has_doc_folder, tagged_path

# These say that something is not there, which only a complete analysis can know.
ABSENCE_CODES = ("missing-endpoint", "unmounted-route")


@dataclass(frozen=True)
class Analysis(Scan):
    """`saved` is the path of the Spec that the code is compared with."""

    drift: Drift
    saved: str | None

    @cached_property
    def routes_by_file(self) -> dict[str, list[Route]]:
        routes = defaultdict(list)
        for route in self.routing.routes:
            routes[route.file].append(route)
        return dict(routes)

    def routes_touching(self, path: str) -> list[Route]:
        """Return the routes that a file registers, or whose handler it defines or passes."""
        return self._routes_touching.get(path, [])

    @cached_property
    def _routes_touching(self) -> dict[str, list[Route]]:
        routes = defaultdict(list)
        for route in self.routing.routes:
            spans = route.registration.call, route.handler.definition, route.handler.mention
            for path in {span.path for span in spans if span}:
                routes[path].append(route)
        return routes

    @cached_property
    def diagnostics(self) -> list[Diagnostic]:
        return [one for one in self.tentative_diagnostics if not (self.gaps and one.code in ABSENCE_CODES)]

    @cached_property
    def tentative_diagnostics(self) -> list[Diagnostic]:
        """All the diagnostics, as if there were no gaps."""
        checks = (
            check_config(self.config),
            check_baseline(self.baseline),
            check_routes(self.routing),
            check_conflicts(self.routing, self.where),
            check_drift(self.drift),
        )
        return self.unsilenced(chain(*checks))

    @cached_property
    def doc_files(self) -> dict[str, str]:
        """The tagged docs among the texts, each with its path from `docs/unwind/`."""
        files = sorted(one for one in self.texts if one.endswith(".md"))
        return {file: path for file in files if (path := tagged_path(file))}

    @cached_property
    def may_have_docs(self) -> bool:
        """Git may ignore them, which keeps them out of the texts."""
        return bool(self.doc_files) or has_doc_folder(self.root)

    @cached_property
    def baseline(self) -> Baseline:
        return read_baseline(self.texts)

    def unsilenced(self, diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
        """Leave out what a comment or the baseline accepts."""
        kept = [
            one
            for one in dict.fromkeys(diagnostics)
            if not (is_silenced(one, self.texts[one.span.path]) or self.baseline.covering(one, self.texts))
        ]
        return sorted(kept, key=lambda one: (one.span, one.code, one.message))
