"""Start a copy of the rebuild with its kit's commands, on loopback and an empty database, and end it."""

import asyncio
import os
import shlex
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from unwind_analysis.text import Text
from unwind_play.filling.copying import NotInstalledError, copy_target, runnable
from unwind_play.filling.loop.databases import check_server, empty_database
from unwind_play.filling.loop.trials import LoopError
from unwind_play.kits.errors import KitError
from unwind_play.parity.http_driver import base_url_of
from unwind_play.targets import folder
from unwind_play.targets.opening import Target

_LOOPBACK = "127.0.0.1"
_LONGEST_START_SECONDS = 120
_POLL_SECONDS = 0.05
_QUOTED_BYTES = 20_000
# Its input ends when Unwind does, however that comes about.
_WATCHDOG = "import os, sys; sys.stdin.read(); os.killpg(int(sys.argv[1]), 9)"


class NotStartedError(Exception):
    def __init__(self, cause: str, output: str) -> None:
        super().__init__(cause)
        self.output = output


class Output:
    """What the commands print, with paths as they are in the target."""

    def __init__(self, file: Path, copy: Path) -> None:
        self.file, self._copy, self._read = file, copy, 0

    def news(self) -> str:
        """Return the end of what has come since the last call."""
        with self.file.open("rb") as stream:
            start = max(self._read, stream.seek(0, os.SEEK_END) - _QUOTED_BYTES)
            stream.seek(start)
            data = stream.read(_QUOTED_BYTES)
        # A part of a line could be a part of a secret, which would not be known for one.
        whole = data.partition(b"\n")[2] if start > self._read else data
        self._read = start + len(data)
        return whole.decode(errors="replace").replace(f"{self._copy}{os.sep}", "")


class Service(NamedTuple):
    base_url: str
    database: str
    output: Output


@dataclass(frozen=True)
class Rebuild:
    """`base_url` is where it is to listen, if not on a free port. `withheld` are environment variables."""

    target: Target
    base_url: str | None = None
    server: str | None = None
    withheld: tuple[str, ...] = ()

    def check(self) -> None:
        """Refuse what could not start, before a model is asked. It raises LoopError."""
        if self._command("start") is None:
            raise LoopError(f"the kit {self.target.kit.name} has no start command to run scenarios with")
        self._command("migrate")
        self._address()
        check_server(self.target.kit, self.server)

    @asynccontextmanager
    async def served(self, texts: Mapping[str, Text]) -> AsyncIterator[Service]:
        """It raises NotStartedError and LoopError."""
        with ExitStack() as stack:
            temporary = tempfile.TemporaryDirectory(prefix="unwind-serve-", ignore_cleanup_errors=True)
            scratch = Path(stack.enter_context(temporary)).resolve()
            copy = self._copy_with(texts, scratch / "service")
            database = stack.enter_context(empty_database(self.target.kit, self.server, scratch))
            (base_url, port), output = self._address(), Output(scratch / "output", copy)
            given = {"DATABASE_URL": database, "HOST": _LOOPBACK, "PORT": str(port), "PYTHONUNBUFFERED": "1"}
            environment = {
                name: value
                for name, value in os.environ.items()
                if name not in self.withheld and "DATABASE_URL" not in name.upper()
            } | given
            for name in ("migrate", "start"):
                if command := self._command(name):
                    process = stack.enter_context(_running(command, copy, environment, output.file))
                    if fault := await _fault_of(process, port if name == "start" else None):
                        spelled = shlex.join(self.target.kit.commands[name])
                        raise NotStartedError(f"`{spelled}` {fault}", output.news())
            yield Service(base_url, database, output)

    def _command(self, name: str) -> list[str] | None:
        try:
            command = self.target.kit.command(name)
            return command and runnable(command, self.target.folder.resolve())
        except KitError as error:
            raise LoopError(str(error)) from error
        except NotInstalledError as error:
            raise LoopError(f"the kit's {name} command cannot run, since {error}") from error

    def _address(self) -> tuple[str, int]:
        if self.base_url is None:
            with socket.socket() as probe:
                probe.bind((_LOOPBACK, 0))
                port = probe.getsockname()[1]
            return f"http://{_LOOPBACK}:{port}", port
        advice = "--until-verified starts the rebuild itself, and `unwind play parity` judges a running one"
        try:
            url = base_url_of(self.base_url)
        except ValueError as error:
            raise LoopError(f"--base-url {error}") from error
        if url.scheme != "http" or url.host not in (_LOOPBACK, "localhost") or url.port is None:
            raise LoopError(f"--base-url should start with http://{_LOOPBACK}:PORT here: {advice}")
        if _is_listening(url.port):
            raise LoopError(f"a service at {self.base_url} would not have the new fills: {advice}")
        return str(url.copy_with(host=_LOOPBACK)), url.port

    def _copy_with(self, texts: Mapping[str, Text], copy: Path) -> Path:
        try:
            copy_target(self.target.folder.resolve(), copy)
            for path, text in texts.items():
                folder.write(copy, path, text.data)
        except (OSError, folder.TargetError) as error:
            raise LoopError(f"{self.target.folder} could not be copied to be started: {error}") from error
        return copy


async def _fault_of(process: subprocess.Popen[bytes], port: int | None) -> str | None:
    """Wait until it listens on the port or, with none, until it has ended."""
    deadline = time.monotonic() + _LONGEST_START_SECONDS
    while (status := process.poll()) is None:
        if port and _is_listening(port):
            return None
        if time.monotonic() > deadline:
            return f"did not {'listen on $PORT' if port else 'end'} within {_LONGEST_START_SECONDS} seconds"
        await asyncio.sleep(_POLL_SECONDS)
    return f"exited with {status}" if status or port else None


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        probe.settimeout(1)
        return probe.connect_ex((_LOOPBACK, port)) == 0


@contextmanager
def _running(
    command: list[str], copy: Path, environment: dict[str, str], log: Path
) -> Iterator[subprocess.Popen[bytes]]:
    """Afterwards, none of its processes is left."""
    with log.open("ab") as stream, ExitStack() as stack:
        try:
            process = subprocess.Popen(
                command,
                cwd=copy,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=stream,
                stderr=stream,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            raise LoopError(f"`{command[0]}` could not be started: {error}") from error
        stack.callback(process.wait)
        stack.callback(_ender_of(process))
        yield process


if sys.platform == "win32":

    def _ender_of(process: subprocess.Popen[bytes]) -> Callable[[], object]:
        return lambda: subprocess.run(["taskkill", "/T", "/F", "/PID", str(process.pid)], capture_output=True)

else:

    def _ender_of(process: subprocess.Popen[bytes]) -> Callable[[], object]:
        command, quiet = [sys.executable, "-I", "-S", "-c", _WATCHDOG, str(process.pid)], subprocess.DEVNULL
        watchdog = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True
        )

        def end() -> None:
            with suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
            watchdog.kill()
            watchdog.communicate()

        return end
