"""Where a project keeps its code: its programs, its load path, and the folders from which constants load."""

import posixpath
import re
from collections import defaultdict
from functools import cache, cached_property
from typing import NamedTuple

from unwind_analysis.evaluate.semantics import Sources
from unwind_analysis.languages.filesystem import ancestors, join, relative
from unwind_analysis.limits import MAX_PACKAGE_DEPTH

_NO_PACKAGES_BELOW = frozenset(
    {"bin", "config", "db", "doc", "docs", "features", "log", "public", "spec", "storage", "test", "tmp"}
)
_NO_CONSTANTS = frozenset({"assets", "javascript"})
_GEM_NAME = re.compile(rb"""\.name\s*=\s*["']([\w.-]+)["']""")


class Homes(NamedTuple):
    """The files that may define a constant, and the folders that hold the constants within it."""

    files: tuple[str, ...] = ()
    folders: tuple[str, ...] = ()


@cache
def folded(name: str) -> str:
    """Reduce a constant and its file's name to one spelling, whatever the project's acronyms."""
    return name.replace("_", "").lower()


class Layout:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources

    @cached_property
    def _programs(self) -> set[str]:
        found = {posixpath.dirname(path) for path in self._sources.named("config.ru")}
        return found if len(found) > 1 else set()

    def program_of(self, path: str) -> str | None:
        """Return the folder of the file's program, or None for code that all programs share."""
        return next((folder for folder in ancestors(path) if folder in self._programs), None)

    def roots(self, program: str | None) -> tuple[str, ...]:
        """Return the folders whose files are named after top-level constants."""
        return tuple(root for root in self._roots if self.program_of(root) == program)

    def homes(self, folders: tuple[str, ...]) -> dict[str, Homes]:
        found: defaultdict[str, Homes] = defaultdict(Homes)
        for folder in folders:
            for name in self._sources.entries(folder) or ():
                key, path = folded(name.removesuffix(".rb")), f"{folder}/{name}"
                if name.endswith(".rb"):
                    found[key] = found[key]._replace(files=(*found[key].files, path))
                elif "." not in name:
                    found[key] = found[key]._replace(folders=(*found[key].folders, path))
        return dict(found)

    def required(self, requirer: str, feature: str, *, is_relative: bool) -> str | None:
        name = feature if feature.endswith(".rb") else f"{feature}.rb"
        if is_relative and not name.startswith("/"):
            places = [join(posixpath.dirname(requirer), name)]
        else:
            roots = (*self.roots(self.program_of(requirer)), *self.roots(None))
            places = [relative(self._sources, name), *(join(root, name) for root in roots)]
        return next((path for path in places if path and self._sources.is_file(path)), None)

    def package_of(self, path: str) -> tuple[str | None, str]:
        for folder in ancestors(path):
            entries = self._sources.entries(folder) or ()
            if "config.ru" in entries:
                return None, folder
            if gemspec := next((name for name in entries if name.endswith(".gemspec")), None):
                named = _GEM_NAME.search(self._sources.data(posixpath.join(folder, gemspec)) or b"")
                return named[1].decode() if named else None, folder
            if "Gemfile" in entries:
                return None, folder
        return None, ""

    @cached_property
    def _roots(self) -> list[str]:
        roots: list[str] = []
        level = [""]
        for _ in range(MAX_PACKAGE_DEPTH):
            below = [path for folder in level for path in self._subfolders(folder)]
            level = []
            for path in below:
                name = posixpath.basename(path)
                if name == "lib":
                    roots.append(path)
                elif name == "app" and not self._sources.is_folder(f"{path}/app"):
                    kinds = [
                        one for one in self._subfolders(path) if one[len(path) + 1 :] not in _NO_CONSTANTS
                    ]
                    roots += [*kinds, *filter(self._sources.is_folder, (f"{one}/concerns" for one in kinds))]
                elif name not in _NO_PACKAGES_BELOW:
                    level.append(path)
        return roots

    def _subfolders(self, folder: str) -> list[str]:
        paths = (posixpath.join(folder, name) for name in self._sources.entries(folder) or ())
        return [
            path
            for path in paths
            if not path.endswith(".rb") and self._sources.is_folder(path) and self._sources.sees(path)
        ]
