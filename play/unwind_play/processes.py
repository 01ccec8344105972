"""Run the commands that a fill needs, and leave none of their processes behind."""

import asyncio
import contextlib
import os
import signal
import sys
from pathlib import Path
from typing import NamedTuple

from unwind_play.fills import FillError

_LONGEST_ANSWER = 1_000_000
_REAP_SECONDS = 1

_running: set[int] = set()


class Finished(NamedTuple):
    status: int
    output: str
    errors: str


async def run_fill_command(command: list[str], prompt: str, folder: Path, timeout: float) -> str:
    status, output, errors = await run_program(command, prompt, folder, timeout)
    if status:
        raise FillError(f"`{command[0]}` exited with {status}: {errors.strip()[-300:] or 'no message'}")
    return output


async def run_program(command: list[str], prompt: str, folder: Path, timeout: float) -> Finished:
    """Run the command without a shell. Once this returns or is cancelled, none of its processes is left."""
    pipe = asyncio.subprocess.PIPE
    try:
        process = await asyncio.create_subprocess_exec(
            *command, stdin=pipe, stdout=pipe, stderr=pipe, cwd=folder, start_new_session=True
        )
    except (OSError, ValueError) as error:
        raise FillError(
            f"`{command[0]}` could not be started: {getattr(error, 'strerror', error)}"
        ) from error
    _running.add(process.pid)
    exchange = [asyncio.ensure_future(_read(stream)) for stream in (process.stdout, process.stderr)]
    feeding = asyncio.ensure_future(_feed(process, prompt))
    try:
        output, errors, _ = await asyncio.wait_for(asyncio.gather(exchange[0], exchange[1], feeding), timeout)
    except TimeoutError as error:
        raise FillError(f"`{command[0]}` gave no answer within {timeout:g} seconds") from error
    finally:
        _stop(process.pid)
        for task in (*exchange, feeding):
            task.cancel()
        await asyncio.wait([*exchange, feeding])
        await _reap(process)
    return Finished(process.returncode or 0, output, errors)


def stop_fill_commands() -> None:
    for pid in list(_running):
        _stop(pid)


async def _feed(process: asyncio.subprocess.Process, prompt: str) -> None:
    assert process.stdin
    with contextlib.suppress(ConnectionError):
        process.stdin.write(prompt.encode(errors="replace"))
        await process.stdin.drain()
    process.stdin.close()
    await process.wait()


async def _read(stream: asyncio.StreamReader | None) -> str:
    data = b""
    while stream and (chunk := await stream.read(65_536)):
        data += chunk
        if len(data) > _LONGEST_ANSWER:
            raise FillError("the command printed more than 1 MB")
    return data.decode(errors="replace")


async def _reap(process: asyncio.subprocess.Process) -> None:
    """Drain the pipes, without which asyncio never closes them. An escaped child may hold one open."""
    with contextlib.suppress(TimeoutError):
        await asyncio.wait_for(process.communicate(), _REAP_SECONDS)


def _stop(pid: int) -> None:
    _running.discard(pid)
    with contextlib.suppress(OSError):
        if sys.platform == "win32":
            os.kill(pid, signal.SIGTERM)
        else:
            os.killpg(pid, signal.SIGKILL)
