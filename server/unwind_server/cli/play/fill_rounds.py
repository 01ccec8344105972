"""`unwind play fill --until-verified`: fill in rounds, and print each round's figures."""

import asyncio
import json
import math
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from unwind_model.wording import counted
from unwind_play.filling.in_target import InTarget
from unwind_play.filling.loop.behaviour import Behaviour
from unwind_play.filling.loop.completeness import Completeness
from unwind_play.filling.loop.promises import Promises
from unwind_play.filling.loop.rounds import Ending, Event, Loop, Round
from unwind_play.filling.loop.serving import Rebuild
from unwind_play.filling.loop.trials import LoopError, Source, Trial
from unwind_play.filling.settings import SettingsError, chosen_settings
from unwind_play.fills import FillError
from unwind_play.holes import HoleIndex
from unwind_play.parity.setting import scenarios_beside, setting_of
from unwind_play.scenarios.files import ScenarioError
from unwind_play.suites.plan import has_contracts
from unwind_play.targets.folder import TargetError
from unwind_play.targets.opening import Target, open_target
from unwind_server.cli.errors import UsageError
from unwind_server.cli.output import note, print_lines, print_text
from unwind_server.cli.play.fill import (
    FORMAT_VERSION,
    Choice,
    chooser,
    filler_for,
    outcome_data,
    print_outcome,
)
from unwind_server.cli.scanning import require_folder
from unwind_server.cli.session import open_project

_MOST_LISTED = 10
_ENDINGS: dict[Ending, str] = {
    "no-gain": "two rounds brought no gain",
    "nothing-to-refill": "what is left reaches no hole that may be filled again",
    "no-model": "there is no model to ask",
}


class Aims(NamedTuple):
    """The targets in percent, and how scenarios are run."""

    completeness: int
    parity: int
    contracts: int
    scenarios: Path | None
    base_url: str | None
    is_sandbox: bool
    database: str | None
    seconds: float


def fill_until_verified(
    root: Path, choice: Choice, aims: Aims, *, only_conventions: bool, as_json: bool
) -> int:
    require_folder(root)
    if not 0 < aims.seconds < math.inf:
        raise UsageError("--timeout should be a number of seconds above 0")
    run = _Run(as_json)
    try:
        run.carry_out(open_target(root), choice, aims, only_conventions)
    except (LoopError, FillError, TargetError, ScenarioError, SettingsError) as error:
        cause, *output = str(error).split("\n")
        for line in output:
            note(line)
        raise UsageError(cause) from error
    for one in run.notes:
        note(one)
    if as_json:
        print_text(json.dumps(run.to_data(), indent=2) + "\n")
    else:
        print_lines(run.summary())
    return int(run.ending != "verified")


@dataclass
class _Run:
    is_quiet: bool
    ending: Ending | None = None
    targets: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    rounds: list[dict[str, Any]] = field(default_factory=list)
    # What still fails, with its source's name and the holes in it that a person wrote.
    failing: list[tuple[str, Trial, list[str]]] = field(default_factory=list)

    def carry_out(self, target: Target, choice: Choice, aims: Aims, only_conventions: bool) -> None:
        root = target.folder
        filler, why_no_model = filler_for(root, only_conventions)
        withheld = tuple(filter(None, [chosen_settings().fill_key_variable]))
        rebuild = Rebuild(target, aims.base_url, aims.database, withheld)
        promises = _promises(rebuild, aims) if aims.contracts and has_contracts(target.design) else None
        if promises and aims.parity and _lacks_scenarios(target, aims):
            self.notes.append("there are no scenarios, so parity is not measured")
            aims = aims._replace(parity=0)
        behaviour = _behaviour(rebuild, aims) if aims.parity else None
        self.targets = {"completeness": aims.completeness, "parity": aims.parity}
        self.targets |= {"contracts": aims.contracts} if has_contracts(target.design) else {}
        project, session = open_project(root)
        files = HoleIndex().update(session.analysis.texts)
        is_chosen = chooser([one for own in files.values() for one in own.holes], choice, root)
        with closing(InTarget(target, project)) as judge:
            filler.judge = judge
            every: list[Source | None] = [Completeness(target.design, judge), behaviour, promises]
            loop = Loop(
                target, filler, judge, list(filter(None, every)), self.targets, list(files), is_chosen
            )
            asyncio.run(self._follow(loop))
        self.notes += [*judge.notes, *why_no_model * (self.ending == "no-model")]
        if behaviour and (unrun := behaviour.unrun):
            first = f"{unrun[0].entry.scenario.id}: {unrun[0].reason}"
            self.notes.append(f"{counted(len(unrun), 'scenario')} did not run, such as {first}")

    def to_data(self) -> dict[str, Any]:
        failing = [
            {
                "source": name,
                "id": one.id,
                "counterexample": one.counterexample or None,
                "writtenByHand": kept,
            }
            for name, one, kept in self.failing
        ]
        return {
            "formatVersion": FORMAT_VERSION,
            "ending": self.ending,
            "targets": self.targets,
            "rounds": self.rounds,
            "failing": failing,
            "notes": self.notes,
        }

    def summary(self) -> Iterator[str]:
        assert self.ending
        rounds = counted(len(self.rounds), "round")
        if self.ending == "verified":
            yield f"Reached the targets in {rounds}."
            return
        told = [(one, kept) for _, one, kept in self.failing if one.counterexample]
        for trial, kept in told[:_MOST_LISTED]:
            heading, *lines = trial.counterexample.split("\n")
            lines += (f"It fails in {one}, which a person wrote, so that is left as it is." for one in kept)
            yield from [heading, *(f"    {one}" for one in lines)]
        yield from [f"and {len(told) - _MOST_LISTED} more, which --json lists"] * (len(told) > _MOST_LISTED)
        yield f"Stopped below the targets after {rounds}, since {_ENDINGS[self.ending]}."

    async def _follow(self, loop: Loop) -> None:
        events: list[Event] = []
        async for one in loop.run():
            if isinstance(one, Round):
                self._end(one, events, loop)
                events = []
                continue
            events.append(one)
            if not self.is_quiet:
                print_outcome(one.outcome, one.change.replace("-", " "), width=len("taken back  "))

    def _end(self, ended: Round, events: list[Event], loop: Loop) -> None:
        scores = ended.standing.scores
        figures = {
            name: {"must": one.total, "passed": one.passed, "percent": one.percent}
            for name, one in scores.items()
        }
        holes = [{"change": one.change, **outcome_data(one.outcome)} for one in events]
        self.rounds.append({"round": ended.number, **figures, "holes": holes})
        self.ending = ended.ending
        self.failing = [
            (name, one, loop.kept_for_people(one))
            for name, score in scores.items()
            for one in score.trials
            if not one.is_passed
        ]
        if not self.is_quiet:
            said = (f"{name} {one.passed} of {one.total} ({one.percent}%)" for name, one in scores.items())
            print_lines([f"Round {ended.number}: {', '.join(said)}."])


def _promises(rebuild: Rebuild, aims: Aims) -> Promises:
    if not aims.is_sandbox:
        raise UsageError("the contracts' tests write, so give --sandbox; --contracts 0 does without them")
    return Promises(rebuild)


def _lacks_scenarios(target: Target, aims: Aims) -> bool:
    """A folder that was asked for and is missing is a mistake."""
    if aims.scenarios or target.state.scenario_folder(target.folder):
        return False
    return not scenarios_beside(target.state.spec_file(target.folder)).exists()


def _behaviour(rebuild: Rebuild, aims: Aims) -> Behaviour:
    try:
        setting = setting_of(rebuild.target.folder, aims.scenarios)
        return Behaviour(rebuild, setting, is_sandbox=aims.is_sandbox, seconds=aims.seconds)
    except ScenarioError as error:
        raise UsageError(f"{error}; --parity 0 does without scenarios") from error
