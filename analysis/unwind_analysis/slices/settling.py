"""Write slices back: tell those that people have touched, and bring `members` in line with their edits."""

from collections.abc import Collection, Mapping

from unwind_analysis.slices.facts import digest_of
from unwind_analysis.slices.inventory import Inventory
from unwind_analysis.slices.marks import read_marks
from unwind_analysis.slices.reading import Slices
from unwind_analysis.slices.scopes import Scopes, stamp_of_scope
from unwind_analysis.slices.status import ties_between
from unwind_analysis.slices.stored import SliceError, content_of, stored_bytes
from unwind_model.slices import MARKS_FILE, SLICE_FILE, Marks, Slice, Stamp, slice_path


def slice_bytes(one: Slice) -> bytes:
    data = one.to_data()
    del data["id"]
    return stored_bytes(data)


def stamped(one: Slice, *, is_proposal: bool) -> Slice:
    stamp = Stamp(proposal=_shape(one) if is_proposal else None, scope=stamp_of_scope(one))
    return one.model_copy(update={"stamp": stamp})


def reason_to_keep(one: Slice, files: Mapping[str, bytes]) -> str | None:
    """Say why a new proposal must not replace it."""
    marks_path = slice_path(one.id, MARKS_FILE)
    try:
        marks = read_marks(content_of(files, marks_path) if marks_path in files else None)
    except SliceError:
        return "marked"
    if marks.to_data() != Marks().to_data():
        return "claimed" if marks.claimed else "marked"
    if one.stamp.proposal != _shape(one):
        return "edited"
    own = {path for path in files if path.startswith(slice_path(one.id, ""))}
    return "worked on" if own - {marks_path, slice_path(one.id, SLICE_FILE)} else None


def settle(
    inventory: Inventory, slices: Slices, renewed: Collection[str] = (), *, with_seams: bool = False
) -> dict[str, bytes]:
    """Return the files that change. Only the `renewed` slices take note of what scans have changed.

    Seams are a record, so without `with_seams` nobody's file changes for their sake.
    """
    known = {node: digest for one in slices.slices.values() for node, digest in one.members.items() if digest}
    scopes, ties, changed = Scopes(slices.slices.values()), ties_between(inventory, slices), {}

    def has_left(node: str, name: str) -> bool:
        """Of two slices that list an id, only a path or a route can say which should not."""
        owner = slices.owners.get(node, name)
        if owner == name or node not in slices.slices[owner].members:
            return owner != name
        node = next(iter(inventory.answered(node)), node)
        return any(one.slice == owner for one in scopes.matching(inventory.home(node), inventory.route(node)))

    for name, one in slices.slices.items():
        members = {node: digest for node, digest in one.members.items() if not has_left(node, name)}
        if name in renewed:
            members = {node: digest for node, digest in members.items() if node in inventory.nodes}
        for node in slices.members(name):
            if name in renewed or members.get(node) == "":
                members[node] = inventory.digest(node)
            elif node in known and node not in members:
                members[node] = known[node]
        is_stale = (one.cohesion, one.seams) != (ties.cohesion[name], ties.seams[name])
        if members != one.members or one.stamp.scope != stamp_of_scope(one) or (with_seams and is_stale):
            parts = {"cohesion": ties.cohesion[name], "seams": ties.seams[name]}
            new = one.model_copy(update=parts | {"members": dict(sorted(members.items()))})
            is_proposal = one.stamp.proposal == _shape(one)
            changed[slice_path(name, SLICE_FILE)] = slice_bytes(stamped(new, is_proposal=is_proposal))
    return changed


def _shape(one: Slice) -> str:
    return digest_of(
        [one.id, one.name, one.blueprint, one.paths, one.routes, sorted(one.members), one.model_extra]
    )
