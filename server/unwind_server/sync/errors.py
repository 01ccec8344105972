"""The errors of the client."""

from unwind_model.hub import Error
from unwind_server.cli.errors import UsageError


class SyncError(UsageError):
    """Its message has no token in it."""


class RefusedError(SyncError):
    """The server understood, and said no."""

    def __init__(self, message: str, status: int, error: Error) -> None:
        super().__init__(message)
        self.status = status
        self.error = error
