"""Carry out a plan, in an order that loses nothing wherever it stops."""

from pathlib import Path

from unwind_play.targets import fingerprints, folder
from unwind_play.targets.folder import TargetError
from unwind_play.targets.planning import Change, Plan
from unwind_play.targets.state import (
    ASIDE_PATH,
    COPIES_FOLDER,
    HOLES_PATH,
    MAP_PATH,
    STATE_PATH,
    STORED_PATHS,
    HoleList,
    SetAside,
    SourceMap,
    Work,
    stored_bytes,
)


def apply(target: Path, plan: Plan) -> None:
    for path in (*STORED_PATHS, *(one.path for one in plan.changes)):
        folder.sweep(target, path)
    changes = [one for one in plan.changes if one.before != one.after]
    if changes or plan.set_aside:
        _store_aside(target, plan.interim_aside)
        folder.write(target, STATE_PATH, stored_bytes(plan.interim))
    for change in changes:
        if change.destroys:
            folder.write(target, copy_of(change), change.before)
        if folder.read(target, change.path) != change.before:
            raise TargetError(f"{target / change.path} changed during this run; run it again")
        folder.write(target, change.path, change.after)
    folder.write(target, MAP_PATH, stored_bytes(SourceMap(nodes=plan.state.map)))
    folder.write(target, HOLES_PATH, stored_bytes(HoleList(holes=[one for one, _ in plan.holes])))
    _store_aside(target, plan.aside)
    folder.write(target, STATE_PATH, stored_bytes(plan.state))


def copy_of(change: Change) -> str:
    """Its name ends so that no tool takes it for code, and no other content has that name."""
    return f"{COPIES_FOLDER}/{change.path}.{fingerprints.digest([repr(change.before)])}.bak"


def _store_aside(target: Path, bodies: list[Work]) -> None:
    folder.write(target, ASIDE_PATH, stored_bytes(SetAside(bodies=bodies)) if bodies else None)
