"""Write a file whole or not at all."""

import os
import shutil
import tempfile
from pathlib import Path

from unwind_analysis.workspace.reading import encode_like

SCRATCH_PREFIX = ".unwind-"


def write_whole(path: Path, text: str, *, keeps_encoding: bool = False) -> None:
    """It raises ValueError, with what to say after the file's name."""
    try:
        if path.exists() and not path.is_file():
            path.write_text(text, "utf-8")
            return
        target = path.resolve()
        is_replaced = keeps_encoding and target.exists()
        data = encode_like(target.read_bytes(), text) if is_replaced else text.encode(errors="replace")
        replace_file(target, data)
    except OSError as error:
        raise ValueError(f"cannot be written: {error.strerror}") from error


def replace_file(path: Path, data: bytes) -> None:
    """It raises OSError."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=SCRATCH_PREFIX) as scratch:
        draft = Path(scratch, path.name)
        with draft.open("wb") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
