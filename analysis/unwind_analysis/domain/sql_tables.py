"""Replay SQL's DDL, for a project in which no ORM declares the tables."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import cast, get_args

from sqlglot import exp

from unwind_analysis import ir
from unwind_analysis.domain.sql_checks import Checks
from unwind_analysis.domain.sql_columns import Enums, altered, constrained, strings_in, typed
from unwind_analysis.domain.sql_parsing import parse
from unwind_analysis.domain.sql_scripts import Statement
from unwind_analysis.shapes.entities import Column, Entity, Relationship
from unwind_analysis.shapes.evidence import Evidence
from unwind_model.spec import ReferentialAction

# What a template or a program fills in, in place of a name or of a part of one.
_BLANK = re.compile(r"[{}<>]|%[\w(]|(?:^|_)\$|^\s*\+|^\??$|^__\w+__$")
_NEW_STATE = re.compile(
    rb"(?i)ALTER\s+TYPE\s+(?:\S+\.)?\"?(\w+)\"?\s+ADD\s+VALUE\s+(?:IF NOT EXISTS\s+)?'([^']*)'"
)


@dataclass
class _Table:
    at: ir.Site
    columns: dict[str, Column] = field(default_factory=dict)
    keys: list[Relationship] = field(default_factory=list)
    uniques: list[tuple[str, ...]] = field(default_factory=list)
    checks: Checks = field(default_factory=Checks)

    def change_columns(self, change: Callable[[Column], Column]) -> None:
        self.columns = {one.name: one for one in map(change, self.columns.values())}


def tables_in(statements: Iterable[tuple[str, Statement]]) -> list[Entity]:
    """The statements come in the order in which they are applied, each with its file."""
    database = _Database()
    for path, statement in statements:
        if added := _NEW_STATE.match(statement.source):
            database.add_state(added[1].decode(), added[2].decode(errors="replace"))
            continue
        for parsed in parse(statement.source):
            database.apply(parsed.copy(), path, statement)
    return [
        Entity(
            name=name,
            table=name,
            at=table.at,
            evidence=Evidence("orm", "sql"),
            columns=tuple(table.columns.values()),
            relationships=tuple(key for key in table.keys if set(key.columns) <= table.columns.keys()),
            uniques=tuple(dict.fromkeys(table.uniques)),
            checks=table.checks.listed(),
        )
        for name, table in database.tables.items()
        if table.columns and not _BLANK.search(name)
    ]


class _Database:
    def __init__(self) -> None:
        self.tables: dict[str, _Table] = {}
        self._enums: Enums = {}
        self._path, self._statement = "", Statement(0, b"")

    def apply(self, parsed: exp.Expr, path: str, statement: Statement) -> None:
        self._path, self._statement = path, statement
        named = parsed.find(exp.Table)
        name, kind = _spelled(named.name if named else "", self.tables), str(parsed.args.get("kind")).upper()
        if not name or not (named and isinstance(named.this, exp.Identifier)):
            return
        for column in parsed.find_all(exp.Identifier) if name in self.tables else ():
            if not isinstance(column.parent, exp.Table):
                column.set("this", _spelled(column.name, self.tables[name].columns))
        if isinstance(parsed, exp.Drop):
            for dropped in parsed.find_all(exp.Table):
                self.tables.pop(_spelled(dropped.name, self.tables), None)
        elif isinstance(parsed, exp.Alter) and name in self.tables:
            for action in parsed.args.get("actions") or ():
                name = self._alter(name, action)
        elif kind == "TYPE":
            self._enums[name.lower()] = strings_in(parsed)
        elif kind == "INDEX" and name in self.tables and not parsed.find(exp.Where):
            self._constrain(
                self.tables[name], exp.UniqueColumnConstraint(), _names(parsed.find_all(exp.Ordered))
            )
        elif kind == "TABLE" and name not in self.tables and isinstance(parsed.this, exp.Schema):
            table = self.tables[name] = _Table(self._site(name))
            for part in parsed.this.expressions:
                self._add(table, part)
            table.checks.add(name, parsed, path, statement)

    def add_state(self, enum: str, state: str) -> None:
        old = self._enums.get(enum.lower())
        if old and state not in old:
            new = self._enums[enum.lower()] = (*old, state)
            for table in self.tables.values():
                table.change_columns(lambda one: replace(one, states=new) if one.states is old else one)

    def _rename(self, old: str, new: str) -> None:
        self.tables[new] = self.tables.pop(old)
        for table in self.tables.values():
            table.keys = [replace(one, target=new) if one.target == old else one for one in table.keys]
            table.change_columns(lambda one: replace(one, references=new) if one.references == old else one)

    def _alter(self, name: str, action: exp.Expr) -> str:
        table = self.tables[name]
        table.checks.alter(action)
        table.checks.add(name, action, self._path, self._statement)
        if isinstance(action, exp.AlterRename):
            self._rename(name, action.this.name)
            return str(action.this.name)
        if isinstance(action, exp.RenameColumn):
            old, new = action.this.name, action.args["to"].name
            table.change_columns(lambda one: replace(one, name=new, column=new) if one.name == old else one)
        elif isinstance(action, exp.Drop):
            for dropped in action.find_all(exp.Column) if action.args.get("kind") == "COLUMN" else ():
                table.columns.pop(dropped.name, None)
        elif isinstance(action, exp.AlterColumn) and (column := table.columns.get(action.name)):
            table.columns[action.name] = altered(column, action, self._enums)
        elif isinstance(action, exp.AddConstraint):
            for part in action.expressions:
                self._add(table, part)
        elif definition := action.find(exp.ColumnDef):
            former = action.args.get("rename_from")
            table.columns.pop(former.name if former else "", None)
            self._add(table, definition)
        return name

    def _add(self, table: _Table, part: exp.Expr) -> None:
        if isinstance(part, exp.Constraint):
            for inner in part.expressions:
                self._add(table, inner)
        elif isinstance(part, exp.ColumnDef | exp.Identifier):
            if _BLANK.search(name := part.name):
                return
            column = Column(name=name, column=name, type="unknown", at=self._site(name), is_nullable=True)
            table.columns[name] = typed(column, part.args.get("kind"), self._enums)
            for constraint in part.args.get("constraints") or ():
                self._constrain(table, constraint.args.get("kind"), (name,))
        else:
            listed = part.this.expressions if isinstance(part.this, exp.Schema) else part.expressions
            self._constrain(table, part, _names(listed))

    def _constrain(self, table: _Table, rule: exp.Expr | None, names: tuple[str, ...]) -> None:
        if isinstance(rule, exp.CheckColumnConstraint) and isinstance(rule.this, exp.In):
            names = _names([rule.this.this])
        if isinstance(rule, exp.UniqueColumnConstraint) and len(names) > 1:
            table.uniques.append(names)
            return
        reference = rule.find(exp.Reference) if rule else None
        named = reference.find(exp.Table) if reference else None
        target = _spelled(named.name, self.tables) if named else None
        if reference and target and names:
            options = " ".join(map(str, reference.args.get("options") or ())).lower()
            table.keys.append(
                Relationship(
                    name=re.sub(r"_?(id|Id|ID)$", "", names[0]) or target,
                    kind="belongsTo",
                    target=target,
                    at=self._site(names[0]),
                    columns=names,
                    on_delete=_action(options, "delete"),
                    on_update=_action(options, "update"),
                )
            )
        for name in (name for name in names if name in table.columns):
            column = table.columns[name]
            table.columns[name] = replace(column, references=target) if target else constrained(column, rule)

    def _site(self, name: str) -> ir.Site:
        """The first word of the statement that is the name, its keywords aside."""
        start, source = self._statement
        word = re.compile(rb"(?<!\w)%b(?!\w)" % re.escape(name.encode()))
        found = word.search(source, len(b"ALTER TABLE"))
        return ir.Site(self._path, ir.BY_OFFSET, start + (found.start() if found else 0))


def _spelled(name: str, known: Iterable[str]) -> str:
    """SQL ignores the case of names, so each keeps the spelling that it was declared with."""
    return next((one for one in known if one.lower() == name.lower()), name)


def _action(options: str, event: str) -> ReferentialAction | None:
    found = (action for action in get_args(ReferentialAction) if f"on {event} {action}" in options)
    return cast(ReferentialAction | None, next(found, None))


def _names(nodes: Iterable[exp.Expr]) -> tuple[str, ...]:
    return tuple(found.name for node in nodes if (found := node.find(exp.Identifier)))
