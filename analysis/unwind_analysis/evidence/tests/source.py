"""A test file's structure: its brackets, its blocks and its tests. Offsets are those of the bytes."""

import re
from bisect import bisect_right
from functools import cached_property
from typing import NamedTuple

_QUOTED = r"""(?<!\\)(?:"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')"""
_TRIPLE = r'"""[\s\S]*?"""'
_SLASHES = r"(?<!\\)//[^\n]*|(?<![\\\w])/\*[\s\S]*?(?:\*/|\Z)"
_LEXEMES = {
    "javascript": re.compile(rf"{_SLASHES}|{_QUOTED}|`(?:[^`\\]|\\.)*`"),
    "python": re.compile(rf"#[^\n]*|{_TRIPLE}|'''[\s\S]*?'''|{_QUOTED}"),
    "ruby": re.compile(rf'#(?!\{{)[^\n]*|(?<!\\)"(?:#\{{[^{{}}\n]*\}}|[^"\\\n]|\\.)*+"|{_QUOTED}'),
    "go": re.compile(rf"{_SLASHES}|{_QUOTED}|`[^`]*`"),
    "java": re.compile(rf"{_SLASHES}|{_TRIPLE}|{_QUOTED}"),
}
_TITLE = r"""(?P<title>"_*"|'_*'|`_*`)"""
_HEADS = {
    "javascript": rf"(?<![\w.$])(?P<skip>x)?(?:it|test|specify|(?P<group>describe|context|suite))"
    rf"(?:\.(?:(?P<off>skip|todo)|\w+))*(?:\((?!\s*[\"'`])(?:[^()]|\([^()]*\))*\))?\(\s*{_TITLE}",
    "python": r"\b(?:def (?P<title>test\w*)|(?P<group>class) (?P<name>\w+))",
    "ruby": rf"^[ \t]*(?:def (?P<name>test_\w+)|(?P<skip>x)?(?:it|test|specify|scenario|example"
    rf"|(?:RSpec\.)?(?P<group>describe|context))(?=[ (])[ (]*(?:{_TITLE}|(?P<subject>[A-Z][\w:]*)|do\b|\{{))",
    "go": rf"^func (?:\([^()]*\) )?(?P<name>Test\w*)\(|\b(?:\w+\.Run|It)\({_TITLE}",
    "java": r"(?P<skip>@(?:Disabled|Ignore)\b[^;{}]{0,200}?)?@\w*Test\b[^;]{0,600}?\bvoid (?P<title>\w+)",
}
_PUNCTUATION = re.compile(r"[()\[\]{},+\n;]")
_CHAINED = re.compile(r"[ \t]*[.\n]")
_LONGEST_GROUP = 20_000
_LONGEST_INDENT = 200


class Block(NamedTuple):
    """A test, or a group of them."""

    title: str
    start: int
    end: int
    is_group: bool
    is_skipped: bool


class Source:
    """`code` is `raw` with blanks for its comments and underscores for the content of its strings."""

    def __init__(self, data: bytes, language: str) -> None:
        self.language = language
        self.raw = data.decode("latin-1").replace("\r\n", " \n").replace("\r", "\n")
        self.code = _LEXEMES[language].sub(_masked, self.raw)

    @cached_property
    def blocks(self) -> list[Block]:
        found = []
        for head in re.finditer(_HEADS[self.language], self.code, re.MULTILINE):
            said = {name for name, text in head.groupdict().items() if text}
            named = next((one for one in ("title", "name", "subject") if one in said), None)
            title = self.raw[slice(*head.span(named))].strip("\"'`") if named else ""
            start = head.start("title") if self.language == "java" else head.start()
            end = self.block_end(start)
            found.append(Block(readable(title), start, end, "group" in said, bool(said & {"skip", "off"})))
        return found

    def blocks_around(self, offset: int) -> list[Block]:
        """The outermost comes first."""
        before = self.blocks[: bisect_right(self.blocks, offset, key=lambda one: one.start)]
        return [one for one in before if offset < one.end]

    def line_start(self, offset: int) -> int:
        return self.code.rfind("\n", 0, offset) + 1

    def chain_start(self, offset: int) -> int:
        """Return the start of the line on which the chain of calls around an offset begins."""
        start = self.line_start(offset)
        while start and _CHAINED.match(self.code, start):
            start = self.line_start(start - 1)
        return start

    def indent(self, offset: int) -> int:
        start = self.line_start(offset)
        line = self.code[start : start + _LONGEST_INDENT]
        return len(line) - len(line.lstrip(" \t"))

    def block_end(self, offset: int, indent: int | None = None) -> int:
        """Return where the next line starts that is indented no more than the offset's."""
        most = self.indent(offset) if indent is None else indent
        found = re.compile(rf"\n[ \t]{{0,{most}}}[^\s){{]").search(self.code, offset) if most >= 0 else None
        return found.start() if found else len(self.code)

    def split(self, start: int, separator: str, end: int | None = None) -> list[tuple[int, int]]:
        """Cut at a separator outside brackets, up to `end` or to the bracket that closes around `start`."""
        parts, depth, stop = [], 0, min(start + _LONGEST_GROUP, len(self.code)) if end is None else end
        for mark in _PUNCTUATION.finditer(self.code, start, stop):
            depth += (mark[0] in "([{") - (mark[0] in ")]}")
            if depth < 0:
                stop = mark.start()
                break
            if depth == 0 and mark[0] == separator:
                parts.append((start, mark.start()))
                start = mark.end()
        return [self._trimmed(*one) for one in (*parts, (start, stop))]

    def statement_end(self, start: int) -> int:
        """A statement goes on while a bracket is open, or an operator joins its lines."""
        depth, code = 0, self.code
        for mark in _PUNCTUATION.finditer(code, start, start + _LONGEST_GROUP):
            depth += (mark[0] in "([{") - (mark[0] in ")]}")
            at = mark.start()
            if depth < 0 or (depth == 0 and mark[0] == ";"):
                return at
            if depth == 0 and mark[0] == "\n":
                before, after = (
                    code[max(start, at - _LONGEST_INDENT) : at].rstrip(),
                    code[at : at + _LONGEST_INDENT].lstrip(),
                )
                if not (before.endswith(tuple(",+=\\.")) or after.startswith((".", "+"))):
                    return at
        return min(start + _LONGEST_GROUP, len(code))

    def _trimmed(self, start: int, end: int) -> tuple[int, int]:
        text = self.code[start:end]
        start += len(text) - len(text.lstrip())
        return start, start + len(text.strip())


def readable(raw: str) -> str:
    return raw.encode("latin-1").decode(errors="replace")


def _masked(lexeme: re.Match[str]) -> str:
    text = lexeme[0]
    return " " * len(text) if text[0] in "/#" else text[0] + "_" * (len(text) - 2) + text[0]
