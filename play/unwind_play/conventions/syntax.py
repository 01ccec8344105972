"""The expressions of steps. One that cannot be parsed has no convention."""

from unwind_model import step_syntax
from unwind_model.step_syntax import (
    SPREAD,
    Call,
    Literal,
    Member,
    Node,
    Operator,
    Pair,
    Word,
    has_call,
    last_name,
)
from unwind_play.conventions.refusal import NoConventionError, quoted

__all__ = [
    "SPREAD",
    "Call",
    "Literal",
    "Member",
    "Node",
    "Operator",
    "Pair",
    "Word",
    "has_call",
    "last_name",
    "parse",
]


def parse(text: str | None) -> Node:
    try:
        return step_syntax.parse(text)
    except ValueError:
        raise NoConventionError(f"the expression {quoted(text or '')} cannot be restated") from None
