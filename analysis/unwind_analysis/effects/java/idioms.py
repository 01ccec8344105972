"""Restate the methods that Java has where other languages have operators."""

from contextlib import suppress

from unwind_analysis import ir
from unwind_analysis.effects.java.calls import RESTATED
from unwind_analysis.effects.java.values import item_of
from unwind_analysis.evaluate.values import NONE
from unwind_analysis.flows.effect import Effect
from unwind_analysis.flows.machine import tracer_of

_ARITHMETIC = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/"}
_TESTS = {"equals": "==", "isAfter": ">", "isBefore": "<"}
_CONSTANTS = {"ZERO": 0, "ONE": 1, "TEN": 10}
_NUMBERS = ("BigDecimal", "BigInteger")
_UNBOXES = ("intValue", "longValue", "doubleValue", "booleanValue")


class JavaIdioms(Effect):
    name = "java-idioms"
    title = "Java's expressions"
    covers = "`equals`, `compareTo`, `BigDecimal`'s arithmetic, `size`, `isEmpty`, `contains` and builders"
    omits = "The cases of a `switch`, and `instanceof`"

    def neutral(self, node: ir.Node) -> ir.Node | None:
        tracer = tracer_of(self.vm)
        restated: dict[int, ir.Node] = tracer.state.get(RESTATED, {}) if tracer else {}
        if id(node) in restated:
            return restated[id(node)]
        match node:
            case ir.Operator("not", (test,)) if (
                isinstance(inner := self.neutral(test), ir.Operator) and inner.operator == "not"
            ):
                return inner.operands[0]
            case ir.Call(ir.Member(ir.Name("Optional"), "of" | "ofNullable" | "empty"), given):
                return ir.Cast(given[0], node) if given else ir.Literal(None)
            case ir.Operator("//", operands):
                return ir.Operator("/", operands)
            case ir.Operator(sign, (ir.Call(ir.Member(left, "compareTo"), (right,)), ir.Literal(0))):
                return ir.Operator(sign, (left, right))
            case ir.Member(ir.Name("BigDecimal" | "BigInteger"), name) if name in _CONSTANTS:
                return ir.Literal(_CONSTANTS[name])
            case ir.Call(ir.Name(name) | ir.Member(ir.Name(name), "valueOf"), (number,)) if name in _NUMBERS:
                return _number(number)
            case ir.Call(ir.Member(ir.Name("Objects"), name), given):
                return _of_objects(name, given)
            case ir.Call(ir.Member(owner, "add")) if tracer and item_of(
                self.session, tracer.seen.get(id(owner), NONE)
            ):
                return None
            case ir.Call(ir.Member(owner, name), given, is_statement=False):
                return _of_method(node, owner, name, given)
        return None


def _of_method(call: ir.Call, owner: ir.Node, name: str, given: ir.Block) -> ir.Node | None:
    length = ir.Operator("len", (owner,))
    match name, given:
        case "size" | "length", ():
            return length
        case "isEmpty", ():
            return ir.Operator("==", (length, ir.Literal(0)))
        case "contains", (wanted,):
            return ir.Operator("in", (wanted, owner))
        case "build", ():
            return _built(call, owner)
        case _, (other,) if name in _ARITHMETIC or name in _TESTS:
            return ir.Operator(_ARITHMETIC.get(name) or _TESTS[name], (owner, other))
        case _, () if name in _UNBOXES:
            return ir.Cast(owner, owner)
    return None


def _of_objects(name: str, given: ir.Block) -> ir.Node | None:
    if name == "equals":
        return ir.Operator("==", given)
    is_null = ir.Operator("==", (*given, ir.Literal(None)))
    return {"isNull": is_null, "nonNull": ir.Operator("not", (is_null,))}.get(name)


def _built(call: ir.Call, link: ir.Node) -> ir.Node | None:
    """`Order.builder().total(1).build()` is `Order(total: 1)`."""
    entries: list[ir.Node] = []
    while isinstance(link, ir.Call) and isinstance(link.callee, ir.Member):
        if link.callee.name == "builder":
            return ir.Call(link.callee.owner, tuple(reversed(entries)), call.at)
        entries += (ir.Pair(ir.Literal(link.callee.name), one) for one in link.arguments[:1])
        link = link.callee.owner
    return None


def _number(written: ir.Node) -> ir.Node:
    if isinstance(written, ir.Literal) and isinstance(text := written.value, str):
        with suppress(ValueError):
            return ir.Literal(int(text) if text.isdigit() else float(text))
    return ir.Cast(written, written)
