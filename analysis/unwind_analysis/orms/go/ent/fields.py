"""Read ent's builders, such as `field.String("name").Optional()`."""

import re
from dataclasses import replace

from unwind_analysis.detail.chains import Chain, chain_of, data_of, number_of, option_of, texts_of
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import Arguments, Library, Value, text_of
from unwind_analysis.orms.go.columns import type_in_go
from unwind_analysis.shapes.entities import Column, Default
from unwind_model.spec import FieldType, Generator

_TYPES: dict[str, FieldType] = {
    "Text": "text",
    "Time": "datetime",
    "Bytes": "binary",
    "UUID": "uuid",
    "Enum": "enum",
    "Float": "float",
    **dict.fromkeys(("JSON", "Strings", "Ints", "Floats", "Any"), "json"),
}


def column_of(vm: Machine, builder: Value) -> Column | None:
    chain = chain_of(builder)
    first = chain.links[0] if chain.links else None
    name = first and first.arguments and text_of(first.arguments.at(0))
    if not (first and name and first.at):
        return None
    given = {link.name: link.arguments or Arguments() for link in chain.links}
    states = [text for one in given.get("Values", Arguments()).positional for text in texts_of(one)]
    named = [text for one in given.get("NamedValues", Arguments()).positional for text in texts_of(one)]
    length = number_of(given["MaxLen"].at(0)) if "MaxLen" in given else None
    column = Column(
        name=name,
        column=text_of(given["StorageKey"].at(0)) if "StorageKey" in given else name,
        type=_TYPES.get(first.name) or type_in_go(first.name.lower()),
        at=first.at,
        is_nullable="Optional" in given and name != "id",
        is_primary=name == "id",
        is_unique="Unique" in given and name != "id",
        max_length=int(length) if length else None,
        states=tuple(states or named[1::2]),
    )
    return _with_default(vm, column, chain)


def annotation(vm: Machine, annotations: list[Value], name: str) -> Value | None:
    """Read `entsql.Table("x")`, or the same as a field of `entsql.Annotation`."""
    for one in annotations:
        call = chain_of(one).call(name)
        if found := call.at(0) if call else option_of(vm, one, name):
            return found
    return None


def snake(name: str) -> str:
    """The last letter starts no word, and neither does the second of two."""
    return re.sub(r"(?<=[a-z])(?=[A-Z].)|(?<=[A-Z]{2})(?=[A-Z][a-z])", "_", name).lower()


def _with_default(vm: Machine, column: Column, chain: Chain) -> Column:
    given = chain.call("Default", "DefaultFunc")
    generator: Generator | None = None
    if "UpdateDefault" in chain.names:
        generator = "updated"
    elif given is None and column.is_primary:
        generator = "autoincrement" if column.type in ("integer", "bigint") else "none"
    elif given:
        try:
            return replace(column, default=Default(data_of(vm, given.at(0))))
        except ValueError:
            generator = _generator_behind(given.at(0), column)
    return replace(column, generator=generator)


def _generator_behind(function: Value, column: Column) -> Generator | None:
    path = function.path if isinstance(function, Library) else ""
    if path == "time.Now":
        return "now"
    return "uuid" if "uuid.New" in path else "custom" if column.is_primary else None
