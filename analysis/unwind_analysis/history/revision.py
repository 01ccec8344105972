"""The files of a revision that Unwind would read, beside those of the work tree."""

import hashlib
import os
import posixpath
import re
from collections import defaultdict
from typing import NamedTuple

from unwind_analysis.history.git import LINK, SUBMODULE, Repository
from unwind_analysis.limits import MAX_REFERENCE_HOPS
from unwind_analysis.workspace import Workspace
from unwind_analysis.workspace.listing import is_nameable, is_never_source

_SHA1_LENGTH = 40
# Narrower than `is_test`: start-up may well import `app/specs/order.py` or `test_runs.py`.
_NEVER_SERVED = re.compile(
    r"^(docs/unwind|tests?)/|^spec/.*\.rb$|(^|/)(__tests__|src/test/(java|resources))/"
    r"|_test\.go$|\.test\.[cm]?[jt]sx?$|(^|/)(openapi|swagger)\.(json|ya?ml)$"
)


class _Blob(NamedTuple):
    repository: Repository
    commit: str
    object_id: str


class Revision:
    """`changed` are the paths whose content differs from the work tree's, or that only one side has."""

    def __init__(self, workspace: Workspace, repository: Repository, commit: str) -> None:
        self.notes: list[str] = []
        self._workspace = workspace
        self._unread: list[str] = []
        self._blobs = {
            path: blob for path, blob in self._list(repository, commit, "").items() if self._is_read(path)
        }
        now = {path for path in workspace.paths if not path.startswith(tuple(self._unread))}
        self.changed = {path for path in now | self._blobs.keys() if not self._is_unchanged(path)}

    @property
    def is_empty(self) -> bool:
        return not self._blobs

    @property
    def may_differ(self) -> bool:
        return not all(map(_NEVER_SERVED.search, self.changed))

    def old_contents(self) -> dict[str, bytes]:
        """Return what the changed files held."""
        wanted: defaultdict[tuple[Repository, str], dict[str, str]] = defaultdict(dict)
        for path in sorted(self.changed & self._blobs.keys()):
            repository, commit, object_id = self._blobs[path]
            wanted[repository, commit][path] = object_id
        contents: dict[str, bytes] = {}
        for (repository, commit), object_ids in wanted.items():
            blobs = repository.blobs(commit, object_ids.values())
            contents |= {path: blobs[object_id] for path, object_id in object_ids.items()}
        return contents

    def _list(self, repository: Repository, commit: str, prefix: str) -> dict[str, _Blob]:
        found: dict[str, _Blob] = {}
        links: dict[str, str] = {}
        for name, (mode, object_id) in repository.entries(commit).items():
            if not _is_plain(name):
                continue
            if mode == SUBMODULE:
                found |= self._list_submodule(prefix + name, object_id)
            elif mode == LINK:
                links[prefix + name] = object_id
            else:
                found[prefix + name] = _Blob(repository, commit, object_id)
        blobs = repository.blobs(commit, links.values())
        targets = {path: os.fsdecode(blobs[object_id]) for path, object_id in links.items()}
        # A link stands for the file that it leads to. None is ever made, so nothing is written through one.
        return found | {path: found[end] for path in links if (end := _follow(path, targets)) in found}

    def _list_submodule(self, path: str, commit: str) -> dict[str, _Blob]:
        repository = Repository(self._workspace.root / path)
        if os.path.exists(repository.folder / ".git") and repository.has_commit(commit):
            return self._list(repository, commit, f"{path}/")
        self._unread.append(f"{path}/")
        self.notes.append(f"the submodule {path} is not compared: its commit {commit[:12]} is not here")
        return {}

    def _is_read(self, path: str) -> bool:
        """What is there but left out now, being ignored or vendored, is left out of the revision too."""
        workspace = self._workspace
        if workspace.is_file(path):
            return True
        return workspace.is_wanted(posixpath.basename(path)) and not os.path.isfile(workspace.root / path)

    def _is_unchanged(self, path: str) -> bool:
        if path not in self._blobs or not self._workspace.is_file(path):
            return False
        try:
            data = (self._workspace.root / path).read_bytes()
        except OSError:
            return False
        object_id = self._blobs[path].object_id
        # git may have changed the line ends on checkout.
        return _has_id(data, object_id) or _has_id(data.replace(b"\r\n", b"\n"), object_id)


def _is_plain(path: str) -> bool:
    """A tree can hold names, such as `..`, that no checkout would write."""
    *folders, name = path.split("/")
    is_foreign = os.name == "nt" and ("\\" in path or ":" in path)
    is_odd = is_foreign or not is_nameable(path) or name in ("", ".", "..")
    return not is_odd and all(folder and not is_never_source(folder) for folder in folders)


def _follow(path: str, targets: dict[str, str]) -> str:
    for _ in range(MAX_REFERENCE_HOPS):
        link = next((one for one in targets if f"{path}/".startswith(f"{one}/")), None)
        if link is None:
            break
        path = posixpath.normpath(posixpath.join(posixpath.dirname(link), targets[link]) + path[len(link) :])
    return path


def _has_id(data: bytes, object_id: str) -> bool:
    digest = hashlib.new("sha1" if len(object_id) == _SHA1_LENGTH else "sha256", usedforsecurity=False)
    digest.update(b"blob %d\0" % len(data))
    digest.update(data)
    return digest.hexdigest() == object_id
