"""Restate which row a step reads or writes, and what it writes there."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import NamedTuple

from unwind_analysis.operations.restating import values
from unwind_analysis.operations.restating.evaluating import Evaluator, parsed
from unwind_analysis.operations.restating.values import (
    ALWAYS,
    CALLER,
    SELF,
    Fields,
    Part,
    Row,
    Term,
    Test,
    Value,
    cell,
    chosen,
    constant,
    field_named,
    key_of,
)
from unwind_analysis.shapes import rules
from unwind_analysis.shapes.rules import UnrestatableError
from unwind_model.flows import Step
from unwind_model.spec import Entity, EntityField
from unwind_model.step_syntax import SPREAD, Member, Node, Operator, Pair, Word

_WHOLE = "*"
_STEPPING = {"increment": "+", "decrement": "-"}

# Each value by its name, with when it is there if that is not always.
_Given = dict[str, tuple[Value, Test | None]]


class Change(NamedTuple):
    """A field whose value is not known has None."""

    step: Step
    fields: dict[str, Term | None]


class _Match(NamedTuple):
    field: EntityField
    sign: str
    term: Term


def row_of(evaluator: Evaluator, step: Step, entity: Entity) -> Row:
    """Its filter must name one row at most."""
    context, query = evaluator.context, step.query or {}
    node = parsed(query.get("row") or step.expression)
    if not isinstance(node, Operator):
        given = evaluator.value(node)
        if given == Part(CALLER) and (key := key_of(entity)):
            context.addresses.append((entity, key.name, CALLER))
        if not isinstance(given, Row) or given.entity is not entity:
            raise UnrestatableError
        return given
    matches = list(_matches(evaluator, node, entity))
    naming = [
        one for one in matches if one.sign == "==" and (one.field is key_of(entity) or one.field.unique)
    ]
    context.addresses += (
        (entity, one.field.name, one.term.sources[0]) for one in naming if _is_input(one.term)
    )
    if context.own and context.own.entity is entity and any(_is_own(one) for one in naming):
        return replace(context.own, exists=_passes(SELF, matches))
    if (
        not rules.is_name(entity.name)
        or sum(one.name == entity.name for one in context.entities.values()) > 1
    ):
        raise UnrestatableError
    found = f"any({_passes('row', matches).yes} for row in {entity.name})"
    keys = [one.term for one in naming if one.field is key_of(entity)]
    if keys and len(matches) == 1:
        found = f"{keys[0].text} in {entity.name}"
    lacking = f"not {found}" if found.startswith("any(") else f"{keys[0].text} not in {entity.name}"
    return Row(entity, Test(found, lacking, frozenset([found])), next(iter(keys), None))


def change_of(evaluator: Evaluator, step: Step, entity: Entity, computed: Collection[str]) -> Change:
    """A loaded row's step lists each field that any request sets. `computed` ones have their own steps."""
    is_new, written = step.action == "create", dict(step.values or {})
    if not written and step.action != "delete":
        raise UnrestatableError
    is_loaded = not is_new and "row" in (step.query or {})
    if not is_new and not is_loaded:
        evaluator = evaluator.naming(entity.name, evaluator.names.get(entity.name, evaluator.context.own))
    whole = _spread(evaluator, parsed(written[_WHOLE])) if _WHOLE in written else {}
    named: _Given = {}
    for name, text in written.items():
        if name in computed and is_loaded:
            named |= {name: (evaluator.assigned[name], None)} if name in evaluator.assigned else {}
        elif name != _WHOLE:
            # Which of the two wins is not known.
            named[name] = (None if name in whole else evaluator.attempt(text), None)
    fields: dict[str, Term | None] = {}
    for name, (value, is_there) in (whole | named).items():
        own = field_named(entity, name) or _behind(entity, name)
        if own is None and name in named:
            raise UnrestatableError
        if own and own is key_of(entity) and not is_new:
            raise UnrestatableError
        if own:
            try:
                fields[own.name] = _stored(evaluator, own, value, is_there, is_new=is_new)
            except UnrestatableError:
                fields[own.name] = None
    if not evaluator.context.has_undefined and any(not field_named(entity, name) for name in whole):
        # A request knows a field by its alias, so this one may be any of the other columns.
        others = (one.name for one in entity.fields if not (one.primary or one.generated))
        fields = dict.fromkeys(others) | fields
    return Change(step, fields)


def _matches(evaluator: Evaluator, node: Node, entity: Entity) -> Iterator[_Match]:
    match node:
        case Operator("and", parts):
            yield from (one for part in parts for one in _matches(evaluator, part, entity))
        case Operator(sign, (Word(name) | Member(Word(), name) as column, right)) if sign in rules.OPPOSITES:
            own = field_named(entity, name)
            is_of_other = isinstance(column, Member) and column.owner not in (
                Word(entity.name),
                Word(str(entity.table)),
            )
            term = evaluator.term(evaluator.value(right), cell(SELF, own).kind)
            # ORMs differ on what a filter does with None.
            if not own or is_of_other or (term.is_nullable and term.kind != "none"):
                raise UnrestatableError
            yield _Match(own, sign, term)
        case _:
            raise UnrestatableError


def _passes(row: str, matches: list[_Match]) -> Test:
    test = ALWAYS
    for own, sign, term in matches:
        column = cell(row, own)
        if sign != "==" and term.kind != "none":
            test, column = test.and_also(values.presence(column)), replace(column, is_nullable=False)
        test = test.and_also(values.compared(column, sign, term))
    return test


def _is_input(term: Term) -> bool:
    return bool(term.sources) and term.text.removeprefix("input.").isidentifier()


def _is_own(match: _Match) -> bool:
    return match.term.text == f"{SELF}.{match.field.name}"


def _spread(evaluator: Evaluator, node: Node) -> _Given:
    match node:
        case Operator("if", (question, inner, Operator("{}", ()))):
            test = evaluator.test(question)
            own = _spread(evaluator.knowing(test.known_if_yes), inner)
            return {name: (one, test.and_also(is_there or ALWAYS)) for name, (one, is_there) in own.items()}
        case Operator("{}", entries) if any(isinstance(one, Pair) and one.key == SPREAD for one in entries):
            found: _Given = {}
            for one in entries:
                inner = one.value if isinstance(one, Pair) and one.key == SPREAD else Operator("{}", (one,))
                own = _spread(evaluator, inner)
                found |= own | dict.fromkeys(own.keys() & found.keys(), (None, None))
            return found
    match evaluator.value(node):
        case Fields(members):
            return {name: (one, None) for name, one in members.items()}
        case Part() as part:
            return {path[-1]: (Part(path), is_there) for path, is_there in evaluator.spread(part).items()}
    raise UnrestatableError


def _behind(entity: Entity, name: str) -> EntityField | None:
    own = (one for one in entity.relationships if one.name == name and one.kind == "belongsTo")
    return next((field_named(entity, one.columns[0]) for one in own if len(one.columns) == 1), None)


def _stored(
    evaluator: Evaluator, own: EntityField, value: Value, is_there: Test | None, *, is_new: bool
) -> Term:
    """In JavaScript, an input that was not sent is left out of the statement."""
    before, context = cell(SELF, own), evaluator.context
    if isinstance(value, Fields) and len(value.members) == 1 and not is_new:
        ((word, amount),) = value.members.items()
        step = evaluator.term(amount, before.kind)
        if word not in _STEPPING or step.is_nullable or before.is_nullable:
            raise UnrestatableError
        value = Term(f"({before.text} {_STEPPING[word]} {step.text})", step.kind, sources=step.sources)
    term = evaluator.term(value, before.kind)
    is_there = is_there or ALWAYS
    if isinstance(value, Part) and context.has_undefined and term.is_nullable:
        is_known = term.text in is_there.known_if_yes
        is_there = is_there if is_known else is_there.and_also(context.inputs.is_sent(value.path))
    if is_new and term.is_nullable and not context.has_undefined:
        # SQLAlchemy gives the default for None, and Django does not.
        if own.default is not None or own.default_expression or own.generated:
            raise UnrestatableError
    elif is_there.yes is not True:
        if is_new and (own.default_expression or own.generated):
            raise UnrestatableError
        fallback = constant(own.default) if is_new else before
        term = term if fallback.kind == "none" else chosen(is_there, term, fallback)
    is_listed = not before.values or (term.values and set(term.values) <= set(before.values))
    fits = term.kind == before.kind or (term.kind, before.kind) == ("integer", "float")
    if term.kind != "none" and not (fits and is_listed):
        raise UnrestatableError
    return term
