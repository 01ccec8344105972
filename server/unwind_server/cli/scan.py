"""`unwind scan`: a table of endpoints for each service."""

from collections.abc import Iterator
from pathlib import Path

from rich.cells import cell_len

from unwind_analysis.facts import Route
from unwind_analysis.frameworks import all_frameworks
from unwind_analysis.limits import MAX_ROUTES_UNASKED
from unwind_analysis.scan import Scan
from unwind_model.wording import counted
from unwind_server.cli.output import printable
from unwind_server.cli.scanning import scan_folder
from unwind_server.cli.styled import Line, print_styled, terminal_width

_HEADER = ("Method", "Path", "Handler", "Source", "Resolution")
_METHOD_STYLES = {"GET": "green", "POST": "yellow", "PUT": "blue", "PATCH": "cyan", "DELETE": "red"}
# A longer cell pushes its own row out, and leaves the other rows as they are.
_WIDEST_COLUMN = 60
_UNGRADED = "Add --grade sample for the grade, which takes some seconds in a project this large."


def print_scan(folder: Path, grading: str | None) -> None:
    scanned = scan_folder(folder)
    scan = scanned.scan
    # Grading takes longer than all the rest, which can be read meanwhile.
    print_styled(list(_listing(scan)))
    if grading is None and len(scan.routing.routes) > MAX_ROUTES_UNASKED:
        print_styled([[("Readiness for agents", "bold")], [(f"  {_UNGRADED}", "")], []])
    elif grading != "none":
        from unwind_server.cli.grades import grade_lines

        print_styled(grade_lines(scanned, is_sampled=grading != "all"))
    print_styled([[(_summary(scan), "")]])


def _listing(scan: Scan) -> Iterator[Line]:
    routing, width = scan.routing, terminal_width()
    for service in routing.services:
        about = f"  {', '.join(service.frameworks)}, {scan.where(service.span)}"
        yield [(service.name, "bold"), (about, "dim")]
        yield from _table(scan, [one for one in routing.routes if one.service == service.name], width)
        yield []
    sections = {
        kind.capitalize(): [
            (one.title, one.registration.focus, one.reason) for one in routing.surfaces if one.kind == kind
        ]
        for kind in ("unresolved", "unmounted")
    }
    sections["Opaque"] = [(one.title, one.span, one.reason) for one in routing.opaque]
    for heading, rows in sections.items():
        if rows:
            yield [(heading, "bold")]
            yield from ([(f"  {title}  {scan.where(span)}  {reason}", "")] for title, span, reason in rows)
            yield []


def _table(scan: Scan, routes: list[Route], width: int | None) -> list[Line]:
    """Lay the rows out by hand: a Rich table would cut or fold the paths, and takes longer than the scan."""
    rows = [_HEADER] + [
        (r.method, r.path, r.handler.name or "(inline)", scan.where(r.registration.focus), r.resolution)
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
        line = []
        for column in shown:
            padding = "" if column == shown[-1] else " " * (widths[column] - cell_len(row[column]))
            line.append((f"  {row[column]}{padding}", "bold" if row is cells[0] else styles[column]))
        lines.append(line)
    return lines


def _summary(scan: Scan) -> str:
    routing = scan.routing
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
