"""`unwind play generate` and `unwind play eject`."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from unwind_model.wording import counted
from unwind_play.targets.applying import copy_of
from unwind_play.targets.ejecting import eject
from unwind_play.targets.folder import TargetError
from unwind_play.targets.generating import Request, WorkInTheWayError, generate
from unwind_play.targets.planning import Action, Plan, Standing
from unwind_play.targets.state import ASIDE_PATH, COPIES_FOLDER, HOLES_PATH, STATE_PATH
from unwind_server.cli.errors import UsageError
from unwind_server.cli.output import note, print_lines
from unwind_server.cli.play.contracts import hold_to_contracts
from unwind_server.cli.play.gaps import warn_of_gaps

_MIGRATION = re.compile(r"(.*/)?(migrations?|migrate|alembic|drizzle)/(.*/)?V?\d[^/]*(?<!\.json)")
_DONE: dict[Action, str] = {"create": "created", "update": "updated", "remove": "removed"}
_STANDINGS: dict[Standing, str] = {
    "convention": "filled by convention",
    "kept": "kept",
    "returned": "returned",
    "open": "open",
}


def run_generate(request: Request, *, allows_refuted: bool) -> None:
    try:
        hold_to_contracts(request, allows_refuted=allows_refuted)
        plan = generate(request)
    except TargetError as error:
        for change in error.plan.changes if isinstance(error, WorkInTheWayError) else ():
            if change.destroys:
                note(f"{request.target / change.path} {change.edit}")
        raise UsageError(str(error)) from error
    warn_of_gaps(plan, request.target)
    listed = _planned(plan) if request.only_plans else _done(plan)
    print_lines([*listed, *_remarks(plan, request), *_summary(plan, request)])
    if "operations" in plan.omitted:
        note(
            "this Spec has no operations or handlers' steps, since its project is large; "
            "make it again with `unwind spec -o FILE` or `unwind spec --operations`"
        )


def own_folder() -> Path:
    """A first run must name its target, or it could write into the legacy project."""
    if not os.path.exists(STATE_PATH):
        raise UsageError(f"this folder has no {STATE_PATH}, so give --spec, --kit and --target")
    return Path()


def run_eject(target: Path) -> None:
    try:
        ejection = eject(target)
    except TargetError as error:
        raise UsageError(str(error)) from error
    markers = f"{counted(ejection.holes, 'hole')} from {counted(len(ejection.files), 'file')}"
    print_lines(
        [
            *(f"{path} still has the placeholder of {identity}" for path, identity in ejection.unfilled),
            *(
                f"{one} is yours, and stays."
                for one in (ASIDE_PATH, COPIES_FOLDER)
                if (target / one).exists()
            ),
            f"Removed the generator's state, and the markers of {markers}. The ids stay.",
        ]
    )


def _planned(plan: Plan) -> Iterator[str]:
    yield "Files"
    for change in plan.changes:
        yield f"  {change.action if change.action in _DONE else 'keep':<6}  {change.path}"
    yield from ("", "Map")
    yield from (f"  {node} -> {', '.join(files)}" for node, files in plan.state.map.items())
    yield from ("", "Holes")
    for hole, standing in plan.holes:
        reason = f": {hole.reason}" if standing == "open" and hole.reason else ""
        yield f"  {standing:<10}  {hole.id} in {hole.file}{reason}"
    yield ""


def _done(plan: Plan) -> Iterator[str]:
    return (f"{_DONE[one.action]}  {one.path}" for one in plan.changes if one.action in _DONE)


def _remarks(plan: Plan, request: Request) -> Iterator[str]:
    for change in plan.changes:
        if change.action == "left":
            yield f"{change.path} {change.edit}. It needs no change, so it stays as it is."
        elif change.action == "released":
            yield f"{change.path} {change.edit}, and is no longer generated. It stays, for you to remove."
        elif change.destroys and request.force:
            yield f"{change.path} {change.edit}. Its copy is {copy_of(change)}."
        elif change.destroys:
            yield f"{change.path} {change.edit}, so this run needs --force."
        if change.action in ("update", "remove") and _MIGRATION.fullmatch(change.path):
            yield (
                f"The first migration, {change.path}, changes. A database that has run it will not see that: "
                "make the database anew, or write a migration for the difference."
            )
    for work in plan.set_aside:
        cause = "its hole has another body" if work.reason == "displaced" else "its hole is gone"
        yield f"The body of {work.id} from {work.file} is set aside in {ASIDE_PATH}: {cause}."
    yield from (
        f"The body of {hole.id} returns to {hole.file}." for hole, how in plan.holes if how == "returned"
    )
    if earlier := len(plan.aside) - len(plan.set_aside):
        yield f"{ASIDE_PATH} still has the bod{'y' if earlier == 1 else 'ies'} of {counted(earlier, 'hole')}."


def _summary(plan: Plan, request: Request) -> Iterator[str]:
    actions, standings = Counter(one.action for one in plan.changes), Counter(how for _, how in plan.holes)
    files = ", ".join(
        f"{actions[one]} {f'to {one}' if request.only_plans else done}"
        for one, done in _DONE.items()
        if actions[one]
    )
    holes = ", ".join(f"{standings[one]} {words}" for one, words in _STANDINGS.items() if standings[one])
    kit = f"{plan.state.kit.name}@{plan.state.kit.version}"
    yield f"{counted(len(plan.state.files), 'file')} from {kit}: {files or 'none changed'}."
    yield f"{counted(len(plan.holes), 'hole')}: {holes}." if holes else "No holes."
    if request.only_plans:
        yield "Nothing was written."
    elif standings["open"]:
        yield f"{HOLES_PATH} lists them, and `unwind play fill` fills them."
