"""TypeBox, whose functions make JSON Schema and take its keywords as their last argument."""

import re
from functools import partial

from unwind_analysis.detail.chains import flag_of, receiver_of, texts_of
from unwind_analysis.detail.model import Direction
from unwind_analysis.detail.symbols import unknown
from unwind_analysis.evaluate import calls
from unwind_analysis.evaluate.values import Arguments, Const, Library, Obj, Seq, Unknown, Value, text_of
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.schemas import Property, Schema
from unwind_analysis.validators.javascript import drizzle_schemas, rules
from unwind_analysis.validators.javascript.json_schema import JsonSchema, with_defaults
from unwind_analysis.validators.javascript.reading import Step, Validator
from unwind_analysis.validators.javascript.rules import UNKNOWN, Rule
from unwind_analysis.validators.javascript.shared_schemas import id_of

_SCALARS: dict[str, Schema] = {
    "String": schemas.STRING,
    "TemplateLiteral": schemas.STRING,
    "Number": schemas.NUMBER,
    "Integer": schemas.INTEGER,
    "BigInt": schemas.INTEGER,
    "Boolean": schemas.BOOLEAN,
    "Null": schemas.NULL,
    "Date": schemas.DATE_TIME,
    "Uint8Array": schemas.BINARY,
    "Never": rules.NOTHING,
    "Any": {},
    "Unknown": {},
}
_WRAPPERS = ("Readonly", "Strict", "Transform", "Codec", "Decode", "Evaluate", "Immutable", "Refine")
# Where the options are, for the functions that do not take them second.
_OPTIONS_AT = dict.fromkeys(_SCALARS, 0) | dict.fromkeys(("Record", "Pick", "Omit", "Index", "Interface"), 2)
_CHECKS = ("Check", "Parse", "Decode", "Assert", "Errors")


class TypeBox(Validator):
    name = "typebox"
    title = "TypeBox"
    covers = (
        "Its types and their options, `Ref`, `Recursive`, `Value.Check`, compiled checks and drizzle-typebox"
    )
    omits = "`Module`, `Cyclic`, and mapped and conditional types"
    packages = (
        *("@sinclair/typebox", "typebox", "@fastify/type-provider-typebox", "@feathersjs/typebox"),
        *("drizzle-typebox", "drizzle-orm/typebox"),
    )
    builders = re.compile(f"({'|'.join(packages)})[./]")

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        subject, name = receiver_of(callee)
        if name not in _CHECKS or not isinstance(callee, Library):
            return calls.call_foreign(self.vm, callee, arguments)
        if "Compile()" in callee.path and subject:
            schema, value = subject, arguments.at(0)
        elif re.search(r"\bvalue\b", callee.path, re.IGNORECASE):
            schema, value = arguments.at(0), arguments.at(max(len(arguments.positional) - 1, 1))
        else:
            return None
        passed = self.checked(schema, value)
        return passed if name in ("Parse", "Decode") else unknown()

    def member(self, value: Library | Unknown) -> Value | None:
        subject, name = receiver_of(value)
        if not isinstance(value, Library) or subject is None:
            return None
        if name == "$id" and (identity := id_of(self.vm, subject)):
            return Const(identity)
        if name == "required" and (fields := self.rule(subject, "output").fields):
            return Seq([Const(one.name) for one in fields.values() if one.is_required])
        return self.fields_of(value) if name == "properties" else None

    def read(self, value: Value, direction: Direction) -> Rule | None:
        origin = value.origin if isinstance(value, Library) else None
        if origin and origin.arguments and receiver_of(origin.source)[1] in ("Recursive", "Rec"):
            build = partial(self.vm.call, origin.arguments.at(0), value)
            return self.unfolding(self.place(value), lambda: self.rule(build(), direction))
        return super().read(value, direction)

    def create(self, step: Step) -> Rule | None:
        rule = self._make(step)
        options = step.given.get(_OPTIONS_AT.get(step.name, 1))
        return rule and self.session.model(JsonSchema).with_options(rule, options, step)

    def change(self, rule: Rule, step: Step) -> Rule | None:
        if step.subject and receiver_of(step.subject)[1] == "properties":
            return rule.field(step.name)
        if step.name == "items":
            return Rule(schemas.items_of(rule.core) or {})
        return rule if step.name in ("properties", "Decode", "Encode") else None

    def _make(self, step: Step) -> Rule | None:
        name, first, second = step.name, step.given.get(0), step.given.get(1)
        inner = partial(self.rule, first, step.direction)
        listed = partial(self.rules, first, step.direction)
        if name in _SCALARS:
            return Rule(_SCALARS[name])
        if name in drizzle_schemas.MAKERS:
            return drizzle_schemas.table_rule(self, step)
        match name:
            case "Object":
                return with_defaults(self.object(first, step), step)
            case "Optional" | "ReadonlyOptional":
                return inner().optional(flag_of(second) is not False)
            case "Undefined" | "Void":
                return Rule(rules.NOTHING, is_optional=True)
            case "Literal" | "Enum" | "UnionEnum" | "StringEnum":
                values = rules.scalars_of(self.vm, first)
                return Rule(schemas.enum_of(values) if values else {})
            case "Array":
                return Rule(schemas.array_of(inner().schema))
            case "Tuple":
                return rules.tuple_of(listed())
            case "Union":
                return rules.either(listed()).optional(False)
            case "Intersect":
                return rules.both(listed(), step.evidence).optional(False)
            case "Composite" | "Interface":
                whole = Rule({"type": "object"})
                for part in listed() + [self.object(second, step)] * (name == "Interface"):
                    whole = whole.extended(part, step.evidence)
                return whole
            case "Record":
                values_are, keys = self.rule(second, step.direction).schema, self._keys(first, step)
                fields = [Property(key, values_are, True) for key in keys]
                return Rule(schemas.object_of(fields, step.evidence) if keys else schemas.map_of(values_are))
            case "Partial" | "Required":
                return inner().requiring(name == "Required", None, step.evidence)
            case "Pick" | "Omit":
                keys = self._keys(second, step)
                is_kept = lambda key: (key in keys) == (name == "Pick")  # noqa: E731
                return inner().keeping(is_kept, step.evidence) if keys else Rule({"type": "object"})
            case "KeyOf":
                return Rule(schemas.enum_of(keys) if (keys := list(inner().fields)) else schemas.STRING)
            case "Index":
                return rules.either([inner().field(key) for key in self._keys(second, step)])
            case "RegExp" | "RegEx":
                return Rule(schemas.STRING).matching(rules.pattern_of(first))
            case "Ref" if (reference := text_of(first)) is not None:
                return self.session.model(JsonSchema).referred(reference, step).optional(False)
            case "Unsafe" if isinstance(first, Obj):
                return self.session.model(JsonSchema).read(first, step.direction)
            case "Ref" | "Unsafe" | "Compile":
                return inner()
        return inner() if name in _WRAPPERS else UNKNOWN.optional(False) if name[:1].isupper() else None

    def _keys(self, value: Value | None, step: Step) -> list[str]:
        listed = texts_of(value) or self.rule(value, step.direction).plain.get("enum", [])
        return list(map(str, listed))
