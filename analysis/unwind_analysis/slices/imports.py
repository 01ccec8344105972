"""Which of a project's files import which. Unlike the call graph, this evaluates no function."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterable

from unwind_analysis.catalog import Catalog

# It gives the project's files that a file imports.
Importer = Callable[[str], Iterable[str]]


def importer_of(catalog: Catalog) -> Importer:
    paths, packages = set(catalog.graph.paths), defaultdict(list)
    for path in catalog.graph.paths:
        packages[f"{posixpath.dirname(path)}/"].append(path)

    def imported(path: str) -> list[str]:
        origins = (
            {one for one in catalog.details.imports(path) if isinstance(one, str)} if path in paths else ()
        )
        return sorted(
            {file for one in origins for file in packages.get(one, [one]) if file in paths} - {path}
        )

    return imported
