"""The status and the message with which each `requires` refuses."""

from typing import NamedTuple

from unwind_analysis.contracts.expressions import INPUT, NOW
from unwind_analysis.contracts.nodes import Clause, Operation

MISSING, CONFLICT, INVALID = 404, 409, 422


class Refusal(NamedTuple):
    clause: Clause
    status: int
    message: str


def refusals_of(operation: Operation, invalid: int = INVALID) -> tuple[Refusal, ...]:
    """That no row was made in the future is for proofs to assume, and no request is refused for it."""
    return tuple(
        Refusal(one, one.status or _status(one, invalid), one.message or _message(one))
        for one in operation.requires
        if one.implied != "clock"
    )


def _status(clause: Clause, invalid: int) -> int:
    if clause.implied == "reference":
        return MISSING
    rule = clause.expression
    if rule is None or rule.entities():
        return CONFLICT
    bound = {one.name for one in rule.walk() if one.operator != "variable"}
    is_about_inputs = all(one.startswith(INPUT) or one == NOW for one in rule.variables() - bound)
    return invalid if is_about_inputs else CONFLICT


def _message(clause: Clause) -> str:
    if clause.implied == "reference":
        name, _, entity = clause.text.rsplit(" ", 2)
        return f"{name} names no {entity}"
    return f"This requires {' '.join(clause.text.split())}"
