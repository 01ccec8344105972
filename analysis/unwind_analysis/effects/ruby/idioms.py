"""Restate Ruby's expressions, in which nearly everything is a call."""

from unwind_analysis import ir
from unwind_analysis.detail.exchange import Part
from unwind_analysis.detail.inputs import Input
from unwind_analysis.effects.ruby.reading import SENDERS, spell_value, word_of
from unwind_analysis.evaluate.values import Value
from unwind_analysis.flows.effect import Effect
from unwind_analysis.flows.machine import tracer_of
from unwind_analysis.languages.ruby import names
from unwind_analysis.languages.ruby.objects import Instance
from unwind_analysis.orms.ruby.active_record.rows import Row

_NULL, _ZERO, _SELF = ir.Literal(None), ir.Literal(0), ir.Name(ir.THIS)
# Methods that are functions of their receiver elsewhere.
_FUNCTIONS = {
    **dict.fromkeys(("size", "length", "count"), "len"),
    **dict.fromkeys(("to_f", "to_d"), "number"),
    **{one: one for one in ("round", "floor", "ceil", "abs", "min", "max", "sum")},
    "to_i": "int",
    "to_s": "string",
    "downcase": "lower",
    "upcase": "upper",
    "strip": "trim",
    "blank?": "blank",
}
_OF_KERNEL = {"<Integer>": "int", "<Float>": "number", "<BigDecimal>": "number", "<String>": "string"}
_SAME = frozenset(
    {"freeze", "dup", "clone", "to_sym", "to_a", "to_h", "to_unsafe_h", "presence", "html_safe", "reload"}
)
_OF_NUMBERS = {"zero?": "==", "positive?": ">", "negative?": "<"}
_OF_LISTS = {"empty?": "==", "none?": "==", "any?": ">"}
_COMPARING = {"eql?": "==", "equal?": "==", "in?": "in", "before?": "<", "after?": ">", "is_a?": "is"}
_HOLDING = ("include?", "member?", "key?", "has_key?", "cover?")
_PICKING = ("[]", "dig", "require", "permit", "expect", "params", "to_h", "to_unsafe_h")
_OF_CLASSES = {
    **dict.fromkeys(("Time.now", "Time.current", "Time.zone().now", "Time.now().utc"), "now"),
    **dict.fromkeys(("DateTime.now", "DateTime.current", "Time.current().utc"), "now"),
    **dict.fromkeys(("Date.today", "Date.current", "Time.zone().today"), "today"),
    "SecureRandom.uuid": "uuid",
}
_OPERATORS = {"=~": "matches", "..": "range", "...": "range before", "<<": "append"}
_MADE_UP = {ir.BLOCK: "block", names.REST: "arguments", names.KEYWORDS: "options", ir.CAUGHT: "error"}


class RubyIdioms(Effect):
    name = "ruby-idioms"
    title = "Ruby's expressions"
    covers = "Symbols, attributes, `&.`, `nil?`, `blank?`, `empty?`, `include?`, conversions and enums' tests"
    omits = "What a block computes"

    def neutral(self, node: ir.Node) -> ir.Node | None:
        match node:
            case ir.Call(ir.Member(owner, name), arguments):
                return self._place(node, name) or self._call(node, owner, name, arguments)
            case ir.Member(ir.Name(names.NESTING) | ir.Member(_, names.TOP | names.INNERMOST), name):
                return ir.Name(name.lstrip("@"))
            case ir.Member(owner, name) if name.startswith("@"):
                return ir.Member(owner, name[1:])
            case ir.Member(owner, name) if name.endswith("?"):
                return ir.Member(owner, name[:-1])
            case ir.Template(parts):
                flat = (
                    one
                    for part in parts
                    for one in (part.parts if isinstance(part, ir.Template) else (part,))
                )
                return ir.Template(tuple(one for one in flat if word_of(one) != ""))
            case ir.Name(name) if name in _MADE_UP:
                return ir.Name(_MADE_UP[name])
            case ir.Pair(ir.Operator("symbol", (ir.Literal() as key,)), value):
                return ir.Pair(key, value)
            case ir.Pair(ir.Literal(ir.BLOCK), value):
                return ir.Cast(value, node)
            case ir.Assign(ir.Name(name) | ir.Member(_, name) as target, ir.Call() | ir.Logical()) if (
                not name.startswith("<")
            ):
                return self.neutral(target) or target
            case ir.Scoped((*_, last)):
                return ir.Cast(last, node)
            case ir.Operator(operator, operands):
                return self._operation(node, operator, operands)
        return None

    def _operation(self, node: ir.Node, operator: str, operands: ir.Block) -> ir.Node | None:
        match operator, operands:
            case "symbol" | "text" | "splat" | "pattern" | "is kept", (operand, *_):
                return ir.Cast(operand, node)
            case "===", (ir.Operator("pattern") as pattern, subject):
                return ir.Operator("matches", (subject, pattern))
            case "===", (ir.Operator(".." | "...") as span, subject):
                return ir.Operator("in", (subject, span))
            case "===", (wanted, subject):
                is_class = (
                    isinstance(wanted, ir.Member) and wanted.name[:1].isupper() and not wanted.name.isupper()
                )
                return ir.Operator("is" if is_class else "==", (subject, wanted))
            case "defined", (owner, ir.Literal(str() as name)):
                return ir.Operator("defined", (ir.Member(owner, name),))
            case "not", (ir.Call() as operand,) if not self._has_step(operand):
                inner = self.neutral(operand)
                is_negated = isinstance(inner, ir.Operator) and inner.operator == "not"
                return (
                    ir.Cast(inner.operands[0], node)
                    if is_negated and isinstance(inner, ir.Operator)
                    else None
                )
        return ir.Operator(_OPERATORS[operator], operands) if operator in _OPERATORS else None

    def _call(self, node: ir.Call, owner: ir.Node, name: str, arguments: ir.Block) -> ir.Node:
        if name in SENDERS and arguments and (sent := word_of(arguments[0])):
            name, arguments = sent, arguments[1:]
        if known := _OF_CLASSES.get(ir.label(node.callee) or ""):
            return ir.Operator(known, ())
        if not arguments and (restated := self._without_arguments(node, owner, name)):
            return restated
        match name, arguments:
            case "[]" | "dig", _:
                for key in arguments:
                    owner = ir.Index(owner, ir.Literal(word) if (word := word_of(key)) else key)
                return owner
            case "fetch", (key, default) if not isinstance(default, ir.Pair):
                return ir.Logical("??", self._call(node, owner, "[]", (key,)), default, node.at)
            case _, (other,) if name in _HOLDING:
                return ir.Operator("in", (other, owner))
            case _, (other,) if name in _COMPARING:
                return ir.Operator(_COMPARING[name], (owner, other))
            case "round" | "floor" | "ceil", _:
                return ir.Operator(name, (owner, *arguments))
            case "<URI>" | "<Array>", (only,):
                return ir.Cast(only, node)
            case "parse" | "to_s", (only,) if ir.label(owner) == "URI":
                return ir.Cast(only, node)
        arguments = tuple(one for given in arguments for one in _spread(given))
        if name in (names.SUPER, names.BARE_SUPER):
            return ir.Call(ir.Name("super"), arguments, node.at)
        if name.startswith("<"):
            return ir.Call(ir.Name(_OF_KERNEL.get(name, name.strip("<>"))), arguments, node.at)
        if (name == "new" and isinstance(owner, ir.Member) and owner.name[:1].isupper()) or (
            name == "call" and owner == ir.Name(ir.BLOCK)
        ):
            return ir.Call(owner, arguments, node.at)
        # A template reaches its locals as methods.
        is_local = (
            isinstance(held := self._seen(owner), Part) and not isinstance(held, Instance) and owner == _SELF
        )
        member = ir.Name(name) if is_local else ir.Member(owner, name.rstrip("?!"))
        is_action = node.is_statement and not name.endswith("?")
        return ir.Call(member, arguments, node.at) if arguments or is_action else member

    def _without_arguments(self, node: ir.Call, owner: ir.Node, name: str) -> ir.Node | None:
        held = self._seen(owner)
        if isinstance(held, Row) and (test := _of_row(held, owner, name)):
            return test
        if name in _SAME and not node.is_statement:
            return ir.Cast(owner, node)
        if name in _FUNCTIONS and not isinstance(held, Row):
            return ir.Operator(_FUNCTIONS[name], (owner,))
        if name in _OF_NUMBERS:
            return ir.Operator(_OF_NUMBERS[name], (owner, _ZERO))
        if name in _OF_LISTS:
            return ir.Operator(_OF_LISTS[name], (ir.Operator("len", (owner,)), _ZERO))
        if name == "present?":
            return ir.Operator("not", (ir.Operator("blank", (owner,)),))
        return ir.Operator("==", (owner, _NULL)) if name == "nil?" else None

    def _place(self, node: ir.Call, name: str) -> ir.Node | None:
        """A part of the request goes by its place."""
        value, tracer = self._seen(node), tracer_of(self.vm)
        if tracer and value and name in _PICKING:
            place = spell_value(tracer, value) if isinstance(value, Input) else tracer.spell.places.get(value)
            return ir.Name(place) if place else None
        return None

    def _seen(self, node: ir.Node) -> Value | None:
        tracer = tracer_of(self.vm)
        return tracer.seen.get(id(node)) if tracer else None

    def _has_step(self, node: ir.Node) -> bool:
        tracer = tracer_of(self.vm)
        return tracer is not None and id(node) in tracer.spell.steps


def _of_row(row: Row, owner: ir.Node, name: str) -> ir.Node | None:
    is_missing = ir.Operator("==", (owner, _NULL))
    if name in ("blank?", "present?"):
        return is_missing if name == "blank?" else ir.Operator("not", (is_missing,))
    for column, enum in row.record.enums.items() if row.record and name.endswith("?") else ():
        if state := enum.state_of(name[:-1]):
            return ir.Operator("==", (ir.Member(owner, column), ir.Literal(state)))
    return None


def _spread(argument: ir.Node) -> ir.Block:
    return argument.entries if isinstance(argument, ir.MapOf) and argument.entries else (argument,)
