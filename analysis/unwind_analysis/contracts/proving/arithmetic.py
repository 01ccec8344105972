"""Python's arithmetic in Z3's terms. Z3 divides so that a remainder is never negative."""

import operator
from collections.abc import Callable

import z3

from unwind_analysis.contracts.proving.terms import Symbol

DIVISIONS = ("/", "//", "%")


def _real(number: Symbol) -> Symbol:
    return z3.ToReal(number) if z3.is_int(number) else number


def _floor_divided(left: Symbol, right: Symbol) -> Symbol:
    if z3.is_int(left) and z3.is_int(right):
        return z3.If(right > 0, left / right, -left / -right)
    return z3.ToInt(_real(left) / _real(right))


def _remainder(left: Symbol, right: Symbol) -> Symbol:
    if z3.is_int(left) and z3.is_int(right):
        return z3.If(right > 0, left % right, -(-left % -right))
    return left - right * _floor_divided(left, right)


ARITHMETIC: dict[str, Callable[..., Symbol]] = {
    "<": operator.lt,
    "<=": operator.le,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda left, right: _real(left) / _real(right),
    "//": _floor_divided,
    "%": _remainder,
    "abs": z3.Abs,
    "min": lambda left, right: z3.If(right < left, right, left),
    "max": lambda left, right: z3.If(left < right, right, left),
}
