"""What the server refuses."""

from collections.abc import Sequence

from unwind_model.hub import Error, Refusal

_STATUSES = {
    "unauthenticated": 401,
    "forbidden": 403,
    "not-found": 404,
    "exists": 409,
    "clash": 409,
    "claimed": 409,
    "damaged": 409,
    "too-large": 413,
    "wrong-host": 421,
    "invalid": 422,
    "refused": 422,
    "storage": 503,
}


class HubError(Exception):
    """A request that is not carried out. The message is for the caller, and may hold their text."""

    def __init__(
        self, code: str, message: str, paths: Sequence[str] = (), refusals: Sequence[Refusal] = ()
    ) -> None:
        super().__init__(message)
        self.status = _STATUSES[code]
        paths = sorted({*paths, *(one.path for one in refusals)})
        self.error = Error(code=code, message=message, paths=paths or None, refusals=list(refusals) or None)


class StartError(Exception):
    """Why the server cannot start, in words for whoever runs it."""
