"""Questions about syntax nodes on which layout depends."""

from tree_sitter import Node

ASSIGNMENTS = {"variable_declarator": " =", "pair": ":", "type_alias_declaration": " ="}
CALLS = ("call_expression", "new_expression")
MEMBERS = ("member_expression", "subscript_expression")
FUNCTIONS = ("arrow_function", "function_expression")
LITERALS = ("string", "number", "true", "false", "null", "undefined", "regex")

_DEEPEST_SIMPLE = 2
_LONGEST_SIMPLE_PATTERN = 5


def text_of(node: Node | None) -> str:
    return node.text.decode() if node and node.text else ""


def part_of(node: Node, name: str) -> Node:
    found = node.child_by_field_name(name)
    assert found, f"{node.type} has no {name}"
    return found


def arguments_of(call: Node) -> list[Node]:
    listed = call.child_by_field_name("arguments")
    return listed.named_children if listed else []


def bare(node: Node) -> Node:
    return bare(node.named_children[0]) if node.type == "parenthesized_expression" else node


def is_logical(node: Node) -> bool:
    return node.type == "binary_expression" and text_of(part_of(node, "operator")) in ("&&", "||", "??")


def hugs_right(node: Node) -> bool:
    right = part_of(node, "right") if is_logical(node) else None
    return right is not None and right.type in ("object", "array") and bool(right.named_children)


def is_simple(node: Node, depth: int = _DEEPEST_SIMPLE) -> bool:
    """A chain of more than two calls stays on one line only if all its arguments are simple."""
    node = bare(node)
    if depth <= 0:
        return False
    if node.type == "regex":
        return len(text_of(part_of(node, "pattern"))) <= _LONGEST_SIMPLE_PATTERN
    if node.type in ("object", "array"):
        values = (part_of(one, "value") if one.type == "pair" else one for one in node.named_children)
        return all(is_simple(one, depth - 1) for one in values)
    if node.type in CALLS:
        given = arguments_of(node)
        is_few = len(given) <= depth and all(is_simple(one, depth - 1) for one in given)
        return is_few and is_simple(node.named_children[0], depth)
    if node.type in (*MEMBERS, "unary_expression", "non_null_expression"):
        return all(is_simple(one, depth) for one in node.named_children)
    return node.type in (*LITERALS, "this", "optional_chain") or node.type.endswith("identifier")


def is_plain_member(node: Node) -> bool:
    if node.type not in MEMBERS:
        return False
    subject = part_of(node, "object")
    return subject.type == "identifier" or is_plain_member(subject)
