"""Spell out when an expression is defined, so that generated code tests for it and catches nothing.

Each condition here is itself defined, if it is worked out from left to right.
"""

from dataclasses import replace

from unwind_analysis.contracts.expressions import (
    FOLDS,
    TRUE,
    Expression,
    constant,
    for_all,
    negation,
    old,
    rows,
    test,
    variable,
)
from unwind_analysis.contracts.kinds import INT, Type
from unwind_analysis.contracts.store import NOTHING, unless_none
from unwind_play.contracts.ages import unaged
from unwind_play.contracts.facts import Facts, every, opposite, some


def outcome(whole: Expression, facts: Facts, *, is_true: bool = True) -> Expression:
    """Return the condition that it is defined, and true, or else false."""
    return facts.simple(_outcome(whole, facts, is_true))


def is_total(whole: Expression, facts: Facts) -> bool:
    return facts.simple(defined(whole)) == TRUE


def required(whole: Expression) -> Expression:
    """It is defined, and not None."""
    is_there = negation(test("==", whole, NOTHING)) if whole.type.is_optional else TRUE
    return every([defined(whole), is_there])


def defined(whole: Expression) -> Expression:
    own, is_old = unaged(whole)
    parts = own.operands
    match own.operator:
        case "field":
            table = rows(parts[0].type)
            return every([required(parts[0]), test("in", parts[0], old(table) if is_old else table)])
        case "and" | "or" if parts[1:]:
            stops = opposite(parts[0]) if own.operator == "and" else parts[0]
            return every([required(parts[0]), some([stops, defined(replace(own, operands=parts[1:]))])])
        case "if":
            arms = some([opposite(parts[0]), defined(parts[1])]), some([parts[0], defined(parts[2])])
            return every([required(parts[0]), *arms])
        case "coalesce":
            return every(
                [defined(parts[0]), some([negation(test("==", parts[0], NOTHING)), defined(parts[1])])]
            )
        case "==" | "defined" | "holds":
            return every(map(defined, parts))
        case "in":
            return every([defined(parts[0]), required(parts[1])])
        case "fit":
            return every(
                [(defined if own.type.is_optional else required)(parts[0]), _fits(parts[0], own.type)]
            )
        case "/" | "//" | "%":
            return every([*map(required, parts), negation(test("==", parts[1], constant(0, INT)))])
        case word if word in FOLDS:
            return _fold(own)
    return every(map(required, parts))


def for_each(name: str, source: Expression, passes: Expression, needed: Expression) -> Expression:
    """Whether it can be told of each member if it passes, and those that do have what is needed."""
    told = (for_all(name, source, one, when) for one, when in ((required(passes), TRUE), (needed, passes)))
    return every([required(source), *(one for one in told if one.operands[2] != TRUE)])


def _fold(fold: Expression) -> Expression:
    source, passes, body = fold.operands
    whole = for_each(fold.name, source, passes, required(body))
    if fold.operator not in ("all", "any") or whole == required(source):
        return whole
    settles = every(
        [required(passes), passes, required(body), body if fold.operator == "any" else opposite(body)]
    )
    return some(
        [whole, every([required(source), replace(fold, operator="any", operands=(source, TRUE, settles))])]
    )


def _fits(value: Expression, kind: Type) -> Expression:
    allowed = (kind.item or kind).values
    member = variable("member#", value.type.item) if value.type.item else value
    if not allowed or (kind.item and not value.type.item):
        return TRUE
    is_listed = some(test("==", member, constant(one, (kind.item or kind).required)) for one in allowed)
    return unless_none(value, for_all(member.name, value, is_listed) if kind.item else is_listed)


def _outcome(whole: Expression, facts: Facts, is_true: bool) -> Expression:
    plain, parts = whole if is_true else opposite(whole), whole.operands
    if facts.simple(required(whole)) == TRUE:
        return plain
    match whole.operator:
        case "not":
            return _outcome(parts[0], facts, not is_true)
        case "and" | "or":
            first, rest = parts[0], replace(whole, operands=parts[1:]) if parts[2:] else parts[1]
            goes_on = whole.operator == "and"
            passes = _outcome(first, facts, goes_on)
            later = _outcome(rest, facts.given(passes), is_true)
            if is_true == goes_on:
                return every([passes, later])
            return some([_outcome(first, facts, is_true), every([passes, later])])
        case "all" | "any":
            return every([required(parts[0]), _fold_outcome(whole, facts, is_true)])
    return every([required(whole), plain])


def _fold_outcome(fold: Expression, facts: Facts, is_true: bool) -> Expression:
    """One member can settle it. For the other outcome, every member must be defined."""
    source, condition, body = fold.operands
    inner = facts.within(fold.name, source)
    passes = outcome(condition, inner)
    wanted = outcome(body, inner.given(passes), is_true=is_true)
    if is_true == (fold.operator == "any"):
        return replace(fold, operator="any", operands=(source, passes, wanted))
    return every(
        [for_all(fold.name, source, required(condition)), for_all(fold.name, source, wanted, passes)]
    )
