"""Format a whole text."""

import posixpath
import re
from collections.abc import Iterator

from tree_sitter import Node, Parser
from tree_sitter_language_pack import get_language

from unwind_play.stacks.hono.formatting.layout import printed
from unwind_play.stacks.hono.formatting.printing import WIDTH, show
from unwind_play.stacks.hono.formatting.syntax import part_of, text_of

_OWN_MODULE = re.compile(r"(src/.*)\.ts")


def formatted(code: str, indent: int = 0) -> str:
    """`indent` is how far in it will stand. Code that does not parse is left for the compiler to explain."""
    root = _parser().parse(code.encode()).root_node
    return code.strip("\n") if root.has_error else printed(show(root), WIDTH - indent)


def module_text(path: str, code: str) -> str:
    """Format the file at `path`, without the named imports that it does not use."""
    source = code.encode()
    root = _parser().parse(source).root_node
    imports = [one for one in root.named_children if one.type == "import_statement"]
    used = {name for one in root.named_children if one.type != "import_statement" for name in _names_in(one)}
    for statement in reversed(imports):
        kept = _pruned(statement, used, path)
        after = source[statement.end_byte :]
        source = source[: statement.start_byte] + (
            kept.encode() + after if kept else after.removeprefix(b"\n")
        )
    return formatted(source.decode()) + "\n"


def specifier(path: str, module: str) -> str:
    """Spell `src/….ts` as the file at `path` must import it."""
    own = _OWN_MODULE.fullmatch(module)
    if own is None:
        return module
    relative = posixpath.relpath(f"/{own[1]}.js", posixpath.dirname(f"/{path}"))
    return relative if relative.startswith("../") else f"./{relative}"


def _pruned(statement: Node, used: set[str], path: str) -> str:
    module = part_of(statement, "source")
    start = text_of(statement)[: module.start_byte - statement.start_byte]
    clause = statement.named_children[0].named_children[0]
    if clause.type == "named_imports":
        kept = [text_of(one) for one in clause.named_children if text_of(one).split()[-1] in used]
        start = start.replace(text_of(clause), f"{{ {', '.join(kept)} }}") if kept else ""
    elif clause.type == "namespace_import" and text_of(clause).split()[-1] not in used:
        start = ""
    return start and f'{start}"{specifier(path, text_of(module)[1:-1])}";'


def _names_in(root: Node) -> Iterator[str]:
    pending = [root]
    while pending:
        node = pending.pop()
        if node.type in ("identifier", "type_identifier", "shorthand_property_identifier"):
            yield text_of(node)
        pending += node.named_children


def _parser() -> Parser:
    return Parser(get_language("typescript"))
