"""A handler as Node's routers take it: `router.get(path, function)`, in the file's own style."""

import re

from unwind_play.holes import SENTINEL
from unwind_play.inserters.stub import Stub, quoted


def route_statement(stub: Stub, head: str, escaped_path: str) -> list[str]:
    """`head` is the function up to its arrow. The path still has its parameters in braces."""
    first, *rest = stub.words
    name = first + "".join(word.capitalize() for word in rest)
    data = stub.text.data
    quote = "'" if data.count(b"'") > data.count(b'"') else '"'
    end = ";" if re.search(rb";[ \t]*[\r\n]", data) else ""
    path = re.sub(r"\{([^{}]*)\}", r":\1", escaped_path or "/")
    return [
        stub.id_comment("//"),
        f"{stub.receiver}.{stub.method.lower()}({quoted(path, quote)}, {head} => {{",
        *stub.hole("//", name, f"throw new Error({quoted(f'{SENTINEL} {name}', quote)}){end}"),
        f"}}){end}",
    ]


def escape_pattern(path: str) -> str:
    """Escape what path-to-regexp would read as a pattern."""
    return re.sub(r"[:*?+()\[\]!\\]", r"\\\g<0>", path)
