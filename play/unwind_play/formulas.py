"""The parts of a program that only contracts need: folds, filters in SQL, and exact arithmetic."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, fields, is_dataclass
from typing import TYPE_CHECKING, Literal

from unwind_play.design.nodes import Column, Table

if TYPE_CHECKING:
    from unwind_play.programs import Assignment, Expression, Local, Statement

FoldKind = Literal["any", "count", "sum", "exact sum", "set", "list", "index"]


@dataclass(frozen=True)
class Apply:
    """A function that each stack has a spelling for. Those named `sql …` make filters.

    `sent` is an input as it was validated. `given` is a value that a test has shown not to be null, and
    `present` one that is not null for a reason that a type checker cannot see.
    """

    name: str
    arguments: tuple[Expression, ...]


@dataclass(frozen=True)
class Stored:
    """A column, within a filter."""

    table: Table
    column: Column


@dataclass(frozen=True)
class Pick:
    """A column of a row that is not held in a local of its own."""

    row: Expression
    column: Column


@dataclass(frozen=True)
class Fold:
    """It takes the `value` of each `item` that passes the `condition`. An `index` has the items by that."""

    kind: FoldKind
    item: Local
    source: Expression
    value: Expression
    condition: Expression | None = None


@dataclass(frozen=True)
class Query:
    """The first row that passes or null, all of them by their keys, their count, or a column's sum."""

    kind: Literal["find", "rows", "count", "sum"]
    table: Table
    filter: Expression | None = None
    column: Column | None = None


@dataclass(frozen=True)
class Change:
    """It changes every row that passes. Its result is the first of them, changed, or null."""

    result: Local | None
    table: Table
    filter: Expression | None
    values: tuple[Assignment, ...]


@dataclass(frozen=True)
class Remove:
    table: Table
    filter: Expression | None


@dataclass(frozen=True)
class For:
    item: Local
    source: Local
    body: tuple[Statement, ...]


def parts_of(whole: object) -> Iterator[object]:
    """Yield the statements and expressions at any depth."""
    if isinstance(whole, tuple | list):
        for one in whole:
            yield from parts_of(one)
    elif is_dataclass(whole) and type(whole).__module__ in (__name__, "unwind_play.programs"):
        yield whole
        yield from parts_of([getattr(whole, one.name) for one in fields(whole)])
