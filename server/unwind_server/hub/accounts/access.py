"""Recognise a caller, and check what they may do."""

import hashlib
import json
import sqlite3
import time
from dataclasses import dataclass
from datetime import UTC, datetime

from unwind_model.hub import SCOPES, Scope, Token, User
from unwind_server.hub.errors import HubError
from unwind_server.hub.storage.folder import Hub
from unwind_server.hub.storage.repository import Repository


@dataclass(frozen=True)
class Caller:
    """It is read anew for each request, so a revocation holds at once."""

    user: User
    token: Token

    def may(self, scope: Scope) -> bool:
        return scope in self.token.scopes

    def require(self, scope: Scope) -> None:
        if not self.may(scope):
            raise HubError("forbidden", f"this needs a token with the scope {scope}")


def digest_of(secret: str) -> str:
    """A secret is long and random, so a slow hash would add nothing."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def authenticate(hub: Hub, secret: str) -> Caller:
    return caller_of(hub, "digest", digest_of(secret))


def caller_of(hub: Hub, column: str, value: str) -> Caller:
    row = hub.database.row(
        f"SELECT tokens.*, display_name, email FROM tokens JOIN users ON users.name = user"
        f" WHERE {column} = ?",
        value,
    )
    if row is None:
        raise HubError("unauthenticated", "the server does not know this token")
    token = token_of(row)
    if token.state != "active":
        raise HubError("unauthenticated", f"this token is {token.state}")
    return Caller(User(name=token.user, display_name=row["display_name"], email=row["email"]), token)


def token_of(row: sqlite3.Row) -> Token:
    expiry = row["expires_at"]
    has_expired = expiry is not None and expiry <= time.time()
    return Token(
        id=row["id"],
        name=row["name"],
        user=row["user"],
        scopes=list(SCOPES[: SCOPES.index(row["scope"]) + 1]),
        projects=json.loads(row["projects"] or "null"),
        state="revoked" if row["revoked_at"] else "expired" if has_expired else "active",
        created_by=row["created_by"],
        created_at=datetime.fromtimestamp(int(row["created_at"]), UTC),
        expires_at=None if expiry is None else datetime.fromtimestamp(expiry, UTC),
    )


def visible_projects(hub: Hub, caller: Caller) -> list[str]:
    if caller.may("admin"):
        return [one["name"] for one in hub.database.rows("SELECT name FROM projects ORDER BY name")]
    narrowed = caller.token.projects
    return [one for one in memberships(hub, caller.user.name) if narrowed is None or one in narrowed]


def memberships(hub: Hub, user: str) -> list[str]:
    rows = hub.database.rows("SELECT project FROM members WHERE user = ? ORDER BY project", user)
    return [one["project"] for one in rows]


def enter(hub: Hub, caller: Caller, project: str, scope: Scope) -> Repository:
    """Another's project looks like none, whatever the scope."""
    if project not in visible_projects(hub, caller):
        raise HubError("not-found", "there is no such project, or you are not one of its members")
    caller.require(scope)
    return hub.repository(project)
