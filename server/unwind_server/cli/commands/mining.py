"""The options of `unwind scenarios mine`."""

from pathlib import Path
from typing import Annotated

import typer

from unwind_server.cli.commands.arguments import Folder
from unwind_server.cli.commands.parity import Scenarios, Service


def mine(
    folder: Folder = Path(),
    only: Annotated[
        list[str] | None,
        typer.Option("--only", metavar="TEXT", help="Only test files with this in their path."),
    ] = None,
    assume: Annotated[
        list[str] | None,
        typer.Option(
            "--assume", metavar="TEXT", help="Set-up with this in its reason is done, or does not matter."
        ),
    ] = None,
    keep_passwords: Annotated[
        bool, typer.Option("--keep-passwords", help="The tests' passwords are made up, so write them.")
    ] = False,
    record: Annotated[bool, typer.Option("--record", help="Also hold the rebuild to goldens.")] = False,
    reset: Annotated[
        str | None, typer.Option("--reset", metavar="PATH", help="Start each scenario with a POST to this.")
    ] = None,
    scenarios: Scenarios = None,
    service: Service = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Turn the project's own HTTP tests into scenarios, without running them."""
    from unwind_play.mining.suite import Choice
    from unwind_server.cli.mining import run_mine

    choice = Choice(only or [], assume or [], keep_passwords, record, reset)
    run_mine(folder, scenarios, service, choice, as_json=as_json)
