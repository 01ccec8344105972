"""The first admin's token, which comes from the environment. No message ever holds it."""

import re
import secrets
import time
import zlib
from itertools import pairwise

from unwind_server.hub.accounts.access import digest_of, token_of
from unwind_server.hub.accounts.users import FIRST_USER
from unwind_server.hub.errors import StartError
from unwind_server.hub.storage.folder import Hub

VARIABLE = "UNWIND_ADMIN_TOKEN"

_ADVICE = f'set {VARIABLE} to a random value, such as "$(openssl rand -hex 32)"'
_SHORTEST = 32
_FEWEST_CHARACTERS = 8
_FEWEST_PACKED_BYTES = 20


def check_strength(secret: str) -> None:
    """Randomness cannot be proved, so this turns away what is short, repetitive or unfit to send."""
    if not re.fullmatch(r"[!-~]{,512}", secret):
        raise StartError(f"{VARIABLE} should be up to 512 ASCII characters without spaces: {_ADVICE}")
    if len(secret) < _SHORTEST:
        raise StartError(f"{VARIABLE} is too weak, with fewer than {_SHORTEST} characters: {_ADVICE}")
    data = secret.encode()
    steps = bytes((after - before) % 256 for before, after in pairwise(data))
    if len(set(data)) < _FEWEST_CHARACTERS or len(zlib.compress(steps, wbits=-15)) < _FEWEST_PACKED_BYTES:
        raise StartError(f"{VARIABLE} is too weak, as it repeats itself or counts: {_ADVICE}")


def bootstrap(hub: Hub, secret: str | None) -> None:
    """A new value replaces the last, with its sessions. Without one, what is stored stays."""
    if secret:
        check_strength(secret)
        _store(hub, digest_of(secret))
    admins = map(token_of, hub.database.rows("SELECT * FROM tokens WHERE scope = 'admin'"))
    if not any(one.state == "active" for one in admins):
        cause = f"the value of {VARIABLE} has been revoked" if secret else "the server has no admin token"
        raise StartError(f"{cause}: {_ADVICE}")


def _store(hub: Hub, digest: str) -> None:
    with hub.database.writing() as database:
        known = database.execute("SELECT is_bootstrap FROM tokens WHERE digest = ?", (digest,)).fetchone()
        if known and not known["is_bootstrap"]:
            raise StartError(f"{VARIABLE} is a token that the server has issued: {_ADVICE}")
        # A revoked value is remembered, so that a restart does not bring it back.
        database.execute(
            "DELETE FROM tokens WHERE is_bootstrap AND digest != ? AND revoked_at IS NULL", (digest,)
        )
        database.execute("INSERT OR IGNORE INTO users VALUES (?, ?, NULL)", (FIRST_USER, FIRST_USER))
        database.execute(
            "INSERT OR IGNORE INTO tokens"
            " (id, digest, name, user, scope, created_by, created_at, is_bootstrap)"
            " VALUES (?, ?, ?, ?, 'admin', ?, ?, 1)",
            (secrets.token_hex(8), digest, VARIABLE, FIRST_USER, FIRST_USER, time.time()),
        )
