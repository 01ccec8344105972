"""Lower Go's expressions. A pointer is the value that it points to."""

import ast
import re
from abc import ABC

from tree_sitter import Node

from unwind_analysis import ir
from unwind_analysis.languages.go.lower_types import TypeLowering, scalar_zero
from unwind_analysis.syntax import children, first_child

IOTA = "<iota>"

_ERROR_NAME = re.compile(r"e|(?:.*\.)?(?:[eE]rr(?:or|\d|[A-Z]\w*)?|\w+Err(?:or)?)(?:\(\))?")
_FLAG_BINDER = re.compile(r"(String|Bool|U?[iI]nt(64)?)VarP?")
_SIMPLE_ESCAPES = re.compile(r'([^\\]|\\([abfnrtv\\"]|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}))*')


class ExpressionLowering(TypeLowering, ABC):
    # Start-up is taken to succeed, so that `if err != nil { return }` makes no route conditional.
    expects_success = True

    def on_identifier(self, node: Node) -> ir.Node:
        return ir.Name(self.text(node))

    def on_iota(self, node: Node) -> ir.Node:
        return ir.Name(IOTA)

    def on_nil(self, node: Node) -> ir.Node:
        return ir.Literal(None)

    def on_true(self, node: Node) -> ir.Node:
        return ir.Literal(True)

    def on_false(self, node: Node) -> ir.Node:
        return ir.Literal(False)

    def on_int_literal(self, node: Node) -> ir.Node:
        digits = self.text(node).replace("_", "")
        try:
            return ir.Literal(int(digits, 8 if digits.isdigit() and digits.startswith("0") else 0))
        except ValueError:
            return ir.Opaque("the code has a syntax error")

    def on_float_literal(self, node: Node) -> ir.Node:
        return self.number(node, is_integer=False)

    def on_raw_string_literal(self, node: Node) -> ir.Node:
        return ir.Literal(self.text(node)[1:-1], self.site(node))

    def on_interpreted_string_literal(self, node: Node) -> ir.Node:
        text = self.text(node)[1:-1]
        if "\\" not in text:
            return ir.Literal(text, self.site(node))
        try:
            if _SIMPLE_ESCAPES.fullmatch(text):
                return ir.Literal(ast.literal_eval(f'"{text}"'), self.site(node))
        except (SyntaxError, ValueError):
            pass
        return ir.Opaque("a string has an escape that is not understood")

    def on_rune_literal(self, node: Node) -> ir.Node:
        # Indexing a string gives a string of one character, which `path[0] == '/'` must equal.
        text = self.text(node)[1:-1]
        return ir.Literal(text) if len(text) == 1 else ir.Opaque("it is computed at run time")

    def on_parenthesized_expression(self, node: Node) -> ir.Node:
        return self.lower(first_child(node))

    def on_selector_expression(self, node: Node) -> ir.Node:
        return ir.Member(self.field(node, "operand"), self.field_text(node, "field"))

    def on_index_expression(self, node: Node) -> ir.Node:
        return ir.Index(self.field(node, "operand"), self.field(node, "index"))

    def on_slice_expression(self, node: Node) -> ir.Node:
        bounds = (self.optional_field(node, name) or ir.Literal(None) for name in ("start", "end"))
        return ir.Operator("slice", (self.field(node, "operand"), *bounds))

    def on_variadic_argument(self, node: Node) -> ir.Node:
        return ir.Spread(self.lower(first_child(node)))

    def on_type_assertion_expression(self, node: Node) -> ir.Node:
        kind = node.child_by_field_name("type")
        operand = ir.Cast(self.field(node, "operand"), self.full_type(kind))
        return ir.Operator("as", (operand, self.type_value(kind)))

    def on_type_conversion_expression(self, node: Node) -> ir.Node:
        kind, operand = node.child_by_field_name("type"), self.field(node, "operand")
        if kind is None or kind.type != "generic_type":
            return operand
        # The grammar cannot tell `f[T](x)` from a conversion.
        call = self.call(node, self._generic_function(kind), (operand,))
        call.type_arguments = self._type_arguments(kind)
        return call

    def on_type_instantiation_expression(self, node: Node) -> ir.Node:
        return self._generic_function(node)

    def on_unary_expression(self, node: Node) -> ir.Node:
        operand = self.field(node, "operand")
        match self.field_text(node, "operator"):
            case "&" | "*" | "+":
                return operand
            case "!":
                return ir.Operator("not", (operand,))
            case "-":
                return ir.Operator("-", (ir.Literal(0), operand))
        return ir.Opaque("it is computed at run time")

    def on_binary_expression(self, node: Node) -> ir.Node:
        operator, left, right = (
            self.field_text(node, "operator"),
            self.field(node, "left"),
            self.field(node, "right"),
        )
        if operator in ("&&", "||"):
            return ir.Logical("and" if operator == "&&" else "or", left, right, self.site(node))
        if operator not in ("==", "!="):
            return ir.Operator(operator, (left, right))
        if self.tested_error(node) and self.expects_success:
            # In a list, the error's alternatives stay together.
            equal = ir.Operator("succeeded", (ir.ListOf((left,)),))
        else:
            equal = ir.Operator("==", (left, right))
        return equal if operator == "==" else ir.Operator("not", (equal,))

    def tested_error(self, test: Node) -> str | None:
        """Return the error that an expression compares with nil, as it is written."""
        name = self.field_text(test, "left")
        return name if self.field_text(test, "right") == "nil" and _ERROR_NAME.fullmatch(name) else None

    def on_call_expression(self, node: Node) -> ir.Node:
        function, written = (
            node.child_by_field_name("function"),
            children(node.child_by_field_name("arguments")),
        )
        name = self.text(function) if function is not None and function.type == "identifier" else ""
        if written and name in ("make", "new"):
            is_type = written[0].type.endswith(("_type", "type_identifier"))
            return self.typed_zero(written[0]) if is_type else self.lower(written[0])
        if written and scalar_zero(name):
            return self.lower(written[0])
        callee = self.lower(function)
        if isinstance(callee, ir.Index):
            callee = ir.Operator("subscript", (callee.owner, callee.key))
        if subscript := node.child_by_field_name("type_arguments"):
            callee = self._subscripted(callee, subscript)
        call = self.call(node, callee, tuple(map(self._argument, written)))
        call.type_arguments = self._type_arguments(node) if subscript else None
        if len(written) > 2 and _FLAG_BINDER.fullmatch(ir.called_name(call) or ""):
            default = ir.Operator("flag", (call.arguments[1], call.arguments[-2]))
            return ir.Assign(self.lower(written[0]), default)
        return call

    def _argument(self, node: Node) -> ir.Node:
        """Whoever is given the address of a scalar may set it, which makes its value a mere default."""
        value = self.lower(node)
        if isinstance(value, ir.Name | ir.Member) and self.source[node.start_byte] == ord("&"):
            return ir.Assign(value, ir.Operator("lend", (ir.Literal(ir.label(value)), value)))
        return value

    def _type_arguments(self, node: Node) -> ir.Node:
        return ir.ListOf(tuple(map(self.full_type, children(node.child_by_field_name("type_arguments")))))

    def _generic_function(self, node: Node) -> ir.Node:
        subscript = node.child_by_field_name("type_arguments")
        function = dotted(self.field_text(node, "type"))
        return self._subscripted(function, subscript) if subscript else function

    def _subscripted(self, owner: ir.Node, subscript: Node) -> ir.Node:
        """Only evaluation tells the types in `handle[Order](…)` from the key in `handlers[name](…)`."""
        return ir.Operator("subscript", (owner, dotted(self.text(subscript)[1:-1])))


def dotted(text: str) -> ir.Node:
    first, *rest = text.split(".")
    node: ir.Node = ir.Name(first)
    for name in rest:
        node = ir.Member(node, name)
    return node
