"""Spell an expression in a way that belongs to no stack, such as `total > 10000 and not order.paid`."""

import json
import re
from collections import Counter
from collections.abc import Callable, Mapping

from unwind_analysis import ir
from unwind_analysis.detail.inputs import Input
from unwind_analysis.evaluate.values import Choice, Const, EnumMember, Value
from unwind_analysis.shapes.steps import Step
from unwind_model.flows import EFFECTS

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
_SECRET = re.compile(r"secret|passw(or)?d|passphrase|credential|(token|key|salt|pass|pwd|dsn)$", re.I)
_LOGIN_IN_URL = re.compile(r"://[^/\s]*:[^/\s]*@")
QUOTED = re.compile(r'"(?:[^"\\]|\\.)*"')
_BRACKETED = re.compile(r"[(\[{][^()\[\]{}]*[)\]}]")
_OPPOSITES = {**_NEGATIONS, "<": ">=", ">": "<="}
_OPPOSITES |= {second: first for first, second in _OPPOSITES.items()}
_COMPARED = re.compile(r" (==|!=|<=?|>=?|not in|in|is not|is) ")
_LONGEST = 240
_DEEPEST = 12

Spelled = tuple[str, int]


def is_secret(name: str, value: object = None) -> bool:
    """Say whether a constant's or a setting's value must not be shown."""
    return bool(_SECRET.search(name) or (isinstance(value, str) and _LOGIN_IN_URL.search(value)))


def negated(text: str) -> str:
    """Return the opposite of a test that has been spelled."""
    outline, count = QUOTED.sub(_blanked, text), 1
    while count:
        outline, count = _BRACKETED.subn(_blanked, outline)
    if re.search(r" (and|or|if) ", outline):
        return f"not ({text})"
    if text.startswith("not "):
        return text[5:-1] if text[4] == "(" and not outline[4:].strip("#") else text[4:]
    found = _COMPARED.search(outline)
    return text[: found.start(1)] + _OPPOSITES[found[1]] + text[found.end(1) :] if found else f"not {text}"


class Speller:
    """`seen` has the latest value of each node, by its id. `neutral` restates a language's own idioms."""

    def __init__(self, seen: Mapping[int, Value], neutral: Callable[[ir.Node], ir.Node | None]) -> None:
        self._seen = seen
        self._neutral = neutral
        self._depth = 0
        # What the names that lowering makes up, such as a switch's subject, stand for.
        self.made_up: dict[str, str] = {}
        # The ids of the names that are the same for every request, and where each credential was read.
        self.constants: set[int] = set()
        self.places: dict[Value, str] = {}
        # The step that each call or read has last been, by its id.
        self.steps: dict[int, Step] = {}
        self._named: Counter[str] = Counter()

    def name_result(self, step: Step) -> str:
        """A result that the code gives no name is named after its step: `$read`, then `$read2`."""
        if step.result is None:
            self._named[step.kind] += 1
            step.result = f"${step.kind}{count if (count := self._named[step.kind]) > 1 else ''}"
        return step.result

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
        """A part of the request goes by its place, a constant by its value, and an effect by its result."""
        value, step = self._seen.get(id(node)), self.steps.get(id(node))
        if step and step.kind == "config" and step.name:
            return f"config({_literal(step.name)})", _ATOM
        if step and step.kind != "validate" and any(one.kind in EFFECTS for one in step.walk()):
            return self.name_result(step), _ATOM
        if isinstance(value, Choice) and len(value.options) == 1:
            value = value.options[0][1]
        if isinstance(value, Input) and _is_plain_read(node):
            return ".".join((value.location, *value.path)).replace(".[]", "[]"), _ATOM
        if value and value in self.places and _is_plain_read(node):
            return self.places[value], _ATOM
        if not isinstance(value, Const) or value.assumed or value.value is None:
            return None
        name = node.name if isinstance(node, ir.Name | ir.Member) else ir.label(node) or ""
        is_constant = isinstance(value, EnumMember) or _CONSTANT.fullmatch(name.rpartition(".")[2])
        is_hidden = type(value) is Const and isinstance(value.value, str) and is_secret(name, value.value)
        if (is_constant or id(node) in self.constants) and not is_hidden:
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
                return self._joined(parts), _ATOM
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

    def _joined(self, parts: ir.Block) -> str:
        texts: list[str] = []
        for text in map(self._at, parts):
            is_run = texts and QUOTED.fullmatch(texts[-1]) and QUOTED.fullmatch(text)
            texts.append(texts.pop()[:-1] + text[1:] if is_run else text)
        return texts[0] if len(texts) == 1 and QUOTED.fullmatch(texts[0]) else f"concat({', '.join(texts)})"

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
            case _, (_, _) if not name[:1].isalpha():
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


def _blanked(found: re.Match[str]) -> str:
    return "#" * len(found[0])


def _literal(value: ir.Scalar) -> str:
    return json.dumps(value, ensure_ascii=False)
