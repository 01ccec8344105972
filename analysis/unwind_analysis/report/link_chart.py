"""Draw any edges of the call graph as one flowchart."""

from collections.abc import Sequence

from unwind_analysis.diagrams import mermaid_text
from unwind_analysis.functions.outline import Definition
from unwind_analysis.graph.links import Link
from unwind_analysis.report.charts import Box, Tie, chart_of


def draw_links(links: Sequence[Link], subjects: Sequence[Definition] = ()) -> str:
    """Too many edges are folded by file and then by folder. Only a subject's own show what is outside."""
    shown = [one for one in links if not one.field and (subjects or one.target_id)]
    paths = (end.at.path for one in shown for end in (one.source, one.target) if end)
    depth = max((path.count("/") + 1 for path in paths), default=0)
    chart = chart_of([_tie(one, depth) for one in shown])
    if chart is None:
        return "flowchart LR\n" + "".join(f'  n0["{mermaid_text(one.name)}"]\n' for one in subjects[:1])
    return chart.source + f'  more["{chart.left_out} lighter arrows are left out"]\n' * bool(chart.left_out)


def _tie(link: Link, depth: int) -> Tie:
    if link.target:
        end = _boxes(link.target, depth)
    elif link.entity:
        end = [Box(link.name, "store", link.target_id or "")] * (depth + 1)
    else:
        own = f"{link.name} ?" if link.resolution == "unresolved" else link.name
        end = [Box(own, "outside"), *[Box(link.resolution, "outside")] * depth]
    word = "" if link.kind == "calls" else link.kind
    return Tie(_boxes(link.source, depth), end, word, is_dotted=link.resolution != "project")


def _boxes(definition: Definition, depth: int) -> list[Box]:
    parts = definition.at.path.split("/")
    return [Box(definition.name, key=definition.id), *(Box("/".join(parts[:n])) for n in range(depth, 0, -1))]
