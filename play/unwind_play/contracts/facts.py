"""What is known at a point of a handler, and which tests that settles.

A test that is settled must be left out, since a type checker calls it a mistake.
"""

import operator
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from unwind_analysis.contracts.expressions import (
    FALSE,
    TRUE,
    Column,
    Expression,
    Value,
    conjunction,
    disjunction,
    negation,
    old,
    test,
    variable,
)
from unwind_play.contracts.ages import free_names, unaged

_COMPARISONS = {"==": operator.eq, "<": operator.lt, "<=": operator.le}


@dataclass(frozen=True)
class Facts:
    """The database keeps the `references`. The operation takes rows from `shrunk`, and adds to `grown`."""

    references: frozenset[Column]
    shrunk: frozenset[str]
    grown: str | None
    known: tuple[Expression, ...] = ()

    def given(self, fact: Expression, *, is_true: bool = True) -> "Facts":
        if fact.operator == "not":
            return self.given(fact.operands[0], is_true=not is_true)
        if fact.operator != ("and" if is_true else "or"):
            return replace(self, known=(*self.known, fact if is_true else negation(fact)))
        found = self
        for one in fact.operands:
            found = found.given(one, is_true=is_true)
        return found

    def within(self, name: str, source: Expression) -> "Facts":
        """Of a variable that takes each member of the source."""
        found = replace(self, known=tuple(one for one in self.known if name not in free_names(one)))
        rows = self.rows_around(source)
        return (
            found.given(test("in", variable(name, source.type.item or source.type), rows)) if rows else found
        )

    def rows_around(self, source: Expression) -> Expression | None:
        """Return all the rows of an entity, if the source has none but those."""
        if unaged(source)[0].operator == "rows":
            return source
        if is_selection(source) or source.operator in ("difference", "intersection"):
            return self.rows_around(source.operands[0])
        wider = (
            one.operands[1] for one in self.known if one.operator == "subset" and one.operands[0] == source
        )
        return next((one for one in wider if unaged(one)[0].operator == "rows"), None)

    def may_be(self, subject: Expression, value: Value) -> bool:
        if subject.operator == "constant":
            return subject.value == value
        if value is None and not subject.type.is_optional:
            return False
        return all(_tried(one, subject, value) is not False for one in self.known)

    def simple(self, whole: Expression) -> Expression:
        """Leave out what is settled. It must be a condition that is defined."""
        match whole.operator:
            case "not":
                return opposite(self.simple(whole.operands[0]))
            case "and" | "or":
                facts, parts, is_all = self, [], whole.operator == "and"
                for one in whole.operands:
                    parts.append(facts.simple(one))
                    facts = facts.given(parts[-1], is_true=is_all)
                return every(parts) if is_all else some(parts)
            case "if":
                first = self.simple(whole.operands[0])
                then = self.given(first).simple(whole.operands[1])
                otherwise = self.given(first, is_true=False).simple(whole.operands[2])
                if first in (TRUE, FALSE) or then == otherwise:
                    return otherwise if first == FALSE else then
                return replace(whole, operands=(first, then, otherwise))
            case "all" | "any":
                inner = self.within(whole.name, whole.operands[0])
                passes = inner.simple(whole.operands[1])
                body, idle = inner.given(passes).simple(whole.operands[2]), truth(whole.operator == "all")
                is_idle = passes == FALSE or body == idle
                return idle if is_idle else replace(whole, operands=(whole.operands[0], passes, body))
        settled = self._settled(whole)
        return whole if settled is None else truth(settled)

    def _settled(self, atom: Expression) -> bool | None:
        forms = [atom, replace(atom, operands=atom.operands[::-1])] if atom.operator == "==" else [atom]
        for one in forms:
            if one in self.known or negation(one) in self.known:
                return one in self.known
        if atom.operator == "in" and unaged(atom.operands[1])[0].operator == "rows":
            return self._is_stored(*atom.operands) or None
        for subject, other in (one.operands for one in forms if one.operator == "=="):
            if other.operator == "constant":
                return self._equals(subject, other.value)
        return None

    def _equals(self, subject: Expression, value: Value) -> bool | None:
        if subject.operator == "constant":
            return subject.value == value
        options = (True, False) if subject.type.kind == "bool" else subject.type.values
        if not self.may_be(subject, value) or (options and value is not None and value not in options):
            return False
        is_only = options and not any(self.may_be(subject, one) for one in (*options, None) if one != value)
        return True if is_only else None

    def _is_stored(self, row: Expression, rows: Expression) -> bool:
        (table, is_before), (read, is_old) = unaged(rows), unaged(row)
        # The ages at which a row that is there is there at this one too.
        is_lasting = table.name != self.grown if is_before else table.name not in self.shrunk
        ages = (True, False) if is_lasting else (is_before,)
        if any(test("in", row, old(table) if one else table) in self.known for one in ages):
            return True
        is_reference = read.operator == "field" and read.column in self.references
        return (
            is_reference and read.type.entity == table.name and is_old in ages and not self.may_be(row, None)
        )


def is_selection(source: Expression) -> bool:
    """Whether it is some of the members of another set."""
    return source.operator == "collect" and (source.operands[2].operator, source.operands[2].name) == (
        "variable",
        source.name,
    )


def truth(value: bool) -> Expression:
    return TRUE if value else FALSE


def opposite(whole: Expression) -> Expression:
    if whole in (TRUE, FALSE):
        return truth(whole == FALSE)
    return whole.operands[0] if whole.operator == "not" else negation(whole)


def every(parts: Iterable[Expression]) -> Expression:
    flat = [own for one in parts for own in (one.operands if one.operator == "and" else [one]) if own != TRUE]
    return FALSE if FALSE in flat else conjunction(dict.fromkeys(flat))


def some(parts: Iterable[Expression]) -> Expression:
    flat = [own for one in parts for own in (one.operands if one.operator == "or" else [one]) if own != FALSE]
    return TRUE if TRUE in flat else disjunction(dict.fromkeys(flat))


def _tried(fact: Expression, subject: Expression, value: Value) -> bool | None:
    """Return what the fact is if the subject has this value, or None if that depends on more."""
    if fact == subject:
        return bool(value)
    if fact.operator in ("not", "and", "or"):
        parts, deciding = [_tried(one, subject, value) for one in fact.operands], fact.operator == "or"
        if fact.operator == "not":
            return None if parts[0] is None else not parts[0]
        return deciding if deciding in parts else None if None in parts else not deciding
    if fact.operator in _COMPARISONS and all(
        one == subject or one.operator == "constant" for one in fact.operands
    ):
        sides: list[Any] = [value if one == subject else one.value for one in fact.operands]
        return None if None in sides and fact.operator != "==" else _COMPARISONS[fact.operator](*sides)
    return None
