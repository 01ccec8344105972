"""What a target is to become: the design of its Spec, as its kit names things."""

from pathlib import Path
from typing import NamedTuple

from unwind_analysis.saved.reading import Saved
from unwind_play.design.building import design_of
from unwind_play.design.nodes import Design
from unwind_play.kits.loading import Kit, KitError, load_kit
from unwind_play.targets.state import State


class Goal(NamedTuple):
    """`problem` says why the target's own kit is not used."""

    saved: Saved
    design: Design
    kit: Kit | None
    problem: str | None = None


def goal_of(
    target: Path, state: State | None, saved: Saved, service: str | None = None, *, may_fetch: bool
) -> Goal:
    """None of the kit's code runs. It raises DesignError."""
    kit = problem = None
    if state:
        service = service or state.service
        try:
            kit = load_kit(state.kit_reference(target), profile=state.kit.profile, may_fetch=may_fetch)
        except KitError as error:
            problem = f"the kit cannot be loaded, so its type map is not used: {error}"
    return Goal(saved, design_of(saved.spec, service, kit.reserved if kit else ()), kit, problem)
