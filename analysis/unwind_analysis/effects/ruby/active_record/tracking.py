"""Rows and relations as a flow sees them: each is its own, and knows what has been done to it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import NamedTuple

from unwind_analysis import ir
from unwind_analysis.detail.session import Session
from unwind_analysis.effects.ruby.callbacks import supposing
from unwind_analysis.evaluate.branches import contradicts
from unwind_analysis.evaluate.values import Conditions, Const, Value
from unwind_analysis.exchanges.ruby.macros import macros_of
from unwind_analysis.flows.tracer import Tracer
from unwind_analysis.languages.ruby.objects import Namespace
from unwind_analysis.orms.ruby.active_record.records import Association, record_of
from unwind_analysis.orms.ruby.active_record.rows import Relation, Row
from unwind_analysis.routing.recorder import alternatives
from unwind_analysis.shapes.steps import Step
from unwind_model.flows import StepKind

# In a tracer's state: each test of whether a row was found, with its read.
SEARCHES = "searches"


class Change(NamedTuple):
    """An attribute that is set. `holder` is the expression that has its value from then on."""

    name: str
    value: str
    holder: str
    conditions: Conditions


class Link(NamedTuple):
    """An association of one row. `name` is the expression by which the code knows that row."""

    owner: Tracked
    name: str
    association: Association


class Tracked(Row):
    """`was_new` is None where it is not known whether the row is in the database."""

    def __init__(
        self,
        session: Session,
        cls: Namespace,
        *,
        was_new: bool | None,
        selected: tuple[str, ...] | None = None,
    ) -> None:
        super().__init__(session, cls, selected)
        self.was_new = was_new
        self.is_filled = bool(was_new)
        self.changes: list[Change] = []
        # Whether code that is not traced may have changed it too.
        self.is_open = False
        # When it was saved, and how many changes that took in.
        self.saves: list[tuple[Conditions, int]] = []
        self._loaded: dict[str, tuple[Conditions, Value]] = {}
        # When it was last validated, and how many changes that took in.
        self.validated: tuple[Conditions, int] | None = None
        # The rows that are saved with it.
        self.attached: list[tuple[Association, Tracked]] = []

    @property
    def is_new(self) -> bool | None:
        now = self._session.vm.conditions
        if any(always_held(when, now) for when, _ in self.saves):
            return False
        may_be_saved = any(not contradicts(when, now) for when, _ in self.saves)
        return None if self.was_new and may_be_saved else self.was_new

    def is_like(self, other: Value) -> bool:
        """One row stands for both arms of a branch, and keeps only what is true of both."""
        if not isinstance(other, Tracked) or (other.cls, other.selected) != (self.cls, self.selected):
            return False
        if self.was_new != other.was_new:
            self.was_new = other.was_new = None
        self.is_open |= other.is_open or other.changes != self.changes
        self.is_filled = other.is_filled = self.is_filled and other.is_filled
        return True

    def change(self, name: str, value: str, holder: str | None = None) -> None:
        self.changes.append(Change(name, value, holder or value, self._session.vm.conditions))

    def unsaved(self) -> dict[str, str]:
        now = self._session.vm.conditions
        start = max((count for when, count in self.saves if always_held(when, now)), default=0)
        possible = (one for one in self.changes[start:] if not contradicts(one.conditions, now))
        return {one.name: one.value if always_held(one.conditions, now) else one.holder for one in possible}

    def is_unchanged(self, column: str) -> bool:
        """Say whether a column is certain to have the value with which it was read."""
        record = self.record
        if record is None or self.is_open or self.was_new is not False or column not in record.columns:
            return False
        # A setter of another name may set any column, and a list or a hash can change in place.
        is_plain = column not in record.retyped and record.columns[column].type not in ("json", "unknown")
        names = (one.name if one.name in record.columns else f"{one.name}_id" for one in self.changes)
        return is_plain and all(name != column and name in record.columns for name in names)

    def load(self, name: str, value: Value) -> None:
        self._loaded[name] = self._session.vm.conditions, value

    def loaded_as(self, name: str) -> Value | None:
        when, value = self._loaded.get(name, ((), None))
        return value if always_held(when, self._session.vm.conditions) else None

    def note_saved(self) -> None:
        self.saves.append((self._session.vm.conditions, len(self.changes)))


@dataclass(frozen=True, slots=True)
class Criteria:
    """`presets` are what a row that is built from the relation starts with.

    `link` is the association that it comes from, and `is_whole` says that nothing has narrowed that.
    """

    filters: tuple[str, ...] = ()
    presets: tuple[tuple[str, str], ...] = ()
    link: Link | None = None
    is_whole: bool = True

    def narrowed(self, filters: list[str], presets: dict[str, str] | None = None) -> Criteria:
        more = tuple((presets or {}).items())
        return replace(self, filters=(*self.filters, *filters), presets=self.presets + more, is_whole=False)

    @property
    def test(self) -> str | None:
        several = len(self.filters) > 1
        return " and ".join(f"({one})" if several and " or " in one else one for one in self.filters) or None


class Query(Relation):
    """`node` is the call that made it, and `read` its step, which the next call in a chain replaces."""

    def __init__(self, row: Tracked, criteria: Criteria, node: ir.Node | None = None) -> None:
        super().__init__(row)
        self.criteria = criteria
        self.node = node
        self.read: Step | None = None

    def is_like(self, other: Value) -> bool:
        return isinstance(other, Query) and other.row.cls is self.row.cls

    def withdraw(self, tracer: Tracer) -> bool:
        """Take back its read, and say whether there was one."""
        if self.read is None or self.read not in tracer.current:
            return False
        tracer.current.remove(self.read)
        return True


@contextmanager
def unless_found(tracer: Tracer, read: Step) -> Iterator[None]:
    """The test is spelled last of all, since the code has yet to name the row."""
    with supposing(tracer, None) as test:
        tracer.state.setdefault(SEARCHES, []).append((test, read))
        yield


def row_in(value: Value | None) -> Tracked | None:
    """Return the row that a value is, unless it is nil."""
    held = [one for _, one in alternatives(value) if not isinstance(one, Const)] if value else []
    return held[0] if len(held) == 1 and isinstance(held[0], Tracked) else None


def always_held(then: Conditions, now: Conditions) -> bool:
    """Say whether every way to here has come through a place that had these conditions."""
    return all(one in now for one in then)


def step_on(
    session: Session, kind: StepKind, cls: Namespace, action: str | None = None, test: str | None = None
) -> Step:
    """A model that names its table may share it with another, which is then the entity."""
    record = record_of(session, cls)
    is_named = record and record.table and macros_of(session.vm, cls, "table_name=")
    entity = None if record is None else record.table.name if is_named and record.table else record.at
    return Step(kind, cls.name, entity, action, expression=test)
