"""Add an operation to a document by inserting text, so that every other byte stays as it is."""

import json
import re
from typing import Any

from unwind_analysis.drift.compare import Undocumented
from unwind_analysis.drift.documents import Document, PathItem
from unwind_analysis.drift.tree import Node, Tree, TreeError, parse_tree
from unwind_analysis.routing import templates
from unwind_analysis.text import Edit, Span

_PLAIN_KEY = re.compile(r"[A-Za-z/][\w/{}.~-]*")
_PLAIN_VALUE = re.compile(r"(?!(?:true|false|null|yes|no|on|off|y|n)$)[A-Za-z]\w*( \w+)*", re.IGNORECASE)


def add_operation(finding: Undocumented) -> Edit | None:
    """Return the edit, or None if the document is written in a way that one insertion cannot extend."""
    route, document = finding.route, finding.pairing.document
    if document.tree is None:
        return None
    path = route.path[len(finding.pairing.base) :] or "/"
    path = next((known for known in document.items if templates.shape(known) == templates.shape(path)), path)
    item = document.items.get(path)
    addition: dict[str, Any] = {route.method.lower(): _operation(document, path, item)}
    if item is None:
        item, addition = document.paths, {path: addition}
    if item is None:
        item, addition = PathItem(document.tree, document.tree.root, document.tree.root), {"paths": addition}
    if item.node is None or item.node.is_shared:
        return None
    edit = _insert(item.tree, item.key, item.node, addition)
    try:
        parse_tree(item.tree.path, item.tree.text.replace(edit.span.start, edit.span.end, edit.text))
    except TreeError:
        return None
    return edit


def _operation(document: Document, path: str, item: PathItem | None) -> dict[str, Any]:
    is_swagger = document.tree is not None and document.tree.root.get("swagger") is not None
    kind = {"type": "string"} if is_swagger else {"schema": {"type": "string"}}
    shared = item.node.get("parameters") if item and item.node else None
    declared = [one.text_at("name") for one in shared.items] if shared else []
    # A parameter behind a `$ref` is taken to be the path's.
    names = (
        [] if None in declared else [name for name in templates.parameter_names(path) if name not in declared]
    )
    parameters = [{"name": name, "in": "path", "required": True, **kind} for name in names]
    responses = {"responses": {"default": {"description": "Not described yet"}}}
    return {"parameters": parameters, **responses} if parameters else responses


def _insert(tree: Tree, key: Node, node: Node, addition: dict[str, Any]) -> Edit:
    text, step = tree.text, _indent_step(tree)
    keys = [entry[0] for entry in (node.entries or {}).values()]
    if keys and not node.is_flow:
        last_line = text.line_of(tree.offset(len(tree.source[: node.content_end].rstrip())))
        lines = _yaml_lines(addition, text.indent_at(tree.offset(keys[0].start)), step)
        return text.insert_lines(tree.path, last_line + 1, lines)
    if not tree.root.is_flow and not keys:
        # `paths: {}` or `paths:` becomes a block.
        lines = _yaml_lines(addition, text.indent_at(tree.offset(key.start)) + step, step)
        start = tree.offset(len(tree.source[: node.start].rstrip(" ")))
        end = tree.offset(node.end)
        return Edit(Span(tree.path, start, max(start, end)), "".join(text.newline + line for line in lines))
    return _insert_into_braces(tree, node, keys, addition, step)


def _insert_into_braces(
    tree: Tree, node: Node, keys: list[Node], addition: dict[str, Any], step: str
) -> Edit:
    text = tree.text
    opening = tree.offset(node.start)
    after = tree.offset(node.content_end) if node.entries else opening + 1
    is_multiline = text.line_of(tree.offset(keys[0].start)) > text.line_of(opening) if keys else step != ""
    member = json.dumps(addition, ensure_ascii=False)[1:-1]
    if is_multiline:
        indent = text.indent_at(opening)
        lines = json.dumps(addition, indent=step, ensure_ascii=False).split("\n")[1 : -1 if keys else None]
        member = "".join(text.newline + indent + line for line in lines).removesuffix("" if keys else "}")
    separator = "" if not keys else "," if is_multiline else ", "
    return Edit(Span(tree.path, after, after), separator + member)


def _indent_step(tree: Tree) -> str:
    """Return the document's own unit of indentation, which is empty for JSON on one line."""
    match = re.search(r"[\r\n]([ \t]+)[^\s#]", tree.source)
    return match.group(1) if match else "" if tree.root.is_flow else "  "


def _yaml_lines(mapping: dict[str, Any], indent: str, step: str) -> list[str]:
    lines = []
    for key, value in mapping.items():
        head = f"{indent}{key if _PLAIN_KEY.fullmatch(key) else json.dumps(key, ensure_ascii=False)}:"
        if isinstance(value, dict):
            lines += [head, *_yaml_lines(value, indent + step, step)]
        elif isinstance(value, list):
            lines.append(head)
            for entry in value:
                first, *rest = _yaml_lines(entry, f"{indent}{step}  ", step)
                lines += [f"{indent}{step}- {first.lstrip()}", *rest]
        else:
            is_plain = isinstance(value, str) and _PLAIN_VALUE.fullmatch(value)
            lines.append(f"{head} {value if is_plain else json.dumps(value, ensure_ascii=False)}")
    return lines
