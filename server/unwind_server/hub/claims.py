"""Claims. Each is a commit of a slice's marks, and only an admin may touch another's."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime

from unwind_analysis.slices import marks
from unwind_analysis.slices.stored import SliceError
from unwind_model.hub import Claimed, Refusal
from unwind_model.slices import MARKS_FILE, SLICE_FILE, Mark, slice_path
from unwind_server.hub.accounts.access import Caller, enter
from unwind_server.hub.errors import HubError
from unwind_server.hub.storage.folder import Hub
from unwind_server.hub.storage.repository import Snapshot

# On some members' disks, `Marks.json` is the same file.
_MARKS_PATH = re.compile(rf"slices/[^/]+/{re.escape(MARKS_FILE)}", re.IGNORECASE)


def claim_slice(hub: Hub, caller: Caller, project: str, slice_id: str, *, force: bool = False) -> Claimed:
    """`force` takes it from its claimant, and is for admins."""
    today = datetime.now(UTC).date().isoformat()
    return _change(
        hub,
        caller,
        project,
        slice_id,
        force,
        lambda old: marks.claim(old, caller.user.name, today, force=force),
    )


def release_slice(hub: Hub, caller: Caller, project: str, slice_id: str, *, force: bool = False) -> Claimed:
    return _change(
        hub, caller, project, slice_id, force, lambda old: marks.release(old, caller.user.name, force=force)
    )


def unsound_marks(contents: Mapping[str, bytes | None]) -> Iterator[Refusal]:
    """The server could not tell whose the slice is."""
    for path in filter(_MARKS_PATH.fullmatch, contents):
        try:
            # A claim must be able to write them again.
            marks.release(contents[path], "", force=True)
            if contents[path] is not None and not path.endswith(MARKS_FILE):
                raise SliceError(f"its name should be {MARKS_FILE}")
        except (SliceError, ValueError) as error:
            yield Refusal(path=path, code="unreadable", message=str(error))


def guard_claims(caller: Caller, head: Snapshot, changed: Mapping[str, bytes | None]) -> None:
    """Refuse a push that makes, changes or clears the claim of someone else."""
    others: dict[str, str] = {}
    for path in () if caller.may("admin") else filter(_MARKS_PATH.fullmatch, changed):
        before, after = _claim_in(head.get(path)), _claim_in(changed[path])
        for claim in (after, before) if before != after else ():
            if claim and claim.by != caller.user.name:
                others[path] = claim.by
    if others:
        names = ", ".join(sorted(set(others.values())))
        message = (
            f"you are {caller.user.name}, and only an admin may make, change or clear a claim by {names}"
        )
        raise HubError("forbidden", message, list(others))


def _change(
    hub: Hub, caller: Caller, project: str, slice_id: str, force: bool, edit: Callable[[bytes | None], bytes]
) -> Claimed:
    repository = enter(hub, caller, project, "admin" if force else "write")
    path = slice_path(slice_id, MARKS_FILE)
    with repository.lock:
        head = repository.head()
        before = head.get(path)
        # A claim outlasts its slice, and can still be released.
        if slice_path(slice_id, SLICE_FILE) not in head and not _claim_in(before):
            raise HubError("not-found", "the server has no such slice: push it first")
        try:
            after = edit(before)
        except marks.ClaimedError as error:
            raise HubError("claimed", f"{slice_id}: {error}", [path]) from error
        except SliceError as error:
            raise HubError("damaged", f"{path}: {error}", [path]) from error
        claim = _claim_in(after)
        if claim != _claim_in(before):
            message = f"{'Claim' if claim else 'Release'} {slice_id}"
            head = repository.commit(head, {path: after}, caller.user, message)
    by = claim.by if claim else None
    return Claimed(slice=slice_id, by=by, revision=head.revision, path=path, blob=head.blobs.get(path))


def _claim_in(content: bytes | None) -> Mark | None:
    with suppress(SliceError):
        return marks.read_marks(content).claimed
    return None
