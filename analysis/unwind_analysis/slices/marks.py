"""What people say of a slice. Each function takes the bytes of `marks.json`, or None, and gives new ones.

They raise SliceError for a damaged file, and ClaimedError where `by` is not the claimant and has no `force`.
"""

from unwind_analysis.slices.stored import SliceError, object_in, stored_bytes, validated
from unwind_model.slices import Mark, Marks


class ClaimedError(SliceError):
    def __init__(self, claim: Mark) -> None:
        super().__init__(f"{claim.by} has claimed it since {claim.date}")
        self.claim = claim


def read_marks(content: bytes | None) -> Marks:
    return Marks() if content is None else validated(object_in(content), Marks)


def claim(content: bytes | None, by: str, date: str, *, force: bool = False) -> bytes:
    """To claim one's own slice again changes nothing."""
    marks = _open_to(content, by, force)
    is_own = marks.claimed and marks.claimed.by == by
    return _with(marks, claimed=marks.claimed if is_own else Mark(by=by, date=date))


def release(content: bytes | None, by: str, *, force: bool = False) -> bytes:
    return _with(_open_to(content, by, force), claimed=None)


def accept(content: bytes | None, by: str, date: str, digest: str) -> bytes:
    """`digest` is the one in the slice's status. Anyone may accept, since a reviewer is no claimant."""
    return _with(read_marks(content), accepted=Mark(by=by, date=date, digest=digest))


def cut_over(content: bytes | None, by: str, date: str, digest: str) -> bytes:
    return _with(read_marks(content), cut_over=Mark(by=by, date=date, digest=digest))


def withdraw(content: bytes | None, mark: str) -> bytes:
    """`mark` is `accepted` or `cut_over`."""
    return _with(read_marks(content), **{mark: None})


def _open_to(content: bytes | None, by: str, force: bool) -> Marks:
    marks = read_marks(content)
    if marks.claimed and marks.claimed.by != by and not force:
        raise ClaimedError(marks.claimed)
    return marks


def _with(marks: Marks, **changed: Mark | None) -> bytes:
    return stored_bytes(marks.model_copy(update=changed).to_data())
