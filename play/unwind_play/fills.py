"""Fill a hole through a command of the user's choice: a prompt goes in on stdin, and code comes out."""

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

from unwind_analysis.languages import parse_unit
from unwind_analysis.text import Edit, Text
from unwind_play.holes import SENTINEL, START, Hole

_CONTEXT_LINES = 150
_LONGEST_ANSWER = 1_000_000
_REAP_SECONDS = 1
_FENCED = re.compile(r"^[ \t]*```[\w+-]*[ \t]*\n(.*?)^[ \t]*```[ \t]*$", re.MULTILINE | re.DOTALL)

_running: set[int] = set()


class FillError(Exception):
    """The message completes "The hole was not filled: "."""


def fill_prompt(hole: Hole, text: Text, documentation: str | None = None) -> str:
    first = max(text.line_of(hole.whole.start) - _CONTEXT_LINES, 0)
    after = text.line_of(hole.whole.end) + _CONTEXT_LINES + 1
    parts = [
        f"Write the code for the hole {hole.id} in {hole.marker.path}.",
        "Answer with only the lines that belong between the hole's two marker comments: no markers, and no "
        "explanation. They replace what is there now. Follow the style of the file.",
        *(f"{key}: {value}" for key, value in hole.attributes.items() if key != "id"),
        *([f"What the API document says of this endpoint:\n{documentation}"] if documentation else []),
        f"The code around the hole:\n{text.slice(text.line_start(first), text.line_start(after))}",
    ]
    return "\n\n".join(parts)


async def run_fill_command(command: list[str], prompt: str, folder: Path, timeout: float) -> str:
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
    if process.returncode:
        raise FillError(
            f"`{command[0]}` exited with {process.returncode}: {errors.strip()[-300:] or 'no message'}"
        )
    return output


def stop_fill_commands() -> None:
    for pid in list(_running):
        _stop(pid)


def fill_edit(hole: Hole, text: Text, answer: str) -> Edit:
    """Return the edit that puts the answer into the hole, if the file then parses."""
    answer = answer.replace("\r\n", "\n")
    fenced = _FENCED.search(answer)
    code = textwrap.dedent(fenced[1] if fenced else answer).strip("\n").rstrip()
    if not code:
        raise FillError("the command printed no code")
    if START in code or SENTINEL in code:
        raise FillError("the answer holds a hole's marker or its placeholder")
    indent = text.indent_at(hole.marker.start)
    block = "".join((indent + line if line.strip() else "") + text.newline for line in code.split("\n"))
    filled = text.replace(hole.body.start, hole.body.end, block)
    if not _parses(hole.marker.path, filled):
        was_whole = _parses(hole.marker.path, text) or not text.slice(hole.body.start, hole.body.end).strip()
        raise FillError(
            "the answer does not parse" if was_whole else "the file has a syntax error outside the hole"
        )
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
        process.stdin.write(prompt.encode())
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
