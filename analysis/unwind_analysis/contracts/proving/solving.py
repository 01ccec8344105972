"""Ask Z3 for an example, and believe it only once it has been replayed."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any, Generic, NamedTuple, TypeVar

import z3

from unwind_analysis.contracts.evaluating import UndefinedError
from unwind_analysis.contracts.expressions import Expression
from unwind_analysis.contracts.proving.decoding import Decoder
from unwind_analysis.contracts.proving.runs import Run, Runs
from unwind_analysis.contracts.proving.strings import Atoms, Exact, UnreadableError
from unwind_analysis.contracts.proving.terms import Truth, both
from unwind_analysis.contracts.proving.universe import OutOfTimeError
from unwind_analysis.contracts.running import RefusedError, Trace

Found = TypeVar("Found")

# The share of a check's time for a first try at a proof, and for a prettier example.
_GLANCE = 0.1
_LAST_TRY = 0.25
_SMALL = (9, 1000)


class UndecidedError(Exception):
    """The message is the reason."""


class Question(NamedTuple, Generic[Found]):
    """`replay` gives None, or raises RefusedError, for a model that is no example."""

    formula: Callable[[Run], Truth]
    replay: Callable[[Run, Decoder], Found | None]
    is_shown: bool = True


class Answer(NamedTuple, Generic[Found]):
    """With no `example`, there is none at all, or else none with up to `bound` rows."""

    example: Found | None = None
    bound: int | None = None


def reaching(goal: Expression, depth: int, *, is_shown: bool = True) -> Question[Trace]:
    """Ask for so many steps, after which the goal holds. It may speak of the last call."""

    def formula(run: Run) -> Truth:
        is_possible = run.is_possible(depth)
        only = run.steps[depth - 1] if depth and len(run.part.operations) == 1 else []
        return both(is_possible, (only[0][1].end if only else run.at(depth)).holds(goal))

    def replay(run: Run, decoder: Decoder) -> Trace | None:
        trace = run.replayed(decoder, depth)
        return trace if trace.at_end.holds(goal) else None

    return Question(formula, replay, is_shown)


def search(runs: Runs, question: Question[Found], sizes: Sequence[int]) -> Answer[Found]:
    """It raises UndecidedError and OutOfTimeError."""
    run = runs(None, Atoms)
    glance, _ = _solve(run, question.formula(run), _GLANCE)
    if glance == z3.unsat:
        return Answer()
    cleared = None
    try:
        for size in sizes:
            if (example := find(runs, question, size)) is not None:
                return Answer(example)
            cleared = size
        is_open = glance == z3.unknown or run.universe.strings.is_approximate
        is_proved = is_open and is_impossible(runs, question.formula, is_last_try=True)
        return Answer(bound=None if is_proved else cleared)
    except (UndecidedError, OutOfTimeError):
        if cleared is None:
            raise
        return Answer(bound=cleared)


def is_impossible(runs: Runs, formula: Callable[[Run], Truth], *, is_last_try: bool = False) -> bool:
    """With any number of rows. False says only that this was not shown."""
    for strings in (Atoms, Exact):
        run = runs(None, strings)
        if _solve(run, formula(run), _LAST_TRY if is_last_try else _GLANCE)[0] == z3.unsat:
            return True
        if not (is_last_try and run.universe.strings.is_approximate):
            break
    return False


def find(runs: Runs, question: Question[Found], size: int) -> Found | None:
    for strings in (Atoms, Exact):
        run = runs(size, strings)
        formula = question.formula(run)
        hints = run.universe.strings.hints
        verdict, solver = _solve(run, both(formula, *hints), 0.3 if hints else 1)
        if hints and verdict != z3.sat:
            verdict, solver = _solve(run, formula, 1)
        if verdict == z3.unsat:
            return None
        if verdict == z3.unknown:
            if solver.reason_unknown() in ("timeout", "canceled"):
                raise OutOfTimeError
            raise UndecidedError("Z3 gave up, as it may when unknowns are multiplied or divided")
        for model in chain(
            _prettier(run, both(formula, *hints)) if question.is_shown else (), [solver.model()]
        ):
            with suppress(RefusedError, UndefinedError, UnreadableError):
                if (example := question.replay(run, Decoder(run.universe, model))) is not None:
                    return example
        if not run.universe.strings.is_used:
            break
    raise UndecidedError("Z3's example could not be replayed")


def _prettier(run: Run, formula: Truth) -> Iterator[Any]:
    """Yield a model whose keys count from 1 and whose numbers are small, or as near to that as there is."""
    keys, numbers = run.universe.first_keys, run.universe.numbers
    for most in (*_SMALL, None):
        small = (z3.Abs(one) <= most for one in numbers if most)
        verdict, solver = _solve(run, both(formula, *keys, *small), _GLANCE / 2)
        if verdict == z3.sat:
            yield solver.model()


def _solve(run: Run, formula: Truth, share: float) -> tuple[Any, Any]:
    universe, solver = run.universe, z3.SimpleSolver()
    seconds = min(universe.clock.left(), universe.clock.seconds * share)
    # Z3 would otherwise take Ctrl-C for itself, and the next check would start.
    solver.set(timeout=max(int(seconds * 1000), 1), ctrl_c=False)
    solver.add(both(formula, *universe.facts, *universe.strings.facts()))
    return solver.check(), solver
