"""Generate a service into a target, or bring one up to date."""

from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from unwind_play.design.scenarios import ScenarioTest
from unwind_play.kits.loading import Kit, KitError
from unwind_play.kits.rendering import render
from unwind_play.parity.native import scenario_tests
from unwind_play.parity.setting import scenarios_beside, scope_of
from unwind_play.scenarios.files import ScenarioError
from unwind_play.targets import folder
from unwind_play.targets.applying import apply
from unwind_play.targets.drafting import drafts_of
from unwind_play.targets.folder import TargetError
from unwind_play.targets.opening import blaming, design_at, kit_at, line_length, portion_at
from unwind_play.targets.planning import Manner, Plan, plan_for
from unwind_play.targets.state import STATE_PATH, Pin, State, read_state, seen_from

_NO_PROFILE = "default"


@dataclass(frozen=True)
class Request:
    """What is left out is what the target has pinned."""

    target: Path
    spec: Path | None = None
    kit: str | None = None
    service: str | None = None
    profile: str | None = None
    blueprint: str | None = None
    only_plans: bool = False
    force: bool = False
    fills: bool = True
    repins: bool = False
    scenarios: Path | None = None
    slices: tuple[str, ...] = ()


class WorkInTheWayError(TargetError):
    """The run wrote nothing, since the plan's changes that `destroy` need `force`."""

    def __init__(self, plan: Plan) -> None:
        super().__init__("nothing was written. --force replaces such files, and keeps a copy of each")
        self.plan = plan


def generate(request: Request) -> Plan:
    """It raises TargetError."""
    target = request.target
    if not target.exists():
        # Nothing is made for a run that cannot succeed.
        plan = _plan(request)
        if request.only_plans:
            return plan
        folder.make(target)
        with folder.locked(target):
            if next(target.iterdir(), None) is None:
                apply(target, plan)
                return plan
    if not target.is_dir():
        raise TargetError(f"{target} is not a folder")
    with nullcontext() if request.only_plans else folder.locked(target):
        plan = _plan(request)
        if not request.only_plans:
            if not request.force and any(one.destroys for one in plan.changes):
                raise WorkInTheWayError(plan)
            apply(target, plan)
        return plan


def _plan(request: Request) -> Plan:
    target = request.target
    old = read_state(target)
    spec = request.spec or (old.spec_file(target) if old else None)
    reference = request.kit or (old.kit_reference(target) if old else None)
    if spec is None or reference is None:
        raise TargetError(f"{target} has no {STATE_PATH} yet, so give both --spec and --kit")
    kit = kit_at(reference, None)
    same = old.kit if old and old.kit.name == kit.name else None
    profile = request.profile or (same.profile if same else None)
    if profile and (profile != _NO_PROFILE or profile in kit.profile_names):
        kit = kit_at(kit.reference, profile)
    pin = Pin(
        reference=seen_from(target, kit.folder) if kit.folder else kit.reference,
        name=kit.name,
        version=kit.version,
        profile=kit.profile_name,
        blueprint=request.blueprint or (same.blueprint if same else None),
    )
    service = request.service or (old.service if old else None)
    slices = sorted(set(request.slices)) or (old.slices if old else [])
    portion = portion_at(spec, slices)
    design = design_at(spec, portion, service, kit)
    with blaming(spec):
        blueprint = pin.blueprint or portion.blueprint
    service = service or next((one.name for one in design.spec.services), None)
    scenarios = request.scenarios or (old.scenario_folder(target) if old else None)
    way = seen_from(target, scenarios) if scenarios else None
    pinned = State(kit=pin, spec=seen_from(target, spec), scenarios=way, service=service, slices=slices)
    if old and not request.repins:
        _hold_to_pin(target, old, pinned)
    try:
        files = render(kit, design, blueprint, _scenario_tests(scenarios, spec, pinned, kit))
    except KitError as error:
        raise TargetError(str(error)) from error
    manner = Manner(request.force, request.fills, line_length(kit))
    return plan_for(target, drafts_of(files, kit, design), design, old, pinned, manner)


def _scenario_tests(named: Path | None, spec: Path, state: State, kit: Kit) -> list[ScenarioTest]:
    if named and not named.is_dir():
        raise TargetError(f"{named} is not a folder; give --scenarios the one that has the scenarios")
    place = named or scenarios_beside(spec)
    try:
        return (
            scenario_tests(place, scope_of(spec, state.service, state.slices), kit) if place.is_dir() else []
        )
    except ScenarioError as error:
        raise TargetError(f"{error}; correct it, or give --scenarios another folder") from error


def _hold_to_pin(target: Path, old: State, new: State) -> None:
    kits = [f"the kit {one.kit.name}@{one.kit.version}" for one in (old, new)]
    # A git kit's reference ends in its commit.
    if kits[0] == kits[1] and all("#" in one.kit.reference for one in (old, new)):
        kits = [f"the kit {one.kit.reference}" for one in (old, new)]
    services = [f"the service {one.service}" for one in (old, new)] if old.service else ["", ""]
    # A target may take on more slices, as the rebuild grows.
    is_growing = old.slices and set(old.slices) <= set(new.slices)
    slices = [f"the slices {', '.join(one.slices)}" if one.slices else "the whole Spec" for one in (old, new)]
    for was, now in (kits, services, ["", ""] if is_growing else slices):
        if was != now:
            raise TargetError(f"{target / STATE_PATH} pins {was}, not {now}; to change that, add --repin")
