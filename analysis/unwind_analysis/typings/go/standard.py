"""The types of Go's standard and best-known libraries in JSON, and the functions that convert values."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from unwind_analysis.detail.inputs import Input
from unwind_analysis.detail.symbols import Missing
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import Arguments, Const, Handler, Library, Obj, Seq, Unknown, Value
from unwind_analysis.languages.go.library import FUNCTIONS
from unwind_analysis.routing.recorder import alternatives
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.schemas import Schema
from unwind_analysis.typings.go import errors, kinds
from unwind_analysis.typings.go.values import instance

if TYPE_CHECKING:
    from unwind_analysis.detail.session import Session

MAPS = ("github.com/gin-gonic/gin.H", "github.com/labstack/echo.Map", "github.com/go-chi/render.M")
UUID: Schema = {"type": "string", "format": "uuid"}
FILE_HEADER = "mime/multipart.FileHeader"
# The fields that a struct gets by embedding GORM's base.
GORM_MODELS = ("gorm.io/gorm.Model", "github.com/jinzhu/gorm.Model")

_UUIDS = ("github.com/google/uuid", "github.com/gofrs/uuid", "github.com/satori/go.uuid")
_SHAPES: dict[str, Schema] = {
    "string": schemas.STRING,
    "bool": schemas.BOOLEAN,
    "float32": schemas.NUMBER,
    "float64": schemas.NUMBER,
    "time.Time": schemas.DATE_TIME,
    "time.Duration": schemas.INTEGER,
    "encoding/json.Number": schemas.NUMBER,
    "net.IP": schemas.STRING,
    FILE_HEADER: schemas.BINARY,
    "gorm.io/gorm.DeletedAt": schemas.nullable(schemas.DATE_TIME),
    "github.com/shopspring/decimal.Decimal": schemas.STRING,
    "github.com/lib/pq.StringArray": schemas.array_of(schemas.STRING),
    "github.com/lib/pq.Int64Array": schemas.array_of(schemas.INTEGER),
    "github.com/oklog/ulid.ULID": schemas.STRING,
    "github.com/rs/xid.ID": schemas.STRING,
    "go.mongodb.org/mongo-driver/bson.ObjectID": schemas.STRING,
    "go.mongodb.org/mongo-driver/bson/primitive.ObjectID": schemas.STRING,
    **dict.fromkeys(MAPS, schemas.map_of({})),
    **{f"{package}.UUID": UUID for package in _UUIDS},
    **{f"{package}.NullUUID": schemas.nullable(UUID) for package in _UUIDS},
}
_INTEGER = re.compile(r"u?int\d*|byte|rune")
# guregu's and volatiletech's `null`, and pgx's `pgtype`, are written as their value or as null.
_NULLABLE = re.compile(r".*/(?:null|pgtype)\.([A-Za-z]+?)\d*")
_NULLABLE_SHAPES = {
    **dict.fromkeys(("String", "Text"), schemas.STRING),
    **dict.fromkeys(("Time", "Timestamp", "Timestamptz"), schemas.DATE_TIME),
    "Int": schemas.INTEGER,
    "Float": schemas.NUMBER,
    "Bool": schemas.BOOLEAN,
    "UUID": UUID,
}
_PARSERS: dict[str, tuple[Value, Schema]] = {
    **{f"strconv.{name}": (kinds.INT, schemas.INTEGER) for name in ("Atoi", "ParseInt", "ParseUint")},
    "strconv.ParseFloat": (kinds.FLOAT, schemas.NUMBER),
    "strconv.ParseBool": (kinds.BOOL, schemas.BOOLEAN),
    **{
        f"{package}.{name}": (Library(f"{package}.UUID"), UUID)
        for package in _UUIDS
        for name in ("Parse", "FromString")
    },
}
_CASTS = {"Int": kinds.INT, "Int64": kinds.INT, "Uint": kinds.INT, "Float64": kinds.FLOAT, "Bool": kinds.BOOL}
_TRIMMERS = ("TrimSpace", "ToLower", "ToUpper", "Trim", "TrimPrefix", "TrimSuffix", "Replace", "ReplaceAll")
_RESULTS = {
    "time.Now": kinds.TIME,
    **dict.fromkeys(("net/http.StatusText", "strconv.FormatInt", "strconv.FormatUint"), kinds.STRING),
    "github.com/google/uuid.NewString": kinds.STRING,
    "github.com/google/uuid.New": Library("github.com/google/uuid.UUID"),
}


def shape_of_library_type(path: str) -> Schema:
    if _INTEGER.fullmatch(path):
        return schemas.INTEGER
    nullable = _NULLABLE.fullmatch(path)
    return schemas.nullable(_NULLABLE_SHAPES.get(nullable[1], {})) if nullable else _SHAPES.get(path, {})


def functions(session: Session) -> dict[str, Handler]:
    found: dict[str, Handler] = {path: partial(_parse, session, *how) for path, how in _PARSERS.items()}
    found |= {path: partial(_give, session, kind) for path, kind in _RESULTS.items()}
    found |= {
        f"github.com/spf13/cast.To{name}": partial(_cast, session, kind) for name, kind in _CASTS.items()
    }
    found |= {f"strings.{name}": partial(_trim, session, FUNCTIONS[f"strings.{name}"]) for name in _TRIMMERS}
    found["strings.CutPrefix"] = lambda vm, given: Seq(
        [
            vm.call_with(Library("strings.TrimPrefix"), given),
            vm.call_with(Library("strings.HasPrefix"), given),
        ]
    )
    return found


def convert(value: Value, schema: Schema) -> None:
    """Take note of what an input is parsed as. That holds for each place that reads it as text."""
    if not isinstance(value, Input) or not value.path:
        return
    for claim in value.exchange.notes.claims:
        if (claim.location, claim.path) == (value.location, value.path) and claim.evidence.kind == "usage":
            claim.schema = {**claim.schema, **schema}
            if "default" in claim.schema:
                claim.schema["default"] = from_text(claim.schema["default"], schema)


def from_text(text: object, schema: Schema) -> object:
    """Read a default or a tag's parameter as a value of the schema's type."""
    types = schemas.types_of(schema) or frozenset()
    if isinstance(text, str) and "boolean" in types:
        return text.lower() in ("1", "t", "true")
    if isinstance(text, str) and types & {"integer", "number"} and re.fullmatch(r"-?[\d.]{1,30}", text):
        with suppress(ValueError):
            return float(text) if "." in text else int(text)
    return text


def from_json(text: str | None) -> Value | None:
    """Read an object that the code has written out as JSON text."""

    def as_value(data: object) -> Value:
        if isinstance(data, dict):
            return Obj(is_map=True, slots={key: as_value(one) for key, one in data.items()})
        if isinstance(data, list):
            return Seq(list(map(as_value, data)))
        return Const(data if isinstance(data, str | int | float) else None)

    try:
        return as_value(json.loads(text)) if text and text.lstrip().startswith("{") else None
    except (ValueError, RecursionError):
        return None


def _parse(session: Session, kind: Value, schema: Schema, vm: Machine, given: Arguments) -> Value:
    if isinstance(given.at(0), Missing):
        return Seq([Const(0), errors.Fault()])
    return Seq([_cast(session, kind, vm, given, schema), errors.perhaps(errors.Fault())])


def _cast(
    session: Session, kind: Value, vm: Machine, given: Arguments, schema: Schema | None = None
) -> Value:
    for _, option in alternatives(given.at(0)):
        convert(option, schema or shape_of_library_type(kinds.path_of(kind)))
    return Const(0) if isinstance(given.at(0), Missing) else instance(session, kind)


def _give(session: Session, kind: Value, vm: Machine, given: Arguments) -> Value:
    return instance(session, kind)


def _trim(session: Session, compute: Handler, vm: Machine, given: Arguments) -> Value:
    result = given.at(0) if isinstance(given.at(0), Input | Missing) else compute(vm, given)
    return instance(session, kinds.STRING) if type(result) is Unknown else result
