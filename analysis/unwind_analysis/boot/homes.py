"""Find the packages that make an application. One that is missed costs only time."""

import posixpath
from collections.abc import Iterable, Iterator

from unwind_analysis.boot.reads import Reads, matches
from unwind_analysis.boot.regions import Homes
from unwind_analysis.boot.sites import imports, kinds_of_sites
from unwind_analysis.boot.units import ask
from unwind_analysis.frameworks.framework import Framework, SiteKind
from unwind_analysis.languages.filesystem import ancestors
from unwind_analysis.syntax import Unit


def find_packages(reads: Reads, manifests: tuple[str, ...]) -> frozenset[str]:
    places = map(posixpath.split, reads.named(*manifests))
    return frozenset(folder for folder, name in places if name in manifests) | {""}


def find_homes(reads: Reads, packages: frozenset[str], frameworks: Iterable[Framework]) -> Homes:
    homes: set[str] = set()
    for framework in frameworks:
        libraries = {
            posixpath.dirname(path) for one in framework.library_suffixes for path in reads.ending(one)
        }
        for path, is_certain in _possible_makers(reads, framework):
            package = next(folder for folder in ancestors(path) if folder in packages)
            if package in homes or package in libraries:
                continue
            if is_certain or reads.of_file(path, _makes_application, framework):
                homes.add(package)
    return frozenset(homes)


def _possible_makers(reads: Reads, framework: Framework) -> Iterator[tuple[str, bool]]:
    if framework.conventional_routes:
        yield from ((path, True) for path in framework.conventional_routes(reads))
    if framework.sign_of_application:
        yield from ((path, True) for path in reads.search(matches, framework.sign_of_application))
    else:
        importers = reads.search(imports, framework.packages)
        yield from ((path, False) for path in sorted(importers, key=lambda path: path.count("/")))


def _makes_application(unit: Unit, framework: Framework) -> bool:
    return SiteKind.APP in ask(unit, kinds_of_sites, framework)
