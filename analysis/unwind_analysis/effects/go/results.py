"""Go's several results and its errors, as other languages would have them.

Returning a new error is a throw, dealing with one is a catch, and passing one on is nothing at all.
"""

import re
from dataclasses import dataclass, field

from unwind_analysis import ir
from unwind_analysis.detail.inputs import Input
from unwind_analysis.detail.symbols import unknown
from unwind_analysis.effects.values import library_in
from unwind_analysis.evaluate.values import Library, Unknown
from unwind_analysis.flows.effect import Effect
from unwind_analysis.flows.syntax import branch_at, nodes_in
from unwind_analysis.flows.tidying import has_effect
from unwind_analysis.flows.tracer import Tracer
from unwind_analysis.languages.go.names import BASIC, TUPLE, TYPE
from unwind_analysis.routing.recorder import alternatives
from unwind_analysis.shapes.steps import Step
from unwind_analysis.typings.go import errors

_ERROR = ir.Operator(BASIC, (ir.Literal("error"),))
_HANDLERS = ("Handler", "HandlerFunc")
_ERROR_VARIABLE = re.compile(r"e|err(or|\d|[A-Z]\w*)?|[a-z]\w*Err(or)?")


@dataclass
class _Notes:
    """`whole` is the expression whose results are being assigned, and `raised` names each return's error."""

    whole: ir.Node | None = None
    raised: dict[Step, str | None] = field(default_factory=dict)
    passing_on: set[Step] = field(default_factory=set)


class GoResults(Effect):
    name = "go-errors"
    title = "Go's errors"
    covers = "A new error is a throw, a test of one is a catch, and code that only passes one on is left out"
    omits = "`panic`, `recover` and `defer`; the status that a returned error leads to further up"

    def binds(self, tracer: Tracer, node: ir.Assign) -> bool:
        match node:
            case ir.Assign(ir.Name("<results>"), whole):
                tracer.state_of(_Notes).whole = whole
            case ir.Assign(target, ir.Operator("result", (_, ir.Literal(int() as position)))):
                self._bind_result(tracer, target, position)
            case ir.Assign(target, value) if _is_unwanted(target):
                _note_for_effect(tracer, value)
            case ir.Assign(ir.Name(name), ir.Operator("copy", (ir.Name(copied),))):
                return name == copied
            case ir.Assign(_, ir.Operator("lend") | ir.Cast(ir.Operator("zero") | ir.ListOf(()))):
                pass
            case ir.Assign(ir.Name(), value):
                # A query's rows are in the variable that it was given, and what it returns is its outcome.
                source = tracer.spell.steps.get(id(value))
                return bool(source and source.kind == "read" and source.result)
            case _:
                return False
        return True

    def returned(self, tracer: Tracer, node: ir.Jump, step: Step) -> None:
        at = self.vm.running[-1][0].node
        body = self.vm.sources.body(at.at.path, at.body) or ir.Body(())
        declared = body.full_type
        if isinstance(declared, ir.Member) and declared.name in _HANDLERS:
            # Middleware hands back what is about to run.
            step.is_minor = True
        types = declared.operands if isinstance(declared, ir.Operator) and declared.operator == TUPLE else ()
        if node.value is None or not _is_error_type(types[-1] if types else declared):
            return
        match node.value:
            case ir.Operator("fail", (inner,)):
                value = inner
            case _:
                value = node.value
        if types and not isinstance(value, ir.ListOf):
            return
        *results, error = value.items if isinstance(value, ir.ListOf) else (value,)
        notes, shown = tracer.state_of(_Notes), results[0] if len(results) == 1 else ir.ListOf(tuple(results))
        step.expression = tracer.spell(shown) if results else None
        if any(map(_is_error_variable, nodes_in((error,)))):
            notes.passing_on.add(step)
        elif all(errors.is_failure(one) for _, one in alternatives(tracer.seen.get(id(error)) or unknown())):
            if sum(isinstance(one, ir.Jump) for one in nodes_in(body.statements)) > 1:
                notes.raised[step] = _name_of(error)
            else:
                # With one way out, it is there to make an error, and has not failed.
                step.is_minor = True
        else:
            _note_for_effect(tracer, error, before=step)

    def finished(self, tracer: Tracer) -> None:
        tracer.steps[:] = self._restated(tracer, tracer.steps, has_failed=False)

    def _bind_result(self, tracer: Tracer, target: ir.Node, position: int) -> None:
        whole = tracer.state_of(_Notes).whole
        if whole is None or _is_unwanted(target):
            if whole and not position:
                _note_for_effect(tracer, whole)
            return
        match whole:
            case ir.ListOf(items) if position < len(items):
                part = items[position]
            case ir.Operator("look up", (owner, key)) if position:
                part = ir.Operator("in", (key, owner))
            case ir.Operator("assert", operands) if position:
                part = ir.Operator("is", operands)
            case _:
                part = ir.Index(whole, ir.Literal(position)) if position else whole
        tracer.assigned(ir.Assign(target, part), tracer.seen.get(id(part)) or unknown())

    def _restated(self, tracer: Tracer, steps: list[Step], *, has_failed: bool) -> list[Step]:
        notes, kept = tracer.state_of(_Notes), []
        answering = {one.at for one in steps if one.kind == "respond"}
        for step in steps:
            if step.kind == "call" and step.at in answering and not has_effect(step):
                continue
            arms = _arms_by_error(tracer, step)
            if arms is not None:
                handling = self._restated(tracer, arms[0], has_failed=True)
                handling = [one for one in handling if one.kind in ("condition", "return") or has_effect(one)]
                if any(has_effect(one) or one.expression for one in handling):
                    kept.append(Step("catch", at=step.at, within=step.within, steps=handling))
                kept += self._restated(tracer, arms[1], has_failed=has_failed)
                continue
            if step.kind == "return" and step in notes.raised:
                step.kind, step.name, step.expression, step.is_minor = (
                    "throw",
                    notes.raised[step],
                    None,
                    False,
                )
            elif step.kind == "return" and has_failed and step in notes.passing_on:
                continue
            is_within = has_failed and step.function is None
            step.steps = self._restated(tracer, step.steps, has_failed=is_within)
            step.otherwise = self._restated(tracer, step.otherwise, has_failed=is_within)
            kept.append(step)
        return kept


def _arms_by_error(tracer: Tracer, step: Step) -> tuple[list[Step], list[Step]] | None:
    """Where a step tests for an error, return what follows a failure and what follows a success."""
    branch = branch_at(tracer.vm, step.at) if step.kind == "condition" and step.at else None
    test = branch.test if isinstance(branch, ir.If) else None
    arms = step.otherwise, step.steps
    while isinstance(test, ir.Operator) and test.operator == "not":
        test, arms = test.operands[0], (arms[1], arms[0])
    match test:
        case ir.Operator("succeeded", _):
            return arms
        case ir.Operator("==", (tested, ir.Literal(None))) if _is_error_variable(tested):
            return arms
    return None


def _note_for_effect(tracer: Tracer, node: ir.Node, before: Step | None = None) -> None:
    """A call of which only the error is kept is there for what it does."""
    if not isinstance(node, ir.Call) or id(node) in tracer.spell.steps:
        return
    callee = tracer.seen.get(id(node.callee))
    library = library_in(callee)
    is_making = library is not None and library.path in errors.FUNCTIONS
    if isinstance(callee, Library | Unknown) and not isinstance(callee, Input) and not is_making:
        if any(one.at == node.at for one in tracer.current):
            return
        step = Step("call", ir.label(node.callee), expression=tracer.spell(node), at=node.at)
        step.ending = "library" if library else "unresolved"
        tracer.add(step)
        if before:
            tracer.current[-2:] = step, before


def _is_unwanted(target: ir.Node) -> bool:
    return _is_error_variable(target) or (isinstance(target, ir.Name) and target.name == "_")


def _is_error_variable(node: ir.Node) -> bool:
    return isinstance(node, ir.Name) and _ERROR_VARIABLE.fullmatch(node.name) is not None


def _is_error_type(written: ir.Node | None) -> bool:
    inner = written.operands[-1] if isinstance(written, ir.Operator) else written
    return written == _ERROR or (isinstance(inner, ir.Name | ir.Member) and inner.name.endswith("Error"))


def _name_of(error: ir.Node) -> str | None:
    """One that has no name of its own goes by its message."""
    match error:
        case ir.Call(ir.Member(_, "New" | "Errorf"), (ir.Literal(str() as message), *_)):
            return message
        case ir.Call(ir.Name(name) | ir.Member(_, name)) | ir.Name(name) | ir.Member(_, name):
            return name.removeprefix(TYPE)
    return None
