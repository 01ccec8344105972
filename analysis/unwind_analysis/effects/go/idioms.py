"""Restate what lowering makes of Go's expressions."""

import re

from unwind_analysis import ir
from unwind_analysis.flows.effect import Effect
from unwind_analysis.languages.go.names import TYPE

# The operators that stand for one of their operands, with its position.
_OPERAND = {
    **dict.fromkeys(("fail", "copy", "as", "assert", "values", "range", "subscript", "wrapper"), 0),
    **dict.fromkeys(("lend", "convert", "configured"), 1),
}
_VERB = re.compile(r"%[sdv]")


class GoIdioms(Effect):
    name = "go-idioms"
    title = "Go's expressions"
    covers = "Pointers, assertions, literals of structs, `append` and `fmt.Sprintf`"
    omits = "Channels"

    def neutral(self, node: ir.Node) -> ir.Node | None:
        match node:
            case ir.Name("<extend>"):
                return ir.Name("append")
            case ir.Name(name) if name.startswith(TYPE):
                return ir.Name(name.removeprefix(TYPE))
            case ir.Operator("succeeded", (ir.ListOf((error,)),)):
                return ir.Operator("==", (error, ir.Literal(None)))
            case ir.Operator("look up", (owner, key)):
                return ir.Index(owner, key)
            case ir.Operator("zero", _):
                return ir.MapOf(())
            case ir.Operator(operator, operands) if operator in _OPERAND:
                return ir.Cast(operands[_OPERAND[operator]], node)
            case ir.Call(callee, arguments, constructs=True) if _is_map(callee, arguments):
                return ir.MapOf(tuple(one for one in arguments if isinstance(one, ir.Pair)))
            case ir.Call(ir.Member(ir.Name("fmt"), "Sprintf"), (ir.Literal(str() as template), *given)):
                return _formatted(template, given)
        return None


def _is_map(kind: ir.Node, entries: ir.Block) -> bool:
    """A struct without a name is as good as one."""
    keys = [one.key for one in entries if isinstance(one, ir.Pair)]
    is_quoted = any(isinstance(key, ir.Literal) and key.at for key in keys)
    return is_quoted or (bool(keys) and isinstance(kind, ir.Class | ir.Operator))


def _formatted(template: str, given: list[ir.Node]) -> ir.Node | None:
    first, *texts = _VERB.split(template)
    if len(texts) != len(given) or template.count("%") != len(given):
        return None
    parts = [ir.Literal(first), *(n for v, t in zip(given, texts, strict=True) for n in (v, ir.Literal(t)))]
    return ir.Template(tuple(one for one in parts if one != ir.Literal("")))
