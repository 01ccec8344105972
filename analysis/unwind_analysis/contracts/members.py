"""Give the Spec's entities, and an operation's inputs and outputs, the types of contracts."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from pydantic import ValidationError

from unwind_analysis.contracts.kinds import BOOL, DATE, INT, NUMBER, OPAQUE, STRING, TIME, Type, set_of
from unwind_analysis.contracts.names import suggestion
from unwind_analysis.contracts.nodes import Entity, Fault, Member
from unwind_analysis.saved.completing import complete_member
from unwind_analysis.saved.reading import Pointer
from unwind_model import spec

TYPES = {
    **dict.fromkeys(("string", "text", "uuid", "objectid", "enum"), STRING),
    **dict.fromkeys(("integer", "bigint"), INT),
    **dict.fromkeys(("float", "decimal"), NUMBER),
    **dict.fromkeys(("time", "duration", "json", "binary", "unknown"), OPAQUE),
    "boolean": BOOL,
    "date": DATE,
    "datetime": TIME,
}

_REFERENCE = re.compile(r"ref\((.*)\)")
# The key of an entity that has several primary fields. No clause can name it.
_HIDDEN_KEY = "#"


class Types:
    """The entities that are to be built, by their names. Of two with one name, the second goes by its id."""

    def __init__(self, declared: Sequence[spec.Entity]) -> None:
        self.entities: dict[str, Entity] = {}
        self._by_word: dict[str, Entity] = {}
        for position, one in enumerate(declared):
            if one.priority != "DONT":
                self._add(one, ("entities", position))
        for entity in self.entities.values():
            for position, own in enumerate(entity.declared.fields):
                kind = entity.row_type if own.name == entity.key else self.type_of(own)
                entity.fields[own.name] = Member(own.name, kind, (*entity.pointer, "fields", position), own)

    def entity(self, word: str) -> Entity | None:
        """By its name, its table or its id."""
        return self.entities.get(word) or self._by_word.get(word.lower())

    def type_of(self, field: spec.EntityField) -> Type:
        word = field.type.removesuffix("[]")
        named = _REFERENCE.fullmatch(word)
        if word not in TYPES and (target := self.entity(named[1] if named else word)):
            is_to_key = field.key_type is None or TYPES[field.key_type].kind == target.row_type.kind
            kind = target.row_type if is_to_key else TYPES[str(field.key_type)]
        else:
            kind = _plain_type(field.key_type if named else word, field.values)
        if field.type.endswith("[]") and kind != OPAQUE:
            kind = set_of(kind)
        return kind.optional if field.nullable and not field.primary else kind

    def members(
        self, written: Any, pointer: Pointer, entity: Entity | None, faults: list[Fault]
    ) -> dict[str, Member]:
        """One with no type is like the entity's field of its name."""
        found = {}
        for name, form, place in _entries(written, pointer):
            try:
                declared = _declared(name, form, entity)
            except ValueError as error:
                faults.append(Fault("invalid-contract", str(error), place))
                declared = spec.EntityField(name=name)
            kind = self.type_of(declared)
            if kind.kind == "opaque" and (word := declared.type.removesuffix("[]")) not in TYPES:
                advice = suggestion(word, [*self.entities, "int", "bool", "number", *TYPES])
                faults.append(Fault("undefined-name", f"there is no type `{word}`{advice}", place))
            found[name] = Member(name, kind, place, declared)
        return found

    def _add(self, declared: spec.Entity, pointer: Pointer) -> None:
        name = declared.id if declared.name in self.entities else declared.name
        primary = [one for one in declared.fields if one.primary]
        keys = primary or [one for one in declared.fields if one.name.lower() == "id"]
        key, kind = _HIDDEN_KEY if keys else "id", INT
        if len(keys) == 1 and (own := _plain_type(keys[0].key_type or keys[0].type)).kind in (
            "int",
            "string",
        ):
            key, kind = keys[0].name, own
        elif len(keys) == 1 and keys[0].type == "unknown":
            key = keys[0].name
        entity = self.entities[name] = Entity(name, key, replace(kind, entity=name), {}, pointer, declared)
        for word in (declared.table, declared.id, declared.name):
            self._by_word.setdefault(str(word).lower(), entity)


def _plain_type(word: str | None, values: Sequence[str | int] | None = None) -> Type:
    kind = TYPES.get(str(word), OPAQUE)
    if values and kind in (STRING, INT):
        is_numbered = all(type(one) is int for one in values)
        return Type(
            "int" if is_numbered else "string", values=tuple(values if is_numbered else map(str, values))
        )
    return kind


def _entries(written: Any, pointer: Pointer) -> Iterator[tuple[str, Any, Pointer]]:
    if isinstance(written, Mapping):
        yield from ((str(name), form, (*pointer, name)) for name, form in written.items())
    elif isinstance(written, list):
        for position, one in enumerate(written):
            if isinstance(one, Mapping) and "name" in one:
                yield str(one["name"]), one, (*pointer, position)
            else:
                yield from _entries(one, (*pointer, position))
    elif written is not None:
        yield str(written), None, pointer


def _declared(name: str, form: Any, entity: Entity | None) -> spec.EntityField:
    """It raises ValueError."""
    data = dict(form) if isinstance(form, Mapping) else {"type": form} if form else {}
    data |= {"nullable": True} if data.pop("optional", False) else {}
    own = entity.fields.get(name) if entity else None
    if own and "type" not in data:
        data = (
            own.declared.model_dump(by_alias=True, include={"type", "key_type", "nullable", "values"}) | data
        )
    if "type" not in data:
        raise ValueError(f"`{name}` needs a type, as in `{name}: int`")
    if own and own.declared.max_length:
        data.setdefault("maxLength", own.declared.max_length)
    try:
        return spec.EntityField.model_validate(complete_member("fields", data | {"name": name}))
    except ValidationError as error:
        fault = error.errors()[0]
        raise ValueError(
            f"the {fault['loc'][0]} of `{name}` {fault['msg'].removeprefix('Input ')}"
        ) from error
