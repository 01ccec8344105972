"""Write results: to the terminal as plain text, and to files."""

import sys
from collections.abc import Iterable
from pathlib import Path

from unwind_analysis.workspace.writing import write_whole
from unwind_server.cli.errors import UsageError


def printable(text: str) -> str:
    """Spell out control characters, so that a project's text cannot steer the terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def print_lines(lines: Iterable[str]) -> None:
    print_text("".join(f"{printable(line)}\n" for line in lines))


def print_text(text: str) -> None:
    """Write UTF-8 with LF, whatever the platform and the locale."""
    sys.stdout.flush()
    sys.stdout.buffer.write(text.encode(errors="replace"))
    sys.stdout.buffer.flush()


def note(message: str) -> None:
    print(f"unwind: {printable(message)}", file=sys.stderr)


def write_file(path: Path, text: str, *, keeps_encoding: bool = False) -> None:
    try:
        write_whole(path, text, keeps_encoding=keeps_encoding)
    except ValueError as error:
        raise UsageError(f"{path} {error}") from error
