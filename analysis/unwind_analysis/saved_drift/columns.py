"""Compare one saved entity with the code's: its table, its columns and its unique sets."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from unwind_analysis.drift.differences import LIKELY, Difference
from unwind_analysis.saved.matching import match_fields
from unwind_analysis.saved_drift.keeping import rename, retirement
from unwind_analysis.saved_drift.lifecycles import Lifecycles
from unwind_analysis.saved_drift.sides import Sides, is_scanned, states
from unwind_analysis.saved_drift.traits import differing_traits, set_values
from unwind_analysis.shapes.entities import Column, Entity
from unwind_analysis.storing import id_of
from unwind_analysis.text import Span
from unwind_model import spec


class Columns:
    """`old_place` and `new_place` are the entity's positions in the Spec and in the catalog."""

    def __init__(
        self,
        sides: Sides,
        old: spec.Entity,
        new: Entity,
        old_place: int,
        new_place: int,
        tables: Mapping[str, str],
    ) -> None:
        self._sides, self._old, self._new, self._tables = sides, old, new, tables
        self._pointer = ("entities", old_place)
        self._new_place = new_place
        self._confidence = min(old.confidence, new.evidence.confidence)
        self._places = {id(one): at for side in (old.fields, new.columns) for at, one in enumerate(side)}

    def compare(self) -> Iterator[Difference]:
        old, new = self._old, self._new
        if old.table and new.table and old.table != new.table:
            yield self._renamed_table()
        pairs, gone, added = match_fields(old.fields, new.columns)
        lifecycles = Lifecycles(self._sides, old, new, self._pointer, self._new_place)
        yield from lifecycles.compare(pairs)
        # An entity with no columns at all has them somewhere that was not read.
        if not (states(old, "fields") and new.columns):
            return
        for field, column in pairs:
            yield from self._mismatch(field, column, has_new_states=column.name in lifecycles.restated)
        related = {one.name for one in new.relationships}
        for field in () if self._sides.catalog.analysis.gaps or old.priority == "DONT" else gone:
            if field.priority != "DONT" and (is_scanned(field) or field.name not in related):
                yield self._missing(field)
        yield from (self._undocumented(one) for one in added if is_scanned(old) or not _is_routine(one))
        if states(old, "uniques"):
            yield from self._uniques()

    def _renamed_table(self) -> Difference:
        def change(entity: dict[str, Any]) -> None:
            rename(entity, id_of(self._new), {"table": self._new.table})

        return self._sides.mismatch(
            "column-mismatch",
            self._new.name,
            f"the table {self._old.table}",
            f"the table {self._new.table}",
            in_code=self._span(self._new),
            in_spec=(*self._pointer, "table"),
            confidence=self._confidence,
            fix=self._sides.fix(f"Rename the table of {self._new.name}", self._pointer, change),
        )

    def _mismatch(
        self, field: spec.EntityField, column: Column, *, has_new_states: bool
    ) -> Iterator[Difference]:
        traits = list(differing_traits(field, column, self._tables))
        traits = [one for one in traits if not (has_new_states and one.keys == ("values",))]
        if not traits:
            return
        place, subject = self._places[id(field)], f"{self._new.name}.{column.name}"

        def change(entry: dict[str, Any]) -> None:
            wanted = self._stored(column)
            for key in (key for trait in traits for key in trait.keys):
                if key == "values" and column.states:
                    set_values(entry, list(column.states))
                elif key not in wanted:
                    entry.pop(key, None)
                elif key in entry or is_scanned(field):
                    entry[key] = wanted[key]
            if "pk" in entry:
                entry["pk"] = column.is_primary

        pointer = (*self._pointer, "fields", place)
        is_doubtful = all(one.is_doubtful for one in traits)
        yield self._sides.mismatch(
            "column-mismatch",
            subject,
            " and ".join(one.promised for one in traits),
            " and ".join(one.actual for one in traits),
            in_code=self._span(column),
            in_spec=(*pointer, traits[0].keys[0]),
            confidence=min(self._confidence, field.confidence, LIKELY if is_doubtful else 1),
            fix=self._sides.fix(f"Update {subject}", pointer, change),
        )

    def _missing(self, field: spec.EntityField) -> Difference:
        pointer, subject = (
            (*self._pointer, "fields", self._places[id(field)]),
            f"{self._new.name}.{field.name}",
        )
        return self._sides.difference(
            "missing-column",
            subject,
            f"is in {self._sides.saved.path}, but the code has no such column",
            in_code=self._span(self._new),
            in_spec=(*pointer, "name"),
            confidence=min(self._confidence, field.confidence),
            promised=f"column {field.name}",
            fix=retirement(self._sides, subject, field, pointer),
        )

    def _undocumented(self, column: Column) -> Difference:
        pointer, subject = (*self._pointer, "fields"), f"{self._new.name}.{column.name}"

        def add(fields: list[Any]) -> None:
            fields.insert(self._places[id(column)], self._stored(column))

        return self._sides.difference(
            "undocumented-column",
            subject,
            f"is a column that is not in {self._sides.saved.path}",
            in_code=self._span(column),
            in_spec=pointer,
            # A person may have listed only the columns that matter.
            confidence=self._confidence if is_scanned(self._old) else LIKELY,
            actual=f"column {column.name}",
            fix=self._sides.fix(f"Add {subject}", pointer, add),
        )

    def _uniques(self) -> Iterator[Difference]:
        promised, actual = ({frozenset(one): one for one in side.uniques} for side in (self._old, self._new))

        def change(columns: list[str], uniques: list[Any]) -> None:
            others = [one for one in uniques if set(one) != set(columns)]
            uniques[:] = others if len(others) < len(uniques) else [*uniques, columns]

        for key, columns in (promised | actual).items():
            if (key in promised) != (key in actual) and len(key) > 1:
                subject, pointer = f"{self._new.name}({', '.join(columns)})", (*self._pointer, "uniques")
                words = ["not unique", "unique"]
                yield self._sides.mismatch(
                    "column-mismatch",
                    subject,
                    words[key in promised],
                    words[key in actual],
                    in_code=self._span(self._new),
                    in_spec=pointer,
                    confidence=self._confidence,
                    fix=self._sides.fix(f"Update {subject}", pointer, partial(change, list(columns))),
                )

    def _stored(self, column: Column) -> Any:
        return self._sides.stored_entity(self._new_place)["fields"][self._places[id(column)]]

    def _span(self, declared: Entity | Column) -> Span | None:
        return self._sides.catalog.details.span(declared.at, declared.name)


def _is_routine(column: Column) -> bool:
    return column.is_primary or column.generator is not None
