"""`unwind scan`: a table of endpoints for each service."""

import sys

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from unwind_analysis.analysis import Analysis
from unwind_analysis.catalog import Catalog
from unwind_analysis.facts import Route
from unwind_analysis.frameworks import all_frameworks
from unwind_server.cli.grades import print_grades
from unwind_server.cli.output import counted, printable

_HEADER = ("Method", "Path", "Handler", "Source", "Resolution")
_METHOD_STYLES = {"GET": "green", "POST": "yellow", "PUT": "blue", "PATCH": "cyan", "DELETE": "red"}
# A longer cell pushes its own row out, and leaves the other rows as they are.
_WIDEST_COLUMN = 60


def print_scan(catalog: Catalog, *, is_graded: bool, is_sampled: bool) -> None:
    analysis, console = catalog.analysis, Console(highlight=False, soft_wrap=True)
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="replace")
    routing = analysis.routing
    lines: list[Text] = []
    for service in routing.services:
        routes = [route for route in routing.routes if route.service == service.name]
        about = f"  {', '.join(service.frameworks)}, {analysis.where(service.span)}"
        lines += [Text.assemble((printable(service.name), "bold"), (printable(about), "dim"))]
        lines += [*_table(analysis, routes, console.width if console.is_terminal else None), Text()]
    for kind in ("unresolved", "unmounted"):
        if surfaces := [surface for surface in routing.surfaces if surface.kind == kind]:
            lines.append(Text(kind.capitalize(), "bold"))
            for surface in surfaces:
                place = analysis.where(surface.registration.focus)
                lines.append(Text(printable(f"  {surface.title}  {place}  {surface.reason}")))
            lines.append(Text())
    if routing.opaque:
        lines.append(Text("Opaque", "bold"))
        lines += [
            Text(printable(f"  {one.title}  {analysis.where(one.span)}  {one.reason}"))
            for one in routing.opaque
        ]
        lines.append(Text())
    # Grading takes longer than all the rest, which can be read meanwhile.
    if lines:
        console.print(Text("\n").join(lines))
    if is_graded:
        print_grades(console, catalog, is_sampled=is_sampled)
    console.print(Text(_summary(analysis)))


def _table(analysis: Analysis, routes: list[Route], width: int | None) -> list[Text]:
    """Lay the rows out by hand: a Rich table would cut or fold the paths, and takes longer than the scan."""
    rows = [_HEADER] + [
        (r.method, r.path, r.handler.name or "(inline)", analysis.where(r.registration.focus), r.resolution)
        for r in routes
    ]
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [min(max(map(cell_len, column)), _WIDEST_COLUMN) for column in zip(*cells, strict=True)]
    is_narrow = width is not None and sum(widths) + 2 * len(widths) > width
    shown = [column for column, title in enumerate(_HEADER) if not (is_narrow and title == "Handler")]
    lines = []
    for row in cells:
        styles = [
            _METHOD_STYLES.get(row[0], "magenta"),
            "",
            "",
            "dim",
            "yellow" if row[4] == "conditional" else "dim",
        ]
        line = Text(style="bold" if row is cells[0] else "")
        for column in shown:
            padding = " " * (widths[column] - cell_len(row[column]))
            line.append(f"  {row[column]}{padding}", "" if row is cells[0] else styles[column])
        line.rstrip()
        lines.append(line)
    return lines


def _summary(analysis: Analysis) -> str:
    routing = analysis.routing
    unread = ", ".join(dict.fromkeys(one.library for one in routing.opaque if one.protocol == "http"))
    caveat = f" The routes of {unread} are not listed, since Unwind has no model of them." if unread else ""
    if not routing.routes and not routing.surfaces:
        if routing.opaque:
            return f"{counted(len(routing.opaque), 'opaque surface')}.{caveat}"
        titles = ", ".join(one.title for one in all_frameworks())
        return f"No endpoints found. Unwind reads these frameworks: {titles}."
    endpoints = {(route.service, route.file, route.title) for route in routing.routes}
    unresolved = sum(surface.kind == "unresolved" for surface in routing.surfaces)
    return (
        f"{counted(len(endpoints), 'endpoint')} in {counted(len(routing.services), 'service')}; "
        f"{unresolved} unresolved, {len(routing.surfaces) - unresolved} unmounted.{caveat}"
    )
