"""Read a `relationship`, and settle its direction once all tables are known."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from unwind_analysis import ir
from unwind_analysis.detail.chains import entries_of, flag_of, site_of
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    Applied,
    Arguments,
    Class,
    Closure,
    Library,
    Seq,
    Value,
    is_none,
    text_of,
)
from unwind_analysis.orms.python.sqlalchemy import tables
from unwind_analysis.orms.python.sqlalchemy.columns import Field
from unwind_analysis.shapes.entities import Relationship
from unwind_analysis.typings.python.annotations import LISTS, MAPS
from unwind_analysis.typings.python.declarations import last_name, made_with
from unwind_analysis.typings.python.forms import name_of, take_apart
from unwind_model.spec import RelationshipKind

RELATIONSHIPS = ("relationship", "Relationship", "relation", "dynamic_loader")

_COLLECTIONS = ("WriteOnlyMapped", "DynamicMapped")
_NAME = re.compile(r"[A-Za-z_][\w.]*")
_HOLDS_MANY = re.compile(r"\b([lL]ist|[sS]et|[dD]ict|Sequence|WriteOnlyMapped|DynamicMapped)\[")
_OPPOSITES: dict[RelationshipKind, RelationshipKind] = {
    "belongsTo": "hasMany",
    "hasMany": "belongsTo",
    "hasOne": "belongsTo",
    "manyToMany": "manyToMany",
}


class Link(NamedTuple):
    """`keys` are the columns that it says hold the key, by their names or by the calls that make them."""

    name: str
    at: ir.Site
    target: str
    is_list: bool | None = None
    through: str | None = None
    has_secondary: bool = False
    keys: frozenset[str | ir.Site] = frozenset()
    points_up: bool = False
    deletes: bool = False
    back: "Link | None" = None


class End(NamedTuple):
    """One side of a relationship: the tables of a class and of its parents, and their columns."""

    name: str
    tables: frozenset[str | None]
    fields: Sequence[Field]


def read_link(vm: Machine, name: str, at: ir.Site, given: Arguments, declared: Value | None) -> Link | None:
    """`declared` is the attribute's annotation."""
    named = dict(given.named)
    if more := named.get("sa_relationship_kwargs"):
        named |= {one.name: one.value for one in entries_of(vm, more)}
    annotated, is_list = _annotated_target(vm, declared) if declared else (None, None)
    if (target := _class_name(vm, given.get(0, "argument")) or annotated) is None:
        return None
    secondary = _called(vm, given.get(1, "secondary") or named.get("link_model"))
    link = _with_options(vm, Link(name, at, target, is_list, _table_name(vm, secondary)), named)
    link = link._replace(has_secondary=secondary is not None and not is_none(secondary))
    back = named.get("backref")
    if back_name := text_of(back) or text_of(made_with(back).get(0, "name")):
        return link._replace(back=_with_options(vm, Link(back_name, at, ""), made_with(back).named))
    return link


def settle(link: Link, own: End, other: End) -> list[tuple[str, Relationship]]:
    """Return the relationship and its `backref`, each with the name of the class that has it."""
    outgoing, incoming = _keys(link, own, other), _keys(link, other, own)
    is_pointing = link.points_up if own.tables == other.tables else not (incoming and link.is_list is None)
    kind: RelationshipKind = "hasOne" if link.is_list is False else "hasMany"
    if link.has_secondary:
        kind, outgoing, incoming = "manyToMany", [], []
    elif outgoing and not link.is_list and (is_pointing or own.tables != other.tables):
        kind = "belongsTo"
    elif not incoming and link.is_list is None:
        return []
    keys = outgoing if kind == "belongsTo" else incoming
    holder = link.back if kind == "belongsTo" else link
    on_delete = next((one.on_delete for one in keys if one.on_delete), None)

    def made(name: str, kind: RelationshipKind, target: str) -> Relationship:
        return Relationship(
            name=name,
            kind=kind,
            target=target,
            at=link.at,
            columns=tuple(one.column.column or one.column.name for one in keys),
            through=link.through,
            on_delete="cascade" if holder and holder.deletes and not link.has_secondary else on_delete,
            on_update=next((one.on_update for one in keys if one.on_update), None),
        )

    found = [(own.name, made(link.name, kind, other.name))]
    if link.back:
        is_single = kind == "belongsTo" and link.back.is_list is False
        found.append(
            (other.name, made(link.back.name, "hasOne" if is_single else _OPPOSITES[kind], own.name))
        )
    return found


def _keys(link: Link, holder: End, target: End) -> list[Field]:
    """Return the holder's columns that point to the target. One that joins it to its parent is none."""
    pointing = [one for one in holder.fields if one.reference and one.reference.table in target.tables]
    pointing = [one for one in pointing if not (one.column.is_primary and target.tables <= holder.tables)]
    named = [one for one in pointing or holder.fields if link.keys & {one.column.name, one.call}]
    is_by_call = any(isinstance(one, ir.Site) for one in link.keys)
    return named if named or is_by_call else pointing


def _with_options(vm: Machine, link: Link, named: dict[str, Value]) -> Link:
    keys: set[str | ir.Site] = set()
    for option in ("foreign_keys", "primaryjoin"):
        listed = _called(vm, named.get(option)) if option == "foreign_keys" else named.get(option)
        for one in listed.items if isinstance(listed, Seq) else [listed]:
            words = {name.rpartition(".")[2] for name in _NAME.findall(text_of(one) or "")}
            keys |= words - {"id"} if not keys or option == "foreign_keys" else set()
            keys |= (
                {at}
                if isinstance(one, Library) and option == "foreign_keys" and (at := site_of(one))
                else set()
            )
    cascades = set(re.findall(r"[\w-]+", text_of(named.get("cascade")) or ""))
    is_list = flag_of(named.get("uselist"))
    return link._replace(
        is_list=link.is_list if is_list is None else is_list,
        keys=frozenset(keys),
        points_up="remote_side" in named,
        deletes=bool(cascades & {"all", "delete"} or flag_of(named.get("cascade_delete"))),
    )


def _annotated_target(vm: Machine, declared: Value) -> tuple[str | None, bool | None]:
    """Names in quotes are often not imported, so they are read as they are written."""
    if (text := text_of(declared)) is not None:
        names = [name for name in _NAME.findall(text) if name != "None"]
        return names[-1].rpartition(".")[2] if names else None, _HOLDS_MANY.search(text) is not None
    if isinstance(declared, Applied):
        inner = [one for one in declared.arguments if not is_none(one)]
        name, is_list = _annotated_target(vm, inner[-1]) if inner else (None, None)
        return name, is_list or name_of(declared.base) in LISTS | MAPS or last_name(
            declared.base
        ) in _COLLECTIONS
    base = take_apart(vm, declared).base
    return (base.node.name, False) if isinstance(base, Class) else (None, None)


def _called(vm: Machine, value: Value | None) -> Value | None:
    return vm.call(value) if isinstance(value, Closure) else value


def _class_name(vm: Machine, value: Value | None) -> str | None:
    value = _called(vm, value)
    return value.node.name if isinstance(value, Class) else (text_of(value) or "").rpartition(".")[2] or None


def _table_name(vm: Machine, value: Value | None) -> str | None:
    if isinstance(value, Class):
        return tables.table_of(vm, value)
    return text_of(made_with(value).get(0, "name") if last_name(value) == "Table" else value)
