"""The options of `unwind scenarios`."""

from pathlib import Path
from typing import Annotated

import typer

from unwind_server.cli.commands.arguments import Folder
from unwind_server.cli.commands.mining import mine
from unwind_server.cli.commands.parity import Only, Scenarios, Service, Spec

group = typer.Typer(help="Derive, import and export the scenarios that parity runs.", no_args_is_help=True)


@group.command()
def generate(
    folder: Folder = Path(),
    spec: Spec = None,
    service: Service = None,
    scenarios: Scenarios = None,
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="TEXT", help="Only endpoints with this in their method and path."),
    ] = None,
) -> None:
    """Derive scenarios from the Spec. It sends nothing, and keeps the files that you edited."""
    from unwind_server.cli.deriving import run_generate

    run_generate(folder, spec, service, scenarios, only or [])


@group.command("list")
def list_scenarios(
    folder: Folder = Path(),
    scenarios: Scenarios = None,
    only: Only = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print them as JSON.")] = False,
) -> None:
    """List the scenarios, and whether each is ready to run."""
    from unwind_play.scenarios.files import SCENARIO_FOLDER
    from unwind_server.cli.listing import run_list

    run_list(scenarios or folder / SCENARIO_FOLDER, only or [], as_json=as_json)


group.command()(mine)
