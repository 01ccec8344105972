"""What the name of a field says about its value."""

import re
from functools import lru_cache

_WORD = re.compile(r"[A-Z]+(?![a-z])s?|[A-Z]?[^\W_A-Z]+")
_ID_WORDS = {"id", "ids", "uuid", "guid", "pk"}
_TIME_WORDS = {"at", "time", "timestamp", "ts", "date", "exp", "iat", "nbf", "created", "updated", "modified"}
_DURATIONS = {"took", "elapsed", "uptime", "latency"}
_SECRET = re.compile(
    r"\b(pass(word|wd|phrase|code)s?\d?|pass$|pwd|secrets?|tokens?|jwt|t?otp|pin$|credentials?|authorization"
    r"|cookies?|signature|nonce|[cx]srf\w*|salt|sid|bearer|auth$|\w*sessionid|session( id| key)?$"
    r"|(api|access|private|auth|license) ?key)\b"
)
# `tokenType` and `password_changed_at` are about a secret.
_ABOUT = {"type", "count", "at", "in", "name", "length", "required", "enabled", "used", "limit", "status"}


@lru_cache(maxsize=4096)
def words_of(name: str) -> tuple[str, ...]:
    return tuple(one.lower() for one in _WORD.findall(name))


def folded(name: str) -> str:
    """Return what all casings of a name share."""
    return "".join(words_of(name))


def is_id(name: str) -> bool:
    return not _ID_WORDS.isdisjoint(words_of(name)[-1:])


def is_time(name: str) -> bool:
    return not _TIME_WORDS.isdisjoint(words_of(name)[-1:])


def is_duration(name: str) -> bool:
    return not _DURATIONS.isdisjoint(words_of(name))


def is_secret(name: str) -> bool:
    words = words_of(name)
    return bool(_SECRET.search(" ".join(words))) and words[-1] not in _ABOUT


def stem_of(name: str) -> str:
    """Return the thing that a name is about, which is the same for `productId` and `products`."""
    thing = "".join(words_of(name)[: -1 if is_id(name) else None])
    return re.sub(r"ies$", "y", thing).rstrip("s").removesuffix("e").rstrip("s")
