"""Bring the server's changes here. Each file is replaced whole, and only if it has no edits."""

from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from unwind_model.hub import blob_id
from unwind_server.artifacts.policy import refusals
from unwind_server.artifacts.quotes import Restored, with_quotes, without_quotes
from unwind_server.sync.checkout import Checkout, Comparison
from unwind_server.sync.comparing import Entry
from unwind_server.sync.errors import SyncError
from unwind_server.sync.state import drop_theirs, keep_copy, keep_theirs, theirs_path


@dataclass
class Pull:
    """`copies` has where each replaced file is kept, if it had edits or quotes that found no place."""

    taken: list[Entry] = field(default_factory=list)
    clashes: list[Entry] = field(default_factory=list)
    copies: dict[str, Path] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


class _PassedOverError(Exception):
    """One file is left as it is, and the others go on."""


def pull(checkout: Checkout, comparison: Comparison, theirs: Container[str] = ()) -> Pull:
    """A run that is cut short leaves files that equal the server's, which the next one takes as they are."""
    result = Pull(problems=list(comparison.problems))
    result.clashes = [one for one in comparison.those("clash") if one.path not in theirs]
    given_up = [one for one in comparison.those("ahead", "clash") if one.path in theirs]
    wanted = [*comparison.those("behind", "missing"), *given_up]
    try:
        # Deletions come first, for a name that changes only in case where the file system ignores case.
        for entry in sorted(wanted, key=lambda one: one.remote is not None):
            try:
                _take(checkout, entry, result)
            except _PassedOverError as error:
                result.problems.append(str(error))
        result.problems += show_theirs(checkout, result.clashes)
    finally:
        checkout.save()
    return result


def show_theirs(checkout: Checkout, clashes: Iterable[Entry]) -> list[str]:
    """Store the server's side of each, and return the problems. `--ours` overrules only what was shown."""
    problems = []
    for entry in clashes:
        is_there = checkout.folder.file(theirs_path(entry.path)).exists()
        try:
            if entry.remote is None:
                drop_theirs(checkout.folder, entry.path)
            elif checkout.state.shown.get(entry.path) != entry.remote or not is_there:
                keep_theirs(checkout.folder, entry.path, _checked(checkout, entry.path, entry.remote))
        except _PassedOverError as error:
            problems.append(str(error))
        checkout.state.shown[entry.path] = entry.remote
    return problems


def _take(checkout: Checkout, entry: Entry, result: Pull) -> None:
    path, folder = entry.path, checkout.folder
    incoming = _checked(checkout, path, entry.remote) if entry.remote else None
    local = _unchanged(checkout, entry)
    restored = Restored(incoming or b"", is_whole=True)
    if local is not None and not checkout.allows_quotes:
        restored = with_quotes(path, restored.content, local)
    try:
        if local is not None and (entry.standing != "behind" or not restored.is_whole):
            result.copies[path] = keep_copy(folder, path, local)
        # To put quotes back into a large Spec takes seconds.
        _unchanged(checkout, entry)
        if incoming is None:
            folder.delete(path)
        else:
            folder.write(path, restored.content)
    except SyncError as error:
        raise _PassedOverError(error) from error
    # One that still has quotes on the server is left to show as changed, so that a push takes them out.
    is_settled = incoming is not None and (
        checkout.allows_quotes or without_quotes(path, incoming) is incoming
    )
    checkout.settle(path, entry.remote, blob_id(restored.content) if is_settled else None)
    result.taken.append(entry)


def _checked(checkout: Checkout, path: str, blob: str) -> bytes:
    content = checkout.fetch(path, blob)
    # Quotes that come here do no harm, and may be older than the rule against them.
    if refused := refusals(path, content, allows_quotes=True):
        raise _PassedOverError(f"the server's {refused[0]}")
    return content


def _unchanged(checkout: Checkout, entry: Entry) -> bytes | None:
    try:
        local = checkout.folder.read(entry.path)
    except SyncError as error:
        raise _PassedOverError(error) from error
    if (None if local is None else blob_id(local)) != entry.local:
        raise _PassedOverError(f"{entry.path} changed during the pull")
    return local
