"""Write a file whole or not at all."""

import errno
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from unwind_analysis.workspace.reading import encode_like

SCRATCH_PREFIX = ".unwind-"

# A younger scratch folder that is empty may belong to a run that is writing another file.
_ABANDONED_SECONDS = 60


def write_whole(path: Path, text: str, *, keeps_encoding: bool = False) -> None:
    """It raises ValueError, with what to say after the file's name."""
    try:
        if path.exists() and not path.is_file():
            path.write_bytes(text.encode(errors="replace"))
            return
        is_replaced = keeps_encoding and path.exists()
        data = encode_like(path.read_bytes(), text) if is_replaced else text.encode(errors="replace")
        replace_files({path: data})
    except OSError as error:
        raise ValueError(f"cannot be written: {error.strerror}") from error


def replace_files(contents: Mapping[Path, bytes]) -> None:
    """Replace none until all are on the disk, so that a full one leaves them in step with each other.

    A link stays, and its file is replaced. It raises OSError, whose `filename` is one of the paths.
    """
    files = {path: Path(os.path.realpath(path)) for path in contents}
    with ExitStack() as scratches:
        drafts = {}
        for path, file in files.items():
            with _blaming(path):
                drafts[path] = scratches.enter_context(_draft(file, contents[path]))
        for path, file in files.items():
            with _blaming(path):
                drafts[path].replace(file)
    for file in files.values():
        sweep(file)


def sweep(file: Path) -> None:
    """Remove the drafts of a file that a killed run left behind."""
    for scratch in file.parent.glob(f"{SCRATCH_PREFIX}????????"):
        with suppress(OSError):
            if scratch.is_symlink():
                continue
            if os.path.lexists(scratch / file.name):
                (scratch / file.name).unlink()
                scratch.rmdir()
            elif time.time() - scratch.stat().st_mtime > _ABANDONED_SECONDS:
                scratch.rmdir()


@contextmanager
def _draft(file: Path, data: bytes) -> Iterator[Path]:
    # A rename asks only for the folder's permission, and would replace a link that leads in a circle.
    if os.path.islink(file):
        raise OSError(errno.ELOOP, os.strerror(errno.ELOOP))
    if file.exists() and not os.access(file, os.W_OK):
        raise OSError(errno.EACCES, "it is read-only")
    file.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory("", SCRATCH_PREFIX, file.parent, ignore_cleanup_errors=True) as scratch:
        draft = Path(scratch, file.name)
        with draft.open("wb") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        if file.exists():
            _keep_owner(file, draft)
            shutil.copymode(file, draft)
        yield draft


def _keep_owner(file: Path, draft: Path) -> None:
    """A run as root, as in a container, must not take a file from its user."""
    if sys.platform != "win32":
        with suppress(OSError):
            status = file.stat()
            os.chown(draft, status.st_uid, status.st_gid)


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
