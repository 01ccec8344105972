"""Find the relationships that the code has seen to be empty, as in `if not team.members: delete(team)`."""

from collections.abc import Iterator

from unwind_analysis import ir
from unwind_analysis.effects.python.reading import own_method
from unwind_analysis.evaluate.values import Class
from unwind_analysis.flows.syntax import branch_at
from unwind_analysis.flows.tracer import Tracer

_COUNTERS = ("count", "all", "first")
_MOST_METHODS = 3


def empty_relationships(tracer: Tracer, cls: Class, row: str | None) -> set[str]:
    """`row` is what the code calls an instance of the class. Only the current function's tests count."""
    here = tracer.vm.call_stack[-1].at[:2]
    facts = [(one.at, one.holds) for one in tracer.vm.conditions]
    # A test that leads to a throw is no condition of what follows it.
    refusals = (one for one in tracer.current if one.kind == "condition" and one.steps)
    facts += [(one.at, False) for one in refusals if one.steps[-1].kind == "throw"]
    branches = ((branch_at(tracer.vm, at), holds) for at, holds in facts if at and at[:2] == here)
    tests = ((one.test, holds) for one, holds in branches if isinstance(one, ir.If))
    return {name for test, holds in tests for name in _empty(tracer, cls, row, test, holds, _MOST_METHODS)}


def _empty(
    tracer: Tracer, cls: Class, row: str | None, test: ir.Node, holds: bool, depth: int
) -> Iterator[str]:
    def follows(inner: ir.Node, holds: bool) -> Iterator[str]:
        return _empty(tracer, cls, row, inner, holds, depth)

    match test:
        case ir.Operator("not" | "==", (inner,) | (inner, ir.Literal(0))):
            yield from follows(inner, not holds)
        case ir.Operator(">", (inner, ir.Literal(0))) | ir.Call(ir.Name("len" | "bool"), (inner,)):
            yield from follows(inner, holds)
        case ir.Logical(word, left, right) if holds == (word == "and"):
            yield from (*follows(left, holds), *follows(right, holds))
        case ir.Call(ir.Member(ir.Member() as inner, name), ()) if name in _COUNTERS:
            yield from follows(inner, holds)
        case ir.Member(owner, name) | ir.Call(ir.Member(owner, name), ()) if row and ir.label(owner) == row:
            method = own_method(tracer.vm.session, cls, name)
            if method is None and not holds:
                yield name
            body = tracer.vm.enter(method.node.at.path, method.node.body) if method and depth else None
            match [one for one in (body.statements if body else ()) if not isinstance(one, ir.Assign)]:
                case [ir.Jump(ir.Exit.RETURN, ir.Node() as returned)]:
                    yield from _empty(tracer, cls, "self", returned, holds, depth - 1)
