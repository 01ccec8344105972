"""Fingerprints that an edit changes and a formatter does not."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

import yaml
from tree_sitter import Node

_DIGITS = 16
# What formatters add, drop or swap. The tree's shape says all that these do.
_PUNCTUATION = frozenset({",", ";", "'", '"', "line_continuation", "empty_statement"})
_BRACKETS = frozenset("()")
_WRAPPERS = frozenset(
    {"parenthesized_expression", "parenthesized_type", "formal_parameters", "required_parameter"}
)
_NAMES = frozenset({"identifier", "type_identifier", "shorthand_property_identifier"})
_YAML_COMMENT = re.compile(r"(?<!\S)#.*")


def digest(parts: Iterable[str]) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:_DIGITS]


def of_code(root: Node, imports: Iterable[Node] = ()) -> str:
    """Of the `imports`, only the comments count."""
    skipped = set(imports)
    parts: list[str] = []
    for node in root.children:
        if node in skipped:
            parts += (_token(one) for one in _leaves(node) if one.type.endswith("comment"))
        elif root.has_error:
            # How a broken file is parsed depends on its layout.
            parts += (_token(one) for one in _leaves(node) if one.type not in _PUNCTUATION)
        else:
            parts += _shape(node)
    return digest(parts)


def of_data(path: str, text: str) -> str:
    with suppress(ValueError, RecursionError, yaml.YAMLError):
        if path.endswith(".json"):
            return digest([json.dumps(json.loads(text))])
        if path.endswith((".yaml", ".yml")):
            return digest([*_yaml_events(text), *(one.rstrip() for one in _YAML_COMMENT.findall(text))])
    return digest(filter(None, map(str.rstrip, text.split("\n"))))


def names_in(root: Node) -> set[str]:
    """Return the names that code uses, without those of members."""
    return {
        _token(one)
        for one in _leaves(root)
        if one.type in _NAMES and not (one.parent and one.parent.child_by_field_name("attribute") == one)
    }


def _shape(top: Node) -> Iterator[str]:
    pending: list[Node | None] = [top]
    while pending:
        node = pending.pop()
        if node is None:
            yield ")"
        elif (kind := node.type) in _PUNCTUATION or kind in _BRACKETS:
            continue
        elif _is_token(node):
            yield _token(node)
        else:
            if kind not in _WRAPPERS:
                yield f"{kind}("
                pending.append(None)
            pending += reversed(node.children)


def _leaves(top: Node) -> Iterator[Node]:
    pending = [top]
    while pending:
        node = pending.pop()
        if _is_token(node):
            yield node
        else:
            pending += reversed(node.children)


def _is_token(node: Node) -> bool:
    """The children of a Python string's content are only its escapes."""
    return not node.child_count or node.type == "string_content"


def _token(node: Node) -> str:
    written, kind = (node.text or b"").decode(errors="replace"), node.type
    if kind.endswith("comment"):
        return "".join(written.split())
    return written.replace("'", '"').replace('\\"', '"') if kind.startswith("string") else written


def _yaml_events(text: str) -> Iterator[str]:
    for event in yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
        yield f"{type(event).__name__} {getattr(event, 'anchor', '')} {getattr(event, 'value', '')}"
