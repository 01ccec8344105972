"""A browser's stand-in for a token, so that no cookie holds the token itself."""

import secrets
import time

from unwind_server.hub.accounts.access import Caller, caller_of, digest_of
from unwind_server.hub.errors import HubError
from unwind_server.hub.storage.folder import Hub

SESSION_SECONDS = 7 * 24 * 3600


def open_session(hub: Hub, caller: Caller) -> str:
    """Return the secret for a cookie. Only its digest is stored."""
    secret, now = secrets.token_urlsafe(32), time.time()
    with hub.database.writing() as database:
        database.execute("DELETE FROM sessions WHERE expires_at <= ?", (now,))
        database.execute(
            "INSERT INTO sessions SELECT ?, id, ? FROM tokens WHERE id = ?",
            (digest_of(secret), now + SESSION_SECONDS, caller.token.id),
        )
    return secret


def resume_session(hub: Hub, secret: str) -> Caller:
    """A session can do what its token can, and ends when that expires or is revoked."""
    query = "SELECT token FROM sessions WHERE digest = ? AND expires_at > ?"
    row = hub.database.row(query, digest_of(secret), time.time())
    if row is None:
        raise HubError("unauthenticated", "the session has ended")
    return caller_of(hub, "id", row["token"])


def close_session(hub: Hub, secret: str) -> None:
    with hub.database.writing() as database:
        database.execute("DELETE FROM sessions WHERE digest = ?", (digest_of(secret),))
