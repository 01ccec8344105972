"""What people keep in a project's `docs/unwind/`, by its path from there."""

import os
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path

ARTIFACT_FOLDER = "docs/unwind"


def artifacts_in(root: Path) -> Mapping[str, bytes]:
    """A file is read when it is asked for, which may raise OSError. Links and hidden files are left out."""
    return _Artifacts(root)


class _Artifacts(Mapping[str, bytes]):
    def __init__(self, root: Path) -> None:
        self._root = root

    def __getitem__(self, path: str) -> bytes:
        return self._files[path].read_bytes()

    def __contains__(self, path: object) -> bool:
        return path in self._files

    def __iter__(self) -> Iterator[str]:
        return iter(self._files)

    def __len__(self) -> int:
        return len(self._files)

    @cached_property
    def _files(self) -> dict[str, Path]:
        top = self._root / ARTIFACT_FOLDER
        found: dict[str, Path] = {}
        if not Path(os.path.realpath(top)).is_relative_to(os.path.realpath(self._root)):
            return {}
        for folder, inner, names in os.walk(top):
            inner[:] = (one for one in inner if not one.startswith("."))
            files = (Path(folder, one) for one in names if not one.startswith("."))
            found |= {
                one.relative_to(top).as_posix(): one
                for one in files
                if one.is_file() and not one.is_symlink()
            }
        return dict(sorted(found.items()))
