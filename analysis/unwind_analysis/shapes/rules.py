"""Write clauses in the language of contracts. A rule that is settled is `True` or `False`."""

import keyword
from collections.abc import Iterable
from typing import NamedTuple

OPPOSITES = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
# The Spec's types, by which of them can be compared.
KINDS = {
    **dict.fromkeys(("string", "text", "uuid", "objectid", "enum"), "string"),
    **dict.fromkeys(("integer", "bigint"), "integer"),
    **dict.fromkeys(("float", "decimal"), "float"),
    **{one: one for one in ("boolean", "date", "datetime")},
}
NUMERIC = ("integer", "float")


class Joined(NamedTuple):
    word: str
    parts: "tuple[str | Joined, ...]"

    def __str__(self) -> str:
        return f" {self.word} ".join(f"({one})" if isinstance(one, Joined) else one for one in self.parts)


Rule = bool | str | Joined


class UnrestatableError(Exception):
    """The language cannot say exactly this."""


def both(rules: Iterable[Rule]) -> Rule:
    return _joined("and", rules)


def either(rules: Iterable[Rule]) -> Rule:
    return _joined("or", rules)


def is_name(word: str) -> bool:
    return word.isidentifier() and not keyword.iskeyword(word)


def kind_of(value: object) -> str:
    return {bool: "boolean", int: "integer", float: "float", str: "string"}.get(type(value), "none")


def are_comparable(first: str, sign: str, second: str) -> bool:
    """The order of texts depends on a collation."""
    is_alike = first == second or (first in NUMERIC and second in NUMERIC)
    return is_alike and (sign in ("==", "!=") or first not in ("string", "boolean"))


def listed(values: Iterable[object]) -> str:
    return f"[{', '.join(map(repr, values))}]"


def _joined(word: str, rules: Iterable[Rule]) -> Rule:
    parts: list[str | Joined] = []
    for one in rules:
        if one is (word == "or"):
            return one
        if not isinstance(one, bool):
            parts += one.parts if isinstance(one, Joined) and one.word == word else [one]
    parts = list(dict.fromkeys(parts))
    return Joined(word, tuple(parts)) if parts[1:] else next(iter(parts), word == "and")
