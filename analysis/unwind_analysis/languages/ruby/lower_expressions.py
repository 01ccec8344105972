"""Lower Ruby's literals, names, calls and operators."""

import re
from abc import ABC
from functools import cached_property

from tree_sitter import Node

from unwind_analysis import ir
from unwind_analysis.languages.ruby import names
from unwind_analysis.languages.ruby.variables import outer_variables
from unwind_analysis.syntax import Lowering, children, first_child

SELF = ir.Name(ir.THIS)
NESTING = ir.Name(names.NESTING)
INNERMOST = ir.Member(NESTING, names.INNERMOST)

_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "s": " ", "\n": ""}
_LOGICAL = {"&&": "and", "and": "and", "||": "or", "or": "or"}
_IMPLICIT_PARAMETER = re.compile(r"it|_[1-9]")


class ExpressionLowering(Lowering, ABC):
    root: Node

    def __init__(self, path: str, key: ir.BodyKey, source: bytes) -> None:
        super().__init__(path, key, source)
        self.variables: set[str] = set()
        self.nesting: ir.Node = NESTING
        # `it`, `_1` and the like, in a block that declares no parameters. Elsewhere this is None.
        self.implicit_parameters: set[str] | None = None

    @cached_property
    def _outer_variables(self) -> set[str]:
        return {name.decode(errors="replace") for name in outer_variables(self.root)}

    def on_identifier(self, node: Node) -> ir.Node:
        name = self.text(node)
        if name in self.variables or name in self._outer_variables or name in ("__FILE__", "__dir__"):
            return ir.Name(name)
        if self.implicit_parameters is not None and _IMPLICIT_PARAMETER.fullmatch(name):
            self.implicit_parameters.add(name)
            return ir.Name(name)
        return self.call(node, ir.Member(SELF, name), ())

    on_file = on_identifier

    def on_self(self, node: Node) -> ir.Node:
        return SELF

    def on_constant(self, node: Node) -> ir.Node:
        return ir.Member(self.nesting, self.text(node))

    def on_scope_resolution(self, node: Node) -> ir.Node:
        owner = self.optional_field(node, "scope") or ir.Member(NESTING, names.TOP)
        return ir.Member(owner, self.field_text(node, "name"))

    def on_instance_variable(self, node: Node) -> ir.Node:
        return ir.Member(SELF, self.text(node))

    def on_class_variable(self, node: Node) -> ir.Node:
        return ir.Member(INNERMOST, self.text(node))

    def on_true(self, node: Node) -> ir.Node:
        return ir.Literal(node.type == "true")

    on_false = on_true

    def on_nil(self, node: Node) -> ir.Node:
        return ir.Literal(None)

    def on_integer(self, node: Node) -> ir.Node:
        return self.number(node, is_integer=node.type == "integer")

    on_float = on_integer

    def on_string(self, node: Node) -> ir.Node:
        if node.has_error:
            return ir.Opaque("the code has a syntax error")
        at = self.site(node)
        parts: list[ir.Node] = []
        written = ""
        for piece in children(node):
            if piece.type == "interpolation":
                parts += [ir.Literal(written, at), ir.Operator("text", (self.lower(first_child(piece)),))]
                written = ""
            elif piece.type == "heredoc_end":
                break
            elif piece.type == "escape_sequence" and node.type != "regex":
                written += _ESCAPED.get(self.text(piece)[1:], self.text(piece)[1:])
            else:
                written += self.text(piece).replace("\0", " ")
        return ir.Template((*parts, ir.Literal(written, at))) if parts else ir.Literal(written, at)

    on_bare_string = on_string

    def on_heredoc_beginning(self, node: Node) -> ir.Node:
        """Only SQL is read. Other texts are long, and say nothing of a request."""
        body = _heredoc_body(node) if "SQL" in self.text(node) else None
        return self.on_string(body) if body else ir.Opaque("it is computed at run time")

    def on_chained_string(self, node: Node) -> ir.Node:
        return ir.Template(tuple(map(self.lower, children(node))))

    def on_simple_symbol(self, node: Node) -> ir.Node:
        return _symbol(ir.Literal(self.text(node)[1:], self.site(node)))

    def on_hash_key_symbol(self, node: Node) -> ir.Node:
        return _symbol(ir.Literal(self.text(node), self.site(node)))

    def on_delimited_symbol(self, node: Node) -> ir.Node:
        return _symbol(self.on_string(node))

    on_bare_symbol = on_delimited_symbol

    def on_regex(self, node: Node) -> ir.Node:
        return ir.Operator("pattern", (self.on_string(node), ir.Literal(self.text(node.children[-1])[1:])))

    def on_array(self, node: Node) -> ir.Node:
        return ir.ListOf(self.arguments(node))

    on_string_array = on_symbol_array = on_right_assignment_list = on_array

    def on_hash(self, node: Node) -> ir.Node:
        entries = map(self.lower, children(node))
        return ir.MapOf(tuple(one if isinstance(one, ir.Pair) else ir.Pair(None, one) for one in entries))

    def on_pair(self, node: Node) -> ir.Node:
        written = node.child_by_field_name("key")
        key = self.lower(written)
        if written and written.type == "string" and any(one.type == ":" for one in node.children):
            key = _symbol(key)
        return ir.Pair(key, self.optional_field(node, "value") or self.on_identifier(written or node))

    def on_hash_splat_argument(self, node: Node) -> ir.Node:
        return ir.Pair(None, self._splatted(node, names.KEYWORDS))

    def on_splat_argument(self, node: Node) -> ir.Node:
        return ir.Spread(ir.Operator("splat", (self._splatted(node, names.REST),)))

    def on_forward_argument(self, node: Node) -> ir.Node:
        return ir.Spread(ir.Name(names.REST))

    def on_range(self, node: Node) -> ir.Node:
        return ir.Operator(
            self.field_text(node, "operator"), (self.field(node, "begin"), self.field(node, "end"))
        )

    def on_call(self, node: Node) -> ir.Node:
        name = self.field_text(node, "method") or "call"
        receiver = self.optional_field(node, "receiver")
        arguments = self.arguments(node.child_by_field_name("arguments"))
        if block := node.child_by_field_name("block"):
            arguments += (ir.Pair(ir.Literal(ir.BLOCK), self.function(block)),)
        if name == "super" and receiver is None:
            has_own = node.child_by_field_name("arguments") is not None
            receiver, name = ir.Name(names.METHOD), names.SUPER if has_own else names.BARE_SUPER
        elif name[0].isupper():
            # `Array(x)` is a method, and no constant.
            name = f"<{name}>"
        elif receiver and self.field_text(node, "operator") == "&.":
            name, arguments = "try", (ir.Literal(name), *arguments)
        return self.call(node, ir.Member(receiver or SELF, name), arguments)

    def on_super(self, node: Node) -> ir.Node:
        return self.call(node, ir.Member(ir.Name(names.METHOD), names.BARE_SUPER), ())

    def on_yield(self, node: Node) -> ir.Node:
        return self.call(node, ir.Member(ir.Name(ir.BLOCK), "call"), self.arguments(first_child(node)))

    def on_element_reference(self, node: Node) -> ir.Node:
        keys = tuple(map(self.lower, children(node)[1:]))
        return self.call(node, ir.Member(self.field(node, "object"), "[]"), keys)

    def on_lambda(self, node: Node) -> ir.Node:
        return self.function(node)

    def on_unary(self, node: Node) -> ir.Node:
        operator = self.field_text(node, "operator")
        operand = self.field(node, "operand")
        if operator == "defined?":
            if isinstance(operand, ir.Member) and operand.owner is SELF:
                return ir.Operator("defined", (SELF, ir.Literal(operand.name)))
            return ir.Opaque("it depends on what is loaded")
        if operator in ("!", "not"):
            return ir.Operator("not", (operand,))
        return ir.Operator("-", (ir.Literal(0), operand)) if operator == "-" else operand

    def on_binary(self, node: Node) -> ir.Node:
        left = node.child_by_field_name("left") or node
        return self._binary(
            self.field_text(node, "operator"), left, self.lower(left), self.field(node, "right")
        )

    def on_conditional(self, node: Node) -> ir.Node:
        test, then, otherwise = (self.field(node, one) for one in ("condition", "consequence", "alternative"))
        return ir.Ternary(test, then, otherwise, self.site(node.child_by_field_name("condition") or node))

    def on_operator_assignment(self, node: Node) -> ir.Node:
        left, operator = node.child_by_field_name("left") or node, self.field_text(node, "operator")[:-1]
        current = self.target(left) if left.type == "identifier" else self.lower(left)
        return self.assignment(left, self._binary(operator, left, current, self.field(node, "right")))

    def assignment(self, left: Node | None, value: ir.Node) -> ir.Node:
        if left and left.type == "call":
            setter = ir.Member(self.field(left, "receiver"), f"{self.field_text(left, 'method')}=")
            return self.call(left, setter, (value,))
        if left and left.type == "element_reference":
            keys = map(self.lower, children(left)[1:])
            return self.call(left, ir.Member(self.field(left, "object"), "[]="), (*keys, value))
        return ir.Assign(self.target(left), value)

    def target(self, node: Node | None, *, is_parameter: bool = False) -> ir.Node:
        if node is None or not node.type.endswith(("identifier", "_list", "_assignment", "_parameter")):
            is_constant = node is not None and node.type == "constant"
            return ir.Member(INNERMOST, self.text(node)) if is_constant else self.lower(node)
        if node.type == "identifier":
            name = self.text(node)
            if not is_parameter and name not in self.variables and name in self._outer_variables:
                return ir.Name(name)
            self.variables.add(name)
            return ir.Name(name, ir.Binding.FUNCTION)
        parts = (
            ir.Part(None, self.target(first_child(part), is_parameter=is_parameter))
            if part.type in ("rest_assignment", "splat_parameter")
            else ir.Part(ir.Literal(position), self.target(part, is_parameter=is_parameter))
            for position, part in enumerate(children(node))
        )
        return ir.Unpack(tuple(parts), by_position=True)

    def arguments(self, node: Node | None) -> ir.Block:
        positional: list[ir.Node] = []
        pairs: list[ir.Pair] = []
        block: list[ir.Node] = []
        for child in children(node):
            if child.type in ("block_argument", "forward_argument"):
                block.append(ir.Pair(ir.Literal(ir.BLOCK), self._splatted(child, ir.BLOCK)))
            if child.type == "block_argument":
                continue
            if isinstance(lowered := self.lower(child), ir.Pair):
                pairs.append(lowered)
            else:
                positional.append(lowered)
        return (*positional, *([ir.MapOf(tuple(pairs))] if pairs else []), *block)

    def function(self, node: Node, name: str | None = None) -> ir.Function:
        """Each call binds `self` in a scope of its own, so every function is lexical."""
        # Only a block's arity matters. A method's new parameter then leaves boot alone.
        arity = 0 if name else len(children(node.child_by_field_name("parameters")))
        return ir.Function(name, self.nest(node), self.site(node), arity, ir.Flavor.LEXICAL)

    def _splatted(self, node: Node, anonymous: str) -> ir.Node:
        """A bare `*`, `**` or `&` passes on the parameter that has no name either."""
        operand = first_child(node)
        return self.lower(operand) if operand else ir.Name(anonymous)

    def _binary(self, operator: str, start: Node, left: ir.Node, right: ir.Node) -> ir.Node:
        if operator in _LOGICAL:
            return ir.Logical(_LOGICAL[operator], left, right, self.site(start))
        if operator == "!=":
            return ir.Operator("not", (ir.Operator("==", (left, right)),))
        return ir.Operator(operator, (left, right))


def _heredoc_body(beginning: Node) -> Node | None:
    """The text stands after the line that announces it, wherever in the tree that falls."""
    node: Node | None = beginning
    while node and node.start_point.row <= beginning.end_point.row:
        if node.next_sibling is None:
            node = node.parent
        elif (node := node.next_sibling).type == "heredoc_body":
            return node
    return None


def _symbol(text: ir.Node) -> ir.Node:
    return ir.Operator("symbol", (text,))
