"""Plain JSON Schema, from draft 4 on and with OpenAPI's `nullable`, and Ajv."""

import re
from collections.abc import Iterator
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
from unwind_analysis.validators.javascript.finding import bindings_of, first_arguments
from unwind_analysis.validators.javascript.reading import Step, Validator
from unwind_analysis.validators.javascript.rules import UNKNOWN, Rule

_TYPES = ("string", "number", "integer", "boolean", "object", "array", "null")
_COUNTS = ("minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties")
_LIMITS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")
_LISTS = ("anyOf", "oneOf", "allOf")
_MODULE_DEPTH = 2


class JsonSchema(Validator):
    name = "json-schema"
    title = "JSON Schema and Ajv"
    covers = "Drafts 4 to 2020-12, `nullable`, `$id` and `$ref`, and Ajv's `compile` and `validate`"
    omits = "`if`, `not`, `dependencies` and custom keywords"
    packages = ("ajv",)

    def owns(self, value: Value) -> bool:
        if type(value) is not Obj or value.cls or value.is_map:
            return False
        read = partial(option_of, self.vm, value)
        if types := texts_of(read("type")):
            return all(one in _TYPES for one in types)
        return (
            any(map(_is_built, value.spreads))
            or text_of(read("$ref")) is not None
            or isinstance(read("const"), Const)
            or any(isinstance(read(key), Seq) for key in (*_LISTS, "enum"))
            or (isinstance(held := read("properties"), Obj) and not self.owns(held))
        )

    def describe(self, value: Value, direction: Direction) -> Schema | None:
        """Fastify up to version 4 takes an object's properties for the object."""
        if type(value) is not Obj or value.cls or self.owns(value):
            return super().describe(value, direction)
        held = [one.value for one in entries_of(self.vm, value)]
        if not held or not all(map(self.owns, held)):
            return None
        step = self.step_for(value, direction)
        return self.object(value, step).requiring(False, None, step.evidence).schema

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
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
            target = document
            for key in path:
                target = self.vm.member(target, key) if isinstance(target, Obj | Library) else None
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
        types = [one for one in dict.fromkeys(texts_of(read("type"))) if one in _TYPES]
        kinds = [one for one in types if one != "null"] or types
        spread = next(filter(_is_built, value.spreads), None) if isinstance(value, Obj) else None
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
        declared = self.vm.member(value, "properties")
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
            elif not rule.fields:
                rule = rule._replace(core=rules.either(parts).core or rule.core)
        return rule

    def _identified(self, identity: str) -> Value | None:
        def search() -> Value:
            return next(
                (one for one in self._candidates(identity) if self._id_of(one) == identity), unknown()
            )

        found = self.session.once((self.name, identity), search)
        return None if isinstance(found, Unknown) else found

    def _candidates(self, identity: str) -> Iterator[Value]:
        quoted = re.escape(identity).encode(errors="replace")
        for path in self.session.memory.matching(re.compile(rb"""id\W{1,8}%b#?["'`]""" % quoted)):
            yield from self._within([one for _, one in bindings_of(self.session, path)])
        yield from self._within(list(first_arguments(self.session, "addSchema")))

    def _within(self, values: list[Value]) -> Iterator[Value]:
        for _ in range(_MODULE_DEPTH + 1):
            yield from values
            lists = [one for value in values if isinstance(value, Seq) for one in value.items]
            holders = [one for one in values if type(one) is Obj and not self.owns(one)]
            values = lists + [one.value for holder in holders for one in entries_of(self.vm, holder)]

    def _id_of(self, value: Value) -> str | None:
        """It is an entry, an option of TypeBox or a call of a fluent schema."""
        while given := arguments_of(value):
            subject, name = receiver_of(_maker(value))
            options = [option_of(self.vm, one, "$id") for one in given.positional[-1:]]
            if found := text_of(given.get(0) if name == "id" else next(iter(options), None)):
                return found.removesuffix("#")
            value = subject or unknown()
        found = text_of(option_of(self.vm, value, "$id"))
        return found and found.removesuffix("#")


def with_defaults(rule: Rule, step: Step) -> Rule:
    """Fastify has Ajv fill in defaults before it looks for the required fields."""
    filled = [one.name for one in rule.fields.values() if one.is_required and "default" in one.schema]
    return rule.requiring(False, filled, step.evidence) if filled and step.direction == "input" else rule


def _is_built(value: Value) -> bool:
    """What TypeBox makes is plain JSON Schema, so it can be spread into another."""
    return isinstance(value, Library) and "typebox" in value.path and "(" in value.path


def _maker(value: Value) -> Value:
    return value.origin.source if isinstance(value, Library) and value.origin else value
