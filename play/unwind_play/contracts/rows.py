"""Fetch the rows whose fields an expression reads, once each, and at the right time."""

from __future__ import annotations

from typing import TYPE_CHECKING

from unwind_analysis.contracts.expressions import Expression, test
from unwind_analysis.contracts.store import NOTHING
from unwind_play import programs as p
from unwind_play.contracts.ages import unaged
from unwind_play.contracts.definedness import defined
from unwind_play.contracts.drafts import Draft, Scope, Snapshot
from unwind_play.contracts.forms import Leaf
from unwind_play.conventions.refusal import NoConventionError
from unwind_play.design.nodes import Column

if TYPE_CHECKING:
    from unwind_play.contracts.values import Values


class Rows:
    def __init__(self, draft: Draft, values: Values) -> None:
        self._draft = draft
        self._values = values
        self._indexes: list[tuple[tuple[p.Query, int], p.Local]] = []

    def key(self, row: Expression, held: Snapshot | None) -> Leaf:
        """Of a variable that is held as a whole row."""
        held = held or next(iter(self._draft.snapshots.get(row, ())), None)
        if held is None:
            raise NoConventionError("it speaks of its row, or of an output, before that has a value")
        column = self._draft.column(str(row.type.entity))
        return Leaf(p.Cell(held.local, column), column.type)

    def field(self, read: Expression, scope: Scope, *, is_old: bool) -> Leaf:
        draft, row = self._draft, read.operands[0]
        column, bound = (
            draft.column(*read.column),
            scope.bound.get(row.name) if row.operator == "variable" else None,
        )
        known = (
            [bound] if isinstance(bound, Snapshot) else [] if scope.binds(row) else self._held(row, is_old)
        )
        held = next((one for one in known if draft.shows(one.stamp, read.column, is_old=is_old)), None)
        held = held or self.fetched(row, scope, is_old=is_old)
        if held and held.is_sure:
            return Leaf(p.Cell(held.local, column), column.type, column.is_list)
        found = held.local if held else self._looked_up(row, scope, is_old)
        return Leaf(p.Pick(p.Apply("present", (found,)), column), column.type, column.is_list)

    def is_there(self, row: Expression, entity: str, scope: Scope, *, is_old: bool) -> p.Expression:
        held = self.fetched(row, scope, entity, is_old=is_old)
        if held is None and scope.facts.may_be(row, None):
            is_none = test("==", row, NOTHING)
            rest = self.is_there(row, entity, scope.given(is_none, is_true=False), is_old=is_old)
            return p.Binary("and", self._values.test(is_none, scope, is_true=False), rest)
        return p.Not(p.IsNull(held.local if held else self._looked_up(row, scope, is_old, entity)))

    def fetched(self, row: Expression, scope: Scope, entity: str = "", *, is_old: bool) -> Snapshot | None:
        """Return None if its key is not known outside a loop, or not in time."""
        draft, entity = self._draft, entity or str(row.type.entity)
        table, is_own = draft.tables[entity], entity == row.type.entity
        if scope.binds(row) or (is_old and not draft.is_early(row)):
            return None
        for one in self._held(row, is_old) if is_own else ():
            if is_old or draft.is_current(one.stamp, table):
                return one
        key = Expression("if", row.type.optional, (draft.scope.facts.simple(defined(row)), row, NOTHING))
        match = self.matching(entity, row if key.operands[0].value else key, draft.scope)
        hint = unaged(row)[0].name.removesuffix("Id").removesuffix("_id") or table.name.snake
        local = draft.named(
            table.name.snake if hint == "self" else hint, p.Query("find", table, match), is_early=is_old
        )
        found = Snapshot(local, 0 if is_old else len(draft.log))
        draft.snapshots.setdefault(row, []).extend([found] * is_own)
        return found

    def matching(self, entity: str, key: Expression, scope: Scope) -> p.Expression:
        table, bound = self._draft.tables[entity], scope.bound.get(key.name)
        held = bound if isinstance(bound, Snapshot) else next(iter(self._draft.snapshots.get(key, ())), None)
        if table.key[1:] and held and held.is_sure and key.operator == "variable":
            pairs = ((p.Stored(table, one), p.Cell(held.local, one)) for one in table.key)
            return p.Apply("sql and", tuple(p.Apply("sql ==", one) for one in pairs))
        column = self._draft.column(entity)
        name = "sql same" if scope.facts.simple(test("==", key, NOTHING)).value is not False else "sql =="
        return p.Apply(name, (self.stored(entity, column), self._values.for_column(key, column, scope)))

    def stored(self, entity: str, column: Column) -> p.Stored:
        return p.Stored(self._draft.tables[entity], column)

    def _held(self, row: Expression, is_old: bool) -> list[Snapshot]:
        """A row that a changed field refers to may be another one by now."""
        draft, held = self._draft, self._draft.snapshots.get(row, [])
        if is_old:
            return [one for one in held if one.stamp == 0]
        is_fixed = row.operator == "variable" or draft.is_early(row)
        return [one for one in reversed(held) if is_fixed or one.stamp == len(draft.log)]

    def _looked_up(self, row: Expression, scope: Scope, is_old: bool, entity: str = "") -> p.Expression:
        draft, entity = self._draft, entity or str(row.type.entity)
        table, column = draft.tables[entity], draft.column(entity)
        stamp = 0 if is_old and not draft.is_current(0, table) else len(draft.log)
        query = p.Query("rows", table, self._referred_to(row, entity, scope, stamp))
        if all(own != (query, stamp) for own, _ in self._indexes):
            item = draft.local(table.name.snake)
            key: p.Expression = p.Cell(item, column)
            index = p.Fold("index", item, query, p.Apply("text", (key,)) if column.type == "uuid" else key)
            local = draft.named(f"{table.name.snake} by key", index, is_early=stamp < len(draft.log))
            self._indexes.append(((query, stamp), local))
        index_of = next(local for own, local in self._indexes if own == (query, stamp))
        return p.Apply("lookup", (index_of, self._values.value(row, scope, is_needed=True)))

    def _referred_to(self, row: Expression, entity: str, scope: Scope, stamp: int) -> p.Expression | None:
        """Return a filter for the rows that those of a loop refer to."""
        draft, (read, is_old) = self._draft, unaged(row)
        holder = read.operands[0] if read.operator == "field" else None
        held = scope.bound.get(holder.name) if holder and holder.operator == "variable" else None
        if not (isinstance(held, Snapshot) and held.filter and held.stamp == stamp):
            return None
        column = draft.column(*read.column)
        if not (column.reference and draft.shows(stamp, read.column, is_old=is_old)):
            return None
        key, reference = self.stored(entity, draft.column(entity)), self.stored(read.column[0], column)
        return p.Apply("sql refers", (key, reference, held.filter))
