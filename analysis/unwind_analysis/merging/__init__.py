"""Merge the code into an OpenAPI document: the code wins on existence and shape, the document on intent.

Operations follow their routes to new paths. Then the fixes of drift are applied, and what the document leaves
unsaid is filled in, until nothing changes. All of it patches the text.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from unwind_analysis import audit
from unwind_analysis.catalog import Catalog
from unwind_analysis.drift.compare import compare
from unwind_analysis.drift.differences import SURE, Difference
from unwind_analysis.drift.documents import Document
from unwind_analysis.drift.moves import moves
from unwind_analysis.drift.pairing import Pairing
from unwind_analysis.fixing import apply_fixes, changed_texts, fix_all, is_safe
from unwind_analysis.merging.exported import Export, is_exported
from unwind_analysis.merging.filling import fillings
from unwind_analysis.routing.templates import shape
from unwind_analysis.text import Text
from unwind_model.spec import Spec

# A schema that is filled in can differ from the code in what the next round mends.
_MOST_ROUNDS = 3
_REMOVALS = ("missing-parameter", "missing-body", "missing-field")


class Merged(NamedTuple):
    """`texts` are the files that changed, and `left` is the drift that stays."""

    texts: dict[str, Text]
    moved: list[str]
    added: list[str]
    removed: list[str]
    left: list[Difference]
    # Whether the document listed endpoints, and the code has none of them.
    is_stranger: bool


def merge(
    catalog: Catalog, document: Document, texts: dict[str, Text], spec: Callable[[], Spec]
) -> Merged | None:
    """`document` was named by the user, and `texts` are its files. Return None if it describes no service."""
    path, analysis = document.path, catalog.analysis
    documents = [*(one for one in analysis.drift.documents if _is_neighbour(one, document)), document]
    drift = compare(analysis.routing, documents)
    catalog = Catalog(replace(analysis, texts={**analysis.texts, **texts}, drift=drift), catalog.details)
    original = catalog.analysis.texts
    if not any(one.document is document for one in drift.pairings):
        return None
    wanted = [] if analysis.gaps else moves(analysis.routing, drift, _pairing(catalog, path))
    catalog, moved = apply_fixes(catalog, [one.fix for one in wanted])
    before = _titles(_pairing(catalog, path))
    missing = sum(one.pairing.document.path == path for one in catalog.analysis.drift.missing)
    export = Export(spec()) if is_exported(document) else None

    def is_wanted(difference: Difference) -> bool:
        # An export gets its new operations in its own form.
        is_exports = export is not None and difference.diagnostic.code == "undocumented-endpoint"
        return difference.document == path and not is_exports and _is_merged(difference)

    dropped: list[str] = []
    for _ in range(_MOST_ROUNDS):
        result = fix_all(catalog, is_wanted)
        fixed = result.catalog
        dropped += [one.diagnostic.subject for one in result.differences if one.diagnostic.code in _REMOVALS]
        pairing = _pairing(fixed, path)
        catalog, _ = apply_fixes(
            fixed, export.updates(fixed, pairing) if export else fillings(fixed, pairing)
        )
        if catalog is fixed:
            break
    after = _titles(_pairing(catalog, path))
    found = (*audit.endpoint_differences(catalog), *audit.differences(catalog))
    return Merged(
        changed_texts(original, catalog),
        [fix.title.removeprefix("Move ") for fix in moved],
        [title for title in after if title not in before],
        [title for title in before if title not in after] + dropped,
        [one for one in found if one.document == path and one.diagnostic.severity != "hint"],
        0 < missing >= len(before),
    )


def _is_merged(difference: Difference) -> bool:
    """Beyond what is safe to fix, a merge says all that the code does and the document does not speak of."""
    is_unsaid = difference.promised == "any value" or (difference.promised or "").startswith(
        ("no min", "no max")
    )
    is_addition = difference.diagnostic.code.startswith("undocumented-")
    return is_safe(difference) or is_addition or (is_unsaid and difference.confidence >= SURE)


def _is_neighbour(other: Document, document: Document) -> bool:
    """Another document keeps its own endpoints, unless it is a copy of this one, as JSON often is of YAML."""
    own, theirs = ({(one.method, shape(one.path)) for one in d.operations} for d in (document, other))
    return not other.fault and document.path not in other.files and 2 * len(own & theirs) < len(own)


def _pairing(catalog: Catalog, path: str) -> Pairing:
    return next(one for one in catalog.analysis.drift.pairings if one.document.path == path)


def _titles(pairing: Pairing) -> dict[str, None]:
    return {f"{one.method} {pairing.full_path(one.path)}": None for one in pairing.document.operations}
