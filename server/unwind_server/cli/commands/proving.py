"""The options of `unwind prove`."""

from pathlib import Path
from typing import Annotated

import typer


def prove(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="A Spec, or a project's folder for its saved one.")
    ] = Path(),
    timeout: Annotated[
        float, typer.Option(metavar="SECONDS", min=0.001, max=86_400, help="For each check.")
    ] = 10,
    rows: Annotated[
        int, typer.Option(metavar="N", min=1, max=30, help="Look for examples with up to so many rows.")
    ] = 3,
    steps: Annotated[
        int, typer.Option(metavar="N", min=1, max=50, help="Try sequences of so many operations.")
    ] = 6,
    lists_all: Annotated[bool, typer.Option("--all", help="List every check with its verdict.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Prove the Spec's contracts, or show an input that breaks one. Exits 1 on a warning or worse."""
    from unwind_analysis.contracts.outcomes import Bounds
    from unwind_server.cli.prove import run_prove

    raise typer.Exit(run_prove(file, Bounds(timeout, rows, steps), lists_all=lists_all, as_json=as_json))
