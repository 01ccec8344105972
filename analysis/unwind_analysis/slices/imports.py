"""Which of a project's files import which. Unlike the call graph, this evaluates no function."""

from collections.abc import Callable, Iterable

from unwind_analysis.catalog import Catalog

# It gives the project's files that a file imports and, with a closing slash, its packages' folders.
Importer = Callable[[str], Iterable[str]]


def importer_of(catalog: Catalog) -> Importer:
    paths = set(catalog.graph.paths)

    def imported(path: str) -> list[str]:
        origins = catalog.details.imports(path) if path in paths else ()
        own = {one for one in origins if isinstance(one, str) and (one in paths or one.endswith("/"))}
        return sorted(own - {path})

    return imported
