"""Store what the legacy service answered, in one file for each scenario."""

import json
from pathlib import Path

from unwind_analysis.saved.finding import is_inside
from unwind_analysis.workspace.writing import write_whole
from unwind_model.scenarios import Golden, GoldenStep
from unwind_play.parity.recording import record
from unwind_play.parity.running import Result, Turn
from unwind_play.scenarios.files import GOLDEN_FOLDER, ScenarioError, Suite, parse_file, read_text
from unwind_play.scenarios.writing import slug_of


def golden_file(suite: Suite, identity: str) -> Path:
    return suite.folder / GOLDEN_FOLDER / f"{slug_of(identity, is_unique=True)}.json"


def read_golden(suite: Suite, identity: str) -> Golden | None:
    """It raises ScenarioError."""
    file = golden_file(suite, identity)
    return parse_file(Golden, str(file), read_text(file, suite.folder)) if file.exists() else None


def golden_of(result: Result, headers: list[str]) -> Golden:
    assert result.script
    steps = [
        GoldenStep.model_validate(
            {"request": result.secrets.hidden(turn.call.title), "then": then.to_data()}
            | ({"contradicts": True} if turn.differences else {})
        )
        for turn, then in record(result, headers)
    ]
    return Golden.model_validate(
        {
            "formatVersion": 1,
            "scenario": result.entry.scenario.id,
            "digest": result.script.digest,
            "complete": len(result.turns) == len(result.script.calls) and not is_stopped(result.turns[-1]),
            "steps": steps,
        }
    )


def is_stopped(turn: Turn) -> bool:
    return turn.is_refused or any(one.remark.startswith("to be captured") for one in turn.differences)


def write_golden(suite: Suite, golden: Golden) -> bool:
    """Say whether the file has changed. It raises ScenarioError."""
    file = golden_file(suite, golden.scenario)
    if not is_inside(file, suite.folder):
        raise ScenarioError(f"{file} leads out of {suite.folder}")
    text = json.dumps(golden.to_data(), indent=2) + "\n"
    if file.is_file() and file.read_bytes().replace(b"\r\n", b"\n") == text.encode():
        return False
    try:
        write_whole(file, text)
    except ValueError as error:
        raise ScenarioError(f"{file} {error}") from error
    return True
