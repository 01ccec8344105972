"""Put a response at the return that gives it, and a library's refusal under its cause."""

import re
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from unwind_analysis import ir
from unwind_analysis.detail.exchange import Part
from unwind_analysis.detail.statuses import statuses_of
from unwind_analysis.detail.symbols import Reply
from unwind_analysis.effects.python.reading import options_of
from unwind_analysis.evaluate.branches import contradicts
from unwind_analysis.evaluate.values import Conditions, Seq, Value, native_of
from unwind_analysis.exchanges.python.django.generic import IF_VALID
from unwind_analysis.flows.effect import Call, Effect
from unwind_analysis.flows.tracer import Tracer
from unwind_analysis.shapes.contract import UNKNOWN_STATUS
from unwind_analysis.shapes.steps import Step

_ONWARD = "next()"
_SENDER = re.compile(r"(Json|JSON|Http)?Response|jsonify")


class _Return(NamedTuple):
    """`statuses` are those that it is seen to state."""

    step: Step
    holder: list[Step]
    conditions: Conditions
    statuses: frozenset[str]


@dataclass(slots=True)
class _Returns:
    listed: list[_Return] = field(default_factory=list)


class Responses(Effect):
    name = "python-responses"
    title = "Responses in Python"
    covers = "The return that gives each status, through helpers and decorators"
    omits = "What a middleware changes in a response"

    def effect(self, call: Call) -> Step | None:
        """What follows a call of the view is for the requests that have not been let through."""
        tracer, callee = call.tracer, call.callee
        is_passed = isinstance(callee, Part) and callee.can_pass and not call.node.is_statement
        if is_passed and any(one.kind == "condition" for one in tracer.around[-1:]):
            tracer.add(Step("return", expression=_ONWARD))
        return None

    def returned(self, tracer: Tracer, node: ir.Jump, step: Step) -> None:
        exchange = self.vm.exchange
        if step.is_minor or exchange is None or any(one.kind == "call" for one in tracer.around):
            return
        if step.expression is None and [one.expression for one in tracer.current[-2:-1]] == [_ONWARD]:
            tracer.current.remove(step)
            return
        value = tracer.seen.get(id(node.value))
        each = [self._statuses(one) for one in options_of(value)]
        statuses = frozenset(status for listed in each for status in listed) if all(each) else frozenset()
        if statuses and (body := _body_in(node.value)):
            step.expression = tracer.spell(body)
        if exchange.is_in_handler:
            tracer.state_of(_Returns).listed.append(
                _Return(step, tracer.current, self.vm.conditions, statuses)
            )

    def responded(self, tracer: Tracer, reply: Reply) -> bool:
        exchange, now = self.vm.exchange, self.vm.conditions
        handler = next((one for one in reversed(tracer.steps) if one.kind == "handler"), None)
        if exchange is None or handler is None or self._is_running(handler):
            return False
        statuses, listed = statuses_of(reply.status), tracer.state_of(_Returns).listed
        is_invalid = any(one.wording == f"not {IF_VALID}" for one in now)
        if not exchange.is_in_handler:
            # FastAPI adds this one once all has run.
            return not tracer.around and _refuse_invalid(tracer.steps, statuses[0])
        for status in statuses:
            fitting = [
                (sum(held in now for held in one.conditions), order, one)
                for order, one in enumerate(listed)
                if (not one.statuses or status in one.statuses) and not contradicts(one.conditions, now)
            ]
            if is_invalid and _refuse_invalid(handler.steps, status):
                continue
            if fitting:
                _mark(max(fitting, key=lambda one: one[:2])[2], status)
            elif not any(one.step.status == status for one in listed):
                handler.steps.append(Step("respond", status=status, at=reply.at or handler.at))
        return True

    def finished(self, tracer: Tracer) -> None:
        # FastAPI reads a handler's own parameters in a link of that name.
        names = {one.name for one in tracer.steps if one.kind == "handler"}
        readers = [one for one in tracer.steps if one.kind == "middleware" and one.name in names]
        for reader in (one for one in readers if one.function is None):
            position = tracer.steps.index(reader)
            tracer.steps[position : position + 1] = reader.steps
        # It has also asked the project's error handler what an invalid request gets.
        tracer.steps[:] = [one for one in tracer.steps if one.kind != "call"]
        for step in [one for link in tracer.steps for one in link.walk()]:
            for steps in (step.steps, step.otherwise):
                _place_refusals(tracer, steps)

    def _is_running(self, handler: Step) -> bool:
        """A wrapper may still be running when its handler has returned."""
        function = handler.function
        return function is not None and any(one.node.at == function.at for one, _ in self.vm.running)

    def _statuses(self, value: Value) -> list[str]:
        made = native_of(value)
        status = made.items[1] if isinstance(made, Seq) and len(made.items) in (2, 3) else None
        if isinstance(made, Reply):
            status = self.vm.read(made, "status_code") or made.status
        return [one for one in statuses_of(status) if one != UNKNOWN_STATUS]


def _mark(returned: _Return, status: str) -> None:
    """One return may give several statuses."""
    step, holder = returned.step, returned.holder
    if step.kind == "return":
        step.kind, step.status = "respond", status
    elif step in holder and not any(one.status == status and one.kind == "respond" for one in holder):
        more = Step("respond", status=status, expression=step.expression, word=step.word, within=step.within)
        holder.insert(holder.index(step), more)


def _place_refusals(tracer: Tracer, steps: list[Step]) -> None:
    """A lookup throws only if it finds nothing, and a validation only if it fails."""
    for position, (cause, step) in enumerate(pairwise(list(steps)), 1):
        if step.kind != "throw" or step.at != cause.at:
            continue
        if cause.kind == "read":
            test = f"{tracer.spell.name_result(cause)} == null"
            steps[position] = Step("condition", expression=test, at=step.at, steps=[step])
        elif cause.kind == "validate":
            steps[position] = Step("catch", at=step.at, steps=[step])


def _refuse_invalid(steps: list[Step], status: str) -> bool:
    """Put a response after the last validation. Say whether there is one."""
    places = [n for n, one in enumerate(steps) if any(inner.kind == "validate" for inner in one.walk())]
    places = [n for n in places if steps[n].kind != "handler"]
    for position in places[-1:]:
        at = steps[position].at
        steps.insert(position + 1, Step("catch", at=at, steps=[Step("respond", status=status, at=at)]))
    return bool(places)


def _body_in(returned: ir.Node | None) -> ir.Node | None:
    """Return the `order` of `order, 201` and of `Response(order, status=201)`."""
    if isinstance(returned, ir.ListOf):
        return _body_in(returned.items[0]) or returned.items[0]
    if not isinstance(returned, ir.Call) or not _SENDER.fullmatch(ir.called_name(returned) or ""):
        return None
    return next((one for one in returned.arguments if not isinstance(one, ir.Pair)), None)
