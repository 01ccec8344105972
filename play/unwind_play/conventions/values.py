"""What a name stands for while steps are run, and what is known on one way through them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from unwind_model.spec import FieldType, ParameterLocation
from unwind_play import programs
from unwind_play.conventions.refusal import NoConventionError
from unwind_play.design.names import Namespace, SpecText
from unwind_play.design.nodes import Column, Design, Model, Property, Route, Shape, Table, spec_value

Location = ParameterLocation | Literal["body"]

_OF_CONSTANTS: dict[type, FieldType] = {bool: "boolean", int: "integer", float: "float", str: "string"}
_OF_SHAPES: dict[str, FieldType] = {"boolean": "boolean", "integer": "integer", "number": "float"}
_OF_FORMATS: dict[str | None, FieldType] = {
    "uuid": "uuid",
    "date-time": "datetime",
    "date": "date",
    "time": "time",
    "duration": "duration",
    "binary": "binary",
}


@dataclass(frozen=True)
class Scalar:
    """One expression. `unknown` is its `type` where that is not known, and `json` that of any structure."""

    code: programs.Expression
    type: FieldType = "unknown"
    may_be_null: bool = False


@dataclass(frozen=True)
class Row:
    """`columns` are those that the legacy code has of it."""

    local: programs.Local
    table: Table
    columns: tuple[Column, ...]
    may_be_null: bool = False


@dataclass(frozen=True)
class Rows:
    """A list with an `item` for each `row` that was read."""

    local: programs.Local
    row: Row
    item: Value


@dataclass(frozen=True)
class Part:
    """All of the body, or of the parameters in one place. With `is_as_sent`, it has no defaults."""

    location: Location
    is_as_sent: bool = False


@dataclass(frozen=True)
class Fields:
    fields: Mapping[str, Value]


@dataclass(frozen=True)
class Items:
    items: tuple[Value, ...]


@dataclass(frozen=True)
class Ambient:
    kind: Literal["request", "caller"]


@dataclass(frozen=True)
class Unknown:
    """It does no harm until it is used, which is refused for this reason."""

    reason: str


Value = Scalar | Row | Rows | Part | Fields | Items | Ambient | Unknown


@dataclass(frozen=True)
class State:
    """`present` are not null, and `absent` are. `assigned` fields are set and not yet written."""

    names: Mapping[str, Value] = field(default_factory=dict)
    present: tuple[programs.Expression, ...] = ()
    absent: tuple[programs.Expression, ...] = ()
    assigned: Mapping[tuple[programs.Local, str], Value] = field(default_factory=dict)
    # The row that each object of a session has become by being written.
    successors: Mapping[programs.Local, Row] = field(default_factory=dict)
    writes: int = 0

    def naming(self, name: str | None, value: Value) -> State:
        return replace(self, names={**self.names, name: value}) if name else self

    def knowing(self, code: programs.Expression) -> State:
        return replace(self, present=(*self.present, code))

    def lacking(self, code: programs.Expression) -> State:
        return replace(self, absent=(*self.absent, code))

    def current(self, value: Value) -> Value:
        """Return a value as it is by now."""
        if isinstance(value, Unknown):
            raise NoConventionError(value.reason)
        if isinstance(value, Row) and value.local in self.successors:
            return self.current(self.successors[value.local])
        if isinstance(value, Row | Scalar) and code_of(value) in self.present:
            return replace(value, may_be_null=False)
        if isinstance(value, Row | Scalar) and code_of(value) in self.absent:
            return constant(None)
        return value


@dataclass
class Context:
    """What holds for all ways through a hole. `source` is the legacy file, if its steps were scanned."""

    design: Design
    route: Route | None
    source: str | None
    names: Namespace
    # What the guard must say of the caller.
    caller_keys: list[SpecText] = field(default_factory=list)

    @property
    def has_undefined(self) -> bool:
        """Whether an input that was not sent is left out of a query, rather than taken for null."""
        return self.source is None or self.source.endswith((".js", ".ts", ".mjs", ".cjs", ".mts", ".cts"))

    @property
    def is_python(self) -> bool:
        return (self.source or "").endswith(".py")

    def local(self, wanted: str) -> programs.Local:
        return programs.Local(self.names.add(wanted))

    def model(self, shape: Shape) -> Model | None:
        return next((one for one in self.design.models if one.name == shape.model), None)

    def is_listed_in_full(self, location: Location) -> bool:
        """Code that passes a body on may use more of it, but a validator has said what belongs there."""
        endpoint = self.route.endpoint if self.route else None
        details = endpoint.request_details if endpoint else None
        is_validated = location == "body" and details is not None and details.evidence == "validator"
        return endpoint is not None and (is_validated or location not in endpoint.partial)

    def properties(self, location: Location) -> tuple[Property, ...]:
        if self.route and location != "body":
            return self.route.parameters.get(location, ())
        body = self.route and self.route.body
        model = self.model(body.shape) if body and body.encoding in ("json", "form") else None
        if model is None:
            raise NoConventionError("the Spec does not list the fields of its request's body")
        return model.properties


def code_of(value: Row | Scalar) -> programs.Expression:
    return value.local if isinstance(value, Row) else value.code


def constant(value: str | float | None) -> Scalar:
    kind = _OF_CONSTANTS.get(type(value), "unknown")
    return Scalar(programs.Constant(spec_value(value)), kind, value is None)


def input_of(location: Location, one: Property) -> Scalar:
    is_there = (one.is_required or one.has_default) and not one.shape.is_nullable
    return Scalar(programs.Input(location, one), type_of(one.shape), not is_there or one.shape.kind == "any")


def cell_of(row: Row, column: Column) -> Scalar:
    return Scalar(
        programs.Cell(row.local, column), "json" if column.is_list else column.type, column.is_nullable
    )


def type_of(shape: Shape) -> FieldType:
    if shape.kind == "string":
        return _OF_FORMATS.get(shape.format, "string")
    return _OF_SHAPES.get(shape.kind, "json")
