"""The workspace: files on disk, with unsaved buffers on top, and a log of what changed."""

import os
import posixpath
from collections.abc import Iterable
from pathlib import Path

from pathspec import GitIgnoreSpec

from unwind_analysis.text import Text
from unwind_analysis.workspace.doc_paths import tagged_path
from unwind_analysis.workspace.listing import IGNORE_FILE, is_never_source, list_files
from unwind_analysis.workspace.reading import DATA_SUFFIXES, Content, admit, read_file

ENVIRONMENT_TEMPLATES = (
    ".env.example",
    ".env.sample",
    ".env.template",
    ".env.dist",
    "env.example",
    "example.env",
)
_MANIFESTS = (
    *ENVIRONMENT_TEMPLATES,
    "Dockerfile",
    "Procfile",
    "Gemfile",
    "go.mod",
    "requirements.txt",
    "pom.xml",
    "web.xml",
    "build.gradle",
    "settings.gradle",
    "spring.factories",
    "org.springframework.boot.autoconfigure.AutoConfiguration.imports",
)
# These are never read. That a view is there decides how a Rails action answers.
_VIEW_SUFFIXES = (".erb", ".haml", ".slim", ".builder", ".rabl", ".jb")
# MyBatis has the SQL of an interface in an XML file of the same name.
_MAPPER_SUFFIXES = ("Mapper.xml", "Dao.xml", "DAO.xml", "Repository.xml", "Service.xml")
_LOCK_FILES = frozenset({"Gemfile.lock", "package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml"})


class Workspace:
    def __init__(self, root: Path, source_suffixes: tuple[str, ...]) -> None:
        self.root = root.resolve()
        self._suffixes = source_suffixes + DATA_SUFFIXES + _VIEW_SUFFIXES + _MAPPER_SUFFIXES
        self._listing = list_files(self.root, self.is_wanted)
        self._buffers: dict[str, Text] = {}
        self._contents: dict[str, Content] = {}
        self._changed: set[str] = set()
        self._ignored = GitIgnoreSpec([])
        self._index()

    def is_wanted(self, path: str) -> bool:
        if path.endswith(".md") and tagged_path(path):
            return True
        name = path.rpartition("/")[2]
        if name.endswith((".d.ts", ".d.mts", ".d.cts")) or name in _LOCK_FILES:
            return False
        return name.endswith(self._suffixes) or name.startswith(_MANIFESTS)

    def is_file(self, path: str) -> bool:
        return path in self._files

    def exists(self, path: str) -> bool:
        """Say whether there is such a file, even one that `ignore` leaves out."""
        return path in self._files or path in self._listing.stamps

    def entries(self, folder: str) -> tuple[str, ...] | None:
        """Return the sorted names in a folder, or None if there is no such folder."""
        return self._folders.get(folder)

    def text(self, path: str) -> Text | None:
        return self.content(path).text

    def content(self, path: str) -> Content:
        content = self._contents.get(path)
        if content is None:
            if path not in self._files:
                return Content(None)
            buffer = self._buffers.get(path)
            content = admit(path, buffer) if buffer else read_file(self.root / path, path)
            self._contents[path] = content
        return content

    def why_unread(self, path: str) -> str | None:
        """Say why a file has no text, or None if there is no such file."""
        problems = self._listing.problems
        if problem := self.content(path).problem or problems.get(path):
            return problem
        if folder := next((one for one in problems if path.startswith(f"{one}/")), None):
            return f"is in {folder}, which {problems[folder]}"
        is_there = self._listing.excludes(path) or os.path.isfile(self.root / path)
        return "is among the files that Unwind leaves out" if is_there else None

    @property
    def listing_problems(self) -> dict[str, str]:
        return self._listing.problems

    @property
    def folders_on_disk(self) -> list[str]:
        """The folders in which a change could matter."""
        return sorted(self._listing.rules)

    @property
    def open_paths(self) -> list[str]:
        """The one that changed last comes first."""
        return list(reversed(self._buffers))

    def set_buffer(self, path: str, text: Text | None) -> None:
        """Put an editor's text in place of the file, or with None go back to the disk."""
        self._buffers.pop(path, None)
        if text is not None:
            self._buffers[path] = text
        self._forget(path)
        if path not in self._listing.stamps and (path in self._files) != self._is_new_buffer(path):
            self._index()

    def ignore(self, patterns: GitIgnoreSpec) -> None:
        """Leave out the files that match these patterns too."""
        self._ignored = patterns
        self._index()

    def refresh(self, paths: Iterable[str]) -> None:
        """Take note that these files or folders changed on disk."""
        relevant = [path for path in paths if self._could_matter(path)]
        for path in relevant:
            self._forget(path)
        if not all(path in self._listing.stamps and self._is_plain_file(path) for path in relevant):
            self.rescan()

    def rescan(self) -> None:
        before, self._listing = self._listing, list_files(self.root, self.is_wanted)
        for path, _ in before.stamps.items() ^ self._listing.stamps.items():
            self._forget(path)
        self._index()

    @property
    def has_changes(self) -> bool:
        return bool(self._changed)

    def take_changes(self) -> set[str]:
        """Return the paths that may have changed, appeared or gone since the last call."""
        changed, self._changed = self._changed, set()
        return changed

    def _could_matter(self, path: str) -> bool:
        name = posixpath.basename(path)
        if self._listing.excludes(path):
            return False
        if name in (IGNORE_FILE, "pyvenv.cfg") or self.is_wanted(path):
            return True
        is_folder = path in self._listing.rules or os.path.isdir(self.root / path)
        return (is_folder or path in self._listing.problems) and not is_never_source(name)

    def _is_plain_file(self, path: str) -> bool:
        return os.path.isfile(self.root / path) and not os.path.islink(self.root / path)

    def _is_new_buffer(self, path: str) -> bool:
        return path in self._buffers and self.is_wanted(path) and not self._listing.excludes(path)

    def _forget(self, path: str) -> None:
        self._contents.pop(path, None)
        self._changed.add(path)

    def _index(self) -> None:
        previous: frozenset[str] = getattr(self, "_files", frozenset())
        self._files = frozenset(self._listing.stamps).union(filter(self._is_new_buffer, self._buffers))
        if self._ignored.patterns:
            self._files = self._files.difference(self._ignored.match_files(self._files))
        self.paths = tuple(sorted(self._files))
        for path in previous ^ self._files:
            self._forget(path)
        folders: dict[str, set[str]] = {"": set()}
        for path in self.paths:
            while path:
                path, _, name = path.rpartition("/")
                is_known = path in folders
                folders.setdefault(path, set()).add(name)
                if is_known:
                    break
        self._folders = {folder: tuple(sorted(names)) for folder, names in folders.items()}
