"""Notice changes in some folders: by the system's watches or, when it has none left, by looking."""

import os
import posixpath
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

_QUIET_MILLISECONDS = 100
_POLL_SECONDS = 2.0
# In a large tree the pause grows, so that looking takes at most this share of one core.
_POLL_SHARE = 0.01


@dataclass
class Folders:
    """Paths are relative to `root`. `rescan` is called whenever changes may have gone unseen."""

    root: str
    names: list[str]
    stop: threading.Event
    report: Callable[[list[str]], None]
    rescan: Callable[[], None]

    def watch(self) -> None:
        """Return once stopped. It raises OSError, RuntimeError or UnicodeError if there can be no watches."""
        while not self.stop.is_set():
            present = self._present()
            try:
                self._watch_until_replaced(present)
            except FileNotFoundError:
                # A folder went while the watches were being set.
                if present == self._present():
                    raise

    def poll(self) -> None:
        before, pause = self._stamps(), _POLL_SECONDS
        self.rescan()
        while not self.stop.wait(pause):
            start = time.thread_time()
            now = self._stamps()
            if changed := {path for path, _ in before.items() ^ now.items()}:
                self.report(sorted(changed))
            before, pause = now, max(_POLL_SECONDS, (time.thread_time() - start) / _POLL_SHARE)

    def _present(self) -> list[Path]:
        # macOS reports a change by its real path.
        top = Path(os.path.realpath(self.root))
        return [top / name for name in self.names if os.access(top / name, os.R_OK)]

    def _watch_until_replaced(self, present: list[Path]) -> None:
        """A watch ends with its folder, and does not pass to a new one of that name."""
        import watchfiles

        top, names, has_caught_up = os.path.realpath(self.root), set(self.names), False
        for changes in watchfiles.watch(
            *present,
            watch_filter=None,
            recursive=False,
            step=_QUIET_MILLISECONDS,
            stop_event=self.stop,
            rust_timeout=2 * _QUIET_MILLISECONDS,
            yield_on_timeout=True,
            # With this on, it would pass over every failure, also that the watches are used up.
            ignore_permission_denied=False,
        ):
            if not has_caught_up:
                # Files may have changed between the listing and the start of the watch.
                has_caught_up = True
                self.rescan()
            relative = [(kind, Path(os.path.relpath(path, top)).as_posix()) for kind, path in changes]
            if relative:
                self.report([path for _, path in relative])
            if any(kind == watchfiles.Change.added and path in names for kind, path in relative):
                return

    def _stamps(self) -> dict[str, tuple[int, ...]]:
        stamps: dict[str, tuple[int, ...]] = {}
        for name in self.names:
            with suppress(OSError), os.scandir(Path(self.root, name)) as entries:
                for entry in entries:
                    with suppress(OSError):
                        stamps[posixpath.join(name, entry.name)] = _stamp(entry)
        return stamps


def _stamp(entry: os.DirEntry[str]) -> tuple[int, ...]:
    """That a folder is there is all that counts, since its own files are looked at."""
    if entry.is_dir(follow_symlinks=False):
        return ()
    status = entry.stat(follow_symlinks=False)
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size
