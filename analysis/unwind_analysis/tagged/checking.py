"""The findings of tagged docs: stale anchors, tags that have no effect, and conflicts."""

from collections.abc import Generator, Iterator

from unwind_analysis.catalog import Catalog
from unwind_analysis.drift.differences import LIKELY, SURE, Difference, Fix
from unwind_analysis.facts import Diagnostic, Related
from unwind_analysis.tagged.blocks import CONFIDENCE, Outcome, fence_of
from unwind_analysis.tagged.finding import Anchored, anchored_in
from unwind_analysis.tagged.pages import Item, Page
from unwind_analysis.tagged.standing import Clash
from unwind_analysis.tagged.syntax import SPELLINGS, escaped_id
from unwind_analysis.tagged.targets import Target, kind_of, name_in
from unwind_analysis.tagged.weighing import Weighed, weigh_blocks
from unwind_analysis.text import Edit, Span
from unwind_model.findings import Severity
from unwind_model.ids import file_of


def check_docs(catalog: Catalog) -> Generator[None, None, list[Difference]]:
    """Work in steps, as the audit does."""
    anchored = anchored_in(catalog)
    found: list[Difference] = []
    targets: dict[str, Target] = {}
    unknown: list[Item] = []
    for page in anchored.docs.pages:
        found += _faults(page)
        for item in (one for one in page.items if one.is_closed):
            if (target := anchored.find(item.id)) is None:
                unknown.append(item)
                continue
            targets[target.id] = target
            if not _is_current(item, target):
                found.append(_stale(item, f"is a former id of {target.id}", "info", target, 1.0))
        yield
    found += _unknown(anchored, unknown)
    for target in targets.values():
        if any(item.tags for item in anchored.items_of(target)):
            found += (_clash(anchored, target, one) for one in anchored.standing(target).clashes)
    for weighed in weigh_blocks(anchored):
        found += (
            [_unread(weighed)]
            if weighed.fault
            else (_conflict(anchored, o) for o in weighed.compared.outcomes)
        )
        yield
    return found


def _is_current(item: Item, target: Target) -> bool:
    """A field may go by its column."""
    column = target.node.column
    return item.id in (target.id, column and f"{target.id.rpartition('.')[0]}.{column.column}")


def _faults(page: Page) -> Iterator[Difference]:
    for item in page.items:
        if not item.is_closed:
            message = "This anchor lacks its closing -->, so it hides the text after it."
            yield _finding("stale-anchor", "warning", message, item.span, item.id)
    bare = {tag: one for one in page.items for tag in one.tags if not tag.rationale}
    for tag, item in bare.items():
        message = (
            f"{SPELLINGS[tag.priority]} on {name_in(item.id)} needs a rationale, and has no effect without."
        )
        yield _finding("invalid-tag", "warning", message, tag.span, name_in(item.id))
    for tag in page.loose_tags:
        message = f"{SPELLINGS[tag.priority]} is under no anchor, so it has no effect."
        yield _finding("invalid-tag", "info", message, tag.span, SPELLINGS[tag.priority])


def _unknown(anchored: Anchored, items: list[Item]) -> Iterator[Difference]:
    """Nothing is called gone while code that may declare it cannot be read."""
    analysis, details = anchored.catalog.analysis, anchored.catalog.details
    guesses: dict[str, Target] = {}
    for kind in dict.fromkeys(kind_of(one.id) for one in items):
        targets = anchored.targets(kind)
        taken = {one.id for one in targets.all if any(item.is_documented for item in anchored.items_of(one))}
        guesses |= targets.guesses((one.id for one in items if kind_of(one.id) == kind), taken)
    for item in items if not analysis.gaps else ():
        file = file_of(item.id) or ""
        if details.has_syntax_error(file) if file in analysis.texts else file in analysis.problems:
            continue
        if guess := guesses.get(item.id):
            confidence = SURE if name_in(guess.id) == name_in(item.id) else LIKELY
            yield _stale(
                item, f"names nothing in the code, which has {guess.id}", "warning", guess, confidence
            )
        else:
            message = f"{item.id} names nothing in the code." if item.id else "This anchor has no id."
            yield _finding("stale-anchor", "warning", message, item.span, item.id)


def _stale(item: Item, told: str, severity: Severity, target: Target, confidence: float) -> Difference:
    edit = Edit(item.span, escaped_id(target.id))
    fix = Fix(f"Change the anchor to {target.id}", lambda drafts: drafts.replacements.append(edit))
    diagnostic = Diagnostic("stale-anchor", severity, f"{item.id} {told}.", item.span, subject=item.id)
    return Difference(diagnostic, item.span.path, confidence, fix=fix)


def _finding(code: str, severity: Severity, message: str, span: Span, subject: str) -> Difference:
    return Difference(Diagnostic(code, severity, message, span, subject=subject), span.path, 1.0)


def _unread(weighed: Weighed) -> Difference:
    page, block, _, fault = weighed
    offset = fault.offset if fault else None
    span = fence_of(block, page) if offset is None else Span(page.file, offset, offset)
    message = f"This block cannot be read, so it is not compared with the code: {fault}."
    return _finding("invalid-document", "warning", message, span, page.file)


def _clash(anchored: Anchored, target: Target, clash: Clash) -> Difference:
    tag, claim, other = clash
    if other:
        told = f"{SPELLINGS[other.priority]} at {other.span.path}:{other.line}, so neither applies"
    else:
        told = f"has {claim if ' ' in claim else f'the priority {claim}'} in the saved Spec, which wins"
    message = f"{target.title} is tagged {SPELLINGS[tag.priority]}, but {told}."
    title = f"{target.title} priority"
    # With an owner, review would pass over it once the node is dropped.
    outcome = Outcome(None, "priority", title, message, tag.priority, claim, tag.span, None, 1.0)
    return _conflict(anchored, outcome, *([Related(other.span, "The other tag")] if other else []))


def _conflict(anchored: Anchored, outcome: Outcome, *related: Related) -> Difference:
    """It is plausible, so it goes to review and can be confirmed there."""
    _, _, title, message, promised, actual, in_doc, in_code, confidence = outcome
    if in_code:
        related = (Related(in_code, f"In the code: {actual or 'not there'}"),)
    owner = anchored.find(outcome.owner) if outcome.owner else None
    routes = (owner.node.route,) if owner and owner.node.route else ()
    diagnostic = Diagnostic("doc-conflict", "info", message, in_doc, subject=title, related=related)
    confidence = min(confidence, CONFIDENCE)
    return Difference(diagnostic, in_doc.path, confidence, promised, actual, routes, is_plausible=True)
