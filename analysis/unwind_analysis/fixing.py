"""Apply the fixes of drift to the documents' text."""

from collections.abc import Callable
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
    """`texts` are the files that changed."""

    texts: dict[str, Text]
    differences: list[Difference]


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
    fixed = Fixed({}, [])
    tried: set[tuple[str, str, str]] = set()
    for _ in range(_MOST_ROUNDS):
        found = [*audit.differences(catalog), *catalog.elaborations, *audit.endpoint_differences(catalog)]
        wanted = [one for one in found if one.fix and is_wanted(one) and _identity(one) not in tried]
        tried.update(map(_identity, wanted))
        applied, edits = _applicable(wanted)
        if not edits:
            break
        analysis = catalog.analysis
        for path in {edit.span.path for edit in edits}:
            fixed.texts[path] = apply_edits(analysis.texts[path], [e for e in edits if e.span.path == path])
        fixed.differences.extend(applied)
        texts = {**analysis.texts, **fixed.texts}
        documents = [reread(one, texts) for one in analysis.drift.documents]
        catalog = Catalog(
            replace(analysis, texts=texts, drift=compare(analysis.routing, documents)), catalog.details
        )
    return fixed


def _identity(difference: Difference) -> tuple[str, str, str]:
    return difference.document, difference.diagnostic.code, difference.diagnostic.message


def _applicable(wanted: list[Difference]) -> tuple[list[Difference], list[Edit]]:
    """Leave out the fixes that cannot be written, finding them by halves."""
    kept: list[Difference] = []
    edits: list[Edit] = []
    pending = [wanted] if wanted else []
    while pending:
        group = pending.pop()
        joint = edits_of([one.fix for one in (*kept, *group) if one.fix])
        if joint is not None:
            kept, edits = kept + group, joint
        elif len(group) > 1:
            pending += [group[len(group) // 2 :], group[: len(group) // 2]]
    return kept, edits
