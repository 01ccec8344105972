"""What a hole's body does, in no stack's terms. Conventions write programs, and each stack prints them.

A program is well typed: the two sides of a comparison, and a column and its value, have one type, with a
`Convert` where they would not. A value that may be null is used only where null will do, or after an `If` on
`IsNull` of that same value has left. Every way through a handler ends in `Respond` or `Fail`.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, NamedTuple

from unwind_model.spec import FieldType, ParameterLocation
from unwind_play.design.names import Name, SpecText
from unwind_play.design.nodes import Column, JsonValue, Operation, Property, Shape, Table
from unwind_play.formulas import Apply as Apply
from unwind_play.formulas import Change as Change
from unwind_play.formulas import Fold as Fold
from unwind_play.formulas import FoldKind as FoldKind
from unwind_play.formulas import For as For
from unwind_play.formulas import Pick as Pick
from unwind_play.formulas import Query as Query
from unwind_play.formulas import Remove as Remove
from unwind_play.formulas import Stored as Stored

BinaryOperator = Literal[
    "==", "!=", "<", "<=", ">", ">=", "+", "-", "*", "/", "%", "and", "or", "in", "coalesce"
]


class Code(NamedTuple):
    """A hole's lines, without their common indentation, and the import statements that they need."""

    lines: tuple[str, ...]
    imports: tuple[str, ...] = ()


@dataclass(frozen=True)
class Constant:
    value: JsonValue


@dataclass(frozen=True)
class Input:
    """A parameter, or a property of the body. One that was not sent and has no default is null."""

    location: ParameterLocation | Literal["body"]
    property: Property


@dataclass(frozen=True)
class Local:
    """A statement's result, a loop's item, or an operation's parameter, whose type is not known."""

    name: Name


@dataclass(frozen=True)
class Cell:
    row: Local
    column: Column


@dataclass(frozen=True)
class Caller:
    """What the guards' holes say of the caller under this key. Its type is not known."""

    key: SpecText


@dataclass(frozen=True)
class Convert:
    """Make a value one of a column's type, or with `is_to_wire` one of JSON. Null stays null."""

    value: Expression
    type: FieldType
    is_to_wire: bool = False
    may_be_null: bool = False


@dataclass(frozen=True)
class Conform:
    """Take a value of JSON whose type is not known, or is wider, as one of a shape in a response."""

    value: Expression
    shape: Shape


@dataclass(frozen=True)
class IsNull:
    value: Expression


@dataclass(frozen=True)
class Not:
    value: Expression


@dataclass(frozen=True)
class Binary:
    """`and` and `or` are of booleans, and `coalesce` is the left unless that is null."""

    operator: BinaryOperator
    left: Expression
    right: Expression


@dataclass(frozen=True)
class Choose:
    test: Expression
    then: Expression
    otherwise: Expression


@dataclass(frozen=True)
class Builtin:
    name: Literal[
        "now", "uuid", "len", "lower", "upper", "trim", "concat", "abs", "floor", "ceil", "min", "max"
    ]
    arguments: tuple[Expression, ...] = ()


@dataclass(frozen=True)
class Record:
    """An object of JSON, by its keys on the wire. `model` is the design's model that it is one of."""

    fields: tuple[tuple[SpecText, Expression], ...]
    model: Name | None = None


@dataclass(frozen=True)
class Items:
    items: tuple[Expression, ...]


@dataclass(frozen=True)
class Each:
    """The list of `value` for each `item` of `rows`."""

    rows: Local
    item: Local
    value: Expression


@dataclass(frozen=True)
class Invoke:
    """A call of another operation, whose result's type is not known. `module` is its service's name."""

    module: Name
    operation: Operation
    arguments: tuple[Expression, ...]


Formula = Apply | Stored | Pick | Fold | Query
Expression = (
    Constant
    | Input
    | Local
    | Cell
    | Caller
    | Convert
    | Conform
    | IsNull
    | Not
    | Binary
    | Choose
    | Builtin
    | Record
    | Items
    | Each
    | Invoke
    | Formula
)


class Match(NamedTuple):
    """A row matches if its column equals the value, or is null as the value is.

    One that `is_optional` is only in a `FindAll` or a `Count`, and every row matches while the value is null.
    """

    column: Column
    value: Expression
    is_optional: bool = False


class Order(NamedTuple):
    column: Column
    is_descending: bool = False


class Assignment(NamedTuple):
    """With `if_sent`, the column is left as it is, or to its default, unless the request has that input."""

    column: Column
    value: Expression
    if_sent: Input | None = None


@dataclass(frozen=True)
class Find:
    """Its result is the first row that matches, or null."""

    result: Local
    table: Table
    where: tuple[Match, ...]


@dataclass(frozen=True)
class FindAll:
    """The rows come in their `order`, and then in that of their keys. `limit` and `offset` are not null."""

    result: Local
    table: Table
    where: tuple[Match, ...] = ()
    limit: Expression | None = None
    offset: Expression | None = None
    order: tuple[Order, ...] = ()


@dataclass(frozen=True)
class Count:
    result: Local
    table: Table
    where: tuple[Match, ...] = ()


@dataclass(frozen=True)
class Create:
    """Its result is the new row."""

    result: Local | None
    table: Table
    values: tuple[Assignment, ...]


@dataclass(frozen=True)
class Update:
    """It changes every row that matches. Its result is the first of them, changed, or null."""

    result: Local | None
    table: Table
    where: tuple[Match, ...]
    values: tuple[Assignment, ...]


@dataclass(frozen=True)
class Delete:
    """Its result is how many rows it deleted."""

    result: Local | None
    table: Table
    where: tuple[Match, ...]


@dataclass(frozen=True)
class Let:
    """It names a value, once. Without a result, the value is worked out for its effect."""

    result: Local | None
    value: Expression


@dataclass(frozen=True)
class If:
    """What an arm names is not known after it."""

    test: Expression
    then: tuple[Statement, ...]
    otherwise: tuple[Statement, ...] = ()


@dataclass(frozen=True)
class Fail:
    """Answer with the kit's error envelope."""

    status: int
    message: SpecText


@dataclass(frozen=True)
class Respond:
    """`status` is one of the route's `responses`, and `body` has that one's shape."""

    status: int
    body: Expression | None = None


@dataclass(frozen=True)
class Return:
    value: Expression | None = None


Statement = (
    Find
    | FindAll
    | Count
    | Create
    | Update
    | Delete
    | Let
    | If
    | Fail
    | Respond
    | Return
    | Change
    | Remove
    | For
)


@dataclass(frozen=True)
class Program:
    """One that `is_atomic` writes more than once, and keeps all its writes or none.

    A contract's `guards` stand before its hole, and its statements use what they name. Nothing else writes
    the `locked` tables from before the guards until the end.
    """

    statements: tuple[Statement, ...]
    basis: Literal["crud", "transition", "steps", "contract"]
    is_atomic: bool = False
    guards: tuple[Statement, ...] = ()
    locked: tuple[Table, ...] = ()
