"""Read a project's artifacts."""

from unwind_model.hub import Tree
from unwind_server.hub.accounts.access import Caller, enter
from unwind_server.hub.errors import HubError
from unwind_server.hub.history import has_revision
from unwind_server.hub.storage.folder import Hub
from unwind_server.hub.storage.repository import Snapshot


def files_of(hub: Hub, caller: Caller, project: str, revision: str | None = None) -> Snapshot:
    """The latest, unless a `revision` is given."""
    repository = enter(hub, caller, project, "read")
    head = repository.head()
    if revision in (None, head.revision):
        return head
    if not revision or not has_revision(hub, project, revision):
        raise HubError("not-found", "the project has no such revision")
    return repository.at(revision)


def tree_of(hub: Hub, caller: Caller, project: str, revision: str | None = None) -> Tree:
    files = files_of(hub, caller, project, revision)
    return Tree(revision=files.revision, files=dict(files.blobs))


def read_file(hub: Hub, caller: Caller, project: str, path: str, revision: str | None = None) -> bytes:
    """`path` is only ever a key of the tree, and never reaches the file system."""
    files = files_of(hub, caller, project, revision)
    if path not in files:
        raise HubError("not-found", "the project has no such file", [path])
    return files[path]
