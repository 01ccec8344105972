"""What stands at a place in a Spec's contracts."""

import re
from dataclasses import dataclass

from unwind_analysis.contracts.names import Predicate
from unwind_analysis.contracts.nodes import Clause, Entity, Mention, Operation
from unwind_analysis.contracts.placing import character_places, node_at, span_in
from unwind_analysis.contracts.reading import Reading
from unwind_analysis.saved.reading import Pointer
from unwind_analysis.text import Span
from unwind_server.lsp.contracts.page import Page
from unwind_server.lsp.contracts.vocabulary import FUNCTION_WORDS, METHOD_WORDS, Word

_CALL = re.compile(r"""("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')|(\.?)\b(\w+)(?=\s*\()""")


@dataclass(frozen=True)
class Target:
    """`clause` is the one that it stands in, and `declared` leads to its definition."""

    page: Page
    span: Span
    what: Mention | Word | Predicate | Operation | Entity | None
    clause: Clause | None = None
    declared: Pointer | None = None


def target_at(page: Page, offset: int) -> Target | None:
    saved, reading = page.saved, page.reading
    for clause in (one for one in reading.clauses() if not one.implied):
        node = node_at(saved, clause.pointer)
        if node and node.text and saved.tree.span(node).touches(offset):
            starts = [saved.tree.offset(start) for start, _ in character_places(saved, node)]
            index = sum(start <= offset for start in starts) - 1
            return _in_clause(page, clause, index) or Target(page, saved.tree.span(node), None, clause)
    named: list[Operation | Entity] = [one for one in reading.operations if not one.is_implied]
    named += reading.entities.values()
    for one in named:
        if (span := page.name_span(one.pointer)).touches(offset):
            is_mine = isinstance(one, Operation) or any(
                one.pointer == own.pointer for _, own in page.subjects
            )
            return Target(page, span, one) if is_mine else None
        entity = one.entity if isinstance(one, Operation) and "entity" in one.data else None
        if entity and (span := saved.span(*one.pointer, "entity")).touches(offset):
            return Target(page, span, entity, declared=entity.pointer)
    for clause in reading.predicates:
        if (span := page.name_span(clause.pointer)).touches(offset):
            return Target(page, span, predicate_at(reading, clause.pointer))
    return None


def predicate_at(reading: Reading, pointer: Pointer) -> Predicate | None:
    holder = next((one for one in reading.entities.values() if one.pointer == pointer[:2]), None)
    return next(
        (one for one in reading.reader.scope(holder).predicates.values() if one.pointer == pointer), None
    )


def _in_clause(page: Page, clause: Clause, index: int) -> Target | None:
    """A cursor just after a name is on it too, unless another starts there."""
    found: list[tuple[tuple[int, int], Mention | Word | Predicate | None, Pointer | None]] = []
    for one in clause.mentions:
        predicate = predicate_at(page.reading, one.declared or ()) if one.kind == "predicate" else None
        found.append((one.within, predicate or one, one.declared))
    for call in _CALL.finditer(clause.text):
        if word := (METHOD_WORDS if call[2] else FUNCTION_WORDS).get(call[3]):
            found.append((call.span(3), word, None))
    for at in (index, index - 1):
        for within, what, declared in found:
            if within[0] <= at < within[1]:
                return Target(page, span_in(page.saved, clause.pointer, within), what, clause, declared)
    return None
