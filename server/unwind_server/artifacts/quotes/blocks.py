"""Blocks of code in Markdown. A comment with a block's digest holds its place."""

import hashlib
import re
from collections.abc import Iterator
from typing import NamedTuple

from markdown_it import MarkdownIt

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_MAY_HAVE_BLOCK = re.compile(r"```|~~~|    |\t|<pre", re.IGNORECASE)
# The marks of the lists and the block quotes around a block.
_CONTAINERS = re.compile(r"(?: *(?:>|[-+*](?= )|\d{1,9}[.)](?= ))){0,20} *")
_PLACEHOLDER = re.compile(r"<!-- unwind: code left out ([0-9a-f]{12}) -->")
_INDENTED_CODE = 4


class Block(NamedTuple):
    """Lines count from 0. `lead` is what must stand before a line to keep it in the block's list or quote."""

    start: int
    end: int
    lead: str
    source: str

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.source.replace("\r", "").rstrip().encode(errors="replace")).hexdigest()[
            :12
        ]


def blocks_in(text: str) -> Iterator[Block]:
    """Diagrams are no code: Unwind draws them from names."""
    if not _MAY_HAVE_BLOCK.search(text):
        return
    lines, indents = _LINE.findall(text), [0]
    for token in MarkdownIt("commonmark").disable("inline").parse(text):
        if token.type == "list_item_close":
            indents.pop()
        if not token.map:
            continue
        start, end = token.map
        lead = next(_CONTAINERS.finditer(lines[start]))[0]
        if token.type == "list_item_open":
            indents.append(len(lead))
        is_fence = token.type == "fence" and token.info.strip() != "mermaid"
        if (
            is_fence
            or token.type == "code_block"
            or (token.type == "html_block" and "<pre" in token.content.lower())
        ):
            if token.type == "code_block":
                marks = lead.rstrip()
                lead = f"{marks} " if marks else " " * min(indents[-1], max(len(lead) - _INDENTED_CODE, 0))
            yield Block(start, end, lead, "".join(lines[start:end]))


def left_out(text: str) -> str | None:
    found = list(blocks_in(text))
    lines = _LINE.findall(text)
    for block in found:
        ending = block.source[len(block.source.rstrip("\r\n")) :]
        placeholder = f"{block.lead}<!-- unwind: code left out {block.digest} -->{ending}"
        lines[block.start : block.end] = [placeholder, *[""] * (block.end - block.start - 1)]
    return "".join(lines) if found else None


def put_back(text: str, own: str) -> tuple[str, bool]:
    sources = {one.digest: one.source.rstrip("\r\n") for one in blocks_in(own)}
    lines, placed = _LINE.findall(text), {one.digest for one in blocks_in(text)}
    for position, line in enumerate(lines):
        found = _PLACEHOLDER.search(line)
        # Words that someone has added to the line must not be lost.
        is_alone = found and _CONTAINERS.fullmatch(line[: found.start()]) and not line[found.end() :].strip()
        if found and is_alone and found[1] in sources:
            lines[position] = sources[found[1]] + line[len(line.rstrip("\r\n")) :]
            placed.add(found[1])
    return "".join(lines), sources.keys() <= placed
