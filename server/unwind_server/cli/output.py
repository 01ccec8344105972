"""Write results: to the terminal as plain text, and to files whole or not at all."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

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


def write_file(path: Path, text: str) -> None:
    try:
        if path.exists() and not path.is_file():
            path.write_text(text, "utf-8")
            return
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".unwind-") as scratch:
            draft = Path(scratch, target.name)
            with draft.open("wb") as stream:
                stream.write(text.encode(errors="replace"))
                stream.flush()
                os.fsync(stream.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        raise UsageError(f"{path} cannot be written: {error.strerror}") from error
