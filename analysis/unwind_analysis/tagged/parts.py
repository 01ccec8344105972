"""Cut a Markdown text into the parts that tagged docs are made of."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Literal, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from unwind_analysis.tagged.syntax import ANCHOR, SCANNED, TAG, without_code
from unwind_analysis.text import Text

_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_MARKUP = re.compile(r"</?[a-zA-Z][^<>]*>")


class Part(NamedTuple):
    """Its lines count from 0, and `end` is past the last. `text` has no comments.

    `detail` is a heading as it is written, or a fence's info string. `anchors` are lines that have one.
    """

    kind: Literal["heading", "anchor", "prose", "scanned", "fence"]
    start: int
    end: int
    text: str = ""
    detail: str = ""
    level: int = 0
    anchors: tuple[int, ...] = ()


def parts_of(text: Text) -> Iterator[Part]:
    source = text.data.decode(errors="replace").removeprefix("\ufeff")
    tokens = _parser().parse(source)
    for position, token in enumerate(tokens):
        start, end = token.map or (0, 0)
        if token.type == "fence":
            yield Part("fence", start, end, token.content, token.info.strip())
        elif token.type == "code_block":
            yield Part("fence", start, end, token.content)
        elif token.type == "html_block":
            yield from _of_html(token.content, start, end)
        elif token.type == "inline" and tokens[position - 1].type == "heading_open":
            own = _of_inline(token.content, *(tokens[position - 1].map or (start, end)))
            yield own._replace(kind="heading", detail=token.content, level=int(tokens[position - 1].tag[1]))
        elif token.type == "inline":
            yield from _of_paragraph(token, text)


@cache
def _parser() -> MarkdownIt:
    """Only blocks are parsed. `[MUST]: why` would else be the definition of a link."""
    return MarkdownIt("commonmark").disable(["inline", "text_join", "reference"])


def _of_html(content: str, start: int, end: int) -> Iterator[Part]:
    lines = content.split("\n")
    for number, line in enumerate(lines, start):
        if ANCHOR.search(line):
            yield Part("anchor", number, number + 1, anchors=(number,))
    if rest := _MARKUP.sub("", _COMMENT.sub("", content)).strip():
        yield Part("prose", start, end, rest)


def _of_paragraph(token: Token, text: Text) -> Iterator[Part]:
    """What is typed right below a stub's facts joins their paragraph, and is still a person's."""
    start, end = token.map or (0, 0)
    lines, count = token.content.split("\n"), 0
    if token.content.startswith(SCANNED):
        for line in lines:
            if not text.line(start + count).lstrip().startswith(">") or TAG.search(without_code(line)):
                break
            count += 1
    if count:
        yield Part("scanned", start, start + count)
    if lines[count:]:
        yield _of_inline("\n".join(lines[count:]), start + count, end)


def _of_inline(content: str, start: int, end: int) -> Part:
    if "<!--" not in content:
        return Part("prose", start, end, content)
    masked = without_code(content)
    anchors = tuple(at for at, line in enumerate(masked.split("\n"), start) if ANCHOR.search(line))
    for comment in reversed(list(_COMMENT.finditer(masked))):
        content = content[: comment.start()] + content[comment.end() :]
    return Part("prose", start, end, content.strip(), anchors=anchors)
