"""Give a column's neutral type, from SQLAlchemy's type or else from Python's."""

from typing import NamedTuple

from unwind_analysis.detail.chains import chain_of, number_of, texts_of
from unwind_analysis.evaluate import classes
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import Arguments, Class, Const, Library, Obj, Value
from unwind_analysis.typings.python.declarations import last_name, made_with
from unwind_analysis.typings.python.forms import LITERAL, Form
from unwind_analysis.typings.python.records import enum_members
from unwind_model.spec import FieldType

# In lower case, since each dialect has the same types in capitals.
_SQL_NAMES: dict[FieldType, str] = {
    "string": "string unicode varchar nvarchar char nchar autostring inet cidr macaddr emailtype urltype",
    "text": "text unicodetext clob ntext citext tinytext mediumtext longtext",
    "integer": "integer int smallinteger smallint tinyint mediumint",
    "bigint": "biginteger bigint",
    "float": "float double real double_precision",
    "decimal": "numeric decimal money",
    "boolean": "boolean",
    "date": "date",
    "time": "time",
    "datetime": "datetime timestamp datetime2 utcdatetime arrowtype datetimeutc",
    "duration": "interval",
    "uuid": "uuid guid uuidtype uniqueidentifier",
    "json": "json jsonb hstore jsontype",
    "binary": "largebinary binary varbinary blob bytea mediumblob longblob pickletype",
}
_PYTHON_NAMES: dict[FieldType, str] = {
    "string": "str EmailStr HttpUrl AnyUrl Path IPv4Address IPv6Address",
    "integer": "int",
    "float": "float",
    "decimal": "Decimal",
    "boolean": "bool",
    "date": "date",
    "time": "time",
    "datetime": "datetime DateTime AwareDatetime NaiveDatetime",
    "duration": "timedelta",
    "uuid": "UUID UUID4",
    "json": "dict",
    "binary": "bytes",
}
_SQL_TYPES = {name: kind for kind, names in _SQL_NAMES.items() for name in names.split()}
_PYTHON_TYPES = {name: kind for kind, names in _PYTHON_NAMES.items() for name in names.split()}
_MOST_WRAPPERS = 6


class Stored(NamedTuple):
    type: FieldType = "unknown"
    is_list: bool = False
    max_length: int | None = None
    states: tuple[str | int, ...] = ()
    state_names: tuple[str, ...] = ()


def of_sql_type(vm: Machine, value: Value, given: Arguments | None = None, depth: int = 0) -> Stored:
    """`given` are the arguments of a `TypeDecorator`, which it hands to its `impl`."""
    cls = value.cls if isinstance(value, Obj) else value
    if depth > _MOST_WRAPPERS:
        return Stored()
    if isinstance(cls, Class):
        line = classes.ancestry(vm, cls)
        inner = classes.find(vm, line, "impl", cls) or classes.foreign_base(vm, cls)
        return of_sql_type(vm, inner, made_with(value), depth + 1) if inner else Stored()
    chain = chain_of(value)
    for link in chain.links if isinstance(value, Library) else ():
        name, own = link.name.lower(), link.arguments or given or Arguments()
        if name == "with_variant":
            return of_sql_type(vm, chain.root, None, depth + 1)
        if name in ("array", "as_mutable"):
            inner_type = of_sql_type(vm, own.at(0, "item_type"), None, depth + 1)
            return inner_type._replace(is_list=inner_type.is_list or name == "array")
        if name == "enum":
            return _of_enum(vm, own)
        if kind := _SQL_TYPES.get(name):
            length = number_of(own.get(0, "length")) if kind == "string" else None
            return Stored(kind, max_length=int(length) if length else None)
    return Stored()


def of_python_type(vm: Machine, form: Form) -> Stored:
    if isinstance(form.base, Class):
        if enum_members(vm, form.base) is not None:
            return _of_enum(vm, Arguments([form.base]))
        return Stored(_PYTHON_TYPES.get(last_name(classes.foreign_base(vm, form.base)), "unknown"))
    if form.name == LITERAL:
        return Stored("enum", states=tuple(text for one in form.arguments for text in texts_of(one)))
    return Stored(_PYTHON_TYPES.get(form.name.rpartition(".")[2], "unknown"))


def with_values_of(vm: Machine, stored: Stored, enum: Value) -> Stored:
    """Return a type that holds an enum's values, and not its names."""
    members = (enum_members(vm, enum) if isinstance(enum, Class) else None) or {}
    values = tuple(one for one in members.values() if isinstance(one, str | int))
    if not values or len(values) < len(members):
        return stored
    return stored._replace(states=values, state_names=() if values == tuple(members) else tuple(members))


def _of_enum(vm: Machine, given: Arguments) -> Stored:
    first = given.at(0)
    if not isinstance(first, Class):
        is_listed = all(isinstance(one, Const) for one in given.positional)
        return Stored("enum", states=tuple(t for one in given.positional if is_listed for t in texts_of(one)))
    if "values_callable" in given.named:
        return with_values_of(vm, Stored("enum"), first)
    return Stored("enum", states=tuple(enum_members(vm, first) or ()))
