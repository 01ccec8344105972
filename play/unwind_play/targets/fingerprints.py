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
_PUNCTUATION = frozenset({",", ";", "line_continuation", "empty_statement"})
_BRACKETS = frozenset("()")
_WRAPPERS = frozenset(
    {"parenthesized_expression", "parenthesized_type", "formal_parameters", "required_parameter"}
)
_NAMES = frozenset({"identifier", "type_identifier", "shorthand_property_identifier"})
_STRING = re.compile(r"""(\w*)("{3}|'{3}|["'])(.*)\2""", re.DOTALL)
_ESCAPE = re.compile(r"\\(.)")
_YAML_NOT_TEXT = re.compile(r"[-+.\d_:e]*|true|false|yes|no|on|off|null|~", re.IGNORECASE)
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
            if kind == "empty_statement" and node.parent and node.parent.type == "for_statement":
                yield kind
        elif _is_token(node):
            yield _token(node)
        else:
            is_leading_bar = kind == "union_type" and node.named_child_count == 1
            if kind not in _WRAPPERS and not is_leading_bar:
                yield f"{kind}("
                pending.append(None)
            pending += reversed(node.named_children if is_leading_bar else node.children)


def _leaves(top: Node) -> Iterator[Node]:
    pending = [top]
    while pending:
        node = pending.pop()
        if _is_token(node):
            yield node
        else:
            pending += reversed(node.children)


def _is_token(node: Node) -> bool:
    """A string is one token, unless code is interpolated in it."""
    if node.type == "string":
        return all(one.type != "interpolation" for one in node.children)
    return not node.child_count or node.type == "string_content"


def _token(node: Node) -> str:
    written, kind = (node.text or b"").decode(errors="replace"), node.type
    if kind.endswith("comment"):
        return "".join(written.split())
    if kind == "string" and (parts := _STRING.fullmatch(written)):
        prefix, content = parts[1].lower(), parts[3]
        parent = node.parent
        if parent and parent.type in ("module", "block"):
            # Formatters indent a docstring.
            content = " ".join(content.split())
        # In JavaScript, whose quotes are nodes without a name, a key means the same without them.
        is_key = (
            parent and parent.children[0] == node and parent.type == "pair" and not node.children[0].is_named
        )
        if "r" not in prefix:
            content = _ESCAPE.sub(lambda one: one[1] if one[1] in "'\"" else one[0], content)
        return content if is_key else f'{prefix}"{content}'
    return written.replace("'", '"') if kind in ("string_start", "string_end") else written


def _yaml_events(text: str) -> Iterator[str]:
    for event in yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
        yield f"{type(event).__name__} {getattr(event, 'anchor', '')}"
        if isinstance(event, yaml.ScalarEvent):
            needs_quotes = event.style and _YAML_NOT_TEXT.fullmatch(event.value)
            yield f"{event.tag} {bool(needs_quotes)} {event.value}"
