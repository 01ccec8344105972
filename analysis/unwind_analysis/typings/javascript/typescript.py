"""TypeScript's types as schemas, and as what stands in for a value that is not followed."""

from collections.abc import Iterator

from unwind_analysis import ir
from unwind_analysis.detail.model import Direction, Model
from unwind_analysis.detail.session import Session
from unwind_analysis.detail.symbols import Typed
from unwind_analysis.evaluate.values import (
    Applied,
    Arguments,
    Class,
    Closure,
    Const,
    Library,
    Unknown,
    Value,
    base_of,
)
from unwind_analysis.languages.javascript import types
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.schemas import Property, Schema
from unwind_analysis.typings.javascript.forms import (
    ABSENT,
    Described,
    Fields,
    identity,
    is_named,
    parts_of,
)
from unwind_analysis.typings.javascript.structure import Structure
from unwind_analysis.typings.nesting import is_overgrown

_SCALARS: dict[str, Schema] = {
    **dict.fromkeys(("string", "String"), schemas.STRING),
    **dict.fromkeys(("number", "Number"), schemas.NUMBER),
    **dict.fromkeys(("boolean", "Boolean"), schemas.BOOLEAN),
    **dict.fromkeys(("File", "Blob", "Express.Multer.File"), schemas.BINARY),
    **dict.fromkeys(("mongoose.Types.ObjectId", "mongodb.ObjectId", "bson.ObjectId"), schemas.STRING),
    "bigint": schemas.INTEGER,
    "Date": schemas.DATE_TIME,
    "null": schemas.NULL,
    "object": {"type": "object"},
    "Array": {"type": "array"},
    "crypto.UUID": {"type": "string", "format": "uuid"},
}
# Generics of libraries that give the type of what a validator or a table stands for.
_INFERRING = frozenset(
    {"infer", "input", "output", "TypeOf", "Static", "StaticDecode", "InferType", "Asserts", "FromSchema"}
    | {"Infer", "InferInput", "InferOutput", "InferSelectModel", "InferSchemaType"}
)
_OBJECTS = frozenset(
    {types.OBJECT, types.INTERSECTION, types.MAPPED}
    | {"Record", "Partial", "DeepPartial", "Required", "Pick", "Omit"}
)


class TypeScript(Model):
    name = "typescript"
    title = "TypeScript"
    covers = (
        "Interfaces, classes, enums, unions, intersections, tuples, generics, mapped types, utility types, "
        "conditional types, `keyof`, `typeof`, indexed access, casts, and the types that a validator infers"
    )
    omits = "Conditions on an object's fields, a `ReturnType` that is inferred, global declarations, JSDoc"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.structure = Structure(session)

    def declarations(self, path: str) -> Iterator[tuple[str, ir.Site, Value]]:
        """Yield the name, the place and the type of each class, interface and object alias of a file."""
        scope, body = self.vm.load(self.vm.module(path)), self.vm.sources.body(path, ())
        for statement in body.statements if body else ():
            match statement:
                case ir.Assign(
                    ir.Name(name), ir.Class() | ir.Decorate() | ir.Function(flavor=ir.Flavor.TYPE)
                ):
                    one = self.vm.read(scope, name)
                    if isinstance(one, Class | Closure) and self._is_object(one):
                        yield one.node.name or "default", one.node.at, one

    def classes(self, path: str) -> list[Class]:
        """Return the classes of a file, without running their decorators."""
        scope, body = self.vm.load(self.vm.module(path)), self.vm.sources.body(path, ())
        found = []
        for statement in body.statements if body else ():
            node = statement.value if isinstance(statement, ir.Assign) else None
            while isinstance(node, ir.Decorate):
                node = node.target
            if isinstance(node, ir.Class) and isinstance(cls := self.vm.eval(node, scope), Class):
                found.append(cls)
        return found

    def describe(self, value: Value, direction: Direction) -> Schema | None:
        base = base_of(value)
        if isinstance(value, Described):
            return value.schema
        if isinstance(base, Class | Closure):
            return self._named(value, base, direction) if isinstance(base, Class) or is_named(base) else None
        if isinstance(value, Library):
            return _SCALARS.get(value.path)
        return self._applied(value, direction) if isinstance(value, Applied) else None

    def unwrap(self, declared: Value) -> Value | None:
        if not isinstance(declared, Applied | Closure):
            return None
        options = self.structure.present(declared)
        return options[0] if len(options) == 1 and options[0] is not declared else None

    def element(self, declared: Value) -> Value | None:
        return self.structure.element(declared)

    def field_type(self, declared: Value, name: str) -> Value | None:
        if isinstance(base_of(declared), Class):
            for owner, scope in self.structure.class_scopes(declared):
                for field in owner.fields:
                    if field.name == name and field.full_type and not isinstance(field.value, ir.Function):
                        return self.structure.type_of_field(field, scope)
            return None
        found = self.structure.fields(declared) if parts_of(declared)[0] in _OBJECTS else None
        return found.named[name].type if found and name in found.named else None

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        """A method of an interface, or an abstract one, gives what it is declared to."""
        name, given = (
            parts_of(self.session.types.plain(callee.type)) if isinstance(callee, Typed) else ("", ())
        )
        return self.session.typed(given[0]) if name == types.FUNCTION else None

    def _is_object(self, value: Value) -> bool:
        return isinstance(value, Class) or parts_of(self.session.types.plain(value))[0] in _OBJECTS

    def _named(self, value: Value, base: Class | Closure, direction: Direction) -> Schema:
        def build() -> Schema:
            if isinstance(base, Class):
                return self._object(self.structure.fields(value), base.node.at, direction)
            inner = self.structure.step(value)
            schema = (inner and self.session.describe(inner, direction)) or {}
            is_own = "properties" in schema and schemas.EVIDENCE in schema
            return schemas.marked(schema, Evidence("type", self.name, base.node.at)) if is_own else schema

        if is_overgrown(value):
            return {}
        key = identity(value)
        if key is None or base.node.name is None:
            return build()
        reference = self.session.define(title_of(value), base.node.at, build, key)
        # Only what has fields is worth a name. One that is still being built refers to itself, so it has.
        built = reference["$ref"].schema if reference else {}
        is_open = reference and not built and self.structure.present(value) and self._may_recur(value)
        return reference if is_open or _has_fields(built) else built

    def _may_recur(self, value: Value) -> bool:
        forms = (*_OBJECTS, types.ARRAY, "Array")
        options = self.structure.present(value)
        return any(isinstance(base_of(one), Class) or parts_of(one)[0] in forms for one in options)

    def _applied(self, value: Applied, direction: Direction) -> Schema | None:
        name, given = parts_of(value)
        if name == types.UNION:
            options = (one for one in given if parts_of(one)[0] not in ABSENT)
            return schemas.union_of(self._described(one, direction) for one in options)
        if name == types.LITERAL:
            return schemas.enum_of([given[0].value]) if isinstance(given[0], Const) else {}
        if name == types.TUPLE:
            return self._tuple(given, direction)
        if name == types.TYPEOF or (name in _INFERRING and given and parts_of(given[0])[0] == types.TYPEOF):
            return self._inferred(name, value, direction)
        if element := self.structure.element(value):
            return schemas.array_of(self._described(element, direction))
        if name == types.INTERSECTION:
            # A brand only tells one kind of string from another.
            plain = (_SCALARS.get(parts_of(one)[0]) for one in given)
            if scalar := next((one for one in plain if one and one["type"] != "object"), None):
                return scalar
        if name in _OBJECTS:
            return self._object(self.structure.fields(value), None, direction)
        inner = self.structure.step(value)
        return self._described(inner, direction) if inner else None

    def _inferred(self, name: str, value: Applied, direction: Direction) -> Schema:
        query = value if name == types.TYPEOF else value.arguments[0]
        held = parts_of(query)[1][0]
        if name == types.TYPEOF and not isinstance(held, Library):
            return self.session.shape(held)
        schema = self._described(held, "input" if "input" in name.lower() else direction)
        evidence = schemas.evidence_of(schema)
        # Nothing enforces the validator here.
        return schemas.marked(schema, evidence._replace(kind="type")) if evidence else schema

    def _tuple(self, given: tuple[Value, ...], direction: Direction) -> Schema:
        fixed = [one for one in given if parts_of(one)[0] != types.REST]
        if not fixed or list(given[: len(fixed)]) != fixed:
            return {"type": "array"}
        schema = {
            "type": "array",
            "prefixItems": [self._described(one, direction) for one in fixed],
            "minItems": sum(not self.structure.is_optional(one) for one in fixed),
        }
        if len(fixed) == len(given):
            return {**schema, "maxItems": len(fixed)}
        rest = schemas.items_of(self._described(parts_of(given[-1])[1][0], direction))
        return {**schema, **schemas.array_of(rest or {})}

    def _object(self, fields: Fields | None, at: ir.Site | None, direction: Direction) -> Schema:
        if fields is None:
            return {}
        properties = []
        for name, held, place in fields.named.values():
            options = {parts_of(one)[0] for one in self.structure.options(held)}
            if options - {*ABSENT, types.FUNCTION}:
                schema = schemas.marked(
                    self._described(held, direction), Evidence("type", self.name, place or at)
                )
                properties.append(Property(name, schema, options.isdisjoint(ABSENT)))
        rest = (
            {"additionalProperties": self._described(fields.rest, direction) or True} if fields.rest else {}
        )
        if not properties:
            return {"type": "object", **rest}
        first = properties[0].schema[schemas.EVIDENCE]
        return schemas.object_of(properties, first._replace(at=at or first.at), **rest)

    def _described(self, value: Value, direction: Direction) -> Schema:
        return self.session.describe(value, direction) or {}


def _has_fields(schema: Schema) -> bool:
    return "properties" in schema or any(
        "$ref" in one or _has_fields(one) for one in schemas.parts_of(schema)
    )


def title_of(value: Value) -> str:
    base, (name, given) = base_of(value), parts_of(value)
    if name.startswith(types.PREFIX):
        name, given = ("Array", given) if name == types.ARRAY else ("", ())
    own = base.node.name or "" if isinstance(base, Class | Closure) else name
    return "_".join(filter(None, (own, *map(title_of, given))))
