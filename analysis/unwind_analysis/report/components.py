"""Divide a project's files among a few folders, so that a diagram of the whole has few boxes."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping

REST = "(rest)"

_MOST_COMPONENTS = 16
# A folder with more than this share of the code is divided.
_LARGEST_SHARE = 1 / 3
# A folder is as worth showing as one of this many times its size that lies a level deeper.
_WORTH_OF_A_LEVEL = 3
_LONGEST_WHOLE_NAME = 20


class Components:
    """A component is a folder, less the components within it. `sizes` weighs each file."""

    def __init__(self, sizes: Mapping[str, int]) -> None:
        below: Counter[str] = Counter()
        for path, size in sizes.items():
            below.update(dict.fromkeys(_folders(path), size))
        largest = sum(sizes.values()) * _LARGEST_SHARE
        self._folders = {"", *(one for one in below if below[posixpath.dirname(one)] > largest)}
        while len(held := self._held(sizes)) > _MOST_COMPONENTS:
            worth = (
                (sum(sizes[path] for path in paths) / _WORTH_OF_A_LEVEL ** folder.count("/"), folder)
                for folder, paths in held.items()
                if folder
            )
            self._folders.remove(min(worth)[1])
        # What is left of a folder may all lie deeper in it.
        self._homes = {
            folder: posixpath.commonpath(list(map(posixpath.dirname, paths)))
            for folder, paths in held.items()
        }
        self._names = {home: _name(home, self._homes.values()) for home in self._homes.values()}

    def of(self, path: str) -> str:
        """Return the name of the component that has a file, or with a closing slash a folder."""
        home = self.folder_of(path)
        return self._names.get(home) or home or REST

    def folder_of(self, path: str) -> str:
        folder = self._chosen(path)
        return self._homes.get(folder, folder)

    def part_of(self, path: str) -> str:
        """Return the folder or the file directly within a file's component that holds the file."""
        home = self.folder_of(path)
        first, slash, _ = path.removeprefix(home).lstrip("/").partition("/")
        return posixpath.join(home, first + slash)

    def _chosen(self, path: str) -> str:
        return next(one for one in _folders(path) if one in self._folders)

    def _held(self, paths: Collection[str]) -> dict[str, list[str]]:
        held = defaultdict(list)
        for path in paths:
            held[self._chosen(path)].append(path)
        return held


def _name(home: str, homes: Collection[str]) -> str:
    """A long path goes by its shortest end that no other has."""
    others = [one for one in homes if one != home]
    if not home:
        return REST if others else "(root)"
    parts = home.split("/")
    ends = ("/".join(parts[-length:]) for length in range(1, len(parts)) if len(home) > _LONGEST_WHOLE_NAME)
    name = next((end for end in ends if not any(f"/{one}".endswith(f"/{end}") for one in others)), home)
    return f"{name} {REST}" if any(one.startswith(f"{home}/") for one in others) else name


def _folders(path: str) -> list[str]:
    """Return them from the innermost to the root."""
    parts = path.split("/")[:-1]
    return ["/".join(parts[:length]) for length in range(len(parts), -1, -1)]
