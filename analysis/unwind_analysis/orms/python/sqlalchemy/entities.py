"""Find every mapping in a project, and join them into entities."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace

from unwind_analysis import ir
from unwind_analysis.detail.session import Session
from unwind_analysis.evaluate.values import Arguments
from unwind_analysis.orms.python.sqlalchemy import links
from unwind_analysis.orms.python.sqlalchemy.columns import Field
from unwind_analysis.orms.python.sqlalchemy.mappings import (
    Mapping,
    mapping_of,
    read_imperative,
    read_table,
    tables_within,
)
from unwind_analysis.shapes.entities import Column, Entity, Relationship
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.typings.python.declarations import classes_in, statements_of, undecorated

# Each starts with a literal, which is searched for much faster than alternatives are.
_SIGNS = tuple(
    re.compile(pattern)
    for pattern in (
        rb"Column\(",
        rb"Mapped\[",
        rb"__(?:table(?:name)?|mapper_args)__",
        rb"table ?= ?True",
        rb"mapped_column\(",
        rb"db\.Model\b",
    )
)
# django-tables2 has a `Column` too, for tables on a page.
_HTML_TABLES = re.compile(rb"django_tables2(?: as \w+\s*\n| import |\.\w+ import )")
_IMPERATIVE = (re.compile(rb"map_imperatively\("), re.compile(rb"mapper\(\s*[\w.]+,"))
_COPIES = re.compile(
    r"(^|/)(_?migrations?|alembic\w*|db_migrations|migrate_repo)/(.+/)?versions\w*/|(^|/)migrations/"
)


def entities_of(session: Session) -> list[Entity]:
    mappings = _distinct(_all_mappings(session))
    by_name = {one.name: one for one in reversed(mappings)}
    by_table = {one.table: one for one in reversed(mappings) if not _shares_table(one)}
    related: defaultdict[str, list[Relationship]] = defaultdict(list)
    for mapping in mappings:
        for link in mapping.links:
            if other := by_name.get(link.target):
                for holder, relationship in links.settle(link, _end(mapping), _end(other)):
                    related[holder].append(relationship)
    found = []
    for mapping in (one for one in mappings if not _shares_table(one)):
        family = [mapping, *(one for one in mappings if one is not mapping and _owner(one).at == mapping.at)]
        fields: dict[str | None, Field] = {}
        for field in (field for one in family for field in one.fields):
            fields.setdefault(field.column.column, field)
        relationships = list({one.name: one for one in reversed(related[mapping.name])}.values())[::-1]
        entity = Entity(
            name=mapping.name,
            table=mapping.table,
            at=mapping.at,
            evidence=Evidence("orm", "sqlalchemy", mapping.at),
            columns=tuple(_settled(one, list(fields.values()), by_table) for one in fields.values()),
            relationships=(*relationships, *_bare_keys(list(fields.values()), relationships, by_table)),
            uniques=mapping.uniques,
            checks=(*(check for one in fields.values() for check in one.checks), *mapping.checks),
        )
        found += [entity] if entity.columns else []
    return found


def _all_mappings(session: Session) -> list[Mapping]:
    displays = set(session.memory.matching(_HTML_TABLES))
    declaring = [path for path in _files(session, _SIGNS) if path not in displays]
    declaring += _named_like_tests(session, declaring)
    return [
        *(one for path in _files(session, _IMPERATIVE) for one in _read(session, _imperative_in, path)),
        *(one for path in declaring for one in _read(session, _declared_in, path)),
    ]


def _files(session: Session, patterns: tuple[re.Pattern[bytes], ...]) -> list[str]:
    paths = {path for pattern in patterns for path in session.memory.matching(pattern)}
    return sorted(path for path in paths if not _COPIES.search(path))


def _named_like_tests(session: Session, declaring: list[str]) -> list[str]:
    """Among models, `lab_test.py` is one more, unless it has tests."""
    memory, folders = session.memory, sorted(set(map(posixpath.dirname, declaring)))
    paths = (posixpath.join(folder, name) for folder in folders for name in memory.entries(folder) or ())
    texts = {path: memory.text(path) or b"" for path in paths if path.endswith("_test.py")}
    return [path for path, text in texts.items() if b"__tablename__" in text and b"def test" not in text]


def _read(
    session: Session, reader: Callable[[Session, str], Iterator[Mapping | None]], path: str
) -> list[Mapping]:
    return session.memo((reader.__name__, path), lambda: [one for one in reader(session, path) if one], [])


def _declared_in(session: Session, path: str) -> Iterator[Mapping | None]:
    vm = session.vm
    for cls in classes_in(vm, path):
        if mapping := mapping_of(session, cls):
            yield from (mapping, *tables_within(vm, cls))
    for statement in statements_of(vm, path):
        node = undecorated(statement)[0]
        if isinstance(node, ir.Call) and "table" in (ir.called_name(node) or "").lower():
            yield read_table(vm, vm.eval(node, vm.load(vm.module(path))), node.at)


def _imperative_in(session: Session, path: str) -> Iterator[Mapping | None]:
    """These calls often stand in a function, but are given what the module declares."""
    vm = session.vm
    pending = [undecorated(one)[0] for one in statements_of(vm, path)]
    for node in pending:
        if isinstance(node, ir.Function):
            pending += (undecorated(one)[0] for one in statements_of(vm, path, node.body))
        elif isinstance(node, ir.Call) and ir.called_name(node) in ("map_imperatively", "mapper"):
            scope, given = vm.load(vm.module(path)), Arguments()
            for argument in node.arguments:
                if isinstance(argument, ir.Pair):
                    given.named[str(ir.keyword(argument))] = vm.eval(argument.value, scope)
                else:
                    given.positional.append(vm.eval(argument, scope))
            yield read_imperative(vm, given)


def _distinct(mappings: list[Mapping]) -> list[Mapping]:
    """A `Table` that a class is mapped to goes by the class's name."""
    taken = {(one.source, one.table) for one in mappings if one.has_class}
    bare = {(one.source, one.table): one for one in mappings if not one.has_class}
    return [
        *(one for one in mappings if one.has_class),
        *(one for key, one in bare.items() if key not in taken),
    ]


def _shares_table(mapping: Mapping) -> bool:
    return mapping.parent is not None and mapping.table == mapping.parent.table


def _owner(mapping: Mapping) -> Mapping:
    """Return the class whose table holds this one's columns."""
    return _owner(mapping.parent) if mapping.parent and _shares_table(mapping) else mapping


def _end(mapping: Mapping) -> links.End:
    return links.End(_owner(mapping).name, frozenset(one.table for one in mapping.line), mapping.all_fields)


def _settled(field: Field, fields: list[Field], by_table: dict[str | None, Mapping]) -> Column:
    column, reference = field.column, field.reference
    if reference:
        target = by_table[reference.table].fields if reference.table in by_table else ()
        key = next((o.column for o in target if reference.column in (o.column.column, o.column.name)), column)
        column = replace(
            column, references=reference.table, type=key.type if column.type == "unknown" else column.type
        )
    if not column.is_primary or column.generator:
        return column
    is_alone = sum(one.column.is_primary for one in fields) == 1
    is_counter = is_alone and column.type in ("integer", "bigint") and not reference and not column.default
    counts_up = is_counter if field.counts_up is None else field.counts_up
    return replace(column, generator="autoincrement" if counts_up else "none")


def _bare_keys(
    fields: list[Field], declared: list[Relationship], by_table: dict[str | None, Mapping]
) -> Iterator[Relationship]:
    """A key that no relationship stands for still says what a delete does."""
    covered = {name for one in declared if one.kind == "belongsTo" for name in one.columns}
    for column, _, reference, on_delete, on_update, *_ in fields:
        if (
            reference
            and reference.table in by_table
            and column.column not in covered
            and (on_delete or on_update)
        ):
            yield Relationship(
                name=column.name,
                kind="belongsTo",
                target=by_table[reference.table].name,
                at=column.at,
                columns=(column.column or column.name,),
                on_delete=on_delete,
                on_update=on_update,
            )
