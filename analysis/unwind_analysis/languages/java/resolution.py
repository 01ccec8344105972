"""Find the file of a Java class by its package and its name."""

import posixpath
from collections import defaultdict
from functools import cached_property

from unwind_analysis import ir
from unwind_analysis.evaluate.semantics import Sources
from unwind_analysis.languages.java.builds import Builds, nearest
from unwind_analysis.languages.java.lower_declarations import PACKAGE

_SUFFIX = ".java"


class Resolver:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self.builds = Builds(sources)

    @cached_property
    def files(self) -> list[str]:
        return [path for path in self._sources.named("") if path.endswith(_SUFFIX)]

    def find(self, package: str, name: str, importer: str) -> str | None:
        named = self._by_name.get(name, [])
        usual = "/" + posixpath.join(*package.split("."), name + _SUFFIX)
        # Folders need not follow packages, but looking inside a file costs a parse.
        found = [path for path in named if package and f"/{path}".endswith(usual)]
        found = found or [path for path in named if self.package_of(path) == package]
        if len(found) > 1:
            needs = self.builds.of_file(importer).needs
            found = [path for path in found if self.builds.of_file(path).folder in needs] or found
        return nearest(found, importer)

    def package_of(self, path: str) -> str:
        body = self._sources.body(path, ())
        first = body.statements[0] if body and body.statements else None
        return first.specifier if isinstance(first, ir.Import) and first.form == PACKAGE else ""

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        by_name = defaultdict(list)
        for path in self.files:
            by_name[posixpath.basename(path).removesuffix(_SUFFIX)].append(path)
        return by_name
