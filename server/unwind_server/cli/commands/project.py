"""The options of `unwind project`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from unwind_server.cli.commands.arguments import Folder
from unwind_server.cli.commands.sharing import AsJson, Server

group = typer.Typer(
    help="Create, link and list a server's projects, and let people in.", no_args_is_help=True
)
users = typer.Typer(help="Add, list and remove the server's users.", no_args_is_help=True)
members = typer.Typer(help="Let a user into a project, or take them out.", no_args_is_help=True)
tokens = typer.Typer(help="Create, list and revoke tokens.", no_args_is_help=True)
group.add_typer(users, name="user")
group.add_typer(members, name="member")
group.add_typer(tokens, name="token")

_Name = Annotated[str, typer.Argument(metavar="NAME", help="The project's name on the server.")]
_User = Annotated[str, typer.Argument(metavar="USER", help="Small letters, digits, - and _.")]
_Project = Annotated[str | None, typer.Option(metavar="NAME", help="By default, the linked one.")]
_Relink = Annotated[bool, typer.Option("--force", help="Replace a link to another project.")]
_Quotes = Annotated[bool, typer.Option("--quotes/--no-quotes", help="Whether quoted code may be pushed.")]


class Scope(StrEnum):
    read = "read"
    write = "write"
    admin = "admin"


@group.command()
def create(
    name: _Name,
    folder: Folder = Path(),
    quotes: _Quotes = True,
    links: Annotated[bool, typer.Option("--link/--no-link", help="Whether to link DIR to it.")] = True,
    server: Server = None,
    force: _Relink = False,
) -> None:
    """Create a project on the server, and link DIR to it. It needs the scope admin."""
    from unwind_server.cli.sharing.project import create_project

    create_project(name, folder, server, allows_quotes=quotes, links=links, force=force)


@group.command()
def link(name: _Name, folder: Folder = Path(), server: Server = None, force: _Relink = False) -> None:
    """Link DIR to a project that exists, in docs/unwind/team.json."""
    from unwind_server.cli.sharing.project import link_project

    link_project(name, folder, server, force=force)


@group.command()
def unlink(folder: Folder = Path()) -> None:
    """Remove the link, and keep the artifacts."""
    from unwind_server.cli.sharing.project import unlink_project

    unlink_project(folder)


@group.command("list")
def list_projects(server: Server = None, as_json: AsJson = False) -> None:
    """List the projects that you can reach, with their members."""
    from unwind_server.cli.sharing import project

    project.list_projects(server, as_json=as_json)


@group.command("set")
def set_rules(quotes: _Quotes, project: _Project = None, server: Server = None) -> None:
    """Allow or forbid quoted code."""
    from unwind_server.cli.sharing.project import set_quotes

    set_quotes(project, server, allows_quotes=quotes)


@users.command("add")
def add_user(
    user: _User,
    name: Annotated[str | None, typer.Option(metavar="TEXT", help="The full name, for commits.")] = None,
    email: Annotated[str | None, typer.Option(metavar="ADDRESS", help="For commits.")] = None,
    server: Server = None,
) -> None:
    """Add a user, who has no project and no token yet."""
    from unwind_server.cli.sharing import people

    people.add_user(user, name, email, server)


@users.command("list")
def list_users(server: Server = None) -> None:
    """List the users."""
    from unwind_server.cli.sharing import people

    people.list_users(server)


@users.command("remove")
def remove_user(user: _User, server: Server = None) -> None:
    """Remove a user, whose tokens stop working."""
    from unwind_server.cli.sharing import people

    people.remove_user(user, server)


@members.command("add")
def add_member(user: _User, project: _Project = None, server: Server = None) -> None:
    """Let a user into a project."""
    from unwind_server.cli.sharing import people

    people.change_member(user, project, server, is_added=True)


@members.command("remove")
def remove_member(user: _User, project: _Project = None, server: Server = None) -> None:
    """Take a user out of a project."""
    from unwind_server.cli.sharing import people

    people.change_member(user, project, server, is_added=False)


@tokens.command("create")
def create_token(
    user: Annotated[str | None, typer.Argument(metavar="[USER]", help="By default, you.")] = None,
    name: Annotated[str, typer.Option(metavar="TEXT", help="What it is for.")] = "command line",
    scope: Annotated[Scope, typer.Option(help="Each includes those before it.")] = Scope.write,
    days: Annotated[int | None, typer.Option(metavar="N", min=1, max=36_500, help="When it expires.")] = None,
    project: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only for this project. It may be repeated.")
    ] = None,
    server: Server = None,
) -> None:
    """Print a new token, and nothing else, to stdout."""
    from unwind_server.cli.sharing import people

    people.create_token(name, user, scope.value, days, project or [], server)


@tokens.command("list")
def list_tokens(server: Server = None) -> None:
    """List your tokens or, for an admin, everyone's."""
    from unwind_server.cli.sharing import people

    people.list_tokens(server)


@tokens.command("revoke")
def revoke_token(
    token_id: Annotated[str, typer.Argument(metavar="ID", help="As `token list` shows it.")],
    server: Server = None,
) -> None:
    """Revoke a token."""
    from unwind_server.cli.sharing import people

    people.revoke_token(token_id, server)
