"""A handler's statements so far, and what they have read and written."""

import keyword
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from unwind_analysis.contracts import expressions
from unwind_analysis.contracts.expressions import INPUT, OUTPUT, SELF, Expression
from unwind_play import programs as p
from unwind_play.contracts.ages import free_names, reads_in
from unwind_play.contracts.bindings import Binding
from unwind_play.contracts.facts import Facts
from unwind_play.conventions.refusal import NoConventionError, quoted
from unwind_play.design.names import Namespace, SpecText
from unwind_play.design.nodes import Column, Design, Table
from unwind_play.formulas import parts_of

# In the log, it stands for rows that come or go.
ROWS = "*"

_TAKEN = """
all and any arguments await body c caller case catch const convert cookies db default delete do enum eq eval
export extends failure false function gt gte guards headers implements inArray instanceof interface
isNotNull isNull let lt lte models ne new not notInArray null or package params private protected public
query router rules sent set sorted static sum super switch this throw true typeof undefined var void z
"""


class Snapshot(NamedTuple):
    """A row, or rows, as they were after so many writes. One that is not `is_sure` may be null.

    A loop's row has the `filter` that all its rows pass, if that can be used outside the loop.
    """

    local: p.Local
    stamp: int
    is_sure: bool = False
    filter: p.Expression | None = None


@dataclass(frozen=True)
class Scope:
    """`bound` has the variables of loops and folds. Within one, nothing asks the database."""

    facts: Facts
    bound: Mapping[str, Snapshot | p.Local] = field(default_factory=dict)

    def given(self, fact: Expression, *, is_true: bool = True) -> "Scope":
        return replace(self, facts=self.facts.given(fact, is_true=is_true))

    def binding(self, name: str, source: Expression, item: Snapshot | p.Local) -> "Scope":
        return Scope(self.facts.within(name, source), {**self.bound, name: item})

    def binds(self, whole: Expression) -> bool:
        return not self.bound.keys().isdisjoint(free_names(whole))


class Draft:
    """`log` has the columns that are written so far. What reads the state before goes ahead of them all."""

    def __init__(self, binding: Binding, design: Design) -> None:
        self.binding, self.design, self.operation = binding, design, binding.operation
        self.statements: list[p.Statement] = []
        self.log: list[expressions.Column] = []
        self.snapshots: dict[Expression, list[Snapshot]] = {}
        self.variables: dict[str, p.Expression] = {}
        self._first_write: int | None = None
        self._names = Namespace("value", {*_TAKEN.split(), *keyword.kwlist})
        # The item of each conversion of a list.
        self.member = self.local("member")
        by_id = {one.id: one for one in design.tables}
        self.tables = {
            name: by_id[SpecText(one.declared.id)] for name, one in binding.contracts.entities.items()
        }
        references = (
            (name, one.field) for name, table in self.tables.items() for one in table.columns if one.reference
        )
        grown = self.operation.entity.name if self.operation.entity and self.is_create else None
        self.scope = Scope(Facts(frozenset(references), frozenset(self.operation.removals), grown))

    @property
    def is_create(self) -> bool:
        return self.operation.action == "create"

    def column(self, entity: str, name: str | None = None) -> Column:
        """With no name, it is the key."""
        table = self.tables[entity]
        is_key = name in (None, self.binding.contracts.entities[entity].key)
        own = table.key if is_key else [one for one in table.columns if one.field == name]
        if len(own) != 1 or own[0].type == "unknown":
            wanted = "key" if is_key else f"column {quoted(name)}"
            raise NoConventionError(f"{quoted(entity)} has no single {wanted} of a known type")
        return own[0]

    def local(self, hint: str) -> p.Local:
        return p.Local(self._names.add(hint.removeprefix(INPUT).partition("#")[0]))

    def named(self, hint: str, value: p.Expression, *, is_early: bool = False) -> p.Local:
        """One that `is_early` is worked out before the first write."""
        statement = p.Let(local := self.local(hint), value)
        if is_early and self._first_write is not None:
            self._put_ahead(statement)
        else:
            self.statements.append(statement)
        return local

    def _put_ahead(self, statement: p.Let) -> None:
        """What it names goes with it, which reads nothing that was written either."""
        assert self._first_write is not None
        for used in (one for one in parts_of(statement.value) if isinstance(one, p.Local)):
            later = self.statements[self._first_write :]
            if own := next((one for one in later if isinstance(one, p.Let) and one.result == used), None):
                self.statements.remove(own)
                self._put_ahead(own)
        self.statements.insert(self._first_write, statement)
        self._first_write += 1

    def write(self, statement: p.Statement, columns: Iterable[expressions.Column]) -> None:
        self._first_write = len(self.statements) if self._first_write is None else self._first_write
        self.statements.append(statement)
        self.log += columns

    def refuse_unless(self, holds: Expression, failed: p.Expression, status: int, message: str) -> None:
        """`failed` is the code of its opposite. What is true of the state before stays known."""
        self.statements.append(p.If(failed, (p.Fail(status, SpecText(message)),)))
        self.scope = self.scope.given(holds) if self.is_early(holds) else self.scope

    def is_early(self, whole: Expression) -> bool:
        """Whether its value is known before the first write."""
        is_late = (one.startswith(OUTPUT) or (one == SELF and self.is_create) for one in free_names(whole))
        return not any(is_late) and all(is_old for _, is_old in reads_in(whole))

    def shows(self, stamp: int, column: expressions.Column, *, is_old: bool) -> bool:
        """Whether what was read after so many writes has the column as it was before, or else is now."""
        return column not in (self.log[:stamp] if is_old else self.log[stamp:])

    def is_current(self, stamp: int, table: Table) -> bool:
        return all(self.tables[name] is not table for name, _ in self.log[stamp:])
