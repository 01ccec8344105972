"""The types of contracts. A row is its key, so its type is the key's with an `entity`."""

from dataclasses import dataclass, replace
from typing import Literal

Kind = Literal["bool", "int", "number", "string", "time", "date", "set", "none", "opaque"]

_NUMERIC = ("int", "number")


@dataclass(frozen=True)
class Type:
    """An enum has `values`. A set with no `item` is the empty one."""

    kind: Kind
    is_optional: bool = False
    values: tuple[str | int, ...] = ()
    item: "Type | None" = None
    entity: str | None = None

    @property
    def is_numeric(self) -> bool:
        return self.kind in _NUMERIC

    @property
    def required(self) -> "Type":
        return replace(self, is_optional=False)

    @property
    def optional(self) -> "Type":
        return replace(self, is_optional=True)

    def __str__(self) -> str:
        if self.kind == "none":
            return "None"
        if self.kind == "set":
            word = f"set[{self.item}]" if self.item else "set"
        else:
            word = self.entity or (f"enum({', '.join(map(str, self.values))})" if self.values else self.kind)
        return word + " | None" * self.is_optional


BOOL, INT, NUMBER, STRING = Type("bool"), Type("int"), Type("number"), Type("string")
TIME, DATE, OPAQUE = Type("time"), Type("date"), Type("opaque")
NONE = Type("none", is_optional=True)


def set_of(item: Type | None) -> Type:
    return Type("set", item=item and item.required)


def joined(first: Type, second: Type) -> Type | None:
    """Return the type that holds the values of both, if they can be compared at all."""
    if "none" in (first.kind, second.kind):
        return (second if first.kind == "none" else first).optional
    is_optional = first.is_optional or second.is_optional
    if first.kind != second.kind:
        return Type("number", is_optional) if first.is_numeric and second.is_numeric else None
    if first.entity and second.entity and first.entity != second.entity:
        return None
    item = first.item or second.item
    if first.item and second.item and not (item := joined(first.item, second.item)):
        return None
    values = tuple(dict.fromkeys(first.values + second.values)) if first.values and second.values else ()
    return Type(
        first.kind, is_optional, values, item, first.entity if first.entity == second.entity else None
    )
