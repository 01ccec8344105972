"""A project's `docs/unwind/`. Nothing is read, written or deleted through a link."""

import os
from contextlib import suppress
from pathlib import Path

from unwind_analysis.workspace.artifacts import ARTIFACT_FOLDER, artifacts_in
from unwind_analysis.workspace.writing import replace_files
from unwind_server.artifacts.paths import size_limit
from unwind_server.sync.errors import SyncError


class Folder:
    def __init__(self, root: Path) -> None:
        if not root.is_dir():
            raise SyncError(f"{root} is not a folder")
        self.root = root
        self.top = root / ARTIFACT_FOLDER

    def paths(self) -> list[str]:
        return list(artifacts_in(self.root))

    def file(self, path: str) -> Path:
        if link := self.link_on(path):
            raise SyncError(f"{link} is a link, and links are not followed")
        return self.top / path

    def link_on(self, path: str) -> Path | None:
        place = self.root
        for name in f"{ARTIFACT_FOLDER}/{path}".split("/"):
            if os.path.islink(place := place / name):
                return place
        return None

    def read(self, path: str) -> bytes | None:
        """Return None if nothing is there. Of too large a file, it reads only enough to show that."""
        file = self.file(path)
        try:
            if file.exists() and not file.is_file():
                raise SyncError(f"{file} is not a file")
            with file.open("rb") as stream:
                return stream.read(min(os.fstat(stream.fileno()).st_size, size_limit(path)) + 1)
        except FileNotFoundError:
            return None
        except OSError as error:
            raise SyncError(f"{file} cannot be read: {error.strerror}") from error

    def write(self, path: str, content: bytes) -> Path:
        file = self.file(path)
        try:
            replace_files({file: content})
        except OSError as error:
            raise SyncError(f"{file} cannot be written: {error.strerror}") from error
        return file

    def delete(self, path: str) -> None:
        """The folders that it leaves empty go too."""
        file = self.file(path)
        file.unlink(missing_ok=True)
        with suppress(OSError):
            for parent in file.parents[: path.count("/")]:
                parent.rmdir()
