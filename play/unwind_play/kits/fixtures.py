"""Hold a kit's recipes against its golden fixtures."""

import difflib
import re
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from unwind_analysis.saved.reading import SavedError, read_saved
from unwind_analysis.text import Text
from unwind_model.kit import Case
from unwind_play.design.building import design_of
from unwind_play.design.scenarios import ScenarioTest
from unwind_play.design.selecting import DesignError
from unwind_play.kits.errors import KitError
from unwind_play.kits.kit import Kit
from unwind_play.kits.loading import load_kit
from unwind_play.kits.rendering import render_recipes
from unwind_play.parity.native import scenario_tests
from unwind_play.parity.scope import Scope
from unwind_play.scenarios.files import ScenarioError
from unwind_play.targets import folder

_SPEC = re.compile(r"fixtures/([^/]+)/spec\.(yaml|json)")
_GOLDEN = ".golden"

Files = Mapping[str, str]


@dataclass(frozen=True)
class Outcome:
    """One recipe in one fixture. With no `expected`, only its two runs are compared."""

    case: str
    recipe: str
    first: Files
    second: Files
    expected: Files | None

    @property
    def is_stable(self) -> bool:
        return self.first == self.second

    @property
    def has_passed(self) -> bool:
        return self.is_stable and self.expected in (None, self.first)

    def differences(self) -> Iterator[str]:
        old, new = (self.expected or {}, self.first) if self.is_stable else (self.first, self.second)
        labels = ("expected", "generated") if self.is_stable else ("first run", "second run")
        for path in sorted(one for one in {*old, *new} if old.get(one) != new.get(one)):
            sides = list(zip(labels, (old, new), strict=True))
            yield from (
                f"{sign} {label}: {path if path in files else 'no file'}"
                for sign, (label, files) in zip(("---", "+++"), sides, strict=True)
            )
            before, after = (files[path].split("\n") if path in files else [] for _, files in sides)
            yield from list(difflib.unified_diff(before, after, lineterm=""))[2:]


def run_fixtures(kit: Kit) -> list[Outcome]:
    """A recipe of the kit's own that no fixture expects anything of fails in the first that it writes for."""
    own = kit.sources[0]
    specs = {found[1]: found[0] for found in map(_SPEC.fullmatch, sorted(own.files)) if found}
    if not specs:
        raise KitError(f"{own.place}: it has no fixture; put a small Spec in fixtures/NAME/spec.yaml")
    outcomes = [one for case, spec in specs.items() for one in _run(kit, case, spec)]
    uncovered = {path.split("/")[1] for path in own.files if path.startswith("recipes/")}
    uncovered -= {one.recipe for one in outcomes if one.expected is not None}
    for position, outcome in enumerate(outcomes):
        if outcome.recipe in uncovered and outcome.first:
            uncovered.remove(outcome.recipe)
            outcomes[position] = replace(outcome, expected={})
    return outcomes


def update_fixture(kit_folder: Path, outcome: Outcome) -> None:
    """Make what the recipe gave the expected files."""
    for path in sorted({*outcome.first, *(outcome.expected or ())}, key=lambda one: one in outcome.first):
        text = outcome.first.get(path)
        golden = f"fixtures/{outcome.case}/expected/{outcome.recipe}/{path}{_GOLDEN}"
        try:
            folder.write(kit_folder, golden, None if text is None else text.encode())
        except folder.TargetError as error:
            raise KitError(str(error)) from error


def _run(kit: Kit, case: str, spec_path: str) -> Iterator[Outcome]:
    own, settings = kit.sources[0], f"fixtures/{case}/case.yaml"
    how = own.read(settings, Case) if settings in own.files else Case()
    try:
        built = load_kit(kit.reference, profile=how.profile) if how.profile else kit
        spec = read_saved(own.name_of(spec_path), Text.of(own.text(spec_path))).spec
        scenarios = _scenarios(built, case, Scope.of(spec, how.service))
        first, second = (
            render_recipes(built, design_of(spec, how.service, built.reserved), how.blueprint, scenarios)
            for _ in range(2)
        )
    except SavedError as error:
        raise KitError(str(error)) from error
    except DesignError as error:
        raise KitError(f"{own.name_of(spec_path)}: {error}") from error
    except KitError as error:
        raise KitError(f"{error} (in the fixture {case})") from error
    expected: dict[str, dict[str, str]] = {}
    for path in own.files:
        if found := re.fullmatch(rf"fixtures/{re.escape(case)}/expected/([^/]+)/(.+)", path):
            if not path.endswith(_GOLDEN):
                raise KitError(f"{own.name_of(path)}: an expected file's name ends in {_GOLDEN}")
            expected.setdefault(found[1], {})[found[2].removesuffix(_GOLDEN)] = own.text(path)
    for recipe in dict.fromkeys((*first, *expected)):
        yield Outcome(case, recipe, first.get(recipe, {}), second.get(recipe, {}), expected.get(recipe))


def _scenarios(kit: Kit, case: str, scope: Scope) -> list[ScenarioTest]:
    """Scenarios are read from a folder, and a git kit has none."""
    own, start = kit.sources[0], f"fixtures/{case}/scenarios/"
    with tempfile.TemporaryDirectory() as scratch:
        try:
            for path in (one for one in own.files if one.startswith(start)):
                folder.write(Path(scratch), path, own.files[path])
            return scenario_tests(Path(scratch, start), scope, kit)
        except (ScenarioError, folder.TargetError) as error:
            raise KitError(str(error).replace(scratch, own.place)) from error
