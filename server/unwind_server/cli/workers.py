"""Do a part of a command's work in a forked process, which starts with all that this one knows."""

import os
import pickle
import signal
import sys
import warnings
from collections.abc import Callable
from typing import Generic, NoReturn, TypeVar

Result = TypeVar("Result")

# Each process loads the shared modules and schemas for itself, so more would gain little for their memory.
_MOST_PROCESSES = 4


def usable_cores() -> int:
    """It is 1 where the system cannot fork."""
    if not hasattr(os, "fork"):
        return 1
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    return min(cores or 1, _MOST_PROCESSES)


class Worker(Generic[Result]):
    """The work must only compute, since the caller does it itself if the process fails or cannot start.

    `multiprocessing` is not used: it would print a failure's traceback, and is slow to import.
    """

    def __init__(self, work: Callable[[], Result]) -> None:
        self._process: int | None = None
        try:
            self._reader, writer = os.pipe()
        except OSError:
            return
        try:
            with warnings.catch_warnings(action="ignore"):
                # The only other thread draws a spinner, and the child takes none of its locks.
                self._process = os.fork()
        except OSError:
            os.close(self._reader)
        if self._process == 0:
            os.close(self._reader)
            _serve(work, writer)
        os.close(writer)

    def __enter__(self) -> "Worker[Result]":
        return self

    def __exit__(self, *_: object) -> None:
        if self._process:
            os.kill(self._process, signal.SIGKILL)
            os.close(self._reader)
            self._reap()

    def result(self) -> Result | None:
        """Wait for it. It is None if the work was not done."""
        if not self._process:
            return None
        with open(self._reader, "rb", closefd=False) as pipe:
            data = pipe.read()
        os.close(self._reader)
        self._reap()
        try:
            result: Result = pickle.loads(data)
        except (EOFError, pickle.UnpicklingError):
            return None
        return result

    def _reap(self) -> None:
        process, self._process = self._process, None
        assert process
        try:
            os.waitpid(process, 0)
        except ChildProcessError:
            # Whoever started the command ignores SIGCHLD, so the system has done it.
            return


def _serve(work: Callable[[], object], writer: int) -> NoReturn:
    try:
        # Whoever reads the command's output must not wait for a worker that has outlived it.
        os.close(1)
        with open(writer, "wb") as pipe:
            pipe.write(pickle.dumps(work(), pickle.HIGHEST_PROTOCOL))
    finally:
        os._exit(0)
