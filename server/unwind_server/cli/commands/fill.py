"""The options of `unwind play fill`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from unwind_server.cli.commands.parity import SECONDS
from unwind_server.cli.errors import UsageError

_ROUNDS = "With --until-verified"
_ALL = 100


def _in_rounds(*names: str, **settings: Any) -> Any:
    return typer.Option(*names, rich_help_panel=_ROUNDS, **settings)


def _percent(of: str) -> Any:
    return _in_rounds(metavar="PERCENT", min=0, max=_ALL, help=f"The target for {of}. The default is {_ALL}.")


def fill(
    target: Annotated[
        Path, typer.Option(metavar="DIR", help="A generated service, or any project.")
    ] = Path(),
    ids: Annotated[list[str] | None, typer.Option("--id", metavar="ID", help="Only this hole.")] = None,
    kinds: Annotated[
        list[str] | None,
        typer.Option("--kind", metavar="KIND", help="Only handler, operation, auth or type."),
    ] = None,
    files: Annotated[
        list[Path] | None, typer.Option("--file", metavar="PATH", help="Only in this file or folder.")
    ] = None,
    only_conventions: Annotated[bool, typer.Option("--conventions-only", help="Ask no model.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print each hole's outcome as JSON.")] = False,
    until_verified: Annotated[
        bool, typer.Option("--until-verified", help="Refill what fails its scenarios or its contracts.")
    ] = False,
    completeness: Annotated[int | None, _percent("completeness")] = None,
    parity: Annotated[int | None, _percent("parity, where 0 runs no scenario")] = None,
    contracts: Annotated[int | None, _percent("the contracts' tests, where 0 runs none")] = None,
    scenarios: Annotated[
        Path | None, _in_rounds(metavar="DIR", help="The scenarios. By default, those beside the Spec.")
    ] = None,
    sandbox: Annotated[
        bool,
        _in_rounds("--sandbox", help="Scenarios and tests may write. Without this, only safe methods run."),
    ] = False,
    database: Annotated[
        str | None, _in_rounds(metavar="URL", help="A PostgreSQL server for throw-away databases.")
    ] = None,
    base_url: Annotated[
        str | None, _in_rounds(metavar="URL", help="Where the service is to listen, if not on a free port.")
    ] = None,
    timeout: Annotated[
        float | None, _in_rounds(metavar="SECONDS", help="How long one request may take.")
    ] = None,
) -> None:
    """Fill the unfilled holes: by convention, and else by the model in your own settings."""
    from unwind_server.cli.play.fill import Choice, fill_holes

    choice = Choice(ids or [], kinds or [], files or [])
    if not until_verified:
        of_rounds = {
            "completeness": completeness,
            "parity": parity,
            "contracts": contracts,
            "scenarios": scenarios,
            "sandbox": sandbox or None,
            "database": database,
            "base-url": base_url,
            "timeout": timeout,
        }
        if given := [name for name, value in of_rounds.items() if value is not None]:
            raise UsageError(f"--{given[0]} is only for --until-verified")
        fill_holes(target, choice, only_conventions=only_conventions, as_json=as_json)
        return

    from unwind_server.cli.play.fill_rounds import Aims, fill_until_verified

    aims = Aims(
        _ALL if completeness is None else completeness,
        _ALL if parity is None else parity,
        _ALL if contracts is None else contracts,
        scenarios,
        base_url,
        sandbox,
        database,
        SECONDS if timeout is None else timeout,
    )
    code = fill_until_verified(target, choice, aims, only_conventions=only_conventions, as_json=as_json)
    raise typer.Exit(code)
