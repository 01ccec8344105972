"""Run the rounds: fill, try, and put what fails to the holes that it reaches."""

from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from unwind_analysis.text import Text, apply_edits
from unwind_play.filling.answers import bindings_used_by
from unwind_play.filling.filler import Filler, Order, Outcome
from unwind_play.filling.in_target import InTarget
from unwind_play.filling.log import Attempt
from unwind_play.filling.loop.authors import Author, author_of, suspects_of
from unwind_play.filling.loop.sifting import Refill, Setback, sift
from unwind_play.filling.loop.trials import LoopError, Source, Standing, Trial
from unwind_play.filling.prompts import Part
from unwind_play.filling.writing import text_on_disk, written
from unwind_play.fills import FillError
from unwind_play.holes import Hole, find_holes
from unwind_play.imports import bindings_in, bindings_of
from unwind_play.imports.dialect import Binding
from unwind_play.targets.opening import Target

_MOST_IDLE_ROUNDS = 2
_MOST_COUNTEREXAMPLES = 5

Ending = Literal["verified", "no-gain", "nothing-to-refill", "no-model"]
Change = Literal["filled", "unfilled", "refilled", "unchanged", "taken-back"]


class Event(NamedTuple):
    change: Change
    outcome: Outcome


class Round(NamedTuple):
    """The last one has an `ending`."""

    number: int
    standing: Standing
    ending: Ending | None


@dataclass
class Loop:
    """`targets` has the percentage that each source must reach. `paths` are the files with holes."""

    target: Target
    filler: Filler
    judge: InTarget
    sources: Sequence[Source]
    targets: Mapping[str, int]
    paths: Sequence[str]
    is_chosen: Callable[[Hole], bool]
    _holes: dict[str, Hole] = field(default_factory=dict)
    _authors: dict[str, Author] = field(default_factory=dict)
    _setbacks: dict[str, Part] = field(default_factory=dict)
    _imported: dict[str, frozenset[Binding]] = field(default_factory=dict)
    _measured: dict[tuple[bytes, ...], Standing] = field(default_factory=dict)

    async def run(self) -> AsyncIterator[Event | Round]:
        """It raises LoopError, FillError and TargetError."""
        self._read()
        told: Mapping[str, dict[str, Trial]] = {
            identity: {}
            for identity, one in self._holes.items()
            if self._authors[identity] == "nobody" and self.is_chosen(one)
        }
        standing, best, number, idle = Standing({}), dict[str, tuple[int, ...]](), 0, 0
        while True:
            before, number = standing, number + 1
            async for event in self._fill(told, before):
                yield event
            self._read()
            standing = await self._measure(self.filler.texts)
            trials = standing.trials
            # Against the best so far, so that going to and fro is no gain.
            gains = {key: one.progress for key, one in trials.items() if one.progress > best.get(key, ())}
            best, idle = best | gains, 0 if gains else idle + 1
            stuck = {key for own in told.values() for key in own} - standing.gains_since(before)
            told = self._counterexamples(trials, stuck)
            ending = self._ending(standing, idle, bool(told))
            yield Round(number, standing, ending)
            if ending:
                return

    def kept_for_people(self, trial: Trial) -> list[str]:
        """Return the holes in which it fails, and which a person wrote."""
        return [one for one in trial.near if self._authors.get(one) == "person"]

    def _ending(self, standing: Standing, idle: int, has_work: bool) -> Ending | None:
        if all(one.percent >= self.targets[name] for name, one in standing.scores.items()):
            return "verified"
        if self.filler.find_provider is None:
            return "no-model"
        return "no-gain" if idle >= _MOST_IDLE_ROUNDS else None if has_work else "nothing-to-refill"

    def _counterexamples(self, trials: dict[str, Trial], stuck: set[str]) -> dict[str, dict[str, Trial]]:
        told: defaultdict[str, dict[str, Trial]] = defaultdict(dict)
        for key, trial in ((key, one) for key, one in trials.items() if not one.is_passed):
            suspects = suspects_of(trial, self._holes, self._authors, is_stuck=key in stuck)
            if trial.is_blocking and not suspects:
                raise LoopError(trial.counterexample)
            for identity in (one for one in suspects if self.is_chosen(self._holes[one])):
                told[identity][key] = trial
        return dict(told)

    async def _fill(self, told: Mapping[str, dict[str, Trial]], before: Standing) -> AsyncIterator[Event]:
        """A first fill is written at once, as nothing is worse than a placeholder."""
        holes = [one for identity, one in self._holes.items() if identity in told]
        first, again = (
            [self._order(one, told[one.id]) for one in holes if one.is_filled == is_filled]
            for is_filled in (False, True)
        )
        async for outcome in self.filler.fill(first):
            outcome = self._written(outcome)
            yield Event("filled" if outcome.code else "unfilled", outcome)
        texts, refills = dict(self.filler.texts), []
        async for outcome in self.filler.fill(again):
            identity = outcome.order.id
            if outcome.code:
                refills.append(Refill(outcome, told[identity], self._authors[identity] == "convention"))
            else:
                yield Event("unchanged", outcome)
        taken_back = await sift(refills, before, lambda kept: self._measure(self._drafted(texts, kept)))
        for outcome in (one.outcome for one in refills):
            if setback := taken_back.get(outcome.order.id):
                yield Event("taken-back", self._taken_back(outcome, setback))
            else:
                outcome = self._written(outcome)
                yield Event("refilled" if outcome.code else "unchanged", outcome)

    def _order(self, hole: Hole, trials: dict[str, Trial]) -> Order:
        text = self.filler.texts[hole.marker.path]
        order = self.judge.order(hole, text)
        # Those that fail in this very hole come first, and of those the shortest.
        ranked = sorted(trials.values(), key=lambda one: (hole.id not in one.near, len(one.counterexample)))
        shown = [one.counterexample for one in ranked if one.counterexample][:_MOST_COUNTEREXAMPLES]
        title = (
            "Counterexamples: what fails with the code as it is. Mend the cause, for all such inputs, and "
            "keep what works. `***` is a secret that is withheld, and `${…}` stands for any such value"
        )
        parts = [Part(title, "\n\n".join(shown)), self._setbacks.get(hole.id, Part("", ""))]
        usual = order.briefing
        order = order._replace(briefing=lambda: [*usual(), *parts])
        if not hole.is_filled:
            return order
        spare = bindings_used_by(hole, text) | self._imported.get(hole.id, frozenset())
        return order._replace(convention="it is to be filled again", spare=spare)

    def _written(self, outcome: Outcome) -> Outcome:
        outcome, order = written(self.target.folder, self.filler, outcome), outcome.order
        if outcome.code:
            own = frozenset(bindings_in(order.path, outcome.code.imports))
            self._imported[order.id] = own - (set(bindings_of(order.path, order.text)) - order.spare)
            self._setbacks.pop(order.id, None)
        return outcome

    def _taken_back(self, outcome: Outcome, setback: Setback) -> Outcome:
        assert outcome.code
        identity, lines = outcome.order.id, [*outcome.code.imports, *outcome.code.lines]
        self.filler.log.record(Attempt(identity, outcome.by, 0), "rejected", setback.reason)
        title = f"Your last answer was taken back, since {setback.reason}. It was"
        self._setbacks[identity] = Part(title, "\n".join([*lines, "", setback.counterexample]).rstrip())
        return Outcome(outcome.order, reason=setback.reason)

    def _drafted(self, texts: Mapping[str, Text], refills: Sequence[Refill]) -> dict[str, Text]:
        draft = dict(texts)
        for outcome in (one.outcome for one in refills):
            text = draft[outcome.order.path]
            # One that no longer fits shows no gain, and so is taken back.
            with suppress(FillError):
                draft[outcome.order.path] = apply_edits(text, self.filler.edits_in(outcome, text))
        return draft

    async def _measure(self, texts: Mapping[str, Text]) -> Standing:
        key = tuple(texts[path].data for path in self.paths)
        if key not in self._measured:
            self._measured[key] = Standing({one.name: await one.examine(texts) for one in self.sources})
        return self._measured[key]

    def _read(self) -> None:
        """What someone has typed into a hole since the last round makes it theirs."""
        texts = self.filler.texts = {path: text_on_disk(self.target.folder, path) for path in self.paths}
        self._holes = {one.id: one for path, text in texts.items() for one in find_holes(path, text).holes}
        logged = self.filler.log.fills()
        self._authors = {
            identity: author_of(one, texts[one.marker.path], self.target.state, self.judge, logged)
            for identity, one in self._holes.items()
        }
