"""Take a push as one commit, or refuse it whole."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict

from unwind_model.hub import Push, Pushed, Refusal, blob_id
from unwind_server.artifacts.policy import MAX_PUSH_BYTES, MAX_PUSH_FILES, is_artifact, refusals
from unwind_server.artifacts.secrets import secrets_in
from unwind_server.hub.accounts.access import Caller, enter
from unwind_server.hub.claims import guard_claims, unsound_marks
from unwind_server.hub.collisions import collisions
from unwind_server.hub.errors import HubError
from unwind_server.hub.projects import get_project
from unwind_server.hub.storage.folder import Hub

# Base64 adds a third, and each change has its path and its base.
MAX_BODY_BYTES = MAX_PUSH_BYTES * 4 // 3 + MAX_PUSH_FILES * 1024


def push(hub: Hub, caller: Caller, project: str, asked: Push) -> Pushed:
    """The commit is on the disk when this returns. A push that is sent again makes no second one."""
    repository = enter(hub, caller, project, "write")
    contents, message = _contents(asked), _one_line(asked.message)
    if secrets := secrets_in(message):
        raise HubError("refused", f"the message has {secrets[0].kind}")
    _refuse(list(_refusals(contents, get_project(hub, caller, project).allows_quotes)))
    _refuse(list(unsound_marks(contents)))
    blobs = {path: None if content is None else blob_id(content) for path, content in contents.items()}
    with repository.lock:
        head = repository.head()
        changes = [one for one in asked.changes if head.blobs.get(one.path) != blobs[one.path]]
        changed = {one.path: contents[one.path] for one in changes}
        if clashing := [one.path for one in changes if head.blobs.get(one.path) != one.base]:
            raise HubError("clash", "someone else has changed these files: pull, and push again", clashing)
        guard_claims(caller, head, changed)
        added = [path for path in changed if path not in head]
        _refuse(list(collisions(added, (path for path in head if blobs.get(path, True)))))
        if changed:
            subject = message or f"Change {min(changed) if len(changed) == 1 else f'{len(changed)} files'}"
            head = repository.commit(head, changed, caller.user, subject)
    return Pushed(revision=head.revision, changed=sorted(changed))


def _contents(asked: Push) -> dict[str, bytes | None]:
    if len(asked.changes) > MAX_PUSH_FILES:
        raise HubError("too-large", f"a push may have up to {MAX_PUSH_FILES:,} files")
    contents: dict[str, bytes | None] = {}
    for change in asked.changes:
        if change.path in contents:
            raise HubError("invalid", "a push may name a path only once", [change.path])
        try:
            contents[change.path] = change.decoded()
        except ValueError as error:
            raise HubError("invalid", "a content should be in Base64", [change.path]) from error
    if sum(len(one or b"") for one in contents.values()) > MAX_PUSH_BYTES:
        raise HubError("too-large", f"a push may have up to {MAX_PUSH_BYTES // 1_000_000} MB")
    return contents


def _refusals(contents: Mapping[str, bytes | None], allows_quotes: bool) -> Iterator[Refusal]:
    for path, content in contents.items():
        if content is not None or not is_artifact(path):
            yield from (Refusal(**asdict(one)) for one in refusals(path, content or b"", allows_quotes))


def _refuse(found: list[Refusal]) -> None:
    if found:
        code = "too-large" if all(one.code == "too-large" for one in found) else "refused"
        raise HubError(code, "the server does not take these files", refusals=found)


def _one_line(message: str) -> str:
    """A second line could pass for a trailer, such as `Co-authored-by`."""
    return " ".join("".join(one if one.isprintable() else " " for one in message).split())
