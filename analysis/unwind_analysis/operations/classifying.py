"""Tell an accessor, a single CRUD shape, a sequence of recognised steps and custom logic apart."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from unwind_analysis.flows.spelling import QUOTED, UNKNOWN
from unwind_analysis.operations.routine import (
    LEAVING,
    is_familiar,
    is_housekeeping,
    is_routine_check,
    only_presents,
)
from unwind_analysis.shapes.steps import Step

Shape = Literal["accessor", "crud", "sequence", "custom"]

_CALLED = re.compile(r"([\w$?!]+)\(")
_ARITHMETIC = re.compile(r" (?:[-+*/%]|//) | if ")
_JUDGEMENT = re.compile(r" (?:[<>]=?|[=!]=|and|or|in) ")
_CONSTANT = re.compile(r'"|(?<![\w.\[])(?:[1-9]\d*|true|false|[A-Z\d]+(?:_[A-Z\d]+)+(?!\.| ==))\b')
_CALLER = re.compile(r"(?i)current_?user|\b(req|request|ctx)\.(user|auth)\b|session|principal")
_CALLER_PART = re.compile(r"(?i)(current_?user|principal)\.|\b(req|request|ctx)\.(user|auth)\b")
_OUTWARD = {"job": "queues a job", "event": "emits an event", "http": "calls another service"}
_MOST_QUOTED = 60


class Verdict(NamedTuple):
    """`reason` completes "It …". `crud` is the one read or write of a CRUD shape."""

    shape: Shape
    reason: str
    crud: Step | None = None

    @property
    def is_kept(self) -> bool:
        return self.shape in ("sequence", "custom")


class Classifier:
    def __init__(self) -> None:
        self._verdicts: dict[Step, Verdict] = {}

    def __call__(self, function: Step) -> Verdict:
        """Judge a handler or a call by the steps within it."""
        if function not in self._verdicts:
            self._verdicts[function] = self._judge(function)
        return self._verdicts[function]

    def own_steps(self, steps: Sequence[Step]) -> Iterator[Step]:
        """Yield the steps at any depth, but none that only presents, nor any within another operation."""
        for step in steps:
            if only_presents(step):
                continue
            yield step
            if not (step.function and self(step).is_kept):
                yield from self.own_steps([*step.steps, *step.otherwise])

    def _judge(self, function: Step) -> Verdict:
        if only_presents(function):
            return Verdict("accessor", "only converts data or writes a response")
        if function.ending:
            cause = {"cycle": "calls itself", "depth": "lies too deep to be followed"}
            return Verdict("custom", cause.get(function.ending, "is too long to be followed to its end"))
        steps = list(self.own_steps(function.steps))
        if reason := next(filter(None, _opaque(steps)), None):
            return Verdict("custom", reason)
        if reason := next(filter(None, map(self._beyond_crud, steps)), None):
            return Verdict("sequence", reason)
        reads, writes = ([one for one in steps if one.kind == kind] for kind in ("read", "write"))
        if len({one.entity for one in (*reads, *writes)}) > 1:
            return Verdict("sequence", "uses more than one entity")
        if len(writes) > 1:
            return Verdict("sequence", "writes more than once")
        if sole := next(iter((*writes, *reads)), None):
            verb = {"save": "saves"}.get(sole.action or "", f"{sole.action or 'read'}s")
            return Verdict("crud", f"only {verb} one entity", sole)
        return Verdict("accessor", "only passes values on")

    def _beyond_crud(self, step: Step) -> str | None:
        spoken = [step.expression or "", *step.values.values()]
        if step.kind in _OUTWARD:
            return _OUTWARD[step.kind]
        if step.function and self(step).is_kept:
            return f"calls the operation {step.name}"
        if step.kind == "loop":
            return f"goes through {quoted(step.expression)}"
        if step.kind == "condition" and not is_routine_check(step):
            return f"decides on {quoted(step.expression)}"
        if computed := next((one for one in spoken if _ARITHMETIC.search(QUOTED.sub('""', one))), None):
            return f"computes {quoted(computed)}"
        if step.kind in ("return", "compute") and _JUDGEMENT.search(QUOTED.sub('""', spoken[0])):
            return f"computes {quoted(spoken[0])}"
        if step.kind == "call" and (of_caller := next(filter(_CALLER_PART.search, spoken), None)):
            return f"acts on {quoted(of_caller)}"
        if step.kind == "read" and step.query.get("gives") == "other":
            return "reads with a query that does more than choose rows"
        is_field = step.kind == "compute" and "." in (step.result or "")
        if step.kind in ("read", "write") or is_field:
            fixed = (
                one for one in spoken if _CALLER.search(one) or _CONSTANT.search(_without_sql(step, one))
            )
            return next(
                (f"{'reads' if step.kind == 'read' else 'writes'} with {quoted(one)}" for one in fixed), None
            )
        return None


def _opaque(steps: list[Step]) -> Iterator[str | None]:
    """Yield what is not recognised. A call in an expression is, if it has a step of its own."""
    called = {name.lower() for step in steps for name in (step.name or "").split(".")}
    has_effect = any(
        step.kind in ("read", "write", "convert", "http", "validate", "config") for step in steps
    )
    for step in steps:
        if step.kind == "call" and step.ending in ("library", "unresolved"):
            if is_housekeeping(step.name or ""):
                continue
            lack = "resolved" if step.ending == "unresolved" else "modelled"
            yield f"calls {quoted(step.name)}, which is not {lack}"
        elif step.kind == "loop" and step.action == "while":
            yield f"loops while {quoted(step.expression)}"
        elif step.kind in ("read", "write") and step.entity is None:
            yield f"{step.kind}s an entity that is not known"
        elif step.kind in ("condition", "compute") or (step.kind in LEAVING and not has_effect):
            text = QUOTED.sub('""', step.expression or "")
            names = (
                name for name in _CALLED.findall(text) if not (name.lower() in called or is_familiar(name))
            )
            is_error = step.kind == "throw" or (step.status or "2")[0] in "45"
            if not (is_error or (step.kind == "condition" and is_routine_check(step))):
                yield next((f"uses {quoted(name)}, which is not modelled" for name in names), None)
                yield (
                    "has an expression that cannot be restated"
                    if re.search(rf"(?<!\w)\{UNKNOWN}", text)
                    else None
                )


def _without_sql(step: Step, text: str) -> str:
    """A query's own text is no constant of the business."""
    return (
        QUOTED.sub("", text)
        if step.kind != "compute" and re.search(r'"[^"]*(\?|\$\d|%s|:\w)', text)
        else text
    )


def quoted(text: str | None) -> str:
    text = text or UNKNOWN
    return f"`{text if len(text) <= _MOST_QUOTED else text[:_MOST_QUOTED] + '…'}`"
