"""Say in which traits a saved field and the code's column differ."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple, get_args

from unwind_analysis.saved_drift.sides import is_scanned, states
from unwind_analysis.shapes.entities import Column
from unwind_analysis.storing import spelled_type
from unwind_model.spec import EntityField, FieldType

_KNOWN_TYPES = frozenset(get_args(FieldType)) - {"unknown"}
# What a person means by the first may well be stored as any of the others.
_KINDRED = {
    "string": ("text", "uuid", "objectid", "enum"),
    "text": ("string",),
    "integer": ("bigint",),
    "float": ("decimal",),
}
_FLAGS = {
    "nullable": ("not null", "nullable"),
    "primary": ("no primary key", "a primary key"),
    "unique": ("not unique", "unique"),
}


class Trait(NamedTuple):
    """`keys` hold it in the Spec. One that `is_doubtful` may only have become unreadable."""

    keys: tuple[str, ...]
    promised: str
    actual: str
    is_doubtful: bool = False


def differing_traits(field: EntityField, column: Column, tables: Mapping[str, str]) -> Iterator[Trait]:
    """`tables` gives the present table of each saved entity and table."""
    if field.column and column.column and field.column != column.column:
        yield Trait(("column",), f"the column {field.column}", f"the column {column.column}")
    retyped = _type(field, column, tables)
    if retyped:
        yield retyped
    actual = {"nullable": column.is_nullable, "primary": column.is_primary, "unique": column.is_unique}
    for name, words in _FLAGS.items():
        is_implied = name == "unique" and (field.primary or column.is_primary)
        if states(field, name) and getattr(field, name) != actual[name] and not is_implied:
            yield Trait((name,), words[not actual[name]], words[actual[name]])
    if retyped or column.type == "unknown":
        return
    if field.max_length != column.max_length and (states(field, "max_length") or is_scanned(field)):
        is_one_sided = None in (field.max_length, column.max_length)
        yield Trait(("maxLength",), _length(field.max_length), _length(column.max_length), is_one_sided)
    if field.values and column.states and set(map(str, field.values)) != set(map(str, column.states)):
        yield Trait(("values",), one_of(field.values), one_of(column.states))


def one_of(values: Iterable[str | int]) -> str:
    return f"one of {' | '.join(map(str, values))}"


def set_values(field: dict[str, Any], values: list[str | int]) -> None:
    """A person may have written them as the type, `enum(a, b)`."""
    if str(field.get("type")).startswith("enum("):
        field["type"] = f"enum({', '.join(map(str, values))})"
    else:
        field["values"] = values


def _type(field: EntityField, column: Column, tables: Mapping[str, str]) -> Trait | None:
    spelled = field.type.removesuffix("[]")
    target = spelled[4:-1] if spelled.startswith("ref(") and spelled.endswith(")") else None
    own = field.key_type if target else spelled
    keys = ("type", "keyType", "maxLength", "values")
    is_exact = is_scanned(field)
    is_known = own in _KNOWN_TYPES and column.type != "unknown"
    # A person may give a key's type and leave out what it refers to.
    is_target_stated = target is not None or (is_exact and is_known)
    if is_target_stated and column.references not in (target, tables.get(target or "", target)):
        return Trait(keys, field.type, spelled_type(column), is_doubtful=not (is_known or column.references))
    if not is_known:
        return None
    if field.type.endswith("[]") != column.is_list:
        return Trait(keys, field.type, spelled_type(column))
    if own == column.type or (not is_exact and column.type in _KINDRED.get(str(own), ())):
        return None
    suffix = "[]" * column.is_list
    return Trait(keys, f"{own}{suffix}", column.type + suffix)


def _length(limit: int | None) -> str:
    return "of any length" if limit is None else f"at most {limit} long"
