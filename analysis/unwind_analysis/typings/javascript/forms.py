"""Take TypeScript's types apart and put them together, as far as that needs no evaluation."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import NamedTuple

from unwind_analysis import ir
from unwind_analysis.evaluate.values import Applied, Class, Closure, Const, Library, Value, base_of
from unwind_analysis.languages.javascript import types
from unwind_analysis.languages.javascript.types import made
from unwind_analysis.shapes.schemas import Schema

UNKNOWN = Library("unknown")
UNDEFINED = Library("undefined")
ABSENT = ("undefined", "void", "never")


@dataclass(slots=True, eq=False)
class Described(Value):
    """A type of which only the schema is known, such as a field of what a validator gives."""

    schema: Schema


class Field(NamedTuple):
    name: str
    type: Value
    at: ir.Site | None


class Fields(NamedTuple):
    """`rest` is the type of any other field, if there may be others."""

    named: dict[str, Field]
    rest: Value | None = None


def parts_of(value: Value) -> tuple[str, tuple[Value, ...]]:
    """Return the form of a type, or the last name of a library's, with what it is applied to."""
    base = base_of(value)
    name = base.path.rpartition(".")[2] if isinstance(base, Library) else ""
    return name, value.arguments if isinstance(value, Applied) else ()


def is_named(value: Value) -> bool:
    base = base_of(value)
    return isinstance(base, Closure) and base.flavor is ir.Flavor.TYPE


def union(options: list[Value]) -> Value:
    return options[0] if len(options) == 1 else made(types.UNION, *options)


def identity(value: Value) -> Hashable | None:
    """Return a key that tells a type from others and holds no value of the heap, if there is one."""
    match value:
        case Class() | Closure():
            return value.node.at if value.scope.function_scope.parent is None else None
        case Library(path):
            return None if "(" in path else path
        case Const():
            return repr(value.value), value.sources
        case Applied(base, given):
            keys = tuple(map(identity, (base, *given)))
            return None if None in keys else keys
    return None


def type_of(value: Value) -> Value:
    return made(types.LITERAL if isinstance(value, Const) else types.TYPEOF, value)


def literal_of(value: Value) -> Const | None:
    name, given = parts_of(value)
    return given[0] if name == types.LITERAL and isinstance(given[0], Const) else None
