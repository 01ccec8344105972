"""Turn an operation's writes and removals into statements: one for each row, where that is possible."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from unwind_analysis.contracts.expressions import FALSE, TRUE, Expression, old, rows, test
from unwind_analysis.contracts.nodes import Entity, Write
from unwind_play import programs as p
from unwind_play.contracts.ages import aged, free_names, reads_in, with_values
from unwind_play.contracts.definedness import defined, for_each, is_total, required
from unwind_play.contracts.drafts import ROWS, Scope, Snapshot
from unwind_play.contracts.facts import every, opposite, some
from unwind_play.contracts.refusals import CONFLICT
from unwind_play.contracts.values import Values
from unwind_play.conventions.columns import SECRET
from unwind_play.conventions.refusal import NoConventionError, quoted
from unwind_play.design.names import SpecText
from unwind_play.design.nodes import Column

_STAND_INS: dict[str, p.Expression] = {
    **dict.fromkeys(("integer", "bigint", "float"), p.Constant(0)),
    **dict.fromkeys(("string", "text"), p.Constant(SpecText(""))),
    "decimal": p.Convert(p.Constant(0), "decimal"),
    "boolean": p.Constant(False),
    "datetime": p.Builtin("now"),
}


class Changes:
    """A write whose value is known from the start waits in `_pending`, to go with the others of its row."""

    def __init__(self, values: Values) -> None:
        self._values, self._draft, self._operation = values, values.draft, values.draft.operation
        self._pending: dict[Expression, Expression] = {}
        self._own = self._operation.entity.row if self._operation.entity and self._operation.has_row else None
        self._is_owed = self._draft.is_create or bool(list(self._passed_on()))

    def make(self) -> None:
        left = self._writes()
        while left:
            write = left.pop(0)
            if self._waits(write):
                continue
            self._flush()
            group = [write]
            while write.source and left and (joining := _joining(left[0], group)):
                group.append(joining)
                del left[0]
            (self._each if write.source else self._single)(group)
        self._flush()
        self._remove()

    def require(self, condition: Expression, what: str) -> None:
        draft = self._draft
        if (condition := draft.scope.facts.simple(condition)) == FALSE:
            raise NoConventionError(f"it could never succeed: {what[0].lower()}{what[1:]}")
        if condition != TRUE:
            failed = self._values.test(condition, draft.scope, is_true=False)
            draft.refuse_unless(condition, failed, CONFLICT, what)

    def _writes(self) -> list[Write]:
        """What a new row is given outright comes first, so that it is whole when it is inserted."""
        operation, found = self._operation, []
        named = {own for one in operation.clauses if one.expression for own in one.expression.columns()}
        for one in operation.writes:
            column, row = self._draft.column(*one.place.column), aged(one.place.operands[0], operation)
            # The ORM stamps each row that is changed.
            if column.generated == "updated" and one.clause is None and one.place.column not in named:
                continue
            if one.value is None and (one.clause or column.must_be_given or not self._draft.is_create):
                raise NoConventionError(f"its `ensures` do not say what {quoted(one.place.name)} becomes")
            if column.is_primary and not (self._draft.is_create and row == self._own):
                raise NoConventionError(f"it changes {quoted(column.field)}, which is part of a key")
            if one.value and SECRET.search(column.name.snake) and one.value.variables():
                raise NoConventionError(f"it would store {quoted(column.field)} as it was sent")
            value, source, condition = (own and aged(own, operation) for own in one[1:4])
            place = replace(one.place, operands=(row,))
            found += [Write(place, value, source, condition, one.clause)] if value else []
        columns = [one.place.column for one in found]

        def is_outright(write: Write) -> bool:
            is_alone = columns.count(write.place.column) == 1 and write.place.operands[0] == self._own
            return is_alone and all(map(self._draft.is_early, write.parts[1:]))

        return sorted(found, key=lambda one: not is_outright(one))

    def _waits(self, write: Write) -> bool:
        draft, place = self._draft, with_values(write.place.operands[0], self._pending)
        if write.source or write.value is None:
            return False
        row, place = place, replace(write.place, operands=(place,))
        value, is_own = with_values(write.value, self._pending), row == self._own
        if write.condition:
            kept = None if draft.is_create or place.column in draft.log else old(place)
            is_stamped = any(one.generated == "updated" for one in draft.tables[place.column[0]].columns)
            if (
                not is_own
                or (is_stamped and not draft.is_create)
                or (kept := self._pending.get(place, kept)) is None
            ):
                return False
            value = Expression("if", place.type, (with_values(write.condition, self._pending), value, kept))
        if not draft.is_early(value) or not (is_own or draft.is_early(row)):
            return False
        others = (one.operands[0] for one in self._pending if one.column == place.column and one != place)
        if not all(draft.scope.facts.simple(test("==", one, row)).value is False for one in others):
            self._flush()
        self.require(every([TRUE if is_own else self._is_there(row), defined(value)]), _undefined(write))
        self._pending[place] = value
        return True

    def _is_there(self, row: Expression) -> Expression:
        return every([required(row), aged(test("in", row, rows(row.type)), self._operation)])

    def _flush(self) -> None:
        pending, self._pending, draft = self._pending, {}, self._draft
        owed, self._is_owed = [self._own] if self._own and self._is_owed else [], False
        for row in dict.fromkeys([*owed, *(one.operands[0] for one in pending)]):
            own = {place: value for place, value in pending.items() if place.operands[0] == row}
            entity, given = str(row.type.entity), self._assigned(own, draft.scope)
            table, given = draft.tables[entity], (*given, *(self._passed_on() if row in owed else ()))
            columns, is_new = (
                [(entity, str(one.column.field)) for one in given],
                row in owed and draft.is_create,
            )
            result = draft.local(f"{'new' if is_new else 'changed'} {table.name.snake}")
            if is_new and self._operation.entity:
                given = (*self._completing(self._operation.entity, given), *given)
                draft.write(p.Create(result, table, given), [(entity, ROWS)])
                draft.scope = draft.scope.given(test("in", row, rows(row.type)))
            else:
                where = self._values.rows.matching(entity, row, draft.scope)
                draft.write(p.Change(result, table, where, given), columns)
            draft.snapshots.setdefault(row, []).append(Snapshot(result, len(draft.log), is_new))

    def _assigned(self, values: dict[Expression, Expression], scope: Scope) -> tuple[p.Assignment, ...]:
        columns = {place: self._draft.column(*place.column) for place in values}
        return tuple(
            p.Assignment(columns[place], self._values.for_column(value, columns[place], scope))
            for place, value in values.items()
        )

    def _passed_on(self) -> Iterator[p.Assignment]:
        """No clause can speak of JSON, a duration or a time of day, but a field still gets its input."""
        operation = self._operation
        if operation.entity is None or operation.action not in ("create", "replace", "patch"):
            return
        for name, one in operation.entity.fields.items():
            if name in operation.inputs and one.type.kind == "opaque":
                given, column = (
                    self._draft.binding.inputs.get(name),
                    self._draft.column(operation.entity.name, name),
                )
                if given is None or column.is_list or column.type == "binary":
                    raise NoConventionError(f"the input {quoted(name)} cannot be stored as it is sent")
                may_lack = operation.inputs[name].type.is_optional
                value: p.Expression = p.Convert(given, column.type, may_be_null=may_lack)
                yield p.Assignment(
                    column, value, given if may_lack and operation.action != "replace" else None
                )

    def _completing(self, entity: Entity, given: Sequence[p.Assignment]) -> Iterator[p.Assignment]:
        """A value that depends on the new row is written once that is there."""
        draft, key = self._draft, self._operation.key
        later = {
            one.place.name
            for one in self._operation.writes
            if one.value and one.place.operands[0] == self._own
        }
        for column in (
            one for one in draft.tables[entity.name].columns if all(one is not own.column for own in given)
        ):
            if column.is_primary and key:
                yield p.Assignment(column, self._values.for_column(aged(key), column, draft.scope))
            elif column.must_be_given:
                yield p.Assignment(column, _stand_in(column, is_written=column.field in later))

    def _single(self, group: Sequence[Write]) -> None:
        (write,), draft = group, self._draft
        assert write.value
        row, passes = write.place.operands[0], write.condition or TRUE
        needed = some([opposite(passes), every([self._is_there(row), defined(write.value)])])
        self.require(every([required(passes), needed]), _undefined(write))
        statement: p.Statement = self._change(group, draft.scope.given(passes))
        if write.condition:
            statement = p.If(self._values.test(passes, draft.scope), (statement,))
        draft.write(statement, [write.place.column])

    def _each(self, group: Sequence[Write]) -> None:
        draft, folds, write = self._draft, self._values.folds, group[0]
        assert write.source
        row, source, passes = write.place.operands[0], write.source, write.condition or TRUE
        given = [one.value for one in group if one.value]
        needed = every([self._is_there(row), *map(defined, given)])
        self.require(for_each(row.name, source, passes, needed), _undefined(write))
        search = folds.search(row.name, source, passes, draft.scope, given)
        is_same = all(row.name not in free_names(one) and is_total(one, draft.scope.facts) for one in given)
        statement: p.Statement
        if search and search.rest == TRUE and is_same and not search.is_ahead:
            assigned = self._assigned({one.place: one.value for one in group if one.value}, draft.scope)
            statement = p.Change(None, search.table, search.sql, assigned)
        else:
            walk = folds.walk(row.name, source, passes, draft.scope, search)
            members = walk.source if isinstance(walk.source, p.Local) else draft.named("rows", walk.source)
            change = self._change(group, walk.scope)
            statement = p.For(
                walk.item, members, (p.If(walk.condition, (change,)) if walk.condition else change,)
            )
        draft.write(statement, [one.place.column for one in group])

    def _change(self, group: Sequence[Write], scope: Scope) -> p.Change:
        entity, row = group[0].place.column[0], group[0].place.operands[0]
        assigned = self._assigned({one.place: one.value for one in group if one.value}, scope)
        return p.Change(
            None, self._draft.tables[entity], self._values.rows.matching(entity, row, scope), assigned
        )

    def _remove(self) -> None:
        """The database takes away the rows that depend on these."""
        draft, operation = self._draft, self._operation
        if not operation.removals or operation.entity is None:
            return
        name, row = operation.entity.name, operation.entity.row
        where: p.Expression | None
        if operation.batch is None:
            where = self._values.rows.matching(name, row, draft.scope)
        else:
            batch = aged(operation.batch)
            search = self._values.folds.search(row.name, batch, TRUE, draft.scope)
            if search and search.rest == TRUE and not search.is_ahead:
                where = search.sql
            else:
                key = draft.column(name)
                keys = self._values.listed(self._values.needed(batch, draft.scope), key)
                where = p.Apply("sql in", (self._values.rows.stored(name, key), keys))
        draft.write(p.Remove(draft.tables[name], where), [(one, ROWS) for one in operation.removals])


def _joining(write: Write, group: Sequence[Write]) -> Write | None:
    """Return it as it is made in one statement with the others, if it can be."""
    first, values = group[0], {one.place: one.value for one in group if one.value}
    is_alike = (write.place.operands, *write[2:4]) == (first.place.operands, *first[2:4])
    write = write._replace(value=write.value and with_values(write.value, values))
    read = {
        own.column
        for part in write.parts[1:]
        for own, is_old in reads_in(part)
        if own.operands and not is_old
    }
    return write if is_alike and read.isdisjoint(one.column for one in values) else None


def _stand_in(column: Column, *, is_written: bool) -> p.Expression:
    if column.is_primary and column.type in ("string", "text") and not column.reference:
        return p.Apply("text", (p.Builtin("uuid"),))
    value = p.Items(()) if column.is_list else _STAND_INS.get(column.type)
    value = p.Constant(column.values[0]) if column.values and not column.is_list else value
    if value is None or column.reference or not is_written:
        raise NoConventionError(f"nothing says what {quoted(column.field)} is in a new row")
    return value


def _undefined(write: Write) -> str:
    return f"The new {write.place.name} cannot be worked out"
