"""What the names in steps stand for, in the language of contracts."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from unwind_analysis.shapes import rules
from unwind_analysis.shapes.rules import NUMERIC, Rule, UnrestatableError, both, either
from unwind_model.spec import Entity, EntityField

SELF = "self"
CALLER = ("caller",)
_EMPTY = {"string": "''", "integer": "0", "float": "0"}

# A place in the request, such as `("body", "title")`.
Path = tuple[str, ...]


@dataclass(frozen=True)
class Term:
    """A single value. `table` is that of the row which it refers to, and `sources` are the inputs in it."""

    text: str
    kind: str
    is_nullable: bool = False
    values: tuple[object, ...] = ()
    table: str | None = None
    sources: tuple[Path, ...] = ()


class Test(NamedTuple):
    """When it is true and when it is false, each with the terms that are then known not to be None."""

    yes: Rule
    no: Rule
    known_if_yes: frozenset[str] = frozenset()
    known_if_no: frozenset[str] = frozenset()

    @property
    def negated(self) -> "Test":
        return Test(self.no, self.yes, self.known_if_no, self.known_if_yes)

    def and_also(self, other: "Test") -> "Test":
        return Test(
            both([self.yes, other.yes]), either([self.no, other.no]), self.known_if_yes | other.known_if_yes
        )


ALWAYS = Test(True, False)


@dataclass(frozen=True)
class Part:
    """An input, or an object of them. One that `is_as_sent` has only what the caller gave."""

    path: Path
    is_as_sent: bool = False


@dataclass(frozen=True)
class Row:
    """Without a `key` that names it, its fields cannot be spoken of. That of the endpoint's own is `SELF`."""

    entity: Entity = field(compare=False)
    exists: Test = field(compare=False)
    key: Term | None = None

    @property
    def is_own(self) -> bool:
        return self.key is not None and self.key.text == SELF


@dataclass(frozen=True)
class Fields:
    members: "Mapping[str, Value]"


# None is a value that is not known.
Value = Term | Part | Row | Fields | None


def constant(value: object) -> Term:
    return Term(repr(value), rules.kind_of(value), value is None, () if value is None else (value,))


def field_named(entity: Entity, name: str) -> EntityField | None:
    return next((one for one in entity.fields if one.name == name), None) or next(
        (one for one in entity.fields if one.column == name), None
    )


def key_of(entity: Entity) -> EntityField | None:
    keys = [one for one in entity.fields if one.primary]
    return keys[0] if len(keys) == 1 else None


def cell(row: str, own: EntityField | None) -> Term:
    kind = own and not own.type.endswith("[]") and rules.KINDS.get(own.key_type or own.type)
    if not (own and kind and rules.is_name(own.name)):
        raise UnrestatableError
    table = own.type[4:-1] if own.type.startswith("ref(") else None
    return Term(f"{row}.{own.name}", kind, own.nullable and not own.primary, tuple(own.values or ()), table)


def presence(term: Term) -> Test:
    if not term.is_nullable or term.kind == "none":
        return ALWAYS.negated if term.is_nullable else ALWAYS
    return Test(f"{term.text} is not None", f"{term.text} is None", frozenset([term.text]))


def compared(left: Term, sign: str, right: Term) -> Test:
    """Languages differ on the order of None."""
    is_equality = sign in ("==", "!=")
    if right.kind == "none" and is_equality:
        return presence(left) if sign == "!=" else presence(left).negated
    if not rules.are_comparable(left.kind, sign, right.kind) or (
        not is_equality and (left.is_nullable or right.is_nullable)
    ):
        raise UnrestatableError
    if is_equality and left.text == right.text:
        return ALWAYS if sign == "==" else ALWAYS.negated
    return Test(f"{left.text} {sign} {right.text}", f"{left.text} {rules.OPPOSITES[sign]} {right.text}")


def chosen(test: Test, first: Term, second: Term) -> Term:
    if isinstance(test.yes, bool):
        return first if test.yes else second
    if first.text == second.text:
        return first if first.is_nullable else second
    typed = [one for one in (first, second) if one.kind != "none"]
    if not rules.are_comparable(typed[0].kind, "==", typed[-1].kind):
        raise UnrestatableError
    is_fallback = test.yes == f"{first.text} is not None"
    return Term(
        f"coalesce({first.text}, {second.text})"
        if is_fallback
        else f"({first.text} if {test.yes} else {second.text})",
        min(one.kind for one in typed),
        second.is_nullable or (first.is_nullable and first.text not in test.known_if_yes),
        tuple(value for one in typed for value in one.values) if all(one.values for one in typed) else (),
        sources=first.sources + second.sources,
    )


def truth(term: Term, *, is_ruby: bool) -> Test:
    """In Ruby, an empty text and zero are true."""
    if term.text in ("True", "False") or term.text.isdecimal():
        return ALWAYS.negated if term.text in ("False", "0") else ALWAYS
    if term.kind == "boolean":
        return presence(term).and_also(Test(term.text, f"not {term.text}"))
    if term.kind not in _EMPTY or is_ruby:
        return presence(term)
    empty = _EMPTY[term.kind]
    return presence(term).and_also(Test(f"{term.text} != {empty}", f"{term.text} == {empty}"))


def computed(sign: str, left: Term, right: Term) -> Term:
    is_numeric = left.kind in NUMERIC and right.kind in NUMERIC
    if (
        left.is_nullable
        or right.is_nullable
        or not (is_numeric or {left.kind, right.kind, sign} == {"string", "+"})
    ):
        raise UnrestatableError
    return Term(
        f"({left.text} {sign} {right.text})", min(left.kind, right.kind), sources=left.sources + right.sources
    )
