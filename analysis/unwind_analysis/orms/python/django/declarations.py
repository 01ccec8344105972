"""Read the declarative classes of Django's world: models, forms, serializers and filter sets."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from unwind_analysis import ir
from unwind_analysis.detail.chains import arguments_of, flag_of, number_of
from unwind_analysis.evaluate import classes
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    Arguments,
    Class,
    Library,
    Native,
    Obj,
    Value,
    is_none,
    text_of,
)
from unwind_analysis.routing.recorder import flattened
from unwind_analysis.shapes.schemas import Schema

_BOUNDS = {
    "MinValueValidator": "minimum",
    "MaxValueValidator": "maximum",
    "MinLengthValidator": "minLength",
    "MaxLengthValidator": "maxLength",
}


class Base(Native):
    """The part of an instance that a library's class made, with the arguments that it was given."""

    def __init__(self, path: str, given: Arguments) -> None:
        super().__init__()
        self.path = path
        self.given = given


class Made(NamedTuple):
    """An instance of a library's class, or of the project's subclass `cls`. `paths` are the library's."""

    paths: tuple[str, ...]
    given: Arguments
    cls: Class | None

    @property
    def names(self) -> list[str]:
        return [last_name(path) for path in self.paths]

    def option(self, name: str, position: int | None = None) -> Value | None:
        found = self.given.get(position, name)
        return None if is_none(found) else found

    def flag(self, name: str) -> bool | None:
        return flag_of(self.given.named.get(name))


def made_of(vm: Machine, value: Value | None) -> Made | None:
    if isinstance(value, Base):
        return Made((value.path,), value.given, None)
    if isinstance(value, Library) and (given := arguments_of(value)):
        return Made((value.path.removesuffix("()"),), given, None)
    if not isinstance(value, Obj) or value.cls is None:
        return None
    native = value.native
    given = native.given if isinstance(native, Base) else arguments_of(native or value)
    return Made(library_paths(vm, value.cls), given or Arguments(is_open=True), value.cls)


def library_paths(vm: Machine, cls: Value) -> tuple[str, ...]:
    """Return the paths of a class's bases outside the project, or its own if it is a library's."""
    line = cls.line or classes.ancestry(vm, cls) if isinstance(cls, Class) else [cls]
    return tuple([one.path for one in line if isinstance(one, Library)])


def last_name(path: str) -> str:
    return path.partition("(")[0].rpartition(".")[2]


def kind_among(names: Iterable[str], kinds: Iterable[str]) -> str | None:
    """Libraries name a variant after what it extends: an `AutoSlugField` is a `SlugField`."""
    return _kind_among(tuple(names), tuple(kinds))


@lru_cache(maxsize=1_024)
def _kind_among(names: tuple[str, ...], kinds: tuple[str, ...]) -> str | None:
    fitting = ([kind for kind in kinds if name.endswith(kind)] for name in names)
    return next((max(found, key=len) for found in fitting if found), None)


def attribute(vm: Machine, owner: Value | None, name: str) -> Value | None:
    """Return what the project's own classes give a name, for a class or for an instance."""
    if isinstance(owner, Obj) and (own := vm.read(owner, name)):
        return own
    cls = owner.cls if isinstance(owner, Obj) else owner
    return classes.find(vm, classes.ancestry(vm, cls), name, owner or cls) if isinstance(cls, Class) else None


def setting_of(vm: Machine, owner: Value | None, *names: str) -> Value | None:
    """Return the first of these attributes that is set to anything but `None`."""
    return next((one for name in names if (one := attribute(vm, owner, name)) and not is_none(one)), None)


def assignments(vm: Machine, cls: Class) -> dict[str, tuple[Value | None, ir.Site]]:
    """Return what a class's own body binds, each with its place. Only what may be a field is evaluated."""
    classes.prepare(vm, cls)
    body = vm.enter(cls.node.at.path, cls.node.body) or ir.Body(())
    annotated = {one.name: one.at for one in cls.fields}
    found = {}
    for name, node in bindings_in(body.statements):
        is_wanted = isinstance(node.value, ir.Call | ir.Name | ir.Member | ir.Ternary | ir.Index)
        value = vm.read(cls, name) if is_wanted and not name.isupper() else None
        if name.isupper() and isinstance(node.value, ir.Call) and "Field" in (ir.label(node.value) or ""):
            value = vm.read(cls, name)
        found[name] = value, node.at or annotated.get(name) or cls.node.at
    return found


def bindings_in(block: ir.Block) -> Iterator[tuple[str, ir.Assign]]:
    for node in block:
        if isinstance(node, ir.Assign) and isinstance(node.target, ir.Name):
            yield node.target.name, node
        elif isinstance(node, ir.If):
            yield from bindings_in(node.then + node.otherwise)
        elif isinstance(node, ir.Try):
            yield from bindings_in(node.body)


def limits_of(vm: Machine, made: Made) -> Schema:
    """Return the bounds that a field's options and its validators set."""
    found: Schema = {}
    for _, listed in flattened(validators) if (validators := made.option("validators")) else ():
        if check := made_of(vm, listed):
            keyword = next(filter(None, map(_BOUNDS.get, check.names)), None)
            if keyword and (bound := number_of(check.option("limit_value", 0))) is not None:
                found[keyword] = bound
            elif "RegexValidator" in check.names and not check.flag("inverse_match"):
                found |= pattern_of(check.option("regex", 0)) if not check.option("flags") else {}
    for option, keyword in zip(
        ("min_value", "max_value", "min_length", "max_length"), _BOUNDS.values(), strict=True
    ):
        if (bound := number_of(made.option(option))) is not None:
            found[keyword] = bound
    return {key: one for key, one in found.items() if "Length" not in key or (type(one) is int and one >= 0)}


def pattern_of(regex: Value | None) -> Schema:
    """Python's own syntax in a pattern would mean something else to a client."""
    text = text_of(regex)
    is_portable = text and not any(mark in text for mark in ("(?P", "(?i", "\\Z", "\\A"))
    return {"pattern": text} if is_portable else {}
