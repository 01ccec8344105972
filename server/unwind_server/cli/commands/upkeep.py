"""The commands that hold the code to its documents and its past, and that add to the saved Spec."""

from pathlib import Path
from typing import Annotated

import typer

from unwind_server.cli.commands.arguments import Folder
from unwind_server.cli.commands.choices import (
    CheckFormat,
    DiffFormat,
    ReviewFormat,
    ReviewKind,
    VerdictChoice,
)


def check(
    folder: Folder = Path(),
    document: Annotated[
        Path | None,
        typer.Option("--spec", metavar="FILE", help="Compare with this OpenAPI document or Spec only."),
    ] = None,
    check_format: Annotated[CheckFormat, typer.Option("--format")] = CheckFormat.TEXT,
    hints: Annotated[bool, typer.Option("--hints", help="List every hint, however many there are.")] = False,
    fix: Annotated[
        bool, typer.Option("--fix", help="Make the documents follow the code, where that is safe.")
    ] = False,
    diff: Annotated[
        bool, typer.Option("--diff", help="Print what --fix would change, and write nothing.")
    ] = False,
    write_baseline: Annotated[
        bool, typer.Option("--write-baseline", help="Accept today's findings, so that only new ones fail.")
    ] = False,
    prune_baseline: Annotated[
        bool, typer.Option("--prune-baseline", help="Drop the baseline's entries that no longer occur.")
    ] = False,
    no_baseline: Annotated[
        bool, typer.Option("--no-baseline", help="Also report the baseline's entries that have no reason.")
    ] = False,
) -> None:
    """Report drift, loose routes and holes. Exits 1 on a warning."""
    from unwind_server.cli.check import Options, run_check

    chosen = Options(
        document=document,
        format=check_format,
        lists_all_hints=hints,
        fixes=fix,
        previews_fixes=diff,
        writes_baseline=write_baseline,
        prunes_baseline=prune_baseline,
        reports_inherited=no_baseline,
    )
    raise typer.Exit(run_check(folder, chosen))


def review(
    folder: Folder = Path(),
    review_format: Annotated[ReviewFormat, typer.Option("--format")] = ReviewFormat.TEXT,
    kind: Annotated[ReviewKind | None, typer.Option(help="List only this kind of item.")] = None,
    decided: Annotated[bool, typer.Option("--decided", help="List the confirmations and verdicts.")] = False,
    confirm: Annotated[list[str] | None, typer.Option(metavar="ID", help="Confirm this item.")] = None,
    verdict: Annotated[VerdictChoice | None, typer.Option(help="Give this verdict on each --node.")] = None,
    node: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help='"POST /orders", Order, Order.total or an id.')
    ] = None,
    withdraw: Annotated[
        list[str] | None,
        typer.Option(metavar="ID|NAME", help="Take back a confirmation or a node's verdict."),
    ] = None,
    reason: Annotated[str | None, typer.Option(metavar="TEXT", help="Why. A decision needs one.")] = None,
    origin: Annotated[str, typer.Option(metavar="WHO", help="Whose decision it is.")] = "expert",
) -> None:
    """List conflicts and weak facts, least confident first. Decisions go into docs/unwind/spec.json."""
    from unwind_server.cli.review import list_decided, list_items, store

    as_json = review_format is ReviewFormat.JSON
    if confirm or verdict or node or withdraw or reason is not None:
        store(folder, confirm or [], verdict and verdict.value, node or [], withdraw or [], reason, origin)
    elif decided:
        list_decided(folder, as_json=as_json)
    else:
        list_items(folder, kind, as_json=as_json)


def diff(
    revision: Annotated[str, typer.Argument(metavar="REV", help="A git commit, branch or tag.")],
    folder: Folder = Path(),
    diff_format: Annotated[DiffFormat, typer.Option("--format")] = DiffFormat.TEXT,
) -> None:
    """List the API's changes since a git revision. Exits 1 on a breaking one."""
    from unwind_server.cli.diff import run_diff

    raise typer.Exit(run_diff(revision, folder, diff_format))


def describe(
    folder: Folder = Path(),
    operation: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this operation, by its name or id.")
    ] = None,
    again: Annotated[bool, typer.Option("--again", help="Also replace drafts that are current.")] = False,
    plan: Annotated[bool, typer.Option("--plan", help="List what would be sent, and send nothing.")] = False,
) -> None:
    """Send each operation's source to your model, and store the rule that it drafts in the saved Spec."""
    from unwind_server.cli.describe import describe_operations

    describe_operations(folder, operation or [], again=again, only_plans=plan)
