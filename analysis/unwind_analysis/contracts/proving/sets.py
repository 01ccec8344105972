"""Join symbolic sets, and keep track of how many members they have."""

from collections.abc import Callable

from unwind_analysis.contracts.proving.terms import Members, Symbol, both, either, negated, united


def union(first: Members, second: Members) -> Members:
    few, many = (first, second) if second.candidates is None else (second, first)
    return Members(
        lambda one: either(first.contains(one), second.contains(one)),
        united(first.candidates, second.candidates),
        _resized(many, difference(few, many), 1),
    )


def intersection(first: Members, second: Members) -> Members:
    return Members(lambda one: both(first.contains(one), second.contains(one)), first.candidates)


def difference(first: Members, second: Members) -> Members:
    return Members(
        lambda one: both(first.contains(one), negated(second.contains(one))),
        first.candidates,
        _resized(first, intersection(second, first), -1),
    )


def _resized(whole: Members, few: Members, sign: int) -> Callable[[], Symbol] | None:
    if few.candidates is None or not whole.is_counted:
        return None
    return lambda: whole.size + sign * few.size
