"""What the handlers of Node's frameworks share, such as the file's own quotes and semicolons."""

import re
from typing import NamedTuple

from unwind_play.holes import SENTINEL
from unwind_play.inserters.stub import Stub, quoted, with_colons


class Style(NamedTuple):
    """`end` is what ends a statement."""

    quote: str
    end: str


def style_of(stub: Stub) -> Style:
    data = stub.text.data
    quote = "'" if data.count(b"'") > data.count(b'"') else '"'
    return Style(quote, ";" if re.search(rb";[ \t]*[\r\n]", data) else "")


def throwing_hole(stub: Stub, name: str) -> list[str]:
    quote, end = style_of(stub)
    return stub.hole("//", name, f"throw new Error({quoted(f'{SENTINEL} {name}', quote)}){end}")


def route_statement(stub: Stub, head: str, escaped_path: str) -> list[str]:
    """Write `router.get(path, function)`. `head` is the function up to its arrow, and the path has braces."""
    quote, end = style_of(stub)
    path = quoted(with_colons(escaped_path or "/"), quote)
    return [
        stub.id_comment("//"),
        f"{stub.receiver}.{stub.method.lower()}({path}, {head} => {{",
        *throwing_hole(stub, stub.camel_name),
        f"}}){end}",
    ]


def escape_pattern(path: str) -> str:
    """Escape what path-to-regexp would read as a pattern."""
    return re.sub(r"[:*?+()\[\]!\\]", r"\\\g<0>", path)
