"""The options of `unwind docs`."""

from pathlib import Path
from typing import Annotated

import typer

from unwind_server.cli.commands.arguments import Folder

group = typer.Typer(help="Write and count the tagged docs in docs/unwind/layers.", no_args_is_help=True)

Slice = Annotated[str | None, typer.Option("--slice", metavar="ID", help="Only the nodes of this slice.")]


@group.command()
def seed(
    folder: Folder = Path(),
    slice_id: Slice = None,
    plan: Annotated[
        bool, typer.Option("--plan", help="List what would be added, and write nothing.")
    ] = False,
) -> None:
    """Add a Markdown stub for each endpoint, entity and operation that has none."""
    from unwind_server.cli.tagged import seed_docs

    seed_docs(folder, slice_id, only_plans=plan)


@group.command()
def coverage(
    folder: Folder = Path(),
    slice_id: Slice = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, with every id.")] = False,
) -> None:
    """List the scanned ids that nobody has documented, and the stale anchors."""
    from unwind_server.cli.tagged import print_coverage

    print_coverage(folder, slice_id, as_json=as_json)
