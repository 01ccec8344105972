"""Read a column from the calls that declare it: `varchar("name", { length: 20 }).notNull()`."""

import re
from dataclasses import replace
from typing import NamedTuple, get_args

from unwind_analysis import ir
from unwind_analysis.detail.chains import (
    Chain,
    Link,
    chain_of,
    data_of,
    flag_of,
    number_of,
    option_of,
    receiver_of,
)
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import Arguments, Closure, Library, Obj, Value, text_of
from unwind_analysis.orms.javascript.storage import action_of
from unwind_analysis.shapes.entities import Column, Default
from unwind_analysis.shapes.schemas import Schema
from unwind_analysis.validators.javascript.rules import scalars_of
from unwind_model.spec import FieldType, Generator, ReferentialAction

_NAMES_BY_TYPE: dict[FieldType, tuple[str, ...]] = {
    "integer": ("integer", "int", "smallint", "tinyint", "mediumint", "serial", "smallserial", "year"),
    "bigint": ("bigint", "bigserial"),
    "float": ("real", "double", "doublePrecision", "float"),
    "decimal": ("decimal", "numeric"),
    "string": ("varchar", "char", "nvarchar", "nchar", "inet", "cidr", "macaddr", "macaddr8"),
    "text": ("text", "tinytext", "mediumtext", "longtext", "ntext"),
    "datetime": ("timestamp", "datetime", "datetime2"),
    "json": ("json", "jsonb"),
    "binary": ("blob", "binary", "varbinary", "bytea"),
    "duration": ("interval",),
    **{one: (one,) for one in get_args(FieldType) if one in ("boolean", "date", "time", "uuid")},
}
_TYPES = {name: kind for kind, names in _NAMES_BY_TYPE.items() for name in names}
_MODES: dict[str | None, FieldType] = {
    "boolean": "boolean",
    "timestamp": "datetime",
    "timestamp_ms": "datetime",
    "json": "json",
    "bigint": "bigint",
}
_IDENTITIES = ("autoincrement", "generatedAlwaysAsIdentity", "generatedByDefaultAsIdentity", "identity")
_GENERATORS: dict[str, Generator] = {
    **dict.fromkeys(("$onUpdate", "$onUpdateFn", "onUpdateNow"), "updated"),
    "defaultNow": "now",
    "defaultRandom": "uuid",
    "generatedAlwaysAs": "custom",
}
# What a default's function returns tells how it makes its values.
_MAKERS: dict[str, Generator] = {"uuid": "uuid", "cuid": "cuid", "ulid": "ulid", r"^date\b": "now"}
_WORDS = re.compile(r"[\da-z]+|[A-Z]+(?![a-z])|[A-Z][\da-z]+")


class Key(NamedTuple):
    """A foreign key, whose `target` is a table and whose `fields` are names in the code."""

    fields: tuple[str, ...]
    target: Value
    on_delete: ReferentialAction | None
    on_update: ReferentialAction | None


class Field(NamedTuple):
    """One that `is_computed` cannot be inserted."""

    column: Column
    schema: Schema
    has_default: bool
    is_computed: bool
    key: Key | None


def read_field(vm: Machine, name: str, value: Value, at: ir.Site, casing: str | None) -> Field:
    chain = chain_of(value)
    calls = [link for link in chain.links if link.arguments is not None]
    # The function of an enum or of a custom type is itself the result of a call.
    position = next((n for n, link in enumerate(calls) if n and not link.name), 0)
    maker, builder = (calls[position - 1] if position else None), calls[position] if calls else None
    given = (builder and builder.arguments) or Arguments()
    options = next((one for one in given.positional if isinstance(one, Obj)), None)
    kind_name, mode = builder.name if builder else "", text_of(option_of(vm, options, "mode"))
    states = _states(vm, maker or builder, options) or []
    kind = "enum" if states else _MODES.get(mode) or _TYPES.get(kind_name, "unknown")
    names, length = set(chain.names), number_of(option_of(vm, options, "length"))
    is_primary = "primaryKey" in names
    is_row_id = is_primary and kind == "integer" and "sqlite" in getattr(chain.root, "path", "")
    is_counter = kind_name.endswith("serial") or is_row_id or not names.isdisjoint(_IDENTITIES)
    default, generator = _default(vm, chain)
    column = Column(
        name=name,
        column=text_of(given.get(0)) or cased(name, casing),
        type=kind,
        at=at,
        is_list="array" in names,
        is_nullable=not (is_primary or "notNull" in names or (is_counter and "autoincrement" not in names)),
        is_primary=is_primary,
        is_unique="unique" in names,
        default=default,
        generator="autoincrement" if is_counter else generator,
        max_length=int(length) if length and kind in ("string", "text") else None,
        states=tuple(one for one in states if isinstance(one, str | int)),
    )
    key = None
    if references := chain.call("references"):
        target, _ = receiver_of(vm.call(references.at(0)))
        actions = (action_of(option_of(vm, references.get(1), one)) for one in ("onDelete", "onUpdate"))
        key = Key((name,), target, *actions) if target else None
    is_computed = not names.isdisjoint(("generatedAlwaysAs", "generatedAlwaysAsIdentity"))
    has_default = bool(default or column.generator or flag_of(option_of(vm, options, "autoIncrement")))
    return Field(column, _schema(column, mode), has_default, is_computed, key)


def cased(name: str, casing: str | None) -> str:
    words: list[str] = _WORDS.findall(name)
    if casing == "snake_case":
        return "_".join(words).lower()
    if casing == "camelCase" and words:
        return words[0].lower() + "".join(word[0].upper() + word[1:] for word in words[1:])
    return name


def _states(vm: Machine, maker: Link | None, options: Value | None) -> list[ir.Scalar] | None:
    if maker and maker.arguments and maker.name.lower().endswith("enum"):
        return scalars_of(vm, maker.arguments.at(max(len(maker.arguments.positional) - 1, 0)))
    return scalars_of(vm, option_of(vm, options, "enum"))


def _default(vm: Machine, chain: Chain) -> tuple[Default | None, Generator | None]:
    generator = next((one for name, one in _GENERATORS.items() if chain.call(name)), None)
    if generator is None and (function := chain.call("$defaultFn", "$default")):
        made = vm.call(function.at(0)) if isinstance(function.at(0), Closure) else function.at(0)
        path = made.path.lower() if isinstance(made, Library) else ""
        generator = next((one for word, one in _MAKERS.items() if re.search(word, path)), "custom")
    given = chain.call("default")
    try:
        return Default(data_of(vm, given.get(0))) if given else None, generator
    except ValueError:
        return None, generator or "custom"


def _schema(column: Column, mode: str | None) -> Schema:
    """Decimals are strings, and a time that is kept as a string has the database's own format."""
    if column.type == "decimal":
        return replace(column, type="float" if mode == "number" else "string").schema
    if column.type == "datetime" and mode == "string":
        return replace(column, type="string").schema
    return replace(column, type="datetime").schema if mode == "date" else column.schema
