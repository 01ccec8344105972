"""Spell a `CheckConstraint` as the SQL that Django makes of it."""

from collections.abc import Iterator, Mapping

from unwind_analysis import ir
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import Const, Library, Seq, Value, text_of
from unwind_analysis.orms.python.django.declarations import made_of
from unwind_analysis.orms.python.django.fields import Field
from unwind_analysis.routing.recorder import flattened
from unwind_analysis.shapes.entities import Check
from unwind_analysis.shapes.rules import UnrestatableError

_SIGNS = {"exact": "=", "gt": ">", "gte": ">=", "lt": "<", "lte": "<="}
_CONNECTORS = {"&": " AND ", "|": " OR "}


def checks_of(vm: Machine, constraints: Value | None, fields: Mapping[str, Field]) -> Iterator[Check]:
    for _, listed in flattened(constraints) if constraints else ():
        made, call = made_of(vm, listed), isinstance(listed, Library) and listed.origin and listed.origin.call
        if made and isinstance(call, ir.Call) and "CheckConstraint" in made.names:
            pairs = (one for one in call.arguments if isinstance(one, ir.Pair))
            node = next((one.value for one in pairs if ir.keyword(one) in ("condition", "check")), None)
            try:
                sql = _Speller(vm, call.at.path, fields).test(node, is_negated=False)
            except UnrestatableError:
                sql = None
            yield Check(sql, call.at, text_of(made.option("name")))


class _Speller:
    def __init__(self, vm: Machine, path: str, fields: Mapping[str, Field]) -> None:
        self._vm = vm
        self._scope = vm.load(vm.module(path))
        self._fields = {one.column: one for one in fields.values()} | dict(fields)

    def test(self, node: ir.Node | None, *, is_negated: bool) -> str:
        match node:
            case ir.Operator("~", (_, inner)):
                return f"NOT ({self.test(inner, is_negated=not is_negated)})"
            case ir.Operator("&" | "|" as sign, parts):
                return _joined(sign, [self.test(one, is_negated=is_negated) for one in parts])
            case ir.Call(_, parts) if ir.called_name(node) == "Q" and parts:
                return _joined("&", [self.test(one, is_negated=is_negated) for one in parts])
            case ir.Pair(_, value):
                return self._lookup(str(ir.keyword(node)), value, is_negated=is_negated)
        raise UnrestatableError

    def _lookup(self, key: str, node: ir.Node, *, is_negated: bool) -> str:
        name, _, lookup = key.partition("__")
        field, lookup, value = self._field(name), lookup or "exact", self._vm.eval(node, self._scope)
        given = value.value if isinstance(value, Const) and not value.assumed else "?"
        if (lookup, given) in (("isnull", True), ("isnull", False), ("exact", None)):
            return f"{_quoted(field)} IS {'NOT ' * (given is False)}NULL"
        items = list(map(_literal, value.items)) if isinstance(value, Seq) and value.is_exact else []
        if lookup in _SIGNS:
            sql = f"{_SIGNS[lookup]} {self._value(node)}"
        elif lookup == "in" and items:
            sql = f"IN ({', '.join(items)})"
        elif lookup == "range" and len(items) == 2:
            sql = f"BETWEEN {items[0]} AND {items[1]}"
        else:
            raise UnrestatableError
        # Under a negation, Django takes a test of NULL for false rather than unknown.
        nullable = (one for one in (field, self._named_by(node)) if one and one.is_nullable and is_negated)
        return _joined("&", [f"{_quoted(field)} {sql}", *(f"{_quoted(one)} IS NOT NULL" for one in nullable)])

    def _value(self, node: ir.Node) -> str:
        if field := self._named_by(node):
            return _quoted(field)
        match node:
            case ir.Operator("+" | "-" | "*" as sign, (left, right)):
                if not isinstance(self._vm.eval(node, self._scope), Const):
                    return f"({self._value(left)} {sign} {self._value(right)})"
            case ir.Call(_, (ir.Literal(str() as digits),)) if ir.called_name(node) == "Decimal":
                if digits.removeprefix("-").replace(".", "", 1).isdecimal():
                    return digits
        return _literal(self._vm.eval(node, self._scope))

    def _named_by(self, node: ir.Node) -> Field | None:
        match node:
            case ir.Call(_, (ir.Literal(str() as name),)) if ir.called_name(node) == "F":
                return self._field(name)
        return None

    def _field(self, name: str) -> Field:
        if name not in self._fields:
            raise UnrestatableError
        return self._fields[name]


def _joined(sign: str, parts: list[str]) -> str:
    return _CONNECTORS[sign].join(f"({one})" for one in parts) if parts[1:] else parts[0]


def _quoted(field: Field) -> str:
    return f'"{field.column}"'


def _literal(value: Value) -> str:
    if not isinstance(value, Const) or value.assumed or value.value is None:
        raise UnrestatableError
    return "'{}'".format(value.value.replace("'", "''")) if isinstance(value.value, str) else str(value.value)
