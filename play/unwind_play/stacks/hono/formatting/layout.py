"""Wadler's pretty printer, with the choices between layouts that calls need."""

from __future__ import annotations

import unicodedata
from dataclasses import dataclass


@dataclass(frozen=True)
class Line:
    """A line break if its group is broken, and otherwise `flat`."""

    flat: str | None


@dataclass(frozen=True)
class Indent:
    content: Doc


@dataclass(frozen=True)
class IfBroken:
    broken: Doc
    flat: Doc = ""


class Group:
    """`options` are tried in order when the content does not fit on the line."""

    def __init__(self, *content: Doc, is_broken: bool = False, options: tuple[Doc, ...] = ()) -> None:
        self.content: Doc = list(content)
        self.options = options
        self.holds_break = is_broken or will_break(self.content)
        self.is_broken = is_broken or (self.holds_break and not options)


@dataclass(frozen=True)
class Hanging:
    """It starts on this line if the part up to its first possible break fits, and else on the next."""

    content: Doc


Doc = str | Line | Indent | IfBroken | Group | Hanging | list["Doc"]
_Step = tuple[int, bool, Doc]

LINE, SOFT, HARD, LAST_COMMA = Line(" "), Line(""), Line(None), IfBroken(",")
_TAB = 2


def joined(separator: Doc, parts: list[Doc]) -> Doc:
    return [piece for part in parts for piece in (separator, part)][1:]


def will_break(doc: Doc) -> bool:
    if isinstance(doc, list):
        return any(map(will_break, doc))
    if isinstance(doc, Indent | Hanging):
        return will_break(doc.content)
    return doc.holds_break if isinstance(doc, Group) else doc is HARD


def width_of(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(
        0 if unicodedata.combining(one) else 1 + (unicodedata.east_asian_width(one) in "WF") for one in text
    )


def printed(doc: Doc, width: int) -> str:
    lines, pending = [""], list[_Step]([(0, True, doc)])
    while pending:
        indent, is_broken, part = pending.pop()
        if isinstance(part, str):
            lines[-1] += part
        elif isinstance(part, list):
            pending += ((indent, is_broken, one) for one in reversed(part))
        elif isinstance(part, Indent):
            pending.append((indent + _TAB, is_broken, part.content))
        elif isinstance(part, IfBroken):
            pending.append((indent, is_broken, part.broken if is_broken else part.flat))
        elif isinstance(part, Line):
            if is_broken or part.flat is None:
                lines[-1:] = lines[-1].rstrip(" "), " " * indent
            else:
                lines[-1] += part.flat
        elif isinstance(part, Hanging):
            stays = _fits(" ", [*pending, (indent, is_broken, part.content)], width - width_of(lines[-1]))
            pending.append(
                (indent, is_broken, [" ", part.content] if stays else Indent([HARD, part.content]))
            )
        else:
            pending.append((indent, *_chosen(part, pending, width - width_of(lines[-1]))))
    return "\n".join(lines)


def _chosen(group: Group, rest: list[_Step], room: int) -> tuple[bool, Doc]:
    if group.is_broken:
        return True, group.options[-1] if group.options else group.content
    for option in (group.content, *group.options):
        if _fits(option, rest, room):
            return False, option
    return True, group.options[-1] if group.options else group.content


def _fits(doc: Doc, rest: list[_Step], room: int) -> bool:
    """Whether all fits up to the first line break, with `doc` flat and the rest as it is."""
    pending, following = [(False, doc)], len(rest)
    while room >= 0 and (pending or following):
        if not pending:
            following -= 1
            pending.append(rest[following][1:])
        is_broken, part = pending.pop()
        if isinstance(part, str):
            room -= width_of(part)
        elif isinstance(part, list):
            pending += ((is_broken, one) for one in reversed(part))
        elif isinstance(part, Indent):
            pending.append((is_broken, part.content))
        elif isinstance(part, Hanging):
            pending.append((is_broken, [LINE, part.content]))
        elif isinstance(part, IfBroken):
            pending.append((is_broken, part.broken if is_broken else part.flat))
        elif isinstance(part, Group):
            is_broken = is_broken or part.is_broken
            pending.append((is_broken, part.options[-1] if is_broken and part.options else part.content))
        elif is_broken or part.flat is None:
            return True
        else:
            room -= len(part.flat)
    return room >= 0
