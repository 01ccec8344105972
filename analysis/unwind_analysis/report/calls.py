"""The page on which code calls which."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator

from unwind_analysis.functions.outline import Definition
from unwind_analysis.markdown import cell, code
from unwind_analysis.report.charts import Box, Tie, chart_blocks, chart_of
from unwind_analysis.report.material import Material
from unwind_analysis.report.tables import section, table

_MOST_RANKED = 20
_BY_FUNCTION = "Each arrow is a call, or leads to a function that is handed to a library to be called."
_FOLDED = "Folded by {}. Each arrow counts the pairs of a caller and what it calls."

_Call = tuple[Definition, Definition]


def blocks(material: Material) -> Iterator[str]:
    found = ((one.source, one.target) for one in material.links if one.kind == "calls" and one.target)
    calls = [(source, target) for source, target in dict.fromkeys(found) if source != target]
    if not calls:
        yield "No call from one part of the project to another was found."
        return
    yield (
        "These are the calls within the project, without its tests. [Gaps](gaps.md) counts those that were "
        "not resolved, and `unwind calls NAME` lists one function's."
    )
    ends = {one: _end(material, one) for call in calls for one in call}
    whole = chart_of([Tie(ends[source][::4], ends[target][::4]) for source, target in calls])
    is_folded = whole and (whole.level or whole.left_out)
    yield from chart_blocks(whole, [_BY_FUNCTION, _FOLDED.format("component")])
    yield from section("Most called", _most_called(material, calls))
    by_component = defaultdict(list)
    for source, target in calls if is_folded else ():
        mine, theirs = ends[source], ends[target]
        if mine[-1] != theirs[-1]:
            theirs = (*theirs[:2], *[theirs[-1]._replace(shape="outside")] * 2)
        by_component[mine[-1].label].append(Tie(mine[:4], theirs[:4]))
    captions = [_BY_FUNCTION, *map(_FOLDED.format, ("class and file", "file", "file and folder"))]
    for name, ties in sorted(by_component.items()):
        yield from section(f"Calls from {code(name)}", *chart_blocks(chart_of(ties), captions))


def _end(material: Material, definition: Definition) -> tuple[Box, ...]:
    """Return the boxes of a definition, its class, its file, its folder and its component."""
    path, holder = definition.at.path, definition
    while holder.kind != "class" and holder.parent:
        holder = holder.parent
    part = material.components.part_of(path)
    return (
        _box(definition),
        _box(holder),
        Box(posixpath.basename(path), key=path) if part == path else Box(_tail(path), key=path),
        Box(posixpath.basename(part.rstrip("/")) + "/" * part.endswith("/"), key=part),
        Box(material.components.of(path)),
    )


def _box(definition: Definition) -> Box:
    return Box(_tail(definition.name) if definition.kind == "module" else definition.name, key=definition.id)


def _tail(path: str) -> str:
    return "/".join(path.split("/")[-2:])


def _most_called(material: Material, calls: list[_Call]) -> str:
    callers = defaultdict(list)
    for source, target in calls:
        callers[target].append(source.at.path)
    ranked = sorted(
        (one for one in callers if len(callers[one]) > 1), key=lambda one: (-len(callers[one]), one.id)
    )
    rows = (
        (material.definition(one), cell(one.at.path), len(callers[one]), len(set(callers[one])))
        for one in ranked[:_MOST_RANKED]
    )
    return table(("Function or class", "File", "Callers", "In files"), rows)
