"""Zod 3 and 4. What a schema takes differs from what it gives where it has defaults or transforms."""

import re
from functools import partial

from unwind_analysis.detail.chains import (
    arguments_of,
    default_of,
    entries_of,
    flag_of,
    option_of,
    receiver_of,
    texts_of,
)
from unwind_analysis.detail.model import Direction
from unwind_analysis.detail.symbols import Missing, unknown
from unwind_analysis.evaluate import calls
from unwind_analysis.evaluate.values import (
    Arguments,
    Closure,
    Const,
    Library,
    Obj,
    Seq,
    Unknown,
    Value,
    text_of,
)
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.schemas import Property, Schema
from unwind_analysis.validators.javascript import drizzle_schemas, rules
from unwind_analysis.validators.javascript.reading import Step, Validator, failure
from unwind_analysis.validators.javascript.rules import UNKNOWN, Rule
from unwind_analysis.validators.javascript.zod_checks import SCALARS, checked, format_of

_PARSERS = ("parse", "parseAsync", "decode", "decodeAsync")
_SAFE_PARSERS = ("safeParse", "safeParseAsync", "spa", "safeDecode", "safeDecodeAsync")
# The functions that do to their first argument what its method of the same name does.
_METHODS_AS_FUNCTIONS = (
    *("optional", "nullable", "nullish", "exactOptional", "nonoptional", "array", "_default", "prefault"),
    *("catch", "readonly", "pipe", "extend", "safeExtend", "merge", "pick", "omit", "partial", "required"),
    *("keyof", "catchall", "promise", "toJSONSchema", "zodToJsonSchema"),
)
_EXTRA_FIELDS = {
    "strict": False,
    "strictObject": False,
    "passthrough": True,
    "loose": True,
    "looseObject": True,
}
_ERROR = "zod.ZodError"


class Zod(Validator):
    name = "zod"
    title = "Zod"
    covers = "Versions 3 and 4 and Zod Mini, as input and as output, with recursion; `parse` and `safeParse`"
    omits = "What `refine` and `transform` compute, and patterns with flags"
    packages = ("zod", "@hono/zod-openapi", "nestjs-zod/z", "@nest-zod/z", "drizzle-zod", "drizzle-orm/zod")
    builders = re.compile(
        r"(zod(/[\w/-]+)?|@hono/zod-openapi\.z|nestjs-zod/z|@nest-zod/z|zod-to-json-schema|fastify-zod|"
        r"drizzle-zod|drizzle-orm/zod)[.(]"
    )
    strips = True

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        subject, name = receiver_of(callee)
        if not self.owns(callee):
            return None
        if name not in (*_PARSERS, *_SAFE_PARSERS) or not isinstance(subject, Library):
            # A refinement's callback is no part of the request's code.
            return calls.call_foreign(self.vm, callee, arguments)
        is_method = "(" in subject.path
        schema, value = (subject, arguments.at(0)) if is_method else (arguments.at(0), arguments.at(1))
        if name in _PARSERS:
            return self.checked(schema, value, failure(_ERROR))
        is_lacking = isinstance(value, Missing) and not self.rule(schema, "input").is_optional
        success = Const(False) if is_lacking else unknown()
        error = failure(_ERROR) if is_lacking else unknown()
        return Obj(slots={"success": success, "data": self.checked(schema, value), "error": error})

    def member(self, value: Library | Unknown) -> Value | None:
        subject, name = receiver_of(value)
        if not isinstance(value, Library) or subject is None or name not in ("shape", "enum", "options"):
            return None
        if name == "shape":
            return self.fields_of(value)
        rule = self.own_rule(subject, "input")
        values = [Const(one) for one in rule.plain.get("enum", ())] if rule else []
        if name == "options" or not values:
            return Seq(list(values)) if values else None
        return Obj(slots={str(one.value): one for one in values}, is_open=True)

    def read(self, value: Value, direction: Direction) -> Rule | None:
        origin = value.origin if isinstance(value, Library) else None
        if (
            origin
            and origin.arguments
            and isinstance(value, Library)
            and value.path == "zod-to-json-schema()"
        ):
            return self.rule(origin.arguments.at(0), direction)
        if isinstance(value, Library) and value.path.endswith(".iso.date()"):
            return format_of("date")
        return super().read(value, direction)

    def create(self, step: Step) -> Rule | None:
        name, first, second = step.name, step.given.get(0), step.given.get(1)
        inner = partial(self.rule, first, step.direction)
        if name in _METHODS_AS_FUNCTIONS:
            return self.change(inner(), step._replace(given=Arguments(step.given.positional[1:])))
        if name in drizzle_schemas.MAKERS:
            return drizzle_schemas.table_rule(self, step)
        if name == "stringbool":
            return Rule(schemas.STRING if step.direction == "input" else schemas.BOOLEAN)
        if name in SCALARS:
            return SCALARS[name]
        match name:
            case "object" | "strictObject" | "looseObject" | "interface":
                return self.object(first, step).having(additionalProperties=_EXTRA_FIELDS.get(name))
            case "literal" | "enum" | "nativeEnum":
                return self._listed(first, name)
            case "union" | "xor" | "discriminatedUnion":
                return rules.either(self.rules(second if name[0] == "d" else first, step.direction))
            case "intersection":
                return rules.both([inner(), self.rule(second, step.direction)], step.evidence)
            case "tuple":
                rest = self.own_rule(second, step.direction) if second else None
                return rules.tuple_of(self.rules(first, step.direction), rest)
            case "record" | "partialRecord" | "looseRecord":
                return self._record(step)
            case "lazy":
                build = lambda: self.rule(self.vm.call(step.given.at(0)), step.direction)  # noqa: E731
                return self.unfolding(step.evidence.at, build)
            case "preprocess":
                return self.rule(second, step.direction)
            case "codec":
                return inner() if step.direction == "input" else self.rule(second, step.direction)
            case "instanceof":
                kind = first.path if isinstance(first, Library) else ""
                return SCALARS["date"] if kind == "Date" else SCALARS["file"] if kind == "File" else Rule({})
            case "$ref" if step.subject and (given := arguments_of(step.subject)):
                # fastify-zod's `buildJsonSchemas({ name: schema })` gives this function.
                return self.rule(option_of(self.vm, given.get(0), text_of(first) or ""), step.direction)
        return format_of(name)

    def change(self, rule: Rule, step: Step) -> Rule | None:
        name, first, is_input = step.name, step.given.get(0), step.direction == "input"
        other = partial(self.rule, first, step.direction)
        if step.subject and receiver_of(step.subject)[1] == "shape":
            return rule.field(name)
        match name:
            case "optional" | "exactOptional" | "nonoptional":
                return rule.optional(name != "nonoptional")
            case "nullable" | "nullish":
                return rule.allowing(None).optional(rule.is_optional or name == "nullish")
            case "default" | "_default" | "prefault" | "catch":
                value = self.vm.call(first) if isinstance(first, Closure) and name != "catch" else first
                return rule.optional(is_input).noting(default_of(self.vm, value))
            case "element":
                return Rule(schemas.items_of(rule.core) or {})
            case "unwrap" | "removeDefault":
                return _unwrapped(rule)
            case "array":
                return Rule(schemas.array_of(rule.schema))
            case "rest":
                return rule.without("maxItems").having(items=other().schema or None)
            case "or":
                return rules.either([rule, other()])
            case "and":
                return rules.both([rule, other()], step.evidence)
            case "transform":
                return rule if is_input else Rule({}, rule.is_optional)
            case "pipe":
                return _piped(rule, other()) if is_input else other()
            case "describe" | "meta" | "openapi":
                return rule.noting(self._notes(step))
            case "check":
                for check in step.given.positional:
                    rule = self._check(rule, check, step)
                return rule
            case "exclude" | "extract" if "enum" in rule.plain and texts_of(first):
                kept = [one for one in rule.plain["enum"] if (one in texts_of(first)) == (name == "extract")]
                return rule.having(enum=kept or None)
        return self._reshaped(rule, step) or checked(rule, step) or rule

    def _reshaped(self, rule: Rule, step: Step) -> Rule | None:
        name, first = step.name, step.given.get(0)
        match name:
            case "extend" | "safeExtend" | "augment":
                return rule.extended(self.object(first, step), step.evidence)
            case "merge":
                other = self.rule(first, step.direction)
                merged = rule.without("additionalProperties").extended(other, step.evidence)
                return merged.having(additionalProperties=other.plain.get("additionalProperties"))
            case "pick" | "omit" | "partial" | "required" | "deepPartial":
                if first and (not isinstance(first, Obj) or first.is_open):
                    return Rule({"type": "object"})
                mask = (
                    [one.name for one in entries_of(self.vm, first) if flag_of(one.value)] if first else None
                )
                if name in ("pick", "omit"):
                    return rule.keeping(lambda key: (key in (mask or ())) == (name == "pick"), step.evidence)
                whole = rule.requiring(name == "required", mask, step.evidence)
                return whole._replace(core=_all_optional(whole.core)) if name == "deepPartial" else whole
            case "strict" | "passthrough" | "loose" | "strip":
                return rule.without("additionalProperties").having(
                    additionalProperties=_EXTRA_FIELDS.get(name)
                )
            case "catchall":
                return rule.having(additionalProperties=self.rule(first, step.direction).schema or True)
            case "keyof":
                return Rule(schemas.enum_of(rule.fields) if rule.fields else schemas.STRING)
        return None

    def _listed(self, value: Value | None, name: str) -> Rule:
        values = rules.scalars_of(self.vm, value)
        if values == [None]:
            return Rule(schemas.NULL)
        is_text = name == "enum" and isinstance(value, Seq)
        return Rule(schemas.enum_of(values) if values else schemas.STRING if is_text else {})

    def _record(self, step: Step) -> Rule:
        """Zod 4 wants all the keys of an enum and Zod 3 does not, so none is said to be required."""
        first, second = step.given.get(0), step.given.get(1)
        has_keys = second is not None and not isinstance(second, Obj | Const)
        values = self.rule(second if has_keys else first, step.direction).schema
        keys = self.rule(first, step.direction).plain if has_keys else {}
        if "enum" in keys:
            fields = (Property(str(key), values, False) for key in keys["enum"])
            return Rule(schemas.object_of(fields, step.evidence, additionalProperties=False))
        is_limited = keys.get("type") == "string" and len(keys) > 1
        return Rule(schemas.map_of(values)).having(propertyNames=keys if is_limited else None)

    def _check(self, rule: Rule, check: Value, step: Step) -> Rule:
        given = arguments_of(check)
        name = receiver_of(check.origin.source)[1] if isinstance(check, Library) and check.origin else ""
        return (given and checked(rule, step._replace(name=name, given=given))) or rule

    def _notes(self, step: Step) -> Schema:
        """Nothing else that a document is told is enforced."""
        options = next((one for one in step.given.positional if isinstance(one, Obj)), None)
        words = step.given.get(0) if step.name == "describe" else option_of(self.vm, options, "description")
        notes: Schema = {"description": text} if (text := text_of(words)) else {}
        return notes | ({"deprecated": True} if flag_of(option_of(self.vm, options, "deprecated")) else {})


def _unwrapped(rule: Rule) -> Rule:
    """The outermost wrapper is taken to be the one that makes it optional."""
    if rule.is_optional or "default" in rule.notes:
        return Rule(rule.core, extras=rule.extras)
    items = None if rule.extras else schemas.items_of(rule.core)
    return Rule(schemas.without_null(rule.core) if items is None else items)


def _piped(first: Rule, second: Rule) -> Rule:
    """What the first lets through unread is up to the second."""
    return second if schemas.is_unknown(first.core) and first is not UNKNOWN else first


def _all_optional(schema: Schema, depth: int = 6) -> Schema:
    plain = schemas.resolved(schema)
    if not depth or not plain.keys() & {"properties", "items", "anyOf"}:
        return schema
    deeper = partial(_all_optional, depth=depth - 1)
    changed = {key: value for key, value in plain.items() if key != "required"}
    if "properties" in plain:
        changed["properties"] = {name: deeper(one) for name, one in plain["properties"].items()}
    if "anyOf" in plain:
        changed["anyOf"] = list(map(deeper, plain["anyOf"]))
    return {**changed, "items": deeper(plain["items"])} if "items" in plain else changed
