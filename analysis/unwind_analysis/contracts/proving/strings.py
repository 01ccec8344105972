"""Two ways to tell Z3 of strings.

Its own theory is exact, but can take minutes to find a text of 2,000 characters. So a string is first just a
number with a length. That allows more than strings do: a proof is sound, and an example may fail its replay.
"""

import ctypes
from collections.abc import Callable, Iterator
from itertools import islice, permutations, product
from string import ascii_lowercase, digits
from typing import Any

import z3

from unwind_analysis.contracts.proving.terms import Symbol, Truth, both, either, equal, identity, negated

_TESTS: dict[str, Callable[[str, str], bool]] = {
    "startswith": str.startswith,
    "endswith": str.endswith,
    "contains": str.__contains__,
}
_SPARE = "ωψχφυτσρποξνμλκιθηζεδγβα"
_SHORT = 32
_LONGEST = 1_000_000
_MOST_FILLERS = 200


class UnreadableError(Exception):
    """A model has a value that no plain one stands for."""


class Exact:
    is_used = False
    is_approximate = False

    def __init__(self) -> None:
        self.sort = z3.StringSort()
        # What lets Z3 find an example sooner.
        self.hints: list[Truth] = []
        self._is_ordered = False
        self._literals: set[str] = set()
        self._stand_ins: dict[str, str] = {}

    def literal(self, text: str) -> Symbol:
        self._literals.add(text)
        return z3.StringVal("".join(f"\\u{{{ord(one):x}}}" for one in text))

    def length(self, text: Symbol) -> Symbol:
        self.hints.append(z3.Length(text) <= _SHORT)
        return z3.Length(text)

    def apply(self, operator: str, first: Symbol, second: Symbol) -> Symbol:
        self._is_ordered |= operator in ("<", "<=")
        meanings: dict[str, Callable[[], Symbol]] = {
            "concat": lambda: z3.Concat(first, second),
            "startswith": lambda: z3.PrefixOf(second, first),
            "endswith": lambda: z3.SuffixOf(second, first),
            "contains": lambda: z3.Contains(first, second),
            "<": lambda: first < second,
            "<=": lambda: first <= second,
        }
        return meanings[operator]()

    def facts(self) -> Iterator[Truth]:
        yield from ()

    def text_of(self, value: Any, evaluate: Callable[[Symbol], Any], taken: set[str]) -> str:
        """Z3 likes characters that no terminal shows, so unused ones take their place."""
        text, known = _spelled(value), {one for literal in self._literals for one in literal}
        if self._is_ordered:
            return text
        for one in (
            one for one in text if one not in known and one not in self._stand_ins and not one.isprintable()
        ):
            spare = (own for own in _SPARE if own not in known and own not in self._stand_ins.values())
            self._stand_ins[one] = next(spare, one)
        return "".join(self._stand_ins.get(one, one) for one in text)


class Atoms(Exact):
    """The literals are numbered from 0, which is the empty string."""

    def __init__(self) -> None:
        super().__init__()
        self.sort = z3.IntSort()
        self._atoms: dict[str, Symbol] = {"": z3.IntVal(0)}
        self._beyond_one = z3.Function("length", self.sort, z3.IntSort())
        self._tests: dict[tuple[str, str], Any] = {}
        self._tested: dict[int, Symbol] = {}
        self._made: dict[tuple[str, str, int], tuple[Symbol, Truth]] = {}
        self._facts: list[Truth] = []

    def literal(self, text: str) -> Symbol:
        self.is_used = True
        if text not in self._atoms:
            self._atoms[text] = z3.IntVal(len(self._atoms))
        return self._atoms[text]

    def length(self, text: Symbol) -> Symbol:
        self.is_used = True
        more = self._beyond_one(text)
        return z3.If(text == 0, 0, z3.If(more < 0, 1, more + 1))

    def apply(self, operator: str, first: Symbol, second: Symbol) -> Symbol:
        self.is_used = self.is_approximate = True
        part = next((text for text, atom in self._atoms.items() if identity(atom) == identity(second)), None)
        if operator in _TESTS and part is not None:
            if (operator, part) not in self._tests:
                self._tests[operator, part] = z3.Function(f"{operator} {second}", self.sort, z3.BoolSort())
            self._tested[identity(first)] = first
            return self._has(operator, part, first)
        result = self.sort if operator == "concat" else z3.BoolSort()
        found = z3.Function(f"string {operator}", self.sort, self.sort, result)(first, second)
        if operator == "concat":
            self._facts.append(self.length(found) == self.length(first) + self.length(second))
        return found

    def facts(self) -> Iterator[Truth]:
        yield from self._facts
        for text, atom in self._atoms.items():
            yield self._beyond_one(atom) == len(text) - 1
            yield from (
                equal(test(atom), _TESTS[name](text, part)) for (name, part), test in self._tests.items()
            )
        for (name, part), (other, others) in permutations(self._tests, 2):
            is_implied = other in (name, "contains") and _TESTS[other](part, others)
            is_excluded = name == other != "contains" and not is_implied and not _TESTS[name](others, part)
            for text in self._tested.values() if is_implied or is_excluded else ():
                yield either(
                    negated(self._has(name, part, text)), equal(is_implied, self._has(other, others, text))
                )

    def _has(self, operator: str, part: str, text: Symbol) -> Truth:
        if (key := (operator, part, identity(text))) not in self._made:
            is_longer = both(self._tests[operator, part](text), self.length(text) > len(part))
            self._made[key] = text, not part or either(equal(text, self._atoms[part]), is_longer)
        return self._made[key][1]

    def text_of(self, value: Any, evaluate: Callable[[Symbol], Any], taken: set[str]) -> str:
        """Make up a text with the atom's length and parts, which is none of those `taken`."""
        if 0 <= value.as_long() < len(self._atoms):
            return list(self._atoms)[int(value.as_long())]
        size = evaluate(self.length(value)).as_long()
        if size > _LONGEST:
            raise UnreadableError
        parts: dict[str, list[str]] = {name: [] for name in _TESTS}
        for name, part in self._tests:
            parts[name] += [part] if part and z3.is_true(evaluate(self._has(name, part, value))) else []
        start, end = (max(parts[name], key=len, default="") for name in ("startswith", "endswith"))
        start += "".join(one for one in parts["contains"] if one not in start and one not in end)
        room = max(size - len(start) - len(end), 0)
        for tail in islice(product(ascii_lowercase + digits, repeat=min(room, 2)), _MOST_FILLERS):
            text: str = start + "".join(tail).rjust(room, "a") + end
            if text not in taken and text not in self._atoms:
                return text
        raise UnreadableError


def _spelled(value: Any) -> str:
    """A model may give a text as repeats and parts."""
    if z3.is_string_value(value):
        # `as_string` leaves a backslash as it is, so its escapes cannot be read back.
        size = z3.Z3_get_string_length(value.ctx_ref(), value.ast)
        codes = (ctypes.c_uint * size)()
        z3.Z3_get_string_contents(value.ctx_ref(), value.ast, size, codes)
        return "".join(map(chr, codes))
    parts = value.children()
    if z3.is_app_of(value, z3.Z3_OP_SEQ_CONCAT):
        return "".join(map(_spelled, parts))
    if value.decl().name().endswith(".power") and z3.is_int_value(parts[1]) and parts[1].as_long() < _LONGEST:
        return _spelled(parts[0]) * int(parts[1].as_long())
    raise UnreadableError
