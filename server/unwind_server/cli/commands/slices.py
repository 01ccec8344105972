"""The options of `unwind slices`."""

from pathlib import Path
from typing import Annotated

import typer

from unwind_server.cli.commands.arguments import Folder

group = typer.Typer(help="Cut a project into slices that people rebuild apart.", no_args_is_help=True)

_Id = Annotated[str, typer.Argument(metavar="ID", help="The slice's id.", show_default=False)]
_Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
_By = Annotated[
    str | None, typer.Option(metavar="NAME", help="The default is your login, or git's user.name.")
]
_Undo = Annotated[bool, typer.Option("--undo", help="Take the mark back.")]
_Takes = Annotated[bool, typer.Option("--force", help="Even if someone else has claimed it.")]


@group.command()
def propose(
    folder: Folder = Path(),
    as_json: _Json = False,
    save: Annotated[
        bool, typer.Option("--save", help="Write the slices, apart from those that people have touched.")
    ] = False,
    max_size: Annotated[
        int | None,
        typer.Option(metavar="N", min=2, help="The most ids in a slice. The default is half of all."),
    ] = None,
) -> None:
    """Cluster the endpoints, entities and operations, and give each slice's cohesion and seams."""
    from unwind_server.cli.slices.proposing import run_propose

    run_propose(folder, max_size, as_json=as_json, saves=save)


@group.command("list")
def list_slices(folder: Folder = Path(), as_json: _Json = False) -> None:
    """List the saved slices, with their sizes, cohesion and seams."""
    from unwind_server.cli.slices.showing import print_list

    print_list(folder, as_json=as_json)


@group.command()
def status(
    folder: Folder = Path(),
    slice_id: Annotated[str | None, typer.Option("--slice", metavar="ID", help="All about this one.")] = None,
    as_json: _Json = False,
) -> None:
    """Give each slice's state, claim and progress, in the order in which to rebuild them."""
    from unwind_server.cli.slices.showing import print_status

    print_status(folder, slice_id, as_json=as_json)


@group.command()
def claim(slice_id: _Id, folder: Folder = Path(), by: _By = None, force: _Takes = False) -> None:
    """Say that you work on a slice."""
    from unwind_server.cli.slices.marking import run_claim

    run_claim(folder, slice_id, by, force=force)


@group.command()
def release(slice_id: _Id, folder: Folder = Path(), by: _By = None, force: _Takes = False) -> None:
    """Give up your claim."""
    from unwind_server.cli.slices.marking import run_release

    run_release(folder, slice_id, by, force=force)


@group.command()
def specify(
    folder: Folder = Path(),
    slice_ids: Annotated[
        list[str] | None, typer.Option("--slice", metavar="ID", help="Only this one. It can be repeated.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Drop what a fragment has and cannot keep.")] = False,
) -> None:
    """Save each slice's fragment of the saved Spec, and keep what people wrote there."""
    from unwind_server.cli.slices.specifying import run_specify

    run_specify(folder, slice_ids or [], force=force)


@group.command()
def accept(slice_id: _Id, folder: Folder = Path(), by: _By = None, undo: _Undo = False) -> None:
    """Say that a slice's Spec is what should be rebuilt. That holds until one of its ids changes."""
    from unwind_server.cli.slices.marking import run_accept

    run_accept(folder, slice_id, by, undoes=undo)


@group.command("cut-over")
def cut_over(
    slice_id: _Id,
    folder: Folder = Path(),
    by: _By = None,
    force: Annotated[bool, typer.Option("--force", help="Even if it is not verified.")] = False,
    undo: _Undo = False,
) -> None:
    """Say that the rebuild now serves a slice's traffic."""
    from unwind_server.cli.slices.marking import run_cut_over

    run_cut_over(folder, slice_id, by, force=force, undoes=undo)


@group.command()
def update(folder: Folder = Path()) -> None:
    """After a merge or a split, write each slice's members, cohesion and seams anew."""
    from unwind_server.cli.slices.proposing import run_update

    run_update(folder)


@group.command()
def converge(
    folder: Folder = Path(),
    as_json: _Json = False,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Write the merged Spec to a new file."),
    ] = None,
    save: Annotated[
        bool, typer.Option("--save", help="Put the fragments' notes into the saved Spec.")
    ] = False,
) -> None:
    """Merge the fragments by id, and report what is uncovered, overlaps or conflicts."""
    from unwind_server.cli.slices.converging import run_converge

    raise typer.Exit(run_converge(folder, output, as_json=as_json, saves=save))
