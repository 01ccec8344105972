"""What a target is to become: the design of its Spec, as its kit names things."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from unwind_analysis.saved.reading import Saved
from unwind_play.design.building import design_of
from unwind_play.design.nodes import Design
from unwind_play.design.slicing import Part, portion_of
from unwind_play.kits.loading import Kit, KitError, load_kit
from unwind_play.targets.state import State


class Goal(NamedTuple):
    """`problem` says why the target's own kit is not used."""

    saved: Saved
    design: Design
    kit: Kit | None
    problem: str | None = None
    parts: Sequence[Part] = ()


def goal_of(
    target: Path,
    state: State | None,
    saved: Saved,
    service: str | None = None,
    *,
    may_fetch: bool,
    slices: Sequence[str] = (),
) -> Goal:
    """None of the kit's code runs. It raises DesignError."""
    kit = problem = None
    if state:
        service, slices = service or state.service, slices or state.slices
        try:
            kit = load_kit(state.kit_reference(target), profile=state.kit.profile, may_fetch=may_fetch)
        except KitError as error:
            problem = f"the kit cannot be loaded, so its type map is not used: {error}"
    portion = portion_of(saved.spec, Path(saved.path), slices)
    return Goal(
        saved, design_of(portion.spec, service, kit.reserved if kit else ()), kit, problem, portion.parts
    )
