"""Spell an expression in a way that belongs to no stack, such as `total > 10000 and not order.paid`."""

import json
import re
from collections.abc import Callable, Mapping

from unwind_analysis import ir
from unwind_analysis.detail.inputs import Input
from unwind_analysis.evaluate.values import Choice, Const, EnumMember, Value

UNKNOWN = "?"

_CHOICE, _OR, _AND, _NOT, _COMPARISON, _SUM, _PRODUCT, _SIGN, _ATOM = range(9)
_INFIX = {
    **dict.fromkeys(("==", "<", "<=", ">", ">=", "in", "is"), _COMPARISON),
    **dict.fromkeys(("+", "-"), _SUM),
    **dict.fromkeys(("*", "/", "//", "%"), _PRODUCT),
}
_EQUALITIES = ("===", "=== undefined", "loosely ==")
_NEGATIONS = {"==": "!=", "in": "not in", "is": "is not"}
_CONSTANT = re.compile(r"[A-Z][A-Za-z0-9_]*")
_LONGEST = 240
_DEEPEST = 12

Spelled = tuple[str, int]


class Speller:
    """`seen` has the latest value of each node, by its id. `neutral` restates a language's own idioms."""

    def __init__(self, seen: Mapping[int, Value], neutral: Callable[[ir.Node], ir.Node | None]) -> None:
        self._seen = seen
        self._neutral = neutral
        self._depth = 0
        # What the names that lowering makes up, such as a switch's subject, stand for.
        self.made_up: dict[str, str] = {}

    def __call__(self, node: ir.Node | None) -> str:
        text = self._spell(node)[0] if node else UNKNOWN
        return text if len(text) <= _LONGEST else UNKNOWN

    def _spell(self, node: ir.Node) -> Spelled:
        if self._depth > _DEEPEST:
            return UNKNOWN, _ATOM
        self._depth += 1
        try:
            return self._known(node) or self._written(self._neutral(node) or node)
        finally:
            self._depth -= 1

    def _known(self, node: ir.Node) -> Spelled | None:
        """A part of the request goes by its place there, and a named constant by its value."""
        value = self._seen.get(id(node))
        if isinstance(value, Choice) and len(value.options) == 1:
            value = value.options[0][1]
        if isinstance(value, Input) and _is_plain_read(node):
            return ".".join((value.location, *value.path)).replace(".[]", "[]"), _ATOM
        name = node.name if isinstance(node, ir.Name | ir.Member) else ir.label(node) or ""
        is_constant = isinstance(value, EnumMember) or _CONSTANT.fullmatch(name.rpartition(".")[2])
        if isinstance(value, Const) and is_constant and not value.assumed and value.value is not None:
            return _literal(value.value), _ATOM
        return None

    def _written(self, node: ir.Node) -> Spelled:
        match node:
            case ir.Literal(value):
                return _literal(value), _ATOM
            case ir.Name(name):
                return self.made_up.get(name) or ir.label(node) or UNKNOWN, _ATOM
            case ir.Member(ir.Name("self" | ir.THIS), name):
                return f"this.{name}", _ATOM
            case ir.Member(owner, name) | ir.Index(owner, ir.Literal(str() as name)) if name.isidentifier():
                return f"{self._at(owner, _ATOM)}.{name}", _ATOM
            case ir.Member(owner, name):
                return f"{self._at(owner, _ATOM)}.{name}", _ATOM
            case ir.Index(owner, key):
                return f"{self._at(owner, _ATOM)}[{self._at(key)}]", _ATOM
            case ir.Call(callee, arguments):
                return f"{self._at(callee, _ATOM)}({self._listed(arguments)})", _ATOM
            case ir.Pair(ir.Literal(name), value):
                return f"{name}: {self._at(value)}", _CHOICE
            case ir.Pair(None, value) | ir.Spread(value):
                return f"...{self._at(value, _ATOM)}", _CHOICE
            case ir.Cast(value) | ir.Assign(_, value):
                return self._spell(value)
            case ir.Template(parts):
                return f"concat({self._listed(parts)})", _ATOM
            case ir.ListOf(items):
                return f"[{self._listed(items)}]", _ATOM
            case ir.MapOf(entries):
                return f"{{{self._listed(entries)}}}", _ATOM
            case ir.Ternary(test, then, otherwise):
                return f"{self._at(then, _OR)} if {self._at(test, _OR)} else {self._at(otherwise)}", _CHOICE
            case ir.Logical("??", left, right):
                return f"coalesce({self._listed((left, right))})", _ATOM
            case ir.Logical(word, left, right):
                rank = _OR if word == "or" else _AND
                return f"{self._at(left, rank)} {word} {self._at(right, rank)}", rank
            case ir.Operator(name, operands):
                return self._operation(name, operands)
        return UNKNOWN, _ATOM

    def _operation(self, name: str, operands: ir.Block) -> Spelled:
        name = "==" if name in _EQUALITIES else name
        match name, operands:
            case "not", (operand,):
                inner = self._neutral(operand) or operand
                if isinstance(inner, ir.Operator) and len(inner.operands) == 2:
                    sign = "==" if inner.operator in _EQUALITIES else inner.operator
                    if sign in _NEGATIONS:
                        return self._infix(_NEGATIONS[sign], _COMPARISON, inner.operands)
                return f"not {self._at(operand, _NOT)}", _NOT
            case "-", (ir.Literal(0), operand):
                return f"-{self._at(operand, _SIGN)}", _SIGN
            case _, (_, _) if name in _INFIX:
                return self._infix(name, _INFIX[name], operands)
            case _, (_, _) if not name[0].isalpha():
                return f"({self._at(operands[0], _ATOM)} {name} {self._at(operands[1], _ATOM)})", _ATOM
        return f"{name.replace(' ', '_')}({self._listed(operands)})", _ATOM

    def _infix(self, sign: str, rank: int, operands: ir.Block) -> Spelled:
        left = self._at(operands[0], rank + (rank == _COMPARISON))
        return f"{left} {sign} {self._at(operands[1], rank + 1)}", rank

    def _at(self, node: ir.Node, least: int = _CHOICE) -> str:
        text, rank = self._spell(node)
        return text if rank >= least else f"({text})"

    def _listed(self, nodes: ir.Block) -> str:
        return ", ".join(map(self._at, nodes))


def _is_plain_read(node: ir.Node) -> bool:
    """An input that is trimmed or given a default is the same to the evaluator, but not to a reader."""
    if isinstance(node, ir.Call):
        return len(node.arguments) == 1 and isinstance(node.arguments[0], ir.Literal)
    return isinstance(node, ir.Name | ir.Member | ir.Index)


def _literal(value: ir.Scalar) -> str:
    return json.dumps(value, ensure_ascii=False)
