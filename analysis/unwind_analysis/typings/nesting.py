"""A generic that gives itself a larger argument stands for endlessly many types."""

from unwind_analysis.evaluate.values import Applied, Value
from unwind_analysis.limits import MAX_GENERIC_DEPTH


def is_overgrown(declared: Value, room: int = MAX_GENERIC_DEPTH) -> bool:
    if not isinstance(declared, Applied):
        return False
    return not room or any(is_overgrown(one, room - 1) for one in declared.arguments)
