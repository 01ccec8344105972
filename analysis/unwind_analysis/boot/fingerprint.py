"""Decide which framework models a project needs, from the constructs that bind its routes.

A dependency in a manifest proves nothing, and an import alone may be for a type or a client.
"""

from collections.abc import Iterator
from typing import NamedTuple

from unwind_analysis.boot.reads import Reads
from unwind_analysis.boot.sites import imports, kinds_of_sites
from unwind_analysis.frameworks.framework import Framework, SiteKind

THRESHOLD = 2
_IMPORT_SCORE = 1
_SCORES = {SiteKind.APP: 3, SiteKind.ROUTER: 2, SiteKind.ROUTE: 1, SiteKind.WIRING: 1}
_CONVENTION_SCORE = 2
_WORDING = {
    SiteKind.APP: "an application",
    SiteKind.ROUTER: "a router",
    SiteKind.ROUTE: "a route",
    SiteKind.WIRING: "a mount",
}


class Fingerprint(NamedTuple):
    """`evidence` is what was scored. Scoring stops at the threshold, so that it parses few files."""

    framework: Framework
    score: int
    evidence: tuple[str, ...]

    @property
    def is_active(self) -> bool:
        return self.score >= THRESHOLD

    @property
    def reason(self) -> str:
        return f"it scored {self.score}, where {THRESHOLD} is needed, for {', '.join(self.evidence)}"


def take_fingerprint(reads: Reads, framework: Framework) -> Fingerprint:
    if files := framework.conventional_routes and framework.conventional_routes(reads):
        return Fingerprint(framework, _CONVENTION_SCORE, (f"a route by convention in {files[0]}",))
    importers = list(reads.search(imports, framework.packages))
    if not importers:
        return Fingerprint(framework, 0, ())
    score, evidence = _IMPORT_SCORE, [f"an import in {importers[0]}"]
    for path, kinds in _constructs(reads, framework, importers):
        score += sum(_SCORES[kind] for kind in kinds)
        evidence += [f"{_WORDING[kind]} in {path}" for kind in kinds]
        if score >= THRESHOLD:
            break
    return Fingerprint(framework, score, tuple(evidence))


def _constructs(
    reads: Reads, framework: Framework, importers: list[str]
) -> Iterator[tuple[str, tuple[SiteKind, ...]]]:
    """Other files count last: their calls may look the same, and be another framework's."""
    for path in importers:
        yield path, reads.of_file(path, kinds_of_sites, framework) or ()
    yield from reads.search(kinds_of_sites, framework).items()
