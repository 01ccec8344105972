"""Tell the expressions that only describe data by their syntax, so that start-up need not read them.

One that is missed costs only a needless boot after an edit within it.
"""

import re

from tree_sitter import Node

from unwind_analysis.syntax import children

_BUILDER = re.compile(
    rb"(?:z|[jJ]oi|[yY]up|S)\s*\.\s*(?:(?:coerce|iso)\b|(?:(?:strict|loose)?[oO]bject|string|number|integer|int|"
    rb"boolean|date|array|enum|nativeEnum|literal|union|discriminatedUnion|intersection|alternatives|record|"
    rb"tuple|lazy|preprocess|email|uuid|url|any|unknown|mixed)\s*[(<])|Type\s*\.\s*[A-Z]\w+\s*[(<]"
)
# These count only in a file that names their library.
_FUNCTIONS = re.compile(
    rb"(?P<drizzle>(?:\w*Table|(?:pg|mysql)Enum|create(?:Insert|Select|Update)Schema)\s*\(|relations\s*\()|"
    rb"(?P<chain>body|query|param|header|cookie|check|checkSchema)\s*\("
)
_USES = re.compile(
    rb"(safe)?parse(Async)?|validate(A?sync)?|spa|cast|isValid(Sync)?|run|then|forEach|map", re.I
)
_MASK = re.compile(rb"\(\s*\{(\s*[\w$]+\s*:\s*true\s*,?)+\s*\}\s*\)")
_MASKED = (b"pick", b"omit", b"partial", b"required")
_EXTENDED = (b"extend", b"safeExtend", b"keys", b"append", b"shape")
_OBJECT_TYPE = re.compile(rb"""["'](object|array)["']""")
_PARTS = frozenset({b"body", b"query", b"querystring", b"params", b"headers", b"response"})


def is_schema_call(node: Node, source: bytes) -> bool:
    start = node.start_byte
    if _BUILDER.match(source, start):
        return _only_builds(node)
    if found := _FUNCTIONS.match(source, start):
        if found["drizzle"]:
            return b"drizzle" in source and _only_builds(node)
        return b"express-validator" in source and _only_builds(node)
    # A schema that is derived from one with a name, as in `User.pick({ id: true })`.
    arguments = node.children[-1]
    if (
        not source.endswith(_MASKED + _EXTENDED, start, arguments.start_byte)
        or arguments.named_child_count != 1
    ):
        return False
    if source.endswith(_MASKED, start, arguments.start_byte):
        return _MASK.fullmatch(source, arguments.start_byte, arguments.end_byte) is not None
    return _holds_builders(arguments.named_children[0], source)


def label_of(call: Node, source: bytes) -> str | None:
    """A chain of express-validator goes by its start, which an edit of its rules leaves alone."""
    found = _FUNCTIONS.match(source, call.start_byte)
    return f"{found['chain'].decode()}(…)" if found and found["chain"] else None


def is_schema_object(node: Node, source: bytes) -> bool:
    """It is a JSON Schema, a route's `schema` that routing does not read, or the validators of a part."""
    key = _key(node.parent) if node.parent else None
    if key in _PARTS and _holds_builders(node, source):
        return True
    if key != b"schema" and not _OBJECT_TYPE.search(source, node.start_byte, node.end_byte):
        return False
    entries = {_key(one): one for one in children(node)}
    if key == b"schema" and entries.keys() & _PARTS:
        return not entries.keys() & {b"hide", None}
    kind = entries[b"type"].child_by_field_name("value") if b"type" in entries else None
    is_typed = kind and _OBJECT_TYPE.match(source, kind.start_byte, kind.end_byte)
    return bool(is_typed and entries.keys() & {b"properties", b"items"})


def _only_builds(node: Node | None) -> bool:
    """A chain that is a statement, or that applies its schema, is there for what it does."""
    if node is None or (node.parent and node.parent.type == "expression_statement"):
        return False
    while node:
        name = node.child_by_field_name("property")
        if name and _USES.fullmatch(name.text or b""):
            return False
        node = node.child_by_field_name("function") or node.child_by_field_name("object")
    return True


def _holds_builders(node: Node, source: bytes) -> bool:
    values = (
        [one.children[-1] for one in children(node) if one.type == "pair"] if node.type == "object" else []
    )
    has_code = any(one.type in ("arrow_function", "function_expression", "object") for one in values)
    return not has_code and any(_BUILDER.match(source, one.start_byte) for one in values)


def _key(entry: Node) -> bytes | None:
    if entry.type == "shorthand_property_identifier":
        return entry.text
    key = entry.child_by_field_name("key")
    return key and (key.text or b"").strip(b"\"'")
