"""The server's end of `proving_process`."""

import asyncio
import pickle
import subprocess
import sys
from collections.abc import AsyncGenerator
from contextlib import suppress
from typing import Any

from unwind_analysis.contracts.outcomes import Bounds, Outcome
from unwind_server.lsp.server import UnwindServer
from unwind_server.proving_process import HEADER, READY, Failure, framed

# Without -P, a `z3.py` in the workspace would be run.
_COMMAND = (sys.executable, "-P", "-c", "from unwind_server.proving_process import main; main()")
_START_SECONDS = 60
_IDLE_SECONDS = 120
# Z3 does not always heed its limit, and the limit does not cover all of a check's work.
_OVERRUN_FACTOR = 1.5
_GRACE_SECONDS = 2
_MOST_AT_ONCE = 2
_ADVICE = (
    "Contracts are checked for mistakes, but not proved, as Z3 is not installed. To get proofs, install "
    "Unwind with its extra `prove`, or add `z3-solver` to the environment of {python}."
)

Process = asyncio.subprocess.Process


class StoppedError(Exception):
    """As text, it says why a proof has not all of its outcomes."""


class Provers:
    """A process that has finished is kept for a while, since starting one takes longer than most proofs."""

    def __init__(self, server: UnwindServer) -> None:
        self._server = server
        self.lacks_z3 = False
        self._spare: asyncio.Future[Process] | None = None
        self._expiry: asyncio.TimerHandle | None = None
        self._all: set[Process] = set()
        self._turns = asyncio.Semaphore(_MOST_AT_ONCE)
        server.when_ending.append(self._kill_all)

    def warm_up(self) -> None:
        if self._spare is None and not self.lacks_z3:
            self._keep(asyncio.ensure_future(self._start()))

    def look_again(self) -> None:
        """Z3 may have been installed since."""
        if self.lacks_z3:
            self.drop_spare()
            self.lacks_z3 = False

    def drop_spare(self) -> None:
        spare, self._spare = self._spare, None
        if spare and not spare.cancel() and not spare.exception():
            self._kill(spare.result())

    async def outcomes(self, data: Any, bounds: Bounds) -> AsyncGenerator[Outcome, None]:
        """It raises StoppedError. To close it early kills the process."""
        async with self._turns:
            process = await self._take()
            try:
                assert process.stdin
                process.stdin.write(await asyncio.to_thread(framed, (data, bounds)))
                patience = bounds.seconds * _OVERRUN_FACTOR + _GRACE_SECONDS
                while (message := await self._next(process, patience)) != READY:
                    yield message
            except BaseException:
                self._kill(process)
                raise
            self.drop_spare()
            spare = asyncio.get_running_loop().create_future()
            spare.set_result(process)
            self._keep(spare)

    async def _take(self) -> Process:
        """A process that is still starting has done nothing stale, so it outlives the proof that waits."""
        while not self.lacks_z3:
            self.warm_up()
            spare = self._spare
            assert spare
            await asyncio.wait([spare])
            if spare is self._spare:
                self._spare = None
                if (process := spare.result()).returncode is None:
                    return process
        raise StoppedError("Z3 is not installed")

    def _keep(self, spare: asyncio.Future[Process]) -> None:
        if self._expiry:
            self._expiry.cancel()
        self._spare = spare
        self._expiry = asyncio.get_running_loop().call_later(_IDLE_SECONDS, self.drop_spare)

    async def _start(self) -> Process:
        try:
            process = await asyncio.create_subprocess_exec(
                *_COMMAND,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        except OSError as error:
            raise StoppedError(f"the prover did not start ({error.strerror})") from error
        self._all.add(process)
        try:
            await self._next(process, _START_SECONDS)
        except BaseException:
            self._kill(process)
            raise
        return process

    async def _next(self, process: Process, seconds: float) -> Any:
        assert process.stdout
        try:
            async with asyncio.timeout(seconds):
                header = await process.stdout.readexactly(HEADER.size)
                message = pickle.loads(await process.stdout.readexactly(*HEADER.unpack(header)))
        except TimeoutError as error:
            raise StoppedError("a check overran its time limit") from error
        except asyncio.IncompleteReadError as error:
            raise StoppedError("the prover's process ended") from error
        if not isinstance(message, Failure):
            return message
        if not message.lacks_z3:
            raise StoppedError(f"the prover failed with {message.reason}")
        if not self.lacks_z3:
            self._server.tell(_ADVICE.format(python=sys.executable))
        self.lacks_z3 = True
        raise StoppedError("Z3 is not installed")

    def _kill(self, process: Process) -> None:
        self._all.discard(process)
        with suppress(ProcessLookupError):
            process.kill()

    def _kill_all(self) -> None:
        for process in list(self._all):
            self._kill(process)
