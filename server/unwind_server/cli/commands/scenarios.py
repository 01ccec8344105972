"""The options of `unwind scenarios`."""

import typer

group = typer.Typer(help="Derive, import and export the scenarios that parity runs.", no_args_is_help=True)
