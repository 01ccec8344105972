"""Compare the saved entities with the code's. No client sees a table, so none of this breaks one."""

from collections.abc import Iterator
from typing import Any

from unwind_analysis.drift.differences import Difference
from unwind_analysis.saved.matching import match_entities
from unwind_analysis.saved_drift.columns import Columns
from unwind_analysis.saved_drift.keeping import retirement
from unwind_analysis.saved_drift.sides import Sides, files_of, states
from unwind_analysis.shapes.entities import Entity
from unwind_model import spec
from unwind_model.ids import file_of


def compare_entities(sides: Sides) -> Iterator[Difference]:
    saved = sides.saved.spec
    if not states(saved, "entities"):
        return
    actual = sides.catalog.entities
    places = {id(one): place for side in (saved.entities, actual) for place, one in enumerate(side)}
    described = [one for one in actual if not one.at.path.startswith(sides.rebuilt)]
    pairs, gone, added = match_entities(saved.entities, described)
    # A key that points to a renamed table has not changed.
    tables = {name: new.table for old, new in pairs for name in (old.name, old.table) if name and new.table}
    for old, new in pairs:
        files = {new.at.path, *(one.at.path for one in new.columns), *_files(old)}
        if not sides.is_unreadable(files):
            yield from Columns(sides, old, new, places[id(old)], places[id(new)], tables).compare()
    hidden = {id(one) for one in gone if sides.is_unreadable(_files(one))}
    is_unbuilt = sides.is_handwritten and not (pairs or added or sides.catalog.analysis.routing.routes)
    for old in () if is_unbuilt else gone:
        if id(old) not in hidden and old.priority != "DONT" and not sides.catalog.analysis.gaps:
            yield _missing(sides, old, places[id(old)])
    # With an ORM's file unread, the tables of its migrations stand in, and would all seem new.
    for new in () if hidden else added:
        if not (sides.is_handwritten and new.is_join_table):
            yield _undocumented(sides, new, places[id(new)])


def _files(entity: spec.Entity) -> set[str | None]:
    return {file_of(entity.id), *(file for one in (entity, *entity.fields) for file in files_of(one))}


def _missing(sides: Sides, entity: spec.Entity, place: int) -> Difference:
    pointer = ("entities", place)
    return sides.difference(
        "missing-entity",
        entity.name,
        f"is in {sides.saved.path}, but the code has no such entity",
        in_code=None,
        in_spec=(*pointer, "name"),
        confidence=entity.confidence,
        promised=_kind(entity),
        fix=retirement(sides, entity.name, entity, pointer),
    )


def _undocumented(sides: Sides, entity: Entity, place: int) -> Difference:
    def add(entities: list[Any]) -> None:
        entities.insert(place, sides.stored_entity(place))

    return sides.difference(
        "undocumented-entity",
        entity.name,
        f"is an entity that is not in {sides.saved.path}",
        in_code=sides.catalog.details.span(entity.at, entity.name),
        in_spec=("entities",),
        confidence=entity.evidence.confidence,
        actual=_kind(entity),
        fix=sides.fix(f"Add {entity.name}", ("entities",), add),
    )


def _kind(entity: spec.Entity | Entity) -> str:
    return f"table {entity.table}" if entity.table else f"entity {entity.name}"
