"""Apply the fixes of drift to the documents' text."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

from unwind_analysis import audit
from unwind_analysis.catalog import Catalog
from unwind_analysis.drift.compare import compare
from unwind_analysis.drift.differences import SURE, Difference, Fix
from unwind_analysis.drift.documents import reread
from unwind_analysis.drift.drafts import Drafts, UnpatchableError
from unwind_analysis.text import Edit, Text, apply_edits

# A mended type or status brings what it holds into comparison.
_MOST_ROUNDS = 5


class Fixed(NamedTuple):
    """`texts` are the files that changed, and `catalog` is the project with those."""

    texts: dict[str, Text]
    differences: list[Difference]
    catalog: Catalog


def is_safe(difference: Difference) -> bool:
    """To add what the code has costs nothing, but to change or remove what a person wrote takes certainty."""
    diagnostic = difference.diagnostic
    if diagnostic.code == "undocumented-endpoint":
        return diagnostic.severity == "warning"
    is_addition = diagnostic.code.startswith("undocumented-")
    is_meant = difference.is_plausible or difference.is_elaboration
    return not is_meant and (is_addition or difference.confidence >= SURE)


def edits_of(fixes: list[Fix]) -> list[Edit] | None:
    """Return None if a document is written in a way that does not allow the change."""
    drafts = Drafts()
    try:
        for fix in fixes:
            fix.apply(drafts)
        return drafts.edits()
    except UnpatchableError:
        return None


def fix_all(catalog: Catalog, is_wanted: Callable[[Difference], bool] = is_safe) -> Fixed:
    """Nothing is written, and the project stays as it is."""
    original, mended = catalog.analysis.texts, []
    tried: set[tuple[str, str, str]] = set()
    for _ in range(_MOST_ROUNDS):
        found = [*audit.differences(catalog), *catalog.elaborations, *audit.endpoint_differences(catalog)]
        wanted = [one for one in found if one.fix and is_wanted(one) and _identity(one) not in tried]
        tried.update(map(_identity, wanted))
        catalog, applied = apply_fixes(catalog, [one.fix for one in wanted if one.fix])
        if not applied:
            break
        done = set(applied)
        mended += [one for one in wanted if one.fix in done]
    return Fixed(changed_texts(original, catalog), mended, catalog)


def apply_fixes(catalog: Catalog, fixes: list[Fix]) -> tuple[Catalog, list[Fix]]:
    """Return the project as it would be after them, and those that could be applied if any changed it."""
    applied, edits = _applicable(fixes)
    if not edits:
        return catalog, []
    analysis = catalog.analysis
    texts, paths = dict(analysis.texts), {edit.span.path for edit in edits}
    for path in paths:
        texts[path] = apply_edits(texts[path], [edit for edit in edits if edit.span.path == path])
    documents = [
        one if one.files.isdisjoint(paths) else reread(one, texts) for one in analysis.drift.documents
    ]
    drift = compare(analysis.routing, documents)
    return Catalog(replace(analysis, texts=texts, drift=drift), catalog.details), applied


def changed_texts(original: Mapping[str, Text], catalog: Catalog) -> dict[str, Text]:
    return {path: text for path, text in catalog.analysis.texts.items() if text.data != original[path].data}


def _identity(difference: Difference) -> tuple[str, str, str]:
    return difference.document, difference.diagnostic.code, difference.diagnostic.message


def _applicable(wanted: list[Fix]) -> tuple[list[Fix], list[Edit]]:
    """Leave out the fixes that cannot be written, finding them by halves."""
    kept: list[Fix] = []
    edits: list[Edit] = []
    pending = [wanted] if wanted else []
    while pending:
        group = pending.pop()
        joint = edits_of(kept + group)
        if joint is not None:
            kept, edits = kept + group, joint
        elif len(group) > 1:
            pending += [group[len(group) // 2 :], group[: len(group) // 2]]
    return kept, edits
