"""Replace the text of files that were checked, or show how it would change."""

import difflib
import os
import re
from collections.abc import Mapping
from pathlib import Path

from unwind_analysis.text import Text
from unwind_analysis.workspace.reading import encode_like
from unwind_server.cli.checking.places import Places
from unwind_server.cli.errors import UsageError
from unwind_server.cli.output import print_verbatim, write_files


def rewrite(places: Places, before: Mapping[str, Text], after: Mapping[str, Text]) -> None:
    """Write no file unless each is still as it was read, and can hold its new text."""
    files = {path: places.file(path) for path in sorted(after)}
    write_files({file: _new_bytes(file, before.get(path), after[path]) for path, file in files.items()})


def print_diff(places: Places, before: Mapping[str, Text], after: Mapping[str, Text]) -> None:
    lines: list[str] = []
    for path in sorted(after):
        name = places.in_repository(path).lstrip("/")
        lines += difflib.unified_diff(_lines(before[path]), _lines(after[path]), f"a/{name}", f"b/{name}")
    patch = "".join(one if one.endswith("\n") else f"{one}\n\\ No newline at end of file\n" for one in lines)
    print_verbatim(patch)


def _new_bytes(file: Path, before: Text | None, after: Text) -> bytes:
    try:
        on_disk = file.read_bytes() if before or file.exists() else b""
        if encode_like(on_disk, whole_text(before) if before else "") != on_disk:
            raise ValueError("has changed since it was read, or has bytes that are not text")
        if on_disk and not os.access(file, os.W_OK):
            raise ValueError("is read-only")
        return encode_like(on_disk, whole_text(after))
    except OSError as error:
        raise UsageError(f"nothing was written: {file} cannot be read: {error.strerror}") from error
    except ValueError as error:
        raise UsageError(f"nothing was written: {file} {error}") from error


def _lines(text: Text) -> list[str]:
    """Only a line feed ends a line in a patch."""
    return re.findall(r"[^\n]*\n|[^\n]+", whole_text(text))


def whole_text(text: Text) -> str:
    return text.slice(0, len(text.data))
