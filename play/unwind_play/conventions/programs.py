"""Find the steps of a hole, and make a program of them."""

import keyword
from collections.abc import Mapping, Sequence
from functools import partial
from http import HTTPStatus
from typing import Any

from pydantic import TypeAdapter, ValidationError

from unwind_analysis.contracts.presence import is_contract
from unwind_model.flows import Step
from unwind_model.spec import Endpoint
from unwind_play import programs
from unwind_play.conventions.calling import or_unknown
from unwind_play.conventions.evaluating import Evaluator
from unwind_play.conventions.outline import check_outline, check_shown, is_operation
from unwind_play.conventions.pruning import pruned
from unwind_play.conventions.refusal import NoConventionError, quoted
from unwind_play.conventions.shapes import Basis, implied_steps
from unwind_play.conventions.steps import Runner
from unwind_play.conventions.syntax import parse
from unwind_play.conventions.values import Context, Scalar, State, Value, input_of
from unwind_play.design.building import parameters_of
from unwind_play.design.names import Namespace, SpecText
from unwind_play.design.nodes import Design, Gap, Operation, Route
from unwind_play.design.selecting import contract_of

__all__ = ["NoConventionError", "program_for"]

_STEPS = TypeAdapter(list[Step])
# No local may have a name that either stack, or its generated code, has a use for.
_KEYWORDS = """arguments await body caller case catch const convert db default delete do enum eval export
extends false function instanceof interface let models new null package params private public query
services static super switch this throw true typeof undefined var void"""
_RESERVED = frozenset({*_KEYWORDS.split(), *keyword.kwlist})
_OTHER_GAPS = {
    "auth": "how a caller proves who they are is not in the Spec",
    "type": "the Spec does not know this type",
}


def program_for(gap: Gap, design: Design) -> programs.Program:
    """Raise NoConventionError unless all that the Spec says the hole does can be restated."""
    if route := next((one for one in design.routes if one.gap.id == gap.id), None):
        return _handler(route, design)
    if operation := next((one for one in design.operations if one.gap.id == gap.id), None):
        return _operation(operation, design)
    raise NoConventionError(_OTHER_GAPS.get(gap.kind, "its id is that of no endpoint and no operation"))


def _handler(route: Route, design: Design) -> programs.Program:
    endpoint, handling = route.endpoint, route.endpoint.handling
    if contract_of(endpoint):
        from unwind_play.contracts.handlers import handler_of

        program, reason = handler_of(route, design)
        if reason:
            raise NoConventionError(reason)
        return program
    own = [one for one in design.spec.operations if one["id"] in route.ids]
    if len(route.ids) - len(own) > 1:
        raise NoConventionError("several handlers have its address; give all but one the priority DONT")
    if own or (handling and handling.steps):
        check_shown(handling and handling.unshown)
        steps = _operation_steps(own[0]) if own else _steps(handling and handling.steps)
        context = Context(design, route, _source(steps), Namespace("value", _RESERVED))
        basis: Basis = "crud" if handling and handling.kind == "crud" else "steps"
        return _program(context, steps, _bindings(context, route), basis)
    if handling and handling.operation:
        raise NoConventionError(f"its handler {quoted(handling.operation)} is not this endpoint's alone")
    if _is_scanned(endpoint):
        raise NoConventionError(
            "the Spec has no steps of its handler; write it again with `unwind spec -o FILE`"
        )
    if route.gap.doc or (endpoint.model_extra or {}).get("rule") or (handling and handling.kind != "crud"):
        raise NoConventionError("the Spec says more of it than its address does, and has no `steps` for that")
    context = Context(design, route, None, Namespace("value", _RESERVED))
    steps, basis = implied_steps(context, route)
    return _program(context, steps, {}, basis)


def _operation(operation: Operation, design: Design) -> programs.Program:
    if is_contract(operation.data):
        raise NoConventionError("it has a contract, and only one with an endpoint is generated")
    if operation.data.get("endpoints"):
        raise NoConventionError("it answers several endpoints, each in its own way")
    steps = _operation_steps(operation.data)
    context = Context(design, None, _source(steps), Namespace("value", _RESERVED))
    names: dict[str, Value] = {}
    for text, name in zip(parameters_of(operation.data), operation.parameters, strict=True):
        context.names.add(name.snake)
        names[text] = Scalar(programs.Local(name))
    return _program(context, steps, names, "steps")


def _program(
    context: Context, steps: Sequence[Step], names: Mapping[str, Value], basis: Basis
) -> programs.Program:
    check_outline(steps)
    runner = Runner(context)
    statements = pruned(runner.run(tuple(steps), State(names)))
    every = [one for step in steps for one in step.walk()]
    # A session in Python keeps its writes together with those of the operations that it is passed to.
    is_shared = (
        context.is_python and any(map(is_operation, every)) and any(one.kind == "write" for one in every)
    )
    is_atomic = runner.is_atomic or is_shared
    if runner.fails_after_writing and (is_atomic or not context.has_undefined):
        raise NoConventionError(
            "it may fail after a write, and the Spec does not say whether that write is kept"
        )
    return programs.Program((*map(_caller_check, context.caller_keys), *statements), basis, is_atomic)


def _caller_check(key: SpecText) -> programs.If:
    """A check against something that the guard has left out must not pass by accident."""
    refusal = programs.Fail(HTTPStatus.UNAUTHORIZED.value, SpecText(f"The caller's {key} is not known"))
    return programs.If(programs.IsNull(programs.Caller(key)), (refusal,))


def _operation_steps(operation: Mapping[str, Any]) -> list[Step]:
    if operation.get("kind") == "custom":
        reason = str(operation.get("reason") or "").removeprefix("It ").removesuffix(".")
        raise NoConventionError(f"it is custom logic{f': it {reason}' * reason.isprintable() * bool(reason)}")
    if not operation.get("steps"):
        raise NoConventionError("its operation has no `steps`")
    check_shown(operation.get("unshown"))
    return _steps(operation["steps"])


def _steps(data: object) -> list[Step]:
    try:
        return _STEPS.validate_python(data)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, ("steps", *first["loc"])))
        raise NoConventionError(f"its {quoted(place)} cannot be read: {first['msg']}") from error


def _source(steps: Sequence[Step]) -> str | None:
    return next((one.file for step in steps for one in step.walk() if one.file), None)


def _is_scanned(endpoint: Endpoint) -> bool:
    return any(one.extractor for one in endpoint.provenance)


def _bindings(context: Context, route: Route) -> dict[str, Value]:
    """Flask and Django pass a path's parameters by their names."""
    stated = route.endpoint.handling and route.endpoint.handling.bindings
    if not stated:
        own = route.parameters.get("path", ()) if context.is_python else ()
        return {one.key: input_of("path", one) for one in own}
    values = Evaluator(context, State())
    return {name: or_unknown(partial(_bound, values, text)) for name, text in stated.items()}


def _bound(values: Evaluator, text: str) -> Value:
    return values.value(parse(text))
