"""Say which parts of a page speak of which anchors."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from unwind_analysis.tagged.parts import Part


@dataclass(eq=False)
class Section:
    """`anchors` are lines. `heading` is the nearest above, and among the `parts` if it is its own."""

    anchors: list[int]
    heading: Part | None
    parts: list[Part] = field(default_factory=list)


def sections_of(parts: Iterable[Part]) -> list[Section]:
    """The first has no anchors, and holds whatever belongs to none."""
    sections = [Section([], None)]
    around: list[tuple[int, Section]] = []
    for heading, body in _chapters(parts):
        level = heading.level if heading else 7
        around = [one for one in around if one[0] < level]
        inline = [one for one in body if one.kind == "prose" and one.anchors]
        own = _split(heading, [one for one in body if one not in inline])
        if not own[0].anchors:
            (around[-1][1] if around else sections[0]).parts += own.pop(0).parts
        around += [(level, one) for one in own[-1:]]
        sections += [*own, *(Section([*one.anchors], heading, [one]) for one in inline)]
    return sections


def _chapters(parts: Iterable[Part]) -> list[tuple[Part | None, list[Part]]]:
    chapters: list[tuple[Part | None, list[Part]]] = [(None, [])]
    for part in parts:
        if part.kind == "heading":
            chapters.append((part, []))
        else:
            chapters[-1][1].append(part)
    return chapters


def _split(heading: Part | None, body: list[Part]) -> list[Section]:
    """Anchors in a row share their text. A heading's only anchor may stand anywhere below it."""
    found = [Section([*heading.anchors], heading, [heading]) if heading else Section([], None)]
    for part in body:
        if part.kind == "anchor" and any(one.kind not in ("heading", "anchor") for one in found[-1].parts):
            found.append(Section([], heading))
        found[-1].anchors += part.anchors
        found[-1].parts.append(part)
    if heading and len(found) == 2 and not found[0].anchors:
        return [Section(found[1].anchors, heading, found[0].parts + found[1].parts)]
    return found
