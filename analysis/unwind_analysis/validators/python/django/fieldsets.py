"""What forms and serializers share: a dictionary of `fields`, which an instance may change."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Hashable
from typing import NamedTuple

from unwind_analysis import ir
from unwind_analysis.detail.chains import entries_of, flag_of
from unwind_analysis.detail.session import Session
from unwind_analysis.evaluate import classes
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    Arguments,
    Builtin,
    Class,
    Closure,
    Const,
    Native,
    Obj,
    Seq,
    Value,
    is_none,
    text_of,
)
from unwind_analysis.orms.python.django import DjangoModels
from unwind_analysis.orms.python.django.declarations import (
    Base,
    Made,
    assignments,
    attribute,
    library_paths,
    made_of,
)
from unwind_analysis.orms.python.django.fields import Field
from unwind_analysis.orms.python.django.tables import Table
from unwind_analysis.routing.recorder import alternatives, flattened
from unwind_analysis.shapes.schemas import Schema

_CUSTOMISERS = ("__init__", "fields", "get_fields")
_SWITCHES = ("required", "read_only", "write_only", "allow_null", "allow_blank", "disabled")


class Source(NamedTuple):
    """Where a field comes from: a value that is `declared`, or a model's `field` with further `options`."""

    at: ir.Site | None
    declared: Value | None = None
    field: Field | None = None
    options: Value | None = None


class Listed(Native):
    """An entry of `fields`. Its slots are the options that an instance has changed."""

    def __init__(self, source: Source) -> None:
        super().__init__()
        self.source = source


class Item(NamedTuple):
    """A field as an instance has it. One that is not `is_sure` is there only for some requests."""

    name: str
    source: Source
    made: Made | None
    options: dict[str, Value]
    is_sure: bool = True

    def flag(self, name: str) -> bool | None:
        """Where it depends on the request, the answer is the one that demands less."""
        found = self.options.get(name)
        flags = {flag_of(one) for _, one in alternatives(found)} if found else {None}
        is_certain = found is None or (isinstance(found, Const) and flags != {None}) or is_none(found)
        return flags.pop() if is_certain else {"required": False, "allow_null": True}.get(name)


class _Sources(Native):
    def __init__(self, by_name: dict[str, Source], is_open: bool) -> None:
        super().__init__()
        self.by_name = by_name
        self.is_open = is_open


class FieldSet(Base):
    """The library's part of an instance. `cls` is the project's class, or else the library's."""

    def __init__(self, session: Session, cls: Value, path: str, given: Arguments) -> None:
        super().__init__(path, given)
        self.session = session
        self.cls = cls
        self.orm = session.model(DjangoModels)

    @property
    def meta(self) -> Value | None:
        return attribute(self.session.vm, self.cls, "Meta")

    @property
    def model(self) -> Value | None:
        return attribute(self.session.vm, self.meta, "model")

    @property
    def table(self) -> Table | None:
        return self.orm.tables.of(self.model)

    @property
    def is_open(self) -> bool:
        """Whether it may have fields that are not known."""
        return self._sources().is_open

    @abstractmethod
    def find_sources(self) -> tuple[dict[str, Source], bool]:
        """Return the fields of the class, and whether it may have more."""

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        if name == "get_fields":
            return Builtin(lambda *_: self._dictionary())
        if name != "fields":
            return None
        made = vm.call(vm.member(this, "get_fields"))
        # It is made on demand, but is as old as the instance: a branch must not keep it to itself.
        self.slots[name] = made if isinstance(made, Obj) else self._dictionary()
        return self.slots[name]

    def is_customised(self) -> bool:
        return "fields" in self.slots or any(map(self._override, _CUSTOMISERS[1:]))

    def items_of(self, this: Value) -> list[Item]:
        vm = self.session.vm
        if not self.is_customised():
            return [item_of(vm, name, source) for name, source in self._sources().by_name.items()]
        fields, found = vm.member(this, "fields"), []
        fields = fields if isinstance(fields, Obj) else self.slots.get("fields") or self._dictionary()
        for name, value, at, is_sure in entries_of(vm, fields):
            held = [one for _, one in alternatives(value)][-1]
            item = item_of(vm, name, held.source if isinstance(held, Listed) else Source(at, held))
            changed = {
                key: held.slots[key] for key in _SWITCHES if isinstance(held, Listed) and key in held.slots
            }
            found.append(item._replace(options=item.options | changed, is_sure=is_sure))
        return found

    def define(
        self, this: Value, name: str, variant: Hashable, build: Callable[[list[Item]], Schema]
    ) -> Schema:
        """Instances with the same fields share one named schema."""
        if not isinstance(self.cls, Class):
            return build(self.items_of(this))
        items = self.items_of(this) if self.is_customised() else None
        signature = tuple((one.name, one.is_sure, *map(one.flag, _SWITCHES)) for one in items or ())

        def fill() -> Schema:
            # An edit to any of the code that gave the fields must drop the schema.
            self._sources()
            for function in filter(None, map(self._override, _CUSTOMISERS)):
                self.session.vm.enter(function.node.at.path, function.node.body)
            return build(self.items_of(this) if items is None else items)

        return self.session.define(name, self.cls.node.at, fill, (variant, signature, self._given_model()))

    def _given_model(self) -> Hashable:
        """A class that a function makes may be for another model each time."""
        is_local = (
            isinstance(self.cls, Class) and self.cls.scope.parent is not None and not self.cls.scope.cls
        )
        return (table := self.table) and table.reference if is_local else None

    def _override(self, name: str) -> Closure | None:
        found = attribute(self.session.vm, self.cls, name)
        return found if isinstance(found, Closure) else None

    def _sources(self) -> _Sources:
        if not isinstance(self.cls, Class):
            return _Sources(*self.find_sources())
        found = self.session.once(("fields", self.cls), lambda: _Sources(*self.find_sources()))
        return found if isinstance(found, _Sources) else _Sources({}, True)

    def _dictionary(self) -> Obj:
        listed: dict[Hashable, Value] = {}
        for name, source in self._sources().by_name.items():
            listed[name] = entry = Listed(source)
            entry.serial = self.serial
        return Obj(is_map=True, slots=listed, serial=self.serial)


def item_of(vm: Machine, name: str, source: Source) -> Item:
    made = made_of(vm, source.declared)
    extra = {one.name: one.value for one in entries_of(vm, source.options)} if source.options else {}
    return Item(name, source, made, made.given.named if made else extra)


def declared_fields(vm: Machine, cls: Value, is_field: Callable[[Made], bool]) -> dict[str, Source]:
    """Return what the class and its bases declare. A mixin with no library's base declares nothing."""
    found: dict[str, Source] = {}
    for owner in reversed(classes.ancestry(vm, cls) if isinstance(cls, Class) else []):
        if isinstance(owner, Class) and set(library_paths(vm, owner)) - {"object"}:
            for name, (value, at) in assignments(vm, owner).items():
                made = made_of(vm, value)
                if made and is_field(made):
                    found[name] = Source(at, value)
                elif is_none(owner.slots.get(name)):
                    found.pop(name, None)
    return found


def names_in(listed: Value | None) -> tuple[dict[str, ir.Site | None], bool]:
    """Return the names in a list with their places, and whether it may have more."""
    given = [one for _, one in flattened(listed or Seq([]))]
    names = {
        text: one.sources[-1] if one.sources else None
        for one in given
        if isinstance(one, Const) and (text := text_of(one))
    }
    return names, not all(isinstance(one, Const) for one in given)
