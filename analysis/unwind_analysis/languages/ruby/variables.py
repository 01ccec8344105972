"""Tell local variables from method calls, which Ruby spells alike."""

from collections.abc import Iterator

from tree_sitter import Node

from unwind_analysis.syntax import children

# These see none of the variables around them.
_CLOSED_SCOPES = frozenset({"program", "method", "singleton_method", "class", "module", "singleton_class"})
_SCOPES = _CLOSED_SCOPES | {"block", "do_block", "lambda"}
_PATTERNS = frozenset(
    {"left_assignment_list", "destructured_left_assignment", "rest_assignment", "destructured_parameter"}
    | {"method_parameters", "block_parameters", "lambda_parameters"}
)
_HOLDERS = frozenset(
    {"body_statement", "block_body", "then", "else", "elsif", "do", "begin", "parenthesized_statements"}
    | {"if", "unless", "if_modifier", "unless_modifier", "case", "when", "while", "until", "for", "binary"}
    | {"assignment", "operator_assignment", "rescue", "ensure"}
)


def outer_variables(inner: Node) -> set[bytes]:
    """Return the variables that the scopes around a block have declared by the time it starts."""
    found: set[bytes] = set()
    scope: Node | None = inner
    while scope and scope.type not in _CLOSED_SCOPES and (scope := scope.parent):
        if scope.type in _SCOPES:
            found.update(_names(scope.child_by_field_name("parameters")))
            found.update(_assigned(scope, inner.start_byte))
    return found


def _assigned(scope: Node, before: int) -> Iterator[bytes]:
    pending = [scope]
    while pending:
        node = pending.pop()
        if node.type in ("assignment", "operator_assignment", "for"):
            yield from _names(node.child_by_field_name("pattern" if node.type == "for" else "left"))
        elif node.type == "rescue":
            for caught in children(node.child_by_field_name("variable")):
                yield from _names(caught)
        pending += (one for one in node.named_children if one.type in _HOLDERS and one.start_byte < before)


def _names(pattern: Node | None) -> Iterator[bytes]:
    pending = [pattern] if pattern else []
    while pending:
        node = pending.pop()
        if node.type in _PATTERNS:
            pending += children(node)
        elif node.type == "identifier":
            yield node.text or b""
        elif node.type.endswith("_parameter") and (name := node.child_by_field_name("name")):
            yield name.text or b""
