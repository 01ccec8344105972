"""An endpoint's steps with those of the operations that it calls, and what their arrangement shows."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from unwind_analysis.operations.routine import is_housekeeping
from unwind_model.flows import Step
from unwind_model.spec import Endpoint

_IDLE = re.compile(
    r"(?i)(^|\.)(commit|flush|rollback|set_?header|(set_?|clear_?|delete_?)?cookie|status|type)$"
)
_UNFOLLOWED = ("unresolved", "cycle", "depth", "budget")


class Outlines:
    """Each operation is read once, and all its callers share its steps."""

    def __init__(self, operations: Iterable[Mapping[str, Any]]) -> None:
        self._operations = {one["id"]: one for one in operations}
        self._steps: dict[str, list[Step] | None] = {}

    def of_handler(self, endpoint: Endpoint) -> Step:
        """Return a call of it, which gives its parameters their parts of the request."""
        handling, name = endpoint.handling, endpoint.handler.name if endpoint.handler else None
        if handling is None:
            return Step(kind="call", name=name, ending="unresolved")
        own = Step(kind="call", steps=self._read(handling.steps), unshown=handling.unshown)
        call = self._of_operation(handling.operation) if handling.operation else own
        return call.model_copy(update={"name": name, "values": handling.bindings, "result": "$answer"})

    def _of_operation(self, identity: str) -> Step:
        """Return a call of it."""
        if identity not in self._steps:
            self._steps[identity] = None
            self._steps[identity] = self._read(self._operations.get(identity, {}).get("steps"))
        own, steps = self._operations.get(identity, {}), self._steps[identity]
        ending = "cycle" if steps is None else None if own else "unresolved"
        return Step.model_construct(kind="call", steps=steps, unshown=own.get("unshown"), ending=ending)

    def _read(self, steps: Any) -> list[Step]:
        return list(map(self._step, steps or ()))

    def _step(self, data: Mapping[str, Any]) -> Step:
        parts: dict[str, Any] = {key: self._read(data[key]) for key in ("steps", "otherwise") if key in data}
        if data["kind"] == "call" and data.get("target", "").startswith("operation:"):
            called = self._of_operation(data["target"])
            parts = {"steps": called.steps, "unshown": called.unshown, "ending": called.ending}
        return Step.model_validate({**data, **parts})


def walk(steps: Iterable[Step] | None) -> Iterator[Step]:
    """Yield each step once, however many calls lead to it."""
    pending, seen = [*(steps or ())][::-1], set()
    while pending:
        if id(step := pending.pop()) not in seen:
            seen.add(id(step))
            yield step
            pending += [*(step.steps or ()), *(step.otherwise or ())][::-1]


def unconditional(steps: Sequence[Step] | None, depth: int = 8) -> Iterator[Step]:
    for step in steps or ():
        yield step
        if step.kind in ("call", "transaction") and depth:
            yield from unconditional(step.steps, depth - 1)


def has_kind(steps: Iterable[Step] | None, *kinds: str) -> bool:
    return any(one.kind in kinds for one in walk(steps))


def is_unfollowed(step: Step) -> bool:
    return step.ending in _UNFOLLOWED and not is_housekeeping(step.name or "")


def is_idle(called: str) -> bool:
    name = re.sub(r"\([^()]*\)$", "", called)
    return is_housekeeping(name) or _IDLE.search(name) is not None


def is_refusal(step: Step) -> bool:
    return step.kind == "throw" or (step.kind == "respond" and (step.status or "")[:1] in ("4", "5"))


def gives_a_row(read: Step) -> bool:
    """Without a `query`, Go's result may be an error and JavaScript's a list."""
    if read.query:
        return read.query.get("gives") in ("one", "required")
    return not read.action and (read.file or "").endswith((".py", ".rb", ".java"))


def gives_up(catch: Step) -> bool:
    last = (catch.steps or [catch])[-1]
    return (is_refusal(last) or last.kind == "respond") and not has_kind(catch.steps, "write")
