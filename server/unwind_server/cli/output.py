"""Write results: to the terminal as plain text, and to files."""

import re
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path

from unwind_analysis.workspace.writing import replace_files, write_whole
from unwind_server.cli.errors import UsageError

# CI runners obey a line that starts with `::`, and `##[` or `##vso[` anywhere.
_RUNNER_COMMAND = re.compile(r"^( *):(?=:)|#(?=#(?:vso)?\[)")
# What steers a terminal or turns the direction of text, less the tab and the line ends.
_CONTROL = re.compile(r"[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]|\r(?!\n)")


def printable(text: str) -> str:
    """Spell out what would let a project's text steer the terminal or a CI job."""
    return _RUNNER_COMMAND.sub(lambda found: rf"{found[1] or ''}\x{ord(found[0][-1]):x}", _spelled(text))


def print_lines(lines: Iterable[str]) -> None:
    _print("".join(f"{printable(line)}\n" for line in lines))


def print_runner_commands(lines: Iterable[str]) -> None:
    _print("".join(f"{_spelled(line)}\n" for line in lines))


def print_text(text: str) -> None:
    """Control characters become the escapes that mean the same in the strings of JSON and YAML."""
    is_plain = text.replace("\n", "").isprintable()
    _print(text if is_plain else _CONTROL.sub(lambda found: rf"\u{ord(found[0]):04x}", text))


def print_verbatim(text: str) -> None:
    """Print the text of a user's file, which only a terminal gets with its control characters spelled out."""
    (print_text if sys.stdout.isatty() else _print)(text)


def note(message: str) -> None:
    print(f"unwind: {printable(message)}", file=sys.stderr)


def write_file(path: Path, text: str, *, keeps_encoding: bool = False) -> None:
    try:
        write_whole(path, text, keeps_encoding=keeps_encoding)
    except ValueError as error:
        raise UsageError(f"{path} {error}") from error


def write_files(contents: Mapping[Path, bytes]) -> None:
    try:
        replace_files(contents)
    except OSError as error:
        raise UsageError(f"{error.filename} cannot be written: {error.strerror}") from error


def _spelled(text: str) -> str:
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def _print(text: str) -> None:
    """Write UTF-8 with LF, whatever the platform and the locale."""
    sys.stdout.flush()
    sys.stdout.buffer.write(text.encode(errors="replace"))
    sys.stdout.buffer.flush()
