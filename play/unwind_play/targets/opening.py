"""Open a target with the kit and the Spec that it has pinned."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from unwind_analysis.saved.reading import SavedError, read_saved_file
from unwind_play.design.building import design_of
from unwind_play.design.nodes import Design
from unwind_play.design.selecting import DesignError
from unwind_play.design.slicing import Portion, portion_of
from unwind_play.kits.loading import Kit, KitError, load_kit
from unwind_play.targets.folder import TargetError
from unwind_play.targets.state import State, required_state


@dataclass(frozen=True)
class Target:
    folder: Path
    state: State
    kit: Kit
    design: Design


def open_target(target: Path) -> Target:
    """It fetches no kit. It raises TargetError, also for the Spec and the kit."""
    state = required_state(target)
    kit = kit_at(state.kit_reference(target), state.kit.profile, may_fetch=False)
    spec = state.spec_file(target)
    return Target(target, state, kit, design_at(spec, portion_at(spec, state.slices), state.service, kit))


def line_length(kit: Kit) -> int | None:
    """Return where the kit's formatter breaks an import, for `add_imports`."""
    return kit.stack.line_length(kit) if kit.stack else None


def kit_at(reference: str, profile: str | None, *, may_fetch: bool = True) -> Kit:
    try:
        return load_kit(reference, profile=profile, may_fetch=may_fetch)
    except KitError as error:
        raise TargetError(str(error)) from error


def portion_at(spec: Path, slices: Sequence[str]) -> Portion:
    with blaming(spec):
        return portion_of(read_saved_file(spec).spec, spec, slices)


def design_at(spec: Path, portion: Portion, service: str | None, kit: Kit) -> Design:
    with blaming(spec):
        return design_of(portion.spec, service, kit.reserved)


@contextmanager
def blaming(spec: Path) -> Iterator[None]:
    try:
        yield
    except SavedError as error:
        raise TargetError(str(error)) from error
    except DesignError as error:
        raise TargetError(f"{spec}: {error}") from error
