"""Joi, in which everything is optional until it is required."""

import re
from functools import partial

from unwind_analysis import ir
from unwind_analysis.detail.chains import (
    chain_of,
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
    Bound,
    Closure,
    Library,
    Obj,
    Pattern,
    Seq,
    Unknown,
    Value,
    text_of,
)
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.schemas import Property
from unwind_analysis.validators.javascript import rules
from unwind_analysis.validators.javascript.reading import Known, Step, Validator, failure
from unwind_analysis.validators.javascript.rules import UNKNOWN, Rule

_TYPES = {
    **{name: {"type": name} for name in ("string", "number", "boolean", "array")},
    **{name: {} for name in ("any", "func", "function", "link", "lazy", "symbol")},
    "bool": schemas.BOOLEAN,
    "date": schemas.DATE_TIME,
    "binary": schemas.BINARY,
    "objectId": {"type": "string", "pattern": "^[0-9a-fA-F]{24}$"},
}
_FORMATS = {
    **{name: name for name in ("email", "uri", "uuid", "hostname", "ip", "base64", "hex")},
    "guid": "uuid",
    "isoDuration": "duration",
}
_PATTERNS = {"alphanum": "^[a-zA-Z0-9]+$", "token": r"^\w+$"}
_COMPARISONS = {"greater": "exclusiveMinimum", "less": "exclusiveMaximum", "multiple": "multipleOf"}
# The methods that the library also has as functions, which start from `any()`.
_SHORTCUTS = (
    "valid",
    "equal",
    "allow",
    "required",
    "exist",
    "optional",
    "forbidden",
    "when",
    "custom",
    "strip",
)
_ERROR = "joi.ValidationError"


class Joi(Validator):
    name = "joi"
    title = "Joi"
    covers = "Its types and rules, `validate` and `attempt`"
    omits = "What `when`, `custom` and `link` say, dependencies between keys, and that a string is not empty"
    packages = ("joi", "@hapi/joi", "celebrate", "express-validation")
    builders = re.compile(r"((@hapi/)?joi|(celebrate|express-validation)\.Joi|joi-objectid\(\))[.(]")

    def owns(self, value: Value) -> bool:
        return super().owns(value) and not (isinstance(value, Library) and value.path.endswith(".extend()"))

    def rule(self, value: Value | None, direction: Direction) -> Rule:
        """Where a schema is expected, plain data stands for one."""
        if type(value) is Obj and value.cls is None:
            return self.object(value, self.step_for(value, direction)).optional()
        if isinstance(value, Seq):
            return rules.either(self.rules(value, direction)).optional()
        if isinstance(value, Pattern):
            return Rule(schemas.STRING, True).matching(rules.pattern_of(value))
        values = rules.scalars_of(self.vm, value)
        return Rule(schemas.enum_of(values), True) if values else super().rule(value, direction)

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        subject, name = receiver_of(callee)
        if not self.owns(callee) or not isinstance(subject, Library):
            return None
        if name not in ("validate", "validateAsync", "attempt", "assert"):
            return calls.call_foreign(self.vm, callee, arguments)
        schema = subject if self.owns(subject) and "(" in subject.path else arguments.at(1)
        if name != "validate":
            return self.checked(schema, arguments.at(0), failure(_ERROR))
        is_lacking = isinstance(arguments.at(0), Missing) and not self.rule(schema, "input").is_optional
        value, error = self.checked(schema, arguments.at(0)), failure(_ERROR) if is_lacking else unknown()
        if isinstance(callback := arguments.at(max(len(arguments.positional) - 1, 0)), Closure | Bound):
            return self.vm.call(callback, error, value)
        return Obj(slots={"value": value, "error": error})

    def create(self, step: Step) -> Rule | None:
        if step.name in _TYPES:
            return Rule(_TYPES[step.name], is_optional=True)
        match step.name:
            case "object":
                return self.change(Rule({"type": "object"}, True), step._replace(name="keys"))
            case "alternatives" | "alt":
                return self.change(UNKNOWN, step._replace(name="try"))
            case "compile":
                return self.rule(step.given.get(0), step.direction)
        return self.change(UNKNOWN, step) if step.name in _SHORTCUTS else None

    def change(self, rule: Rule, step: Step) -> Rule | None:
        name, first = step.name, step.given.get(0)
        listed = [one for given in step.given.positional for one in _flat(given)]
        values = rules.scalars_of(self.vm, Seq(listed))
        match name:
            case "required" | "exist" | "optional":
                return rule.optional(name == "optional")
            case "presence":
                return rule.optional(text_of(first) != "required")
            case "forbidden":
                return Rule(rules.NOTHING, is_optional=True)
            case "allow" | "empty" if values:
                is_listed = "enum" in rule.plain
                return rule.allowing(*values) if not is_listed or None in values else _valid(rule, values)
            case "valid" | "equal" | "only" if values:
                return _valid(rule, values)
            case "default":
                is_filled = step.direction == "output"
                return rule.optional(rule.is_optional and not is_filled).noting(default_of(self.vm, first))
            case "description" if words := text_of(first):
                return rule.noting({"description": words})
            case "try":
                options = [self.rule(one, step.direction) for one in listed]
                return rule._replace(core=rules.either(options).core) if options else rule
            case "items":
                items = rules.either([self.rule(one, step.direction) for one in listed]).schema
                return rule.having(items=items or None)
            case "single":
                item = schemas.items_of(rule.core) or {}
                return rule._replace(core=schemas.union_of([rule.core, item]) if item else {})
            case "when" | "conditional":
                # A condition may waive what the schema itself demands.
                return rule.optional()
            case "concat":
                other = self.rule(first, step.direction)
                whole = rule.extended(other, step.evidence) if other.fields else rule.having(**other.plain)
                return whole.optional(rule.is_optional and other.is_optional)
        return (self._of_object if rule.kind == "object" else _narrowed)(rule, step)

    def _of_object(self, rule: Rule, step: Step) -> Rule:
        first, other = step.given.get(0), partial(self.rule, direction=step.direction)
        match step.name:
            case "keys" | "append" if first:
                more = other(first) if self.owns(first) else self.object(first, step)
                return rule.extended(more, step.evidence)
            case "unknown":
                return rule.having(additionalProperties=flag_of(first) is not False)
            case "pattern":
                return rule.having(additionalProperties=other(step.given.get(1)).schema or True)
            case "extract":
                return rule.field(text_of(first) or "")
            case "fork":
                fields = rule.fields
                for name in (one for one in texts_of(first) if one in fields):
                    new = other(self.vm.call(step.given.at(1), Known("joi.any()", rule.field(name))))
                    schema = schemas.marked(new.schema, fields[name].schema[schemas.EVIDENCE])
                    fields[name] = Property(name, schema, not new.is_optional)
                return rule.with_fields(fields.values(), step.evidence)
            case "requiredKeys" | "optionalKeys":
                return rule.requiring(
                    step.name[0] == "r", texts_of(Seq(step.given.positional)), step.evidence
                )
            case "options" | "prefs" | "preferences":
                is_required = text_of(option_of(self.vm, first, "presence")) == "required"
                return self._all_required(rule, step) if is_required else rule
        return _narrowed(rule, step)

    def _all_required(self, rule: Rule, step: Step) -> Rule:
        """The keys that say `optional()` themselves stay so."""
        chain = chain_of(step.subject or unknown())
        keys = (chain.call("keys", "object") or Arguments()).at(0)
        names = [one.name for one in entries_of(self.vm, keys) if "optional" not in chain_of(one.value).names]
        return rule.requiring(True, names, step.evidence)


def _flat(value: Value) -> list[Value]:
    return value.items if isinstance(value, Seq) else [value]


def _valid(rule: Rule, values: list[ir.Scalar]) -> Rule:
    known = [*rule.plain.get("enum", ()), *(one for one in values if one is not None)]
    listed = rule._replace(core=schemas.enum_of(known) if known else schemas.NULL)
    return listed.allowing(None) if known and None in values else listed


def _narrowed(rule: Rule, step: Step) -> Rule:
    name, limit = step.name, rules.limit_of(step.given.get(0))
    if name in _FORMATS and rule.kind == "string":
        return rule.having(format=_FORMATS[name])
    if name in _COMPARISONS:
        return rule.comparing(_COMPARISONS[name], limit)
    match name:
        case "min" | "max" | "length":
            return rule.bounded(limit if name != "max" else None, limit if name != "min" else None)
        case "positive" | "negative":
            return rule.comparing("exclusiveMinimum" if name == "positive" else "exclusiveMaximum", 0)
        case "integer" | "port" if rule.is_number:
            return rule.having(type="integer").bounded(*((0, 65535) if name == "port" else ()))
        case "pattern" | "regex" if not isinstance(step.given.get(1), Obj):
            return rule.matching(rules.pattern_of(step.given.get(0)))
        case "timestamp":
            return rule._replace(core=schemas.NUMBER)
        case "unique" if not step.given.positional:
            return rule.having(uniqueItems=True)
    return rule.matching(_PATTERNS.get(name))
