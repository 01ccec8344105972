"""What one evaluation of a request has seen."""

from copy import copy
from dataclasses import dataclass, field, fields, replace
from typing import NamedTuple

from unwind_analysis import ir
from unwind_analysis.shapes.contract import Location, RateLimit, Scheme
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.merging import Claim
from unwind_analysis.shapes.schemas import Schema
from unwind_model.spec import AuthLevel


@dataclass(slots=True, eq=False)
class Step:
    """One middleware, decorator, dependency or filter, or the handler.

    `level` is what a library's model has declared. `schemes` are the credentials that it reads, and with
    `reads_identity` it asks who the user is. One that `is_opaque` may do anything.
    """

    name: str
    at: ir.Site | None
    is_handler: bool = False
    # Whether it runs only with some settings, and whether it does with the default ones.
    is_conditional: bool = False
    is_by_default: bool = True
    level: AuthLevel | None = None
    extractor: str | None = None
    schemes: list[Scheme] = field(default_factory=list)
    scopes: list[str] = field(default_factory=list)
    roles: list[str] = field(default_factory=list)
    # What it compares a role or a scope with, or was made with. That counts only if it is a guard.
    hinted_scopes: list[str] = field(default_factory=list)
    hinted_roles: list[str] = field(default_factory=list)
    # When it first compared each of those words, and when it made the last branch that ends in a refusal.
    compared: dict[str, int] = field(default_factory=dict)
    last_refusal: int = 0
    reads_identity: bool = False
    is_opaque: bool = False
    has_passed: bool = False
    # The steps that calls which are not given the request have used.
    spent_aside: int = 0
    reads: list[Claim] = field(default_factory=list)

    def take_over(self, other: "Step") -> None:
        """Become like another step, and share none of its lists."""
        for name in _STEP_FIELDS:
            value = getattr(other, name)
            setattr(self, name, value.copy() if type(value) in (list, dict) else value)

    def copy(self) -> "Step":
        other = Step(self.name, self.at)
        other.take_over(self)
        return other


_STEP_FIELDS = tuple(one.name for one in fields(Step))


class Outcome(NamedTuple):
    """A response. One with no `step` is only declared, and this evaluation did not reach it."""

    status: str
    schema: Schema
    media_type: str | None
    evidence: Evidence
    at: ir.Site | None
    step: Step | None

    @property
    def is_success(self) -> bool:
        return self.status[0] not in "45"

    def moved_to(self, step: Step) -> "Outcome":
        """Return it as another step's, unless it is only declared."""
        return self._replace(step=step) if self.step else self


@dataclass(slots=True)
class Notes:
    """`offered` are the ways in which a user may have been identified, which count once code asks for one."""

    steps: list[Step] = field(default_factory=list)
    claims: list[Claim] = field(default_factory=list)
    outcomes: list[Outcome] = field(default_factory=list)
    offered: list[Scheme] = field(default_factory=list)
    rate_limits: list[RateLimit] = field(default_factory=list)
    partial: set[Location] = field(default_factory=set)
    touched: set[ir.Site] = field(default_factory=set)
    # The steps of the budget that it took, less those for what other requests share.
    cost: int = 0

    @property
    def has_reached_handler(self) -> bool:
        return any(step.is_handler for step in self.steps)

    def add(self, more: "Notes") -> None:
        self.claims += more.claims
        self.outcomes += more.outcomes
        self.offered += more.offered
        self.rate_limits += more.rate_limits
        self.partial |= more.partial
        self.touched |= more.touched

    def copied(self, source: Step, target: Step) -> "Notes":
        """Make one step like another, and return the other's notes as its own. Claims can change later."""
        claims = {one: copy(one) for one in self.claims}
        target.take_over(source)
        target.reads = [claims[one] for one in source.reads if one in claims]
        outcomes = [one.moved_to(target) for one in self.outcomes]
        return replace(self, steps=[], claims=list(claims.values()), outcomes=outcomes)

    def successes(self) -> set[str]:
        """Return the statuses below 400 that the handler itself was seen to give."""
        return {one.status for one in self.outcomes if one.step and one.step.is_handler and one.is_success}

    def is_stuck_like(self, usual: "Notes") -> bool:
        """Say whether this probe ended at a step that was not seen to let any request through."""
        last = usual.steps[len(self.steps) - 1 :][:1]
        return any(one.has_passed for one in usual.steps) and not all(one.has_passed for one in last)

    def is_refused_unlike(self, usual: "Notes") -> bool:
        """Say whether this probe failed where a request with everything may succeed."""
        if not self.has_reached_handler:
            return usual.has_reached_handler and not self.is_stuck_like(usual)
        own, others = self.successes(), usual.successes()
        return bool(others) and (not own or (all(one[0] == "3" for one in own) and own != others))
