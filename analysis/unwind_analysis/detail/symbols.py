"""Values that exist only while a request is evaluated."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from unwind_analysis import ir
from unwind_analysis.evaluate.branches import circumstance
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import Const, Many, Maybe, Native, Seq, Symbol, Unknown, Value, text_of
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.schemas import Schema

if TYPE_CHECKING:
    from unwind_analysis.detail.session import Session

_AT_RUN_TIME = "it is computed at run time"


class Shaped(Symbol):
    """A value of which the schema is known. `name` is that of the field that it was read from."""

    def __init__(self, schema: Schema, name: str = "") -> None:
        super().__init__(_AT_RUN_TIME)
        self.name = name
        self._schema = schema

    @property
    def schema(self) -> Schema:
        return self._schema

    def is_like(self, other: Value) -> bool:
        return self is other or (type(self) is type(other) is Shaped and vars(self) == vars(other))

    def member(self, vm: Machine, name: str) -> Value | None:
        if found := schemas.properties_of(self.schema).get(name):
            return Shaped(found.schema, name)
        element = self.element(vm)
        return element and vm.language.builtin_member(vm, list_of(element), name)

    def item(self, vm: Machine, key: Value) -> Value | None:
        name = text_of(key)
        return self.element(vm) if name is None else self.member(vm, name)

    def element(self, vm: Machine) -> Value | None:
        items = schemas.items_of(self.schema)
        return None if items is None else Shaped(items)

    def entries(self, vm: Machine) -> list[Value] | None:
        listed: list[Value] = []
        for name, schema, is_required in schemas.properties_of(self.schema).values():
            pair = Seq([Const(name), Shaped(schema)])
            listed.append(pair if is_required else Maybe((((circumstance("if it is there"),), pair),)))
        return listed or None


class Typed(Shaped):
    """A value of which the declared type is known. The type is evaluated when it is first needed."""

    def __init__(self, session: Session, declared: Callable[[], Value]) -> None:
        super().__init__({})
        self._session = session
        self._evaluate = declared
        self._type: Value | None = None

    @property
    def type(self) -> Value:
        self._type = self._type or self._evaluate()
        return self._type

    @property
    def schema(self) -> Schema:
        return self._session.describe(self.type, "output") or {}

    def member(self, vm: Machine, name: str) -> Value | None:
        found = self._session.types.member(self, name) or super().member(vm, name)
        if isinstance(found, Typed):
            found.name = name
        return found

    def element(self, vm: Machine) -> Value | None:
        element = self._session.types.element(self.type)
        return self._session.typed(element) if element else super().element(vm)


class Encoded(Shaped):
    """A value as JSON text. Sent as a whole body, it has the shape of its `content`."""

    def __init__(self, content: Value) -> None:
        super().__init__(schemas.STRING)
        self.content = content


class Missing(Const):
    """What a probe puts in the place of a credential or an input. What is looked up by it is missing too."""


class Reply(Native):
    """A response. Without a status, its code is not known; the body is a value, or else its `schema`."""

    def __init__(
        self,
        status: Value | int | None,
        body: Value | None = None,
        *,
        schema: Schema | None = None,
        media_type: str | None = None,
        evidence: Evidence | None = None,
        at: ir.Site | None = None,
    ) -> None:
        super().__init__()
        self.status = Const(status) if isinstance(status, int) else status
        self.body = body
        self.schema = schema
        self.media_type = media_type
        self.evidence = evidence
        self.at = at


def list_of(sample: Value) -> Seq:
    """Return a list of any length."""
    return Seq([Many(_AT_RUN_TIME, sample=sample)])


def unknown() -> Unknown:
    return Unknown(_AT_RUN_TIME)
