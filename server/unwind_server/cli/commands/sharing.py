"""The options of `unwind login`, `logout`, `whoami`, `push`, `pull` and `status`."""

from pathlib import Path
from typing import Annotated

import typer

from unwind_server.cli.commands.arguments import Folder

Server = Annotated[
    str | None,
    typer.Option(
        metavar="URL",
        help="By default UNWIND_SERVER, or the linked project's, or the one you are logged in to.",
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
_Slice = Annotated[str | None, typer.Option("--slice", metavar="ID", help="Only the files of this slice.")]
_Only = Annotated[
    list[str] | None, typer.Option(metavar="PATH", help="Only this file or folder. It may be repeated.")
]


def login(
    url: Annotated[str | None, typer.Argument(metavar="URL", help="The server's address.")] = None,
    allow_http: Annotated[
        bool, typer.Option("--allow-http", help="Send the token over plain HTTP to another machine.")
    ] = False,
) -> None:
    """Log in to a team's server. The token comes from a hidden prompt, stdin or UNWIND_TOKEN."""
    from unwind_server.cli.sharing.account import log_in

    log_in(url, allows_http=allow_http)


def logout(
    server: Server = None,
    revoke: Annotated[bool, typer.Option("--revoke", help="Also revoke the token on the server.")] = False,
) -> None:
    """Forget a server's token."""
    from unwind_server.cli.sharing.account import log_out

    log_out(server, revokes=revoke)


def whoami(server: Server = None, as_json: AsJson = False) -> None:
    """Show your name, scopes and projects on a server."""
    from unwind_server.cli.sharing.account import print_identity

    print_identity(server, as_json=as_json)


def push(
    folder: Folder = Path(),
    message: Annotated[
        str, typer.Option("--message", "-m", metavar="TEXT", help="The commit's message.")
    ] = "",
    slice_id: _Slice = None,
    only: _Only = None,
    ours: Annotated[
        list[str] | None,
        typer.Option(metavar="PATH", help="Settle a clash that was reported, with your file as it now is."),
    ] = None,
    delete_missing: Annotated[
        bool, typer.Option("--delete-missing", help="Also delete the files whose whole folder is gone here.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Check and list the files, and send none.")
    ] = False,
) -> None:
    """Send your changes in docs/unwind to the team's server, as one commit. Exits 1 on a clash."""
    from unwind_server.cli.sharing.push import run_push

    raise typer.Exit(
        run_push(
            folder, message, slice_id, only or [], ours or [], deletes_missing=delete_missing, is_dry=dry_run
        )
    )


def pull(
    folder: Folder = Path(),
    slice_id: _Slice = None,
    only: _Only = None,
    theirs: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PATH", help="Take the server's file in place of yours, of which a copy is kept."
        ),
    ] = None,
) -> None:
    """Fetch the team's changes to docs/unwind, and keep your edits. Exits 1 on a clash."""
    from unwind_server.cli.sharing.pull import run_pull

    raise typer.Exit(run_pull(folder, slice_id, only or [], theirs or []))


def status(
    folder: Folder = Path(),
    slice_id: _Slice = None,
    only: _Only = None,
    diff: Annotated[bool, typer.Option("--diff", help="Compare the files that both sides have.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show what is ahead of the team's server, what is behind it, the clashes and the claims."""
    from unwind_server.cli.sharing.status import print_status

    print_status(folder, slice_id, only or [], with_diff=diff, as_json=as_json)
