"""Read one page of tagged docs: its items, their tags and their fenced blocks."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from unwind_analysis.tagged import syntax
from unwind_analysis.tagged.parts import Part, parts_of
from unwind_analysis.tagged.sections import Section, sections_of
from unwind_analysis.text import Span, Text
from unwind_analysis.workspace.artifacts import ARTIFACT_FOLDER
from unwind_model.spec import Priority

_LEAD = re.compile(r"^(?:[*_]{1,3}(?!\w)|[\s:.,;\u2013\u2014-])+")
# It is matched backwards, since a search for a text's end starts again at each character.
_TRAIL = re.compile(r"^(?:[*_]{1,3}(?!\S)|[\s:(\u2013\u2014-])+")
_PLACEHOLDER = re.compile(r"\W*+(?:todo|tbd|fixme)?\W*+", re.IGNORECASE)
_MOST_REMEMBERED = 2000


class Tag(NamedTuple):
    """Without a `rationale` it has no effect."""

    priority: Priority
    rationale: str | None
    span: Span
    line: int


class Block(NamedTuple):
    """A fenced block. Its content starts on the line after `line`, and `label` is the text just above."""

    info: str
    content: str
    line: int
    label: str


@dataclass(frozen=True, eq=False)
class Item:
    """What a page says of one node. `path` is from `docs/unwind/`, and a span's from the project's root.

    `line` is the anchor's and `span` its id. Lines count from 1. A new tag goes below `tag_line`.
    """

    id: str
    path: str
    line: int
    span: Span
    lines: frozenset[int]
    tag_line: int
    doc_ref: str
    tags: tuple[Tag, ...]
    prose: tuple[str, ...]
    blocks: tuple[Block, ...]
    is_closed: bool
    # Whether its anchor is inside a paragraph, which is then all of it.
    is_inline: bool

    @property
    def tag(self) -> Tag | None:
        """The one that counts. Of tags that contradict each other none does."""
        sound = [one for one in self.tags if one.rationale]
        return sound[0] if len({one.priority for one in sound}) == 1 else None

    @property
    def priority(self) -> Priority | None:
        return tag.priority if (tag := self.tag) else None

    @property
    def rationale(self) -> str | None:
        return tag.rationale if (tag := self.tag) else None

    @property
    def is_documented(self) -> bool:
        """Whether a person wrote anything but a bare tag."""
        return bool(self.prose or self.blocks)


@dataclass(frozen=True, eq=False)
class Page:
    """The `loose` tags and blocks are under no anchor."""

    path: str
    text: Text
    items: tuple[Item, ...]
    headings: tuple[str, ...]
    loose_tags: tuple[Tag, ...]
    loose_blocks: tuple[Block, ...]

    @property
    def file(self) -> str:
        return f"{ARTIFACT_FOLDER}/{self.path}"


_remembered: dict[str, Page] = {}


def read_page(path: str, text: Text) -> Page:
    """A page is parsed again only once its text has changed."""
    page = _remembered.get(path)
    if page is None or page.text.data != text.data:
        if len(_remembered) >= _MOST_REMEMBERED:
            _remembered.clear()
        page = _remembered[path] = _Reader(path, text).page()
    return page


class _Reader:
    def __init__(self, path: str, text: Text) -> None:
        self._path, self._text = path, text
        self._parts = list(parts_of(text))
        self._headings = [one for one in self._parts if one.kind == "heading"]
        self._fragments: dict[Part | None, str] = {}
        uses: Counter[str] = Counter()
        for heading in self._headings:
            # With a number, Play finds no section and takes the whole page, rather than a namesake's.
            letters = syntax.letters_of(heading.detail)
            number = f"-{uses[letters]}" if uses[letters] else ""
            self._fragments[heading] = f"#{syntax.slug_of(heading.detail)}{number}" * bool(letters)
            uses[letters] += 1

    def page(self) -> Page:
        loose, *sections = sections_of(self._parts)
        items = sorted((item for one in sections for item in self._items(one)), key=lambda one: one.span)
        headings = tuple(one.detail for one in self._headings)
        return Page(self._path, self._text, (*items,), headings, (*self._tags(loose),), (*_blocks(loose),))

    def _items(self, section: Section) -> Iterator[Item]:
        tags, blocks, parts = tuple(self._tags(section)), tuple(_blocks(section)), section.parts
        prose = tuple(filter(None, (_words(one.text) for one in parts if one.kind == "prose")))
        lines = {number + 1 for one in parts for number in range(one.start, one.end + 1)}
        is_inline = parts[0].kind == "prose"
        lead = [one.end for one in parts if one.kind == "scanned"] or [o.end for o in parts if o.anchors][-1:]
        doc_ref = self._path + self._fragments.get(section.heading, "")
        for number in section.anchors:
            for found in syntax.ANCHOR.finditer(self._text.line(number)):
                yield Item(
                    id=syntax.id_written_as(found["id"]),
                    path=self._path,
                    line=number + 1,
                    span=self._span(number, *found.span("id")),
                    lines=frozenset(lines),
                    tag_line=lead[0],
                    doc_ref=doc_ref,
                    tags=tags,
                    prose=prose,
                    blocks=blocks,
                    is_closed=bool(found["end"]),
                    is_inline=is_inline,
                )

    def _tags(self, section: Section) -> Iterator[Tag]:
        """A tag's rationale is the rest of its paragraph, or else the next one."""
        texts = [one for one in section.parts if one.kind in ("heading", "prose")]
        for position, part in enumerate(texts):
            found = list(syntax.TAG.finditer(syntax.without_code(part.text)))
            if not found:
                continue
            is_prose = part.kind == "prose"
            below = next((one.text for one in islice(texts, position + 1, None) if one.kind == "prose"), "")
            around = _words(part.text * is_prose) or _words(below) or None
            ends = [*(one.start() for one in found[1:]), len(part.text)]
            for match, end, (span, line) in zip(found, ends, self._places(part), strict=False):
                after = _words(part.text[match.end() : end] * is_prose)
                yield Tag(syntax.priority_named(match["word"]), after or around, span, line)

    def _places(self, part: Part) -> Iterator[tuple[Span, int]]:
        for number in range(part.start, part.end):
            for found in syntax.TAG.finditer(syntax.without_code(self._text.line(number))):
                yield self._span(number, *found.span()), number + 1

    def _span(self, number: int, start: int, end: int) -> Span:
        line, offset = self._text.line(number), self._text.line_start(number)
        start, end = (offset + len(line[:at].encode(errors="replace")) for at in (start, end))
        return Span(f"{ARTIFACT_FOLDER}/{self._path}", start, end)


def _blocks(section: Section) -> Iterator[Block]:
    label = ""
    for part in section.parts:
        if part.kind == "fence" and part.text.strip():
            yield Block(part.detail, part.text, part.start + 1, label)
        is_label = part.kind == "prose" or (part.kind == "heading" and part is not section.heading)
        label = part.text if is_label else ""


def _words(text: str) -> str:
    """Return a paragraph on one line, without its tags, or nothing if it says nothing."""
    for found in reversed(list(syntax.TAG.finditer(syntax.without_code(text)))):
        text = text[: found.start()] + text[found.end() :]
    text = _TRAIL.sub("", _LEAD.sub("", " ".join(text.split()))[::-1])[::-1]
    return "" if not any(map(str.isalnum, text)) or _PLACEHOLDER.fullmatch(text) else text
