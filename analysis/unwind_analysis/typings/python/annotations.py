"""What Python's annotations say of a value's shape."""

from unwind_analysis import ir
from unwind_analysis.detail.chains import arguments_of, default_of, entries_of, flag_of
from unwind_analysis.detail.model import Direction, Model
from unwind_analysis.evaluate.values import Applied, Arguments, Class, Const, Library, Value, base_of, is_none
from unwind_analysis.languages.python.fields import FIELD_FUNCTIONS
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.schemas import Property, Schema
from unwind_analysis.typings.inheritance import owners_of
from unwind_analysis.typings.python import records
from unwind_analysis.typings.python.forms import ANNOTATED, LITERAL, UNION, Form, name_of, take_apart
from unwind_analysis.typings.python.records import Declared


def text(format: str) -> Schema:
    return {"type": "string", "format": format}


SCALARS: dict[str, Schema] = {
    "str": schemas.STRING,
    "int": schemas.INTEGER,
    "float": schemas.NUMBER,
    "bool": schemas.BOOLEAN,
    "bytes": schemas.BINARY,
    "types.NoneType": schemas.NULL,
    "datetime.datetime": schemas.DATE_TIME,
    "datetime.date": text("date"),
    "datetime.time": text("time"),
    "datetime.timedelta": text("duration"),
    "uuid.UUID": text("uuid"),
    "pathlib.Path": schemas.STRING,
    "zoneinfo.ZoneInfo": schemas.STRING,
    "re.Pattern": text("regex"),
    "typing.Pattern": text("regex"),
    "ipaddress.IPv4Address": text("ipv4"),
    "ipaddress.IPv6Address": text("ipv6"),
    "ipaddress.IPv4Network": schemas.STRING,
    "ipaddress.IPv6Network": schemas.STRING,
}
SETS = {"set", "frozenset", "typing.AbstractSet", "typing.MutableSet"}
LISTS = SETS | {"list", "tuple", "collections.deque", "typing.Deque", "typing.Collection"}
LISTS |= {"typing.Sequence", "typing.MutableSequence", "typing.Iterable"}
MAPS = {"dict", "typing.Mapping", "typing.MutableMapping", "typing.DefaultDict", "typing.OrderedDict"}
MAPS |= {"collections.defaultdict", "collections.OrderedDict"}

_STREAMS = {f"typing.{name}" for name in ("Iterator", "Generator", "AsyncIterator", "AsyncGenerator")}
_PROMISES = ("typing.Awaitable", "typing.Coroutine", "asyncio.Future", "asyncio.Task")
# Bases that add no field, and change no name.
_PLAIN_BASES = {"object", "abc.ABC", "typing.Generic", "typing.TypedDict", "typing.NamedTuple"}


class PythonTypes(Model):
    name = "python"
    title = "Python's types"
    covers = "Unions, literals, containers, enums, generics, aliases, dataclasses, attrs, `TypedDict`, tuples"
    omits = "The inner levels of a recursive alias; classes with a library's base that no model knows"

    def describe(self, value: Value, direction: Direction) -> Schema | None:
        if not isinstance(value, Class | Library | Applied | Const):
            return None
        form = take_apart(self.vm, value)
        if form.notes or form.is_optional or base_of(value) is not form.base:
            # Another model may know what is within.
            inner = self.session.describe(form.bare, direction) if form.name != UNION else None
            schema = self._of_form(form, direction) if inner is None else inner
        else:
            schema = self._of_form(form, direction)
        return schemas.nullable(schema) if schema and form.is_optional else schema

    def unwrap(self, declared: Value) -> Value | None:
        if not isinstance(declared, Library | Applied | Const):
            return None
        form = take_apart(self.vm, declared)
        if form.name in _PROMISES and form.arguments:
            return form.arguments[-1]
        if form.name == "typing.TypeVar()":
            return (arguments_of(form.base) or Arguments()).named.get("bound")
        return form.bare if form.name != UNION and base_of(declared) is not form.base else None

    def element(self, declared: Value) -> Value | None:
        form = take_apart(self.vm, declared)
        is_mixed = form.name == "tuple" and not _is_open_tuple(form)
        return (
            form.arguments[0] if form.arguments and form.name in LISTS | _STREAMS and not is_mixed else None
        )

    def field_type(self, declared: Value, name: str) -> Value | None:
        cls = base_of(declared)
        owners = owners_of(self.vm, cls) if isinstance(cls, Class) else []
        is_generic = isinstance(declared, Applied) or any(
            isinstance(base, ir.Index) for owner in owners for base in owner.node.bases
        )
        found = records.fields_of(self.session, declared, name) if is_generic else []
        return found[0].type if found else None

    def _of_form(self, form: Form, direction: Direction) -> Schema | None:
        if isinstance(form.base, Class):
            return self._of_class(form.base, form.bare, direction)
        if is_none(form.base):
            return schemas.NULL
        if form.name == "decimal.Decimal":
            # JSON has no decimals: one may be given as a number, and is sent as text.
            return schemas.STRING if direction == "output" else {"anyOf": [schemas.NUMBER, schemas.STRING]}
        if form.name in SCALARS:
            return SCALARS[form.name]
        if form.name == LITERAL:
            return self._literal(form, direction)
        if form.name == "typing.TypeVar()":
            given = arguments_of(form.base) or Arguments()
            limit = given.named.get("default") or given.named.get("bound")
            return schemas.union_of(self._each([limit] if limit else given.positional[1:], direction))
        if form.name == "typing.TypedDict()":
            return self._called_dictionary(form.base, direction)
        if form.name == UNION:
            return schemas.union_of(self._each(form.arguments, direction))
        if form.name == "tuple" and form.arguments and not _is_open_tuple(form):
            return _tuple_of(self._each(form.arguments, direction), len(form.arguments))
        if form.name in LISTS:
            return schemas.array_of(next(iter(self._each(form.arguments[:1], direction)), {}))
        if form.name in MAPS:
            return schemas.map_of(next(iter(self._each(form.arguments[1:2], direction)), {}))
        return None

    def _each(self, types: list[Value] | tuple[Value, ...], direction: Direction) -> list[Schema]:
        return [self.session.describe(one, direction) or {} for one in types]

    def _literal(self, form: Form, direction: Direction) -> Schema:
        values = [one.value for one in form.arguments if isinstance(one, Const)]
        nested = self._each([one for one in form.arguments if not isinstance(one, Const)], direction)
        own = [schemas.enum_of(one for one in values if one is not None)] if set(values) - {None} else []
        return schemas.union_of([*own, *nested, *([schemas.NULL] if None in values else [])])

    def _called_dictionary(self, made: Value, direction: Direction) -> Schema:
        given, properties = arguments_of(made) or Arguments(), []
        is_total = flag_of(given.named.get("total")) is not False
        for name, declared, at, _ in entries_of(self.vm, given.at(1, "fields")):
            schema = schemas.marked(self._each([declared], direction)[0], Evidence("type", self.name, at))
            properties.append(Property(name, schema, self._is_required_key(declared, is_total)))
        if not properties:
            return {"type": "object"}
        return schemas.object_of(properties, properties[0].schema[schemas.EVIDENCE])

    def _of_class(self, cls: Class, declared: Value, direction: Direction) -> Schema | None:
        vm, session = self.vm, self.session
        bases, evidence = records.library_bases(vm, cls), Evidence("type", self.name, cls.node.at)
        scalar = next((SCALARS[base] for base in bases if base in SCALARS), None)
        if (members := records.enum_members(vm, cls)) is not None:
            if not members:
                return scalar or {}
            schema = schemas.marked(schemas.enum_of(members.values()), evidence)
            # The values are read out here, so they must be in the key for an edit to reach the definition.
            return records.named(session, cls, lambda: schema, tuple(members.values()))
        if scalar or not _PLAIN_BASES.issuperset(bases):
            return scalar
        if not any(owner.fields for owner in owners_of(vm, cls)):
            return None
        return records.named(
            session, declared, lambda: self._record(declared, bases, evidence, direction), direction
        )

    def _record(self, declared: Value, bases: list[str], evidence: Evidence, direction: Direction) -> Schema:
        is_dictionary = "typing.TypedDict" in bases
        fields = [
            one
            for one in records.fields_of(self.session, declared)
            if (is_dictionary or not one.name.startswith("_")) and name_of(one.type) != "dataclasses.KW_ONLY"
        ]
        properties = [self._property(one, direction, is_dictionary=is_dictionary) for one in fields]
        if "typing.NamedTuple" in bases:
            least = sum(one.is_required for one in properties)
            return schemas.marked(_tuple_of([one.schema for one in properties], least), evidence)
        return schemas.object_of(properties, evidence)

    def _property(self, field: Declared, direction: Direction, *, is_dictionary: bool) -> Property:
        declared, default, has_factory = field.type, field.default, False
        if isinstance(default, Library) and default.path.removesuffix("()") in FIELD_FUNCTIONS:
            given = arguments_of(default) or Arguments()
            # The call may bound the value, for a model that knows it.
            declared, default = Applied(ANNOTATED, (declared, default)), given.get(0, "default")
            has_factory = bool(given.named.keys() & {"default_factory", "factory"})
        schema = self.session.describe(declared, direction) or {}
        default = None if default is None or name_of(default) == "Ellipsis" else default
        is_required = direction == "output" or (default is None and not has_factory)
        if is_dictionary:
            is_total = flag_of(records.class_option(self.vm, field.owner, "total")) is not False
            is_required = self._is_required_key(declared, is_total)
        elif default and direction == "input":
            schema = {**schema, **default_of(self.vm, default)}
        return Property(
            field.name, schemas.marked(schema, Evidence("type", self.name, field.at)), is_required
        )

    def _is_required_key(self, declared: Value, is_total: bool) -> bool:
        notes = set(map(name_of, take_apart(self.vm, declared).notes))
        return "typing.Required" in notes or (is_total and "typing.NotRequired" not in notes)


def _is_open_tuple(form: Form) -> bool:
    return len(form.arguments) == 2 and name_of(form.arguments[1]) == "Ellipsis"


def _tuple_of(items: list[Schema], least: int) -> Schema:
    return {"type": "array", "prefixItems": items, "minItems": least, "maxItems": len(items)}
