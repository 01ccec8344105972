"""Put what people said of a node, in the saved Spec and in tagged docs, into a hover."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from unwind_analysis.catalog import Catalog, Subject
from unwind_analysis.facts import Route
from unwind_analysis.saved.completing import complete_member
from unwind_analysis.saved.finding import find_notes
from unwind_analysis.saved.notes import Holder, Kept
from unwind_analysis.storing import id_of
from unwind_model.spec import Verdict
from unwind_server.lsp.contract_text import Writer

if TYPE_CHECKING:
    from unwind_analysis.tagged.finding import Anchored
    from unwind_analysis.tagged.targets import Target

_LONGEST = 400


def describe_routes_notes(writer: Writer, routes: list[Route]) -> list[list[str]]:
    """Return each route's paragraphs."""
    if anchored := _anchored(writer.catalog):
        targets = map(anchored.of_route, routes)
        return [[*describe_target(writer, anchored, one)] if one else [] for one in targets]
    notes = find_notes(writer.view.analysis)
    return [[*_describe_holders(writer, notes.of_route(one))] if notes else [] for one in routes]


def describe_subject_notes(writer: Writer, subject: Subject) -> Iterator[str]:
    entity, column = subject.entity, subject.column
    if entity is None:
        return
    if anchored := _anchored(writer.catalog):
        target = anchored.find(id_of(entity) + (f".{column.name}" if column else ""))
        yield from describe_target(writer, anchored, target) if target else ()
    elif (notes := find_notes(writer.view.analysis)) and column:
        yield from _describe_holders(writer, notes.of_column(column, entity, writer.catalog.entities))
    elif notes:
        yield from _describe_holders(writer, notes.of_entity(entity, writer.catalog.entities))


def describe_target(writer: Writer, anchored: "Anchored", target: "Target") -> Iterator[str]:
    """A tag shows as it is in the buffer, whatever the saved Spec last took from it."""
    item, tag, clashes = anchored.standing(target)
    own = complete_member("", anchored.said(target))
    if item:
        label = writer.style.place(f"{item.path}:{(tag or item).line}")
        link = writer.style.link(label, writer.view.uri(item.span.path), (tag or item).line)
        if tag:
            yield f"Priority {tag.priority}: {_words(writer, tag.rationale or '')} · {link}"
        else:
            yield " · ".join([*(_words(writer, one) for one in item.prose[: not item.tags]), link])
    for clash in clashes:
        cause = "another tag says" if clash.other else "the saved Spec has"
        yield f"The tag {clash.tag.priority} has no effect, since {cause} {writer.style.prose(clash.claim)}."
    verdict = (
        Verdict.model_validate(own["verdict"]) if target.kind != "operation" and "verdict" in own else None
    )
    if not tag or own.get("rationale"):
        yield from _priority(writer, tag.priority if tag else own.get("priority"), own.get("rationale"))
    yield from _verdict(writer, verdict)


def _anchored(catalog: Catalog) -> "Anchored | None":
    if not catalog.analysis.may_have_docs:
        return None
    from unwind_analysis.tagged.finding import anchored_in

    return anchored_in(catalog)


def _describe_holders(writer: Writer, holders: list[Holder[Kept]]) -> Iterator[str]:
    for _, node in holders:
        yield from _priority(writer, node.priority, node.rationale)
        yield from _verdict(writer, node.verdict)


def _priority(writer: Writer, priority: object, rationale: object) -> Iterator[str]:
    if rationale or priority not in (None, "MUST"):
        why = f": {_words(writer, str(rationale))}" if rationale else ""
        yield f"Priority {_words(writer, str(priority or 'MUST'))}{why}"


def _verdict(writer: Writer, verdict: Verdict | None) -> Iterator[str]:
    if verdict:
        sources = [" ".join(filter(None, (one.origin, one.date))) for one in verdict.provenance]
        by = f" ({_words(writer, ', '.join(sources))})" if sources else ""
        yield f"Verdict {verdict.decision}{by}" + (
            f": {_words(writer, verdict.reason)}" * bool(verdict.reason)
        )


def _words(writer: Writer, text: str) -> str:
    return writer.style.prose(text if len(text) <= _LONGEST else f"{text[: _LONGEST - 1]}…")
