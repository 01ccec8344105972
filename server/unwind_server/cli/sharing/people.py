"""`unwind project user`, `member` and `token`: what an admin would otherwise do in the web UI."""

from datetime import UTC, datetime, timedelta
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from unwind_model.hub import SCOPES, IssuedToken, NewToken, NewUser, Project, Tokens, User, Users
from unwind_server.cli.errors import UsageError
from unwind_server.cli.output import note, print_lines
from unwind_server.cli.sharing.project import project_of
from unwind_server.cli.sharing.servers import connect
from unwind_server.cli.sharing.wording import columns
from unwind_server.sync.link import checked_name

_Model = TypeVar("_Model", bound=BaseModel)


def add_user(name: str, display_name: str | None, email: str | None, server: str | None) -> None:
    new = _valid(NewUser, name=checked_name(name, "user"), display_name=display_name, email=email)
    with connect(server) as remote:
        remote.ask(User, "users", "POST", new)
    print_lines(
        [f"Added {name} to {remote.server}. `unwind project member add {name}` lets them into a project."]
    )


def remove_user(name: str, server: str | None) -> None:
    with connect(server) as remote:
        remote.send(f"users/{checked_name(name, 'user')}", "DELETE")
    print_lines([f"Removed {name} from {remote.server}."])


def list_users(server: str | None) -> None:
    with connect(server) as remote:
        users = remote.ask(Users, "users").users
    print_lines(
        columns(("USER", "NAME", "EMAIL"), *((one.name, one.display_name, one.email or "") for one in users))
    )


def change_member(user: str, project: str | None, server: str | None, *, is_added: bool) -> None:
    remote, project = project_of(project, server)
    with remote:
        route = f"projects/{project}/members/{checked_name(user, 'user')}"
        members = remote.ask(Project, route, "PUT" if is_added else "DELETE").members
    print_lines([f"The members of {project}: {', '.join(members) or 'none'}."])


def create_token(
    name: str, user: str | None, scope: str, days: int | None, projects: list[str], server: str | None
) -> None:
    new = _valid(
        NewToken,
        name=name,
        user=user and checked_name(user, "user"),
        scopes=SCOPES[: list(map(str, SCOPES)).index(scope) + 1],
        projects=[checked_name(one, "project") for one in projects] or None,
        expires_at=datetime.now(UTC) + timedelta(days) if days else None,
    )
    with connect(server) as remote:
        issued = remote.ask(IssuedToken, "tokens", "POST", new)
    note(f"this is {issued.user}'s token {issued.id}, with the scope {scope}. It is shown only now")
    print_lines([issued.token])


def list_tokens(server: str | None) -> None:
    with connect(server) as remote:
        tokens = remote.ask(Tokens, "tokens").tokens
    rows = (
        (
            *(one.id, one.user, max(one.scopes, key=SCOPES.index, default=""), one.state),
            *(f"{one.expires_at:%Y-%m-%d}" if one.expires_at else "never", one.name),
        )
        for one in tokens
    )
    print_lines(columns(("ID", "USER", "SCOPE", "STATE", "EXPIRES", "NAME"), *rows))


def revoke_token(token_id: str, server: str | None) -> None:
    # A token given here by mistake must not end up in the server's log of paths.
    if not token_id.isalnum() or len(token_id) >= 32:
        raise UsageError("give the token's id, as `unwind project token list` shows it")
    with connect(server) as remote:
        remote.send(f"tokens/{token_id}", "DELETE")
    print_lines([f"Revoked the token {token_id}."])


def _valid(model: type[_Model], **values: object) -> _Model:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        fault = error.errors()[0]
        cause = (
            "should be an address"
            if fault["loc"][0] == "email"
            else fault["msg"].removeprefix("Value error, ")
        )
        raise UsageError(
            f"the {str(fault['loc'][0]).replace('_', ' ')} {cause.removeprefix('String ')}"
        ) from error
