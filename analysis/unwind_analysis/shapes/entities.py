"""What a service stores."""

from dataclasses import dataclass
from typing import Any, NamedTuple, get_args

from unwind_analysis import ir
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.schemas import Property, Schema
from unwind_model.spec import FieldType, Generator, ReferentialAction, RelationshipKind

_SHAPES: dict[FieldType, Schema] = {
    "string": schemas.STRING,
    "text": schemas.STRING,
    "integer": schemas.INTEGER,
    "bigint": schemas.INTEGER,
    "float": schemas.NUMBER,
    "boolean": schemas.BOOLEAN,
    "datetime": schemas.DATE_TIME,
    "date": {"type": "string", "format": "date"},
    "time": {"type": "string", "format": "time"},
    "uuid": {"type": "string", "format": "uuid"},
    "enum": schemas.STRING,
}


class Default(NamedTuple):
    """A JSON value or, with `is_computed`, the name or the SQL of what computes one."""

    value: Any
    is_computed: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Column:
    """A field. `column` is its name in the database, and `references` the table of a foreign key.

    `generator` makes its value where none is given. `states` are an enum's stored values, and `state_names`
    what the code calls them, if that differs.
    """

    name: str
    column: str | None
    type: FieldType
    at: ir.Site
    is_list: bool = False
    is_nullable: bool = False
    is_primary: bool = False
    is_unique: bool = False
    default: Default | None = None
    generator: Generator | None = None
    max_length: int | None = None
    states: tuple[str | int, ...] = ()
    state_names: tuple[str, ...] = ()
    references: str | None = None

    @property
    def schema(self) -> Schema:
        """How its value usually looks in JSON. Libraries differ on decimals and bytes."""
        schema = schemas.enum_of(self.states) if self.states else _SHAPES.get(self.type, {})
        schema = schemas.array_of(schema) if self.is_list else schema
        return schemas.nullable(schema) if self.is_nullable else schema


@dataclass(frozen=True, slots=True, kw_only=True)
class Relationship:
    """`target` is an entity's name. `columns` hold the key, on whichever side has it.

    `on_delete` is what happens to the rows that hold the key when the row that they point to goes.
    """

    name: str
    kind: RelationshipKind
    target: str
    at: ir.Site
    columns: tuple[str, ...] = ()
    through: str | None = None
    on_delete: ReferentialAction | None = None
    on_update: ReferentialAction | None = None


class Check(NamedTuple):
    """A CHECK constraint. Its `sql` is None if that is not known, and a `rule` says the same as a clause."""

    sql: str | None
    at: ir.Site
    name: str | None = None
    rule: str | None = None


class Transition(NamedTuple):
    """Without `sources`, no guard was found, and any state may lead to the target."""

    sources: tuple[str, ...]
    target: str
    action: str | None
    at: ir.Site


class Lifecycle(NamedTuple):
    field: str
    states: tuple[str, ...]
    initial: str | None
    transitions: tuple[Transition, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Entity:
    """`table` is None if no ORM stores it. `uniques` are the sets of several columns that are unique."""

    name: str
    table: str | None
    at: ir.Site
    evidence: Evidence
    columns: tuple[Column, ...] = ()
    relationships: tuple[Relationship, ...] = ()
    uniques: tuple[tuple[str, ...], ...] = ()
    checks: tuple[Check, ...] = ()
    # Whether the ORM makes it by itself, to hold a many-to-many relationship.
    is_join_table: bool = False
    lifecycles: tuple[Lifecycle, ...] = ()

    def row(self, names: list[str] | None = None) -> Schema:
        """Return the shape of a row, or of some of its fields, where it stands in for a response."""
        evidence = self.evidence._replace(kind="model", at=self.at)
        chosen = (one for one in self.columns if names is None or one.name in names)
        return schemas.object_of(
            (
                Property(one.name, schemas.marked(one.schema, evidence._replace(at=one.at)), True)
                for one in chosen
            ),
            evidence,
        )


def action_named(written: str | None) -> ReferentialAction | None:
    """Read an action as SQL spells it, `SET NULL`, or as one word, `SetNull`."""
    actions: tuple[ReferentialAction, ...] = get_args(ReferentialAction)
    word = (written or "").lower()
    return next((one for one in actions if word in (one, one.replace(" ", ""))), None)
