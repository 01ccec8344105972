"""The side of an exchange that models tell what they see: inputs, guards and responses."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from unwind_analysis import ir
from unwind_analysis.detail import credentials
from unwind_analysis.detail.notes import Notes, Outcome, Step
from unwind_analysis.detail.statuses import statuses_of
from unwind_analysis.detail.symbols import Missing, Reply, Shaped, unknown
from unwind_analysis.detail.watch import Watched
from unwind_analysis.evaluate.values import Closure, Value, next_serial
from unwind_analysis.routing.linker import LinkedRoute
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.contract import JSON, Location, RateLimit, Scheme
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.merging import ITEM, Claim
from unwind_analysis.shapes.schemas import Schema
from unwind_model.spec import AuthLevel

if TYPE_CHECKING:
    from unwind_analysis.detail.session import Session


class Witness(Watched):
    """All that it is told goes into its `notes`, and counts for the `current` step."""

    def __init__(self, session: Session, linked: LinkedRoute, *, is_anonymous: bool, is_probe: bool) -> None:
        super().__init__(linked)
        self.session = session
        self.vm = session.vm
        self.framework = linked.trail.routers[-1].framework
        self.is_anonymous = is_anonymous
        self.is_probe = is_probe
        self.notes = Notes()
        self.current = Step(self.framework, None)
        # How often something has depended on what was read of the inputs before.
        self.looks_back = 0
        self._conditions_at_step = 1

    @property
    def is_in_handler(self) -> bool:
        return self.current.is_handler

    @property
    def is_sure(self) -> bool:
        """Whether every request that reaches the current step also gets here."""
        return len(self.vm.conditions) <= self._conditions_at_step

    @property
    def here(self) -> ir.Site | None:
        """The call under way, or else the function."""
        vm = self.vm
        if vm.call_stack and (not vm.running or vm.call_stack[-1].at[:2] == _body_id(vm.running[-1][0])):
            return vm.call_stack[-1].at
        return vm.running[-1][0].node.at if vm.running else self.current.at

    # What the request has.

    def retract(self, claim: Claim) -> None:
        for claims in (self.notes.claims, self.current.reads):
            claims[:] = [one for one in claims if one is not claim]

    def declare(
        self,
        location: Location,
        path: tuple[str, ...],
        schema: Schema,
        evidence: Evidence,
        *,
        is_required: bool | None = None,
        media_type: str | None = None,
    ) -> None:
        """Take note of what a validator, a type or the framework says of an input, or of a whole location."""
        self.uses += 1
        self.notes.claims.append(Claim(location, path, schema, evidence, is_required, media_type))

    def schema_at(self, location: Location, path: tuple[str, ...]) -> Schema:
        """Return the best that is known so far of an input."""
        self.uses += 1
        self.looks_back += 1
        for claim in sorted(self.notes.claims, key=lambda claim: -claim.evidence.confidence):
            if claim.location == location and claim.path == path[: len(claim.path)]:
                schema = claim.schema
                for name in path[len(claim.path) :]:
                    found = schemas.properties_of(schema).get(name)
                    schema = (schemas.items_of(schema) if name == ITEM else found and found.schema) or {}
                if not schemas.is_unknown(schema):
                    return schema
        return {}

    # Who may call.

    @property
    def missing(self) -> Missing:
        return Missing(self.vm.language.no_text)

    def credential(self, scheme: Scheme) -> Value:
        """Return a token, a key or a session's entry, which an anonymous probe lacks."""
        self.uses += 1
        self.current.schemes.append(scheme)
        # As a symbol, it is not taken for a setting where the code gives it a default.
        return self.missing if self.is_anonymous else Shaped({})

    def identity(self, user: Value | None = None) -> Value:
        """Return the user that a library has identified, which an anonymous probe lacks."""
        self.uses += 1
        self.current.reads_identity = True
        return Missing(None) if self.is_anonymous else user or unknown()

    def offer(self, scheme: Scheme) -> None:
        """Take note of a way in which a user is identified, by a step that refuses no one."""
        self.uses += 1
        self.notes.offered.append(scheme)

    def demand(
        self,
        extractor: str,
        level: AuthLevel,
        schemes: Iterable[Scheme] = (),
        *,
        scopes: Iterable[str] = (),
        roles: Iterable[str] = (),
        refusal: int | None = 401,
    ) -> None:
        """Take note that a library guards the current step, and with which status it refuses."""
        self.uses += 1
        step = self.current
        if level == "required" and not self.is_sure and not self.is_probe:
            # The project's code decides whether the library is asked, so a probe has to tell.
            step.reads_identity = True
        elif step.level != "required":
            step.level = level
        step.extractor = extractor
        step.schemes += schemes
        step.scopes += scopes
        step.roles += roles
        if refusal and level == "required":
            self.respond(Reply(refusal))

    def note_demand(self, field: str, words: list[str]) -> None:
        step = self.current
        if not self.is_in_handler and credentials.hint(step, field, words):
            self.uses += 1
            step.compared = dict.fromkeys(words, next_serial()) | step.compared

    def note_refusal(self) -> None:
        """Take note that the current step may stop the request here."""
        latest = max((one.token for one in self.vm.conditions[self._conditions_at_step :]), default=0)
        self.current.last_refusal = max(self.current.last_refusal, latest or next_serial())

    def limit(
        self, extractor: str, requests: float | None, seconds: float | None, refusal: int = 429
    ) -> None:
        evidence = Evidence("framework", extractor, self.here)
        count = None if requests is None else int(requests)
        self.notes.rate_limits.append(RateLimit(self.current.name, count, seconds, evidence))
        # Whatever its status, it says nothing of who may call.
        self.promise(Reply(refusal))

    # What it answers.

    def respond(self, reply: Reply) -> None:
        """Take note that the code gives a response here."""
        if not self._is_off_by_default:
            self.note_refusal()
            self._note_reply(reply, self.current)

    def promise(self, reply: Reply) -> None:
        """Take note of a response that the route declares."""
        self._note_reply(reply, None)

    def respond_to_error(self, thrown: Value, at: ir.Site | None) -> None:
        """What is thrown without a status is a fault, which any endpoint may have."""
        if reply := self.session.error(thrown):
            reply.at = reply.at or at
            self.respond(reply)

    def _note_reply(self, reply: Reply, step: Step | None) -> None:
        self.uses += 1
        at, schema = reply.at or self.here, reply.schema or {}
        if reply.body and reply.schema is None and not self.is_probe:
            schema = self.session.shape(reply.body, at)
        evidence = reply.evidence or schemas.evidence_of(schema)
        evidence = evidence or Evidence("usage" if schema else "framework", self.framework, at)
        has_body = reply.body is not None or reply.schema is not None
        media_type = reply.media_type or (JSON if has_body else None)
        for status in statuses_of(reply.status):
            is_empty = status in ("204", "304")
            outcome = Outcome(status, schema, media_type, evidence, at, step)
            self.notes.outcomes.append(outcome._replace(schema={}, media_type=None) if is_empty else outcome)

    def _note_read(self, claim: Claim) -> None:
        self.uses += 1
        self.notes.claims.append(claim)
        self.current.reads.append(claim)

    @property
    def _is_off_by_default(self) -> bool:
        """A way past a guard that needs a setting changed, such as a test mode, is none for a probe."""
        return self.is_anonymous and any(one.is_default is False for one in self.vm.conditions)


def _body_id(function: Closure) -> tuple[str, ir.BodyKey]:
    return function.node.at.path, function.node.body
