"""The expressions of steps. One that cannot be parsed has no convention."""

from unwind_model import step_syntax
from unwind_model.step_syntax import Node
from unwind_play.conventions.refusal import NoConventionError, quoted


def parse(text: str | None) -> Node:
    try:
        return step_syntax.parse(text)
    except ValueError:
        raise NoConventionError(f"the expression {quoted(text or '')} cannot be restated") from None
