"""The facts that several pages need, worked out once."""

import posixpath
from collections import Counter
from functools import cached_property
from urllib.parse import quote

from unwind_analysis import markdown
from unwind_analysis.catalog import Catalog
from unwind_analysis.functions.outline import Definition
from unwind_analysis.graph.links import Link
from unwind_analysis.report.components import Components
from unwind_analysis.report.needs import Needs, needs_of
from unwind_analysis.report.touches import Actor, actors_of
from unwind_analysis.storing import Storer
from unwind_model.spec import Entity


class Material:
    def __init__(self, catalog: Catalog, way_back: str) -> None:
        self.catalog = catalog
        self.analysis = catalog.analysis
        self.graph = catalog.graph
        self._way_back = way_back

    @cached_property
    def sizes(self) -> Counter[str]:
        """How many definitions each source file has, itself included."""
        return Counter(one.at.path for one in self.graph.definitions)

    @cached_property
    def components(self) -> Components:
        return Components(self.sizes)

    @cached_property
    def links(self) -> list[Link]:
        """A method's use of its own object's fields ties nothing together."""
        return [one for one in self.graph.edges if not one.field]

    @cached_property
    def needs(self) -> Needs:
        return needs_of(self.catalog, self.links)

    @cached_property
    def entities(self) -> list[Entity]:
        return Storer(self.catalog).domain()[0]

    @cached_property
    def actors(self) -> list[Actor]:
        return actors_of(self.catalog, lambda: self.links)

    def link(self, label: str, path: str, line: int | None = None) -> str:
        """Return a table cell's link to the source."""
        target = quote(posixpath.normpath(posixpath.join(self._way_back, path)), errors="replace")
        return f"[{markdown.cell(label)}]({target}{f'#L{line}' if line else ''})"

    def place(self, path: str, line: int | None) -> str:
        return self.link(f"{path}:{line}" if line else path, path, line)

    def definition(self, definition: Definition) -> str:
        return self.link(definition.name, definition.at.path, self.graph.line(definition))
