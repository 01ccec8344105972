"""Read what SQL's DDL says of one column: its type, its default and its constraints."""

import re
from dataclasses import replace

from sqlglot import exp

from unwind_analysis.shapes.entities import Column, Default
from unwind_model.spec import FieldType, Generator

_TYPES: tuple[tuple[str, FieldType], ...] = (
    (r"U?BIG(INT|SERIAL)", "bigint"),
    (r"U?(TINY|SMALL|MEDIUM)?(INT|SERIAL)", "integer"),
    (r"(TINY|MEDIUM|LONG)?TEXT", "text"),
    (r"N?(VAR|BP)?CHAR|INET", "string"),
    (r"U?(FLOAT|DOUBLE)", "float"),
    (r"U?DECIMAL|MONEY", "decimal"),
    (r"BOOLEAN|BIT", "boolean"),
    (r"DATETIME\w*|TIMESTAMP\w*", "datetime"),
    (r"DATE", "date"),
    (r"TIME(TZ)?", "time"),
    (r"INTERVAL", "duration"),
    (r"UUID", "uuid"),
    (r"JSONB?", "json"),
    (r"(VAR)?BINARY|\w*BLOB", "binary"),
)
_GENERATORS: tuple[tuple[str, Generator], ...] = (
    (r"nextval", "autoincrement"),
    (r"uuid|newid", "uuid"),
    (r"now|current_timestamp|getdate", "now"),
)

# The states of each enum, by its name in lower case.
Enums = dict[str, tuple[str, ...]]


def typed(column: Column, kind: exp.Expr | None, enums: Enums) -> Column:
    if not isinstance(kind, exp.DataType):
        return column
    name = str(getattr(kind.this, "name", kind.this))
    if name == "ARRAY" and kind.expressions:
        return replace(typed(column, kind.expressions[0], enums), is_list=True)
    states = (
        strings_in(kind)
        if name == "ENUM"
        else enums.get(kind.sql().rpartition(".")[2].strip('"').lower(), ())
    )
    neutral: FieldType = next((one for pattern, one in _TYPES if re.fullmatch(pattern, name)), "unknown")
    size = next((one.name for one in kind.find_all(exp.Literal)), "")
    return replace(
        column,
        type="enum" if states else neutral,
        states=states,
        max_length=int(size) if neutral == "string" and size.isdigit() else None,
        generator="autoincrement" if "SERIAL" in name else column.generator,
    )


def altered(column: Column, action: exp.AlterColumn, enums: Enums) -> Column:
    if kind := action.args.get("dtype"):
        return typed(column, kind, enums)
    if (allows_null := action.args.get("allow_null")) is not None:
        return replace(column, is_nullable=bool(allows_null))
    default = action.args.get("default")
    return _with_default(column, default) if default else replace(column, default=None)


def constrained(column: Column, rule: exp.Expr | None) -> Column:
    match rule:
        case exp.PrimaryKey() | exp.PrimaryKeyColumnConstraint():
            return replace(column, is_primary=True, is_nullable=False)
        case exp.NotNullColumnConstraint():
            return replace(column, is_nullable=bool(rule.args.get("allow_null")))
        case exp.UniqueColumnConstraint():
            return replace(column, is_unique=True)
        case exp.AutoIncrementColumnConstraint() | exp.GeneratedAsIdentityColumnConstraint():
            return replace(column, generator="custom" if rule.args.get("expression") else "autoincrement")
        case exp.DefaultColumnConstraint():
            return _with_default(column, rule.this)
        case exp.CheckColumnConstraint() if isinstance(rule.this, exp.In) and (
            states := strings_in(rule.this)
        ):
            return replace(column, type="enum", states=states)
    return column


def _with_default(column: Column, value: exp.Expr) -> Column:
    value = value.this if isinstance(value, exp.Cast | exp.Paren) else value
    if isinstance(value, exp.Null):
        return column
    if isinstance(value, exp.Literal | exp.Boolean):
        plain = value.to_py()
        return replace(column, default=Default(plain if isinstance(plain, str | int) else float(plain)))
    text = value.sql()
    if generator := next((one for words, one in _GENERATORS if re.search(words, text.lower())), None):
        return replace(column, generator=generator)
    return replace(column, default=Default(text, is_computed=True))


def strings_in(node: exp.Expr) -> tuple[str, ...]:
    return tuple(one.name for one in node.find_all(exp.Literal, bfs=False) if one.is_string)
