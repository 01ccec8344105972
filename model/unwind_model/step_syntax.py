"""Parse the stack-neutral expressions of steps, such as `not order or order.total > 10000`."""

from __future__ import annotations

import json
import math
import re
from dataclasses import dataclass
from typing import NoReturn

_TOKEN = re.compile(
    r'\s*("(?:[^"\\]|\\.)*"|[0-9]+(?:\.[0-9]+)?(?:e[-+]?[0-9]+)?|[@$]?[^\W\d][\w$]*|\.\.\.|[=!<>]=|=>|\S)'
)
_NAME = re.compile(r"[@$]?[^\W\d][\w$]*")
_WORDS = {"true": True, "false": False, "null": None}
_OR, _AND, _NOT, _COMPARISON, _SUM, _PRODUCT, _SIGN = range(7)
_RANKS = {
    "or": _OR,
    "and": _AND,
    **dict.fromkeys(("==", "!=", "<", "<=", ">", ">=", "in", "not"), _COMPARISON),
    **dict.fromkeys("+-", _SUM),
    **dict.fromkeys("*/", _PRODUCT),
}
_LONGEST = 500
_DEEPEST = 40
# Beyond this, JavaScript's numbers are not exact.
_LARGEST = 2**53

SPREAD = "..."


@dataclass(frozen=True)
class Literal:
    value: str | int | float | bool | None


@dataclass(frozen=True)
class Word:
    name: str


@dataclass(frozen=True)
class Member:
    owner: Node
    name: str


@dataclass(frozen=True)
class Pair:
    """An object's entry, a named argument, or a callback with its parameter. The key may be `SPREAD`."""

    key: str
    value: Node


@dataclass(frozen=True)
class Call:
    callee: Node
    arguments: tuple[Node, ...]


@dataclass(frozen=True)
class Operator:
    """Beside the infix ones there are `not`, `if` (test, then, otherwise), `[]` and `{}`."""

    sign: str
    operands: tuple[Node, ...]


Node = Literal | Word | Member | Pair | Call | Operator


def parse(text: str | None) -> Node:
    """It raises ValueError."""
    return _Parser(text or "").whole()


def last_name(node: Node) -> str | None:
    return node.name if isinstance(node, Word | Member) else None


def has_call(node: Node) -> bool:
    match node:
        case Member(inner) | Pair(_, inner):
            return has_call(inner)
        case Operator(_, operands):
            return any(map(has_call, operands))
    return isinstance(node, Call)


class _Parser:
    def __init__(self, text: str) -> None:
        self._text = text
        self._depth = 0
        if len(text) > _LONGEST:
            self._refuse()
        self._tokens: list[str] = ["", "", *reversed(_TOKEN.findall(text))]

    def whole(self) -> Node:
        node = self._choice()
        if self._tokens[-1]:
            self._refuse()
        return node

    def _choice(self) -> Node:
        node = self._infix(_OR)
        if not self._takes("if"):
            return node
        test = self._infix(_OR)
        self._expect("else")
        return Operator("if", (test, node, self._choice()))

    def _infix(self, least: int) -> Node:
        self._depth += 1
        if self._depth > _DEEPEST:
            self._refuse()
        left = self._prefixed()
        while (rank := _RANKS.get(self._tokens[-1], -1)) >= least:
            sign = self._tokens.pop()
            if sign == "not":
                self._expect("in")
                left = Operator("not", (Operator("in", (left, self._infix(rank + 1))),))
            else:
                left = Operator(sign, (left, self._infix(rank + 1)))
        self._depth -= 1
        return left

    def _prefixed(self) -> Node:
        if self._takes("not"):
            return Operator("not", (self._infix(_NOT),))
        if self._takes("-"):
            operand = self._infix(_SIGN)
            if isinstance(operand, Literal) and isinstance(operand.value, int | float):
                return Literal(-operand.value)
            return Operator("-", (Literal(0), operand))
        node = self._atom()
        while True:
            if self._takes("."):
                node = Member(node, self._name())
            elif self._takes("("):
                node = Call(node, self._listed(")"))
            elif self._takes("["):
                node = Member(node, self._string())
                self._expect("]")
            else:
                return node

    def _atom(self) -> Node:
        token = self._tokens[-1]
        if self._takes("("):
            node = self._choice()
            self._expect(")")
            return node
        if token in ("[", "{"):
            signs = "[]" if self._tokens.pop() == "[" else "{}"
            return Operator(signs, self._listed(signs[1]))
        if token.startswith('"'):
            return Literal(self._string())
        if re.match("[0-9]", token):
            number = int(token) if self._tokens.pop().isdigit() else float(token)
            return Literal(number) if abs(number) < _LARGEST and math.isfinite(number) else self._refuse()
        name = self._name()
        return Literal(_WORDS[name]) if name in _WORDS else Word(name)

    def _listed(self, closer: str) -> tuple[Node, ...]:
        items: list[Node] = []
        while not self._takes(closer):
            if items:
                self._expect(",")
            if self._takes(SPREAD):
                items.append(Pair(SPREAD, self._choice()))
            elif self._tokens[-2] in (":", "=>"):
                key = self._string() if self._tokens[-1].startswith('"') else self._name()
                self._tokens.pop()
                items.append(Pair(key, self._choice()))
            else:
                items.append(self._choice())
        return tuple(items)

    def _name(self) -> str:
        return self._tokens.pop() if _NAME.fullmatch(self._tokens[-1]) else self._refuse()

    def _string(self) -> str:
        try:
            value = json.loads(self._tokens.pop())
        except ValueError:
            self._refuse()
        return value if isinstance(value, str) else self._refuse()

    def _takes(self, token: str) -> bool:
        return self._tokens[-1] == token and bool(self._tokens.pop())

    def _expect(self, token: str) -> None:
        if not self._takes(token):
            self._refuse()

    def _refuse(self) -> NoReturn:
        raise ValueError(self._text)
