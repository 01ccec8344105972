"""Draw edges as a Mermaid flowchart."""

import posixpath
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain

from unwind_analysis.diagrams import mermaid_text
from unwind_analysis.functions.outline import Definition
from unwind_analysis.graph.links import Link

# Mermaid refuses more than 500 edges or 50,000 characters, and a reader gives up before that.
_MOST_EDGES = 200
_LONGEST_LABEL = 60
_SHAPES = {"project": '["{}"]', "entity": '[("{}")]', "library": '(["{}"])', "unresolved": '{{{{"{} ?"}}}}'}

# A box's identity, its label and its shape.
_Box = tuple[str, str, str]
_Arrow = tuple[_Box, str, _Box]


def draw_links(links: Sequence[Link], subjects: Sequence[Definition] = ()) -> str:
    """Too many edges are folded by file and then by folder. Only a subject's own show what is outside."""
    links = [one for one in links if not one.field and (subjects or one.target_id)]
    deepest = max((one.span.path.count("/") for one in links), default=0)
    arrows = _arrows(links, _definition)
    is_folded = len(arrows) > _MOST_EDGES
    for parts in range(deepest + 1, 0, -1):
        if len(arrows) > _MOST_EDGES:
            arrows = _arrows([one for one in links if one.target_id], partial(_place, parts))
            arrows = Counter({arrow: count for arrow, count in arrows.items() if arrow[0] != arrow[2]})
    shown = dict(arrows.most_common(_MOST_EDGES)) if len(arrows) > _MOST_EDGES else arrows
    alone = map(_definition, subjects[:1] if not shown else ())
    boxes = dict.fromkeys(chain(alone, (box for source, _, target in shown for box in (source, target))))
    keys = {box: f"n{number}" for number, box in enumerate(boxes)}
    lines = ["flowchart LR"]
    lines += (f"  {key}{_SHAPES[shape].format(_label(name))}" for (_, name, shape), key in keys.items())
    for (source, kind, target), count in shown.items():
        words = " ".join([*[kind] * (kind != "calls"), *[str(count)] * is_folded])
        arrow = "-->" if target[2] in ("project", "entity") else "-.->"
        lines.append(f"  {keys[source]} {arrow}{f'|{words}|' * bool(words)} {keys[target]}")
    if len(shown) < len(arrows):
        lines.append(f'  more["{len(arrows) - len(shown)} rarer edges are left out"]')
    return "\n".join(lines) + "\n"


def _arrows(links: Sequence[Link], box_of: Callable[[Definition], _Box]) -> Counter[_Arrow]:
    def end(link: Link) -> _Box:
        if link.target:
            return box_of(link.target)
        return link.target_id or "", link.name, "entity" if link.entity else link.resolution

    return Counter((box_of(one.source), one.kind, end(one)) for one in links)


def _definition(definition: Definition) -> _Box:
    return definition.id, definition.name, "project"


def _place(parts: int, definition: Definition) -> _Box:
    path = posixpath.join(*definition.at.path.split("/")[:parts])
    return path, path, "project"


def _label(name: str) -> str:
    return mermaid_text(name if len(name) <= _LONGEST_LABEL else f"…{name[-_LONGEST_LABEL:]}")
