"""Operators, choices and parentheses."""

from itertools import product

from tree_sitter import Node

from unwind_play.stacks.hono.formatting.calls import Printer
from unwind_play.stacks.hono.formatting.layout import (
    LINE,
    SOFT,
    Doc,
    Group,
    IfBroken,
    Indent,
)
from unwind_play.stacks.hono.formatting.syntax import (
    ASSIGNMENTS,
    MEMBERS,
    bare,
    hugs_right,
    is_logical,
    part_of,
    text_of,
)

# In these places, parentheses that break get lines of their own.
_OPENING = {
    ("binary_expression", "unary_expression"),
    ("ternary_expression", "ternary_expression"),
    *product(("binary_expression", "await_expression"), MEMBERS),
}
_SAME_LEVEL = ({"+", "-"}, {"*"}, {"/"}, {"&&"}, {"||"}, {"??"})


def binary(node: Node, show: Printer) -> Doc:
    first, *rest = _operands(node, show)
    outer = _context(node).type
    if outer == "if_statement":
        return [first, rest]
    is_level = outer in ("return_statement", "arrow_function", "unary_expression", *ASSIGNMENTS, *MEMBERS)
    if outer == "ternary_expression":
        is_level = _context(_context(node)).type not in ("return_statement", "arguments")
    return Group(first, rest if is_level or hugs_right(node) else Indent(rest))


def parenthesized(node: Node, show: Printer) -> Doc:
    inner, outer = node.named_children[0], _context(node).type
    is_negation = inner.type == "unary_expression" and is_logical(bare(part_of(inner, "argument")))
    if (
        (outer == "if_statement" and not is_negation)
        or inner.type == "union_type"
        or (inner.type, outer) in _OPENING
    ):
        return Group("(", Indent([SOFT, show(inner)]), SOFT, ")")
    return ["(", show(inner), ")"]


def ternary(node: Node, show: Printer) -> Doc:
    test, then, otherwise = (show(part_of(node, one)) for one in ("condition", "consequence", "alternative"))
    if part_of(node, "consequence").type == node.type:
        then = [IfBroken("", "("), then, IfBroken("", ")")]
    arms: Doc = [LINE, "? ", Indent(then), LINE, ": ", Indent(otherwise)]
    is_inner = node.parent is not None and node.parent.type == node.type
    return [test, arms] if is_inner else Group(test, Indent(arms))


def returned(node: Node, show: Printer) -> Doc:
    if not node.named_children:
        return "return;"
    value = node.named_children[0]
    if value.type != "binary_expression":
        return ["return ", show(value), ";"]
    return ["return ", Group(IfBroken("("), Indent([SOFT, show(value)]), SOFT, IfBroken(")")), ";"]


def _operands(node: Node, show: Printer) -> list[Doc]:
    left, operator = part_of(node, "left"), text_of(part_of(node, "operator"))
    inner = text_of(left.child_by_field_name("operator")) if left.type == "binary_expression" else ""
    is_flat = any({inner, operator} <= level for level in _SAME_LEVEL)
    right = part_of(node, "right")
    rest: Doc = [" ", operator, " " if hugs_right(node) else LINE, show(right)]
    around = (_context(node), left, right)
    is_condition = around[0].type == "if_statement" and is_logical(node)
    is_alone = not is_condition and not any(
        bare(one).type == node.type and is_logical(bare(one)) == is_logical(node) for one in around
    )
    return [*(_operands(left, show) if is_flat else [Group(show(left))]), Group(rest) if is_alone else rest]


def _context(node: Node) -> Node:
    outer = node.parent or node
    return _context(outer) if outer.type == "parenthesized_expression" else outer
