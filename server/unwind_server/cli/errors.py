"""The one error that commands raise."""


class UsageError(Exception):
    """A wrong call or unusable input. The message names the file and the cause, and the exit code is 2."""
