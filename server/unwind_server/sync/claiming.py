"""Claims as the server has them. It decides between two claimants, and the local file follows."""

from typing import NamedTuple

from unwind_analysis.slices.marks import read_marks
from unwind_analysis.slices.stored import SliceError
from unwind_model.hub import Claimed
from unwind_model.slices import MARKS_FILE, SLICE_FILE, slice_path
from unwind_server.sync.checkout import Checkout, Comparison
from unwind_server.sync.errors import SyncError
from unwind_server.sync.link import checked_name
from unwind_server.sync.pulling import pull


class Claim(NamedTuple):
    slice: str
    by: str
    date: str


def claims_of(checkout: Checkout, comparison: Comparison) -> list[Claim]:
    """Only the marks that differ here are fetched. A damaged file joins the comparison's problems."""
    claims = []
    for entry in comparison.entries:
        slice_id = entry.path.removeprefix("slices/").partition("/")[0]
        if entry.remote and entry.path == slice_path(slice_id, MARKS_FILE):
            is_here = entry.local == entry.remote
            content = (
                checkout.folder.read(entry.path) if is_here else checkout.fetch(entry.path, entry.remote)
            )
            try:
                mark = read_marks(content).claimed
                claims += [Claim(slice_id, mark.by, mark.date)] if mark else []
            except SliceError as error:
                comparison.problems.append(f"the server's {entry.path}: {error}")
    return claims


def change_claim(checkout: Checkout, slice_id: str, *, is_claim: bool, force: bool) -> Claimed:
    """It raises RefusedError, with the code `claimed`, if the slice is someone else's."""
    path = slice_path(checked_name(slice_id, "slice"), MARKS_FILE)
    if slice_path(slice_id, SLICE_FILE) not in checkout.tree.files:
        advice = "; run `unwind push` first" * bool(checkout.folder.read(slice_path(slice_id, SLICE_FILE)))
        raise SyncError(f"{checkout.link} has no slice {slice_id}{advice}")
    before = checkout.compare(path.__eq__)
    if before.problems:
        raise SyncError(before.problems[0])
    if before.those("ahead", "clash"):
        raise SyncError(
            f"{path} has changes that the server lacks. Run `unwind push --only {path}`, "
            f"or give them up with `unwind pull --theirs {path}`"
        )
    route, query = f"{checkout.route}/slices/{slice_id}/claim", {"force": "true"} if force else None
    claimed = checkout.remote.ask(Claimed, route, "POST" if is_claim else "DELETE", query=query)
    checkout.refresh()
    for problem in pull(checkout, checkout.compare(path.__eq__)).problems:
        raise SyncError(f"the server has the change, but it was not pulled: {problem}")
    return claimed
