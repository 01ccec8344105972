"""Find a definition's edges.

A function is run once, with its calls followed only where their results are needed. Each call that this does
not reach, and each of a module or a class, is then tried on its own in a sketch of its scope.
"""

from functools import partial

from unwind_analysis import ir
from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.session import Session
from unwind_analysis.evaluate.values import Class, Library, Scope, innermost_function
from unwind_analysis.flows.exchange import TracedExchange
from unwind_analysis.flows.tracing import trace
from unwind_analysis.functions.bodies import Owned
from unwind_analysis.functions.outline import Definition
from unwind_analysis.functions.own_fields import own_fields
from unwind_analysis.functions.reviving import Written
from unwind_analysis.functions.surveyor import RESULT_DEPTH, Reach, Surveyor, unresolved
from unwind_analysis.functions.tracing import call_definition, reviver_of, run_as_handler, stand_in_route
from unwind_analysis.languages.ruby.objects import Namespace
from unwind_model.graph import EdgeKind

# For a function's run, and again for each call that is tried on its own.
_SURVEY_STEPS = 4_000


def survey(session: Session, definition: Definition, bodies: list[Owned]) -> tuple[Reach, ...]:
    found: list[Reach] = []
    make = partial(Surveyor, path=definition.at.path, bodies=bodies)
    trace(
        session, stand_in_route(definition), RESULT_DEPTH, partial(_survey, definition, bodies, found), make
    )
    return tuple(dict.fromkeys(found))


def all_unresolved(bodies: list[Owned]) -> tuple[Reach, ...]:
    """Return the edges of a definition that cannot be evaluated."""
    return tuple(unresolved(call) for body in bodies for call in body.calls if not _is_operator(call))


def bases_of(session: Session, definition: Definition) -> tuple[Reach, ...]:
    reviver, found = reviver_of(session), []
    written = reviver.find(definition.at.path, definition.body)
    for base, is_mixin in reviver.bases(written) if written else ():
        kind: EdgeKind = "includes" if is_mixin else "inherits"
        match base:
            case Class(node):
                found.append(Reach(kind, base.qualified_name, "project", target=node.at))
            case Namespace():
                found.append(Reach(kind, base.name, "project" if base.at else "library", target=base.at))
            case Library(path):
                found.append(Reach(kind, path, "library"))
            case _:
                found.append(Reach(kind, "(…)", "unresolved"))
    return tuple(found)


def _is_operator(call: ir.Call) -> bool:
    """Ruby's operators are methods."""
    return (ir.called_name(call) or "").startswith(("[]", "<<"))


def _survey(definition: Definition, bodies: list[Owned], found: list[Reach], exchange: Exchange) -> None:
    assert isinstance(exchange, TracedExchange) and isinstance(exchange.tracer, Surveyor)
    surveyor = exchange.tracer
    vm, reviver, path = exchange.vm, reviver_of(exchange.session), definition.at.path
    vm.allowance = vm.allowance._replace(link_steps=_SURVEY_STEPS)
    by_key = {one.key: one for one in bodies}
    scopes: dict[ir.BodyKey, Scope | None] = {}

    def scope_of(body: Owned) -> Scope | None:
        if body.key not in scopes:
            outer = scope_of(by_key[body.key[:-1]]) if body.written else None
            with vm.replaying():
                if body.written:
                    scopes[body.key] = outer and reviver.scope_in(Written(*body.written, outer))
                else:
                    scopes[body.key] = reviver.scope_at(path, body.key)
        return scopes[body.key]

    if definition.is_function and any(body.nodes for body in bodies):
        run_as_handler(exchange, partial(call_definition, reviver, definition))
    for body in bodies:
        # The result depends on each, whether or not it has run.
        vm.sources.body(path, body.key)
        for call in body.calls:
            # A getter that throws for want of real values still has its declared type.
            for depth in (RESULT_DEPTH, 0):
                if call.at not in surveyor.called and (scope := scope_of(body)):
                    vm.allowance = vm.allowance._replace(depth=depth)
                    run_as_handler(exchange, partial(vm.eval, call, scope))
            reaches = surveyor.called.get(call.at) or [unresolved(call)]
            reaches = [one for one in reaches if one.resolution != "unresolved"] or reaches[:1]
            found += (one for one in reaches if one.target or not _is_operator(call))
        for node in body.bare_decorators:
            scope = scope_of(body)
            with vm.replaying():
                function = scope and innermost_function(vm.eval(node.decorator, scope))
            found += [Reach("calls", "", "project", node.at, function.node.at)] if function else []
    found += surveyor.others
    if definition.kind == "method" and (written := reviver.find(path, definition.body)):
        found += own_fields(vm, reviver.function(written).closure, bodies)
