"""Restate JavaScript's own idioms."""

from unwind_analysis import ir
from unwind_analysis.detail.inputs import Input
from unwind_analysis.detail.symbols import Reply
from unwind_analysis.exchanges.javascript.requests import Incoming
from unwind_analysis.flows.effect import Effect
from unwind_analysis.flows.machine import tracer_of
from unwind_analysis.flows.tracer import Tracer
from unwind_analysis.orms.javascript.watching import nodes_of
from unwind_analysis.shapes.steps import Step

_FUNCTIONS = {
    **dict.fromkeys(("Number", "parseFloat", "Number.parseFloat"), "number"),
    **dict.fromkeys(("parseInt", "Number.parseInt"), "int"),
    **{f"Math.{one}": one for one in ("abs", "ceil", "floor", "max", "min", "round")},
    "String": "string",
    "Boolean": "bool",
    "Object.keys": "keys",
    "Object.values": "values",
}
_METHODS = {
    "toLowerCase": "lower",
    "toUpperCase": "upper",
    "trim": "trim",
    "toString": "string",
    "startsWith": "starts_with",
    "endsWith": "ends_with",
}
_LONGEST_CALLBACK = 80


class Idioms(Effect):
    name = "javascript-idioms"
    title = "JavaScript's expressions"
    covers = "`length`, `includes`, `Math`, the present time, and the conversions of numbers and text"
    omits = "A callback with more than one statement"

    def binds(self, tracer: Tracer, node: ir.Assign) -> bool:
        """A bare `let` computes nothing, and a part of the request goes by its place wherever it is used."""
        source = tracer.seen.get(id(node.value))
        if not isinstance(node.target, ir.Unpack):
            return isinstance(node.target, ir.Name) and node.value == ir.Literal(None)
        if not isinstance(source, Input | Incoming) or node.target.by_position:
            return False
        places = (*source.inputs, "body") if isinstance(source, Incoming) else None
        kept = [
            one
            for one in node.target.parts
            if one.default or not isinstance(one.key, ir.Literal) or (places and one.key.value not in places)
        ]
        tracer.assigned(ir.Assign(ir.Unpack(tuple(kept), by_position=False), node.value), source)
        return True

    def returned(self, tracer: Tracer, node: ir.Jump, step: Step) -> None:
        """A type or a schema has a body of its own, which is evaluated when a function first needs it."""
        if node.at is None:
            tracer.current.remove(tracer.returns.pop()[0])

    def neutral(self, node: ir.Node) -> ir.Node | None:
        tracer = tracer_of(self.vm)
        return (tracer and self._as_seen(tracer, node)) or self._restated(node)

    def _as_seen(self, tracer: Tracer, node: ir.Node) -> ir.Node | None:
        value = tracer.seen.get(id(node))
        match node:
            case ir.Call(_, ()) if isinstance(value, Input) and not value.path:
                return ir.Name(value.location)
            case ir.Call(_, (first, *_)) if isinstance(value, Reply):
                is_body = value.body is not None and tracer.seen.get(id(first)) is value.body
                return ir.Cast(first, node) if is_body or isinstance(first, ir.Literal) else None
            case ir.Function(_, key, at):
                return _callback(tracer, self.vm.sources.body(at.path, key))
        return None

    def _restated(self, node: ir.Node) -> ir.Node | None:
        match node:
            case ir.Call(ir.Member(ir.Call() as promise, "catch" | "finally" | "exec" | "lean")):
                return ir.Cast(promise, node)
            case ir.Opaque(_, ir.Call() as tagged):
                return ir.Cast(tagged, node)
            case ir.Member(owner, "length"):
                return ir.Operator("len", (owner,))
            case ir.Operator("not", (ir.Operator("not", (inner,)),)):
                return ir.Operator("bool", (inner,))
            case ir.Operator("+", (inner,)):
                return ir.Operator("number", (inner,))
            case ir.Call(ir.Name("Date"), (), constructs=True):
                return ir.Operator("now", ())
            case ir.Call(ir.Member(owner, "includes"), (item,)):
                return ir.Operator("in", (item, owner))
            case ir.Call(ir.Member(ir.Name("Promise"), "all" | "resolve"), (inner,)):
                return inner if isinstance(inner, ir.ListOf) else ir.Cast(inner, node)
            case ir.Call(ir.Member(owner, name), given) if name in _METHODS:
                return ir.Operator(_METHODS[name], (owner, *given))
            case ir.Call(ir.Name() | ir.Member(ir.Name()) as callee, given) if ir.label(callee) in _FUNCTIONS:
                name = _FUNCTIONS[ir.label(callee) or ""]
                return ir.Operator(
                    name, given[:1] if name == "int" and given[1:] == (ir.Literal(10),) else given
                )
        return None


def _callback(tracer: Tracer, body: ir.Body | None) -> ir.Node | None:
    match body:
        case ir.Body((ir.Jump(ir.Exit.RETURN, ir.Node() as value),), parameters):
            names = [one.name for one in parameters if one.name and isinstance(one.target, ir.Name)]
            for one in nodes_of(value):
                if (ir.label(one) or "").partition(".")[0] in names:
                    # A parameter goes by its name, and not by what it last held.
                    tracer.seen.pop(id(one), None)
            listed = names[0] if len(names) == 1 else f"({', '.join(names)})"
            text = f"{listed} => {tracer.spell(value)}"
            return ir.Name(text) if len(names) == len(parameters) and len(text) <= _LONGEST_CALLBACK else None
    return None
