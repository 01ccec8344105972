"""Read what one class or one `Table` declares."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from unwind_analysis import ir
from unwind_analysis.detail.chains import entries_of, flag_of, option_of, site_of
from unwind_analysis.detail.session import Session
from unwind_analysis.evaluate import classes
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    Arguments,
    Class,
    Closure,
    Library,
    Seq,
    Unknown,
    Value,
    text_of,
)
from unwind_analysis.orms.python.sqlalchemy import columns, links, tables
from unwind_analysis.orms.python.sqlalchemy.checks import checks_among
from unwind_analysis.orms.python.sqlalchemy.columns import Field
from unwind_analysis.orms.python.sqlalchemy.links import Link
from unwind_analysis.orms.python.sqlalchemy.mixins import library_columns
from unwind_analysis.routing.recorder import alternatives
from unwind_analysis.shapes.entities import Check
from unwind_analysis.typings.python.declarations import attributes_of, last_name, made_with
from unwind_analysis.typings.python.forms import Form, take_apart


@dataclass(frozen=True, slots=True)
class Mapping:
    """A subclass has only its own `fields`. Its `table` is its parent's where the two share one."""

    name: str
    at: ir.Site
    table: str | None
    fields: tuple[Field, ...] = ()
    links: tuple[Link, ...] = ()
    uniques: tuple[tuple[str, ...], ...] = ()
    checks: tuple[Check, ...] = ()
    parent: "Mapping | None" = None
    # The `Table` that it takes its columns from.
    source: ir.Site | None = None
    has_class: bool = True

    @property
    def line(self) -> list["Mapping"]:
        return [*(self.parent.line if self.parent else ()), self]

    @property
    def all_fields(self) -> list[Field]:
        return list({one.column.name: one for mapping in self.line for one in mapping.fields}.values())


def mapping_of(session: Session, cls: Class) -> Mapping | None:
    return session.memo(("sqlalchemy", cls.node.at), partial(_read_class, session, cls), None)


def read_table(vm: Machine, made: Value, at: ir.Site) -> Mapping | None:
    given = made_with(made)
    name, parts = text_of(given.get(0, "name")), given.positional[1:]
    fields = [
        columns.read_column(
            vm, text_of(own.get(None, "key") or own.get(0, "name")) or "", site_of(one) or at, one
        )
        for one, own in ((one, made_with(one)) for one in filter(None, map(columns.column_within, parts)))
    ]
    if last_name(made) != "Table" or not name or not any(one.column.name for one in fields):
        return None
    mapping = Mapping(name, at, name, tuple(one for one in fields if one.column.name), source=site_of(made))
    return _constrained(vm, replace(mapping, has_class=False), parts)


def tables_within(vm: Machine, cls: Class) -> Iterator[Mapping | None]:
    """A class may hold a `Table` that is not its own, most often as a relationship's `secondary`."""
    for name in attributes_of(vm, cls):
        value = vm.read(cls, name)
        made = made_with(value).get(1, "secondary") if is_relationship(value) else value
        if made and last_name(made) == "Table" and (at := site_of(made)):
            yield read_table(vm, made, at)


def read_imperative(vm: Machine, given: Arguments) -> Mapping | None:
    """Read the arguments of `map_imperatively`."""
    cls, made = given.at(0, "class_"), given.at(1, "local_table")
    mapping = read_table(vm, made, cls.node.at) if isinstance(cls, Class) else None
    if mapping is None or not isinstance(cls, Class):
        return None
    found = (
        links.read_link(vm, one.name, one.at or cls.node.at, made_with(one.value), None)
        for one in entries_of(vm, given.at(None, "properties"))
    )
    return replace(
        mapping, name=cls.node.name or mapping.name, has_class=True, links=tuple(filter(None, found))
    )


def annotation_of(session: Session, owner: Class, name: str) -> Value | None:
    written = next((one.full_type for one in owner.fields if one.name == name), None)
    if isinstance(function := session.vm.read(owner, name), Closure):
        body = session.vm.enter(function.node.at.path, function.node.body)
        written = body.full_type if body else None
    if written is None:
        return None
    # A type that differs with Python's version is stored in the same way.
    return next(
        (one for _, one in alternatives(session.vm.eval(written, session.types.scope_of(owner)))), None
    )


def is_relationship(value: Value | None) -> bool:
    origin = value.origin if isinstance(value, Library | Unknown) else None
    return (
        origin is not None
        and origin.arguments is not None
        and last_name(origin.source) in links.RELATIONSHIPS
    )


def _read_class(session: Session, cls: Class) -> Mapping | None:
    vm = session.vm
    if not tables.is_mapped(vm, cls):
        return None
    above = tables.mapped_parent(vm, cls)
    if above and flag_of(option_of(vm, vm.read(cls, "__mapper_args__"), "concrete")):
        above = None
    mapping = Mapping(cls.node.name or "", cls.node.at, tables.table_of(vm, cls))
    if given := read_table(vm, tables.directive(vm, cls, "__table__") or cls, cls.node.at):
        mapping = replace(given, name=mapping.name, has_class=True)
    found = list(_attributes(session, cls, tables.lineage(vm, above) if above else []))
    fields = [*mapping.fields, *(one for one in found if isinstance(one, Field))]
    for base in classes.ancestry(vm, cls) if above is None else ():
        fields += map(Field, library_columns(base, cls.node.at)) if isinstance(base, Library) else []
    distinct: dict[str | None, Field] = {}
    for field in fields:
        distinct.setdefault(field.column.column, field)
    mapping = replace(
        mapping,
        fields=tuple(distinct.values()),
        links=tuple(one for one in found if isinstance(one, Link)),
        parent=mapping_of(session, above) if above else None,
    )
    options = tables.directive(vm, cls, "__table_args__")
    return _constrained(vm, mapping, options.items if isinstance(options, Seq) else [])


def _attributes(session: Session, cls: Class, inherited: list[Class]) -> Iterator[Field | Link | None]:
    """What is `inherited` from a mapped class stays in that class's table."""
    vm, is_model = session.vm, tables.is_sqlmodel(session.vm, cls)
    owners = [one for one in tables.lineage(vm, cls) if is_model or one not in inherited]
    declared: dict[str, tuple[Class, ir.Site]] = {}
    for owner in reversed(owners) if is_model else owners:
        own = {name: (owner, at) for name, at in attributes_of(vm, owner).items() if not name.endswith("__")}
        declared |= own if is_model else {name: one for name, one in own.items() if name not in declared}
    for name, (owner, at) in declared.items():
        value = tables.attribute(vm, cls, owner, name)
        if isinstance(value, Closure | Class):
            continue
        annotation, made = annotation_of(session, owner, name), columns.column_within(value)
        if is_relationship(value):
            yield links.read_link(vm, name, at, made_with(value), annotation)
        elif is_model:
            if annotation and not name.startswith("_") and name != "model_config":
                yield columns.read_model_field(vm, name, at, value, _within_mapped(vm, annotation)[0])
        else:
            form, is_mapped = _within_mapped(vm, annotation) if annotation else (None, False)
            if made or (is_mapped and value is None):
                yield columns.read_column(vm, name, at, made, form if is_mapped else None)


def _within_mapped(vm: Machine, annotation: Value) -> tuple[Form, bool]:
    """Return the type of a column's values, and whether `Mapped` stood around it."""
    form = take_apart(vm, annotation)
    is_mapped = last_name(form.base) == "Mapped"
    form = take_apart(vm, form.arguments[0]) if is_mapped and form.arguments else form
    # A generic of a type that is not known has lost its argument.
    return form._replace(is_optional=form.is_optional or form.name == "typing.Optional"), is_mapped


def _constrained(vm: Machine, mapping: Mapping, constraints: list[Value]) -> Mapping:
    fields = {one.column.column or "": one for one in mapping.fields}
    uniques = list(mapping.uniques)

    def named(listed: list[Value]) -> list[str]:
        by_call = {one.call: name for name, one in fields.items() if one.call}
        found = (text_of(one) or by_call.get(site_of(one) or mapping.at, "") for one in listed)
        return [name if name in fields else "" for name in found]

    def change(name: str, **changes: Any) -> None:
        fields[name] = fields[name]._replace(column=replace(fields[name].column, **changes))

    for constraint in constraints:
        kind, given = last_name(constraint), made_with(constraint)
        is_unique_index = kind == "Index" and flag_of(given.named.get("unique"))
        is_partial = any(option.endswith("_where") for option in given.named)
        if kind == "PrimaryKeyConstraint":
            for name in filter(None, named(given.positional)):
                change(name, is_primary=True, is_nullable=False)
        elif kind == "ForeignKeyConstraint":
            own, targets = (vm.items(given.at(*place)) for place in enumerate(("columns", "refcolumns")))
            for name, target in zip(named(own), targets, strict=False):
                if name:
                    keyed = fields[name]._replace(reference=tables.reference_of(target))
                    fields[name] = columns.with_actions(keyed, given)
        elif kind == "UniqueConstraint" or (is_unique_index and not is_partial):
            names = named(given.positional[kind == "Index" :])
            if len(names) == 1 and all(names):
                change(names[0], is_unique=True)
            elif names and all(names):
                uniques.append(tuple(names))
    stored = {one.column.name: name for name, one in fields.items()}
    checks = (*mapping.checks, *checks_among(constraints, mapping.at, stored))
    return replace(
        mapping, fields=tuple(fields.values()), uniques=tuple(dict.fromkeys(uniques)), checks=checks
    )
