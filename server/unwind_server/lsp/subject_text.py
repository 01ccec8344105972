"""Put a field or an entity into a hover: its type, how sure that is, and the endpoints that use it."""

import json
from collections.abc import Iterator

from unwind_analysis.catalog import Subject
from unwind_analysis.facts import Route
from unwind_analysis.shapes.entities import Column, Entity
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.fields import Field
from unwind_analysis.shapes.spelling import spell_limits, spell_type
from unwind_analysis.storing import spelled_type
from unwind_server.lsp.contract_text import Writer

_MOST_USES = 8
_MOST_COLUMNS = 20
_MOST_TRANSITIONS = 10


def describe_subject(writer: Writer, subject: Subject) -> str:
    if subject.entity and subject.column:
        paragraphs = list(_column(writer, subject.entity, subject.column))
    elif subject.entity:
        paragraphs = list(_entity(writer, subject, subject.entity))
    else:
        paragraphs = list(_field(writer, max(subject.fields, key=lambda one: one.evidence.confidence)))
    paragraphs += map(writer.conflict, subject.conflicts)
    is_entity = subject.entity and not subject.column
    return "\n\n".join([*paragraphs, *(() if is_entity else _uses(writer, subject))])


def _title(writer: Writer, name: str, *more: str) -> str:
    style = writer.style
    return " · ".join([f"{style.strong}{style.code(name)}{style.strong}", *more])


def _evidence(evidence: Evidence) -> str:
    return f"Confidence {evidence.confidence} · evidence: {evidence.kind} ({evidence.extractor})"


def _field(writer: Writer, field: Field) -> Iterator[str]:
    code = writer.style.code
    about = [code(spell_type(field.schema)), *map(code, spell_limits(field.schema))]
    name = f"{field.owner}.{field.name}" if field.owner else field.name
    yield _title(writer, name, *about, "required" if field.is_required else "optional")
    yield _evidence(field.evidence)


def _column(writer: Writer, entity: Entity, column: Column) -> Iterator[str]:
    code = writer.style.code
    stored = [f"column {code(f'{entity.table}.{column.column}')}"] if entity.table and column.column else []
    yield _title(
        writer,
        f"{entity.name}.{column.name}",
        code(_type(column)),
        *stored,
        *map(writer.style.prose, _traits(column)),
    )
    yield _evidence(entity.evidence)
    yield from _lifecycles(writer, entity, column.name)


def _entity(writer: Writer, subject: Subject, entity: Entity) -> Iterator[str]:
    style = writer.style
    yield _title(writer, entity.name, f"table {style.code(entity.table)}" if entity.table else "entity")
    yield _evidence(entity.evidence)
    # Below the columns, they would be out of sight.
    yield from _users(writer, subject, entity)
    rows = [
        (
            writer.linked(style.cell(one.column or one.name), writer.catalog.details.span(one.at, one.name)),
            style.cell(spelled_type(one)),
            style.cell(notes) if (notes := ", ".join(_traits(one)).replace("`", "")) else "",
        )
        for one in entity.columns[:_MOST_COLUMNS]
    ]
    if rest := entity.columns[_MOST_COLUMNS:]:
        rows.append((f"{len(rest)} more", "", ""))
    if rows:
        yield style.table(("Column" if entity.table else "Field", "Type", "Notes"), rows)
    if entity.relationships:
        yield "\n".join(
            f"- {style.code(one.name)} {one.kind} {style.code(one.target)}"
            + (f", on delete {one.on_delete}" if one.on_delete else "")
            for one in entity.relationships[:_MOST_COLUMNS]
        )
    if checks := [one for one in entity.checks if one.sql][:_MOST_COLUMNS]:
        yield "\n".join(
            f"- check {writer.linked(style.code(str(one.sql)), writer.catalog.details.span(one.at))}"
            for one in checks
        )
    yield from _lifecycles(writer, entity, None)


def _lifecycles(writer: Writer, entity: Entity, field: str | None) -> Iterator[str]:
    code = writer.style.code
    for lifecycle in (one for one in entity.lifecycles if field in (None, one.field)):
        yield f"Lifecycle of {code(lifecycle.field)}: {', '.join(map(code, lifecycle.states))}"
        if lifecycle.transitions:
            yield "\n".join(
                f"- {' or '.join(map(code, sources)) or 'any state'} → {code(target)}"
                + (f" in {writer.linked(code(action), writer.catalog.details.span(at))}" if action else "")
                for sources, target, action, at in lifecycle.transitions[:_MOST_TRANSITIONS]
            )


def _users(writer: Writer, subject: Subject, entity: Entity) -> Iterator[str]:
    """Only the flows that are already worked out count."""
    graph = writer.catalog.graph
    users = graph.users_so_far(entity) if writer.view.snapshot.is_large else graph.users_of(entity, limit=0)
    writers, readers = ([one.route for one in group] for group in (users.writers, users.readers))
    known = {id(route) for route in (*writers, *readers)}
    others = [one.route for one in subject.uses if id(one.route) not in known]
    if known or others:
        yield _used_by(len(known) + len(others), is_complete=subject.is_complete)
        groups = (("Written by ", writers), ("Read by ", readers), ("Also by " * bool(known), others))
        yield "\n".join(f"- {words}{_routes(writer, routes)}" for words, routes in groups if routes)
    if not users.is_complete:
        yield "Flows are still being worked out, so more endpoints may read or write it."


def _routes(writer: Writer, routes: list[Route]) -> str:
    named = [
        writer.linked(writer.style.code(one.title), one.registration.focus) for one in routes[:_MOST_USES]
    ]
    return ", ".join(named) + (f" and {len(routes) - _MOST_USES} more" if routes[_MOST_USES:] else "")


def _used_by(count: int, *, is_complete: bool) -> str:
    return f"Used by {'' if is_complete else 'at least '}{count} endpoint{'s' * (count > 1)}:"


def _uses(writer: Writer, subject: Subject) -> Iterator[str]:
    style, uses = writer.style, subject.uses
    if not uses:
        return
    yield _used_by(len(uses), is_complete=subject.is_complete)
    lines = [
        f"- {writer.linked(style.code(route.title), route.registration.focus)} {', '.join(places)}".rstrip()
        for route, places in uses[:_MOST_USES]
    ]
    yield "\n".join(lines + ([f"- {len(uses) - _MOST_USES} more"] if uses[_MOST_USES:] else []))


def _type(column: Column) -> str:
    return spell_type({"enum": list(column.states)}) if column.states else spelled_type(column)


def _traits(column: Column) -> list[str]:
    flags = (
        ("primary key", column.is_primary),
        ("unique", column.is_unique),
        ("nullable", column.is_nullable),
    )
    traits = [name for name, is_on in flags if is_on]
    if column.generator or (column.is_primary and column.column):
        traits.append(f"generated: {column.generator}" if column.generator else "not generated")
    if default := column.default:
        spelled = str(default.value) if default.is_computed else json.dumps(default.value, ensure_ascii=False)
        traits.append(f"default `{spelled[:40].replace('`', chr(39))}`")
    return traits + ([f"length ≤ {column.max_length}"] if column.max_length else [])
