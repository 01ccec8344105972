"""Work out what a TypeScript type consists of: its alternatives, its fields, its items."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from unwind_analysis import ir
from unwind_analysis.detail.chains import entries_of
from unwind_analysis.detail.session import Session
from unwind_analysis.evaluate import calls, classes
from unwind_analysis.evaluate.reflection import inner_scope
from unwind_analysis.evaluate.values import (
    Applied,
    Arguments,
    Class,
    Closure,
    Const,
    Library,
    Obj,
    Scope,
    Seq,
    Value,
    base_of,
    text_of,
)
from unwind_analysis.languages.javascript import types
from unwind_analysis.languages.javascript.types import made
from unwind_analysis.limits import MAX_SCHEMA_DEPTH
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.schemas import Schema

UNKNOWN = Library("unknown")
UNDEFINED = Library("undefined")
ABSENT = ("undefined", "void", "never")

# Generics whose values are, or resolve to, those of their first argument.
_TRANSPARENT = frozenset(
    {"Promise", "PromiseLike", "Awaited", "Readonly", "NoInfer", "Observable", "Relation", "NonAttribute"}
    | {"CreationOptional", "ForeignKey", "Simplify", "Prettify", "DeepReadonly", "ReadonlyDeep", "Writable"}
)
_LISTS = (types.ARRAY, "Array", "ReadonlyArray", "DocumentArray")
_RESHAPERS = ("Partial", "DeepPartial", "Required", "Pick", "Omit")


@dataclass(slots=True, eq=False)
class Described(Value):
    """A type of which only the schema is known, such as a field of what a validator gives."""

    schema: Schema


class Field(NamedTuple):
    name: str
    type: Value
    at: ir.Site | None


class Fields(NamedTuple):
    """`rest` is the type of any other field, if there may be others."""

    named: dict[str, Field]
    rest: Value | None = None


def parts_of(value: Value) -> tuple[str, tuple[Value, ...]]:
    """Return the form of a type, or the last name of a library's, with what it is applied to."""
    base = base_of(value)
    name = base.path.rpartition(".")[2] if isinstance(base, Library) else ""
    return name, value.arguments if isinstance(value, Applied) else ()


def is_named(value: Value) -> bool:
    base = base_of(value)
    return isinstance(base, Closure) and base.flavor is ir.Flavor.TYPE


def union(options: list[Value]) -> Value:
    return options[0] if len(options) == 1 else made(types.UNION, *options)


def identity(value: Value) -> Hashable | None:
    """Return a key that tells a type from others and holds no value of the heap, if there is one."""
    match value:
        case Class() | Closure():
            return value.node.at if value.scope.function_scope.parent is None else None
        case Library(path):
            return None if "(" in path else path
        case Const():
            return repr(value.value), value.sources
        case Applied(base, given):
            keys = tuple(map(identity, (base, *given)))
            return None if None in keys else keys
    return None


class Structure:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._vm = session.vm
        self._depth = 0

    def step(self, value: Value) -> Value | None:
        """Compute an alias or an operator. It gives None for a type that is as plain as it gets."""
        self._vm.budget.step()
        base, (name, given) = base_of(value), parts_of(value)
        if isinstance(base, Closure) and is_named(base):
            body = self._vm.enter(base.node.at.path, base.node.body) or ir.Body(())
            return calls.result_of(calls.run_function(self._vm, base, body, None, Arguments(list(given))))
        if not given:
            return None
        if name in _TRANSPARENT:
            return given[0]
        if self._depth >= MAX_SCHEMA_DEPTH:
            return UNKNOWN
        self._depth += 1
        try:
            return self._computed(name, given)
        finally:
            self._depth -= 1

    def options(self, value: Value) -> list[Value]:
        """Return the plain alternatives of a type."""
        found: list[Value] = []
        pending = [(value, 0)]
        while pending:
            one, depth = pending.pop()
            name, given = parts_of(one)
            if depth > MAX_SCHEMA_DEPTH:
                return [UNKNOWN]
            if name == types.UNION:
                pending += [(part, depth + 1) for part in reversed(given)]
            elif inner := self.step(one):
                pending.append((inner, depth + 1))
            else:
                found.append(one)
        return found

    def present(self, value: Value) -> list[Value]:
        return [one for one in self.options(value) if parts_of(one)[0] not in (*ABSENT, "null")]

    def is_optional(self, value: Value) -> bool:
        return any(parts_of(one)[0] in ABSENT for one in self.options(value))

    def element(self, value: Value) -> Value | None:
        name, given = parts_of(value)
        if name == types.TYPEOF and isinstance(given[0], Seq) and given[0].is_exact:
            return union([_type_of(one) for one in given[0].items])
        if name == types.TUPLE and given:
            return union([one if parts_of(one)[0] != types.REST else UNKNOWN for one in given])
        if isinstance(value, Described) and (items := schemas.items_of(value.schema)) is not None:
            return Described(items)
        return given[0] if name in _LISTS and given else None

    def fields(self, value: Value) -> Fields | None:
        """Return the fields of a type that is one object, apart from null."""
        if self._depth >= MAX_SCHEMA_DEPTH:
            return None
        self._depth += 1
        try:
            options = self.present(value)
            return self._fields(options[0]) if len(options) == 1 else self._by_schema(value)
        finally:
            self._depth -= 1

    def class_scopes(self, value: Value) -> Iterator[tuple[Class, Scope]]:
        """Yield a class and its bases, each with the scope in which its type parameters are bound."""
        cls, given = base_of(value), parts_of(value)[1]
        for owner in classes.ancestry(self._vm, cls) if isinstance(cls, Class) else ():
            if isinstance(owner, Class):
                classes.prepare(self._vm, owner)
                scope, options = (
                    inner_scope(owner),
                    {ir.keyword(one): one.value for one in owner.node.options},
                )
                names = self._listed(options.get(types.PARAMETERS), scope)
                scope.slots.update(
                    (types.slot(text_of(n) or ""), one) for n, one in zip(names, given, strict=False)
                )
                yield owner, scope
                given = self._listed(options.get(types.BASE_ARGUMENTS), scope)

    def library_base(self, value: Value) -> Value | None:
        """Return the library's class that a class of the project extends, with its type arguments."""
        for owner, scope in list(self.class_scopes(value))[-1:]:
            written = next(
                (one.value for one in owner.node.options if ir.keyword(one) == types.BASE_ARGUMENTS), None
            )
            if base := classes.foreign_base(self._vm, owner):
                return Applied(base, self._listed(written, scope))
        return None

    def type_of_field(self, field: ir.Field, scope: Scope) -> Value:
        if field.full_type:
            return self._vm.eval(field.full_type, scope)
        scalar = field.value.value if isinstance(field.value, ir.Literal) else None
        return Library(
            {str: "string", bool: "boolean", int: "number", float: "number"}.get(type(scalar), "any")
        )

    def _listed(self, node: ir.Node | None, scope: Scope) -> tuple[Value, ...]:
        listed = self._vm.eval(node, scope) if node else None
        return tuple(listed.items) if isinstance(listed, Seq) else ()

    def _computed(self, name: str, given: tuple[Value, ...]) -> Value | None:
        first, last = given[0], given[-1]
        match name:
            case types.ENUM if isinstance(first, Obj):
                return union([_type_of(one.value) for one in entries_of(self._vm, first)] or [UNKNOWN])
            case types.KEYOF:
                found = self.fields(first)
                if found is None or found.rest:
                    return Library("string")
                return union([_key(one) for one in found.named.values()])
            case types.LOOKUP:
                return union([self._looked_up(first, key) for key in self.options(last)])
            case "NonNullable":
                return union(self.present(first))
            case "Exclude" | "Extract":
                options, others = (
                    [(identity(_bare(one)), one) for one in self.options(t)] for t in (first, last)
                )
                if not all(parts_of(one)[0] in (types.LITERAL, "null", "undefined") for _, one in others):
                    return UNKNOWN
                keys = {key for key, _ in others}
                return union([one for key, one in options if (key in keys) == (name == "Extract")])
        return None

    def _looked_up(self, owner: Value, key: Value) -> Value:
        if parts_of(key)[0] == "number":
            return union([self.element(one) or UNKNOWN for one in self.present(owner)])
        found, name = self.fields(owner) or Fields({}), self._name(key)
        return found.named[name].type if name in found.named else found.rest or UNKNOWN

    def _name(self, key: Value) -> str:
        name, given = parts_of(key)
        return (
            self._vm.language.spell(given[0]) if name == types.LITERAL and isinstance(given[0], Const) else ""
        )

    def _fields(self, value: Value) -> Fields | None:
        name, given = parts_of(value)
        if isinstance(cls := base_of(value), Class):
            return self._of_class(value, cls)
        match name, given:
            case types.OBJECT, _:
                members = [parts_of(one)[1] for one in given]
                named = [_field(one[0], one[1]) for one in members if len(one) == 2 and text_of(one[0])]
                return Fields(
                    {one.name: one for one in named}, next((m[0] for m in members if len(m) == 1), None)
                )
            case types.INTERSECTION, _:
                parts = [self.fields(one) or Fields({}, UNKNOWN) for one in given]
                merged = {name: one for part in parts for name, one in part.named.items()}
                return Fields(merged, next((part.rest for part in parts if part.rest), None))
            case types.TYPEOF, (Obj() as held,) if held.cls is None and not held.is_open:
                entries = entries_of(self._vm, held)
                return Fields({one.name: Field(one.name, _type_of(one.value), one.at) for one in entries})
            case "Record", (keys, held):
                return self._mapped(keys, lambda _: held)
            case types.MAPPED, (keys, function, modifier):
                found = self._mapped(keys, lambda key: Applied(function, (key,)))
                return self._reshaped(
                    {"?": "Partial", "-?": "Required"}.get(text_of(modifier) or "", ""), found
                )
            case _, (source, *more) if name in _RESHAPERS:
                whole = self.fields(source)
                return (
                    self._reshaped(name, whole or Fields({}, UNKNOWN), *more[:1])
                    if whole or name == "Pick"
                    else None
                )
        return self._by_schema(value)

    def _of_class(self, value: Value, cls: Class) -> Fields | None:
        base = classes.foreign_base(self._vm, cls)
        inherited = self._by_schema(base) if base else None
        named = dict(inherited.named) if inherited else {}
        for owner, scope in reversed(list(self.class_scopes(value))):
            for field in owner.fields:
                is_hidden = field.name.startswith("#") or (field.declaration and field.declaration.modifiers)
                if not is_hidden and not isinstance(field.value, ir.Function):
                    named[field.name] = Field(field.name, self.type_of_field(field, scope), field.at)
        return Fields(named)

    def _mapped(self, keys: Value, type_for: Callable[[Value], Value]) -> Fields:
        named, rest = {}, None
        for key in self.options(keys):
            if name := self._name(key):
                named[name] = _field(parts_of(key)[1][0], type_for(key))._replace(name=name)
            elif parts_of(key)[0] != "never":
                rest = type_for(key)
        return Fields(named, rest)

    def _reshaped(self, utility: str, source: Fields, keys: Value = UNKNOWN) -> Fields:
        named, listed = source.named, self._mapped(keys, lambda _: UNKNOWN)
        if utility == "Pick" and not listed.rest:
            return Fields({name: named.get(name, one) for name, one in listed.named.items()})
        if utility in ("Pick", "Omit"):
            kept = {name: one for name, one in named.items() if name not in listed.named}
            return Fields({}, UNKNOWN) if listed.rest else Fields(kept, source.rest)
        if utility.endswith("Partial"):
            named = {name: one._replace(type=union([one.type, UNDEFINED])) for name, one in named.items()}
        elif utility == "Required":
            named = {name: one._replace(type=self._defined(one.type)) for name, one in named.items()}
        return Fields(named, source.rest)

    def _defined(self, value: Value) -> Value:
        """Aliases are kept where they can be, for the sake of their names."""
        name, given = parts_of(value)
        if not self.is_optional(value):
            return value
        options = given if name == types.UNION else self.options(value)
        return union([self._defined(one) for one in options if parts_of(one)[0] not in ABSENT])

    def _by_schema(self, value: Value) -> Fields | None:
        named = {}
        for name, schema, is_required in schemas.properties_of(
            self._session.describe(value, "output") or {}
        ).values():
            evidence = schema.get(schemas.EVIDENCE)
            held = Described(schema) if is_required else union([Described(schema), UNDEFINED])
            named[name] = Field(name, held, evidence and evidence.at)
        return Fields(named) if named else None


def _type_of(value: Value) -> Value:
    return made(types.LITERAL if isinstance(value, Const) else types.TYPEOF, value)


def _key(field: Field) -> Value:
    return made(types.LITERAL, Const(field.name, (field.at,) if field.at else ()))


def _field(key: Value, held: Value) -> Field:
    return Field(
        text_of(key) or "", held, key.sources[-1] if isinstance(key, Const) and key.sources else None
    )


def _bare(value: Value) -> Value:
    """Two literals are one type, wherever they are written."""
    name, given = parts_of(value)
    return Const(given[0].value) if name == types.LITERAL and isinstance(given[0], Const) else value
