"""The mapped classes and their relationships, by name."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from unwind_analysis.detail.session import Session
from unwind_analysis.effects.python.reading import class_of, options_of
from unwind_analysis.evaluate.values import Class, Value
from unwind_analysis.guards.python.flask_users.guard import CurrentUser
from unwind_analysis.orms.python.sqlalchemy.mappings import Mapping, mapping_of
from unwind_analysis.orms.python.sqlalchemy.model import SqlAlchemy
from unwind_analysis.shapes.entities import Entity, Relationship
from unwind_analysis.typings.python.declarations import classes_named


class Row(NamedTuple):
    value: Value
    cls: Class
    mapping: Mapping


def row_of(session: Session, value: Value | None) -> Row | None:
    for held in options_of(value):
        one = held.guard.user() if isinstance(held, CurrentUser) else held
        if (cls := class_of(session, one)) and (mapping := mapping_of(session, cls)):
            return Row(one, cls, mapping)
    return None


def stored_in(mapping: Mapping) -> Mapping:
    """A subclass may share its parent's table."""
    return next(one for one in mapping.line if one.table == mapping.table)


def entity_named(session: Session, name: str) -> Entity | None:
    def by_name() -> dict[str, Entity]:
        return {one.name: one for one in reversed(session.entities(session.model(SqlAlchemy)))}

    found: dict[str, Entity] = session.memo("sqlalchemy entities by name", by_name, {})
    return found.get(name)


def class_named(session: Session, name: str) -> Class | None:
    entity = entity_named(session, name)
    found = classes_named(session, name, entity.at.path) if entity else ()
    return next((one for one in found if mapping_of(session, one)), None)


def relationship_of(session: Session, mapping: Mapping, name: str) -> Relationship | None:
    if has_column(mapping, name):
        return None
    entities = filter(None, (entity_named(session, one.name) for one in mapping.line))
    return next((one for entity in entities for one in entity.relationships if one.name == name), None)


def has_column(mapping: Mapping, name: str) -> bool:
    return any(one.column.name == name for one in mapping.all_fields)


def dependants(
    session: Session, empty: set[tuple[str, str]], name: str
) -> Iterator[tuple[Relationship, Entity]]:
    """Without a cascade, a session empties the key of each child. What is `empty` has none."""
    entity = entity_named(session, name)
    for link in entity.relationships if entity else ():
        is_held = link.kind != "belongsTo" and (name, link.name) not in empty
        if is_held and (other := entity_named(session, link.target)):
            yield link if link.on_delete == "cascade" else replace(link, on_delete="set null"), other
