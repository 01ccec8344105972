"""Read a library's value as the members and calls that made it: `z.string().min(1)`."""

from typing import NamedTuple

from unwind_analysis import ir
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.members import entries
from unwind_analysis.evaluate.values import (
    FOREIGN,
    Arguments,
    Choice,
    Const,
    Maybe,
    Obj,
    Seq,
    Value,
)


class Link(NamedTuple):
    """A member, with its arguments if it is called. A call of what is no member has the name ``""``."""

    name: str
    arguments: Arguments | None
    at: ir.Site | None


class Chain(NamedTuple):
    """`root` is a package, or a value of the project whose member comes from a library's base class."""

    root: Value
    links: tuple[Link, ...]

    @property
    def names(self) -> list[str]:
        return [link.name for link in self.links]

    def call(self, *names: str) -> Arguments | None:
        """Return the arguments of the last call of one of these names."""
        return next(
            (one.arguments for one in reversed(self.links) if one.name in names and one.arguments), None
        )


class Entry(NamedTuple):
    """An entry of an object or a map. `at` is its key, and one that is not `is_sure` may be missing."""

    name: str
    value: Value
    at: ir.Site | None
    is_sure: bool


def chain_of(value: Value) -> Chain:
    links: list[Link] = []
    while isinstance(value, FOREIGN) and (origin := value.origin):
        if origin.arguments is not None:
            links.append(Link("", origin.arguments, origin.call.at if origin.call else None))
        elif links and not links[-1].name:
            links[-1] = links[-1]._replace(name=origin.name or "")
        else:
            links.append(Link(origin.name or "", None, None))
        value = origin.source
    return Chain(value, tuple(reversed(links)))


def receiver_of(member: Value) -> tuple[Value | None, str]:
    """Return what a value is a member of, and the member's name."""
    origin = member.origin if isinstance(member, FOREIGN) else None
    return (origin.source, origin.name) if origin and origin.name else (None, "")


def arguments_of(value: Value) -> Arguments | None:
    """Return the arguments of the library call whose result the value is."""
    return value.origin.arguments if isinstance(value, FOREIGN) and value.origin else None


def site_of(value: Value) -> ir.Site | None:
    """Return the last call that went into a library's value."""
    return next((link.at for link in reversed(chain_of(value).links) if link.at), None)


def entries_of(vm: Machine, value: Value) -> list[Entry]:
    """Return the entries whose keys are known."""
    found = []
    for pair in entries(vm, value):
        for _, option in pair.options if isinstance(pair, Maybe) else (((), pair),):
            if (
                isinstance(option, Seq)
                and isinstance(key := option.items[0], Const)
                and key.value is not None
            ):
                at = key.sources[-1] if key.sources else None
                found.append(Entry(vm.language.spell(key), option.items[1], at, option is pair))
    return found


def option_of(vm: Machine, options: Value | None, name: str) -> Value | None:
    """Return an entry of an object or a dictionary, or None if it is not seen to have one."""
    return vm.read(options, name) if isinstance(options, Obj) else None


def number_of(value: Value | None) -> int | float | None:
    is_number = isinstance(value, Const) and type(value.value) in (int, float)
    return (
        value.value if is_number and isinstance(value, Const) and not isinstance(value.value, str) else None
    )


def flag_of(value: Value | None) -> bool | None:
    """Return a switch's setting, or None if it is not given or not known."""
    return bool(value.value) if isinstance(value, Const) and value.value is not None else None


def texts_of(value: Value | None) -> list[str]:
    """Return the strings that a value is, or lists."""
    if isinstance(value, Seq):
        return [text for item in value.items for text in texts_of(item)]
    if isinstance(value, Choice):
        return [text for _, option in value.options for text in texts_of(option)]
    return [value.value] if isinstance(value, Const) and isinstance(value.value, str) else []


def default_of(vm: Machine, value: Value | None) -> dict[str, object]:
    """Return a schema's `default` entry for a value that is plain data, and no entry for any other."""
    try:
        return {"default": data_of(vm, value)}
    except ValueError:
        return {}


def data_of(vm: Machine, value: Value | None, depth: int = 12) -> object:
    """Return a value as JSON. It raises ValueError if any of it is not known."""
    if isinstance(value, Const) and not (value.value is None and value.assumed):
        return value.value
    if depth and isinstance(value, Seq) and value.is_exact:
        return [data_of(vm, one, depth - 1) for one in value.items]
    if depth and isinstance(value, Obj) and value.cls is None and not value.is_open:
        return {one.name: data_of(vm, one.value, depth - 1) for one in entries_of(vm, value)}
    raise ValueError("the value is not plain data")
