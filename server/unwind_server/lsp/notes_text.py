"""Put what people said of a node in the saved Spec into a hover."""

from collections.abc import Iterator

from unwind_analysis.catalog import Subject
from unwind_analysis.saved.notes import Holder, Kept, Notes
from unwind_server.lsp.contract_text import Writer

_LONGEST = 400


def describe_notes(writer: Writer, holders: list[Holder[Kept]]) -> Iterator[str]:
    def words(text: str) -> str:
        return writer.style.prose(text if len(text) <= _LONGEST else f"{text[: _LONGEST - 1]}…")

    for _, node in holders:
        if node.rationale or node.priority not in (None, "MUST"):
            yield f"Priority {node.priority or 'MUST'}" + (
                f": {words(node.rationale)}" if node.rationale else ""
            )
        if verdict := node.verdict:
            sources = [" ".join(filter(None, (one.origin, one.date))) for one in verdict.provenance]
            by = f" ({words(', '.join(sources))})" if sources else ""
            yield f"Verdict {verdict.decision}{by}" + (f": {words(verdict.reason)}" if verdict.reason else "")


def describe_subject_notes(writer: Writer, notes: Notes, subject: Subject) -> Iterator[str]:
    entities = writer.catalog.entities
    if subject.entity and subject.column:
        yield from describe_notes(writer, notes.of_column(subject.column, subject.entity, entities))
    elif subject.entity:
        yield from describe_notes(writer, notes.of_entity(subject.entity, entities))
