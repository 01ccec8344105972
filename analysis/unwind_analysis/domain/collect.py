"""Choose where a project's entities come from: its ORMs, else its SQL, else its plain classes."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, lru_cache

from unwind_analysis.boot.units import Units, ask
from unwind_analysis.domain import sql_scripts
from unwind_analysis.domain.lifecycles import with_lifecycles
from unwind_analysis.domain.roots import root_of
from unwind_analysis.domain.sql_changes import updates_in_script, updates_in_source
from unwind_analysis.domain.sql_scripts import Statement
from unwind_analysis.domain.state_changes import Change, Field, changes_in
from unwind_analysis.languages import LANGUAGES
from unwind_analysis.shapes.entities import Entity
from unwind_analysis.syntax import Unit
from unwind_analysis.text import Text
from unwind_analysis.workspace.listing import is_test

_SCRIPT = re.compile(r"\.[cm]?[jt]s$")
_MIGRATION = re.compile(r"(?i)(^|/)(migrations?|migrate|changelog)/")
_CHECK = re.compile(rb"(?i)\bcheck\s*\(")
_HOLDS_STATEMENTS = ("module", "block", "expression_statement")


def complete(
    declared: list[Entity],
    units: Units,
    roots: list[str],
    plain_classes: Callable[[tuple[str, ...]], list[Entity]],
    poll: Callable[[], None],
) -> list[Entity]:
    """`declared` are the ORMs' entities, and `roots` the folders of the services."""
    starts = [root.removeprefix(".") and f"{root}/" for root in roots] or [""]
    # One service's ORM speaks for a shared folder too, so only a service that is wholly apart falls back.
    is_shared = any(not entity.at.path.startswith(tuple(filter(None, starts))) for entity in declared)
    bare = tuple(s for s in starts if not is_shared and not any(e.at.path.startswith(s) for e in declared))
    entities = list(declared)
    if bare:
        within = bare if declared else ("",)
        # Services share modules of classes, but the scripts beside a service are as likely to be a front end.
        entities += _tables(list(_statements(units, within, poll)), roots) or [
            one
            for one in plain_classes(within)
            if one.at.path.startswith(bare) or not _SCRIPT.search(one.at.path)
        ]

    entities = _with_scripted_checks(entities, units, roots, poll)

    def search(field: Field) -> dict[str, tuple[Change, ...]]:
        word = max(field.name.split("_"), key=len).lower().encode()
        mentioning = (path for one in LANGUAGES for path in units.search(one, poll, _mentions, word))
        found = {
            path: ask(unit, changes_in, field) + ask(unit, updates_in_source, field)
            for path in mentioning
            if (unit := units.get(path))
        }
        return found | {path: updates_in_script(path, data, field) for path, data in queries().items()}

    @cache
    def queries() -> dict[str, bytes]:
        scripts = (path for path in units.workspace.paths if path.endswith(".sql") and not is_test(path))
        texts = ((path, units.workspace.text(path)) for path in scripts)
        return {path: text.data for path, text in texts if text and b"name:" in text.data}

    return with_lifecycles(sorted(entities, key=lambda one: (one.at.path, one.name)), search, roots)


def _with_scripted_checks(
    entities: list[Entity], units: Units, roots: list[str], poll: Callable[[], None]
) -> list[Entity]:
    """Prisma cannot declare a CHECK, and other ORMs need not, so it may stand only in a migration."""
    names = Counter(str(one.table).lower() for one in entities)
    scripts = [path for path in units.workspace.paths if path.endswith(".sql") and _MIGRATION.search(path)]
    texts = (text for path in scripts if (text := units.workspace.text(path)))
    if all(one.evidence.extractor == "sql" for one in entities) or not any(map(_has_check, texts)):
        return entities
    tables = _tables(list(_in_scripts(units, scripts, poll)), roots)
    names.update(one.name.lower() for one in tables)
    checks = {one.name.lower(): one.checks for one in tables if names[one.name.lower()] == 2}
    return [replace(one, checks=one.checks or checks.get(str(one.table).lower(), ())) for one in entities]


@lru_cache(maxsize=1024)
def _has_check(text: Text) -> bool:
    return _CHECK.search(text.data) is not None


def _tables(statements: list[tuple[str, Statement]], roots: list[str]) -> list[Entity]:
    """Services that each have scripts have a database each, unless other scripts lie outside them."""
    if not statements:
        return []
    # Importing sqlglot takes longer than scanning a small project.
    from unwind_analysis.domain.sql_tables import tables_in

    databases = defaultdict(list)
    for path, statement in statements:
        databases[root_of(path, roots)].append((path, statement))
    scripts = [statements] if None in databases else databases.values()
    return [table for own in scripts for table in tables_in(sql_scripts.of_one_dialect(own))]


def _statements(
    units: Units, starts: tuple[str, ...], poll: Callable[[], None]
) -> Iterator[tuple[str, Statement]]:
    scripts = [path for path in units.workspace.paths if path.endswith(".sql") and path.startswith(starts)]
    yield from _in_scripts(units, scripts, poll)
    for language in LANGUAGES:
        found = units.search(language, poll, _in_source)
        for path in sql_scripts.in_order([one for one in found if one.startswith(starts)]):
            yield from ((path, statement) for statement in found[path])


def _in_scripts(
    units: Units, scripts: list[str], poll: Callable[[], None]
) -> Iterator[tuple[str, Statement]]:
    for path in sql_scripts.in_order(scripts):
        poll()
        if not is_test(path) and not sql_scripts.is_undoing(path) and (text := units.workspace.text(path)):
            own = _in_script(text)
            yield from ((path, statement) for statement in own if not sql_scripts.is_teardown(path, own))


@lru_cache(maxsize=1024)
def _in_script(text: Text) -> tuple[Statement, ...]:
    return tuple(sql_scripts.statements_in_script(text.data))


def _in_source(unit: Unit) -> tuple[Statement, ...]:
    found = sql_scripts.statements_in_source(unit.path, unit.text.data)
    return tuple(one for one in found if not _is_remark(unit, one.start))


def _is_remark(unit: Unit, offset: int) -> bool:
    """Say whether the offset is in a comment, or in a string that stands alone, as a docstring does."""
    node = unit.tree.root_node.descendant_for_byte_range(offset, offset + 1)
    string = node.parent if node and node.type == "string_content" else None
    holder = string.parent if string and unit.path.endswith(".py") else None
    return unit.is_in_comment(offset) or (holder is not None and holder.type in _HOLDS_STATEMENTS)


def _mentions(unit: Unit, word: bytes) -> bool:
    return word[1:] in unit.text.data
