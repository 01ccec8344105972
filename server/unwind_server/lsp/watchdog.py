"""End the server when its editor has gone without closing stdin, as when a child still holds the pipe."""

import os
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path

_POLL_SECONDS = 0.5


def watch_process(pid: int, on_exit: Callable[[], None]) -> None:
    def watch() -> None:
        while _is_alive(pid):
            time.sleep(_POLL_SECONDS)
        on_exit()

    # An editor outside our container has a process id that means nothing here.
    if pid > 0 and _is_alive(pid):
        threading.Thread(target=watch, name="watchdog", daemon=True).start()


def _is_alive(pid: int) -> bool:
    if sys.platform == "win32":
        import ctypes

        # `os.kill` would terminate the process here.
        synchronize, wait_timeout = 0x00100000, 0x102
        kernel = ctypes.windll.kernel32
        handle = kernel.OpenProcess(synchronize, False, pid)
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
