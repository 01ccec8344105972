"""Make an entity of each table, with what its model adds."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace

from unwind_analysis import ir
from unwind_analysis.detail.session import Session
from unwind_analysis.exchanges.ruby.macros import world_of
from unwind_analysis.languages.ruby.objects import Namespace
from unwind_analysis.orms.ruby.active_record.migrations import databases_of
from unwind_analysis.orms.ruby.active_record.naming import inflections_of, join_table_name
from unwind_analysis.orms.ruby.active_record.records import (
    NAME,
    Association,
    Record,
    is_abstract,
    is_model,
    record_of,
    target_of,
)
from unwind_analysis.orms.ruby.active_record.tables import Table
from unwind_analysis.shapes.entities import Entity, Relationship
from unwind_analysis.shapes.evidence import Evidence
from unwind_model.spec import ReferentialAction

_SUBCLASS = re.compile(rb"(?m)^\s*class\s+[\w:]+\s*<\s*[\w:]+\s*(#|;|$)")
_MODEL = re.compile(rb"< *[\w:]*(ActiveRecord::Base|Record)\b|self\.table_name *=")
_ELSEWHERE = re.compile(r"(^|/)(db|script|generators|tasks|controllers|mailers|jobs|serializers)/")
_DEPENDENT: dict[str | None, ReferentialAction] = {
    **dict.fromkeys(("destroy", "destroy_async", "delete", "delete_all"), "cascade"),
    **dict.fromkeys(("restrict", "restrict_with_error", "restrict_with_exception"), "restrict"),
    "nullify": "set null",
}


def entities_of(session: Session) -> Iterator[Entity]:
    tables = [table for tables in databases_of(session).values() for table in tables.values()]
    models = _models(session, [one.name for one in tables]) if tables else {}
    rules, taken = inflections_of(session), {cls.name for cls, _ in models.values()}
    for table in tables:
        if found := models.get((table.at, table.name)):
            yield _modelled(session, table, *found)
        else:
            is_join = len(table.columns) == 2 and all(one.endswith("_id") for one in table.columns)
            name = rules.camelize(table.name if is_join else rules.singularize(table.name))
            yield replace(_bare(table), name=table.name if name in taken else name, is_join_table=is_join)


def _models(session: Session, tables: list[str]) -> dict[tuple[ir.Site, str], tuple[Namespace, Record]]:
    """Return each table's model. Of several, it is the one after which the table is named."""
    vm, world, rules = session.vm, world_of(session.vm), inflections_of(session)
    found: dict[tuple[ir.Site, str], tuple[Namespace, Record]] = {}
    for path in session.memory.matching(_SUBCLASS):
        if _ELSEWHERE.search(path.rpartition("models/")[0] or path):
            continue
        plural = rules.pluralize(posixpath.basename(path).removesuffix(".rb"))
        is_named = "models/" in path and any(one.endswith(plural) for one in tables)
        if not is_named and not session.memory.skim(path, _declares_a_model):
            continue
        world.load(vm, path)
        # Preparing a module opens the classes within it, so the list grows.
        for cls in world.opened[path]:
            cls.prepare(vm)
            record = record_of(session, cls) if is_model(vm, cls) and not is_abstract(cls) else None
            if record and record.table and record.at == cls.at:
                is_named = rules.pluralize(rules.underscore(cls.name)).replace("/", "_") == record.table.name
                key = record.table.at, record.table.name
                if is_named or key not in found:
                    found[key] = cls, record
    return found


def _declares_a_model(text: bytes) -> bool:
    return _MODEL.search(text) is not None


def _bare(table: Table) -> Entity:
    uniques = dict.fromkeys(table.uniques.values())
    columns = (
        replace(
            one,
            is_unique=(name,) in uniques,
            references=table.keys[name].table if name in table.keys else None,
        )
        for name, one in table.columns.items()
    )
    return Entity(
        name=table.name,
        table=table.name,
        at=table.at,
        evidence=Evidence("orm", NAME, table.at),
        columns=tuple(columns),
        uniques=tuple(one for one in uniques if len(one) > 1),
        checks=tuple(table.checks),
    )


def _modelled(session: Session, table: Table, cls: Namespace, record: Record) -> Entity:
    entity = _bare(replace(table, columns=table.columns | record.columns))
    relationships: list[Relationship] = []
    references: dict[str, str] = {}
    for association in record.associations.values():
        target = target_of(session, cls, association.name)
        other = target and record_of(session, target)
        if target and other and other.table:
            relationships.append(_relationship(session, cls, table, association, other.name, other.table))
            if association.kind == "belongs_to":
                references |= dict.fromkeys(relationships[-1].columns, other.table.name)
    return replace(
        entity,
        name=cls.name,
        at=record.at,
        columns=tuple(
            replace(one, references=one.references or references.get(one.name)) for one in entity.columns
        ),
        relationships=tuple(relationships),
        lifecycles=record.lifecycles,
    )


def _relationship(
    session: Session, cls: Namespace, own: Table, association: Association, target: str, other: Table
) -> Relationship:
    kind, name, at, options = association
    made = Relationship(name=name, kind="manyToMany", target=target, at=at)
    if kind == "has_and_belongs_to_many":
        return replace(made, through=options.get("join_table") or join_table_name(own.name, other.name))
    if "through" in options:
        middle = target_of(session, cls, options["through"])
        record = middle and record_of(session, middle)
        through = record.table if record else None
        # Only a table that points at both sides joins them.
        is_joined = record and any(
            one.kind == "belongs_to"
            and middle
            and target_of(session, middle, one.name) is target_of(session, cls, name)
            for one in record.associations.values()
        )
        made = made if is_joined else replace(made, kind="hasMany")
        return replace(
            made,
            kind=made.kind if kind == "has_many" else "hasOne",
            through=through.name if through else None,
        )
    stem = name if kind == "belongs_to" else options.get("as")
    stem = stem or inflections_of(session).underscore(cls.name.rpartition("::")[2])
    column, holder = options.get("foreign_key") or f"{stem}_id", own if kind == "belongs_to" else other
    key = holder.keys.get(column)
    dependent = None if kind == "belongs_to" else _DEPENDENT.get(options.get("dependent"))
    return replace(
        made,
        kind="belongsTo" if kind == "belongs_to" else "hasMany" if association.is_many else "hasOne",
        columns=(column,) if column in holder.columns else (),
        on_delete=dependent or (key.on_delete if key else None),
        on_update=key.on_update if key else None,
    )
