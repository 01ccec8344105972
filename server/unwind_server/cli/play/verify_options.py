"""The options of `unwind play verify`."""

from pathlib import Path
from typing import Annotated

import typer


def verify(
    target: Annotated[Path, typer.Option(metavar="DIR", help="The rebuilt service.")] = Path(),
    spec: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="By default, the Spec that the target was generated from."),
    ] = None,
    service: Annotated[
        str | None, typer.Option(metavar="NAME", help="The one service of the Spec that the target is.")
    ] = None,
    is_json: Annotated[bool, typer.Option("--json", help="Print every node's rating as JSON.")] = False,
) -> None:
    """Rescan a target, and rate each node missing, claimed, different or equivalent."""
    from unwind_server.cli.play.verify import run_verify

    raise typer.Exit(run_verify(spec, target, service, is_json=is_json))
