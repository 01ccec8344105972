"""The commands that give a whole project, as a table or as documents."""

import os
from pathlib import Path
from typing import Annotated

import typer

from unwind_server.cli.commands.arguments import Folder, Force, Output
from unwind_server.cli.commands.choices import (
    DocumentFormat,
    Grading,
    GraphFormat,
    GraphKind,
)
from unwind_server.cli.errors import UsageError


def scan(
    folder: Folder = Path(),
    grade: Annotated[
        Grading | None,
        typer.Option(
            help="The endpoints that the readiness grade reads: a sample, or in a large project none."
        ),
    ] = None,
) -> None:
    """List the endpoints and the loose registrations, and grade each service's readiness for agents."""
    from unwind_server.cli.scan import print_scan

    print_scan(folder, grade)


def spec(
    folder: Folder = Path(),
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON. The default is YAML.")] = False,
    output: Output = None,
    force: Force = False,
    operations: Annotated[
        bool, typer.Option("--operations", help="Trace operations in a large project too, as -o does.")
    ] = False,
    slice_id: Annotated[
        str | None, typer.Option("--slice", metavar="ID", help="Only the fragment of this slice.")
    ] = None,
    save: Annotated[bool, typer.Option("--save", help="Write the fragment into its slice's folder.")] = False,
) -> None:
    """Print the Spec. With -o, a FILE that is not named .yaml or .yml gets JSON."""
    if save and (output or slice_id is None):
        raise UsageError(
            "--save goes with --slice, and without -o; `-o docs/unwind/spec.json` saves the Spec"
        )
    if slice_id is not None:
        from unwind_server.cli.slices.specifying import export_fragment

        export_fragment(folder, slice_id, output, as_json=as_json, saves=save, force=force)
        return
    from unwind_server.cli.spec import export_spec

    export_spec(folder, output, as_json=as_json, force=force, with_operations=operations)
    if output and os.path.isdir(folder / "docs/unwind/slices"):
        from unwind_server.cli.slices.specifying import note_reopened

        note_reopened(folder, output)


def openapi(
    folder: Folder = Path(),
    service: Annotated[str | None, typer.Option(metavar="NAME", help="Only this service.")] = None,
    document_format: Annotated[
        DocumentFormat | None, typer.Option("--format", help="The default is YAML, or what FILE's name says.")
    ] = None,
    output: Output = None,
    output_folder: Annotated[
        Path | None,
        typer.Option("--output-dir", metavar="FOLDER", help="Write one file for each service here."),
    ] = None,
    force: Force = False,
    merge: Annotated[
        bool,
        typer.Option("--merge", help="Update FILE or the project's document, and keep what people wrote."),
    ] = False,
) -> None:
    """Print an OpenAPI 3.1 document of the endpoints."""
    from unwind_server.cli.export import export_each_service, export_openapi
    from unwind_server.cli.merge import merge_each_service, merge_openapi

    if output_folder is None:
        write_one = merge_openapi if merge else export_openapi
        write_one(folder, service, document_format, output, force=force)
    elif output is None:
        write_each = merge_each_service if merge else export_each_service
        write_each(folder, service, document_format or "yaml", output_folder, force=force)
    else:
        raise UsageError("give either --output or --output-dir, not both")


def graph(
    folder: Folder = Path(),
    kind: Annotated[GraphKind | None, typer.Option(help="Only this kind of diagram.")] = None,
    entity: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this entity or table, with its neighbours.")
    ] = None,
    component: Annotated[str | None, typer.Option(metavar="NAME", help="Only this component.")] = None,
    graph_format: Annotated[GraphFormat, typer.Option("--format")] = GraphFormat.MARKDOWN,
) -> None:
    """Draw the entities and their lifecycles with Mermaid."""
    from unwind_server.cli.graph import print_graph

    print_graph(folder, kind, entity, component, is_bare=graph_format is GraphFormat.MERMAID)


def tools(
    folder: Folder = Path(),
    service: Annotated[str | None, typer.Option(metavar="NAME", help="Only this service.")] = None,
    output: Output = None,
    force: Force = False,
) -> None:
    """Print the sure endpoints as MCP tool definitions, and the others with the reason."""
    from unwind_server.cli.tools import print_tools

    print_tools(folder, service, output, force=force)


def report(
    folder: Folder = Path(),
    output_folder: Annotated[
        Path | None,
        typer.Option("--output-dir", metavar="FOLDER", help="The default is docs/unwind/report in DIR."),
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Write even if nothing changed, and replace edited pages.")
    ] = False,
) -> None:
    """Write the architecture, call graph, dependencies, data flow and gaps as Markdown with Mermaid."""
    from unwind_server.cli.report import write_report

    write_report(folder, output_folder, force=force)
