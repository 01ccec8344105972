"""`unwind play fill`: fill many holes, and say of each how, or why not."""

import asyncio
import json
import os
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import NamedTuple

from unwind_model.wording import counted
from unwind_play.filling.by_hand import order_by_hand
from unwind_play.filling.filler import Filler, Order, Outcome
from unwind_play.filling.in_target import InTarget
from unwind_play.filling.log import CONVENTION, DecisionLog
from unwind_play.filling.providers import find_provider
from unwind_play.filling.settings import SettingsError, chosen_settings
from unwind_play.filling.writing import written
from unwind_play.holes import Hole, HoleIndex
from unwind_play.targets import folder
from unwind_play.targets.opening import open_target
from unwind_play.targets.state import read_state
from unwind_server.cli.errors import UsageError
from unwind_server.cli.output import note, print_lines, print_text
from unwind_server.cli.scanning import require_folder
from unwind_server.cli.session import open_project

FORMAT_VERSION = 1


class Choice(NamedTuple):
    """A hole must fit one member of each list that has any."""

    ids: list[str]
    kinds: list[str]
    files: list[Path]


def fill_holes(root: Path, choice: Choice, *, only_conventions: bool, as_json: bool) -> None:
    require_folder(root)
    try:
        outcomes, notes = _fill(
            root, choice, only_conventions, lambda one: None if as_json else print_outcome(one)
        )
    except (folder.TargetError, SettingsError) as error:
        raise UsageError(str(error)) from error
    for one in notes:
        note(one)
    if as_json:
        listed = list(map(outcome_data, outcomes))
        print_text(
            json.dumps({"formatVersion": FORMAT_VERSION, "holes": listed, "notes": notes}, indent=2) + "\n"
        )
    else:
        print_lines([_summary(outcomes)])


def _fill(
    root: Path, choice: Choice, only_conventions: bool, show: Callable[[Outcome], None]
) -> tuple[list[Outcome], list[str]]:
    filler, notes = filler_for(root, only_conventions)
    target = open_target(root) if read_state(root) else None
    project, session = open_project(root)
    texts = session.analysis.texts
    holes = [one for own in HoleIndex().update(texts).values() for one in own.holes]
    holes = [one for one in filter(chooser(holes, choice, root), holes) if not one.is_filled]
    with ExitStack() as stack:
        judge = filler.judge = InTarget(target, project) if target else None
        if judge:
            stack.callback(judge.close)
        orders = [
            judge.order(one, texts[one.marker.path]) if judge else order_by_hand(one, session.catalog)
            for one in holes
        ]
        filler.texts = {one.path: one.text for one in orders}
        # `asyncio.run` spells out its result as it ends, and an outcome leads to the whole analysis.
        outcomes: list[Outcome] = []
        asyncio.run(_carry_out(filler, orders, root, show, outcomes))
    is_any_left = any(one.code is None for one in outcomes)
    return outcomes, [*(judge.notes if judge else ()), *notes * is_any_left]


def filler_for(root: Path, only_conventions: bool) -> tuple[Filler, list[str]]:
    """The list says why it has no model, if one was wanted. It raises SettingsError."""
    filler = Filler(DecisionLog(root.resolve()))
    if not only_conventions:
        try:
            provider = find_provider(root)
            filler.find_provider = lambda: provider
        except SettingsError as error:
            if chosen_settings().names_a_model:
                raise
            return filler, [str(error)]
    return filler, []


def chooser(holes: list[Hole], choice: Choice, root: Path) -> Callable[[Hole], bool]:
    """A choice that fits no hole at all is a mistake, where one that fits only filled holes is not."""
    tests: list[tuple[str, list[str], Callable[[str, Hole], bool]]] = [
        ("the id", choice.ids, lambda name, one: one.id == name or one.id.endswith(f":{name}")),
        ("the kind", choice.kinds, lambda kind, one: one.attributes.get("kind") == kind),
        ("the file", list(map(str, choice.files)), partial(_is_in, root)),
    ]
    for noun, wanted, fits in tests:
        for one in wanted:
            if not any(fits(one, hole) for hole in holes):
                raise UsageError(f"no hole in {root} has {noun} {one!r}")
    return lambda hole: all(any(fits(one, hole) for one in own) for _, own, fits in tests if own)


def _is_in(root: Path, given: str, hole: Hole) -> bool:
    """A file or a folder may be named from the target or from the current folder."""
    file = Path(os.path.realpath(root / hole.marker.path))
    return any(file.is_relative_to(os.path.realpath(one)) for one in (root / given, given))


async def _carry_out(
    filler: Filler, orders: list[Order], root: Path, show: Callable[[Outcome], None], outcomes: list[Outcome]
) -> None:
    """Each fill is written as soon as it has passed, so an interrupted run keeps those."""
    async for outcome in filler.fill(orders):
        outcome = written(root, filler, outcome)
        outcomes.append(outcome)
        show(outcome)


def print_outcome(outcome: Outcome, label: str = "", width: int = len("unfilled  ")) -> None:
    order, label = outcome.order, label or ("filled" if outcome.code else "unfilled")
    if outcome.code:
        print_lines([f"{label:{width}}{order.id}  {order.path}  by {outcome.by}"])
    else:
        reason = (f"    {line}" for line in outcome.reason.split("\n"))
        print_lines([f"{label:{width}}{order.id}  {order.path}", *reason])


def outcome_data(outcome: Outcome) -> dict[str, object]:
    how = {"by": outcome.by} if outcome.code else {"reason": outcome.reason}
    return {"id": outcome.order.id, "file": outcome.order.path, "filled": outcome.code is not None, **how}


def _summary(outcomes: list[Outcome]) -> str:
    if not outcomes:
        return "There is no unfilled hole to fill."
    filled = [one for one in outcomes if one.code]
    conventional = sum(one.by == CONVENTION for one in filled)
    return (
        f"Filled {len(filled)} of {counted(len(outcomes), 'hole')}: "
        f"{conventional} by convention and {len(filled) - conventional} by the model."
    )
