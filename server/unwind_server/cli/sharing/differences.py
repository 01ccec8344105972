"""The server's side of an artifact against the local one, as a unified diff."""

import difflib
from collections.abc import Iterator

from unwind_server.artifacts.decoding import text_of
from unwind_server.artifacts.quotes import without_quotes
from unwind_server.sync.checkout import Checkout
from unwind_server.sync.comparing import Entry

# difflib can take the square of this.
_MOST_COMPARED_LINES = 20_000
_CONTEXT = 3


def diff_lines(checkout: Checkout, entry: Entry) -> Iterator[str]:
    theirs = _split(checkout.fetch(entry.path, entry.remote) if entry.remote else None)
    ours = checkout.folder.read(entry.path)
    if ours is not None and not checkout.allows_quotes:
        ours = without_quotes(entry.path, ours)
    yield f"--- server/{entry.path}"
    yield f"+++ local/{entry.path}"
    yield from _hunks(theirs, _split(ours))


def _hunks(old: list[str], new: list[str]) -> Iterator[str]:
    """A large Spec mostly differs in one stretch, so what both start and end with is set aside first."""
    start = max(_shared(old, new) - _CONTEXT, 0)
    end = max(_shared(old[start:][::-1], new[start:][::-1]) - _CONTEXT, 0)
    old, new = old[start : len(old) - end], new[start : len(new) - end]
    if min(len(old), len(new)) > _MOST_COMPARED_LINES:
        yield f"They differ from line {start + _CONTEXT + 1} on, over too many lines to show."
        return
    for group in difflib.SequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT):
        (_, old_first, _, new_first, _), (*_, old_last, _, new_last) = group[0], group[-1]
        removed = f"-{start + old_first + 1},{old_last - old_first}"
        yield f"@@ {removed} +{start + new_first + 1},{new_last - new_first} @@"
        for tag, old_from, old_to, new_from, new_to in group:
            yield from (f"{' ' if tag == 'equal' else '-'}{one}" for one in old[old_from:old_to])
            yield from (f"+{one}" for one in new[new_from:new_to] if tag != "equal")


def _shared(first: list[str], second: list[str]) -> int:
    unequal = (
        position for position, (one, other) in enumerate(zip(first, second, strict=False)) if one != other
    )
    return next(unequal, min(len(first), len(second)))


def _split(content: bytes | None) -> list[str]:
    return (text_of(content or b"") or "").splitlines()
