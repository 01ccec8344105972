"""The options of `unwind play kit`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from unwind_server.cli.errors import UsageError

group = typer.Typer(help="List, start, test and trust kits.", no_args_is_help=True)

_REFERENCE = "A shipped kit's name, a folder, or a git URL with @VERSION."
_Kit = Annotated[str, typer.Argument(metavar="[KIT]", help=_REFERENCE, show_default=False)]


@group.command("list")
def list_kits(
    references: Annotated[list[str] | None, typer.Argument(metavar="[KIT]...", help=_REFERENCE)] = None,
) -> None:
    """List the shipped kits, or show what these kits are made of and what they would run."""
    from unwind_server.cli.play.kits import print_kits

    with _as_usage():
        print_kits(references or [])


@group.command()
def new(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new folder, whose name is the kit's.")],
    extends: Annotated[str, typer.Option(metavar="KIT", help=_REFERENCE)] = "hono-drizzle-zod",
) -> None:
    """Start a kit that extends another, with one recipe and one fixture."""
    from unwind_server.cli.play.kits import new_kit

    with _as_usage():
        new_kit(folder, extends)


@group.command()
def test(
    reference: _Kit = ".",
    update: Annotated[bool, typer.Option("--update", help="Write the expected files anew.")] = False,
) -> None:
    """Run each recipe twice against the kit's fixtures. It exits 1 on a difference."""
    from unwind_server.cli.play.kits import check_kit

    with _as_usage():
        has_passed = check_kit(reference, is_update=update)
    raise typer.Exit(0 if has_passed else 1)


@group.command()
def trust(
    reference: _Kit = ".",
    revoke: Annotated[bool, typer.Option("--revoke", help="Take the trust back.")] = False,
) -> None:
    """Let a kit's Python and commands run, for as long as its content stays the same."""
    from unwind_server.cli.play.kits import trust_kit

    with _as_usage():
        trust_kit(reference, is_revoked=revoke)


@contextmanager
def _as_usage() -> Iterator[None]:
    from unwind_play.kits.errors import KitError

    try:
        yield
    except KitError as error:
        raise UsageError(str(error)) from error
