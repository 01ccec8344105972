"""The options of `unwind evidence` and `unwind trace`."""

from pathlib import Path
from typing import Annotated

import typer

from unwind_server.cli.commands.arguments import Folder

group = typer.Typer(help="Hold tests and recorded traffic against the code.", no_args_is_help=True)


@group.command()
def add(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="A HAR file, or OpenTelemetry traces in JSON.")
    ],
    folder: Folder = Path(),
    name: Annotated[
        str | None, typer.Option("--name", metavar="NAME", help="What to call the recording.")
    ] = None,
    host: Annotated[
        list[str] | None,
        typer.Option("--host", metavar="HOST", help="This host or traced service is the project."),
    ] = None,
    service: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this service's endpoints.")
    ] = None,
    strip_prefix: Annotated[
        str, typer.Option(metavar="PATH", help="What a gateway puts before each path.")
    ] = "",
) -> None:
    """Keep a recording's endpoints, statuses, field types and counts, and none of its values."""
    from unwind_analysis.evidence.traffic.reducing import Choice
    from unwind_server.cli.evidence import add_traffic

    hosts = tuple(one.lower().rpartition("://")[2].rstrip("/") for one in host or ())
    add_traffic(file, folder, name, Choice(hosts, service, f"/{strip_prefix.strip('/')}".rstrip("/")))


@group.command("list")
def list_recordings(folder: Folder = Path()) -> None:
    """List the recordings and the traced runs."""
    from unwind_server.cli.evidence import list_evidence

    list_evidence(folder)


@group.command()
def remove(name: Annotated[str, typer.Argument(metavar="NAME")], folder: Folder = Path()) -> None:
    """Remove a recording or a traced run."""
    from unwind_server.cli.evidence import remove_evidence

    remove_evidence(name, folder)


@group.command()
def tests(
    folder: Folder = Path(), as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False
) -> None:
    """List each endpoint's tests, with the statuses that they assert."""
    from unwind_server.cli.evidence import list_tests

    list_tests(folder, as_json=as_json)


def trace(
    command: Annotated[
        list[str],
        typer.Argument(metavar="COMMAND", help="Put `--` before it. It runs in the current folder."),
    ],
    folder: Annotated[Path, typer.Option("--dir", metavar="DIR", help="The project's folder.")] = Path(),
    name: Annotated[
        str, typer.Option("--name", metavar="NAME", help="It replaces the run of this name.")
    ] = "trace",
) -> None:
    """Run a Python or Ruby test command, and record which functions it calls. Exits as the command does."""
    from unwind_server.cli.trace import run_trace

    raise typer.Exit(run_trace(command, folder, name))
