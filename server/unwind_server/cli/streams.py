"""Standard streams that may be closed, full, or piped to a reader that leaves."""

import io
import sys
from typing import Any, TextIO

from unwind_server.cli.errors import UsageError


def guard_streams() -> None:
    """Results that cannot be written end the command. Notes that cannot are dropped."""
    sys.stdout = _guarded(sys.stdout, carries_results=True)
    sys.stderr = _guarded(sys.stderr, carries_results=False)


def _guarded(stream: TextIO | None, *, carries_results: bool) -> TextIO:
    raw = getattr(stream.buffer, "raw", stream.buffer) if stream else None
    return io.TextIOWrapper(
        io.BufferedWriter(_Outlet(raw, carries_results=carries_results)),
        stream.encoding if stream else "utf-8",
        errors="replace" if carries_results else "backslashreplace",
        line_buffering=True,
    )


class _Outlet(io.RawIOBase):
    def __init__(self, raw: Any, *, carries_results: bool) -> None:
        self._raw = raw
        self._carries_results = carries_results
        self._has_failed = False

    def writable(self) -> bool:
        return True

    def isatty(self) -> bool:
        return bool(self._raw and self._raw.isatty())

    def fileno(self) -> int:
        return int(self._raw.fileno()) if self._raw else super().fileno()

    def write(self, data: Any) -> int:
        if self._has_failed:
            return len(data)
        try:
            if self._raw:
                # A pipe that another program made non-blocking takes nothing while it is full.
                return self._raw.write(data) or 0
            cause = "it is closed"
        except BrokenPipeError:
            # `head` has all that it wants. The command still finishes its work and gives its own verdict.
            cause = None
        except OSError as error:
            cause = error.strerror
        self._has_failed = True
        if cause and self._carries_results:
            raise UsageError(f"standard output cannot be written: {cause}")
        return len(data)
