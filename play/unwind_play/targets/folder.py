"""Read and write inside a target, and nowhere else."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from unwind_analysis.workspace import writing


class TargetError(Exception):
    """The message names the file and the cause."""


def place(target: Path, path: str) -> Path:
    """Refuse a path that leaves the target, or that could through a link."""
    parts = path.split("/")
    if any(one.lower() in ("", ".", "..", ".git") or not set("\\:\0").isdisjoint(one) for one in parts):
        raise TargetError(f"{path!r} is no path that Unwind writes in {target}")
    file = target
    for part in parts:
        file /= part
        if os.path.islink(file):
            raise TargetError(f"{file} is a symbolic link, and Unwind does not write through one")
    return file


def read(target: Path, path: str) -> bytes | None:
    file = place(target, path)
    try:
        if file.exists() and not file.is_file():
            raise TargetError(f"{file} should be a file")
        return file.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise TargetError(f"{file} cannot be read: {error.strerror}") from error


def write(target: Path, path: str, data: bytes | None) -> None:
    """With no data, remove the file and the folders that it leaves empty."""
    file = place(target, path)
    if read(target, path) == data:
        return
    try:
        if data is not None:
            writing.replace_files({file: data})
            return
        file.unlink()
    except OSError as error:
        raise TargetError(f"{file} cannot be written: {error.strerror}") from error
    with suppress(OSError):
        for folder in file.parents[: path.count("/")]:
            folder.rmdir()


def make(target: Path) -> None:
    try:
        target.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise TargetError(f"{target} cannot be made: {error.strerror}") from error


def sweep(target: Path, path: str) -> None:
    """Remove the drafts of a file that a killed run left behind."""
    writing.sweep(place(target, path))


@contextmanager
def locked(target: Path) -> Iterator[None]:
    """Keep other runs out of a folder that exists. The lock ends with the process, however that ends."""
    try:
        descriptor = _lock(target)
    except (BlockingIOError, FileExistsError) as error:
        raise TargetError(
            f"another run of Unwind is writing {target}; try again when it has ended"
        ) from error
    except OSError as error:
        raise TargetError(f"{target} cannot be opened: {error.strerror}") from error
    try:
        yield
    finally:
        os.close(descriptor)


if sys.platform == "win32":

    def _lock(target: Path) -> int:
        return os.open(target / f"{writing.SCRATCH_PREFIX}lock", os.O_CREAT | os.O_EXCL | os.O_TEMPORARY)

else:
    import fcntl

    def _lock(target: Path) -> int:
        descriptor = os.open(target, os.O_RDONLY | os.O_DIRECTORY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            os.close(descriptor)
            raise
        return descriptor
