"""Find the column that a step names, and give a value that column's type."""

import re
from collections.abc import Sequence

from unwind_model.spec import FieldType
from unwind_model.step_syntax import Call, Member, Node, Word, last_name
from unwind_play import programs
from unwind_play.conventions.refusal import NoConventionError, quoted
from unwind_play.conventions.values import Scalar, type_of
from unwind_play.design.names import name_of
from unwind_play.design.nodes import Column, Table

TEXTS = ("string", "text", "enum")
NUMBERS = ("integer", "float")
# What is stored only once it has been hashed or encrypted, and is never answered with.
SECRET = re.compile(r"(^|_)(password|passwd|passphrase|secret|salt)(_(hash|digest|salt))?$")

_PLAIN = (*TEXTS, *NUMBERS, "boolean")
_DELETED = ("deleted_at", "deleted_on", "deleted_date", "discarded_at")


def column_named(columns: Sequence[Column], name: str) -> Column | None:
    """A name may be spelled in another case, as it often is on the wire."""
    exact = (one for one in columns if one.field == name)
    similar = (one for one in columns if name_of(one.field, "field") == name_of(name, "field"))
    return next(exact, None) or (next(similar, None) if name.isascii() else None)


def column_in(table: Table, node: Node) -> Column | None:
    """Read `total`, `Order.total`, `col(db.Order.total)` and, for a reference, `customer.id`."""
    match node:
        case Call(Word("col"), (inner,)):
            return column_in(table, inner)
        case Word(name):
            return column_named(table.columns, name)
        case Member(owner, name) if last_name(owner) in (table.entity.name, table.stored):
            return column_named(table.columns, name)
        case Member(Word(link), "id"):
            return column_behind(table, link)
    return None


def column_behind(table: Table, relationship: str) -> Column | None:
    links = (one for one in table.entity.relationships if (one.name, one.kind) == (relationship, "belongsTo"))
    stored = next((one.columns for one in links), [])
    return next((one for one in table.columns if [one.stored] == stored and one.reference), None)


def deletion_mark(table: Table) -> Column | None:
    marks = (one for one in table.columns if one.name.snake in _DELETED and one.type == "datetime")
    return next((one for one in marks if one.is_nullable), None)


def for_column(value: Scalar, column: Column) -> programs.Expression:
    code = value.code
    if isinstance(code, programs.Constant) and code.value is None:
        return code
    if isinstance(code, programs.Constant) and column.values and code.value not in column.values:
        raise NoConventionError(f"{quoted(str(code.value))} is none of the values of {quoted(column.field)}")
    if column.type == "unknown":
        raise NoConventionError(f"the type of {quoted(column.field)} is not known")
    if column.is_list:
        items = code.property.shape.of if isinstance(code, programs.Input) else ()
        if [type_of(one) for one in items if not one.is_nullable] == [column.type] and column.type in _PLAIN:
            return code
    elif value.type != "json" or column.type == "json":
        return as_type(value, column.type)
    raise NoConventionError(f"the value for {quoted(column.field)} is not of that field's type")


def as_type(value: Scalar, wanted: FieldType) -> programs.Expression:
    code = value.code
    is_as_sent = isinstance(code, programs.Input) and value.type not in _PLAIN
    is_same = value.type == wanted or {value.type, wanted} <= set(TEXTS)
    if (is_same and not is_as_sent) or (value.type, wanted) == ("integer", "float"):
        return code
    if isinstance(code, programs.Convert) and code.type == "float" and wanted in ("integer", "bigint"):
        code = code.value
    return programs.Convert(code, wanted, may_be_null=value.may_be_null)
