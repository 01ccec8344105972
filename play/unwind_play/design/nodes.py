"""What a design is made of. Each `SpecText` is the Spec's own, and every other text is Unwind's."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from unwind_model import spec
from unwind_play.design.names import Name, SpecText
from unwind_play.design.selecting import contract_of

HoleKind = Literal["handler", "operation", "auth", "type"]
ShapeKind = Literal["string", "integer", "number", "boolean", "null", "any", "array", "map", "union", "model"]
# A value of JSON, whose strings are `SpecText`.
JsonValue = Any


@dataclass(frozen=True)
class Gap:
    """A place where a kit must write a hole. While it is open, its `nodes`, by id, are only claimed."""

    id: SpecText
    kind: HoleKind
    nodes: tuple[SpecText, ...]
    doc: SpecText | None = None


@dataclass(frozen=True)
class Shape:
    """`of` has an array's or a map's item, or a union's options. `bounds` go by JSON Schema's keywords."""

    kind: ShapeKind
    is_nullable: bool = False
    format: str | None = None
    values: tuple[JsonValue, ...] = ()
    bounds: Mapping[str, int | float] = field(default_factory=dict)
    pattern: SpecText | None = None
    of: tuple[Shape, ...] = ()
    model: Name | None = None

    def walk(self) -> Iterator[Shape]:
        yield self
        for inner in self.of:
            yield from inner.walk()


@dataclass(frozen=True)
class Property:
    """A model's member or a request's parameter. `key` is its name on the wire. `gap` is for its type."""

    name: Name
    key: SpecText
    shape: Shape
    is_required: bool = False
    has_default: bool = False
    default: JsonValue = None
    gap: Gap | None = None


@dataclass(frozen=True)
class Model:
    """An object. One that `is_recursive` leads back to itself."""

    name: Name
    properties: tuple[Property, ...]
    refuses_others: bool = False
    is_recursive: bool = False


@dataclass(frozen=True)
class Reference:
    table: Name
    column: Name
    on_delete: spec.ReferentialAction | None = None
    on_update: spec.ReferentialAction | None = None


@dataclass(frozen=True)
class Column:
    """`field` is its name in the Spec, and `stored` in the database. A reference has its key's `type`."""

    name: Name
    field: SpecText
    stored: SpecText
    type: spec.FieldType
    is_list: bool = False
    is_nullable: bool = False
    is_primary: bool = False
    is_unique: bool = False
    generated: Literal["autoincrement", "uuid", "now", "updated"] | None = None
    default: JsonValue = None
    max_length: int | None = None
    values: tuple[JsonValue, ...] = ()
    reference: Reference | None = None
    gap: Gap | None = None

    @property
    def must_be_given(self) -> bool:
        return not self.is_nullable and self.generated is None and self.default is None


@dataclass(frozen=True)
class Table:
    """One whose entity has no key gets an `id`."""

    id: SpecText
    name: Name
    stored: SpecText
    columns: tuple[Column, ...]
    uniques: tuple[tuple[Column, ...], ...]
    entity: spec.Entity = field(repr=False, compare=False)

    @property
    def key(self) -> tuple[Column, ...]:
        return tuple(one for one in self.columns if one.is_primary)


@dataclass(frozen=True)
class Guard:
    """It refuses every request until its gap is filled. One that `is_optional` may then admit anyone."""

    name: Name
    title: SpecText
    is_optional: bool
    schemes: tuple[spec.Scheme, ...]
    gap: Gap


@dataclass(frozen=True)
class Check:
    """A guard on one route, with what that route asks of the caller."""

    guard: Guard
    roles: tuple[SpecText, ...] = ()
    scopes: tuple[SpecText, ...] = ()


@dataclass(frozen=True)
class Body:
    shape: Shape
    encoding: Literal["json", "form", "multipart", "other"] = "json"
    media_type: SpecText = field(default=SpecText("application/json"))
    is_required: bool = True


@dataclass(frozen=True)
class Route:
    """`path` has its parameters as `{key}`. `responses` are the successes, the main one first.

    `ids` are its endpoint's, those of endpoints with the same address, and its handler's operation's.
    `failures` are the other statuses, which have the kit's error envelope.
    """

    ids: tuple[SpecText, ...]
    name: Name
    method: SpecText
    path: SpecText
    parameters: Mapping[spec.ParameterLocation, tuple[Property, ...]]
    body: Body | None
    responses: Mapping[int, Body | None]
    failures: tuple[int, ...]
    checks: tuple[Check, ...]
    gap: Gap
    endpoint: spec.Endpoint = field(repr=False, compare=False)

    @property
    def status(self) -> int:
        return next(iter(self.responses))


@dataclass(frozen=True)
class Operation:
    """Behaviour that is no route's own. Its parameters' types are not known."""

    id: SpecText
    name: Name
    parameters: tuple[Name, ...]
    rule: SpecText | None
    gap: Gap
    data: Mapping[str, Any] = field(repr=False, compare=False)


@dataclass(frozen=True)
class Module:
    """The routes or the operations of one file. Their names are unique in it."""

    name: Name
    routes: tuple[Route, ...] = ()
    operations: tuple[Operation, ...] = ()


@dataclass(frozen=True)
class Design:
    """A model or a table comes after those that it refers to, unless they lead back to it.

    Within a router, a fixed segment comes before a parameter. `spec` has only what is to be built.
    """

    name: Name
    tables: tuple[Table, ...]
    models: tuple[Model, ...]
    guards: tuple[Guard, ...]
    routers: tuple[Module, ...]
    services: tuple[Module, ...]
    spec: spec.Spec = field(repr=False, compare=False)

    @property
    def routes(self) -> list[Route]:
        return [route for router in self.routers for route in router.routes]

    @property
    def operations(self) -> list[Operation]:
        return [operation for service in self.services for operation in service.operations]

    @property
    def has_contracts(self) -> bool:
        return any(contract_of(one.endpoint) for one in self.routes)

    @property
    def gaps(self) -> list[Gap]:
        typed: list[Column | Property] = [one for table in self.tables for one in table.columns]
        typed += (one for model in self.models for one in model.properties)
        coded: list[Guard | Route | Operation] = [*self.guards, *self.routes, *self.operations]
        return [*(one.gap for one in typed if one.gap), *(one.gap for one in coded)]


def spec_value(value: Any) -> JsonValue:
    """Mark the strings in a value of JSON as the Spec's."""
    if isinstance(value, dict):
        return {SpecText(key): spec_value(one) for key, one in value.items()}
    if isinstance(value, list | tuple):
        return [spec_value(one) for one in value]
    return value if value is None or isinstance(value, int | float) else SpecText(value)
