"""End a written file with a checksum of the rest, so that an edit to it is noticed."""

import re
from pathlib import Path
from typing import Any

from unwind_model.spec import CHECKSUM_KEY
from unwind_server.cli.errors import UsageError
from unwind_server.cli.output import print_text, write_file
from unwind_server.documents import BLANK_CHECKSUM, text_checksum, to_text

_CHECKSUM = re.compile(rf'{CHECKSUM_KEY}"?: "?sha256-([0-9a-f]{{16}})')


def emit(data: dict[str, Any], output: Path | None, *, is_json: bool) -> None:
    if output is not None:
        data = {**data, CHECKSUM_KEY: f"sha256-{BLANK_CHECKSUM}"}
    text = to_text(data, is_json=is_json)
    if output is None:
        print_text(text)
    else:
        write_file(output, resealed(text))


def is_intact(text: str) -> bool:
    return _CHECKSUM.search(text) is not None and resealed(text) == text


def resealed(text: str) -> str:
    """Give a text that has a checksum the right one."""
    *_, found = _CHECKSUM.finditer(text)
    before, after = text[: found.start(1)], text[found.end(1) :]
    return before + text_checksum((before + BLANK_CHECKSUM + after).replace("\r\n", "\n")) + after


def refuse_to_overwrite(output: Path | None, *, force: bool) -> None:
    if output is None or force or not output.is_file():
        return
    try:
        text = output.read_text("utf-8-sig", errors="replace")
    except OSError as error:
        raise UsageError(f"{output} cannot be read: {error.strerror}") from error
    if text.strip() and not is_intact(text):
        raise UsageError(f"{output} has content that Unwind did not write; use --force to replace it")
