"""Plain JSON Schema, from draft 4 on and with OpenAPI's `nullable`, and Ajv."""

import re
from functools import partial
from typing import Any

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
from unwind_analysis.detail.symbols import unknown
from unwind_analysis.evaluate.values import Arguments, Const, Library, Obj, Seq, Unknown, Value, text_of
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.schemas import Property, Schema
from unwind_analysis.validators.javascript import rules
from unwind_analysis.validators.javascript.reading import Step, Validator
from unwind_analysis.validators.javascript.rules import UNKNOWN, Rule
from unwind_analysis.validators.javascript.shared_schemas import (
    id_of,
    identified,
    is_plain,
    part_of,
    registered,
)

TYPES = ("string", "number", "integer", "boolean", "object", "array", "null")
_COUNTS = ("minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties")
_LIMITS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")
_LISTS = ("anyOf", "oneOf", "allOf")
_BUILT = re.compile(r"[\w@/-]*(typebox|fluent(-json)?-schema).*\(")


class JsonSchema(Validator):
    name = "json-schema"
    title = "JSON Schema and Ajv"
    covers = "Drafts 4 to 2020-12, `nullable`, `$id`, `$ref` and `getSchema`; Ajv's `compile` and `validate`"
    omits = "`if`, `not`, `dependencies` and custom keywords"
    packages = ("ajv", "fastify().getSchema")

    def owns(self, value: Value) -> bool:
        if type(value) is not Obj or value.cls or value.is_map:
            return False
        read = partial(option_of, self.vm, value)
        if types := texts_of(read("type")):
            return all(one in TYPES for one in types)
        return (
            _spread_in(value) is not None
            or text_of(read("$ref")) is not None
            or isinstance(read("const"), Const)
            or any(isinstance(read(key), Seq) for key in (*_LISTS, "enum"))
            or (isinstance(held := read("properties"), Obj) and not self.owns(held))
        )

    def describe(self, value: Value, direction: Direction) -> Schema | None:
        """Fastify up to version 4 takes an object's properties for the object."""
        if (shared := text_of(value)) and shared.endswith("#"):
            # This is how version 2 refers to a shared schema.
            return self.referred(shared, self.step_for(value, direction)).schema
        if type(value) is not Obj or value.cls or self.owns(value):
            return super().describe(value, direction)
        held = [one.value for one in entries_of(self.vm, value)]
        others = [one for one in held if not self._is_field(one)]
        if len(others) == len(held) or any(type(one) is not Obj for one in others):
            return None
        step = self.step_for(value, direction)
        return self.object(value, step).requiring(False, None, step.evidence).schema

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        if receiver_of(callee)[1] == "getSchemas":
            return Obj(slots={id_of(self.vm, one): one for one in registered(self.session)}, is_open=True)
        if isinstance(callee, Library) and callee.path == "fastify().getSchema":
            return self._identified(key) if (key := text_of(arguments.at(0))) else None
        compiled = arguments_of(callee) if receiver_of(_maker(callee))[1].startswith("compile") else None
        if compiled:
            self.checked(compiled.at(0), arguments.at(0))
        elif receiver_of(callee)[1] == "validate":
            key = text_of(arguments.at(0))
            self.checked((key and self._identified(key)) or arguments.at(0), arguments.at(1))
        else:
            return None
        return unknown()

    def read(self, value: Value, direction: Direction) -> Rule | None:
        return self._read(value, self.step_for(value, direction), value)

    def referred(self, reference: str, step: Step, root: Value | None = None) -> Rule:
        """Follow a reference within its document, or to the schema that has its `$id`."""
        identity, _, pointer = reference.partition("#")
        path = [one for one in pointer.split("/") if one]

        def build() -> Schema:
            document = self._identified(identity) if identity else root
            target = document and part_of(self.vm, document, pointer)
            if document and isinstance(target, Obj):
                return self._read(target, step, document).schema
            return self.rule(target, step.direction).schema

        document = self._identified(identity) if identity else root
        if not path and isinstance(document, Library | Obj) and document.alias:
            return self.rule(document, step.direction)
        at = self.place(document) if document else None
        name = path[-1] if path else identity.rpartition("/")[2].removesuffix(".json")
        if at is None or path[-2:-1] == ["properties"]:
            return self.unfolding(reference, lambda: Rule(build())) if document else UNKNOWN
        if not identity:
            # Nothing that is kept may depend on a document that it cannot look up again.
            return self.unfolding((at, pointer), lambda: Rule(build()))
        return Rule(self.session.define(name, at, build, (reference, step.direction)))

    def with_options(self, rule: Rule, options: Value | None, step: Step) -> Rule:
        """Add the keywords that need no other keyword to be understood."""
        if not isinstance(options, Obj):
            return rule
        read = partial(option_of, self.vm, options)
        keywords: dict[str, Any] = {key: rules.limit_of(read(key)) for key in _LIMITS}
        keywords |= {key: n for key in _COUNTS if rules.is_count(n := rules.limit_of(read(key)))}
        for strict, bound in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
            if isinstance(flag := read(strict), Const) and flag.value is True:
                keywords[strict], keywords[bound] = keywords[bound], None
        more, constant = read("additionalProperties"), read("const")
        if isinstance(more, Const):
            keywords["additionalProperties"] = flag_of(more)
        elif more:
            keywords["additionalProperties"] = self.rule(more, step.direction).schema or True
        rule = rule.having(
            **keywords,
            format=text_of(read("format")),
            pattern=rules.pattern_of(read("pattern")),
            uniqueItems=flag_of(read("uniqueItems")) or None,
            enum=rules.scalars_of(
                self.vm, read("enum") or (constant if isinstance(constant, Const) else None)
            ),
        ).comparing("multipleOf", rules.limit_of(read("multipleOf")))
        notes = {key: True for key in ("readOnly", "writeOnly", "deprecated") if flag_of(read(key))}
        words = {"description": text} if (text := text_of(read("description"))) else {}
        rule = rule.noting({**notes, **words, **default_of(self.vm, read("default"))})
        return rule.allowing(None) if flag_of(read("nullable")) else rule

    def _read(self, value: Value, step: Step, root: Value) -> Rule:
        read = partial(option_of, self.vm, value)
        root = value if read("$id") or read("definitions") or read("$defs") else root
        step = step._replace(evidence=self.evidence(self.place(value) or step.evidence.at))
        types = [one for one in dict.fromkeys(texts_of(read("type"))) if one in TYPES]
        kinds = [one for one in types if one != "null"] or types
        spread = _spread_in(value)
        if (reference := text_of(read("$ref"))) is not None:
            rule = self.referred(reference, step, root)
        elif spread:
            rule = self.rule(spread, step.direction)
        elif len(kinds) > 1:
            rule = Rule({"type": kinds})
        else:
            rule = Rule({"type": kinds[0]} if kinds else {})
        if isinstance(read("properties"), Obj) and reference is None:
            rule = self.unfolding(value, partial(self._object, value, step, root))
        elif isinstance(read("required"), Seq) and reference is None and spread is None:
            rule = self._object(value, step, root)
        elif isinstance(listed := read("required"), Seq):
            rule = rule.requiring(False, None, step.evidence) if spread else rule
            rule = rule.requiring(True, texts_of(listed), step.evidence)
        elif "array" in kinds:
            rule = self.unfolding(value, partial(self._array, rule, value, step, root))
        rule = self.with_options(rule.optional(False), value, step)
        rule = self._combined(rule, value, step, root)
        return rule.allowing(None) if len(kinds) < len(types) else rule

    def _part(self, value: Value, step: Step, root: Value) -> Rule:
        if type(value) is Obj and not (value.alias and self.owns(value)):
            return self.unfolding(value, partial(self._read, value, step, root))
        return self.rule(value, step.direction)

    def _object(self, value: Value, step: Step, root: Value) -> Rule:
        required, fields = texts_of(option_of(self.vm, value, "required")), []
        declared = option_of(self.vm, value, "properties") or Obj()
        for name, held, at, _ in entries_of(self.vm, declared):
            schema = self._part(held, step, root).schema
            evidence = step.evidence._replace(at=at or step.evidence.at)
            fields.append(Property(name, schemas.marked(schema, evidence), name in required))
        fields += [Property(name, {}, True) for name in required if all(name != one.name for one in fields)]
        is_open = isinstance(declared, Obj) and declared.is_open
        rule = Rule(schemas.object_of(fields, step.evidence)).having(additionalProperties=is_open or None)
        return with_defaults(rule, step)

    def _array(self, rule: Rule, value: Value, step: Step, root: Value) -> Rule:
        items, first = (option_of(self.vm, value, key) for key in ("items", "prefixItems"))
        if isinstance(items, Seq):
            items, first = option_of(self.vm, value, "additionalItems"), items
        listed = [self._part(one, step, root).schema for one in first.items] if isinstance(first, Seq) else []
        rest = self._part(items, step, root).schema if items else None
        return rule.having(items=rest or None, prefixItems=listed or None)

    def _combined(self, rule: Rule, value: Value, step: Step, root: Value) -> Rule:
        for key in _LISTS:
            if not isinstance(listed := option_of(self.vm, value, key), Seq) or not listed.items:
                continue
            parts = [self._part(one, step, root) for one in listed.items]
            if key == "allOf":
                own = [Rule(rule.core)] if rule.core.keys() - {"type"} else []
                rule = rule._replace(core=rules.both([*own, *parts], step.evidence).core or rule.core)
            else:
                rule = with_alternatives(rule, parts, step)
        return rule

    def _identified(self, identity: str) -> Value | None:
        return identified(self.session, identity.removesuffix("#"), self.owns)

    def _is_field(self, value: Value) -> bool:
        return self.owns(value) or (isinstance(value, Library) and _BUILT.match(value.path) is not None)


def with_alternatives(rule: Rule, parts: list[Rule], step: Step) -> Rule:
    """Alternatives that only say which of an object's own fields go together are left out."""
    whole = rules.either(parts)
    if not rule.fields:
        return rule._replace(core=whole.core or rule.core)
    if whole.fields.keys() <= rule.fields.keys():
        return rule
    return rule._replace(core=rules.both([Rule(rule.core), whole], step.evidence).core)


def with_defaults(rule: Rule, step: Step) -> Rule:
    """Fastify has Ajv fill in defaults before it looks for the required fields."""
    filled = [one.name for one in rule.fields.values() if one.is_required and "default" in one.schema]
    return rule.requiring(False, filled, step.evidence) if filled and step.direction == "input" else rule


def _spread_in(value: Value) -> Value | None:
    spreads = value.spreads if isinstance(value, Obj) else ()
    return next((one for one in spreads if isinstance(one, Library) and is_plain(one)), None)


def _maker(value: Value) -> Value:
    return value.origin.source if isinstance(value, Library) and value.origin else value
