"""Work out what a TypeScript type consists of: its alternatives, its fields, its items."""

from collections.abc import Callable, Iterator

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
from unwind_analysis.limits import MAX_SCHEMA_DEPTH
from unwind_analysis.shapes import schemas
from unwind_analysis.typings.javascript.forms import (
    ABSENT,
    UNDEFINED,
    UNKNOWN,
    Described,
    Field,
    Fields,
    is_named,
    literal_of,
    parts_of,
    type_of,
    union,
)
from unwind_analysis.typings.javascript.operators import Operators

# Generics whose values are, or resolve to, those of their first argument.
_TRANSPARENT = frozenset(
    {"Promise", "PromiseLike", "Awaited", "Readonly", "NoInfer", "Observable", "Relation", "NonAttribute"}
    | {"CreationOptional", "ForeignKey", "Simplify", "Prettify", "DeepReadonly", "ReadonlyDeep", "Writable"}
)
_LISTS = (types.ARRAY, "Array", "ReadonlyArray", "DocumentArray")
_RESHAPERS = ("Partial", "DeepPartial", "Required", "Pick", "Omit")


class Structure:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._vm = session.vm
        self._depth = 0
        self._operators = Operators(self, session.vm)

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
            return self._operators.apply(name, given)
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
            return union([type_of(one) for one in given[0].items])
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
                return Fields({one.name: Field(one.name, type_of(one.value), one.at) for one in entries})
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
            if (literal := literal_of(key)) and (name := self._vm.language.spell(literal)):
                named[name] = _field(literal, type_for(key))._replace(name=name)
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


def _field(key: Value, held: Value) -> Field:
    return Field(
        text_of(key) or "", held, key.sources[-1] if isinstance(key, Const) and key.sources else None
    )
