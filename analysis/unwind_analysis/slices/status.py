"""Compute each slice's state. All that was said or done of a slice holds while it has the same digest."""

from collections.abc import Mapping

from unwind_analysis.slices.fragments import digest_in_fragment
from unwind_analysis.slices.inventory import Inventory, inventory_of
from unwind_analysis.slices.reading import Slices, read_slices
from unwind_analysis.slices.seams import Ties, rebuild_order, ties_of
from unwind_analysis.slices.stored import read_stored
from unwind_analysis.tagged.coverage import coverage_of
from unwind_analysis.tagged.reading import read_docs
from unwind_model.slices import (
    MARKS_FILE,
    VERIFY_FILE,
    Changes,
    Marks,
    Problem,
    Slice,
    State,
    Status,
    Statuses,
    Verified,
    slice_path,
)
from unwind_model.spec import Spec


def statuses_of(spec: Spec, files: Mapping[str, bytes]) -> Statuses:
    inventory, slices = inventory_of(spec), read_slices(files, spec)
    ties, problems = ties_between(inventory, slices), list(slices.problems)
    order, cycles = rebuild_order(ties.seams)
    documented, statuses = set(coverage_of(spec, read_docs(files)).documented), []
    for position, name in enumerate(order, 1):
        one, members = slices.slices[name], slices.members(name)
        digest = inventory.digest_of_all(members)
        marks = read_stored(files, slice_path(name, MARKS_FILE), Marks, problems) or Marks()
        verified = read_stored(files, slice_path(name, VERIFY_FILE), Verified, problems)
        reached = _reached(files, name, marks, verified, problems)
        holding = [state for state, then in reached.items() if then == digest]
        is_covered = bool(members) and all(
            node in documented or inventory.is_dropped(node) for node in members
        )
        early: State = "covered" if is_covered else "claimed" if marks.claimed else "proposed"
        statuses.append(
            Status(
                id=name,
                name=one.name,
                state=holding[-1] if holding else "reopened" if reached else early,
                order=position,
                cycle=next((cycle.name for cycle in cycles if name in cycle.slices), None),
                bridges=[seam.slice for seam in ties.seams[name] if seam.slice in order[position:]],
                blueprint=one.blueprint,
                digest=digest,
                size=len(members),
                endpoints=len(members & inventory.endpoints.keys()),
                entities=len(members & inventory.entities.keys()),
                operations=len(members & inventory.operations.keys()),
                documented=len(members & documented),
                cohesion=ties.cohesion[name],
                seams=ties.seams[name],
                claimed=marks.claimed,
                accepted=marks.accepted,
                cut_over=marks.cut_over,
                verified=verified,
                outdated=[state for state in reached if state not in holding],
                changes=_changes(inventory, one, members),
            )
        )
    return Statuses(slices=statuses, cycles=cycles, problems=problems)


def ties_between(inventory: Inventory, slices: Slices) -> Ties:
    """The imports are those that the proposal counted."""
    imports = {
        name: {seam.slice: seam.imports for seam in one.seams if seam.imports}
        for name, one in slices.slices.items()
    }
    return ties_of(inventory, slices.owners, imports)


def _reached(
    files: Mapping[str, bytes], name: str, marks: Marks, verified: Verified | None, problems: list[Problem]
) -> dict[State, str]:
    """Return the states that it has had, in their order, each with its digest at the time."""
    digests: dict[State, str | None] = {
        "specified": digest_in_fragment(files, name, problems),
        "accepted": marks.accepted.digest if marks.accepted else None,
        "verified" if verified and verified.passed else "building": verified.digest if verified else None,
        "cut-over": marks.cut_over.digest if marks.cut_over else None,
    }
    return {state: digest for state, digest in digests.items() if digest}


def _changes(inventory: Inventory, one: Slice, members: frozenset[str]) -> Changes:
    kept = sorted(members & one.members.keys())
    return Changes(
        added=sorted(members - one.members.keys()),
        changed=[node for node in kept if one.members[node] not in ("", inventory.digest(node))],
        removed=sorted(one.members.keys() - members),
    )
