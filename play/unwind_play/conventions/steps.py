"""Run steps on symbolic values. Each arm of a condition is followed to the end by itself."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from http import HTTPStatus
from typing import NamedTuple

from unwind_model.flows import Step
from unwind_model.step_syntax import Literal, Member, Operator, Pair, Word
from unwind_play import programs
from unwind_play.conventions import calling, outline
from unwind_play.conventions.branching import Block, branch
from unwind_play.conventions.columns import column_named
from unwind_play.conventions.evaluating import Evaluator
from unwind_play.conventions.presenting import presented
from unwind_play.conventions.reading import Done, not_found, read
from unwind_play.conventions.refusal import NoConventionError, quoted
from unwind_play.conventions.syntax import parse
from unwind_play.conventions.values import (
    Context,
    Fields,
    Part,
    Row,
    Rows,
    Scalar,
    State,
    Unknown,
    Value,
    constant,
)
from unwind_play.conventions.writing import write
from unwind_play.design.models import ANY
from unwind_play.design.names import SpecText

_MOST_STEPS = 200
_MOST_BRANCHES = 24
_MESSAGE_KEYS = ("message", "error", "detail")
_PHRASES = {str(one.value): one.phrase for one in HTTPStatus}


class _End(NamedTuple):
    """The end of a call's steps, with the names of its caller."""

    call: Step
    names: Mapping[str, Value]


Pending = tuple[Step | _End, ...]


class Runner:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._steps = self._branches = 0
        self.is_atomic = False
        self.fails_after_writing = False

    def run(self, pending: Pending, state: State) -> Block:
        block: Block = []
        while pending:
            self._steps += 1
            if self._steps > _MOST_STEPS or self._branches > _MOST_BRANCHES:
                raise NoConventionError("it has too many ways through it to write each one out")
            step, pending, values = pending[0], pending[1:], Evaluator(self._context, state)
            if isinstance(step, _End):
                state = _left(
                    state, step, Unknown(f"the Spec does not say what {quoted(step.call.name)} gives")
                )
            elif outline.is_idle(step):
                continue
            elif step.kind == "condition":
                return block + self._condition(step, pending, state)
            elif step.kind in ("respond", "throw"):
                return block + self._answer(values, step)
            elif step.kind == "return":
                value = calling.deferred(values, parse(step.expression or "null"))
                end = next((one for one in pending if isinstance(one, _End)), None)
                if end is None:
                    return [*block, self._result(values, value)]
                position = next(place for place, one in enumerate(pending) if one is end)
                pending, state = pending[position + 1 :], _left(state, end, value)
            elif step.kind == "call" and not outline.is_operation(step):
                pending = (*(step.steps or ()), _End(step, state.names), *pending)
                state = replace(state, names=self._entered(values, step))
            elif step.kind == "transaction" or outline.is_cascade(step):
                self.is_atomic |= any(one.kind == "write" or outline.is_operation(one) for one in step.walk())
                pending = (*(step.steps or ()), *pending)
            else:
                done, state = self._plain(values, step)
                block += done
                self.is_atomic |= state.writes > 1
        return [*block, self._result(Evaluator(self._context, state), constant(None))]

    def _plain(self, values: Evaluator, step: Step) -> Done:
        state = values.state
        match step.kind:
            case "read":
                return read(values, step)
            case "write":
                return write(values, step)
            case "call":
                call, local = calling.invocation(values, step), self._context.local(_wording(step.result))
                return [programs.Let(local, call)], calling.with_result(state, step, Scalar(local))
            case "compute":
                return self._compute(values, step)
            case "convert":
                options = {key: parse(text) for key, text in (step.values or {}).items()}
                converted = calling.or_unknown(
                    lambda: values.converted(values.value(parse(step.expression)), step.name or "?", options)
                )
                return [], state.naming(step.result, converted)
            case "validate":
                checked = values.value(parse(step.expression))
                if isinstance(checked, Part) or isinstance(getattr(checked, "code", None), programs.Input):
                    return [], state.naming(step.result, Fields({"success": constant(True), "data": checked}))
        about = step.expression or step.name
        verb = {"loop": "goes through", "validate": "validates"}.get(step.kind)
        raise NoConventionError(
            f"it {verb or 'runs'} {quoted(about or step.kind)}, for which there is no convention"
        )

    def _condition(self, step: Step, pending: Pending, state: State) -> Block:
        self._branches += 1
        return branch(
            self._context,
            state,
            parse(step.expression),
            lambda known: self.run((*(step.steps or ()), *pending), known),
            lambda known: self.run((*(step.otherwise or ()), *pending), known),
        )

    def _entered(self, values: Evaluator, step: Step) -> dict[str, Value]:
        """A call that had no effect may have lost its steps, and with them a change to what it was given."""
        given = calling.arguments_of(values, step)
        if not step.steps and any(isinstance(one, Row | Rows | Part | Fields) for one in given.values()):
            raise NoConventionError(f"it calls {quoted(step.name)}, whose steps are not in the Spec")
        return given

    def _compute(self, values: Evaluator, step: Step) -> Done:
        state, target, node = values.state, parse(step.result), parse(step.expression)
        value = calling.deferred(values, node)
        if isinstance(target, Word):
            if isinstance(value, Scalar) and isinstance(
                value.code, programs.Binary | programs.Builtin | programs.Choose
            ):
                local = self._context.local(target.name)
                return [programs.Let(local, value.code)], state.naming(
                    target.name, replace(value, code=local)
                )
            return [], state.naming(target.name, value)
        row = calling.deferred(values, target.owner) if isinstance(target, Member) else None
        if (
            isinstance(row, Row)
            and isinstance(target, Member)
            and (column := column_named(row.columns, target.name))
        ):
            return [], replace(state, assigned={**state.assigned, (row.local, column.field): value})
        raise NoConventionError(
            f"it sets {quoted(step.result)}, which is no column of a row that it has read"
        )

    def _answer(self, values: Evaluator, step: Step) -> Block:
        route, status, state = self._context.route, step.status or "", values.state
        if status in _PHRASES and int(status) >= HTTPStatus.BAD_REQUEST:
            self.fails_after_writing |= state.writes > 0
            return [programs.Fail(int(status), SpecText(_message(step) or _PHRASES[status]))]
        if step.kind == "throw":
            raise NoConventionError(
                f"it throws {quoted(step.name)}, and the Spec does not say with which status"
            )
        if route is None or not status.startswith("2") or status not in map(str, route.responses):
            raise NoConventionError(
                f"it answers with the status {quoted(status)}, which is none of its successes"
            )
        _check_written(state)
        declared, code = route.responses[int(status)], int(status)
        value = calling.deferred(values, parse(step.expression)) if step.expression else None
        if declared is None or (value is None and declared.shape == ANY and state.writes):
            return [programs.Respond(code)]
        if value is None or declared.encoding != "json":
            raise NoConventionError("the Spec does not say what JSON it answers with")
        value = state.current(value)
        if not (isinstance(value, Row) and value.may_be_null):
            return [programs.Respond(code, presented(values, value, declared.shape))]
        null = programs.Respond(code, programs.Constant(None))
        lacking = programs.If(
            programs.IsNull(value.local), (null if declared.shape.is_nullable else not_found(value.table),)
        )
        known = Evaluator(self._context, state.knowing(value.local))
        return [lacking, programs.Respond(code, presented(known, value, declared.shape))]

    def _result(self, values: Evaluator, value: Value) -> programs.Return:
        if self._context.route:
            raise NoConventionError("its steps do not end in a response")
        _check_written(values.state)
        value = values.state.current(value)
        if isinstance(value, Scalar):
            return programs.Return(None if value == constant(None) else value.code)
        return programs.Return(presented(values, value, ANY))


def _left(state: State, end: _End, value: Value) -> State:
    return calling.with_result(replace(state, names=end.names), end.call, value)


def _wording(result: str | None) -> str:
    return result if result and not result.startswith("$") else "result"


def _check_written(state: State) -> None:
    if key := next(iter(state.assigned), None):
        raise NoConventionError(f"it sets {quoted(key[1])}, and no step writes that")


def _message(step: Step) -> str | None:
    """An error's own words are kept where they are fixed. Its other parts give way to the kit's envelope."""
    try:
        node = parse(step.expression)
    except NoConventionError:
        return None
    entries: Sequence[object] = node.operands if isinstance(node, Operator) else ()
    texts = [node, *(one.value for one in entries if isinstance(one, Pair) and one.key in _MESSAGE_KEYS)]
    return next((one.value for one in texts if isinstance(one, Literal) and isinstance(one.value, str)), None)
