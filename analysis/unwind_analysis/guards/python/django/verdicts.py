"""Read what a test of the user returns."""

from typing import NamedTuple

from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.evaluate.branches import truth
from unwind_analysis.evaluate.values import Value
from unwind_analysis.routing.recorder import alternatives

EXTRACTOR = "django"


class Verdict(NamedTuple):
    may_pass: bool
    may_fail: bool


def verdict_of(exchange: Exchange, result: Value) -> Verdict:
    """A way past the test that needs a setting changed is none for a request without credentials."""
    may_pass = may_fail = False
    for conditions, one in alternatives(result):
        outcome = truth(exchange.vm, one)
        is_usual = not any(condition.is_default is False for condition in conditions)
        if exchange.is_anonymous:
            may_pass |= is_usual and outcome.guess is not False
            may_fail |= is_usual and outcome.guess is not True
        else:
            may_pass |= outcome.guess is not False or not outcome.is_sure
            may_fail |= outcome.guess is not True or not outcome.is_sure
    return Verdict(may_pass, may_fail)


def enforce(exchange: Exchange, verdict: Verdict) -> None:
    """A test that a request without credentials cannot pass demands them."""
    if exchange.is_anonymous and not verdict.may_pass:
        exchange.demand(EXTRACTOR, "required", refusal=None)
