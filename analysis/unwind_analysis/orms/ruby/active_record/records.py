"""What a model's class declares: its table, its associations, its states and its validations."""

import re
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

from unwind_analysis import ir
from unwind_analysis.detail.chains import texts_of
from unwind_analysis.detail.session import Session
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import GAP, Value, text_of
from unwind_analysis.exchanges.ruby.macros import Declared, bases_of, constant, macros_of, own_method
from unwind_analysis.frameworks.rails.scopes import spelling
from unwind_analysis.languages.ruby.objects import Namespace
from unwind_analysis.orms.ruby.active_record.migrations import databases_of
from unwind_analysis.orms.ruby.active_record.naming import inflections_of
from unwind_analysis.orms.ruby.active_record.states import Enum, enums_of, lifecycles_of
from unwind_analysis.orms.ruby.active_record.tables import Table
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.entities import Column, Default, Lifecycle
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.schemas import Schema

NAME = "activerecord"
BASES = ("ActiveRecord::Base", "ApplicationRecord")

_ASSOCIATIONS = ("belongs_to", "has_one", "has_many", "has_and_belongs_to_many")
_RETYPING = ("serialize", "store", "attribute", "mount_uploader", "mount_uploaders", "enumerize", "enum")
_ISOLATES = re.compile(rb"(?m)^\s*isolate_namespace\b")
_MOST_HOPS = 4


class Association(NamedTuple):
    """Its options are those that are text, and `""` for any other that is set."""

    kind: str
    name: str
    at: ir.Site
    options: dict[str, str]

    @property
    def is_many(self) -> bool:
        return self.kind.endswith("_many")


@dataclass(frozen=True, slots=True)
class Record:
    """`name` and `at` are of the class that owns the table.

    `retyped` are the columns whose values the model converts.
    """

    name: str
    at: ir.Site
    table: Table | None
    columns: dict[str, Column]
    associations: dict[str, Association]
    enums: dict[str, Enum]
    lifecycles: tuple[Lifecycle, ...]
    scopes: frozenset[str]
    retyped: frozenset[str]

    def schema_of(self, name: str) -> Schema:
        """Return how an attribute looks in JSON."""
        column = self.columns[name]
        if enum := self.enums.get(name):
            column = replace(column, states=tuple(enum.stored))
        elif name in self.retyped:
            column = replace(column, type="unknown", is_list=False)
        elif column.type in ("decimal", "time"):
            column = replace(column, type="string" if column.type == "decimal" else "datetime")
        return schemas.marked(column.schema, Evidence("model", NAME, column.at))


def is_model(vm: Machine, cls: Value | None) -> bool:
    return isinstance(cls, Namespace) and cls.is_class and any(one in BASES for one in bases_of(vm, cls))


def is_abstract(cls: Namespace) -> bool:
    names = ("abstract_class=", "primary_abstract_class")
    return cls.name.endswith("ApplicationRecord") or any(one.name in names for one in cls.macros)


def record_of(session: Session, cls: Namespace) -> Record | None:
    return session.memo(("active record", cls.name, cls.at), lambda: _read(session, cls), None)


def target_of(session: Session, cls: Namespace, name: str, hops: int = _MOST_HOPS) -> Namespace | None:
    """Return the model to which an association leads."""
    record, rules = record_of(session, cls), inflections_of(session)
    found = record.associations.get(name) if record and hops else None
    if found is None or "polymorphic" in found.options:
        return None
    options = found.options
    written = options.get("class_name") or options.get("source_type")
    if not written and "through" in options:
        middle = target_of(session, cls, options["through"], hops - 1)
        sources = [options["source"]] if "source" in options else [rules.singularize(name), name]
        targets = (target_of(session, middle, one, hops - 1) for one in sources) if middle else ()
        return next(filter(None, targets), None)
    target = constant(
        session.vm, written or rules.camelize(rules.singularize(name) if found.is_many else name), cls
    )
    return target if is_model(session.vm, target) else None


def _read(session: Session, cls: Namespace) -> Record | None:
    vm, owner = session.vm, _table_owner(session.vm, cls)
    if owner.at is None:
        return None
    table, enums = _table_of(session, owner), enums_of(vm, cls)
    lifecycles = lifecycles_of(vm, cls)
    ignored = {name for one in macros_of(vm, cls, "ignored_columns=") for name in one.words}
    columns = {name: one for name, one in (table.columns if table else {}).items() if name not in ignored}
    for cycle in lifecycles:
        if (column := columns.get(cycle.field)) and column.type == "string":
            columns[cycle.field] = replace(column, states=cycle.states)
    columns |= {name: _with_states(columns[name], enum) for name, enum in enums.items() if name in columns}
    declared = (_association(one) for one in macros_of(vm, cls, *_ASSOCIATIONS) if one.first)
    converting = (one for one in macros_of(vm, cls, *_RETYPING) if not _keeps_type(one, columns))
    retyped = (one.words[:1] or list(one.call.options) for one in converting)
    return Record(
        owner.name,
        owner.at,
        table,
        columns,
        {one.name: one for one in declared},
        enums,
        tuple(one for one in lifecycles if one.field in columns),
        frozenset(filter(None, (one.first for one in macros_of(vm, cls, "scope")))),
        frozenset(name for names in retyped for name in names),
    )


def _keeps_type(macro: Declared, columns: dict[str, Column]) -> bool:
    """`attribute` often only gives a default."""
    column = columns.get(macro.first or "")
    types = [text_of(one) for one in macro.call.positional[1:]]
    return macro.name == "attribute" and column is not None and types in ([], [column.type])


def _with_states(column: Column, enum: Enum) -> Column:
    names, stored = tuple(enum.stored), tuple(enum.stored.values())
    default = Default(enum.stored[enum.default]) if enum.default in enum.stored else column.default
    return replace(column, states=stored, state_names=() if names == stored else names, default=default)


def _association(macro: Declared) -> Association:
    name, at = next(macro.named())
    options = {key: macro.text(key) or "" for key in macro.call.options if macro.has(key)}
    if written := macro.call.options.get("join_table"):
        options["join_table"] = spelling(written).replace(GAP, "")
    return Association(macro.name, name, at, options)


def _table_owner(vm: Machine, cls: Namespace) -> Namespace:
    """A subclass shares its parent's table, unless it names another."""
    classes = [one for one in cls.ancestors(vm) if isinstance(one, Namespace) and one.is_class]
    for one, parent in pairwise(classes):
        if (
            is_abstract(parent)
            or not is_model(vm, parent)
            or any(m.name == "table_name=" for m in one.macros)
        ):
            return one
    return classes[-1] if classes else cls


def _table_of(session: Session, cls: Namespace) -> Table | None:
    databases = databases_of(session)
    roots = [root for root in databases if cls.at and cls.at.path.startswith(root)]
    tables = databases[max(roots, key=len)] if roots else next(iter(databases.values()), {})
    return next(filter(None, map(tables.get, _table_names(session, cls))), None)


def _table_names(session: Session, cls: Namespace) -> list[str]:
    """Return the names that the table may have, the likeliest first. A setting can turn off the plural."""
    vm, rules = session.vm, inflections_of(session)
    if given := [one.call.positional[0] for one in macros_of(vm, cls, "table_name=") if one.call.positional]:
        # What is not known of it is the application's prefix, which is empty by default.
        return [spelling(given[-1]).replace(GAP, "")]
    if method := own_method(vm, cls, "table_name"):
        return texts_of(vm.call(method))
    outer, _, own = cls.name.rpartition("::")
    if cls.parent and is_model(vm, cls.parent) and not is_abstract(cls.parent):
        prefixes = [f"{rules.singularize(one)}_" for one in _table_names(session, cls.parent)[:1]]
    elif (prefix := _declared_prefix(vm, cls)) is not None:
        prefixes = [prefix]
    else:
        parts = rules.underscore(outer).split("/")
        by_module = [f"{'_'.join(parts[:n])}_" for n in range(len(parts), 0, -1) if outer]
        is_engine = by_module and session.memory.matching(_ISOLATES)
        prefixes = [*by_module, ""] if is_engine else ["", *by_module]
    word = rules.underscore(own)
    return [prefix + name for name in (rules.pluralize(word), word) for prefix in prefixes]


def _declared_prefix(vm: Machine, cls: Namespace) -> str | None:
    around = cls.parent
    while around:
        if method := own_method(vm, around, "table_name_prefix"):
            return text_of(vm.call(method))
        around = around.parent
    return next((one.first for one in reversed(macros_of(vm, cls, "table_name_prefix="))), None)
