"""Arguments, and chains of calls."""

import re
from collections.abc import Callable

from tree_sitter import Node

from unwind_play.stacks.hono.formatting.layout import (
    HARD,
    LAST_COMMA,
    LINE,
    SOFT,
    Doc,
    Group,
    Indent,
    joined,
    will_break,
)
from unwind_play.stacks.hono.formatting.syntax import (
    CALLS,
    FUNCTIONS,
    LITERALS,
    MEMBERS,
    arguments_of,
    bare,
    is_simple,
    part_of,
    text_of,
)

Printer = Callable[[Node], Doc]

_TESTS = ("it", "test", "describe")
_FACTORY = re.compile(r"[A-Z]|[$_]+$")
_SHORT_NAME = 2
_FEW_CALLS = 2
_HUGGED_BODIES = ("statement_block", "object", "array", "call_expression", "ternary_expression")


def call(node: Node, show: Printer) -> Doc:
    callee, given = node.named_children[0], arguments_of(node)
    if text_of(callee) in _TESTS and [one.type for one in given] == ["string", "arrow_function"]:
        return [text_of(callee), "(", show(given[0]), ", ", show(given[1]), ")"]
    if node.type == "call_expression" and callee.type in MEMBERS:
        return chain(node, show)[0]
    return Group("new " * (node.type == "new_expression"), show(callee), _arguments(node, show))


def chain(node: Node, show: Printer) -> tuple[Doc, bool]:
    """Also return whether it can break between its calls."""
    root, links = node, list[Node]()
    while root.type in MEMBERS or (
        root.type == "call_expression" and root.named_children[0].type in (*MEMBERS, "call_expression")
    ):
        links.insert(0, root)
        root = root.named_children[0]
    head, groups = _grouped(root, links)
    parts = [
        [lookup(one, show) if one.type in MEMBERS else _arguments(one, show) for one in own]
        for own in (head, *groups)
    ]
    parts[0].insert(0, show(root))
    is_merged = bool(groups) and _starts_short(node, root, head)
    one_line: list[Doc] = list(parts)
    if len(groups) <= _FEW_CALLS + is_merged - 1:
        return Group(one_line), False
    kept = 1 + is_merged
    expanded: Doc = [one_line[:kept], Indent([[HARD, one] for one in one_line[kept:]])]
    calls = [one for one in (root, *links) if one.type == "call_expression"]
    is_complex = len(calls) > _FEW_CALLS and not all(
        is_simple(one) for own in calls for one in arguments_of(own)
    )
    if is_complex or will_break(one_line[:-1]):
        return Group(expanded), True
    return Group(one_line, options=(one_line, expanded)), True


def lookup(node: Node, show: Printer) -> Doc:
    mark = "?." if any(one.type == "optional_chain" for one in node.children) else ""
    if node.type == "member_expression":
        return (mark or ".") + text_of(part_of(node, "property"))
    return [mark, "[", show(part_of(node, "index")), "]"]


def _grouped(root: Node, links: list[Node]) -> tuple[list[Node], list[list[Node]]]:
    """Each group is some lookups and then their calls. The head stays with the root."""
    start = 0
    while start < len(links) and (links[start].type in CALLS or _is_literal_index(links[start])):
        start += 1
    if root.type not in CALLS:
        while start + 1 < len(links) and links[start].type in MEMBERS and links[start + 1].type in MEMBERS:
            start += 1
    groups: list[list[Node]] = []
    is_called = True
    for link in links[start:]:
        if not groups or (is_called and link.type in MEMBERS and not _is_literal_index(link)):
            groups.append([])
            is_called = False
        is_called = is_called or link.type in CALLS
        groups[-1].append(link)
    return links[:start], groups


def _is_literal_index(link: Node) -> bool:
    return link.type == "subscript_expression" and part_of(link, "index").type in LITERALS


def _starts_short(node: Node, root: Node, head: list[Node]) -> bool:
    if head:
        return bool(_FACTORY.match(text_of(head[-1].child_by_field_name("property"))))
    is_statement = node.parent is not None and node.parent.type == "expression_statement"
    name = text_of(root) if root.type == "identifier" else None
    return name is not None and (bool(_FACTORY.match(name)) or (is_statement and len(name) <= _SHORT_NAME))


def _arguments(node: Node, show: Printer) -> Doc:
    given, types = arguments_of(node), text_of(node.child_by_field_name("type_arguments"))
    if not given:
        return f"{types}()"
    parts = [show(one) for one in given]
    listed: Doc = [types, "(", Indent([SOFT, joined([",", LINE], parts), LAST_COMMA]), SOFT, ")"]
    apart = Group(listed, is_broken=True)
    if _composes_functions(given):
        return apart
    if not _hugs_last(given):
        return Group(listed)
    if will_break(parts[:-1]):
        return apart
    start: Doc = [types, "(", [[one, ", "] for one in parts[:-1]]]
    last = parts[-1]
    if given[-1].type == "arrow_function" and isinstance(last, Group):
        # A body that moves to a line of its own takes the closing parenthesis down with it.
        is_moved = bare(part_of(given[-1], "body")).type not in _HUGGED_BODIES[:3]
        last = Group(last.content, [LAST_COMMA, SOFT] if is_moved else "")
    opened = Group(last.content if isinstance(last, Group) else last, is_broken=True)
    return Group(start, last, ")", options=([start, opened, ")"], apart))


def _hugs_last(given: list[Node]) -> bool:
    last = given[-1]
    if len(given) > 1 and given[-2].type == last.type:
        return False
    if last.type == "arrow_function":
        return bare(part_of(last, "body")).type in _HUGGED_BODIES
    members = last.named_children
    are_numbers = len(given) > 1 and len(members) > 1 and all(one.type == "number" for one in members)
    return last.type in ("object", "array") and bool(members) and not are_numbers


def _composes_functions(given: list[Node]) -> bool:
    inner = (one for own in given if own.type == "call_expression" for one in arguments_of(own))
    count = sum(one.type in FUNCTIONS for one in given)
    return len(given) > 1 and (count > 1 or any(one.type in FUNCTIONS for one in inner))
