"""The options of `unwind play fill`."""

from pathlib import Path
from typing import Annotated

import typer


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
) -> None:
    """Fill the unfilled holes: by convention, and else by the model in your own settings."""
    from unwind_server.cli.play.fill import Choice, fill_holes

    choice = Choice(ids or [], kinds or [], files or [])
    fill_holes(target, choice, only_conventions=only_conventions, as_json=as_json)
