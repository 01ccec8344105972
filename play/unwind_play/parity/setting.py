"""Find what a parity run goes by: the scenarios, the Spec and the kit's intended differences."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from unwind_analysis.saved.reading import SAVED_PATHS, SavedError, read_saved_file
from unwind_model.scenarios import Mapping
from unwind_play.design.selecting import DesignError
from unwind_play.design.slicing import portion_of
from unwind_play.kits.loading import KitError, load_kit
from unwind_play.parity.expecting import rebuild_scripts
from unwind_play.parity.mapping import mapping_of_kit
from unwind_play.parity.running import Result
from unwind_play.parity.scope import Scope
from unwind_play.parity.scripts import Script
from unwind_play.scenarios.files import SCENARIO_FOLDER, ScenarioError, Suite, read_suite
from unwind_play.targets.folder import TargetError
from unwind_play.targets.state import read_state


@dataclass(frozen=True)
class Setting:
    """`kit` names the kit whose differences are `of_kit`."""

    suite: Suite
    scope: Scope
    of_kit: Mapping = field(default_factory=Mapping)
    kit: str | None = None

    def scripts(self, *, is_mapped: bool = True) -> list[Script | Result]:
        return list(rebuild_scripts(self.suite, self.scope, self.of_kit if is_mapped else None))


def setting_of(
    target: Path, scenarios: Path | None = None, spec: Path | None = None, service: str | None = None
) -> Setting:
    """What is not given comes from the target's pins, or else from `docs/unwind`. It raises ScenarioError."""
    try:
        state = read_state(target)
        kit = state and load_kit(state.kit_reference(target), profile=state.kit.profile, may_fetch=False)
    except (TargetError, KitError) as error:
        raise ScenarioError(str(error)) from error
    spec = spec or (state.spec_file(target) if state else None)
    scenarios = scenarios or (state.scenario_folder(target) if state else None)
    folder = scenarios or (scenarios_beside(spec) if spec else target / SCENARIO_FOLDER)
    service = service or (state.service if state else None)
    scope = scope_of(spec or spec_beside(folder), service, state.slices if state else ())
    setting = Setting(read_suite(folder), scope)
    return replace(setting, of_kit=mapping_of_kit(kit.errors), kit=kit.name) if kit else setting


def scenarios_beside(spec: Path) -> Path:
    return Path(os.path.normpath(spec.parent / Path(SCENARIO_FOLDER).name))


def spec_beside(scenarios: Path) -> Path | None:
    files = (Path(os.path.normpath(scenarios / ".." / Path(one).name)) for one in SAVED_PATHS)
    return next((one for one in files if one.is_file()), None)


def scope_of(spec: Path | None, service: str | None, slices: Sequence[str] = ()) -> Scope:
    if spec is None:
        return Scope()
    try:
        portion = portion_of(read_saved_file(spec).spec, spec, slices)
        return Scope.of(portion.whole, service, portion.spec if slices else None)
    except SavedError as error:
        raise ScenarioError(str(error)) from error
    except DesignError as error:
        raise ScenarioError(f"{spec}: {error}") from error


def narrowed(suite: Suite, names: list[str]) -> Suite:
    """Keep the scenarios that have, or cover, an id with one of the names in it. It raises ScenarioError."""
    fitting = {
        name: [any(name in one for one in (own.id, *own.covers)) for own, _, _ in suite.entries]
        for name in names
    }
    if unused := [name for name, own in fitting.items() if not any(own)]:
        raise ScenarioError(f"no scenario in {suite.folder} has or covers {unused[0]!r}")
    kept = [
        one for at, one in enumerate(suite.entries) if not names or any(own[at] for own in fitting.values())
    ]
    return replace(suite, entries=kept)
