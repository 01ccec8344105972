"""Lower Java's expressions and types."""

import re
import textwrap

from tree_sitter import Node

from unwind_analysis import ir
from unwind_analysis.syntax import Lowering, children, first_child

CONSTRUCTOR = "<init>"
# The operator that gives a generic type its arguments, and the generic type of arrays.
APPLY = "apply"
ARRAY = "[]"

_ESCAPE = re.compile(r"\\(u+[0-9a-fA-F]{4}|[0-3]?[0-7]{1,2}|\r?\n|.)")
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "s": " ", "\n": "", "\r\n": ""}
_LOGICAL = {"&&": "and", "||": "or"}


class ExpressionLowering(Lowering):
    def __init__(self, path: str, key: ir.BodyKey, source: bytes) -> None:
        super().__init__(path, key, source)
        self._locals: set[str] = set()

    def local(self, name: Node | None) -> ir.Name:
        self._locals.add(self.text(name))
        return ir.Name(self.text(name), ir.Binding.BLOCK)

    def arguments(self, node: Node) -> ir.Block:
        return tuple(map(self.lower, children(node.child_by_field_name("arguments"))))

    def full_type(self, node: Node | None) -> ir.Node | None:
        match node and node.type:
            case None:
                return None
            case "generic_type":
                base, given = children(node)[0], children(children(node)[-1])
                return ir.Operator(APPLY, (self.lower(base), *filter(None, map(self.full_type, given))))
            case "array_type":
                element = self.full_type(first_child(node))
                return element and ir.Operator(APPLY, (ir.Name(ARRAY), element))
            case "annotated_type" | "wildcard":
                return self.full_type(next(reversed(children(node)), None)) or ir.Name("Object")
            case "void_type":
                return ir.Name("void")
        return self.lower(node)

    def on_identifier(self, node: Node) -> ir.Node:
        return ir.Name(self.text(node))

    on_type_identifier = on_integral_type = on_floating_point_type = on_boolean_type = on_identifier

    def on_scoped_identifier(self, node: Node) -> ir.Node:
        parts = children(node)
        return ir.Member(self.lower(parts[0]), self.text(parts[-1]))

    on_scoped_type_identifier = on_scoped_identifier

    def on_parenthesized_expression(self, node: Node) -> ir.Node:
        return self.lower(first_child(node))

    # Type arguments are dropped, and a class stands for its own `Class` object.
    on_generic_type = on_class_literal = on_parenthesized_expression

    def on_array_type(self, node: Node) -> ir.Node:
        return ir.ListOf((self.field(node, "element"),))

    def on_this(self, node: Node) -> ir.Node:
        return ir.Name(ir.THIS)

    def on_super(self, node: Node) -> ir.Node:
        return ir.Super()

    def on_true(self, node: Node) -> ir.Node:
        return ir.Literal(node.type == "true")

    on_false = on_true

    def on_null_literal(self, node: Node) -> ir.Node:
        return ir.Literal(None)

    def on_decimal_integer_literal(self, node: Node) -> ir.Node:
        digits = self.text(node).replace("_", "").rstrip("lL")
        return ir.Literal(int(digits)) if 0 < len(digits) < 20 else ir.Opaque("the number is too large")

    def on_decimal_floating_point_literal(self, node: Node) -> ir.Node:
        return ir.Literal(float(self.text(node).replace("_", "").rstrip("fFdD")))

    def on_string_literal(self, node: Node) -> ir.Node:
        if node.has_error:
            return ir.Opaque("the code has a syntax error")
        text = self.text(node)
        # A text block's closing line counts for its indentation, even if it is blank.
        is_block = text.startswith('"""')
        content = textwrap.dedent(text[:-2].partition("\n")[2])[:-1] if is_block else text[1:-1]
        return ir.Literal(_ESCAPE.sub(_unescape, content) if "\\" in content else content, self.site(node))

    on_character_literal = on_string_literal

    def on_array_initializer(self, node: Node) -> ir.Node:
        return ir.ListOf(tuple(map(self.lower, children(node))))

    on_element_value_array_initializer = on_array_initializer

    def on_cast_expression(self, node: Node) -> ir.Node:
        return self.field(node, "value")

    def on_array_creation_expression(self, node: Node) -> ir.Node:
        return self.optional_field(node, "value") or ir.Opaque("an array is filled at run time")

    def on_array_access(self, node: Node) -> ir.Node:
        return ir.Index(self.field(node, "array"), self.field(node, "index"))

    def on_field_access(self, node: Node) -> ir.Node:
        return ir.Member(self.field(node, "object"), self.field_text(node, "field"))

    def on_method_invocation(self, node: Node) -> ir.Node:
        owner, name = self.optional_field(node, "object"), self.field_text(node, "name")
        return self.call(node, ir.Member(owner, name) if owner else ir.Name(name), self.arguments(node))

    def on_method_reference(self, node: Node) -> ir.Node:
        owner, name = self.lower(first_child(node)), self.text(node.children[-1])
        return owner if name == "new" else ir.Member(owner, name)

    def on_object_creation_expression(self, node: Node) -> ir.Node:
        made = self.field(node, "type")
        if body := next((child for child in children(node) if child.type == "class_body"), None):
            made = ir.Class(ir.label(made), self.nest(body), self.site(node), (made,))
        return self.call(node, made, self.arguments(node))

    def on_explicit_constructor_invocation(self, node: Node) -> ir.Node:
        return self.call(node, ir.Member(self.field(node, "constructor"), CONSTRUCTOR), self.arguments(node))

    def on_lambda_expression(self, node: Node) -> ir.Node:
        given = node.child_by_field_name("parameters")
        arity = 1 if given and given.type == "identifier" else len(children(given))
        return ir.Function(None, self.nest(node), self.site(node), arity, ir.Flavor.LEXICAL)

    def on_binary_expression(self, node: Node) -> ir.Node:
        operator = self.field_text(node, "operator")
        left, right = self.field(node, "left"), self.field(node, "right")
        if operator in _LOGICAL:
            return ir.Logical(_LOGICAL[operator], left, right, self.site(node))
        if operator == "!=":
            return ir.Operator("not", (ir.Operator("==", (left, right)),))
        return ir.Operator("//" if operator == "/" else operator, (left, right))

    def on_unary_expression(self, node: Node) -> ir.Node:
        operator, operand = self.field_text(node, "operator"), self.field(node, "operand")
        if operator == "!":
            return ir.Operator("not", (operand,))
        return ir.Operator(operator, (ir.Literal(0), operand))

    def on_ternary_expression(self, node: Node) -> ir.Node:
        test = node.child_by_field_name("condition")
        then, otherwise = self.field(node, "consequence"), self.field(node, "alternative")
        return ir.Ternary(self.lower(test), then, otherwise, self.site(test or node))

    def on_assignment_expression(self, node: Node) -> ir.Node:
        operator, value = self.field_text(node, "operator")[:-1], self.field(node, "right")
        return self._assign(self.field(node, "left"), operator, value)

    def on_update_expression(self, node: Node) -> ir.Node:
        return self._assign(
            self.lower(first_child(node)), "+" if "++" in self.text(node) else "-", ir.Literal(1)
        )

    def _assign(self, target: ir.Node, operator: str, value: ir.Node) -> ir.Node:
        value = ir.Operator(operator, (target, value)) if operator else value
        # No body may assign to another's local, so any other name is a field.
        if isinstance(target, ir.Name) and target.name not in self._locals:
            target = ir.Member(ir.Name(ir.THIS), target.name)
        return ir.Assign(target, value)


def _unescape(match: re.Match[str]) -> str:
    code = match[1]
    if code[0] in "01234567":
        return chr(int(code, 8))
    if code[0] == "u" and len(code) > 1:
        return chr(int(code[-4:], 16)).encode(errors="replace").decode()
    return _ESCAPED.get(code, code)
