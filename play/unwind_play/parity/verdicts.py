"""Each scenario's last verdict, for editors. They are in the user's state folder, and never in a project."""

import hashlib
import json
import os
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from unwind_analysis.analysis import Analysis
from unwind_analysis.project import Project
from unwind_analysis.workspace.writing import write_whole
from unwind_model.scenarios import Scenario
from unwind_play.holes import HoleIndex
from unwind_play.kits.homes import state_home
from unwind_play.parity.goldens import golden_file
from unwind_play.parity.handlers import Handlers, digest_of
from unwind_play.parity.report import account_of
from unwind_play.parity.running import Result, Verdict
from unwind_play.scenario_homes import homes_in, may_be_home
from unwind_play.scenarios.checking import Checker, stamp_of
from unwind_play.scenarios.files import ScenarioError, Suite, read_text

# Those of scenarios that are gone would else stay for ever.
_MOST_KEPT = 20_000


class _Data(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True, frozen=True)


class Last(_Data):
    """`digest` and `handlers` are of what was run. `step` and `endpoint` are where it first differed."""

    verdict: Verdict
    address: str
    digest: str
    handlers: dict[str, str] = {}
    account: list[str] = []
    step: int | None = None
    endpoint: str | None = None

    def is_current(self, scenario: Scenario, handlers: Handlers) -> bool:
        return self.digest == _digest(scenario, handlers.checked.suite) and all(
            handlers.fingerprint(endpoint) == one for endpoint, one in self.handlers.items()
        )


class _Stored(_Data):
    format_version: Literal[1]
    project: str
    scenarios: dict[str, Last]


def verdicts_file(project: Path) -> Path:
    name = hashlib.sha256(os.fsencode(os.path.normcase(os.path.realpath(project)))).hexdigest()
    return state_home() / "verdicts" / f"{name[:32]}.json"


def read_verdicts(project: Path) -> dict[str, Last]:
    """A file that cannot be read has none, as another run gives them again."""
    file = verdicts_file(project)
    return _read(file, stamp_of(file))


def store_verdicts(results: Iterable[Result], suite: Suite, handlers: Handlers, address: str) -> None:
    """Those of other scenarios stay. It raises ScenarioError."""
    project = handlers.checked.home.folder
    new = {one.entry.scenario.id: _last_of(one, suite, handlers, address) for one in results}
    kept = [*(pair for pair in read_verdicts(project).items() if pair[0] not in new), *new.items()]
    scenarios = {key: one.model_dump(by_alias=True, exclude_defaults=True) for key, one in kept[-_MOST_KEPT:]}
    file = verdicts_file(project)
    with suppress(OSError):
        # A difference quotes the service's data.
        file.parent.mkdir(0o700, parents=True, exist_ok=True)
    try:
        write_whole(file, json.dumps({"formatVersion": 1, "project": str(project), "scenarios": scenarios}))
    except ValueError as error:
        raise ScenarioError(f"the verdicts were not kept for the editor: {file} {error}") from error


def store_for_editors(
    project: Path, results: list[Result], suite: Suite, address: str, analysis: Analysis | None = None
) -> None:
    """Only a folder in which an editor would find scenarios is scanned. It raises ScenarioError."""
    if not may_be_home(project):
        return
    scan = analysis or Project(project).analyse()
    for home in (one for one in homes_in(scan) if not one.prefix):
        handlers = Handlers(scan, HoleIndex().update(scan.texts), Checker(home).check(scan))
        store_verdicts(results, suite, handlers, address)


def _last_of(result: Result, suite: Suite, handlers: Handlers, address: str) -> Last:
    scenario = result.entry.scenario
    turn = next((one for one in result.turns if one.differences), result.turns[-1] if result.turns else None)
    call = turn.call if turn and result.verdict == "failed" else None
    endpoint = (call.endpoint or handlers.endpoint_of(call.request, scenario)) if call else None
    reached = [*handlers.reached_by(scenario), *filter(None, [endpoint])]
    return Last(
        verdict=result.verdict,
        address=address,
        digest=_digest(scenario, suite),
        handlers={one: handlers.fingerprint(one) for one in reached},
        account=list(account_of(result)),
        step=call.step if call else None,
        endpoint=endpoint,
    )


def _digest(scenario: Scenario, suite: Suite) -> str:
    """A verdict also rests on parity.yaml and on the golden."""
    written = scenario.model_dump(exclude_unset=True, exclude={"description", "origin", "source"})
    data = json.dumps([written, suite.settings.model_dump(exclude_unset=True)], default=str)
    file = golden_file(suite, scenario.id) if scenario.record else None
    return digest_of(data.encode(), _golden_digest(file, suite.folder, stamp_of(file)) if file else b"")


@lru_cache(maxsize=_MOST_KEPT)
def _golden_digest(file: Path, folder: Path, stamp: object) -> bytes:
    with suppress(ScenarioError):
        return digest_of(read_text(file, folder).data).encode()
    return b""


@lru_cache(maxsize=8)
def _read(file: Path, stamp: object) -> dict[str, Last]:
    with suppress(OSError, ValueError, RecursionError):
        return _Stored.model_validate(json.loads(file.read_bytes())).scenarios
    return {}
