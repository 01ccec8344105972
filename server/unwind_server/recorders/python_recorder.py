"""Count the calls and the lines of a project's functions. It runs as `sitecustomize`, from Python 3.8 on.

It uses `sys.monitoring` where there is one, and otherwise the trace hook while that is free. Once a coverage
tool or a debugger takes the hook, it counts calls through the profile hook, and leaves the lines to it.
"""

from __future__ import annotations

import atexit
import dis
import os
import sys
import threading
from os import close, getpid, write
from os import open as open_file
from types import CodeType, FrameType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_IS_FUNCTION = 0x1
# Python reserves the other ids for debuggers, coverage tools, profilers and optimisers.
_TOOL = 4


class Recorder:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        with open(os.path.join(folder, "files"), encoding="utf-8") as listed:
            self._root, *paths = listed.read().split("\n")
        self._own = set(paths)
        self._paths: dict[str, str] = {}
        self._counts: dict[tuple[str, int, str], int] = {}
        # Every call in the process passes through these, so they are bound once.
        self._on_call, self._on_line = self._trace_call, self._trace_line

    def start(self) -> None:
        atexit.register(self._flush)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._counts.clear)
        monitoring = getattr(sys, "monitoring", None)
        if monitoring and monitoring.get_tool(_TOOL) is None:
            self._monitor(monitoring)
        else:
            self._hook()

    def _monitor(self, monitoring: Any) -> None:
        def on_start(code: CodeType, _: int) -> object:
            if not self._enter(code, is_starting=True):
                return monitoring.DISABLE
            if not monitoring.get_local_events(_TOOL, code):
                monitoring.set_local_events(_TOOL, code, monitoring.events.LINE)
            return None

        def on_line(code: CodeType, line: int) -> None:
            self._count("line", line, self._paths[code.co_filename])

        monitoring.use_tool_id(_TOOL, "unwind")
        monitoring.register_callback(_TOOL, monitoring.events.PY_START, on_start)
        monitoring.register_callback(_TOOL, monitoring.events.LINE, on_line)
        monitoring.set_events(_TOOL, monitoring.events.PY_START)

    def _hook(self) -> None:
        threading.setprofile(self._profile)
        if sys.gettrace() is None:
            threading.settrace(self._on_call)
            sys.settrace(self._on_call)
        else:
            sys.setprofile(self._profile)
        sys.addaudithook(self._audit)

    def _audit(self, event: str, _: object) -> None:
        if event == "sys.settrace" and sys.getprofile() is None:
            sys.setprofile(self._profile)

    def _profile(self, frame: FrameType, event: str, _: object) -> None:
        if sys.gettrace() is self._on_call:
            sys.setprofile(None)
        elif event == "call" and (path := self._enter_frame(frame)):
            self._count("blind", 0, path)

    def _trace_call(self, frame: FrameType, event: str, _: object) -> Any:
        if self._paths.get(frame.f_code.co_filename) == "":
            return None
        return self._on_line if self._enter_frame(frame) else None

    def _trace_line(self, frame: FrameType, event: str, _: object) -> Any:
        if event == "line":
            self._count("line", frame.f_lineno, self._paths[frame.f_code.co_filename])
        return self._on_line

    def _enter_frame(self, frame: FrameType) -> str:
        # A generator or a coroutine that resumes is past its first line.
        code = frame.f_code
        return self._enter(code, is_starting=frame.f_lineno == code.co_firstlineno)

    def _enter(self, code: CodeType, *, is_starting: bool) -> str:
        """Count a call. Return the path, if it is in a function of the project."""
        path = self._paths.get(code.co_filename)
        if path is None:
            path = os.path.realpath(code.co_filename)[len(self._root) :].replace(os.sep, "/")
            is_own = path in self._own and os.path.realpath(code.co_filename).startswith(self._root)
            path = self._paths[code.co_filename] = path if is_own else ""
        if path and code.co_name == "<module>":
            self._write([("file", 0, 0, path), *_outline(code, path)])
        if not (path and code.co_flags & _IS_FUNCTION):
            return ""
        if is_starting and not code.co_name.startswith("<"):
            self._count("call", code.co_firstlineno, path)
        return path

    def _count(self, kind: str, line: int, path: str) -> None:
        key = kind, line, path
        if key in self._counts:
            self._counts[key] += 1
        else:
            self._counts[key] = 0
            self._write([(kind, line, 1, path)])

    def _flush(self) -> None:
        self._write([(kind, line, count, path) for (kind, line, path), count in self._counts.copy().items()])

    def _write(self, rows: list[tuple[str, int, int, str]]) -> None:
        text = "".join(f"{kind} {line} {number} {path}\n" for kind, line, number, path in rows)
        try:
            # It is opened each time, since programs close descriptors that they do not know.
            file = open_file(
                f"{self._folder}/{getpid()}.python", os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600
            )
            write(file, text.encode())
            close(file)
        except OSError:
            # The process has outlived the command, or may not write. Its own work must go on.
            return


def _outline(code: CodeType, path: str) -> list[tuple[str, int, int, str]]:
    rows = [row for one in code.co_consts if isinstance(one, CodeType) for row in _outline(one, path)]
    if code.co_flags & _IS_FUNCTION and not code.co_name.startswith("<"):
        lines = {line for _, line in dis.findlinestarts(code) if line}
        last = max([code.co_firstlineno, *lines, *(row[1] for row in rows)])
        rows += [("line", line, 0, path) for line in lines if line != code.co_firstlineno]
        rows.append(("def", code.co_firstlineno, last, path))
    return rows


def _start() -> None:
    """Start recording, and then give way to the `sitecustomize` that this one hides."""
    folder = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [one for one in sys.path if os.path.abspath(one) != folder]
    Recorder(folder).start()
    own = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError as error:
        if error.name != "sitecustomize":
            raise
    finally:
        sys.modules.setdefault("sitecustomize", own)


if __name__ == "sitecustomize":
    _start()
