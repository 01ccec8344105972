"""Print a program as the body of a handler or of an operation."""

from typing import assert_never

from unwind_play import programs as p
from unwind_play.design.nodes import Design, Gap, Module, Route, Table
from unwind_play.stacks.hono import formulas
from unwind_play.stacks.hono.expressions import PARTS, Expressions
from unwind_play.stacks.hono.formatting.source import formatted
from unwind_play.stacks.hono.literals import literal, member, record
from unwind_play.stacks.hono.settings import Settings

# How far in the shipped recipes put a hole.
_HANDLER_INDENT, _OPERATION_INDENT = 4, 2
_STEP = 2


def code_of(settings: Settings, design: Design, program: p.Program, gap: Gap) -> p.Code:
    places: list[tuple[Module, Route | None]] = [
        *((module, one) for module in design.routers for one in module.routes if one.gap.id == gap.id),
        *((module, None) for module in design.services for one in module.operations if one.gap.id == gap.id),
    ]
    module, route = places[0]
    expressions = Expressions(settings, design, module, route)
    text = _Body(settings, expressions, route).whole(program)
    indent = _HANDLER_INDENT if route else _OPERATION_INDENT
    indent += _STEP * (program.basis == "contract" and program.is_atomic)
    return p.Code(tuple(formatted(text, indent).split("\n")), expressions.imports)


def guarded(settings: Settings, design: Design, program: p.Program, gap: Gap, hole: str) -> str:
    """The router's template has the imports that guards may need."""
    module, route = next((own, one) for own in design.routers for one in own.routes if one.gap.id == gap.id)
    return _Body(settings, Expressions(settings, design, module, route), route).around(program, hole)


class _Body:
    def __init__(self, settings: Settings, expressions: Expressions, route: Route | None) -> None:
        self._settings = settings
        self._values = expressions
        self._route = route
        self._reads_sent = False

    def whole(self, program: p.Program) -> str:
        text = self._block(_settled(program.statements)) or "return;"
        if program.basis == "contract":
            self._values.parts.clear()
        elif program.is_atomic:
            atomic = self._values.imported("inTransaction", "src/db/client.ts")
            text = f"return {atomic}(async () => {{\n{text}\n}});"
        return self._with_request(text)

    def around(self, program: p.Program, hole: str) -> str:
        """Each part of the request is named here, whatever the hole comes to hold."""
        assert self._route
        text = "\n".join(filter(None, [self._block(program.guards), hole]))
        if program.is_atomic:
            tables = ", ".join(formulas.table_of(self._values, one) for one in program.locked)
            work = f"async () => {{\n{text}\n}}"
            text = f"return {formulas.rule(self._values, 'transaction', f'[{tables}]', work).text};"
        self._values.parts |= {location for location, own in self._route.parameters.items() if own}
        self._values.parts |= {"body"} if self._route.body else set()
        return self._with_request(text)

    def _with_request(self, text: str) -> str:
        body = self._route.body if self._route else None
        is_form = body is not None and body.encoding != "json"
        lines = [
            f'const {name} = c.req.valid("{"form" if location == "body" and is_form else word}");'
            for location, (name, word) in PARTS.items()
            if location in self._values.parts
        ]
        if self._reads_sent:
            lines.append(
                f"const sent = await c.req.{'parseBody()' if is_form else 'json().catch(() => ({}))'};"
            )
        if self._values.has_caller:
            lines.append(f"const caller = {self._values.imported('currentCaller', 'src/auth.ts')}();")
        return "\n".join([*lines, text])

    def _block(self, statements: tuple[p.Statement, ...]) -> str:
        return "\n".join(map(self._statement, statements))

    def _statement(self, statement: p.Statement) -> str:
        values = self._values
        match statement:
            case p.Find():
                return self._query(statement.result, statement.table, "find", self._where(statement.where))
            case p.FindAll():
                page = self._page(statement)
                given = [self._where(statement.where)] if statement.where or page else []
                return self._query(
                    statement.result, statement.table, "findAll", *given, *filter(None, [page])
                )
            case p.Count():
                given = [self._where(statement.where)] if statement.where else []
                return self._query(statement.result, statement.table, "count", *given)
            case p.Create():
                return self._query(
                    statement.result, statement.table, "create", self._assigned(statement.values)
                )
            case p.Update():
                given = [self._where(statement.where), self._assigned(statement.values)]
                return self._query(statement.result, statement.table, "update", *given)
            case p.Delete():
                return self._query(statement.result, statement.table, "delete", self._where(statement.where))
            case p.Let():
                text = values.text(statement.value)
                return self._named(
                    statement.result, f"({text})" if text[0] == "{" and not statement.result else text
                )
            case p.If():
                text = f"if ({values.text(statement.test)}) {{\n{self._block(statement.then)}\n}}"
                return (
                    f"{text} else {{\n{self._block(statement.otherwise)}\n}}" if statement.otherwise else text
                )
            case p.Fail():
                error = values.imported("ApiError", "src/errors.ts")
                return f"throw new {error}({statement.status}, {literal(statement.message)});"
            case p.Respond():
                return f"return {self._response(statement)};"
            case p.Return():
                return f"return {values.text(statement.value)};" if statement.value else "return;"
            case p.Change():
                given = [formulas.where(values, statement.filter), self._assigned(statement.values)]
                return self._query(statement.result, statement.table, "update", *given)
            case p.Remove():
                return self._query(None, statement.table, "delete", formulas.where(values, statement.filter))
            case p.For():
                head = f"const {values.local(statement.item)} of {values.text(statement.source)}"
                return f"for ({head}) {{\n{self._block(statement.body)}\n}}"
            case _:
                assert_never(statement)

    def _named(self, result: p.Local | None, value: str) -> str:
        return f"const {self._values.local(result)} = {value};" if result else f"{value};"

    def _query(self, result: p.Local | None, table: Table, method: str, *given: str) -> str:
        return self._named(result, f"await {self._values.repository(table)}.{method}({', '.join(given)})")

    def _where(self, matches: tuple[p.Match, ...]) -> str:
        return f"{{{', '.join(map(self._match, matches))}}}"

    def _match(self, match: p.Match) -> str:
        source = _unconverted(match.value)
        given = source if match.is_optional and isinstance(source, p.Input) else None
        own = record([(match.column.name.camel, self._values.stored(match.value, match.column, given).text)])
        if not match.is_optional:
            return own[1:-1]
        return f"...({self._values.text(p.Not(p.IsNull(source)))} && {own})"

    def _page(self, statement: p.FindAll) -> str:
        bounds = (("limit", statement.limit), ("offset", statement.offset))
        members = [(name, self._values.text(one)) for name, one in bounds if one]
        if statement.order:
            order = {one.column.name.camel: "desc" if one.is_descending else "asc" for one in statement.order}
            members.append(("orderBy", literal(order)))
        return record(members) if members else ""

    def _assigned(self, assignments: tuple[p.Assignment, ...]) -> str:
        return record([(one.column.name.camel, self._value(one)) for one in assignments])

    def _value(self, assignment: p.Assignment) -> str:
        """Drizzle leaves out a column whose value is undefined."""
        sent = assignment.if_sent
        value = self._values.stored(assignment.value, assignment.column, sent)
        if sent is None or (_unconverted(assignment.value) == sent and not sent.property.has_default):
            return value.text
        return f"{self._as_sent(sent)} === undefined ? undefined : {value.as_arm()}"

    def _as_sent(self, sent: p.Input) -> str:
        """Validation gives a default to what was not sent, so such an input is looked up in the request."""
        key = sent.property.key
        if not sent.property.has_default:
            return self._values.raw(sent).text
        if sent.location == "body":
            self._reads_sent = True
            return member("sent", key)
        if sent.location == "cookie":
            return f"{self._values.imported('getCookie', 'hono/cookie')}(c, {literal(key)})"
        return f"c.req.{PARTS[sent.location][1]}({literal(key)})"

    def _response(self, statement: p.Respond) -> str:
        status = statement.status
        body = self._route.responses.get(status) if self._route else None
        if body is None:
            return f"c.body(null, {status})"
        value = self._values.answered(statement.body or p.Constant(None), body.shape)
        if body.media_type == "application/json":
            return f"c.json({value}, {status})"
        method = (
            "json"
            if body.encoding == "json"
            else "text"
            if body.media_type.startswith("text/plain")
            else "body"
        )
        return f"c.{method}({value}, {status}, {literal({'Content-Type': body.media_type})})"


def _unconverted(value: p.Expression) -> p.Expression:
    """A converter passes null and undefined on."""
    return _unconverted(value.value) if isinstance(value, p.Convert) else value


def _settled(
    statements: tuple[p.Statement, ...], nulls: tuple[p.Expression, ...] = ()
) -> tuple[p.Statement, ...]:
    """TypeScript refuses what follows a second test of a value that is known to be null."""
    kept: list[p.Statement] = []
    for one in statements:
        if not isinstance(one, p.If):
            kept.append(one)
        elif one.test in nulls:
            kept += _settled(one.then, nulls)
        else:
            known = (*nulls, one.test) if isinstance(one.test, p.IsNull) else nulls
            kept.append(p.If(one.test, _settled(one.then, known), _settled(one.otherwise, nulls)))
        if kept and isinstance(kept[-1], p.Fail | p.Respond | p.Return):
            break
    return tuple(kept)
