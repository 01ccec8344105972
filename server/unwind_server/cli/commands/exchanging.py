"""The options of `unwind scenarios import` and `unwind scenarios export`."""

from pathlib import Path
from typing import Annotated

import typer

from unwind_server.cli.commands.parity import Only, Scenarios, Service, Spec

Folder = Annotated[Path, typer.Argument(metavar="[DIR]", help="The project's folder.", show_default=False)]


def import_scenarios(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A HAR file, or an Arazzo document.")],
    folder: Folder = Path(),
    name: Annotated[
        str | None, typer.Option("--name", metavar="NAME", help="Names the scenarios and their subfolder.")
    ] = None,
    host: Annotated[
        list[str] | None, typer.Option("--host", metavar="HOST", help="HAR: this host is the project.")
    ] = None,
    strip_prefix: Annotated[
        str, typer.Option(metavar="PATH", help="HAR: what a gateway puts before each path.")
    ] = "",
    keep: Annotated[
        list[str] | None, typer.Option(metavar="KEY", help="HAR: this field holds nothing sensitive.")
    ] = None,
    scrub: Annotated[
        list[str] | None, typer.Option(metavar="KEY", help="HAR: this field is sensitive.")
    ] = None,
    openapi: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Arazzo: a copy of a source that is not a file here.")
    ] = None,
    scenarios: Scenarios = None,
    spec: Spec = None,
    service: Service = None,
) -> None:
    """Make scenarios of recorded traffic, with its secrets and personal data replaced, or of workflows."""
    from unwind_analysis.evidence.traffic.reducing import Choice
    from unwind_server.cli.exchanging.importing import Request, run_import
    from unwind_server.cli.exchanging.project import Project

    hosts = tuple(one.lower().rpartition("://")[2].rstrip("/") for one in host or ())
    choice = Choice(hosts, service, f"/{strip_prefix.strip('/')}".rstrip("/"))
    request = Request(file, name, choice, keep or [], scrub or [], openapi)
    run_import(Project(folder, scenarios, spec, service), request)


def export_scenarios(
    folder: Folder = Path(),
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="By default, DIR/docs/unwind/arazzo.yaml."),
    ] = None,
    openapi: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="The document to refer to. By default, one is written from the Spec."
        ),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the files if they exist.")] = False,
    scenarios: Scenarios = None,
    spec: Spec = None,
    service: Service = None,
    only: Only = None,
) -> None:
    """Write the scenarios as Arazzo 1.0 workflows."""
    from unwind_server.cli.exchanging.exporting import run_export
    from unwind_server.cli.exchanging.project import Project

    run_export(Project(folder, scenarios, spec, service), output, openapi, only or [], force=force)
