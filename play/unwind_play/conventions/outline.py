"""Judge steps by their arrangement alone, before they are run."""

import re
from collections.abc import Sequence

from unwind_model.flows import EFFECTS, Step
from unwind_play.conventions.refusal import NoConventionError, quoted

_HOUSEKEEPING = re.compile(
    r"(?i)(.*\.)?((log|logger|logging|console)\.\w+|print|(session|db)\.(refresh|close|commit|flush))"
)
_OUTWARD = {"job": "queues the job", "event": "emits the event", "http": "calls the service at"}


def check_outline(steps: Sequence[Step], *, is_conditional: bool = False) -> None:
    for position, step in enumerate(steps):
        later = [one for rest in steps[position + 1 :] if rest.kind != "catch" for one in rest.walk()]
        check_shown(step.unshown)
        if step.kind == "catch" and not is_idle(step):
            raise NoConventionError("it handles a failure in its own way")
        if step.kind in _OUTWARD:
            raise NoConventionError(f"it {_OUTWARD[step.kind]} {quoted(step.name or step.expression)}")
        if step.ending and not is_idle(step):
            raise NoConventionError(f"it calls {quoted(step.name)}, whose steps are not in the Spec")
        if step.kind in ("throw", "convert") and any(one.kind in EFFECTS for one in [*step.walk()][1:]):
            raise NoConventionError(f"it does more on the way to {quoted(step.name)} than a convention would")
        if _answers(step) and any(one.kind in EFFECTS or is_operation(one) for one in later):
            raise NoConventionError("it goes on after it has answered")
        is_field = step.kind == "compute" and "." in (step.result or "")
        if is_field and is_conditional and all(one.kind != "write" for one in later):
            raise NoConventionError(f"it sets {quoted(step.result)} for some requests only")
        for arm in (step.steps, step.otherwise):
            check_outline(arm or (), is_conditional=step.kind == "condition")


def check_shown(unshown: object) -> None:
    if isinstance(unshown, list) and unshown:
        raise NoConventionError(f"it also does {quoted(str(unshown[0]))}, which no step shows")


def is_operation(step: Step) -> bool:
    return step.kind == "call" and (step.target or "").startswith("operation:")


def is_idle(step: Step) -> bool:
    """Say whether a rebuild does the same without this step."""
    inner = [*step.walk()][1:]
    match step.kind:
        case "call":
            return step.ending == "library" and bool(_HOUSEKEEPING.fullmatch(step.name or ""))
        case "loop":
            return bool(inner) and all(one.kind == "convert" for one in inner)
        case "catch":
            # A kit answers with 500 by itself.
            failures = (one for one in inner if one.kind in ("throw", "respond"))
            return len(inner) == sum(map(is_idle, inner)) + sum(one.status == "500" for one in failures)
    return step.kind == "config"


def is_cascade(step: Step) -> bool:
    """An ORM deletes a row's dependants one by one, and the filter of that step chooses them all."""
    deletes = (one.action == "delete" and "== key(" in (one.expression or "") for one in step.steps or ())
    return step.kind == "loop" and step.result is None and bool(step.steps) and all(deletes)


def _answers(step: Step) -> bool:
    is_plain = step.kind in ("call", "transaction")
    return step.kind == "respond" or (is_plain and any(map(_answers, step.steps or ())))
