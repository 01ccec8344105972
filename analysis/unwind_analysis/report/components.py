"""Divide a project's files among a few folders, so that a diagram of the whole has few boxes."""

import posixpath
from collections import Counter
from collections.abc import Mapping

_MOST_COMPONENTS = 16
# A folder with more than this share of the code is divided.
_LARGEST_SHARE = 1 / 3


class Components:
    """A component is a folder, less the components within it. `sizes` weighs each file."""

    def __init__(self, sizes: Mapping[str, int]) -> None:
        below: Counter[str] = Counter()
        for path, size in sizes.items():
            below.update(dict.fromkeys(_folders(path), size))
        largest = sum(sizes.values()) * _LARGEST_SHARE
        self._folders = {"", *(one for one in below if below[posixpath.dirname(one)] > largest)}
        while len(own := self._weighed(sizes)) > _MOST_COMPONENTS:
            self._folders.remove(min(filter(None, own), key=lambda one: (own[one], one)))
        held: dict[str, list[str]] = {}
        for path in sizes:
            held.setdefault(self._folder_of(path), []).append(posixpath.dirname(path))
        # What is left of a folder may all lie deeper in it.
        self._homes = {folder: posixpath.commonpath(folders) for folder, folders in held.items()}

    def of(self, path: str) -> str:
        """Return the name of the component that has a file, or with a closing slash a folder."""
        home = self._home_of(path)
        has_others = any(one != home and one.startswith(f"{home}/") for one in self._homes.values())
        return f"{home}{' (rest)' * has_others}" if home else "(root)"

    def part_of(self, path: str) -> str:
        """Return the folder or the file directly within a file's component that holds the file."""
        home = self._home_of(path)
        first, slash, _ = path.removeprefix(home).lstrip("/").partition("/")
        return posixpath.join(home, first + slash)

    def _home_of(self, path: str) -> str:
        folder = self._folder_of(path)
        home = self._homes.get(folder, folder)
        return home if path.startswith(f"{home}/") else folder

    def _folder_of(self, path: str) -> str:
        return next(one for one in _folders(path) if one in self._folders)

    def _weighed(self, sizes: Mapping[str, int]) -> Counter[str]:
        own: Counter[str] = Counter()
        for path, size in sizes.items():
            own[self._folder_of(path)] += size
        return own


def _folders(path: str) -> list[str]:
    """Return them from the innermost to the root."""
    parts = path.split("/")[:-1]
    return ["/".join(parts[:length]) for length in range(len(parts), -1, -1)]
