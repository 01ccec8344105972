"""What stands around a line of the source: comments, its function, and what may be quoted."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from tree_sitter import Node

from unwind_analysis.flows.spelling import is_secret
from unwind_analysis.languages import language_of, parse_unit
from unwind_analysis.syntax import Unit
from unwind_analysis.text import Text

MARKER = re.compile(r"(?:^|(?<=[\s(@*#/]))(TODO|FIXME|HACK|XXX)\b(?![-.]\w)|^(?i:(todo|fixme|hack)\s*[:(])")

_CLASSES = ("class", "class_definition", "class_declaration", "type_declaration")
_LINES_ABOVE = 3
_LONGEST_STATEMENT = 12
_LONGEST_QUOTE = 200
_LEAST_WORDS = 2
_SIGNS = re.compile(r"^\s*(?:/\*+|//+|#+|\*+(?!/)|=begin|=end)?\s*|\s*\*+/\s*$")
_NO_PROSE = re.compile(r"(?i)noqa|type:|pylint|pragma|eslint|@ts-|nolint|nosec|rubocop|prettier|fmt:|unwind:")
_CODE = re.compile(r"[;{}]$|^[\w.]+(\(.*\)$| = )")
_QUOTED = re.compile(r"""(["'`])((?:(?!\1)[^\\\n]|\\.)*)\1""")
_OPAQUE = re.compile(r"(?=[\w+/=-]*\d)(?=[\w+/=-]*[A-Za-z])[\w+/=-]{20,}")
_ASSIGNMENT = re.compile(rb"\b([A-Za-z_]\w*)(?:: ?\w+)? *:?=(?!=)")
_GIVEN = re.compile(r"""([\w-]+)["'\]]*\s*(?:[:=!]=*|\bis\b)\s*(\S)""")
_STARTS = "\"'`0123456789"
_CODES = ("pin", "otp")
_ADDRESS = re.compile(r"https?://[^?\s]+")


class Comment(NamedTuple):
    """One line of a comment, without its signs. It `stands_alone` if no code is before it."""

    text: str
    stands_alone: bool


class Source:
    """Lines count from 1."""

    def __init__(self, unit: Unit) -> None:
        self._unit, self._text = unit, unit.text

    @cached_property
    def comments(self) -> dict[int, Comment]:
        found = {}
        for node in self._comment_nodes():
            first = self._text.line_of(node.start_byte)
            is_alone = not self._text.slice(self._text.line_start(first), node.start_byte).strip()
            for line, text in enumerate(re.split(r"\r\n|\r|\n", self._slice(node)), first + 1):
                found[line] = Comment(_SIGNS.sub("", text), is_alone)
        return found

    @cached_property
    def assignments(self) -> dict[str, list[int]]:
        """The lines at which each name is given a value."""
        found: dict[str, list[int]] = {}
        for one in _ASSIGNMENT.finditer(self._text.data):
            found.setdefault(one[1].decode(), []).append(self._text.line_of(one.start()) + 1)
        return found

    def line(self, line: int) -> str:
        return self._text.line(line - 1).strip()

    def statement(self, line: int) -> range:
        """Return the lines of what starts at a line, up to where its brackets close."""
        depth = 0
        for last in range(line, line + _LONGEST_STATEMENT):
            code = _QUOTED.sub("", self.line(last))
            depth += sum(map(code.count, "([")) - sum(map(code.count, ")]"))
            if depth <= 0 or code.endswith(("=> {", ") {")):
                break
        return range(line, last + 1)

    def is_commented(self, lines: range) -> bool:
        """Say whether prose stands at these lines, just above them or as the first thing within them."""
        first = lines.start
        while first > max(lines.start - _LINES_ABOVE, 1) and self.line(first - 1):
            first -= 1
        function = self._function_at(lines.start)
        first = max(first, self._lines_of(function).start if function else 1)
        is_block = self.line(lines.stop - 1).endswith(("{", ":")) or self.line(lines.start).startswith("if ")
        near = (*range(first, lines.start), *[lines.stop] * is_block)
        own = [one for line in near if (one := self.comments.get(line)) and one.stands_alone]
        own += filter(None, map(self.comments.get, lines))
        return any(map(_is_prose, own)) and not any(MARKER.search(one.text) for one in own)

    def prose_around(self, line: int) -> str:
        """Return the comments and the docstring of the function around a line."""
        if (function := self._function_at(line)) is None:
            return ""
        lines = self._lines_of(function)
        first = lines.start
        while first > 1 and (first - 1 in self.comments or self.line(first - 1).startswith("@")):
            first -= 1
        said = [self.comments[one].text for one in range(first, lines.stop) if one in self.comments]
        return " ".join([*said, *re.findall(r'(?s)"""(.*?)"""', self._slice(function))[:1]])

    def name_at(self, line: int) -> str | None:
        """Name the function that starts at a line or is around it, with its class."""
        while self.line(line).startswith("@"):
            line = self.statement(line).stop
        names = (one.child_by_field_name("name") for one in self._around(line) if one.type in _CLASSES)
        owner = next((self._slice(one) for one in names if one), None)
        return ".".join(filter(None, (owner, self._unit.function_name_at(self._offset(line))))) or None

    def scopes(self, line: int) -> Iterator[range]:
        """Yield the lines of the functions around a line, from the inside out, or else of its class."""
        nodes = list(self._around(line))
        functions = [one for one in nodes if one.type in self._unit.grammar.function_types]
        return map(self._lines_of, functions or [one for one in nodes if one.type in _CLASSES])

    def declaration_below(self, line: int) -> range:
        """Return the lines of what the comment at a line stands above."""
        while line in self.comments and self.comments[line].stands_alone:
            line += 1
        starting = [one for one in self._around(line) if one.parent and self._lines_of(one).start == line]
        fitting = [one for one in starting if one.type not in self._unit.grammar.block_types]
        return self._lines_of(fitting[-1]) if fitting and self.line(line) else range(0)

    def _function_at(self, line: int) -> Node | None:
        return next(
            (one for one in self._around(line) if one.type in self._unit.grammar.function_types), None
        )

    def _around(self, line: int) -> Iterator[Node]:
        offset = self._offset(line)
        node = self._unit.tree.root_node.descendant_for_byte_range(offset, offset + 1)
        while node is not None:
            yield node
            node = node.parent

    def _offset(self, line: int) -> int:
        start = self._text.line_start(line - 1)
        return start + len(self._text.indent_at(start))

    def _lines_of(self, node: Node) -> range:
        return range(self._text.line_of(node.start_byte) + 1, self._text.line_of(node.end_byte) + 2)

    def _slice(self, node: Node) -> str:
        return self._text.slice(node.start_byte, node.end_byte)

    def _comment_nodes(self) -> Iterator[Node]:
        root, end = self._unit.tree.root_node, 0
        for sign in re.finditer(rb"#|//|/\*|=begin", self._text.data):
            node = root.descendant_for_byte_range(*sign.span()) if sign.start() >= end else None
            if node is not None and node.type.endswith("comment"):
                end = node.end_byte
                yield node


class Sources:
    def __init__(self, texts: Mapping[str, Text]) -> None:
        self.texts = texts
        self._read: dict[str, Source | None] = {}
        self._settings: dict[str, list[str]] = {}

    def get(self, path: str) -> Source | None:
        if path not in self._read:
            unit = parse_unit(path, self.texts[path]) if path in self.texts else None
            self._read[path] = Source(unit) if unit else None
        return self._read[path]

    def setting(self, name: str) -> list[str]:
        """Return the source files that seem to give a name a value."""
        if name not in self._settings:
            word, pattern = name.encode(), re.compile(rf"\b{name}(: ?\w+)? *=(?!=)".encode())
            paths = (one for one in self.texts if language_of(one) and word in self.texts[one].data)
            self._settings[name] = sorted(one for one in paths if pattern.search(self.texts[one].data))
        return self._settings[name]


def quotable(text: str, *, is_prose: bool = False) -> str | None:
    """Return None for text that may hold a secret. In prose, one needs no quotes."""
    if may_hold_secret(text) or (is_prose and any(is_secret(one[1]) for one in _GIVEN.finditer(text))):
        return None
    return text if len(text) <= _LONGEST_QUOTE else f"{text[: _LONGEST_QUOTE - 1]}…"


def may_hold_secret(code: str) -> bool:
    is_given = any(
        is_secret(one[1]) or one[1].lower() in _CODES for one in _GIVEN.finditer(code) if one[2] in _STARTS
    )
    is_beside = bool(_QUOTED.search(code)) and any(map(is_secret, re.findall(r"\w+", without_strings(code))))
    return is_given or is_beside or is_secret("", code) or bool(_OPAQUE.search(_ADDRESS.sub("", code)))


def strings_in(code: str) -> list[str]:
    return [one[2] for one in _QUOTED.finditer(code)]


def without_strings(code: str) -> str:
    return _QUOTED.sub('""', code)


def _is_prose(comment: Comment) -> bool:
    text = comment.text
    return len(text.split()) >= _LEAST_WORDS and not _NO_PROSE.match(text) and not _CODE.search(text)
