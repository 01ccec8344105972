"""What the options of TypeORM, Sequelize and Mongoose have in common."""

from unwind_analysis.detail.chains import chain_of, data_of, entries_of
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import Closure, Const, Obj, Seq, Value, is_none, text_of
from unwind_analysis.shapes.entities import Default, action_named
from unwind_model.spec import FieldType, Generator, ReferentialAction

_TYPE_NAMES: dict[FieldType, str] = {
    "string": "string varchar nvarchar varchar2 char nchar character charactervarying citext inet cidr",
    "text": "text tinytext mediumtext longtext ntext clob",
    "integer": "number int int2 int4 int32 integer tinyint smallint mediumint year",
    "bigint": "bigint int8",
    "float": "float float4 float8 double doubleprecision real",
    "decimal": "decimal decimal128 numeric dec money",
    "boolean": "boolean bool bit",
    "date": "dateonly",
    "time": "time timetz timewithtimezone timewithouttimezone",
    "datetime": "date datetime datetime2 timestamp timestamptz "
    "timestampwithtimezone timestampwithouttimezone",
    "duration": "interval",
    "uuid": "uuid uniqueidentifier",
    "objectid": "objectid",
    "json": "json jsonb simple-json hstore mixed object map",
    "binary": "buffer blob tinyblob mediumblob longblob bytea binary varbinary",
    "enum": "enum simple-enum",
}
_TYPES = {name: kind for kind, names in _TYPE_NAMES.items() for name in names.split()}
_GENERATORS: dict[str, Generator] = {
    **dict.fromkeys(("now", "date", "current_timestamp", "getdate"), "now"),
    **dict.fromkeys(("uuidv4", "uuidv1", "v4", "v7", "uuid", "randomuuid"), "uuid"),
    **dict.fromkeys(("uuid_generate_v4", "gen_random_uuid"), "uuid"),
}


def field_type(name: str) -> FieldType:
    return _TYPES.get(name.lower().replace(" ", "").partition("(")[0], "unknown")


def action_of(value: Value | None) -> ReferentialAction | None:
    return action_named(text_of(value))


def states_of(vm: Machine, listed: Value | None) -> tuple[str | int, ...]:
    """Read an enum's object or a list of values. It gives nothing unless all are known."""
    values = [one.value for one in entries_of(vm, listed)] if isinstance(listed, Obj) else []
    values = listed.items if isinstance(listed, Seq) else values
    known = [one.value for one in values if isinstance(one, Const) and not is_none(one)]
    states = tuple(dict.fromkeys(one for one in known if isinstance(one, str | int)))
    return states if all(isinstance(one, Const) for one in values) else ()


def column_default(vm: Machine, value: Value | None) -> tuple[Default | None, Generator | None]:
    if value is None or is_none(value):
        return None, None
    try:
        return Default(data_of(vm, value)), None
    except ValueError:
        made = vm.call(value) if isinstance(value, Closure) else value
    links = chain_of(made).links
    last, given, _ = links[-1] if links else ("", None, None)
    name = text_of(made) or text_of(given.get(0) if given else None) or last
    if not name:
        return Default("a function", is_computed=True), None
    return Default(name, is_computed=True), _GENERATORS.get(name.lower().partition("(")[0])
