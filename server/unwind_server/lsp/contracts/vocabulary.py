"""The signature and the summary of each function that a clause can call."""

from typing import NamedTuple

from unwind_analysis.contracts.names import Predicate
from unwind_analysis.contracts.operators import FUNCTIONS, METHODS


class Word(NamedTuple):
    signature: str
    summary: str


FUNCTION_WORDS = {
    "old": Word("old(value)", "The value before the operation."),
    "all": Word("all(test for row in rows)", "Whether the test is true of each."),
    "any": Word("any(test for row in rows)", "Whether the test is true of at least one."),
    "sum": Word("sum(number for row in rows)", "The total, which is 0 if there are none."),
    "set": Word("set()", "The empty set. With `… for …`, the set of those values."),
    **{name: Word(f"{name}({', '.join(one.parameters)})", one.summary) for name, one in FUNCTIONS.items()},
}
METHOD_WORDS = {
    name: Word(f"{one.parameters[0]}.{name}({', '.join(one.parameters[1:])})", one.summary)
    for name, one in METHODS.items()
}


def signature_of(predicate: Predicate) -> str:
    listed = ", ".join(f"{name}: {kind}" for name, kind in predicate.parameters.items())
    return predicate.name + f"({listed})" * bool(listed)
