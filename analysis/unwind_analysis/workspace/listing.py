"""Walk a folder for the files worth reading, as git and a developer would see it."""

import os
import posixpath
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from pathspec import GitIgnoreSpec

IGNORE_FILE = ".gitignore"

_DEPENDENCY_FOLDERS = frozenset(
    {"node_modules", "bower_components", "jspm_packages", "site-packages", "__pycache__", "__pypackages__"}
)
# A hidden folder's name that is also a segment of URLs, where files give the routes.
_URL_FOLDER = ".well-known"
_ENVIRONMENT_MARKERS = frozenset({"pyvenv.cfg", "conda-meta"})
# These are also ordinary names, such as a `vendor` resource, so they count only beside a manifest.
_VENDOR_FOLDERS = frozenset({"vendor", "third_party"})
_BUILD_FOLDERS = frozenset({"dist", "build", "out", "coverage"})
_MANIFESTS = frozenset({"package.json", "pyproject.toml", "setup.py", "Gemfile"})
_SOURCE_BESIDE_BUILD = frozenset({"src", "tsconfig.json", "pyproject.toml", "setup.py"})
_JAVA_BUILD_FOLDERS = frozenset({"target", "build", "out"})
_JAVA_MANIFESTS = frozenset({"pom.xml", "build.gradle", "build.gradle.kts"})
# Below this folder, `test` and `spec` are the names of packages.
_JAVA_SOURCES = "src/main/java/"
_JAVA_TEST_PATH = re.compile(r"(^|/)src/(it|jmh|test[A-Z]\w*|[\w-]+(Test|-test)s?)/(java|resources)/")
_SPACING = re.compile(r"[\xa0\u2000-\u200a\u200c\u200d\u202f\u3000]")
_GO_MANIFEST = "go.mod"
_TEST_PATH = re.compile(
    r"(^|/)(tests?|testing|__tests?__|__mocks__|__fixtures__|specs?|e2e|cypress|test[-_](utils|helpers))/"
    r"|[.-](test|spec|e2e|stories)\.\w+$|(^|/)(test_[^/]*|[^/]*_test|tests|conftest)\.py$"
    r"|_(spec|test)\.rb$|(^|/)(features/(support|step_definitions)|test(ing)?_support|dummy(_app)?)/.*\.r[bu]$"
    r"|_test\.go$|(^|/)(testdata|testutils?|mocks|fixtures)/.*\.go$"
)


class _Rules(NamedTuple):
    """One ignore file. It lies in `folder`, or above the root, which it knows as `above`."""

    patterns: GitIgnoreSpec
    folder: str = ""
    above: str = ""


@dataclass
class Listing:
    """Each file with a stamp that changes when it does, and what could not be listed with the reason."""

    stamps: dict[str, tuple[int, ...]] = field(default_factory=dict)
    problems: dict[str, str] = field(default_factory=dict)
    rules: dict[str, tuple[_Rules, ...]] = field(default_factory=dict)
    skipped_folders: set[str] = field(default_factory=set)

    def excludes(self, path: str) -> bool:
        """Say whether the path is left out, or would be if it existed."""
        folder = posixpath.dirname(path)
        while folder and folder not in self.rules:
            if folder in self.skipped_folders or is_never_source(posixpath.basename(folder)):
                return True
            folder = posixpath.dirname(folder)
        return _is_ignored(self.rules.get(folder, ()), path)


def list_files(root: Path, is_wanted: Callable[[str], bool]) -> Listing:
    listing = Listing()
    pending = [("", _inherited_rules(root))]
    while pending:
        folder, rules = pending.pop()
        try:
            with os.scandir(root / folder) as scan:
                entries = {entry.name: entry for entry in scan}
        except OSError as error:
            listing.problems[folder or "."] = f"cannot be listed: {error.strerror}"
            continue
        if folder and _holds_installed_packages(entries):
            listing.skipped_folders.add(folder)
            continue
        prefix = f"{folder}/" if folder else ""
        if IGNORE_FILE in entries:
            rules = (*rules, _Rules(_read_patterns(root / folder / IGNORE_FILE), prefix))
        listing.rules[folder] = rules
        for name, entry in entries.items():
            path = prefix + name
            if entry.is_dir(follow_symlinks=False):
                if _is_skipped_folder(entry, entries) or _is_ignored(rules, f"{path}/"):
                    listing.skipped_folders.add(path)
                else:
                    pending.append((path, rules))
            elif (is_wanted(path) or entry.is_symlink()) and not _is_ignored(rules, path):
                _add_file(listing, root, path, entry, wanted=is_wanted(path))
    return listing


def is_test(path: str) -> bool:
    """Test code is never a starting point, though start-up may still import a file with such a name."""
    path = path.partition(_JAVA_SOURCES)[0]
    return _TEST_PATH.search(path) is not None or _JAVA_TEST_PATH.search(path) is not None


def is_nameable(path: str) -> bool:
    """Python calls no wide or no-break space printable, nor the joiners that some scripts need."""
    return path.isprintable() or _SPACING.sub("", path).isprintable()


def is_never_source(folder_name: str) -> bool:
    return folder_name in _DEPENDENCY_FOLDERS or (folder_name.startswith(".") and folder_name != _URL_FOLDER)


def _holds_installed_packages(names: Collection[str]) -> bool:
    """Recognise an environment, or the target of `pip install --target`. A project may have one record."""
    records = sum(name.endswith(".dist-info") for name in names)
    return records > 1 or not _ENVIRONMENT_MARKERS.isdisjoint(names)


def _is_skipped_folder(entry: os.DirEntry[str], siblings: dict[str, os.DirEntry[str]]) -> bool:
    if is_never_source(entry.name):
        return True
    if entry.name in _JAVA_BUILD_FOLDERS and not _JAVA_MANIFESTS.isdisjoint(siblings):
        # A module of the build may have such a name too.
        return not any(os.path.exists(os.path.join(entry.path, name)) for name in _JAVA_MANIFESTS)
    if entry.name in _VENDOR_FOLDERS and _GO_MANIFEST in siblings:
        # In a Go module, `third_party` is a package of its own.
        return entry.name == "vendor"
    if entry.name not in _VENDOR_FOLDERS | _BUILD_FOLDERS or _MANIFESTS.isdisjoint(siblings):
        return False
    if os.path.exists(os.path.join(entry.path, "__init__.py")):
        return False
    return entry.name in _VENDOR_FOLDERS or not _SOURCE_BESIDE_BUILD.isdisjoint(siblings)


def _add_file(listing: Listing, root: Path, path: str, entry: os.DirEntry[str], *, wanted: bool) -> None:
    if not is_nameable(path):
        listing.problems[ascii(path)[1:-1]] = "has a name that is not printable text"
        return
    try:
        status = entry.stat()
        if entry.is_dir():
            if not is_never_source(entry.name):
                listing.problems[path] = "is a link to a folder, which is not followed"
        elif not wanted:
            return
        elif entry.is_symlink() and not Path(entry.path).resolve().is_relative_to(root):
            listing.problems[path] = "is a link that leaves the workspace"
        elif not entry.is_file():
            listing.problems[path] = "is not a regular file"
        else:
            listing.stamps[path] = (status.st_mtime_ns, status.st_ctime_ns, status.st_size)
    except OSError as error:
        listing.problems[path] = f"cannot be read: {error.strerror}"


def _is_ignored(rules: tuple[_Rules, ...], path: str) -> bool:
    for patterns, folder, above in reversed(rules):
        verdict = patterns.check_file(above + path.removeprefix(folder)).include
        if verdict is not None:
            return verdict
    return False


def _inherited_rules(root: Path) -> tuple[_Rules, ...]:
    """Return the ignore rules that reach the root from the repository around it."""
    top = next((folder for folder in (root, *root.parents) if os.path.exists(folder / ".git")), None)
    if top is None:
        return ()
    files = [(top, top / ".git" / "info" / "exclude")]
    files += [(f, f / IGNORE_FILE) for f in reversed(root.parents) if f.is_relative_to(top)]
    rules = tuple(
        _Rules(
            _read_patterns(file), above="" if folder == root else f"{root.relative_to(folder).as_posix()}/"
        )
        for folder, file in files
    )
    # Whoever opens an ignored folder wants to see what is in it.
    return () if top != root and _is_ignored(rules, "") else rules


def _read_patterns(file: Path) -> GitIgnoreSpec:
    """Git follows no link to an ignore file in the work tree."""
    try:
        is_read = file.is_file() and not (file.name == IGNORE_FILE and file.is_symlink())
        lines = file.read_text("utf-8-sig", errors="replace").splitlines() if is_read else []
    except OSError:
        lines = []
    return GitIgnoreSpec.from_lines(filter(_is_valid_pattern, lines))


def _is_valid_pattern(line: str) -> bool:
    """Git passes over a malformed pattern, where pathspec would refuse the whole file."""
    try:
        GitIgnoreSpec.from_lines([line])
    except (ValueError, re.error):
        return False
    return True
