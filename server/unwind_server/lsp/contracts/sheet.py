"""One file's contracts as it is edited: its latest page, its proof, and the diagnostics of both."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import aclosing
from dataclasses import dataclass, field
from typing import Literal

from unwind_analysis.contracts.outcomes import Bounds, Outcome
from unwind_analysis.contracts.placing import UNPROVED, of_outcomes
from unwind_analysis.facts import Diagnostic
from unwind_analysis.saved.reading import SavedError
from unwind_analysis.text import Span, Text, difference_of
from unwind_server.lsp.contracts.page import Page, Subject, page_of
from unwind_server.lsp.contracts.prover import Provers, StoppedError
from unwind_server.lsp.held_drift import HeldDrift, moved_by
from unwind_server.lsp.server import UnwindServer

_PAUSE_SECONDS = 0.3

_log = logging.getLogger(__name__)


@dataclass
class Proof:
    """It holds for every page of this `content`. `obstacle` says why it has `stopped`."""

    content: str = ""
    seconds: float = 0
    state: Literal["off", "running", "done", "cancelled", "stopped"] = "off"
    outcomes: list[Outcome] = field(default_factory=list)
    obstacle: str = ""
    task: asyncio.Future[None] | None = None


class Sheet:
    """While `text` cannot be read, what the last page had moves with it.

    A finding of the last proof stays until the next has decided the same claim, so that it does not flicker.
    """

    def __init__(
        self, server: UnwindServer, name: str, text: Text, provers: Provers, changed: Callable[[bool], None]
    ) -> None:
        self._server, self._name, self._provers, self._changed = server, name, provers, changed
        self.text = text
        self.proof = Proof()
        self.subjects: list[tuple[Span, Subject]] = []
        self._page: Page | None = None
        self._lints, self._findings = (HeldDrift(texts={name: text}) for _ in range(2))
        self._settings = server.settings.proofs, server.settings.proof_timeout_seconds
        self._reading = asyncio.ensure_future(self._keep_reading())

    @property
    def page(self) -> Page | None:
        return self._page if self._page and self._page.saved.text is self.text else None

    @property
    def diagnostics(self) -> list[Diagnostic]:
        return [*self._lints.diagnostics, *self._findings.diagnostics]

    async def read(self) -> Page | None:
        while not self._reading.done():
            await asyncio.wait([self._reading])
        return self.page

    def follow(self, text: Text) -> None:
        """Take in the latest text and settings."""
        if text is not self.text and text.data != self.text.data:
            change = difference_of(self._name, self.text, text)
            self.subjects = [(to, one) for span, one in self.subjects if (to := moved_by(change, span))]
            self.text = text
            for held in (self._lints, self._findings):
                held.follow({self._name: text})
            if self._reading.done():
                self._reading = asyncio.ensure_future(self._keep_reading())
        settings = self._server.settings.proofs, self._server.settings.proof_timeout_seconds
        if settings != self._settings:
            self._settings = settings
            self._forget_proof()
            self._prove_if_new()
            self._show()

    async def prove_again(self) -> list[Outcome]:
        if not (page := await self.read()):
            self._server.tell(f"{self._name} has no contracts that can be read at the moment.")
            return []
        self._provers.look_again()
        proof = self._start(page, pause=0)
        self._show()
        assert proof.task
        await asyncio.wait([proof.task])
        return proof.outcomes

    def cancel(self) -> bool:
        if self.proof.state != "running" or self.proof.task is None:
            return False
        self.proof.task.cancel()
        self.proof.state = "cancelled"
        self._show()
        return True

    def close(self) -> None:
        self._reading.cancel()
        self._forget_proof()

    async def _keep_reading(self) -> None:
        text = None
        while text is not self.text:
            text = self.text
            found = await asyncio.to_thread(_read, self._name, text)
            if text is self.text:
                self._take(found)

    def _take(self, found: Page | SavedError | None) -> None:
        if isinstance(found, SavedError):
            if self.proof.state == "running":
                self._forget_proof()
            others = [one for one in self._lints.diagnostics if one.code != "invalid-document"]
            message = f"This Spec cannot be read: {found.cause}."
            self._lints.diagnostics = [
                *others,
                Diagnostic("invalid-document", "warning", message, found.span),
            ]
        elif found is None:
            self._forget_proof()
            self._page, self.subjects = None, []
            self._lints.diagnostics, self._findings.diagnostics = [], []
        else:
            self._page, self.subjects, self._lints.diagnostics = found, found.subjects, found.lints
            self._prove_if_new()
        self._show()

    def _prove_if_new(self) -> None:
        page = self.page
        if page is None or page.content == self.proof.content:
            return
        if self._server.settings.proofs:
            self._start(page, _PAUSE_SECONDS if self._is_being_edited(page) else 0)
        else:
            self._forget_proof()

    def _is_being_edited(self, page: Page) -> bool:
        return any(one.is_edited and one.text is page.saved.text for one in self._server.documents.values())

    def _start(self, page: Page, pause: float) -> Proof:
        self._forget_proof()
        proof = self.proof = Proof(page.content, self._server.settings.proof_timeout_seconds, "running")
        proof.task = asyncio.ensure_future(self._prove(proof, page, pause))
        return proof

    def _forget_proof(self) -> None:
        if self.proof.task:
            self.proof.task.cancel()
        self.proof = Proof()

    async def _prove(self, proof: Proof, page: Page, pause: float) -> None:
        self._provers.warm_up()
        await asyncio.sleep(0 if self._provers.lacks_z3 else pause)
        try:
            async with aclosing(self._provers.outcomes(page.saved.data, Bounds(proof.seconds))) as outcomes:
                async for one in outcomes:
                    proof.outcomes.append(one)
                    self._show(is_urgent=False)
            proof.state = "done"
        except StoppedError as error:
            proof.state, proof.obstacle = "stopped", str(error)
        self._show()

    def _show(self, *, is_urgent: bool = True) -> None:
        proof, held = self.proof, self._findings
        decided = {one.claim for one in proof.outcomes}
        if page := self.page:
            is_pending = proof.state == "running"
            earlier = [one for one in held.diagnostics if is_pending and one.subject not in decided]
            held.diagnostics = [*of_outcomes(page.saved, proof.outcomes), *earlier, *self._stop(page)]
        elif not self._server.settings.proofs:
            held.diagnostics = []
        self._changed(is_urgent)

    def _stop(self, page: Page) -> list[Diagnostic]:
        """Silence must not pass for a proof. That Z3 is lacking has been said."""
        if self.proof.state != "stopped" or self._provers.lacks_z3:
            return []
        message = f"Not all of these contracts were checked: {self.proof.obstacle}."
        span = page.subjects[0][0] if page.subjects else page.saved.span()
        return [Diagnostic(UNPROVED, "warning", message, span)]


def _read(name: str, text: Text) -> Page | SavedError | None:
    try:
        return page_of(name, text)
    except SavedError as error:
        return error
    except Exception as error:
        _log.error("Reading the contracts of %s failed", name, exc_info=error)
        return None
