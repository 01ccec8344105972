"""A linked project beside its server's latest revision."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from unwind_model.hub import Commit, History, Project, Tree, blob_id
from unwind_server.artifacts.paths import is_artifact, size_limit
from unwind_server.sync import LINK_FILE
from unwind_server.sync.comparing import Entry, entry_of
from unwind_server.sync.credentials import login_for
from unwind_server.sync.errors import RefusedError, SyncError
from unwind_server.sync.folder import Folder
from unwind_server.sync.link import Link, require_link
from unwind_server.sync.remote import Remote
from unwind_server.sync.state import Base, drop_theirs, load_state, save_state

_COMMITS_IN_A_PAGE = 200
_MOST_PAGES = 50


@dataclass
class Comparison:
    """`problems` say which paths could not be compared. `unshared` are local files that are no artifacts."""

    entries: list[Entry] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    unshared: list[str] = field(default_factory=list)

    def those(self, *standings: str) -> list[Entry]:
        return [one for one in self.entries if one.standing in standings]


@contextmanager
def open_checkout(root: Path) -> Iterator["Checkout"]:
    link = require_link(folder := Folder(root))
    with Remote(login_for(link.server)) as remote:
        yield Checkout(folder, link, remote)


class Checkout:
    def __init__(self, folder: Folder, link: Link, remote: Remote) -> None:
        self.folder, self.link, self.remote = folder, link, remote
        self.route = f"projects/{link.project}"
        self.state = load_state(folder, link)
        self.allows_quotes = remote.ask(Project, self.route).allows_quotes
        self.tree = Tree(files={})
        self.is_rewound = False
        self._last_seen = self.state.revision
        self.refresh()

    def refresh(self) -> None:
        self.tree = self.remote.ask(Tree, f"{self.route}/tree")
        if self.state.revision not in (None, self.tree.revision) and not self._has(self.state.revision):
            # The server was restored from a backup or set up anew. What it lacks, nobody has deleted.
            self.state.bases, self.state.shown, self._last_seen, self.is_rewound = {}, {}, None, True
        self.state.revision = self.tree.revision

    def compare(self, is_chosen: Callable[[str], bool] = lambda _: True) -> Comparison:
        if self._last_seen is None and self.tree.revision:
            # Later commands look only at later commits, so a clone's other files get their bases now.
            self._compare(lambda path: not is_chosen(path))
        return self._compare(is_chosen)

    def _compare(self, is_chosen: Callable[[str], bool]) -> Comparison:
        present, result = set(self.folder.paths()), Comparison()
        has_artifacts, folded = any(map(is_artifact, present)), {one.casefold() for one in present}
        for path in sorted(filter(is_chosen, present | self.state.bases.keys() | self.tree.files.keys())):
            if is_artifact(path):
                # Where the file system ignores case, a renamed file would still open by its old name.
                is_renamed = path not in present and path.casefold() in folded
                try:
                    content = None if is_renamed else self.folder.read(path)
                    result.entries.append(self._entry(path, content, has_artifacts=has_artifacts))
                except SyncError as error:
                    result.problems.append(str(error))
            elif path in self.tree.files:
                result.problems.append(
                    f"the server has {path[:200]}, which this version of Unwind does not share"
                )
            elif path != LINK_FILE:
                result.unshared.append(path)
        self._excuse_old_versions(result)
        for one in result.those("same"):
            self.settle(one.path, one.remote, one.local)
        return result

    def settle(self, path: str, remote: str | None, local: str | None) -> None:
        """Note that the `local` file stands for the server's blob."""
        if remote is None:
            self.state.bases.pop(path, None)
        else:
            self.state.bases[path] = Base(blob=remote, local=None if self.allows_quotes else local)
        if self.state.shown.pop(path, None):
            drop_theirs(self.folder, path)

    def fetch(self, path: str, blob: str) -> bytes:
        query = {"revision": self.tree.revision or ""}
        content = self.remote.send(f"{self.route}/files/{path}", query=query, limit=size_limit(path))
        if blob_id(content) != blob:
            raise SyncError(f"{self.link.server} sent something else for {path} than it listed")
        return content

    def save(self) -> None:
        save_state(self.folder, self.state)

    def _entry(self, path: str, content: bytes | None, *, has_artifacts: bool) -> Entry:
        known, remote = self.state.bases.get(path), self.tree.files.get(path)
        entry = entry_of(path, content, known, remote, allows_quotes=self.allows_quotes)
        is_gone = known and remote and entry.local is None
        if is_gone and not (has_artifacts and self.folder.file(path).parent.is_dir()):
            return replace(entry, standing="missing")
        return entry

    def _has(self, revision: str | None) -> bool:
        try:
            self.remote.ask(Tree, f"{self.route}/tree", query={"revision": revision or ""})
        except RefusedError as error:
            if error.status != 404:
                raise
            return False
        return True

    def _excuse_old_versions(self, result: Comparison) -> None:
        """A version that a teammate pushed is no edit of ours. It has come by git, as in a fresh clone."""
        doubtful = {
            (entry.path, blob): position
            for position, entry in enumerate(result.entries)
            if entry.outgoing is not None and self._may_be_old(entry)
            for blob in (entry.local, blob_id(entry.outgoing))
        }
        for commit in self._news() if doubtful else ():
            for path, blob in doubtful.keys() & commit.changes.items():
                entry = result.entries[doubtful[path, blob]]
                result.entries[doubtful[path, blob]] = replace(entry, standing="behind", base=blob)
                self.settle(path, blob, entry.local)

    def _may_be_old(self, entry: Entry) -> bool:
        is_new = entry.standing == "ahead" and entry.remote is None
        return (is_new or entry.standing == "clash") and self._last_seen != self.tree.revision

    def _news(self) -> Iterator[Commit]:
        """Give the commits since the last push or pull, the latest first."""
        for page in range(_MOST_PAGES):
            query = {"offset": page * _COMMITS_IN_A_PAGE, "limit": _COMMITS_IN_A_PAGE}
            commits = self.remote.ask(History, f"{self.route}/history", query=query).commits
            for commit in commits:
                if commit.revision == self._last_seen:
                    return
                yield commit
            if len(commits) < _COMMITS_IN_A_PAGE:
                return
