"""Print a program as the body of a handler or an operation."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, assert_never

from unwind_play import programs
from unwind_play.design.names import Name
from unwind_play.design.nodes import Column, Operation, Route, Table
from unwind_play.formulas import parts_of
from unwind_play.programs import Assignment, Constant, Create, Delete, Input, Local, Match, Statement, Update
from unwind_play.stacks.fastapi.annotations import admits_null
from unwind_play.stacks.fastapi.expressions import Expressions
from unwind_play.stacks.fastapi.formulas import criteria
from unwind_play.stacks.fastapi.layout import INDENT
from unwind_play.stacks.fastapi.source import Source, attribute, call, literal, repository
from unwind_play.stacks.fastapi.terms import Binding


class Statements:
    """A request is one transaction, which is committed when its handler returns."""

    def __init__(self, source: Source, types: Mapping[str, Any], owner: Route | Operation) -> None:
        self._source = source
        self._values = values = Expressions(source, types)
        self._route = owner if isinstance(owner, Route) else None
        self._rows: dict[Local, Table] = {}
        self._writes: list[Local | None] = []
        self._is_atomic = False
        if isinstance(owner, Route):
            values.taken |= {source.variable(one.name) for own in owner.parameters.values() for one in own}
        else:
            values.names |= {one: values.fresh(one) for one in owner.parameters}

    def lines(self, program: programs.Program) -> list[str]:
        guards, body = self.parts(program)
        return body if program.basis == "contract" else [*guards, *body]

    def parts(self, program: programs.Program) -> tuple[list[str], list[str]]:
        """Return the lines before a contract's hole, and those in it."""
        self._is_atomic = program.is_atomic
        guards = [*self._optional_body(program), *self._block(program.guards, program.statements)]
        return guards, self._block(program.statements, ())

    def transaction(self, program: programs.Program) -> str:
        return f"with {call('rules.transaction', 'db', *map(self._values.model, program.locked))}:"

    def _optional_body(self, program: programs.Program) -> Iterator[str]:
        """Name the properties of a body that may be missing, so that a test for null narrows their types."""
        if not self._may_lack_body():
            return
        used = (one for one in parts_of(program) if isinstance(one, Input) and one.location == "body")
        for key, one in {one.property.key: one.property for one in used}.items():
            name = self._values.inputs[key] = self._values.fresh(one.name)
            hint = (
                ": Any" if one.is_required or isinstance(one.default, list | dict) or one.has_default else ""
            )
            yield f"{name}{hint} = body.{attribute(one.name)} if body else {literal(one.default)}"

    def _may_lack_body(self) -> bool:
        body = self._route and self._route.body
        return bool(body and body.encoding == "json" and (not body.is_required or admits_null(body.shape)))

    def _block(self, statements: Sequence[Statement], later: Sequence[Statement]) -> list[str]:
        return [
            line
            for place, one in enumerate(statements)
            for line in self._statement(one, (*statements[place + 1 :], *later))
        ]

    def _statement(self, one: Statement, later: Sequence[Statement]) -> Iterator[str]:
        values = self._values
        match one:
            case programs.Find() | programs.FindAll() | programs.Count() | Create() | Update() | Delete():
                yield from self._query(one, later)
            case programs.Let():
                made = values.text(one.value)
                is_vague = isinstance(one.value, programs.Record | programs.Items) or made in ("[]", "{}")
                if one.result and one.result in parts_of(later):
                    yield f"{values.bind(one.result)}{': Any' * is_vague} = {made}"
                elif any(isinstance(part, programs.Invoke) for part in parts_of(one.value)):
                    yield made if isinstance(one.value, programs.Invoke) else f"_ = {made}"
            case programs.If():
                yield from self._if(one, later)
            case programs.Fail():
                if self._writes and not self._is_atomic:
                    yield "db.commit()"
                yield f"raise ApiError({one.status}, {literal(one.message)})"
            case programs.Respond():
                yield from self._respond(one)
            case programs.Return():
                yield f"return {values.text(one.value) if one.value else None}"
            case programs.Change():
                changes, lines = self._changes(one.values)
                made = call(f"db.{repository(one.table.name)}.update", changes, *criteria(values, one.filter))
                yield from (*lines, f"{values.bind(one.result)} = {made}" if one.result else made)
            case programs.Remove():
                yield call(f"db.{repository(one.table.name)}.delete", *criteria(values, one.filter))
            case programs.For():
                yield f"for {values.bind(one.item)} in {values.text(one.source)}:"
                yield from (INDENT + line for line in self._block(one.body, later))
            case _:
                assert_never(one)

    def _if(self, one: programs.If, later: Sequence[Statement]) -> Iterator[str]:
        yield f"if {self._values.text(one.test)}:"
        before = self._writes
        # An update that gives no row has written nothing.
        self._writes = [own for own in before if own is None or one.test != programs.IsNull(own)]
        yield from (INDENT + line for line in self._block(one.then, later) or ["pass"])
        leaves = any(isinstance(own, programs.Fail | programs.Respond | programs.Return) for own in one.then)
        within, self._writes = self._writes, [*before]
        if otherwise := self._block(one.otherwise, later):
            yield from ("else:", *(INDENT + line for line in otherwise))
        self._writes += [] if leaves else within

    def _query(
        self,
        one: programs.Find | programs.FindAll | programs.Count | Create | Update | Delete,
        later: Sequence[Statement],
    ) -> Iterator[str]:
        values, table = self._values, one.table
        given = [] if isinstance(one, Create) else [self._criterion(table, match) for match in one.where]
        if isinstance(one, Update):
            # The session would change them in place, and the program reads them as they were.
            stale = (row for row, own in self._rows.items() if own is table and row in parts_of(later))
            yield from (call("db.detach", values.text(row)) for row in stale)
        if isinstance(one, Create | Update):
            changes, lines = self._changes(one.values)
            given.insert(0, changes)
            yield from lines
        if isinstance(one, programs.FindAll):
            order = [self._column(table, own.column) + ".desc()" * own.is_descending for own in one.order]
            given += [f"order_by=[{', '.join(order)}]"] if order else []
            pages = {"limit": one.limit, "offset": one.offset}
            given += (f"{word}={values.text(own)}" for word, own in pages.items() if own)
        method = "find_all" if isinstance(one, programs.FindAll) else type(one).__name__.lower()
        made = call(f"db.{repository(table.name)}.{method}", *given)
        self._writes += [one.result] if isinstance(one, Create | Update | Delete) else []
        if one.result is None or one.result not in parts_of(later):
            yield made
            return
        if not isinstance(one, programs.Count | Delete):
            self._rows[one.result] = table
        yield f"{values.bind(one.result)} = {made}"

    def _column(self, table: Table, column: Column) -> str:
        return f"{self._values.model(table)}.{attribute(column.name)}"

    def _criterion(self, table: Table, match: Match) -> str:
        column, value = self._column(table, match.column), self._values.for_column(match.column, match.value)
        if match.is_optional:
            return call("equals_if_given", column, value.text)
        if isinstance(match.value, Constant) and isinstance(match.value.value, bool | None):
            return f"{column}.is_({value.text})"
        return f"{column} == {value.within(Binding.SUM)}"

    def _changes(self, assignments: Sequence[Assignment]) -> tuple[str, list[str]]:
        """Return the new values by their columns' attributes, and the lines that gather them."""
        spelled = [
            (literal(attribute(one.column.name)), self._values.for_column(one.column, one.value).text, one)
            for one in assignments
        ]
        always = "{" + ", ".join(f"{key}: {value}" for key, value, one in spelled if not one.if_sent) + "}"
        if not any(one.if_sent for one in assignments):
            return always, []
        name = self._values.fresh(Name(("values",)))
        lines = [f"{name}: dict[str, Any] = {always}"]
        for key, value, one in spelled:
            if one.if_sent:
                lines += (f"if {self._was_sent(one.if_sent)}:", f"{INDENT}{name}[{key}] = {value}")
        return name, lines

    def _was_sent(self, one: Input) -> str:
        if one.location != "body":
            return f"{self._values.as_validated(one)} is not None"
        test = f"{literal(attribute(one.property.name))} in body.model_fields_set"
        return f"body and {test}" if self._may_lack_body() else test

    def _respond(self, one: programs.Respond) -> Iterator[str]:
        assert self._route
        declared, status = self._route.responses[one.status], str(one.status)
        value = self._values.text(one.body) if one.body and declared else None
        if declared and declared.encoding != "json":
            content = call("convert.to", "bytes", value) if value else "None"
            media = literal(declared.media_type)
            yield f"return {call('Response', content, status_code=status, media_type=media)}"
        elif one.status == self._route.status and (value or not declared or admits_null(declared.shape)):
            yield f"return {value}"
        elif value:
            yield f"return {call('JSONResponse', call('convert.to_wire', value), status_code=status)}"
        else:
            yield f"return {call('Response', status_code=status)}"
