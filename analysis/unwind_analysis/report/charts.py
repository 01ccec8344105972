"""Draw ties as a flowchart that can be read: folded until it is small, or else cut to its heaviest arrows."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Literal, NamedTuple

from unwind_analysis.diagrams import mermaid_text

Shape = Literal["code", "entry", "store", "message", "outside"]

MOST_BOXES = 26
MOST_ARROWS = 30
# A graph that must be cut is dense, and its arrows cross far more than those of one that fits.
_MOST_ARROWS_KEPT = 24
# With more layers than this, a chart from left to right is too wide for a page.
_MOST_COLUMNS = 4
_LONGEST_LABEL = 40
_SHAPES: dict[Shape, str] = {
    "code": '["{}"]',
    "entry": '(["{}"])',
    "store": '[("{}")]',
    "message": '>"{}"]',
    "outside": '{{{{"{}"}}}}',
}


class Box(NamedTuple):
    """`key` tells namesakes apart."""

    label: str
    shape: Shape = "code"
    key: str = ""


class Arrow(NamedTuple):
    source: Box
    target: Box
    word: str = ""
    is_dotted: bool = False


class Tie(NamedTuple):
    """Each end is the box that stands for it at each level of folding, the finest first.

    Ties with one `unit` count once where they fold into one arrow.
    """

    source: Sequence[Box]
    target: Sequence[Box]
    word: str = ""
    is_dotted: bool = False
    unit: int | None = None


class Chart(NamedTuple):
    level: int
    source: str
    left_out: int


def chart_of(ties: Sequence[Tie], *, is_counted: bool = False) -> Chart | None:
    """Take the finest level that fits, or else the coarsest that has anything to show.

    A folded arrow always says how many ties it stands for. A dotted one gives way to a solid one back.
    """
    arrows: Counter[Arrow] = Counter()
    chosen = 0
    for level in range(len(ties[0].source) if ties else 0):
        folded = dict.fromkeys(
            (Arrow(source[level], target[level], word, is_dotted), position if unit is None else unit)
            for position, (source, target, word, is_dotted, unit) in enumerate(ties)
        )
        solid = {(one.target, one.source) for one, _ in folded if not one.is_dotted}
        drawn = (one for one, _ in folded if not (one.is_dotted and (one.source, one.target) in solid))
        if counted := Counter(one for one in drawn if one.source != one.target):
            arrows, chosen = counted, level
            if _fits(arrows):
                break
    shown = arrows if _fits(arrows) else _heaviest(arrows)
    source = _flowchart(shown, is_counted=is_counted or bool(chosen))
    return Chart(chosen, source, len(arrows) - len(shown)) if shown else None


def chart_blocks(chart: Chart | None, captions: Sequence[str]) -> list[str]:
    """`captions` says what the chart shows at each level."""
    if chart is None:
        return []
    rest = f" The lightest arrows are left out: {chart.left_out} of them." * bool(chart.left_out)
    return [(captions[chart.level] + rest).strip(), fenced(chart.source)]


def fenced(source: str) -> str:
    return f"```mermaid\n{source}```"


def _fits(arrows: Counter[Arrow]) -> bool:
    return len(arrows) <= MOST_ARROWS and len(_boxes(arrows)) <= MOST_BOXES


def _heaviest(arrows: Counter[Arrow]) -> dict[Arrow, int]:
    """Each box's heaviest arrow goes first, so that heavy boxes do not crowd out the light ones."""
    ranked = sorted(arrows, key=lambda one: (-arrows[one], one))
    firsts = {box: one for one in reversed(ranked) for box in one[:2]}
    leading = set(firsts.values())
    kept: set[Arrow] = set()
    boxes: set[object] = set()
    for one in sorted(ranked, key=lambda one: one not in leading):
        if len(kept) < _MOST_ARROWS_KEPT and len(more := boxes | {one.source, one.target}) <= MOST_BOXES:
            kept.add(one)
            boxes = more
    return {one: count for one, count in arrows.items() if one in kept}


def _flowchart(arrows: dict[Arrow, int], *, is_counted: bool) -> str:
    keys = {box: f"n{number}" for number, box in enumerate(_boxes(arrows))}
    lines = [f"flowchart {_direction(arrows)}"]
    lines += (f"  {key}{_SHAPES[box.shape].format(_label(box.label))}" for box, key in keys.items())
    for (source, target, word, is_dotted), count in arrows.items():
        words = " ".join(filter(None, (word, str(count) * is_counted)))
        label = f'|"{mermaid_text(words)}"|' if words else ""
        lines.append(f"  {keys[source]} {'-.->' if is_dotted else '-->'}{label} {keys[target]}")
    return "\n".join(lines) + "\n"


def _direction(arrows: Collection[Arrow]) -> str:
    """Estimate the layers that Mermaid will make, and lay the chart the way in which it is narrower."""
    heights: dict[Box, int] = {}

    def height(box: Box) -> int:
        if box not in heights:
            heights[box] = 0
            heights[box] = 1 + max((height(one.target) for one in arrows if one.source == box), default=0)
        return heights[box]

    layers = Counter(map(height, _boxes(arrows)))
    return (
        "TD"
        if len(layers) > _MOST_COLUMNS and max(layers.values(), default=0) <= len(layers) + _MOST_COLUMNS
        else "LR"
    )


def _boxes(arrows: Iterable[Arrow]) -> list[Box]:
    return list(dict.fromkeys(box for one in arrows for box in (one.source, one.target)))


def _label(text: str) -> str:
    """A path and a name say most at their ends, and a route at its start too."""
    start = _LONGEST_LABEL // 4
    return mermaid_text(
        text if len(text) <= _LONGEST_LABEL else f"{text[:start]}…{text[start - _LONGEST_LABEL :]}"
    )
