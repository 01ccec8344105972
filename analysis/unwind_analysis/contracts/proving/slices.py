"""The part of a Spec that one check is about."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from unwind_analysis.contracts.expressions import Column, Expression
from unwind_analysis.contracts.nodes import Clause, Contracts, Entity, Operation
from unwind_analysis.contracts.outcomes import Bounds
from unwind_analysis.saved.reading import Pointer

# A rule such as `len(tags) <= 5` is tried with one member more, up to this many.
_MOST_MEMBERS = 12
_MOST_REMEMBERED = 4096


@dataclass(frozen=True)
class Obstacle:
    """Why no verdict can be given. One that `is_fault` has its own diagnostic."""

    reason: str
    pointer: Pointer
    is_fault: bool = False
    is_scanned: bool = False


@dataclass(frozen=True, eq=False)
class Slice:
    """Its entities are closed under its invariants. `goals` are what is asked of it."""

    entities: dict[str, Entity]
    invariants: Sequence[Clause]
    constraints: Sequence[Clause]
    operations: Sequence[Operation]
    goals: Sequence[Clause]

    @property
    def rules(self) -> list[Clause]:
        return [one for one in (*self.invariants, *self.constraints) if one.expression]

    @cached_property
    def expressions(self) -> list[Expression]:
        stated = (one.expression for one in (*self.rules, *self.goals) if one.expression)
        return [*stated, *(one for operation in self.operations for one in operation.expressions)]

    @cached_property
    def columns(self) -> set[Column]:
        return {column for one in self.expressions for column in one.columns()}

    def sizes(self, bounds: Bounds) -> list[int]:
        compared = (
            one.operands
            for whole in self.expressions
            for one in whole.walk()
            if one.operator in ("<", "<=", "==")
        )
        counted = (pair for pair in compared if any(map(_is_count, pair)))
        numbers = (one.value + 1 for pair in counted for one in pair if type(one.value) is int)
        return [
            *range(1, bounds.rows + 1),
            *sorted({one for one in numbers if bounds.rows < one <= _MOST_MEMBERS}),
        ]


def slice_of(
    contracts: Contracts,
    names: Iterable[str],
    operations: Sequence[Operation] | None,
    goals: Sequence[Clause] = (),
) -> Slice:
    """With no `operations`, it has all that can change its entities.

    An entity that may have no rows is left out with its invariants: an example holds without its rows, and a
    proof without its rules.
    """
    general = [name for one in contracts.invariants if one.entity is None for name in entities_in(one)]
    found = {*names, *(name for one in goals for name in entities_in(one))}
    while True:
        peopled = _needed_by({*found, *general}, contracts)
        invariants = [
            one
            for one in contracts.invariants
            if _is_among(entities_in(one), found) and (one.entity is None or one.entity.name in peopled)
        ]
        own = (
            operations
            if operations is not None
            else [one for one in contracts.operations if _may_change(one, found)]
        )
        wider = found.union(*map(entities_in, invariants), *map(entities_of, own))
        if wider == found:
            break
        found = wider
    entities = {name: one for name, one in contracts.entities.items() if name in found}
    constraints = [one for one in contracts.constraints if entities_in(one) <= found]
    return Slice(entities, invariants, constraints, own, goals)


@lru_cache(_MOST_REMEMBERED)
def entities_in(clause: Clause) -> frozenset[str]:
    """Of a clause that was not read, those that are known."""
    named = {one.name.partition(".")[0] for one in clause.mentions if one.kind in ("entity", "field")}
    own = {clause.entity.name} if clause.entity else set()
    return frozenset(own | (clause.expression.entities() if clause.expression else named))


@lru_cache(_MOST_REMEMBERED)
def entities_of(operation: Operation) -> frozenset[str]:
    read = (one.entities() for one in operation.expressions)
    return frozenset(operation.changed_entities.union(*read, *map(entities_in, operation.clauses)))


def obstacles_in(clauses: Iterable[Clause]) -> Iterator[Obstacle]:
    return (
        Obstacle(one.problem, one.pointer, one.is_faulty, one.is_scanned)
        for one in clauses
        if not one.expression
    )


def obstacles_of(operation: Operation, contracts: Contracts) -> Iterator[Obstacle]:
    at = operation.pointer
    for fault in contracts.faults:
        if fault.pointer[: len(at)] == at and fault.code not in ("empty-operation", "overlapping-operations"):
            yield Obstacle(f"`{operation.name}` has a fault", at, is_fault=True)
    yield from obstacles_in(operation.clauses)
    if operation.problem:
        yield Obstacle(
            f"`{operation.name}`: {operation.problem}", (*at, "name"), is_scanned=operation.is_scanned
        )


def _needed_by(names: set[str], contracts: Contracts) -> set[str]:
    """These, and the entities of which their rows may need some."""
    rules = (*contracts.invariants, *contracts.constraints)
    while True:
        wider = names.union(*(entities_in(one) for one in rules if one.entity and one.entity.name in names))
        if wider == names:
            return names
        names = wider


def _is_count(part: Expression) -> bool:
    return part.operator == "sum" or (part.operator == "len" and part.operands[0].type.kind == "set")


def _is_among(own: frozenset[str], names: set[str]) -> bool:
    return not own or not own.isdisjoint(names)


def _may_change(operation: Operation, names: set[str]) -> bool:
    is_unread = operation.problem or any(one.expression is None for one in operation.ensures)
    return (
        _is_among(entities_of(operation), names)
        if is_unread
        else not operation.changed_entities.isdisjoint(names)
    )
