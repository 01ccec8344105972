"""Prove a Spec's contracts with Z3. `docs/proving.md` is the manual.

Each check asks for a trace: a state and some calls after which a goal is true. With any number of rows, which
takes quantifiers, "there is none" is a proof. With a few rows the formula needs none, and a model is an
example. It is believed only once the plain evaluator has replayed it.

A state is a function from keys to terms, and a write wraps that function, so only what is read is ever built.
"""

from collections.abc import Iterator

from unwind_analysis.contracts.outcomes import Bounds, Outcome
from unwind_analysis.contracts.proving.calls import check_operations
from unwind_analysis.contracts.proving.consistency import check_invariants
from unwind_analysis.contracts.proving.dead_ends import check_eventually
from unwind_analysis.contracts.proving.sequences import check_always, check_lifecycles
from unwind_analysis.contracts.proving.systems import Sequences
from unwind_analysis.contracts.reading import Reading

_USUAL = Bounds()


def prove(contracts: Reading, bounds: Bounds = _USUAL) -> Iterator[Outcome]:
    """The quick checks come first. Contradictory invariants would prove anything, so they end it."""
    is_consistent = True
    for outcome in check_invariants(contracts, bounds):
        is_consistent &= outcome.verdict != "refuted"
        yield outcome
    if is_consistent:
        yield from check_operations(contracts, bounds)
        sequences = Sequences(contracts, bounds)
        yield from check_always(sequences)
        yield from check_lifecycles(sequences)
        yield from check_eventually(sequences)
