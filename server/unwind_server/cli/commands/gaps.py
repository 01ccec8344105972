"""The command that finds what the code cannot answer, and takes in what people say."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from unwind_server.cli.commands.arguments import Folder

# They are spelled out, so that the help does not wait for pydantic.
Kind = StrEnum(
    "Kind",
    {
        "contradiction": "contradiction",
        "rule": "rule",
        "constant": "constant",
        "dead_endpoint": "dead-endpoint",
        "todo": "todo",
        "churn": "churn",
        "single_author": "single-author",
        "follow_up": "follow-up",
    },
)
Least = StrEnum("Least", "high medium low")


def gaps(
    folder: Folder = Path(),
    as_json: Annotated[bool, typer.Option("--json", help="Print the gaps and the coverage as JSON.")] = False,
    slice_id: Annotated[str | None, typer.Option("--slice", metavar="ID", help="Only this slice's.")] = None,
    priority: Annotated[
        Least | None,
        typer.Option(help="The lowest priority to list or ask. The default is medium, and low for JSON."),
    ] = None,
    kind: Annotated[Kind | None, typer.Option(help="List only this kind of gap.")] = None,
    closed: Annotated[bool, typer.Option("--closed", help="List the answered and the gone ones.")] = False,
    save: Annotated[bool, typer.Option("--save", help="Write docs/unwind/gaps/register.json.")] = False,
    briefs: Annotated[bool, typer.Option("--briefs", help="Write the register and the briefs.")] = False,
    ingest: Annotated[
        bool, typer.Option("--ingest", help="Take in the filled forms and interviews/responses/.")
    ] = False,
    answers: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="Take in this form or file of answers.")
    ] = None,
) -> None:
    """List what the code cannot answer, write briefs for those who can, and take in their answers."""
    from unwind_server.cli.gaps.running import Options, run_gaps

    chosen = Options(
        as_json=as_json,
        slice_id=slice_id,
        priority=priority and priority.value,
        kind=kind and kind.value,
        lists_closed=closed,
        saves=save,
        writes_briefs=briefs,
        ingests=ingest,
        answer_files=answers or [],
    )
    run_gaps(folder, chosen)
