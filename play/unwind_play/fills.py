"""Run a command that gets a prompt on stdin and prints code, and put an answer into a hole."""

import ast
import asyncio
import contextlib
import os
import re
import signal
import sys
import textwrap
import warnings
from pathlib import Path
from typing import NamedTuple

from unwind_analysis.languages import parse_unit
from unwind_analysis.text import Edit, Text
from unwind_play.holes import SENTINEL, START, Hole

_LONGEST_ANSWER = 1_000_000
_REAP_SECONDS = 1
_FENCED = re.compile(r"^[ \t]*```[\w+-]*[ \t]*\n(.*?)^[ \t]*```[ \t]*$", re.MULTILINE | re.DOTALL)
# Some of these end a line or undo its indentation, and others make code read as it does not run.
_UNSEEN = re.compile(r"[\x00-\x08\x0b-\x1f\x7f\u2028-\u202e\u2066-\u2069]")

_running: set[int] = set()


class FillError(Exception):
    """The message completes "The hole was not filled: "."""


class UnmendableError(FillError):
    """No other answer would pass either, so the model is not asked again."""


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


def unfenced(answer: str) -> str:
    """Return the first fenced block, or else all of the answer, without its common indentation."""
    answer = answer.replace("\r\n", "\n")
    fenced = _FENCED.search(answer)
    return textwrap.dedent(fenced[1] if fenced else answer).strip("\n").rstrip()


def fill_edit(hole: Hole, text: Text, answer: str) -> Edit:
    """Return the edit that puts the answer into the hole, if the file then parses."""
    code = unfenced(answer)
    if not code:
        raise FillError("the answer holds no code")
    if _UNSEEN.search(code):
        raise FillError("the answer holds a control character")
    if START in code or SENTINEL in code or "@unwind-id" in code:
        raise FillError("the answer holds a hole's marker or its placeholder")
    indent = text.indent_at(hole.marker.start)
    block = "".join((indent + line if line.strip() else "") + text.newline for line in code.split("\n"))
    filled = text.replace(hole.body.start, hole.body.end, block)
    if not _parses(hole.marker.path, filled):
        least = (text.replace(hole.body.start, hole.body.end, body) for body in ("", f"{indent}x\n"))
        if any(_parses(hole.marker.path, one) for one in (text, *least)):
            raise FillError("the answer does not parse")
        raise UnmendableError("the file has a syntax error outside the hole")
    return Edit(hole.body, block)


def _parses(path: str, text: Text) -> bool:
    unit = parse_unit(path, text)
    if unit is None or unit.errors:
        return False
    try:
        # Tree-sitter lets wrong indentation pass. Other errors may be syntax newer than this interpreter.
        if path.endswith(".py"):
            with warnings.catch_warnings(action="ignore"):
                ast.parse(text.slice(0, len(text.data)))
    except (SyntaxError, ValueError, RecursionError) as error:
        return not isinstance(error, IndentationError) and b"\0" not in text.data and _is_newer_syntax(text)
    return True


def _is_newer_syntax(text: Text) -> bool:
    """Type parameters, template strings and quotes nested in f-strings came after Python 3.11."""
    return (
        re.search(rb"""\b(def|class) \w+\[|\ntype \w|\bt["']|\bf(["'])[^"'\n]*\{[^{}\n]*\2""", text.data)
        is not None
    )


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
