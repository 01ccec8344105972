"""Put a condition on a table's rows into SQL, where that means the same.

Each negation goes down to the comparisons, so that SQL's NULL can only stand where false would.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from unwind_analysis.contracts.expressions import INPUT, Expression, old, rows
from unwind_analysis.contracts.store import NOTHING
from unwind_play import programs as p
from unwind_play.contracts import forms
from unwind_play.contracts.ages import free_names, unaged
from unwind_play.contracts.definedness import is_total
from unwind_play.contracts.drafts import ROWS, Scope
from unwind_play.contracts.facts import opposite
from unwind_play.design.nodes import Column

if TYPE_CHECKING:
    from unwind_play.contracts.values import Values

_OPPOSITES = {"==": "!=", "<": ">=", "<=": ">"}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_TEXTS = ("string", "text")


@dataclass(frozen=True)
class Filter:
    """It is about the variable `name`, in a query that runs after `stamp` writes."""

    values: Values
    entity: str
    name: str
    stamp: int
    # The variables of the loops that the query stands outside of.
    unknown: frozenset[str]

    def of(self, whole: Expression, scope: Scope, *, is_true: bool = True) -> p.Expression | None:
        if self.name not in free_names(whole):
            is_known = self._is_parameter(whole, scope)
            return p.Apply("sql if", (self.values.test(whole, scope, is_true=is_true),)) if is_known else None
        match whole.operator:
            case "not":
                return self.of(whole.operands[0], scope, is_true=not is_true)
            case "and" | "or":
                parts = [one if is_true else opposite(one) for one in whole.operands]
                return self.joined(parts, scope, is_all=(whole.operator == "and") == is_true)
            case "==" | "<" | "<=":
                return self._compared(whole, scope, is_true)
            case "in":
                return self._among(whole, scope, is_true)
            case "startswith" | "endswith" | "contains":
                return self._searched(whole, scope, is_true)
        column = self.column(whole) if whole.type.kind == "bool" else None
        return p.Apply("sql ==", (self._stored(column), p.Constant(is_true))) if column else None

    def joined(self, parts: list[Expression], scope: Scope, *, is_all: bool) -> p.Expression | None:
        """A part that is about no row is tested before the query, since later ones may rely on it."""
        first, inner = parts[0], scope.given(parts[0], is_true=is_all)
        if not parts[1:]:
            return self.of(first, scope)
        head, rest = self.of(first, scope), self.joined(parts[1:], inner, is_all=is_all)
        if head is None or rest is None:
            return None
        if isinstance(head, p.Apply) and head.name == "sql if":
            return p.Apply("sql only if" if is_all else "sql unless", (head.arguments[0], rest))
        word = "sql and" if is_all else "sql or"
        return p.Apply(
            word, (head, *(rest.arguments if isinstance(rest, p.Apply) and rest.name == word else [rest]))
        )

    def column(self, whole: Expression) -> Column | None:
        """Return the column of the row that it is, if the query sees that as it should."""
        own, is_old = unaged(whole)
        row = own.operands[0] if own.operator == "field" else own
        if (row.operator, row.name) != ("variable", self.name):
            return None
        draft = self.values.draft
        if own is row:
            return draft.column(self.entity)
        column = draft.column(*own.column)
        return column if draft.shows(self.stamp, own.column, is_old=is_old) and not column.is_list else None

    def _stored(self, column: Column) -> p.Stored:
        return self.values.rows.stored(self.entity, column)

    def _is_parameter(self, whole: Expression, scope: Scope) -> bool:
        draft = self.values.draft
        is_in_time = self.stamp == len(draft.log) or draft.is_early(whole)
        return (
            is_in_time
            and free_names(whole).isdisjoint({self.name, *self.unknown})
            and is_total(whole, scope.facts)
        )

    def _compared(self, whole: Expression, scope: Scope, is_true: bool) -> p.Expression | None:
        (left, right), symbol = whole.operands, whole.operator if is_true else _OPPOSITES[whole.operator]
        if self.name not in free_names(left):
            left, right, symbol = right, left, _MIRRORED.get(symbol, symbol)
        column, other = self.column(left), self.column(right)
        # A database sorts text by its own collation.
        if column is None or (symbol in _MIRRORED and left.type.kind == "string"):
            return self._referred(whole, scope, is_true)
        if right == NOTHING:
            return p.Apply("sql null" if symbol == "==" else "sql not null", (self._stored(column),))
        lacks = [scope.facts.may_be(one, None) for one in (left, right)]
        if other and other.type == column.type != "enum" and not any(lacks):
            return p.Apply(f"sql {symbol}", (self._stored(column), self._stored(other)))
        if not (self._is_parameter(right, scope) and self._suits(right, column)):
            return None
        if symbol in ("==", "!=") and (lacks[1] or (lacks[0] and symbol == "!=")):
            symbol = "same" if symbol == "==" else "differs"
        return p.Apply(f"sql {symbol}", (self._stored(column), self.values.for_column(right, column, scope)))

    def _among(self, whole: Expression, scope: Scope, is_true: bool) -> p.Expression | None:
        member, members = whole.operands
        if (column := self.column(member)) is None or not self._is_parameter(members, scope):
            return None
        if not self._suits(members, column) or (not is_true and scope.facts.may_be(member, None)):
            return None
        code = self.values.needed(members, scope)
        listed = _as_sent(code, column) or self.values.listed(code, column)
        return p.Apply("sql in" if is_true else "sql not in", (self._stored(column), listed))

    def _searched(self, whole: Expression, scope: Scope, is_true: bool) -> p.Expression | None:
        text, part = whole.operands
        column = self.column(text)
        if column is None or column.type not in _TEXTS or not self._is_parameter(part, scope):
            return self._referred(whole, scope, is_true)
        found = p.Apply(f"sql {whole.operator}", (self._stored(column), self.values.needed(part, scope)))
        return found if is_true else p.Apply("sql not", (found,))

    def _referred(self, whole: Expression, scope: Scope, is_true: bool) -> p.Expression | None:
        """A test of the row that a column refers to is a subquery."""
        draft = self.values.draft
        holders = (unaged(one)[0].operands[0] for one in whole.operands if unaged(one)[0].operator == "field")
        row = next(
            (one for one in holders if self.name in free_names(one) and one.operator != "variable"), None
        )
        if row is None or (column := self.column(row)) is None or column.reference is None:
            return None
        entity, other = str(row.type.entity), Expression("variable", row.type.required, name=f"{self.name}.")
        inner = _with(whole, row, other)
        if entity == self.entity or self.name in free_names(inner) or (entity, ROWS) in draft.log:
            return None
        facts = scope.facts.within(other.name, old(rows(other.type)))
        own = Filter(self.values, entity, other.name, self.stamp, self.unknown)
        if (found := own.of(inner, Scope(facts, scope.bound), is_true=is_true)) is None:
            return None
        return p.Apply("sql refers", (self._stored(column), own._stored(draft.column(entity)), found))

    def _suits(self, value: Expression, column: Column) -> bool:
        """Whether the column's type can hold the value as it is."""
        kind, own = value.type.item or value.type, unaged(value)[0]
        if column.values:
            given = [value.value] if value.operator == "constant" else kind.values
            return bool(given) and set(given) <= set(column.values)
        if column.type == "uuid":
            draft = self.values.draft
            if own.operator == "variable" and own.name.startswith(INPUT):
                return forms.sent(draft, own.name.removeprefix(INPUT)).type == "uuid"
            return bool(kind.entity) or (own.operator == "field" and draft.column(*own.column).type == "uuid")
        if kind.kind == "number":
            return column.type in ("float", "decimal") and self.values.is_plain(value)
        return column.type not in ("float", "decimal") or value.type.item is None


def _as_sent(members: p.Expression, column: Column) -> p.Expression | None:
    """Return the list that a set was made of, if SQL can take that as it is."""
    if isinstance(members, p.Fold) and column.type == "uuid" and isinstance(members.source, p.Apply):
        return members.source if members.source.name == "sent" else None
    is_listed = isinstance(members, p.Apply) and members.name == "set of" and not column.values
    return members.arguments[0] if isinstance(members, p.Apply) and is_listed else None


def _with(whole: Expression, part: Expression, other: Expression) -> Expression:
    inner = tuple(_with(one, part, other) for one in whole.operands)
    return other if whole == part else Expression(whole.operator, whole.type, inner, whole.name, whole.value)
