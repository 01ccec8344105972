"""The neutral type of a column, from a Go type or from SQL."""

import re

from unwind_model.spec import FieldType

_OF_GO: dict[str, FieldType] = {
    r"string|.*\.(Null)?String": "string",
    r"u?int(64)?|.*\.(NullInt64|Int|Duration)": "bigint",
    r"u?int\d+|byte|rune|.*\.NullInt\d+": "integer",
    r"float\d+|.*\.(NullFloat64|Float)": "float",
    r"bool|.*\.(Null)?Bool": "boolean",
    r"gorm\.io/datatypes\.Date": "date",
    r"gorm\.io/datatypes\.Time": "time",
    r"gorm\.io/gorm\.DeletedAt|.*\.(Null)?Time": "datetime",
    r".*\.(Null)?UUID": "uuid",
    r".*\.(Null)?Decimal": "decimal",
    r".*\.(JSON\w*|Jsonb|RawMessage)": "json",
}
_OF_SQL: dict[str, FieldType] = {
    r"n?(var)?char.*|citext|string": "string",
    r"\w*text": "text",
    r"bigint.*|bigserial|int8": "bigint",
    r"bool\w*": "boolean",
    r"(tiny|small|medium)?int(eger|[24])?\b.*|serial": "integer",
    r"float.*|double.*|real": "float",
    r"(decimal|numeric).*": "decimal",
    r"date": "date",
    r"(datetime|timestamp).*": "datetime",
    r"uuid": "uuid",
    r"jsonb?": "json",
    r"\w*blob|bytea|(var)?binary.*": "binary",
}


def type_in_go(path: str) -> FieldType:
    return next((kind for pattern, kind in _OF_GO.items() if re.fullmatch(pattern, path)), "unknown")


def type_in_sql(written: str) -> FieldType | None:
    name = written.lower().strip().removesuffix("[]")
    return next((kind for pattern, kind in _OF_SQL.items() if re.fullmatch(pattern, name)), None)
