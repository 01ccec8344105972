"""Which files need which, and which libraries."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from unwind_analysis.catalog import Catalog
from unwind_analysis.evaluate.values import Library
from unwind_analysis.graph.links import Link

# A file, and a file that it needs or, with a closing slash, a package's folder.
Need = tuple[str, str]


class Needs(NamedTuple):
    own: list[Need]
    # The files that import each library.
    libraries: dict[str, set[str]]


def needs_of(catalog: Catalog, links: Iterable[Link]) -> Needs:
    paths, libraries = set(catalog.graph.paths), defaultdict(set)
    own: set[Need] = set()
    for path in catalog.graph.paths:
        for origin in catalog.details.imports(path):
            if isinstance(origin, Library):
                libraries[origin.path].add(path)
            elif origin in paths or origin.endswith("/"):
                own.add((path, origin))
    # Ruby, and the files of one package in Go and Java, need no imports.
    for link in links:
        source, target = link.source.at.path, link.target or link.entity
        if target and target.at.path in paths and (source, folder_of(target.at.path)) not in own:
            own.add((source, target.at.path))
    return Needs(sorted((source, target) for source, target in own if source != target), libraries)


def folder_of(path: str) -> str:
    return f"{posixpath.dirname(path)}/"
