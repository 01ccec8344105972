"""Restate a step that writes."""

from dataclasses import replace
from http import HTTPStatus

from unwind_model.flows import Step
from unwind_play import programs
from unwind_play.conventions import values
from unwind_play.conventions.columns import SECRET, column_behind, column_named, for_column
from unwind_play.conventions.evaluating import Evaluator
from unwind_play.conventions.reading import Done, key_of, matches, not_found, singular, table_of, unless_found
from unwind_play.conventions.refusal import NoConventionError, quoted
from unwind_play.conventions.syntax import parse
from unwind_play.conventions.values import Fields, Part, Row, Scalar, Unknown, Value
from unwind_play.design.names import SpecText
from unwind_play.design.nodes import Column, Table

_WHOLE = "*"
# What the drivers call the number of rows that a statement has deleted.
_COUNTS = ("rowsAffected", "affected", "rowCount", "rowcount", "count", "changes")


def write(evaluator: Evaluator, step: Step) -> Done:
    writer = _Writer(evaluator, step)
    makers = {"create": writer.create, "update": writer.update, "delete": writer.delete}
    if step.action not in makers or writer.gives == "other":
        raise NoConventionError(f"its write of {quoted(step.name)} is no plain create, update or delete")
    makers[step.action]()
    return writer.statements, replace(writer.state, writes=writer.state.writes + 1)


class _Writer:
    def __init__(self, evaluator: Evaluator, step: Step) -> None:
        self._values = evaluator
        self._context = evaluator.context
        self._step = step
        self._table: Table = table_of(evaluator.context, step)
        self._query = step.query or {}
        self.gives = self._query.get("gives")
        self.statements: list[programs.Statement] = []
        self.state = evaluator.state

    def create(self) -> None:
        assignments = self._assignments(None)
        given = {one.column.field for one in assignments}
        lacking = (one for one in self._table.columns if one.must_be_given and one.field not in given)
        if column := next(lacking, None):
            raise NoConventionError(f"nothing gives a value to {quoted(column.field)}, which needs one")
        row = self._new_row("created")
        self.statements.append(programs.Create(row.local, self._table, assignments))
        self._name_result(row)
        self.state = self.state.naming(self._query.get("row"), row)

    def update(self) -> None:
        table, row = self._table, replace(self._new_row("updated"), may_be_null=True)
        node = parse(self._query["row"]) if "row" in self._query else None
        where = tuple(key_of(self._values, node, table)) if node else self._filter()
        loaded = self._values.value(node) if node else None
        if not isinstance(loaded, Row | None):
            raise NoConventionError("it changes the caller's own row")
        assignments = self._assignments(loaded)
        if not assignments:
            raise NoConventionError(f"the Spec does not say what it changes in {quoted(self._step.name)}")
        self.statements.append(programs.Update(row.local, table, where, assignments))
        self._name_result(row)
        if loaded or self.gives == "required":
            self.statements.append(unless_found(row))
            self.state = self.state.knowing(row.local)
        if loaded:
            written = {(loaded.local, one.column.field) for one in assignments}
            left = {key: one for key, one in self.state.assigned.items() if key not in written}
            self.state = replace(
                self.state, assigned=left, successors={**self.state.successors, loaded.local: row}
            )

    def delete(self) -> None:
        count = Scalar(local := self._context.local("deleted"), "integer")
        self.statements.append(programs.Delete(local, self._table, self._filter()))
        if self.gives == "required":
            none = programs.Binary("==", local, programs.Constant(0))
            self.statements.append(programs.If(none, (not_found(self._table),)))
        result = (
            Unknown("it uses the rows that it has deleted")
            if self.gives
            else Fields(dict.fromkeys(_COUNTS, count))
        )
        self.state = self.state.naming(self._step.result, result)

    def _new_row(self, word: str) -> Row:
        return Row(self._context.local(f"{word} {singular(self._table)}"), self._table, self._table.columns)

    def _name_result(self, row: Row) -> None:
        is_row = self.gives in ("one", "required") or (self.gives is None and self._context.source is None)
        is_known = is_row and "columns" not in self._query
        result = (
            row
            if is_known
            else Unknown(f"the Spec does not say what its write of {quoted(self._step.name)} gives")
        )
        self.state = self.state.naming(self._step.result, result)

    def _filter(self) -> tuple[programs.Match, ...]:
        if where := matches(self._values, self._step, self._table):
            return where
        raise NoConventionError(f"the Spec does not say which rows of {quoted(self._step.name)} it writes")

    def _assignments(self, loaded: Row | None) -> tuple[programs.Assignment, ...]:
        written = dict(self._step.values or {})
        is_whole_last = (
            list(written)[-1:] == [_WHOLE] and self._context.has_undefined and self._context.source
        )
        whole = self._values.value(parse(written.pop(_WHOLE))) if _WHOLE in written else Fields({})
        given = {self._column(name).field: value for name, value in self._spread(whole).items()}
        is_as_sent = dict.fromkeys(given, isinstance(whole, Part) and whole.is_as_sent)
        for name, text in written.items():
            key = self._column(name).field
            if key in given and is_whole_last:
                raise NoConventionError(f"the request may overrule the value that it gives {quoted(name)}")
            assigned = self.state.assigned.get((loaded.local, key)) if loaded else None
            given[key], is_as_sent[key] = assigned or self._values.value(parse(text)), False
        return tuple(
            self._assignment(self._column(key), self._values.as_scalar(value), loaded, is_as_sent[key])
            for key, value in given.items()
        )

    def _spread(self, whole: Value) -> dict[str, Value]:
        if isinstance(whole, Fields):
            return dict(whole.fields)
        if not isinstance(whole, Part) or not self._context.is_listed_in_full(whole.location):
            raise NoConventionError("it writes an object whose fields the Spec does not list in full")
        own = self._context.properties(whole.location)
        return {one.key: values.input_of(whole.location, one) for one in own}

    def _column(self, name: str) -> Column:
        if column := column_named(self._table.columns, name) or column_behind(self._table, name):
            return column
        raise NoConventionError(
            f"it writes {quoted(name)}, which is no column of {quoted(self._table.entity.name)}"
        )

    def _assignment(
        self, column: Column, value: Scalar, loaded: Row | None, is_as_sent: bool
    ) -> programs.Assignment:
        sent, is_new = (
            value.code if isinstance(value.code, programs.Input) else None,
            self._step.action == "create",
        )
        if sent and SECRET.search(column.name.snake):
            raise NoConventionError(f"it would store {quoted(column.field)} as it was sent")
        if_sent = None
        if sent and not sent.property.is_required and (is_as_sent or not sent.property.has_default):
            is_left_out = not column.must_be_given if is_new else is_as_sent or self._context.has_undefined
            if_sent = sent if is_left_out else None
        is_null = sent.property.shape.is_nullable if sent and if_sent else value.may_be_null
        if not is_null or column.is_nullable:
            return programs.Assignment(
                column, for_column(replace(value, may_be_null=is_null), column), if_sent
            )
        return programs.Assignment(column, self._never_null(column, value, loaded), if_sent)

    def _never_null(self, column: Column, value: Scalar, loaded: Row | None) -> programs.Expression:
        """The legacy database would refuse a null here, so the column keeps its value or its default."""
        is_sent = isinstance(value.code, programs.Input)
        fallback = values.cell_of(loaded, column) if loaded else None
        if self._step.action == "create" and isinstance(column.default, str | int | float):
            fallback = values.constant(column.default)
        if is_sent and fallback:
            kept = fallback.code if loaded else for_column(fallback, column)
            return programs.Binary("coalesce", for_column(value, column), kept)
        if not isinstance(value.code, programs.Input) or not (
            column.must_be_given and self._step.action == "create"
        ):
            raise NoConventionError(f"it may write null to {quoted(column.field)}, which must have a value")
        refusal = programs.Fail(
            HTTPStatus.BAD_REQUEST.value, SpecText(f"{value.code.property.key} is required")
        )
        self.statements.append(programs.If(programs.IsNull(value.code), (refusal,)))
        return for_column(replace(value, may_be_null=False), column)
