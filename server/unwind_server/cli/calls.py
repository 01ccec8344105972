"""`unwind calls` and `unwind impact`."""

import json
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from pathlib import Path

from unwind_analysis.catalog import Catalog
from unwind_analysis.functions.outline import Definition
from unwind_analysis.graph.graph import Graph, Touched
from unwind_analysis.graph.links import Link
from unwind_analysis.placing import id_of_function
from unwind_analysis.report.link_chart import draw_links
from unwind_analysis.shapes.entities import Entity
from unwind_model.graph import CallGraph
from unwind_model.ids import endpoint_id, entity_id
from unwind_model.wording import counted
from unwind_server.cli.errors import UsageError
from unwind_server.cli.output import note, print_lines, print_text
from unwind_server.cli.scanning import progress
from unwind_server.cli.session import analyse

_MOST_SUGGESTED = 5


def print_calls(name: str | None, folder: Path | None, output_format: str, *, is_upward: bool) -> None:
    if name is not None and folder is None and os.path.isdir(name):
        folder = Path(name)
        name = None
    if name is None and is_upward:
        raise UsageError("--callers needs the NAME of a function")
    folder = folder or Path()
    graph = analyse(folder).catalog.graph
    with progress() as report:
        report("Listing functions")
        chosen = graph.definitions if name is None else _with_members(graph, _named(graph, name, folder))
        groups = []
        for one in chosen:
            report(f"Following calls in {one.at.path}")
            groups.append((one, _callers(graph, one) if is_upward else graph.edges_of(one)))
    links = list(dict.fromkeys(link for _, own in groups for link in own))
    if not chosen:
        note(f"no source files were found in {folder}")
    if output_format == "json":
        ends = (end for link in links for end in (link.source, link.target) if end)
        # Overloads share an id, and the first stands for all.
        firsts = {one.id: one for one in reversed((*chosen, *ends))}
        nodes = [graph.node(firsts[key]) for key in sorted(firsts)]
        _print_json(CallGraph(nodes=nodes, edges=[one.edge for one in links]).model_dump(exclude_none=True))
    elif output_format == "mermaid":
        print_text(draw_links(links, () if name is None else chosen))
    else:
        shown = groups if len(groups) == 1 else [one for one in groups if one[1]] or groups[:1]
        print_lines(line for one, own in shown for line in _lines(graph, one, own, is_upward=is_upward))
    if name is None and chosen:
        note(_summary(chosen, links))


def print_impact(name: str, folder: Path, *, as_json: bool) -> None:
    catalog = analyse(folder).catalog
    graph, found = catalog.graph, []
    with progress() as report:
        graph.report = report
        for identity, subject in _subjects(catalog, name, folder):
            if isinstance(subject, Entity):
                readers, writers, _ = graph.users_of(subject, None)
                found.append((identity, [*writers, *readers]))
            else:
                found.append((identity, graph.impact(subject, None).endpoints))
    if as_json:
        _print_json([{"id": identity, "endpoints": list(map(_record, own))} for identity, own in found])
    else:
        print_lines(line for identity, own in found for line in _impact_lines(identity, own))
    if not catalog.analysis.routing.routes:
        note(f"{folder} has no endpoints; `unwind calls NAME --callers` lists what calls a function")


def _callers(graph: Graph, definition: Definition) -> list[Link]:
    possible = (one._replace(resolution="unresolved") for one in graph.possible_callers(definition))
    return [*graph.callers(definition), *possible]


def _named(graph: Graph, name: str, folder: Path, others: Sequence[str] = ()) -> list[Definition]:
    if found := graph.named(_relative(name, folder)):
        return found
    names = {*others, *(one for each in graph.definitions for one in (each.name, each.last_name))}
    similar = ", ".join(get_close_matches(name, sorted(names), _MOST_SUGGESTED))
    raise UsageError(f"nothing is named {name!r} in {folder}" + f"; the nearest: {similar}" * bool(similar))


def _relative(name: str, folder: Path) -> str:
    """A shell completes a path from the current folder."""
    try:
        path = Path(name).resolve()
        return path.relative_to(folder.resolve()).as_posix() if path.is_file() else name
    except (OSError, ValueError):
        return name


def _with_members(graph: Graph, chosen: list[Definition]) -> list[Definition]:
    found = dict.fromkeys(chosen)
    for path in dict.fromkeys(one.at.path for one in chosen if not one.is_function):
        for one in graph.details.outline(path):
            found |= {one: None} if one.parent in found else {}
    return list(found)


def _subjects(catalog: Catalog, name: str, folder: Path) -> list[tuple[str, Entity | Definition | str]]:
    entities = {entity_id(one.at.path, one.name, one.table): one for one in catalog.entities}
    if named := [(key, one) for key, one in entities.items() if name in (key, one.name, one.table)]:
        return list(named)
    if (path := _relative(name, folder)) in catalog.analysis.texts:
        return [(path, path)]
    return [
        (one.id, one) for one in _named(catalog.graph, name, folder, [one.name for one in catalog.entities])
    ]


def _lines(graph: Graph, definition: Definition, links: list[Link], *, is_upward: bool) -> Iterator[str]:
    place = f"{definition.at.path}:{graph.line(definition)}"
    yield definition.name if definition.kind == "module" else f"{definition.name}  {place}"
    for link in links:
        if is_upward:
            through = f" (as {link.name})" * (link.target != definition)
            how = "perhaps called" if link.resolution == "unresolved" else "called"
            yield f"  {how} by {link.source.name}{through}  {link.span.path}:{link.line}"
        else:
            mark = f" ({link.resolution})" * (link.resolution != "project")
            home = f"  {link.target.at.path}:{graph.line(link.target)}" if link.target else ""
            named = f"field {link.field}" if link.field else f"{link.name}{mark}{home}"
            yield f"  {link.line:>4}  {link.kind} {named}"
    if not links:
        yield "  no callers were found" if is_upward else "  it calls, reads and writes nothing"


def _summary(definitions: list[Definition], links: list[Link]) -> str:
    calls = Counter(one.resolution for one in links if one.kind == "calls")
    return (
        f"{counted(sum(one.is_function for one in definitions), 'function')} and "
        f"{counted(calls.total(), 'call')}: {calls['project']} within the project, "
        f"{calls['library']} of libraries and {calls['unresolved']} unresolved"
    )


def _impact_lines(identity: str, endpoints: list[Touched]) -> Iterator[str]:
    yield f"{identity}: {counted(len({id(one.route) for one in endpoints}), 'endpoint')}"
    width = max((len(one.route.title) for one in endpoints), default=0)
    for route, path, how in endpoints:
        yield f"  {route.title:<{width}}  {how:<8}  {' > '.join(one.name for one in path)}".rstrip()


def _record(touched: Touched) -> dict[str, object]:
    route, path, how = touched
    identity = endpoint_id(route.file, route.method, route.path)
    return {"id": identity, "title": route.title, "how": how, "path": list(map(id_of_function, path))}


def _print_json(value: object) -> None:
    print_text(json.dumps(value, indent=2, ensure_ascii=False) + "\n")
