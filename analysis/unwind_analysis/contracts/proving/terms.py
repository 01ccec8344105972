"""Symbolic values. A truth that is known stays a Python bool, as each of Z3's nodes is slow to make."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import z3

# A bool, or a formula.
Truth = Any
# A Z3 expression, a bool, or `Members`. It is None for the constant None.
Symbol = Any


class Term(NamedTuple):
    value: Symbol
    is_none: Truth = False
    is_defined: Truth = True

    @property
    def is_given(self) -> Truth:
        return both(self.is_defined, negated(self.is_none))

    @property
    def holds(self) -> Truth:
        return both(self.is_given, self.value)


@dataclass(eq=False)
class Members:
    """A set. Each member is among its `candidates`. With None it has any size, which `count` may give."""

    test: Callable[[Symbol], Truth]
    candidates: Sequence[Symbol] | None
    count: Callable[[], Symbol] | None = None
    _known: dict[int, tuple[Symbol, Truth]] = field(default_factory=dict)

    def contains(self, member: Symbol) -> Truth:
        if (key := identity(member)) not in self._known:
            self._known[key] = member, self.test(member)
        return self._known[key][1]

    @property
    def is_counted(self) -> bool:
        return self.candidates is not None or self.count is not None

    @cached_property
    def size(self) -> Symbol:
        """Of one that `is_counted`."""
        if self.candidates is None and self.count:
            return self.count()
        return sum((z3.If(is_in, 1, 0) for is_in, _ in self.entries()), z3.IntVal(0))

    def entries(self) -> Iterator[tuple[Truth, Symbol]]:
        """Yield each candidate, and whether it is a member that has not come before."""
        candidates = self.candidates or ()
        for position, member in enumerate(candidates):
            is_repeat = some(equal(member, one) for one in candidates[:position])
            yield both(self.contains(member), negated(is_repeat)), member


def listed(entries: Sequence[tuple[Truth, Symbol]]) -> Members:
    """Each value is a member if its truth says so."""
    values = united([one for _, one in entries], [])
    return Members(lambda member: some(both(is_in, equal(member, one)) for is_in, one in entries), values)


def united(first: Sequence[Symbol] | None, second: Sequence[Symbol] | None) -> list[Symbol] | None:
    return (
        None
        if first is None or second is None
        else list({identity(one): one for one in (*first, *second)}.values())
    )


def fixed(value: Any, *keys: Symbol) -> Any:
    """With `partial`, it is a function of keys that ignores them."""
    return value


def identity(symbol: Symbol) -> int:
    """It lasts only as long as the symbol does."""
    return -1 - symbol if isinstance(symbol, bool) else int(symbol.get_id())


def every(parts: Iterable[Truth]) -> Truth:
    return _joined(parts, True, z3.Z3_mk_and)


def some(parts: Iterable[Truth]) -> Truth:
    return _joined(parts, False, z3.Z3_mk_or)


def both(*parts: Truth) -> Truth:
    return every(parts)


def either(*parts: Truth) -> Truth:
    return some(parts)


def negated(truth: Truth) -> Truth:
    return (
        not truth
        if isinstance(truth, bool)
        else z3.BoolRef(z3.Z3_mk_not(truth.ctx_ref(), truth.ast), truth.ctx)
    )


def equal(first: Symbol, second: Symbol) -> Truth:
    if isinstance(first, bool) or isinstance(second, bool):
        known, other = (first, second) if isinstance(first, bool) else (second, first)
        return other if known else negated(other)
    return True if first.eq(second) else first == second


def chosen(test: Truth, first: Term, second: Term) -> Term:
    if isinstance(test, bool) or first is second:
        return first if test is True else second
    return Term(*(_chosen(test, *pair) for pair in zip(first, second, strict=True)))


def chosen_members(test: Truth, first: Members, second: Members) -> Members:
    def contains(member: Symbol) -> Truth:
        return _chosen(test, first.contains(member), second.contains(member))

    def count() -> Symbol:
        return z3.If(test, first.size, second.size)

    if first is second:
        return first
    candidates = united(first.candidates, second.candidates)
    return Members(contains, candidates, count if first.is_counted and second.is_counted else None)


def _chosen(test: Truth, first: Symbol, second: Symbol) -> Symbol:
    if first is second or first is None or second is None:
        return second if first is None else first
    if isinstance(first, Members):
        return chosen_members(test, first, second)
    if isinstance(first, bool) or isinstance(second, bool):
        return either(both(test, first), both(negated(test), second))
    return z3.If(test, first, second)


def _joined(parts: Iterable[Truth], unit: bool, make: Callable[..., Any]) -> Truth:
    """`z3.And` checks each operand's sort in Python, which would take most of a proof's time."""
    left = []
    for one in parts:
        if one is (not unit):
            return one
        if one is not unit:
            left.append(one)
    if len(left) < 2:
        return left[0] if left else unit
    context = left[0].ctx
    return z3.BoolRef(
        make(context.ref(), len(left), (z3.Ast * len(left))(*(one.ast for one in left))), context
    )
