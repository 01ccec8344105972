"""Print a program's expressions, with no more brackets than Python needs."""

from collections.abc import Mapping
from typing import Any

from unwind_model.spec import FieldType
from unwind_play import programs
from unwind_play.design.names import Name
from unwind_play.design.nodes import Column, Table
from unwind_play.programs import Binary, Builtin, Constant, Convert, Expression, Input, IsNull, Local
from unwind_play.stacks.fastapi import formulas
from unwind_play.stacks.fastapi.annotations import admits_null, held_type, is_plain_json
from unwind_play.stacks.fastapi.source import Source, attribute, call, literal
from unwind_play.stacks.fastapi.terms import Binding, Printed

_BINDINGS = {
    "or": Binding.OR,
    "and": Binding.AND,
    **dict.fromkeys("+-", Binding.SUM),
    **dict.fromkeys("*/%", Binding.PRODUCT),
}
_OPPOSITES = {"==": "!=", "!=": "==", "in": "not in"}
_FUNCTIONS = {"now": "now", "concat": "convert.joined", "floor": "math.floor", "ceil": "math.ceil"}
_METHODS = {"lower": "lower", "upper": "upper", "trim": "strip"}
_ON_THE_WIRE = ("str", "int", "float", "bool", "Any")


class Expressions:
    """`names` has the variable of each local, and `inputs` that of each property that was given one."""

    def __init__(self, source: Source, types: Mapping[str, Mapping[str, Any]]) -> None:
        self.names: dict[Name, str] = {}
        self.inputs: dict[str, str] = {}
        self.taken: set[str] = set()
        self._source = source
        self._types = types

    def fresh(self, wanted: Name) -> str:
        name, number = self._source.variable(wanted), 1
        while name in self.taken:
            number += 1
            name = f"{wanted.snake}_{number}"
        self.taken.add(name)
        return name

    def bind(self, local: Local) -> str:
        self.names[local.name] = self.fresh(local.name)
        return self.names[local.name]

    def model(self, table: Table) -> str:
        return f"models.{self._source.class_name(table.name)}"

    def text(self, value: Expression) -> str:
        return self.printed(value).text

    def as_validated(self, one: Input) -> str:
        if one.location != "body":
            return self._source.variable(one.property.name)
        return self.inputs.get(one.property.key) or f"body.{attribute(one.property.name)}"

    def for_column(self, column: Column, value: Expression) -> Printed:
        """An input is validated into a richer type than it has on the wire, which may be the column's."""
        if isinstance(value, Input) and not column.is_list:
            return self._converted(value, column.type, _may_be_null(value))
        return self.printed(value)

    def printed(self, value: Expression) -> Printed:
        match value:
            case Constant():
                return Printed(literal(value.value))
            case Input():
                return self._wire(self.as_validated(value), is_plain_json(value.property.shape))
            case Local():
                return Printed(self.names[value.name])
            case programs.Cell():
                return Printed(f"{self.text(value.row)}.{attribute(value.column.name)}")
            case programs.Caller():
                return Printed(call("caller.get", literal(value.key)))
            case Convert(is_to_wire=True):
                return self._for_wire(value.value, value.type)
            case Convert():
                return self._converted(value.value, value.type, value.may_be_null)
            case programs.Conform():
                # The route's response model validates it.
                return self.printed(value.value)
            case IsNull():
                return self._null_test(value.value, "is")
            case programs.Not(IsNull(inner)):
                return self._null_test(inner, "is not")
            case programs.Not(Binary(operator, left, right)) if operator in _OPPOSITES:
                return self._binary(_OPPOSITES[operator], left, right)
            case programs.Not(programs.Apply("has" | "contains", (whole, part))):
                return self._binary("not in", part, whole)
            case programs.Not():
                return Printed(f"not {self.printed(value.value).within(Binding.NOT)}", Binding.NOT)
            case Binary("coalesce", left, right):
                return self._coalesced(left, right)
            case Binary():
                return self._binary(value.operator, value.left, value.right)
            case programs.Choose():
                then, test = (self.printed(one).within(Binding.OR) for one in (value.then, value.test))
                otherwise = self.printed(value.otherwise).within(Binding.OR)
                return Printed(f"{then} if {test} else {otherwise}", Binding.CHOICE)
            case Builtin():
                return Printed(self._builtin(value))
            case programs.Record():
                pairs = (f"{literal(key)}: {self.text(one)}" for key, one in dict(value.fields).items())
                return Printed("{" + ", ".join(pairs) + "}")
            case programs.Items():
                return Printed(f"[{', '.join(map(self.text, value.items))}]")
            case programs.Each():
                rows, item = self.text(value.rows), self.bind(value.item)
                return Printed(f"[{self.text(value.value)} for {item} in {rows}]")
            case programs.Invoke():
                function = f"services.{value.module.snake}.{self._source.variable(value.operation.name)}"
                count = len(value.operation.parameters)
                given = [*map(self.text, value.arguments), *["None"] * count]
                return Printed(call(function, "db", *given[:count]))
        return formulas.printed(self, value)

    def _python(self, kind: FieldType) -> str:
        return str(self._types[kind]["python"])

    def _wire(self, text: str, is_plain: bool) -> Printed:
        return Printed(text if is_plain else call("convert.to_wire", text))

    def _for_wire(self, value: Expression, kind: FieldType) -> Printed:
        kind = value.column.type if isinstance(value, programs.Cell) else kind
        is_plain = isinstance(value, Input) or self._python(kind) in _ON_THE_WIRE
        return self.printed(value) if is_plain else Printed(call("convert.to_wire", self.text(value)))

    def _converted(self, value: Expression, kind: FieldType, may_be_null: bool) -> Printed:
        wanted = self._python(kind)
        if wanted == "Any":
            return self._wire(self.text(value), isinstance(value, Input | Constant))
        held = held_type(value.property.shape) if isinstance(value, Input) else None
        text = self.as_validated(value) if isinstance(value, Input) else self.text(value)
        if held and self._python(held) == wanted:
            return Printed(text)
        return Printed(call("convert.to_optional" if may_be_null else "convert.to", wanted, text))

    def _null_test(self, value: Expression, operator: str) -> Printed:
        if isinstance(value, Constant):
            return Printed(str((value.value is None) == (operator == "is")))
        if isinstance(value, Input):
            return Printed(f"{self.as_validated(value)} {operator} None", Binding.COMPARISON)
        return Printed(f"{self.printed(value).within(Binding.SUM)} {operator} None", Binding.COMPARISON)

    def _binary(self, operator: str, left: Expression, right: Expression) -> Printed:
        if operator in ("==", "!="):
            left, right = (right, left) if isinstance(left, Constant) else (left, right)
            if isinstance(right, Constant) and isinstance(right.value, bool | None):
                operator = "is" if operator == "==" else "is not"
        binding = _BINDINGS.get(operator, Binding.COMPARISON)
        first = self._beside(left, right).within(binding + (binding == Binding.COMPARISON))
        return Printed(f"{first} {operator} {self._beside(right, left).within(binding + 1)}", binding)

    def _beside(self, value: Expression, other: Expression) -> Printed:
        is_rich = isinstance(value, Input) and not is_plain_json(value.property.shape)
        if is_rich and isinstance(other, programs.Cell):
            return self.for_column(other.column, value)
        return self.printed(value)

    def _coalesced(self, left: Expression, right: Expression) -> Printed:
        if isinstance(left, Input | Local | programs.Cell):
            return self.printed(programs.Choose(IsNull(left), right, left))
        return Printed(call("convert.coalesce", self.text(left), self.text(right)))

    def _builtin(self, value: Builtin) -> str:
        if value.name == "uuid":
            return "uuid4()"
        if value.name in _METHODS:
            return f"{self.printed(value.arguments[0]).within(Binding.ATOM)}.{_METHODS[value.name]}()"
        return call(_FUNCTIONS.get(value.name, value.name), *map(self.text, value.arguments))


def _may_be_null(one: Input) -> bool:
    own = one.property
    return admits_null(own.shape) or not (own.is_required or own.has_default)
