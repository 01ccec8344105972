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

TEST_CONTRACTS = "test-contracts"

_LOOPBACK = "127.0.0.1"
_LONGEST_START_SECONDS = 120
_LONGEST_TEST_SECONDS = 600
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

    def check_tests(self) -> None:
        """Likewise for the contracts' tests."""
        if self._command(TEST_CONTRACTS) is None:
            raise LoopError(
                f"the kit {self.target.kit.name} has no {TEST_CONTRACTS} command, so give --contracts 0"
            )
        check_server(self.target.kit, self.server)

    @asynccontextmanager
    async def served(self, texts: Mapping[str, Text]) -> AsyncIterator[Service]:
        """It raises NotStartedError and LoopError."""
        with ExitStack() as stack:
            copy, database, output = stack.enter_context(self._staged(texts))
            base_url, port = self._address()
            environment = self._environment(DATABASE_URL=database, HOST=_LOOPBACK, PORT=str(port))
            for name in ("migrate", "start"):
                if command := self._command(name):
                    process = stack.enter_context(_running(command, copy, environment, output.file))
                    if fault := await _fault_of(process, port if name == "start" else None):
                        raise self._not_started(name, fault, output)
            yield Service(base_url, database, output)

    async def tested(self, texts: Mapping[str, Text]) -> tuple[str, NotStartedError | None]:
        """Return the report of the contracts' tests, and how their command failed if it did.

        It raises NotStartedError if they do not end, and LoopError.
        """
        with self._staged(texts) as (copy, database, output):
            report = output.file.with_name("report.jsonl")
            report.touch()
            given = {"TEST_DATABASE_URL": database, "TEST_CONTRACTS_REPORT": str(report), "NO_COLOR": "1"}
            command = self._command(TEST_CONTRACTS) or []
            with _running(command, copy, self._environment(**given), output.file) as process:
                fault = await _fault_of(process, None, _LONGEST_TEST_SECONDS)
                ending = self._not_started(TEST_CONTRACTS, fault, output) if fault else None
                if ending and process.poll() is None:
                    raise ending
            return report.read_text(encoding="utf-8", errors="replace"), ending

    @contextmanager
    def _staged(self, texts: Mapping[str, Text]) -> Iterator[tuple[Path, str, Output]]:
        """Give the copy, the URL of its database, and where its commands print."""
        with tempfile.TemporaryDirectory(prefix="unwind-serve-", ignore_cleanup_errors=True) as temporary:
            scratch = Path(temporary).resolve()
            copy = self._copy_with(texts, scratch / "service")
            with empty_database(self.target.kit, self.server, scratch) as database:
                yield copy, database, Output(scratch / "output", copy)

    def _environment(self, **given: str) -> dict[str, str]:
        own = os.environ.items()
        kept = {
            name: one for name, one in own if name not in self.withheld and "DATABASE_URL" not in name.upper()
        }
        return kept | given | {"PYTHONUNBUFFERED": "1"}

    def _not_started(self, name: str, fault: str, output: Output) -> NotStartedError:
        return NotStartedError(f"`{shlex.join(self.target.kit.commands[name])}` {fault}", output.news())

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


async def _fault_of(
    process: subprocess.Popen[bytes], port: int | None, seconds: int = _LONGEST_START_SECONDS
) -> str | None:
    """Wait until it listens on the port or, with none, until it has ended."""
    deadline = time.monotonic() + seconds
    while (status := process.poll()) is None:
        if port and _is_listening(port):
            return None
        if time.monotonic() > deadline:
            return f"did not {'listen on $PORT' if port else 'end'} within {seconds} seconds"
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
