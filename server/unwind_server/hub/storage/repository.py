"""One project's bare git repository. Commits go on `main`, one after another."""

import os
import shutil
import stat
import threading
import time
import zlib
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from dulwich import objects
from dulwich.diff_tree import tree_changes
from dulwich.errors import ChecksumMismatch, FileFormatException
from dulwich.file import FileLocked
from dulwich.object_store import DiskObjectStore, commit_tree_changes, iter_tree_contents
from dulwich.objects import Blob, ObjectID
from dulwich.refs import DiskRefsContainer, Ref
from dulwich.repo import Repo

from unwind_model.hub import Commit, User
from unwind_server.hub.errors import HubError

_BRANCH = Ref(b"refs/heads/main")
_FILE_MODE = stat.S_IFREG | 0o644
_DAMAGE = (KeyError, OSError, zlib.error, ChecksumMismatch, FileFormatException)


@dataclass(frozen=True, eq=False)
class Snapshot(Mapping[str, bytes]):
    """The artifacts at a revision. `blobs` has their ids, and a content is read when it is asked for."""

    repository: "Repository"
    revision: str | None
    blobs: Mapping[str, str]

    def __getitem__(self, path: str) -> bytes:
        return self.repository.content(self.blobs[path])

    def __contains__(self, path: object) -> bool:
        return path in self.blobs

    def __iter__(self) -> Iterator[str]:
        return iter(self.blobs)

    def __len__(self) -> int:
        return len(self.blobs)


class Repository:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        # Held from reading the head until the commit upon it. Readers need none, as objects never change.
        self.lock = threading.RLock()
        self._latest = Snapshot(self, None, {})

    def create(self) -> None:
        """It appears whole or not at all. One that is there already is kept."""
        if self.folder.exists():
            return
        draft = self.folder.with_suffix(".new")
        shutil.rmtree(draft, ignore_errors=True)
        Repo.init_bare(draft, mkdir=True, default_branch=b"main").close()
        for path in (*draft.rglob("*"), draft):
            _sync(path)
        draft.rename(self.folder)
        _sync(self.folder.parent)

    def recover(self) -> None:
        """Remove the half-written files of a commit that was cut short. They would block the next."""
        for pattern in ("objects/??/*.lock", "refs/heads/*.lock"):
            for file in self.folder.glob(pattern):
                file.unlink()

    def revision(self) -> str | None:
        if not (self.folder / "HEAD").exists():
            raise HubError("storage", f"the repository {self.folder.name} is missing: restore it")
        found = DiskRefsContainer(self.folder).read_ref(_BRANCH)
        return found.decode() if found else None

    def head(self) -> Snapshot:
        revision, latest = self.revision(), self._latest
        if latest.revision != revision:
            latest = self._latest = self.at(revision)
        return latest

    def at(self, revision: str | None) -> Snapshot:
        with self._store() as store:
            entries = iter_tree_contents(store, _commit(store, revision).tree if revision else None)
            blobs = {_text(one.path): one.sha.decode() for one in entries if stat.S_ISREG(one.mode)}
        return Snapshot(self, revision, dict(sorted(blobs.items())))

    def content(self, blob: str) -> bytes:
        with self._store() as store:
            return store.get_raw(ObjectID(blob.encode()))[1]

    def commit(
        self, base: Snapshot, contents: Mapping[str, bytes | None], user: User, message: str
    ) -> Snapshot:
        """Hold `lock` since `base` was the head. The commit is on the disk when this returns."""
        new = {path: Blob.from_string(content) for path, content in contents.items() if content is not None}
        changes: list[tuple[bytes, int | None, ObjectID | None]] = [
            (path.encode(), _FILE_MODE, new[path].id) if path in new else (path.encode(), None, None)
            for path in contents
        ]
        with self._store() as store, self._tidied_on_failure():
            for blob in new.values():
                store.add_object(blob)
            before = _commit(store, base.revision).tree if base.revision else objects.Tree()
            commit = _new_commit(commit_tree_changes(store, before, changes), base.revision, user, message)
            store.add_object(commit)
            store.sync_folders()
            parent = commit.parents[0] if commit.parents else objects.ZERO_SHA
            if not DiskRefsContainer(self.folder).set_if_equals(_BRANCH, parent, commit.id):
                raise self._busy()
            _sync(self.folder / "refs" / "heads")
        blobs = {path: blob for path, blob in base.blobs.items() if path not in contents}
        blobs |= {path: blob.id.decode() for path, blob in new.items()}
        latest = self._latest = Snapshot(self, commit.id.decode(), dict(sorted(blobs.items())))
        return latest

    def commits_since(self, known: str | None) -> tuple[list[Commit], bool]:
        """Return the commits after `known`, oldest first, and whether it was met. If not, they are all."""
        found, revision = [], self.revision()
        with self._store() as store:
            while revision and revision != known:
                commit = _commit(store, revision)
                revision = commit.parents[0].decode() if commit.parents else None
                found.append(_described(store, commit, _commit(store, revision).tree if revision else None))
        return found[::-1], revision == known

    @contextmanager
    def _tidied_on_failure(self) -> Iterator[None]:
        try:
            yield
        except FileLocked as error:
            raise self._busy() from error
        except OSError:
            # dulwich leaves its lock behind when the disk is full.
            self.recover()
            raise

    def _busy(self) -> HubError:
        return HubError("storage", f"another program is changing the repository {self.folder.name}")

    @contextmanager
    def _store(self) -> Iterator["_Store"]:
        """One for each use, since its open packs are not for threads to share."""
        try:
            with closing(_Store(self.folder / "objects")) as store:
                yield store
        except _DAMAGE as error:
            cause = getattr(error, "strerror", None) or "an object is missing or damaged"
            raise HubError("storage", f"the repository {self.folder.name} cannot be used: {cause}") from error


class _Store(DiskObjectStore):
    """dulwich syncs each file, but not the folder that names it."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder, loose_compression_level=1, fsync_object_files=True)
        self._touched = {folder}

    def add_object(self, obj: objects.ShaFile) -> None:
        super().add_object(obj)
        self._touched.add(Path(self.path, obj.id[:2].decode()))

    def sync_folders(self) -> None:
        for folder in self._touched:
            _sync(folder)


def _new_commit(tree: ObjectID, parent: str | None, user: User, message: str) -> objects.Commit:
    commit, account = objects.Commit(), f"{user.name}@unwind.invalid"
    commit.tree = tree
    commit.parents = [ObjectID(parent.encode())] if parent else []
    commit.author = f"{user.display_name} <{user.email or account}>".encode()
    # Two people may share a display name, so the committer names the account.
    commit.committer = f"{user.name} <{account}>".encode()
    commit.author_time = commit.commit_time = int(time.time())
    commit.author_timezone = commit.commit_timezone = 0
    commit.message = f"{message}\n".encode()
    return commit


def _commit(store: DiskObjectStore, revision: str) -> objects.Commit:
    found = store[ObjectID(revision.encode())]
    if not isinstance(found, objects.Commit):
        raise KeyError(revision)
    return found


def _described(store: DiskObjectStore, commit: objects.Commit, before: ObjectID | None) -> Commit:
    changes: dict[str, str | None] = {}
    for change in tree_changes(store, before, commit.tree):
        if change.new:
            changes[_text(change.new.path)] = change.new.sha.decode()
        elif change.old:
            changes.setdefault(_text(change.old.path), None)
    return Commit(
        revision=commit.id.decode(),
        user=_text(commit.committer).partition(" <")[0],
        author=_text(commit.author).partition(" <")[0],
        date=datetime.fromtimestamp(commit.commit_time, UTC),
        message=_text(commit.message).strip(),
        changes=changes,
    )


def _text(data: bytes) -> str:
    return data.decode(errors="replace")


def _sync(path: Path) -> None:
    # Windows opens no folder, and syncs no file that is only open for reading.
    if os.name == "posix":
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
