"""The people who may be given tokens."""

from unwind_model.hub import Me, NewUser, User
from unwind_server.hub.accounts.access import Caller, visible_projects
from unwind_server.hub.errors import HubError
from unwind_server.hub.storage.folder import Hub

# The user of UNWIND_ADMIN_TOKEN.
FIRST_USER = "admin"


def identify(hub: Hub, caller: Caller) -> Me:
    return Me(
        user=caller.user.name,
        display_name=caller.user.display_name,
        email=caller.user.email,
        scopes=caller.token.scopes,
        projects=visible_projects(hub, caller),
        token_id=caller.token.id,
        expires_at=caller.token.expires_at,
    )


def list_users(hub: Hub, caller: Caller) -> list[User]:
    caller.require("admin")
    return [User(**one) for one in hub.database.rows("SELECT * FROM users ORDER BY name")]


def create_user(hub: Hub, caller: Caller, new: NewUser) -> User:
    caller.require("admin")
    user = User(name=new.name, display_name=new.display_name or new.name, email=new.email)
    with hub.database.writing() as database:
        values = (user.name, user.display_name, user.email)
        if not database.execute("INSERT OR IGNORE INTO users VALUES (?, ?, ?)", values).rowcount:
            raise HubError("exists", f"there is already a user {user.name}")
    return user


def delete_user(hub: Hub, caller: Caller, name: str) -> None:
    """Their tokens, sessions and memberships end. Their commits and claims stay."""
    caller.require("admin")
    if name in (caller.user.name, FIRST_USER):
        raise HubError("forbidden", f"you can delete neither yourself nor {FIRST_USER}")
    with hub.database.writing() as database:
        if not database.execute("DELETE FROM users WHERE name = ?", (name,)).rowcount:
            raise HubError("not-found", "there is no such user")
