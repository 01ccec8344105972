"""Restate the expressions of steps. What cannot be said exactly raises UnrestatableError."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache, reduce

from unwind_analysis.operations.restating import values
from unwind_analysis.operations.restating.inputs import Inputs
from unwind_analysis.operations.restating.values import (
    ALWAYS,
    CALLER,
    SELF,
    Fields,
    Part,
    Path,
    Row,
    Term,
    Test,
    Value,
    cell,
    chosen,
    constant,
    field_named,
    presence,
)
from unwind_analysis.shapes import rules
from unwind_analysis.shapes.rules import UnrestatableError
from unwind_model.spec import Entity
from unwind_model.step_syntax import Call, Literal, Member, Node, Operator, Pair, Word, parse

_LOCATIONS = ("body", "path", "query", "header", "cookie")
_REQUEST = ("request",)
_AMBIENT = {
    **{one: (one,) for one in _LOCATIONS},
    **dict.fromkeys(("req", "request", "ctx"), _REQUEST),
    **dict.fromkeys(("caller", "current_user"), CALLER),
}
_TO_NUMBER = re.compile(r"(?i)number|int|parseint")
_FLAG = re.compile(r"(is|has|can)[_A-Z]")
_SCRIPT = re.compile(r"\.[cm]?[jt]sx?$")
_LONGEST = 500


@dataclass
class Context:
    """`own` is the row that the endpoint is about. `addresses` gathers the inputs that could name one."""

    entity: Entity
    entities: Mapping[str, Entity]
    inputs: Inputs
    file: str
    own: Row | None = None
    addresses: list[tuple[Entity, str, Path]] = field(default_factory=list)
    is_own_written: bool = False

    @property
    def has_undefined(self) -> bool:
        return _SCRIPT.search(self.file) is not None


@dataclass(frozen=True)
class Evaluator:
    """`assigned` has what the own row's fields were set to, and `known` the terms that are not None."""

    context: Context
    names: Mapping[str, Value] = field(default_factory=dict)
    assigned: Mapping[str, Value] = field(default_factory=dict)
    known: frozenset[str] = frozenset()

    def naming(self, name: str | None, value: Value) -> "Evaluator":
        return replace(self, names={**self.names, name: value}) if name else self

    def knowing(self, terms: frozenset[str]) -> "Evaluator":
        return replace(self, known=self.known | terms)

    def attempt(self, text: str | None) -> Value:
        try:
            found = self.value(parsed(text))
        except UnrestatableError:
            return None
        # A name stands for all the text of its value, so that can double at each step.
        return None if isinstance(found, Term) and len(found.text) > _LONGEST else found

    def value(self, node: Node) -> Value:
        match node:
            case Literal(value):
                return constant(value)
            case Word(name):
                return self._settled(self.names.get(name, Part(_AMBIENT[name]) if name in _AMBIENT else None))
            case Member(owner, name):
                return self._settled(self._member(self.value(owner), name))
            case Operator("{}", entries):
                return self._object(entries)
            case Operator("if", (question, first, second)):
                test = self.test(question)
                arms = (
                    self.knowing(test.known_if_yes).value(first),
                    self.knowing(test.known_if_no).value(second),
                )
                return chosen(test, *self.terms(*arms))
            case Operator("or", (Call(Word(name), (inner,)), Literal(0))) if _TO_NUMBER.fullmatch(name):
                return self._number(self.value(inner), is_settled=True)
            case Operator("or", (left, right)):
                given, fallback = self.terms(self.value(left), self.value(right))
                return chosen(self._truth(given), given, fallback)
            case Operator("+" | "-" | "*" as sign, (left, right)):
                return values.computed(sign, *self.terms(self.value(left), self.value(right)))
            case Operator("and" | "not" | "in" | "==" | "!=" | "<" | "<=" | ">" | ">=" as sign, operands):
                if sign != "and" or all(self.term(self.value(one)).kind == "boolean" for one in operands):
                    return Term(f"({self.test(node).yes})", "boolean")
            case Call(callee, arguments):
                return self._called(callee, arguments)
        raise UnrestatableError

    def term(self, value: Value, kind: str | None = None) -> Term:
        found = self.context.inputs.term(value.path, kind) if isinstance(value, Part) else value
        if not isinstance(found, Term) or (isinstance(value, Part) and len(value.path) == 1):
            raise UnrestatableError
        return replace(found, is_nullable=False) if found.text in self.known else found

    def terms(self, left: Value, right: Value) -> tuple[Term, Term]:
        try:
            first = self.term(left)
        except UnrestatableError:
            first = self.term(left, self.term(right).kind)
        return first, self.term(right, first.kind)

    def test(self, node: Node) -> Test:
        match node:
            case Operator("not", (inner,)):
                return self.test(inner).negated
            case Operator("and" | "or" as word, (left, right)):
                first = self.test(left) if word == "and" else self.test(left).negated
                second = self.knowing(first.known_if_yes).test(right) if first.yes else ALWAYS
                return first.and_also(second) if word == "and" else first.and_also(second.negated).negated
            case Operator("in", (item, Operator("[]", (_, *_) as options))):
                tests = (self.test(Operator("!=", (item, one))) for one in options)
                return reduce(Test.and_also, tests).negated
            case Operator("in", (Literal(str() as name), Word() as whole)):
                if isinstance(part := self.value(whole), Part) and part.is_as_sent:
                    return self.context.inputs.is_sent((*part.path, name))
            case Operator("==", (Call(Word("len"), (Call(Word("keys"), (whole,)),)), Literal(0))):
                if isinstance(part := self.value(whole), Part):
                    return reduce(Test.and_also, (one.negated for one in self.spread(part).values()), ALWAYS)
            case Operator(sign, (left, right)) if sign in rules.OPPOSITES:
                return self._compared(self.value(left), sign, self.value(right))
            case Call(Word("valid"), (Word("request"),)):
                # The validator's bounds say when it is not.
                return ALWAYS
            case Call(Word("bool"), (inner,)):
                return self.test(inner)
            case Operator("in"):
                pass
            case _:
                return self._truth(self.value(node))
        raise UnrestatableError

    def spread(self, part: Part) -> dict[Path, Test]:
        """Return the members of an object, each with when it is there."""
        inputs = self.context.inputs
        found = {}
        for path in inputs.members(part.path):
            is_filled_in = not self.context.has_undefined or inputs.declared[path].default is not None
            found[path] = ALWAYS if is_filled_in and not part.is_as_sent else inputs.is_sent(path)
        return found

    def _settled(self, value: Value) -> Value:
        own = self.context.inputs.own
        return self.context.own if own and own[0] == CALLER and value == Part(CALLER) else value

    def _member(self, owner: Value, name: str) -> Value:
        match owner:
            case Part(path) if path in (_REQUEST, CALLER) and name in ("user", "auth"):
                return Part(CALLER)
            case Part(path) if path != _REQUEST and name != "length":
                return Part((*path, name))
            case Fields(members):
                return members.get(name)
            case Row(entity, exists, Term() as key) if own := field_named(entity, name):
                if owner.is_own:
                    return self.assigned[own.name] if own.name in self.assigned else cell(SELF, own)
                if own is values.key_of(entity):
                    return key
                if key.table == entity.table:
                    return cell(key.text, own)
                if exists.known_if_yes <= self.known and key.sources and key.text.count(".") == 1:
                    self.context.inputs.references[key.sources[0]] = entity.name
                    return cell(key.text, own)
        raise UnrestatableError

    def _object(self, entries: tuple[Node, ...]) -> Fields:
        if not all(isinstance(one, Pair) and one.key != "..." for one in entries):
            raise UnrestatableError
        members: dict[str, Value] = {}
        for one in (one for one in entries if isinstance(one, Pair)):
            try:
                members[one.key] = self.value(one.value)
            except UnrestatableError:
                members[one.key] = None
        return Fields(members)

    def _called(self, callee: Node, arguments: tuple[Node, ...]) -> Value:
        match callee, arguments:
            case Word("now"), ():
                return Term("now", "datetime")
            case Word(name), (inner,) if _TO_NUMBER.fullmatch(name):
                return self._number(self.value(inner))
            case Word("len"), (inner,) if (text := self.term(self.value(inner))).kind == "string":
                if not text.is_nullable:
                    return Term(f"len({text.text})", "integer", sources=text.sources)
            case Word("coalesce"), (left, right):
                given, fallback = self.terms(self.value(left), self.value(right))
                return chosen(presence(given), given, fallback)
            case Member(owner, "model_dump" | "dict"), () | (Pair("exclude_unset", Literal(True)),):
                if isinstance(part := self.value(owner), Part):
                    return replace(part, is_as_sent=bool(arguments))
        raise UnrestatableError

    def _number(self, value: Value, *, is_settled: bool = False) -> Value:
        """A path's part is taken for the number that it spells."""
        if isinstance(value, Part) and value.path[0] == "path":
            return value
        term = self.term(value)
        if term.kind != "integer" or (term.is_nullable and not is_settled):
            raise UnrestatableError
        return chosen(presence(term), term, constant(0))

    def _compared(self, left: Value, sign: str, right: Value) -> Test:
        if isinstance(left, Row) and right == constant(None) and sign in ("==", "!="):
            return left.exists if sign == "!=" else left.exists.negated
        if isinstance(left, Row) and left == right and left.key and sign in ("==", "!="):
            return ALWAYS if sign == "==" else ALWAYS.negated
        own = self.context.inputs.declared.get(left.path) if isinstance(left, Part) else None
        # Steps spell `undefined` as null too.
        if self.context.has_undefined and right == constant(None) and own and own.is_nullable:
            raise UnrestatableError
        first, second = self.terms(left, right)
        if first.text.isdecimal() and second.text.isdecimal() and sign in ("==", "!="):
            return ALWAYS if (first.text == second.text) == (sign == "==") else ALWAYS.negated
        return values.compared(first, sign, second)

    def _likely_kind(self, path: Path) -> str | None:
        if path[:1] == CALLER:
            return "boolean" if _FLAG.match(path[-1]) else None
        namesake = field_named(self.context.entity, path[-1])
        return rules.KINDS.get(namesake.key_type or namesake.type) if namesake else None

    def _truth(self, value: Value) -> Test:
        if isinstance(value, Row):
            return value.exists
        term = self.term(value, self._likely_kind(value.path) if isinstance(value, Part) else None)
        return values.truth(term, is_ruby=self.context.file.endswith(".rb"))


@lru_cache(maxsize=4096)
def parsed(text: str | None) -> Node:
    try:
        return parse(text)
    except ValueError as error:
        raise UnrestatableError from error
