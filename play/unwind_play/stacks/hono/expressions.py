"""Print a program's expressions, and note what they need from outside the hole."""

from collections.abc import Callable

from unwind_play import programs as p
from unwind_play.design.names import Name
from unwind_play.design.nodes import Column, Design, Module, Route, Shape, Table
from unwind_play.stacks.hono import formulas
from unwind_play.stacks.hono.formatting.source import specifier
from unwind_play.stacks.hono.literals import literal, member, record
from unwind_play.stacks.hono.schemas import schema_name
from unwind_play.stacks.hono.settings import Settings
from unwind_play.stacks.hono.terms import (
    ATOM,
    CHOICE,
    COALESCE,
    EQUALITY,
    OPERATORS,
    OR,
    ORDER,
    UNARY,
    Term,
    is_object,
    is_wider,
    operand,
)

# The variable that holds each part of a request, and Hono's word for that part.
PARTS = {
    "path": ("params", "param"),
    "query": ("query", "query"),
    "header": ("headers", "header"),
    "cookie": ("cookies", "cookie"),
    "body": ("body", "json"),
}
_OWN_NAMES = frozenset({"c", "caller", "sent", *(one for one, _ in PARTS.values())})
_SUFFIXES = ("Repository", "Schema", "Service")
_METHODS = {"len": "length", "lower": "toLowerCase()", "upper": "toUpperCase()", "trim": "trim()"}


class Expressions:
    def __init__(self, settings: Settings, design: Design, module: Module, route: Route | None) -> None:
        self._settings = settings
        self._models = {one.name: one for one in design.models}
        self._module = module
        self._route = route
        self._path = settings.file_of("routes" if route else "services", module.name)
        self._imports: set[str] = set()
        self.parts: set[str] = set()
        self.has_caller = False
        # How many callbacks stand around what is being printed.
        self.depth = 0
        self._suffixes = (*_SUFFIXES, *["Table"] * design.has_contracts)
        self._awaits = 0
        self._given: p.Input | None = None

    @property
    def imports(self) -> tuple[str, ...]:
        return tuple(sorted(self._imports))

    def imported(self, name: str, module: str, *, is_whole: bool = False) -> str:
        clause = f"* as {name}" if is_whole else f"{{ {name} }}"
        self._imports.add(f'import {clause} from "{specifier(self._path, module)}";')
        return name

    def repository(self, table: Table) -> str:
        return self.imported(
            f"{table.name.camel}Repository", self._settings.file_of("repositories", table.name)
        )

    def local(self, local: p.Local) -> str:
        name = local.name.camel
        is_taken = name in _OWN_NAMES and self._route is not None
        is_taken |= name.endswith(self._suffixes) or any(
            one.name == local.name for one in self._module.operations
        )
        is_parameter = any(local.name in one.parameters for one in self._module.operations)
        return f"{name}_" if is_taken and not is_parameter else name

    def text(self, value: p.Expression) -> str:
        return self.term(value).text

    def stored(self, value: p.Expression, column: Column, given: p.Input | None) -> Term:
        """The value is used only if the request has the input that is `given`."""
        self._given = given
        term = self.term(value)
        self._given = None
        return (
            self.converted("toOneOf", term.text, literal(column.values)) if is_wider(value, column) else term
        )

    def answered(self, value: p.Expression, shape: Shape) -> str:
        """A model's schema checks what is sent as one, and gives it its defaults and its type."""
        if isinstance(value, p.Each) and shape.kind == "array":
            return self._each(value, lambda: self.answered(value.value, shape.of[0])).text
        model = (value.model if isinstance(value, p.Record) else None) or shape.model
        if model is None or value == p.Constant(None):
            return self.term(value, shape).text
        schema = self.imported(schema_name(model), self._settings.file_of("schemas", model))
        is_nullable = shape.is_nullable and not isinstance(value, p.Record)
        return f"{schema}{'.nullable()' * is_nullable}.parse({self.term(_uncast(value), shape).text})"

    def term(self, value: p.Expression, shape: Shape | None = None) -> Term:
        """`shape` is what it is sent as, if that is known."""
        match value:
            case p.Constant():
                is_negative = literal(value.value).startswith("-")
                return Term(literal(value.value), UNARY if is_negative else ATOM)
            case p.Input():
                is_there = value.property.is_required or value.property.has_default or value == self._given
                own = self.raw(value)
                return own if is_there else Term(f"{own.text} ?? null", COALESCE, "??")
            case p.Local():
                return Term(self.local(value))
            case p.Cell():
                return Term(f"{self.local(value.row)}.{value.column.name.camel}")
            case p.Caller():
                self.has_caller = True
                return Term(member("caller", value.key))
            case p.Convert():
                return self._convert(value, shape)
            case p.Conform() if not _is_json(value.value):
                return self.converted("toJson", self.text(value.value))
            case p.Conform():
                return Term(f"{self.term(value.value, value.shape).within(ATOM)} as any", CHOICE)
            case p.IsNull():
                return self._null_test(value.value, "==")
            case p.Not():
                if isinstance(value.value, p.IsNull):
                    return self._null_test(value.value.value, "!=")
                return Term(f"!{self.term(value.value).within(UNARY)}", UNARY)
            case p.Binary():
                return self._binary(value, shape)
            case p.Choose():
                then, otherwise = self.term(value.then, shape), self.term(value.otherwise, shape)
                test = self.term(value.test).within(OR)
                return Term(f"{test} ? {then.as_arm()} : {otherwise.as_arm()}", CHOICE, "?")
            case p.Builtin():
                return self._builtin(value)
            case p.Record():
                return self._record(value, shape)
            case p.Items():
                return Term(f"[{', '.join(map(self.text, value.items))}]")
            case p.Each():
                item = shape.of[0] if shape and shape.of else None
                return self._each(value, lambda: self.term(value.value, item).text)
            case p.Invoke():
                return self._invoke(value)
        return formulas.term(self, value)

    def raw(self, value: p.Expression) -> Term:
        """An input that was not sent stays undefined, where that does as well as null."""
        if not isinstance(value, p.Input):
            return self.term(value)
        self.parts.add(value.location)
        return Term(member(PARTS[value.location][0], value.property.key))

    def _null_test(self, value: p.Expression, operator: str) -> Term:
        return Term(f"{self.raw(value).within(ORDER)} {operator} null", EQUALITY, operator)

    def _binary(self, value: p.Binary, shape: Shape | None) -> Term:
        if value.operator == "in":
            return self.converted("isAmong", self.text(value.left), self.text(value.right))
        operator, level = OPERATORS[value.operator]
        if level in (EQUALITY, ORDER) and p.Constant(None) in (value.left, value.right):
            return self._null_test(
                value.left if value.right == p.Constant(None) else value.right, operator[:2]
            )
        if level == EQUALITY and any(map(is_object, (value.left, value.right))):
            same = self.imported("isDeepStrictEqual", "node:util")
            test = f"{same}({self.text(value.left)}, {self.text(value.right)})"
            return Term(test) if operator == "===" else Term(f"!{test}", UNARY)
        shape = shape if level == COALESCE else None
        left = (
            self.raw(value.left)
            if level == COALESCE and isinstance(value.left, p.Input)
            else self.term(value.left, shape)
        )
        right = self.term(value.right, shape)
        sides = (operand(left, operator, level), operand(right, operator, level, is_right=True))
        return Term(f" {operator} ".join(sides), level, operator)

    def _builtin(self, value: p.Builtin) -> Term:
        given = [self.term(one) for one in value.arguments]
        listed = ", ".join(one.text for one in given)
        if value.name in _METHODS:
            return Term(f"{given[0].within(ATOM)}.{_METHODS[value.name]}")
        if value.name == "uuid":
            return Term(f"{self.imported('randomUUID', 'node:crypto')}()")
        own = {"now": "new Date()", "concat": f'[{listed}].join("")'}
        return Term(own.get(value.name, f"Math.{value.name}({listed})"))

    def _record(self, value: p.Record, shape: Shape | None) -> Term:
        name: Name | None = value.model or (shape.model if shape else None)
        shapes = {one.key: one.shape for one in self._models[name].properties} if name else {}
        fields = ((key, _uncast(one) if name else one) for key, one in value.fields)
        return Term(record([(key, self.term(one, shapes.get(key)).text) for key, one in fields]))

    def _each(self, value: p.Each, print_body: Callable[[], str]) -> Term:
        awaits, body = self._awaits, print_body()
        function = f"({self.local(value.item)}) => {f'({body})' if body.startswith('{') else body}"
        if awaits == self._awaits:
            return Term(f"{self.local(value.rows)}.map({function})")
        return Term(f"await Promise.all({self.local(value.rows)}.map(async {function}))", CHOICE, "await")

    def _invoke(self, value: p.Invoke) -> Term:
        callee = value.operation.name.camel
        self._awaits += 1
        if self._route or value.module != self._module.name:
            file = self._settings.file_of("services", value.module)
            callee = f"{self.imported(f'{value.module.camel}Service', file, is_whole=True)}.{callee}"
        given = [self.text(one) for one in value.arguments]
        given += ["undefined"] * (len(value.operation.parameters) - len(given))
        return Term(f"await {callee}({', '.join(given[: len(value.operation.parameters)])})", CHOICE, "await")

    def _convert(self, value: p.Convert, shape: Shape | None) -> Term:
        inner = self.term(value.value)
        if not value.is_to_wire:
            converter = self._settings.types[value.type].get("convert")
        elif value.type == "datetime":
            plain = f"{inner.within(ATOM)}.toISOString()"
            return self.converted("toText", inner.text) if value.may_be_null else Term(plain)
        elif value.type == "decimal":
            converter = None if shape and shape.kind == "string" else "toNumber"
        else:
            converter = "toText" if value.type == "binary" else None
        return self.converted(converter, inner.text) if converter else inner

    def converted(self, converter: str, *given: str) -> Term:
        return Term(
            f"{self.imported('convert', 'src/convert.ts', is_whole=True)}.{converter}({', '.join(given)})"
        )


def _uncast(value: p.Expression) -> p.Expression:
    """What a schema parses needs no cast."""
    return value.value if isinstance(value, p.Conform) and _is_json(value.value) else value


def _is_json(value: p.Expression) -> bool:
    """What an operation or a guard gives may hold a `Date`, as a row does."""
    return isinstance(value, p.Constant | p.Input | p.Cell | p.Convert)
