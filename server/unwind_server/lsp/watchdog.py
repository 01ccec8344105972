"""End the server when its editor has gone without closing stdin, as when a child still holds the pipe."""

import os
import select
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

_POLL_SECONDS = 0.5
_SYNCHRONIZE = 0x00100000


def watch_process(pid: int, on_exit: Callable[[], None]) -> None:
    def watch() -> None:
        with suppress(OSError):
            _sleep_until_exit(pid)
        # Only where the system cannot say when a process ends does this go round.
        while _is_alive(pid):
            time.sleep(_POLL_SECONDS)
        on_exit()

    # An editor outside our container has a process id that means nothing here.
    if pid > 0 and _is_alive(pid):
        threading.Thread(target=watch, name="watchdog", daemon=True).start()


def _sleep_until_exit(pid: int) -> None:
    if sys.platform == "win32":
        import ctypes

        kernel, forever = ctypes.windll.kernel32, -1
        kernel.WaitForSingleObject(kernel.OpenProcess(_SYNCHRONIZE, False, pid), forever)
    elif sys.platform == "darwin":
        select.kqueue().control([select.kevent(pid, select.KQ_FILTER_PROC, fflags=select.KQ_NOTE_EXIT)], 1)
    elif hasattr(os, "pidfd_open"):
        select.select([os.pidfd_open(pid)], [], [])


def _is_alive(pid: int) -> bool:
    if sys.platform == "win32":
        import ctypes

        # `os.kill` would terminate the process here.
        wait_timeout = 0x102
        kernel = ctypes.windll.kernel32
        handle = kernel.OpenProcess(_SYNCHRONIZE, False, pid)
        is_running = bool(handle) and kernel.WaitForSingleObject(handle, 0) == wait_timeout
        kernel.CloseHandle(handle)
        return is_running
    try:
        os.kill(pid, 0)
    except PermissionError:
        return True
    except (OSError, OverflowError):
        return False
    return not _is_zombie(pid)


def _is_zombie(pid: int) -> bool:
    try:
        return Path(f"/proc/{pid}/stat").read_bytes().rpartition(b") ")[2].startswith(b"Z")
    except OSError:
        return False
