"""Holes in a project that no kit made. What is known of one is in the OpenAPI file and the saved Spec."""

import re
from contextlib import suppress
from functools import partial

from unwind_analysis.analysis import Analysis
from unwind_analysis.catalog import Catalog
from unwind_analysis.saved.finding import find_saved
from unwind_analysis.saved.reading import SavedError
from unwind_play.conventions.refusal import NoConventionError
from unwind_play.design.selecting import served_or_same
from unwind_play.filling.documents import docs_folders
from unwind_play.filling.filler import Order, order_of
from unwind_play.filling.prompts import Part, doc_parts, excerpt_of
from unwind_play.handwritten import code_for_hole
from unwind_play.holes import Hole
from unwind_play.programs import Code

_NAMED_ENDPOINT = re.compile(r"@unwind-id endpoint:.*?:([A-Z]+ /.*)")
_QUALIFIED = re.compile(
    r"""(?is)\b(?:summary|description)["']?:.*?\b(only|unless|except|if|when|that (?:is|are|has|have))\b"""
)
_DETAILS = re.compile(r"""\b(?:parameters|responses)["']?:""")


def order_by_hand(hole: Hole, catalog: Catalog) -> Order:
    """Only this call needs the catalog's thread."""
    analysis, path = catalog.analysis, hole.marker.path
    named = _NAMED_ENDPOINT.findall(analysis.texts[path].slice(0, hole.marker.start))
    # The hole's endpoint is the one that the nearest `@unwind-id` above it names.
    title = named[-1].strip() if named else ""
    own = (one for route, one in analysis.drift.matches if (route.file, route.title) == (path, title))
    documented = next((analysis.source(one.whole) for one in own), "")
    briefing = partial(_briefing, hole, analysis, title, documented)
    return order_of(hole, analysis.texts[path], _convention(hole, catalog, documented), briefing)


def _convention(hole: Hole, catalog: Catalog, documented: str) -> Code | str:
    """A convention reads only the address, so it would drop a condition that is stated in words."""
    if found := _QUALIFIED.search(_DETAILS.split(documented)[0]):
        return f"its document states a condition, with `{found[1]}`"
    if "doc" in hole.attributes:
        return "the hole has a doc of its own"
    try:
        return code_for_hole(hole, catalog)
    except NoConventionError as error:
        return str(error)


def _briefing(hole: Hole, analysis: Analysis, title: str, documented: str) -> list[Part]:
    parts = [Part("What the API document says of this endpoint", documented)]
    with suppress(SavedError):
        if saved := find_saved(analysis):
            spec = served_or_same(saved.spec)
            same = [one.id for one in spec.endpoints if f"{one.method} {one.path}" == title]
            parts += excerpt_of(spec, [hole.id, *same]).parts
    return [*parts, *doc_parts(hole, docs_folders(analysis.root))]
