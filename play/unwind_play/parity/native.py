"""Give a kit the scripts that a parity run would play, so that it can write them as tests."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from unwind_model.scenarios import Http
from unwind_play.design.names import Namespace, SpecText
from unwind_play.design.nodes import spec_value
from unwind_play.design.scenarios import GivenRow, ScenarioStep, ScenarioTest
from unwind_play.kits.kit import Kit
from unwind_play.parity.mapping import mapping_of_kit
from unwind_play.parity.running import Result
from unwind_play.parity.scope import Scope
from unwind_play.parity.scripts import Call, Script
from unwind_play.parity.setting import Setting
from unwind_play.parity.withholding import without_credentials
from unwind_play.scenarios.files import read_suite
from unwind_play.scenarios.places import place_of

# Even an empty one counts.
_BODIES = ("json", "text")


def scenario_tests(folder: Path, scope: Scope, kit: Kit) -> list[ScenarioTest]:
    """They are in the order in which they must run. It raises ScenarioError."""
    scripts = Setting(read_suite(folder), scope, mapping_of_kit(kit.errors)).scripts()
    names = Namespace("scenario")
    return [_test(one, names) for one in without_credentials(scripts)]


def _test(script: Script | Result, names: Namespace) -> ScenarioTest:
    scenario = script.entry.scenario
    test = ScenarioTest(
        SpecText(scenario.id),
        names.add(scenario.id.removeprefix("scenario:")),
        spec_value(scenario.description),
        tuple(map(SpecText, scenario.covers)),
    )
    if isinstance(script, Result):
        return replace(test, skipped=SpecText(f"{script.verdict.replace('-', ' ')}: {script.reason}"))
    sources = (one for call in script.calls for one in call.capture.values())
    if source := next((one for one in sources if one.startswith(("field.", "location."))), None):
        return replace(test, skipped=SpecText(f"only `unwind play parity` captures {source}"))
    return replace(
        test,
        covers=tuple(map(SpecText, script.covers)),
        environment=tuple(map(SpecText, script.environment)),
        rows=tuple(GivenRow(*spec_value(one)) for one in script.rows),
        steps=tuple(map(_step, script.calls)),
    )


def _step(call: Call) -> ScenarioStep:
    expected = [
        {key: part for key, part in one.to_data().items() if part or key in _BODIES} for one in call.expected
    ]
    return ScenarioStep(
        SpecText(call.title if call.step is None else f"step {call.step + 1}, {call.title}"),
        SpecText(call.identity),
        spec_value(call.request and _request(call.request)),
        spec_value(list(filter(None, expected))),
        spec_value({name: _way_to(source) for name, source in call.capture.items()}),
    )


def _request(request: Http) -> dict[str, Any]:
    """Defaults are written out, so that no kit needs to know them."""
    whole = request.model_dump(mode="json", by_alias=True)
    given = [key for key in request.to_data() if whole[key] or key in (*_BODIES, "bearer")]
    return {key: whole[key] for key in ("method", "path", *given)}


def _way_to(source: str) -> list[str | int]:
    kind, _, name = source.partition(".")
    if kind in ("header", "cookie"):
        return [f"{kind}s", name.lower() if kind == "header" else name]
    return ["text"] if source == "text" else ["json", *place_of(source)]
