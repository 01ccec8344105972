"""The contracts of a Spec, once they are read. Each `pointer` leads to a place in its file."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from unwind_analysis.contracts.expressions import (
    INPUT,
    NOW,
    OUTPUT,
    SELF,
    Expression,
    for_all,
    old,
    rows,
    test,
    variable,
)
from unwind_analysis.contracts.kinds import TIME, Type
from unwind_analysis.saved.reading import Pointer
from unwind_model import spec

Action = Literal["create", "read", "list", "replace", "patch", "delete", "batch", "transition", "action"]
# Why a clause is there though nobody wrote it.
Implied = Literal["length", "reference", "unique", "lifecycle", "input", "clock"]
FaultCode = Literal[
    "invalid-contract",
    "undefined-name",
    "contract-type-mismatch",
    "circular-predicate",
    "empty-operation",
    "overlapping-operations",
    "unused-entity",
]


class Fault(NamedTuple):
    """`within` has the characters of the text at `pointer`. `other` is a second place with a part in it."""

    code: FaultCode
    message: str
    pointer: Pointer
    within: tuple[int, int] | None = None
    other: Pointer | None = None


class Mention(NamedTuple):
    """A name in a clause's text, and where it is declared."""

    within: tuple[int, int]
    kind: Literal["field", "input", "output", "entity", "predicate", "variable"]
    name: str
    type: Type
    declared: Pointer | None = None


@dataclass(frozen=True, eq=False)
class Clause:
    """Without an `expression`, `problem` says why. A `requires` may have a `status` and a `message`."""

    text: str
    pointer: Pointer
    expression: Expression | None
    problem: str = ""
    is_faulty: bool = False
    is_scanned: bool = False
    implied: Implied | None = None
    status: int | None = None
    message: str | None = None
    mentions: tuple[Mention, ...] = ()
    # The entity whose rows an invariant, an `always` or an `eventually` is about. Each is `self` in turn.
    entity: "Entity | None" = None

    @property
    def is_written(self) -> bool:
        return not (self.implied or self.is_scanned)

    @property
    def of_all_rows(self) -> Expression:
        """The expression with no `self` left. With `old`, it is about the rows that were there before."""
        assert self.expression
        if self.entity is None:
            return self.expression
        if self.expression.uses("old"):
            return for_all(
                SELF, self.entity.rows, self.expression, old(test("in", self.entity.row, self.entity.rows))
            )
        return for_all(SELF, self.entity.rows, self.expression)


@dataclass(frozen=True)
class Member:
    """A field, an input or an output. `declared` has its type in the Spec's own words."""

    name: str
    type: Type
    pointer: Pointer
    declared: spec.EntityField = field(compare=False, repr=False)


@dataclass(frozen=True, eq=False)
class Entity:
    """Without a single primary key, `key` is none of its `fields`."""

    name: str
    key: str
    row_type: Type
    fields: dict[str, Member]
    pointer: Pointer
    declared: spec.Entity = field(repr=False)

    @property
    def is_scanned(self) -> bool:
        return any(one.extractor for one in self.declared.provenance)

    @property
    def row(self) -> Expression:
        return variable(SELF, self.row_type)

    @property
    def rows(self) -> Expression:
        return rows(self.row_type)

    def field_of(self, row: Expression, name: str) -> Expression:
        return row if name == self.key else Expression("field", self.fields[name].type, (row,), name)


class Write(NamedTuple):
    """Give the field `place` its `value`, or with none any value that the `ensures` allow.

    With a `source`, its row is a variable that takes each member which passes the `condition`.
    """

    place: Expression
    value: Expression | None
    source: Expression | None = None
    condition: Expression | None = None
    clause: Clause | None = None

    @property
    def parts(self) -> list[Expression]:
        return [one for one in (self.place, self.value, self.source, self.condition) if one]


@dataclass(frozen=True, eq=False)
class Operation:
    """If it `has_row`, `self` is the row whose field `by` the caller names, or a new one, with any `key`.

    In a batch, `self` takes each member of `batch`, and the clauses are folded over that already. The
    `writes` are in the order in which to make them. `removals` has the rows that go, by entity. `results` has
    the value of each output that the `ensures` determine, and a list's is `result`. One that `is_implied`
    stands for a lifecycle's transition. `data` is its mapping in the Spec.
    """

    id: str
    name: str
    pointer: Pointer
    action: Action
    entity: Entity | None
    has_row: bool = False
    by: str | None = None
    key: Expression | None = None
    where: Clause | None = None
    batch: Expression | None = None
    deletes: bool = False
    inputs: dict[str, Member] = field(default_factory=dict)
    outputs: dict[str, Member] = field(default_factory=dict)
    requires: tuple[Clause, ...] = ()
    ensures: tuple[Clause, ...] = ()
    writes: tuple[Write, ...] = ()
    removals: dict[str, Expression] = field(default_factory=dict)
    results: dict[str, Expression] = field(default_factory=dict)
    data: Mapping[str, Any] = field(default_factory=dict, repr=False)
    is_scanned: bool = False
    is_implied: bool = False
    # Why nothing can be proved of it, apart from its clauses.
    problem: str = ""

    @property
    def clauses(self) -> tuple[Clause, ...]:
        return (*self.requires, *([self.where] if self.where else []), *self.ensures)

    @property
    def expressions(self) -> list[Expression]:
        stated = [one.expression for one in self.clauses if one.expression]
        written = [part for one in self.writes for part in one.parts]
        own = [self.entity.rows] if self.entity else []
        return [*own, *stated, *written, *self.removals.values(), *self.results.values()]

    @property
    def variable_types(self) -> dict[str, Type]:
        own = {SELF: self.entity.row_type} if self.entity else {}
        inputs = {INPUT + name: one.type for name, one in self.inputs.items()}
        return {NOW: TIME} | own | inputs | {OUTPUT + name: one.type for name, one in self.outputs.items()}

    @property
    def is_determined(self) -> bool:
        """Whether its clauses leave nothing to choose, apart from a new row's key."""
        return all(one.value for one in self.writes) and self.outputs.keys() <= self.results.keys()

    @property
    def changed_entities(self) -> set[str]:
        own = [self.entity.name] if self.entity and self.action == "create" else []
        return {*own, *self.removals, *(one.place.column[0] for one in self.writes)}


@dataclass
class Contracts:
    """`constraints` are the unique fields and the references, which the database keeps by refusing."""

    entities: dict[str, Entity] = field(default_factory=dict)
    operations: list[Operation] = field(default_factory=list)
    invariants: list[Clause] = field(default_factory=list)
    constraints: list[Clause] = field(default_factory=list)
    always: list[Clause] = field(default_factory=list)
    eventually: list[Clause] = field(default_factory=list)
    predicates: list[Clause] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)

    def clauses(self) -> Iterator[Clause]:
        yield from (*self.invariants, *self.always, *self.eventually, *self.predicates)
        yield from (one for operation in self.operations for one in operation.clauses)

    @property
    def has_written_rules(self) -> bool:
        return any(one.is_written for one in self.clauses()) or any(
            not (one.is_implied or one.is_scanned) for one in self.operations
        )
