"""Fill holes in a draft: all that conventions cover at once, and then one at a time by the model."""

import time
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Protocol

from unwind_analysis.text import Edit, Text, apply_edits
from unwind_play.filling.answers import body_of, code_in, edits_for, fingerprint_of, hole_named
from unwind_play.filling.asking import Asker
from unwind_play.filling.log import CONVENTION, Attempt, DecisionLog
from unwind_play.filling.prompts import Part, prompt_for
from unwind_play.filling.providers import Provider
from unwind_play.filling.settings import SettingsError
from unwind_play.fills import FillError
from unwind_play.holes import Hole
from unwind_play.imports.dialect import Binding
from unwind_play.programs import Code


class Order(NamedTuple):
    """A hole to fill, in the `text` of its file. `convention` is the code, or why there is none."""

    id: str
    path: str
    text: Text
    convention: Code | str
    briefing: Callable[[], list[Part]]
    width: int | None = None
    # The imports that only the body which is to be replaced may need.
    spare: frozenset[Binding] = frozenset()


def order_of(hole: Hole, text: Text, convention: Code | str, briefing: Callable[[], list[Part]]) -> Order:
    """Whoever asks to fill a hole again wants something else than what it holds."""
    if not isinstance(convention, Code):
        convention = f"no convention fits, since {convention.rstrip('.')}"
    elif " ".join(convention.lines).split() == body_of(hole, text).split():
        convention = "it holds its convention's code already"
    return Order(hole.id, hole.marker.path, text, convention, briefing)


class Outcome(NamedTuple):
    """Without `code`, `reason` says why the hole stays as it is."""

    order: Order
    code: Code | None = None
    by: str = ""
    reason: str = ""


class Judge(Protocol):
    async def require_sound(self, before: Mapping[str, Text], after: Mapping[str, Text]) -> None:
        """Both are the texts that differ from the disk. It raises FillError."""


@dataclass
class Filler:
    """`find_provider` is called at the first hole that needs a model. It may raise SettingsError."""

    log: DecisionLog
    find_provider: Callable[[], Provider] | None = None
    judge: Judge | None = None
    report: Callable[[str], None] = lambda _: None
    # The texts that differ from the disk: an editor's buffers, and the fills so far.
    texts: dict[str, Text] = field(default_factory=dict)

    async def fill(self, orders: Sequence[Order]) -> AsyncIterator[Outcome]:
        reasons = {(one.path, one.id): one.convention for one in orders if isinstance(one.convention, str)}
        async for outcome in self._by_convention([one for one in orders if isinstance(one.convention, Code)]):
            if outcome.code:
                yield outcome
            else:
                reasons[outcome.order.path, outcome.order.id] = outcome.reason
        for order in orders:
            if (reason := reasons.get((order.path, order.id))) is not None:
                yield await self._by_model(order, reason)

    def edits_in(self, outcome: Outcome, text: Text) -> list[Edit]:
        """Return the edits for the file as it is by now. It raises FillError if the hole has changed."""
        order = outcome.order
        assert outcome.code
        try:
            old, new = hole_named(order.id, order.path, order.text), hole_named(order.id, order.path, text)
            if (body_of(old, order.text), old.attributes) != (body_of(new, text), new.attributes):
                raise FillError("it was edited meanwhile")
            return edits_for(new, text, outcome.code, order.width, order.spare)
        except FillError as error:
            self.log.record(Attempt(order.id, outcome.by, 0), "rejected", str(error))
            raise

    async def _by_convention(self, orders: list[Order]) -> AsyncIterator[Outcome]:
        """A check takes seconds, so they are judged together, and in halves only if that fails."""
        if not orders:
            return
        start = time.monotonic()
        fills = [(one, one.convention) for one in orders if isinstance(one.convention, Code)]
        try:
            await self._take(fills)
        except FillError as error:
            if len(orders) == 1:
                attempt = Attempt(orders[0].id, CONVENTION, time.monotonic() - start)
                self.log.record(attempt, "rejected", str(error))
                yield Outcome(orders[0], reason=f"the convention's code was refused: {error}")
                return
            for half in (orders[: len(orders) // 2], orders[len(orders) // 2 :]):
                async for outcome in self._by_convention(half):
                    yield outcome
            return
        seconds = time.monotonic() - start
        for order, code in fills:
            body = fingerprint_of(order.path, code.lines)
            self.log.record(Attempt(order.id, CONVENTION, seconds), "accepted", body=body)
            yield Outcome(order, code, CONVENTION)

    async def _by_model(self, order: Order, why_no_convention: str) -> Outcome:
        asker = self._asker
        if not isinstance(asker, Asker):
            self.log.record(Attempt(order.id, CONVENTION, 0), "failed", why_no_convention)
            return Outcome(order, reason="; ".join(filter(None, (why_no_convention, asker))))

        async def take(answer: str) -> Code:
            code = code_in(order.path, answer)
            await self._take([(order, code)])
            return code

        text = self.texts.get(order.path, order.text)
        try:
            prompt = prompt_for(hole_named(order.id, order.path, text), text, order.briefing())
            code = await asker.ask(order.id, prompt, take, lambda one: fingerprint_of(order.path, one.lines))
            return Outcome(order, code, asker.provider.name)
        except FillError as error:
            return Outcome(order, reason=str(error))

    async def _take(self, fills: list[tuple[Order, Code]]) -> None:
        draft = dict(self.texts)
        for order, code in fills:
            text = draft.get(order.path, order.text)
            hole = hole_named(order.id, order.path, text)
            draft[order.path] = apply_edits(text, edits_for(hole, text, code, order.width, order.spare))
        if self.judge:
            await self.judge.require_sound(self.texts, draft)
        self.texts = draft

    @cached_property
    def _asker(self) -> Asker | str | None:
        """It is the reason, if there can be none."""
        try:
            return self.find_provider and Asker(self.find_provider(), self.log, self.report)
        except SettingsError as error:
            return str(error)
