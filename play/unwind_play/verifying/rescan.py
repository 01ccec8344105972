"""What a scan found in the target. A workspace may hold more, such as the legacy service."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from unwind_analysis.boot.units import is_own_file
from unwind_analysis.catalog import Catalog
from unwind_analysis.facts import Route
from unwind_analysis.languages import language_of
from unwind_analysis.shapes.contract import Contract
from unwind_analysis.shapes.entities import Entity
from unwind_analysis.text import Span, Text
from unwind_play.holes import FileHoles, Hole


@dataclass
class Rescan:
    """`folder` starts the paths of the target's files: it is empty, or ends in a slash.

    `agreed` outlives a rescan. By a route's id, it has the contract that last had no deviation from the same
    design, and whether its handler was written. An edit leaves most contracts as they are.
    """

    catalog: Catalog
    all_holes: Mapping[str, FileHoles]
    folder: str = ""
    agreed: dict[str, tuple[Contract, bool]] = field(default_factory=dict)

    @cached_property
    def routes(self) -> list[Route]:
        return [one for one in self.catalog.analysis.routing.routes if one.file.startswith(self.folder)]

    @cached_property
    def entities(self) -> list[Entity]:
        return [one for one in self.catalog.entities if one.at.path.startswith(self.folder)]

    @cached_property
    def holes(self) -> list[Hole]:
        return [one for path in self.sources if path in self.all_holes for one in self.all_holes[path].holes]

    @cached_property
    def sources(self) -> dict[str, Text]:
        """Tests are no part of the service."""
        return {
            path: text
            for path, text in sorted(self.catalog.analysis.texts.items())
            if path.startswith(self.folder)
            and (language := language_of(path))
            and is_own_file(language, path)
        }

    def token_in(self, span: Span, route: Route) -> Span:
        """Narrow something of many lines, as a route's whole definition, to its path or its first line."""
        text = self.catalog.analysis.texts[span.path]
        end = text.line_end(text.line_of(span.start))
        if span.end <= end:
            return span
        path = re.escape(route.path.rpartition("/")[2].encode(errors="replace"))
        found = re.compile(rb"""(["'`])(?=/)[^"'`\n]*%b\1""" % path).search(text.data, span.start, span.end)
        return Span(span.path, *found.span()) if found else span._replace(end=end)
