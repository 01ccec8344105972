"""Run an operation on plain rows, as its contract says."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from unwind_analysis.contracts.evaluating import Evaluator, State, UndefinedError
from unwind_analysis.contracts.expressions import OUTPUT, SELF, Column, Expression, Scalar, Value, test
from unwind_analysis.contracts.nodes import Clause, Operation, Write

# What a write with no value gives the row with this key.
Choice = Callable[[Column, Scalar], Value]


class RefusedError(Exception):
    """The contract does not allow the call."""


class UnwritableError(UndefinedError):
    """The write that this clause makes is undefined."""

    def __init__(self, message: str, clause: Clause | None) -> None:
        super().__init__(message)
        self.clause = clause


class Step(NamedTuple):
    """`variables` has `self`, `now`, and the inputs and outputs."""

    operation: Operation
    variables: dict[str, Value]
    state: State


@dataclass(frozen=True)
class Trace:
    start: State
    steps: tuple[Step, ...] = ()

    @property
    def states(self) -> list[State]:
        return [self.start, *(one.state for one in self.steps)]

    @property
    def at_end(self) -> Evaluator:
        variables = self.steps[-1].variables if self.steps else {}
        return Evaluator(self.states[-1], variables, self.states[-2:][0])


def perform(
    operation: Operation,
    before: State,
    variables: dict[str, Value],
    choose: Choice,
    constraints: Iterable[Clause] = (),
) -> Step:
    """It raises RefusedError."""
    admit(operation, before, variables, operation.requires)
    try:
        step = apply(operation, before, variables, choose)
    except UndefinedError as error:
        raise RefusedError(f"it {error}") from error
    evaluator = Evaluator(step.state, step.variables, before)
    _require(evaluator, operation.ensures)
    if not all(evaluator.holds(one.of_all_rows) for one in constraints):
        raise RefusedError("the database refuses it")
    return step


def admit(
    operation: Operation, before: State, variables: dict[str, Value], requires: Iterable[Clause]
) -> None:
    """It raises RefusedError unless the call names a row as it should, and meets these clauses."""
    entity, is_new, evaluator = operation.entity, operation.action == "create", Evaluator(before, variables)
    if entity and operation.has_row and (variables[SELF] in before[entity.name]) == is_new:
        raise RefusedError("its row is there already" if is_new else "its row is not there")
    if entity and operation.key and not evaluator.holds(test("==", entity.row, operation.key)):
        raise RefusedError("its row has another key")
    _require(evaluator, requires)


def apply(operation: Operation, before: State, variables: dict[str, Value], choose: Choice) -> Step:
    """Make its changes, and check nothing. It raises UndefinedError."""
    variables = dict(variables)
    state = {name: {key: dict(row) for key, row in rows.items()} for name, rows in before.items()}
    evaluator = Evaluator(state, variables, before)
    if operation.entity and operation.action == "create":
        state[operation.entity.name][evaluator.required(operation.entity.row)] = {}
    for write in operation.writes:
        name, field = write.place.column
        try:
            values = list(_written(write, evaluator, choose))
        except UndefinedError as error:
            raise UnwritableError(str(error), write.clause) from error
        for key, value in values:
            state[name][key][field] = value
    for name, removed in operation.removals.items():
        for key in Evaluator(before, variables).required(removed):
            state[name].pop(key, None)
    for name, result in operation.results.items():
        variables[OUTPUT + name] = evaluator.value(result)
    return Step(operation, variables, state)


def _require(evaluator: Evaluator, clauses: Iterable[Clause]) -> None:
    for one in clauses:
        if one.expression and not evaluator.holds(one.expression):
            raise RefusedError(f"`{one.text}` does not hold")


def _written(write: Write, evaluator: Evaluator, choose: Choice) -> Iterator[tuple[Scalar, Value]]:
    row: Expression = write.place.operands[0]
    inners = [evaluator]
    if write.source:
        inners = [evaluator.binding(row.name, key) for key in evaluator.required(write.source)]
    for inner in inners:
        if write.condition is None or inner.required(write.condition):
            if (key := inner.required(row)) not in evaluator.state[write.place.column[0]]:
                raise UndefinedError("writes a row that is not there")
            yield key, inner.value(write.value) if write.value else choose(write.place.column, key)
