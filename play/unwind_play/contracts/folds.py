"""Translate what goes through rows or members. The database does as much of it as it can."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

from unwind_analysis.contracts.expressions import FOLDS, TRUE, Expression, conjuncts, constant, test, variable
from unwind_analysis.contracts.kinds import INT
from unwind_play import programs as p
from unwind_play.contracts.ages import free_names, reads_in, renamed, unaged
from unwind_play.contracts.definedness import outcome
from unwind_play.contracts.drafts import ROWS, Draft, Scope, Snapshot
from unwind_play.contracts.facts import every, is_selection
from unwind_play.contracts.filters import Filter
from unwind_play.design.nodes import Column, Table

if TYPE_CHECKING:
    from unwind_play.contracts.values import Values

_ONE, _MEMBER = constant(1, INT), "row#"


class Search(NamedTuple):
    """The rows that pass `sql`, and of those the ones that pass the `rest`."""

    table: Table
    filter: Filter
    sql: p.Expression | None
    rest: Expression
    is_ahead: bool


class Walk(NamedTuple):
    """Each `item` of `source` that passes the `condition`. `scope` is that of one which has."""

    item: p.Local
    source: p.Expression
    condition: p.Expression | None
    scope: Scope


class Folds:
    def __init__(self, draft: Draft, values: Values) -> None:
        self._draft = draft
        self._values = values
        self._asked: list[tuple[tuple[p.Query, int], p.Local]] = []

    def translated(self, whole: Expression, scope: Scope) -> p.Expression | None:
        """Return None for what is not about rows and is no fold."""
        parts, (own, _) = whole.operands, unaged(whole)
        if own.operator == "rows":
            return self._fold(_over("collect", whole, variable(_MEMBER, whole.type.item or INT)), scope)
        if whole.operator in FOLDS:
            return self._fold(whole, scope)
        if whole.operator == "len" and _is_rows(parts[0]):
            return self._fold(_over("sum", parts[0], _ONE), scope)
        if whole.operator == "in" and unaged(parts[1])[0].operator == "rows":
            table, is_old = unaged(parts[1])
            return self._values.rows.is_there(parts[0], table.name, scope, is_old=is_old)
        if whole.operator == "in" and parts[1].operator == "collect":
            source, passes, member = parts[1].operands
            found = (source, passes, test("==", member, parts[0]))
            if parts[1].name not in free_names(parts[0]):
                return self._fold(Expression("any", whole.type, found, parts[1].name), scope)
        if whole.operator == "subset" and unaged(parts[1])[0].operator == "rows" and parts[0].type.item:
            among = test("in", variable(_MEMBER, parts[1].type.item or INT), parts[0])
            count = self._fold(_over("sum", parts[1], _ONE, among), scope)
            return p.Binary("==", count, p.Apply("length of set", (self._values.needed(parts[0], scope),)))
        return None

    def search(
        self, name: str, source: Expression, passes: Expression, scope: Scope, used: Sequence[Expression] = ()
    ) -> Search | None:
        """Return None unless the source is rows. `used` is what else is read of each."""
        draft = self._draft
        if (rows := scope.facts.rows_around(source)) is None:
            return None
        (table, is_old), conditions = unaged(rows), _conditions(name, source)
        read = (
            one.column
            for part in (*conditions, passes, *used)
            for one, was in reads_in(part)
            if was and one.operands
        )
        changed = [one for one in (*read, (table.name, ROWS)) if one[0] == table.name and one in draft.log]
        is_early = is_old and bool(changed)
        is_ahead = is_early or bool(scope.bound)
        outer = draft.scope if is_ahead else scope
        inner = Scope(outer.facts.within(name, rows), outer.bound)
        own = Filter(
            self._values, table.name, name, 0 if is_early else len(draft.log), frozenset(scope.bound)
        )
        taken, left, tried = [], [], inner
        for one in conjuncts(inner.facts.simple(every([*conditions, passes]))):
            if one != TRUE and own.of(one, tried):
                taken.append(one)
                tried = tried.given(one)
            else:
                left.append(one)
        sql = own.joined(taken, inner, is_all=True) if taken else None
        return Search(draft.tables[table.name], own, sql, every(left), is_ahead)

    def asked(
        self, search: Search, kind: Literal["find", "rows", "count", "sum"], column: Column | None = None
    ) -> p.Expression:
        query = p.Query(kind, search.table, search.sql, column)
        if not search.is_ahead:
            return query
        stamp, hint = search.filter.stamp, f"{search.table.name.snake} {'found' if kind == 'find' else kind}"
        local = next((one for own, one in self._asked if own == (query, stamp)), None)
        if local is None:
            local = self._draft.named(hint, query, is_early=stamp < len(self._draft.log))
            self._asked.append(((query, stamp), local))
        return local

    def walk(
        self, name: str, source: Expression, passes: Expression, scope: Scope, search: Search | None
    ) -> Walk:
        hint = search.table.name.snake if search and name in ("self", _MEMBER) else name
        item = self._draft.local(hint)
        if search is None:
            members, inner, rest = (
                self._values.needed(source, scope),
                scope.binding(name, source, item),
                passes,
            )
        else:
            members, rest = self.asked(search, "rows"), search.rest
            known = search.sql if search.is_ahead or scope == self._draft.scope else None
            inner = scope.binding(name, source, Snapshot(item, search.filter.stamp, True, known))
        rest = inner.facts.simple(rest)
        return Walk(
            item, members, None if rest == TRUE else self._values.test(rest, inner), inner.given(rest)
        )

    def _fold(self, fold: Expression, scope: Scope) -> p.Expression:
        (source, passes, body), name = fold.operands, fold.name
        if fold.operator in ("all", "any"):
            # A member that is undefined is passed over, since another one may settle it.
            inner = scope.facts.within(name, source)
            passes = outcome(passes, inner)
            settles = every([passes, outcome(body, inner.given(passes), is_true=fold.operator == "any")])
            found = self._exists(name, source, settles, scope)
            return (
                found if fold.operator == "any" else found.value if isinstance(found, p.Not) else p.Not(found)
            )
        search = self.search(name, source, passes, scope, [body])
        if search and search.rest == TRUE and fold.operator == "sum":
            column = search.filter.column(body) if body.type.kind == "int" else None
            if body == _ONE or column:
                return self.asked(search, "sum" if column else "count", column)
        walk = self.walk(name, source, passes, scope, search)
        if body == _ONE and fold.operator == "sum":
            return p.Fold("count", walk.item, walk.source, p.Constant(1), walk.condition)
        kind: p.FoldKind = (
            "set" if fold.operator == "collect" else "sum" if body.type.kind == "int" else "exact sum"
        )
        return p.Fold(kind, walk.item, walk.source, self._values.needed(body, walk.scope), walk.condition)

    def _exists(self, name: str, source: Expression, passes: Expression, scope: Scope) -> p.Expression:
        search = self.search(name, source, passes, scope)
        if search and search.rest == TRUE:
            return p.Not(p.IsNull(self.asked(search, "find")))
        walk = self.walk(name, source, passes, scope, search)
        return p.Fold("any", walk.item, walk.source, walk.condition or p.Constant(True))


def _is_rows(source: Expression) -> bool:
    return unaged(source)[0].operator == "rows" or (is_selection(source) and _is_rows(source.operands[0]))


def _over(
    kind: Literal["sum", "collect"], source: Expression, body: Expression, passes: Expression = TRUE
) -> Expression:
    return Expression(kind, INT if kind == "sum" else source.type, (source, passes, body), _MEMBER)


def _conditions(name: str, source: Expression) -> list[Expression]:
    """Return what a row must pass to be in the source."""
    if unaged(source)[0].operator == "rows":
        return []
    if is_selection(source):
        return [*_conditions(name, source.operands[0]), renamed(source.operands[1], source.name, name)]
    return [test("in", variable(name, source.type.item or INT), source)]
