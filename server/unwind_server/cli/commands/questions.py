"""The commands that answer a question about one route, function or entity."""

from pathlib import Path
from typing import Annotated

import typer

from unwind_server.cli.commands.arguments import Folder
from unwind_server.cli.commands.choices import (
    CallsFormat,
    FlowFormat,
)


def flow(
    name: Annotated[
        str, typer.Argument(metavar="NAME", help='"POST /orders", a path, a URL, or a function or method.')
    ],
    folder: Folder = Path(),
    flow_format: Annotated[FlowFormat, typer.Option("--format")] = FlowFormat.MARKDOWN,
    depth: Annotated[
        int | None,
        typer.Option(metavar="N", min=0, max=20, help="Follow calls this far down. The default is 5."),
    ] = None,
    service: Annotated[str | None, typer.Option(metavar="NAME", help="Look only in this service.")] = None,
) -> None:
    """Say what a request or a function does, step by step."""
    from unwind_server.cli.flow import print_flow

    print_flow(name, folder, flow_format, depth, service)


def calls(
    name: Annotated[
        str | None,
        typer.Argument(metavar="[NAME]", help="A function, a class or a file. The default is everything."),
    ] = None,
    folder: Annotated[Path | None, typer.Argument(metavar="[DIR]", help="The project's folder.")] = None,
    callers: Annotated[bool, typer.Option("--callers", help="List what calls NAME instead.")] = False,
    calls_format: Annotated[CallsFormat, typer.Option("--format")] = CallsFormat.TEXT,
) -> None:
    """List what functions call, read and write. The project needs no routes."""
    from unwind_server.cli.calls import print_calls

    print_calls(name, folder, calls_format, is_upward=callers)


def impact(
    name: Annotated[str, typer.Argument(metavar="NAME", help="A function, a class, a file or an entity.")],
    folder: Folder = Path(),
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """List the endpoints that a change to NAME touches."""
    from unwind_server.cli.calls import print_impact

    print_impact(name, folder, as_json=as_json)


def explain(
    request: Annotated[
        str, typer.Argument(metavar="ROUTE", help='"POST /orders", a path, a URL, a function or a code.')
    ],
    folder: Folder = Path(),
) -> None:
    """Say why a route exists or not, why a function is an operation or not, or what a code means."""
    from unwind_server.cli.explain import print_explanation

    print_explanation(request, folder)
