"""Send the local changes as one commit, or nothing at all."""

from collections.abc import Container
from dataclasses import dataclass, field

from unwind_model.hub import Change, Push, Pushed, blob_id
from unwind_server.artifacts.policy import MAX_PUSH_BYTES, MAX_PUSH_FILES, Refusal, refusals
from unwind_server.sync.checkout import Checkout, Comparison
from unwind_server.sync.comparing import Entry
from unwind_server.sync.errors import SyncError


@dataclass
class Plan:
    """`held` are missing files, which stay on the server."""

    changes: list[Entry] = field(default_factory=list)
    clashes: list[Entry] = field(default_factory=list)
    held: list[Entry] = field(default_factory=list)
    refused: list[Refusal] = field(default_factory=list)


def plan_push(
    checkout: Checkout, comparison: Comparison, ours: Container[str], *, deletes_missing: bool
) -> Plan:
    plan = Plan()
    for entry in comparison.those("ahead", "clash", "missing"):
        is_overruled = entry.path in ours and checkout.state.shown.get(entry.path, "") == entry.remote
        if entry.standing == "missing" and not deletes_missing:
            plan.held.append(entry)
        elif entry.standing == "ahead" or entry.base == entry.remote or is_overruled:
            plan.changes.append(entry)
        else:
            plan.clashes.append(entry)
    for entry in plan.changes:
        if entry.outgoing is not None:
            plan.refused += refusals(entry.path, entry.outgoing, checkout.allows_quotes)
    size = sum(len(one.outgoing or b"") for one in plan.changes)
    if size > MAX_PUSH_BYTES or len(plan.changes) > MAX_PUSH_FILES:
        raise SyncError(
            f"a push may have {MAX_PUSH_FILES:,} files and {MAX_PUSH_BYTES // 1_000_000} MB; this one has "
            f"{len(plan.changes):,} and {size // 1_000_000} MB. Push it in parts, with --slice or --only"
        )
    return plan


def send(checkout: Checkout, changes: list[Entry], message: str) -> Pushed:
    """If the answer is lost, the next comparison finds the files the same on both sides."""
    asked = Push(message=message, changes=[Change.of(one.path, one.remote, one.outgoing) for one in changes])
    pushed = checkout.remote.ask(Pushed, f"{checkout.route}/pushes", "POST", asked)
    for one in changes:
        checkout.settle(one.path, None if one.outgoing is None else blob_id(one.outgoing), one.local)
    checkout.state.revision = pushed.revision or checkout.state.revision
    return pushed
