"""Statements, assignments, lists and types."""

from functools import partial
from itertools import pairwise

from tree_sitter import Node

from unwind_play.stacks.hono.formatting import calls, operators
from unwind_play.stacks.hono.formatting.layout import (
    HARD,
    LAST_COMMA,
    LINE,
    SOFT,
    Doc,
    Group,
    Hanging,
    IfBroken,
    Indent,
    joined,
    width_of,
)
from unwind_play.stacks.hono.formatting.syntax import (
    ASSIGNMENTS,
    CALLS,
    LITERALS,
    MEMBERS,
    arguments_of,
    bare,
    hugs_right,
    is_plain_member,
    part_of,
    text_of,
)

WIDTH = 100

_SHORT_ARGUMENT = WIDTH // 4
_SHORT_KEY = 5
_LISTS = {
    "object": ("{", LINE, "}"),
    "named_imports": ("{", LINE, "}"),
    "array": ("[", SOFT, "]"),
    "formal_parameters": ("(", SOFT, ")"),
}
# Their parts follow each other, with the spaces that were written between them.
_ROWS = (
    *("export_statement", "import_statement", "import_clause", "lexical_declaration", "expression_statement"),
    *("function_declaration", "method_definition", "interface_declaration", "property_signature"),
    *("type_annotation", "array_type", "else_clause", "if_statement", "await_expression", "as_expression"),
    *("unary_expression", "spread_element", "non_null_expression", "throw_statement"),
    "for_in_statement",
)


def show(node: Node) -> Doc:
    kind = node.type
    if kind == "program":
        return _lines(node)
    if kind in ("statement_block", "interface_body"):
        return ["{", Indent([HARD, _lines(node)]), HARD, "}"] if node.named_children else "{}"
    if _is_unusual(node):
        return _verbatim(node)
    if kind in _LISTS:
        return _list(node)
    if kind in ASSIGNMENTS and node.child_by_field_name("value"):
        return [_assignment(node), ";" * (kind == "type_alias_declaration")]
    if kind in CALLS:
        return calls.call(node, show)
    if kind in _ROWS:
        return _row(node.children)
    printer = _PRINTERS.get(kind)
    return printer(node) if printer else _verbatim(node)


def _is_unusual(node: Node) -> bool:
    """A tagged template, or a comment that is neither between statements nor between members."""
    given = node.child_by_field_name("arguments")
    parts = [*node.children, *(given.children if given else ())]
    has_comment = node.type not in _LISTS and any(one.type == "comment" for one in parts)
    return has_comment or (given is not None and given.type != "arguments")


def _verbatim(node: Node) -> Doc:
    first, *rest = text_of(node).split("\n")
    if node.type == "template_string" or not rest:
        return text_of(node)
    margin = min(len(one) - len(one.lstrip()) for one in rest if one.strip()) - (node.type == "comment")
    return joined(HARD, [first, *(one[max(margin, 0) :] for one in rest)])


def _row(parts: list[Node]) -> Doc:
    spaced: list[Doc] = [show(parts[0])]
    for before, one in pairwise(parts):
        # A union that breaks starts on the next line, and the printer drops the space before it.
        spaced += (" " * (before.end_byte < one.start_byte), show(one))
    return spaced


def _lines(node: Node) -> Doc:
    parts: list[Doc] = []
    before = None
    for one in node.named_children:
        if before:
            parts.append([HARD] * (2 if one.start_point.row > before.end_point.row + 1 else 1))
        parts.append([show(one), ";" * (one.type == "property_signature")])
        before = one
    return parts


def _list(node: Node) -> Doc:
    (opener, edge, closer), members = _LISTS[node.type], node.named_children
    if not members:
        return opener + closer
    if node.type == "named_imports" and len(members) == 1:
        return f"{{ {text_of(members[0])} }}"
    values = [one for one in members if one.type != "comment"]
    are_numbers = len(values) > 1 and all(text_of(one).lstrip("-")[:1].isdigit() for one in values)
    is_filled = node.type == "array" and are_numbers
    parts: list[Doc] = []
    for before, one in zip([None, *members], members, strict=False):
        comma = "" if one.type == "comment" else LAST_COMMA if one == values[-1] else ","
        if before is None:
            parts += (show(one), comma)
        elif is_filled:
            parts += (Group(LINE, show(one)), comma)
        else:
            parts += ([HARD] * (one.start_point.row > before.end_point.row + 1), LINE, show(one), comma)
    is_open = node.type == "object" and members[0].start_point.row > node.start_point.row
    is_table = (
        node.type == "array"
        and len(values) > 1
        and {one.type for one in values} in ({"object"}, {"array"})
        and all(len(one.named_children) > 1 for one in values)
    )
    is_broken = is_open or is_table or len(values) < len(members)
    return Group(opener, Indent([edge, parts]), edge, closer, is_broken=is_broken)


def _assignment(node: Node) -> Doc:
    value = part_of(node, "value")
    left = "".join(text_of(one) for one in node.named_children if one != value)
    left = f"type {left}" if node.type == "type_alias_declaration" else left
    start, right = left + ASSIGNMENTS[node.type], show(value)
    has_short_key = node.type == "pair" and width_of(left) < _SHORT_KEY - 2
    inner = value
    while inner.type in ("await_expression", "unary_expression", "non_null_expression"):
        inner = inner.named_children[0]
    test = bare(part_of(value, "condition")) if value.type == "ternary_expression" else value
    if (test.type == "binary_expression" and not hugs_right(test)) or (
        not has_short_key and (inner.type == "string" or is_plain_member(inner) or _breaks_poorly(value))
    ):
        return Group(start, Group(Indent([LINE, right])))
    if has_short_key or value.type in ("template_string", "true", "false", "number"):
        return Group(start, " ", right)
    return Group(start, Hanging(right))


def _breaks_poorly(node: Node) -> bool:
    """Whether it is a short chain whose calls have at most one short argument."""
    link = node
    while link.type in (*MEMBERS, "call_expression"):
        if link.type == "call_expression":
            given = arguments_of(link)
            if len(given) > 1 or not all(map(_is_short, given)):
                return False
            if link.named_children[0].type in MEMBERS and calls.chain(link, show)[1]:
                return False
        link = link.named_children[0]
    return link != node and link.type == "identifier"


def _is_short(node: Node) -> bool:
    if node.type == "unary_expression":
        return _is_short(part_of(node, "argument"))
    if node.type in ("string", "identifier", "regex"):
        return len(text_of(node.child_by_field_name("pattern") or node)) <= _SHORT_ARGUMENT
    return node.type in LITERALS


def _member(node: Node) -> Doc:
    subject, outer = part_of(node, "object"), node.parent
    is_alone = subject.type == "identifier" and not (outer and outer.type in MEMBERS)
    own = calls.lookup(node, show)
    stays = is_alone or node.type == "subscript_expression"
    return [show(subject), own if stays else Group(Indent([SOFT, own]))]


def _arrow(node: Node) -> Doc:
    body = part_of(node, "body")
    head = " ".join(text_of(node)[: -len(text_of(body))].split())
    if bare(body).type in ("statement_block", "object", "array", "template_string"):
        return Group(head, " ", show(body))
    opener, closer = (IfBroken("", one) if bare(body).type == "ternary_expression" else "" for one in "()")
    inner = bare(body) if bare(body).type == "ternary_expression" else body
    return Group(head, Indent([LINE, opener, show(inner), closer]))


def _union(node: Node) -> Doc:
    options, inner = list[Doc](), node
    while inner.type == "union_type":
        inner, last = inner.named_children
        options.insert(0, Indent(show(last)))
    listed: Doc = [IfBroken("| "), joined([LINE, "| "], [Indent(show(inner)), *options])]
    is_enclosed = node.parent is not None and node.parent.type == "parenthesized_type"
    return Group(listed if is_enclosed else Indent([SOFT, listed]))


def _generic(node: Node) -> Doc:
    name, given = node.named_children[0], node.named_children[1].named_children
    if [one.type for one in given] in (["type_identifier"], ["predefined_type"]):
        return text_of(node)
    return Group(text_of(name), "<", Indent([SOFT, joined([",", LINE], list(map(show, given)))]), SOFT, ">")


_PRINTERS: dict[str, calls.Printer] = {
    **dict.fromkeys(MEMBERS, _member),
    **dict.fromkeys(
        ("parenthesized_expression", "parenthesized_type"), partial(operators.parenthesized, show=show)
    ),
    "arrow_function": _arrow,
    "binary_expression": partial(operators.binary, show=show),
    "ternary_expression": partial(operators.ternary, show=show),
    "return_statement": partial(operators.returned, show=show),
    "union_type": _union,
    "generic_type": _generic,
}
