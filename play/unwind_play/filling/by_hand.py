"""Holes in a project that no kit made. What is known of one is in the OpenAPI file and the saved Spec."""

import re
from contextlib import suppress
from functools import partial

from unwind_analysis.analysis import Analysis
from unwind_analysis.catalog import Catalog
from unwind_analysis.saved.finding import find_saved
from unwind_analysis.saved.reading import SavedError
from unwind_play.filling.documents import docs_folders
from unwind_play.filling.filler import Order, order_of
from unwind_play.filling.prompts import Part, doc_parts, excerpt_of
from unwind_play.holes import Hole
from unwind_play.programs import Code

_NAMED_ENDPOINT = re.compile(r"@unwind-id endpoint:.*?:([A-Z]+ /.*)")


def order_by_hand(hole: Hole, catalog: Catalog) -> Order:
    """Only this call needs the catalog's thread."""
    analysis = catalog.analysis
    convention: Code | str = "none is known"
    return order_of(hole, analysis.texts[hole.marker.path], convention, partial(_briefing, hole, analysis))


def _briefing(hole: Hole, analysis: Analysis) -> list[Part]:
    """The hole's endpoint is the one that the nearest `@unwind-id` above it names."""
    path = hole.marker.path
    named = _NAMED_ENDPOINT.findall(analysis.texts[path].slice(0, hole.marker.start))
    title = named[-1].strip() if named else ""
    parts = [
        Part("What the API document says of this endpoint", analysis.source(operation.whole))
        for route, operation in analysis.drift.matches
        if route.file == path and route.title == title
    ][:1]
    with suppress(SavedError):
        if saved := find_saved(analysis):
            same = [one.id for one in saved.spec.endpoints if f"{one.method} {one.path}" == title]
            parts += excerpt_of(saved.spec, [hole.id, *same]).parts
    return [*parts, *doc_parts(hole, docs_folders(analysis.root))]
