"""Issue, list and revoke tokens. Only a digest of each is stored."""

import json
import secrets
import time

from unwind_model.hub import SCOPES, IssuedToken, NewToken, Token
from unwind_server.hub.accounts.access import Caller, digest_of, token_of, visible_projects
from unwind_server.hub.errors import HubError
from unwind_server.hub.storage.folder import Hub

# It lets scanners for secrets recognise a token.
TOKEN_PREFIX = "uwt_"

_START_OF_YEAR_9999 = 253_370_764_800


def list_tokens(hub: Hub, caller: Caller) -> list[Token]:
    """Those that the caller could revoke: all for an admin, or else their own that can do no more."""
    query = "SELECT * FROM tokens WHERE ? OR user = ? ORDER BY created_at, id"
    tokens = map(token_of, hub.database.rows(query, caller.may("admin"), caller.user.name))
    return [one for one in tokens if caller.may("admin") or _is_within(one, caller.token)]


def issue_token(hub: Hub, caller: Caller, new: NewToken, once: str | None = None) -> IssuedToken:
    """The new token has no scope, project or day that the caller's own lacks.

    `once` names the request, which then issues no second token if it is repeated.
    """
    user, scope = new.user or caller.user.name, max(new.scopes, key=SCOPES.index)
    if user != caller.user.name:
        caller.require("admin")
    if not caller.may(scope):
        raise HubError("forbidden", f"your token lacks the scope {scope}, so it cannot give it")
    projects = sorted(set(new.projects)) if new.projects else caller.token.projects
    if projects and scope == "admin":
        raise HubError("invalid", "an admin token reaches every project, so it takes no list of them")
    if unknown := set(new.projects or ()) - set(visible_projects(hub, caller)):
        raise HubError("not-found", f"there is no project {min(unknown)}, or you are not one of its members")
    secret = TOKEN_PREFIX + secrets.token_hex(32)
    values = {
        "id": digest_of(f"{caller.token.id} {once}")[:16] if once else secrets.token_hex(8),
        "digest": digest_of(secret),
        "name": new.name,
        "user": user,
        "scope": scope,
        "projects": json.dumps(projects) if projects else None,
        "created_by": caller.user.name,
        "created_at": time.time(),
        "expires_at": _expiry(caller, new),
    }
    with hub.database.writing() as database:
        if not database.execute("SELECT 1 FROM users WHERE name = ?", (user,)).fetchone():
            raise HubError("not-found", "there is no such user")
        if database.execute("SELECT 1 FROM tokens WHERE id = :id", values).fetchone():
            raise HubError("exists", "this form has made its token, which is shown only once")
        database.execute(
            f"INSERT INTO tokens ({', '.join(values)}) VALUES (:{', :'.join(values)})",
            values,
        )
        row = database.execute("SELECT * FROM tokens WHERE id = :id", values).fetchone()
    return IssuedToken(**dict(token_of(row)), token=secret)


def revoke_token(hub: Hub, caller: Caller, token_id: str) -> None:
    """Its sessions end with it."""
    if token_id not in {one.id for one in list_tokens(hub, caller)}:
        raise HubError("not-found", "there is no such token among those that you can revoke")
    with hub.database.writing() as database:
        database.execute(
            "UPDATE tokens SET revoked_at = ? WHERE id = ? AND revoked_at IS NULL", (time.time(), token_id)
        )
        database.execute("DELETE FROM sessions WHERE token = ?", (token_id,))


def _expiry(caller: Caller, new: NewToken) -> float | None:
    limit = caller.token.expires_at
    if new.expires_at is None:
        return limit.timestamp() if limit else None
    if not time.time() < new.expires_at.timestamp() < _START_OF_YEAR_9999:
        raise HubError("invalid", "expiresAt should be in the future, and before the year 9999")
    if limit and new.expires_at > limit:
        message = (
            f"your token expires at {limit:%Y-%m-%d %H:%M} UTC, so it cannot issue one that lasts longer"
        )
        raise HubError("forbidden", message)
    return new.expires_at.timestamp()


def _is_within(token: Token, own: Token) -> bool:
    has_no_more_projects = own.projects is None or bool(
        token.projects and {*token.projects} <= {*own.projects}
    )
    return has_no_more_projects and {*token.scopes} <= {*own.scopes}
