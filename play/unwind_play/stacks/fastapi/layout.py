"""Break a long line of Python as ruff's formatter does, so that the output needs no formatter.

A line is a row of tokens and brackets. Inside brackets it breaks at its loosest operators, and else its last
bracket opens. A trailing comma makes ruff keep an opened bracket open. Where ruff's choice is not certain,
the line stays whole under `# fmt: skip`.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

INDENT = "    "

_TOKEN = re.compile(
    r"""\s*(?:r?"(?:[^"\\]|\\.)*"|r?'(?:[^'\\]|\\.)*'|\d[\d.]*(?:e[+-]?\d+)?|not in\b|is not\b"""
    r"""|\w+|[=!<>]=|->|//|\S)"""
)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
# The loosest come first.
_OPERATORS = (
    ("for",),
    ("if", "else"),
    ("or",),
    ("and",),
    ("==", "!=", "<", "<=", ">", ">=", "in", "not in", "is", "is not"),
    ("|",),
    ("+", "-"),
    ("*", "/", "//", "%"),
)
_KEYWORDS = ("return", "raise", "if", "elif", "assert")


class _UnsureError(Exception):
    pass


@dataclass(frozen=True)
class _Part:
    """A token, with the space before it. An opening bracket has what is inside it."""

    token: str
    inside: tuple[_Part, ...] | None = None

    @property
    def word(self) -> str:
        return self.token.strip()

    def __str__(self) -> str:
        return self.token if self.inside is None else self.token + _text(self.inside) + _CLOSERS[self.word]


def laid_out(line: str, width: int) -> list[str]:
    code = line.lstrip()
    if len(line) <= width or code.startswith(("#", '"""')):
        return [line]
    parts = _parts(iter(_TOKEN.findall(code)))
    try:
        return _Layout(width).statement(parts, line.removesuffix(code))
    except _UnsureError:
        return [f"{line}  # fmt: skip"]


class _Layout:
    def __init__(self, width: int) -> None:
        self._width = width

    def statement(self, parts: Sequence[_Part], indent: str) -> list[str]:
        words = [one.word for one in parts]
        if words[-1] == ",":
            return self._row(parts[:-1], indent, ",")
        if words[0] == "def":
            return self._opened(parts, 2, indent, "")
        if words[0] in _KEYWORDS:
            end = ":" if words[-1] == ":" else ""
            return self._valued(indent + words[0], parts[1 : len(parts) - len(end)], indent, end)
        start = words.index("=") + 1 if "=" in words else 0
        if words[1:2] == [":"]:
            return self._annotated(parts, start, indent)
        if start:
            return self._valued(indent + _text(parts[:start]), parts[start:], indent, "")
        if _loosest(parts):
            raise _UnsureError
        return self._opened(parts, _last_bracket(parts), indent, "")

    def _annotated(self, parts: Sequence[_Part], start: int, indent: str) -> list[str]:
        """A field's type breaks only if breaking its value would not do."""
        name, hint = indent + _text(parts[:2]), parts[2 : start - 1 if start else None]
        head, value = f"{name}{_text(hint)} =", parts[start:]
        if start and (self._fits(f"{head} (") or not any(one.inside for one in hint)):
            return self._valued(head, value, indent, "")
        if _loosest(hint):
            lines = [f"{name} (", *self._row(hint, indent + INDENT, ""), f"{indent})"]
        else:
            lines = self._opened([*parts[:2], *hint], 2 + _last_bracket(hint), indent, "")
        if not start:
            return lines
        closer = f"{lines.pop()} ="
        whole = closer + _text(value)
        return lines + ([whole] if self._fits(whole) else self._valued(closer, value, indent, ""))

    def _valued(self, head: str, value: Sequence[_Part], indent: str, end: str) -> list[str]:
        """Open the value's last bracket, or else put brackets around the value."""
        places, last = _loosest(value), value[-1]
        is_chain = any(one.word == "(" and after.word == "." for one, after in pairwise(value))
        is_item = last.word == "[" and _is_trailer(value, len(value) - 1)
        may_open = not places or (len(places) == 1 and not is_item)
        if is_chain or (places and value[0].inside) or not self._fits(f"{head} ("):
            raise _UnsureError
        if last.inside and may_open and self._fits(head + _text(value[:-1]) + last.token):
            return self._opened([_Part(head), *value], len(value), indent, end)
        inner = self._row(value, indent + INDENT, "")
        is_sure = not (last.inside and may_open) if places else len(inner) == 1 and self._fits(inner[0])
        if head.endswith("raise") or not is_sure:
            raise _UnsureError
        return [f"{head} (", *inner, f"{indent}){end}"]

    def _fits(self, line: str) -> bool:
        return len(line) <= self._width

    def _row(self, parts: Sequence[_Part], indent: str, end: str) -> list[str]:
        line = indent + _text(parts).lstrip() + end
        if self._fits(line):
            return [line]
        if places := _loosest(parts):
            edges = zip([0, *places], [*places, len(parts)], strict=True)
            return [
                line
                for first, after in edges
                for line in self._row(parts[first:after], indent, end if after == len(parts) else "")
            ]
        if any(one.inside for one in parts):
            return self._opened(parts, _last_bracket(parts), indent, end)
        return [line]

    def _opened(self, parts: Sequence[_Part], place: int, indent: str, end: str) -> list[str]:
        bracket, deeper = parts[place], indent + INDENT
        head = indent + (_text(parts[:place]) + bracket.token).lstrip()
        inside = bracket.inside or ()
        if not inside or (not self._fits(head) and any(one.inside for one in parts[:place])):
            raise _UnsureError
        items, is_trailer = _items(inside), _is_trailer(parts, place)
        is_lone = (
            len(items) == 1
            and inside[-1].word != ","
            and (any(one.word == "for" for one in inside) or bracket.word == ("[" if is_trailer else "("))
        )
        is_sole_parameter = parts[0].word == "def" and len(items) == 1
        hugged = deeper + _text(inside)
        if is_lone:
            lines = self._row(inside, deeper, "")
        elif is_trailer and self._fits(hugged) and not is_sole_parameter:
            lines = [hugged]
        else:
            lines = [line for item in items for line in self._row(item, deeper, ",")]
        return [head, *lines, indent + _CLOSERS[bracket.word] + _text(parts[place + 1 :]) + end]


def _parts(tokens: Iterator[str]) -> tuple[_Part, ...]:
    parts = []
    for token in tokens:
        if token.strip() in _CLOSERS.values():
            break
        parts.append(_Part(token, _parts(tokens) if token.strip() in _CLOSERS else None))
    return tuple(parts)


def _text(parts: Sequence[_Part]) -> str:
    return "".join(map(str, parts))


def _items(parts: Sequence[_Part]) -> list[list[_Part]]:
    items: list[list[_Part]] = [[]]
    for part in parts[: -1 if parts[-1].word == "," else None]:
        if part.word == ",":
            items.append([])
        else:
            items[-1].append(part)
    return items


def _loosest(parts: Sequence[_Part]) -> list[int]:
    """A sign has no space after it, and the `in` of a comprehension is no operator."""
    spaced = [
        (place, parts[place].word)
        for place in range(1, len(parts) - 1)
        if parts[place + 1].token.startswith(" ") and not (place > 1 and parts[place - 2].word == "for")
    ]
    found = ([place for place, word in spaced if word in level] for level in _OPERATORS)
    return next(filter(None, found), [])


def _last_bracket(parts: Sequence[_Part]) -> int:
    return max((place for place, one in enumerate(parts) if one.inside), default=0)


def _is_trailer(parts: Sequence[_Part], place: int) -> bool:
    """Tell a call's or a subscript's bracket from a literal's."""
    return place > 0 and not parts[place].token.startswith(" ") and parts[place - 1].word != "="
