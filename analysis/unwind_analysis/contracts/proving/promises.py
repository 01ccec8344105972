"""Look for a call at which a `requires` is undefined, or which is allowed and cannot keep its `ensures`."""

from typing import NamedTuple

from unwind_analysis.contracts.evaluating import Evaluator, UndefinedError
from unwind_analysis.contracts.expressions import OUTPUT, Column, Expression, negation
from unwind_analysis.contracts.nodes import Clause, Operation
from unwind_analysis.contracts.proving.decoding import Decoder
from unwind_analysis.contracts.proving.moves import all_hold
from unwind_analysis.contracts.proving.runs import Run
from unwind_analysis.contracts.proving.solving import Question
from unwind_analysis.contracts.proving.terms import Truth, both, either, negated
from unwind_analysis.contracts.proving.verdicts import quoted
from unwind_analysis.contracts.running import Step, Trace, UnwritableError, admit, apply
from unwind_analysis.saved.reading import Pointer


class Breach(NamedTuple):
    trace: Trace
    detail: str
    pointer: Pointer | None


def breach_of(operation: Operation) -> Question[Breach]:
    settled = _settled(operation)

    def formula(run: Run) -> Truth:
        run.at(1)
        move = run.steps[0][0][1]
        # A free value that makes a change undefined is one that the handler must not choose.
        is_defined = move.is_defined if _is_write_free(operation) else True
        found = both(is_defined, negated(both(move.is_defined, all_hold(move.end, settled))))
        for one in reversed(operation.requires):
            term = move.start.term(one.of_all_rows)
            found = either(negated(term.is_given), both(term.holds, found))
        return both(run.is_possible(0), move.is_addressed, found)

    def replay(run: Run, decoder: Decoder) -> Breach | None:
        move, state = run.steps[0][0][1], run.start_of(decoder)
        variables = decoder.arguments(move)
        refused = Trace(state, (Step(operation, variables, state),))
        for position, one in enumerate(operation.requires):
            admit(operation, state, variables, operation.requires[:position])
            if why := Evaluator(state, variables).why_undefined(negation(one.of_all_rows)):
                return Breach(refused, f"{quoted([one.text])} {why} in this call", one.pointer)
        admit(operation, state, variables, operation.requires)
        try:
            trace = Trace(state, (apply(operation, state, variables, decoder.choice(move)),))
        except UndefinedError as error:
            clause = error.clause if isinstance(error, UnwritableError) else None
            subject = quoted([clause.text if clause else operation.name])
            return Breach(refused, f"{subject} {error} in this call", clause.pointer if clause else None)
        for one in (one for one in settled if not trace.at_end.holds(one.of_all_rows)):
            why = trace.at_end.why_undefined(negation(one.of_all_rows)) or "cannot be kept"
            return Breach(trace, f"{quoted([one.text])} {why} in this call", one.pointer)
        return None

    return Question(formula, replay)


def _settled(operation: Operation) -> list[Clause]:
    """The `ensures` that rest on nothing which the handler is free to choose."""
    return [one for one in operation.ensures if one.expression and not _is_free(one.expression, operation)]


def _is_write_free(operation: Operation) -> bool:
    computed = [*(one.value for one in operation.writes if one.value), *operation.results.values()]
    return any(_is_free(one, operation) for one in computed)


def _is_free(expression: Expression, operation: Operation) -> bool:
    columns, outputs = (
        set[Column](),
        {OUTPUT + one for one in operation.outputs if one not in operation.results},
    )

    def is_touched(part: Expression) -> bool:
        return bool(part.columns(into_old=False) & columns or part.variables() & outputs)

    for write in operation.writes:
        if write.value is None or any(map(is_touched, write.parts[1:])):
            columns.add(write.place.column)
    for name, result in operation.results.items():
        outputs |= {OUTPUT + name} if is_touched(result) else set()
    return is_touched(expression)
