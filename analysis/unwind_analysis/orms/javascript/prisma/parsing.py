"""Parse Prisma's schema language, whose tree-sitter grammar fails on ordinary schemas.

A line that is not understood costs only itself, and a block that is not closed ends at the next one.
"""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from unwind_analysis import ir
from unwind_analysis.text import with_line_feeds

# A string or a comment that is not closed runs on. Else each later opener would search the rest again.
_STRING = rb'"(?:[^"\\\n]|\\.)*+"?'
_COMMENT = re.compile(rb"%b|(//[^\n]*|/\*[\s\S]*?(?:\*/|(\Z)))" % _STRING)
_BLOCK = re.compile(rb"^[ \t]*(model|enum|type|view|datasource|generator)[ \t]+(\w+)\s*\{", re.MULTILINE)
_TOKEN = re.compile(rb"%b|@{0,2}-?[\w.\x80-\xff]+|\n|\S" % _STRING)
_DEEPEST = 8


class Term(NamedTuple):
    """A name or, with arguments, a function or an attribute. Positional ones have their position as key."""

    name: str
    arguments: "dict[str | int, Argument]"

    def get(self, name: str, position: int | None = None) -> "Argument":
        return self.arguments.get(name, None if position is None else self.arguments.get(position))

    def text(self, name: str, position: int | None = None) -> str | None:
        found = self.get(name, position)
        return found if isinstance(found, str) else None

    def names(self, name: str, position: int | None = None) -> tuple[str, ...]:
        found = self.get(name, position)
        return tuple(one.name for one in (found if isinstance(found, list) else [found]) if type(one) is Term)


Argument = str | int | float | bool | Term | list["Argument"] | None
ABSENT = Term("", {})


class Member(NamedTuple):
    """A field, or a value of an enum. `modifier` is `?`, `[]` or empty."""

    name: str
    at: ir.Site
    type: str
    modifier: str
    attributes: dict[str, Term]

    @property
    def stored_name(self) -> str:
        return self.attributes.get("map", ABSENT).text("name", 0) or self.name


class Block(NamedTuple):
    kind: str
    name: str
    at: ir.Site
    members: list[Member]
    attributes: list[Term]

    def all(self, name: str) -> list[Term]:
        return [one for one in self.attributes if one.name == name]

    @property
    def stored_name(self) -> str:
        return next(iter(self.all("map")), ABSENT).text("name", 0) or self.name


def parse(path: str, text: bytes) -> list[Block]:
    text = with_line_feeds(text)
    text = _COMMENT.sub(lambda found: re.sub(rb"[^\n]", b" ", found[1]) if found[1] else found[0], text)
    starts, blocks = list(_BLOCK.finditer(text)), []
    for start, end in zip(starts, [*(one.start() for one in starts[1:]), len(text)], strict=False):
        block = Block(start[1].decode(), start[2].decode(), ir.Site(path, (), start.start(2)), [], [])
        for offset, line in _lines(text, start.end(), end):
            first = line.pop()
            if first.startswith("@@"):
                block.attributes.append(_term(first[2:], line, 0))
            elif first.isidentifier():
                block.members.append(_member(first, ir.Site(path, (), offset), line))
        blocks.append(block)
    return blocks


def is_malformed(text: bytes) -> bool:
    """Say whether a bracket lacks its partner or a field its type, as while a schema is being typed."""
    # A comment that is not closed counts as a bracket that is not.
    bare = _COMMENT.sub(lambda found: b"" if found[2] is None else b"(", with_line_feeds(text))
    if any(bare.count(opener) != bare.count(closer) for opener, closer in (b"{}", b"()", b"[]")):
        return True
    return any(not one.type for block in parse("", text) if block.kind == "model" for one in block.members)


def _lines(text: bytes, start: int, end: int) -> Iterator[tuple[int, list[str]]]:
    """Yield each line's offset, and its tokens from the last to the first. A list may span lines."""
    line: list[str] = []
    offset, open_lists, has_arguments = 0, 0, False
    for found in _TOKEN.finditer(text, start, end):
        token = found[0].decode(errors="replace")
        open_lists += (token == "[") - (token == "]")
        if token == "}":
            break
        if token != "\n":
            offset = offset if line else found.start()
            line.append(token)
            has_arguments = has_arguments or token == "("
        elif line and line[-1] not in "(," and not (open_lists > 0 and has_arguments):
            yield offset, line[::-1]
            line, open_lists, has_arguments = [], 0, False
    if line:
        yield offset, line[::-1]


def _member(name: str, at: ir.Site, tokens: list[str]) -> Member:
    kind = _term(tokens.pop(), tokens, 0).name if tokens and tokens[-1].isidentifier() else ""
    modifier = {"?": "?", "[": "[]"}.get(tokens[-1], "") if tokens else ""
    attributes = {}
    while tokens:
        if (token := tokens.pop()).startswith("@"):
            attributes[token[1:]] = _term(token[1:], tokens, 0)
    return Member(name, at, kind, modifier, attributes)


def _term(name: str, tokens: list[str], depth: int) -> Term:
    if tokens[-1:] != ["("]:
        return Term(name, {})
    tokens.pop()
    return Term(name, _arguments(tokens, ")", depth + 1))


def _arguments(tokens: list[str], closer: str, depth: int) -> dict[str | int, Argument]:
    found: dict[str | int, Argument] = {}
    while tokens and depth < _DEEPEST and (token := tokens.pop()) != closer:
        if token != ",":
            key: str | int = len(found)
            if len(tokens) > 1 and tokens[-1] == ":":
                key, _, token = token, tokens.pop(), tokens.pop()
            found[key] = _value(token, tokens, depth)
    return found


def _value(token: str, tokens: list[str], depth: int) -> Argument:
    if token == "[":
        return list(_arguments(tokens, "]", depth + 1).values())
    if token.isidentifier() and token not in ("true", "false"):
        return _term(token, tokens, depth)
    try:
        literal: Argument = json.loads(token)
    except ValueError:
        return None
    return literal
