"""Restate JavaScript's own idioms."""

from unwind_analysis import ir
from unwind_analysis.flows.effect import Effect

_FUNCTIONS = {
    **dict.fromkeys(("Number", "parseFloat", "Number.parseFloat"), "number"),
    **dict.fromkeys(("parseInt", "Number.parseInt"), "int"),
    **{f"Math.{one}": one for one in ("abs", "ceil", "floor", "max", "min", "round")},
    "String": "str",
    "Boolean": "bool",
    "Object.keys": "keys",
    "Object.values": "values",
}
_METHODS = {
    "toLowerCase": "lower",
    "toUpperCase": "upper",
    "trim": "trim",
    "toString": "str",
    "startsWith": "starts_with",
    "endsWith": "ends_with",
}


class Idioms(Effect):
    name = "javascript-idioms"
    title = "JavaScript's expressions"
    covers = "`length`, `includes`, `Math`, the present time, and the conversions of numbers and text"
    omits = "What a callback computes, as in `reduce`"

    def neutral(self, node: ir.Node) -> ir.Node | None:
        match node:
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
                return ir.Cast(inner, node)
            case ir.Call(ir.Member(owner, name), given) if name in _METHODS:
                return ir.Operator(_METHODS[name], (owner, *given))
            case ir.Call(ir.Name() | ir.Member(ir.Name()) as callee, given) if ir.label(callee) in _FUNCTIONS:
                name = _FUNCTIONS[ir.label(callee) or ""]
                return ir.Operator(
                    name, given[:1] if name == "int" and given[1:] == (ir.Literal(10),) else given
                )
        return None
