"""Valibot, whose functions wrap schemas, and whose checks follow a schema in a `pipe`."""

import re
from functools import partial

from unwind_analysis.detail.chains import chain_of, default_of, receiver_of, texts_of
from unwind_analysis.detail.symbols import unknown
from unwind_analysis.evaluate import calls
from unwind_analysis.evaluate.values import Arguments, Library, Obj, Unknown, Value
from unwind_analysis.shapes import schemas
from unwind_analysis.validators.javascript import rules
from unwind_analysis.validators.javascript.reading import Step, Validator, failure
from unwind_analysis.validators.javascript.rules import UNKNOWN, Rule
from unwind_analysis.validators.javascript.zod_checks import SCALARS, checked

# The actions that Zod has under another name.
_AS_IN_ZOD = {
    "minValue": "min",
    "maxValue": "max",
    "gtValue": "gt",
    "ltValue": "lt",
    "integer": "int",
    "nonEmpty": "nonempty",
    "isoDate": "date",
    "isoTimestamp": "datetime",
}
_EXTRA_FIELDS = {"object": None, "strictObject": False, "looseObject": True, "objectWithRest": True}
_CONVERTS = re.compile(r"(raw)?transform|to(Number|Date|Boolean|Bigint|String)|parseJson", re.IGNORECASE)


class Valibot(Validator):
    name = "valibot"
    title = "Valibot"
    covers = "Its schemas, the common actions of a `pipe`, `parse` and `safeParse`"
    omits = "What `check` and `transform` compute"
    packages = ("valibot",)
    builders = re.compile(r"valibot\.")
    strips = True

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        name, given = receiver_of(callee)[1].removesuffix("Async"), (arguments.at(0), arguments.at(1))
        if name == "parse":
            return self.checked(*given, failure("valibot.ValiError"))
        if name == "safeParse":
            return Obj(slots={"success": unknown(), "output": self.checked(*given)}, is_open=True)
        return calls.call_foreign(self.vm, callee, arguments)

    def member(self, value: Library | Unknown) -> Value | None:
        is_fields = isinstance(value, Library) and value.path.endswith(").entries")
        return self.fields_of(value) if isinstance(value, Library) and is_fields else None

    def change(self, rule: Rule, step: Step) -> Rule | None:
        is_field = step.subject and receiver_of(step.subject)[1] == "entries"
        return rule.field(step.name) if is_field else rule if step.name == "entries" else None

    def create(self, step: Step) -> Rule | None:
        name, first, second = step.name.removesuffix("Async"), step.given.get(0), step.given.get(1)
        inner = partial(self.rule, first, step.direction)
        if name in _EXTRA_FIELDS:
            return self.object(first, step).having(additionalProperties=_EXTRA_FIELDS[name])
        match name:
            case "pipe":
                return self._piped(inner(), step)
            case "optional" | "exactOptional" | "nullish" | "fallback":
                rule = inner().allowing(None) if name == "nullish" else inner()
                is_optional = second is None or step.direction == "input"
                return rule.optional(is_optional).noting(default_of(self.vm, second))
            case "nullable":
                return inner().allowing(None)
            case "literal" | "picklist" | "enum" | "enum_":
                return Rule(schemas.enum_of(values) if (values := rules.scalars_of(self.vm, first)) else {})
            case "array":
                return Rule(schemas.array_of(inner().schema))
            case "tuple":
                return rules.tuple_of(self.rules(first, step.direction))
            case "record":
                return Rule(schemas.map_of(self.rule(second, step.direction).schema))
            case "union" | "variant":
                return rules.either(self.rules(first if name == "union" else second, step.direction))
            case "intersect":
                return rules.both(self.rules(first, step.direction), step.evidence)
            case "partial" | "required":
                return inner().requiring(name == "required", texts_of(second) or None, step.evidence)
            case "pick" | "omit" if keys := texts_of(second):
                return inner().keeping(lambda key: (key in keys) == (name == "pick"), step.evidence)
        return SCALARS.get(name, UNKNOWN)

    def _piped(self, rule: Rule, step: Step) -> Rule:
        for action in step.given.positional[1:]:
            for name, given, _ in chain_of(action).links[-1:]:
                if _CONVERTS.match(name):
                    return rule if step.direction == "input" else Rule({}, rule.is_optional)
                check = step._replace(name=_AS_IN_ZOD.get(name, name), given=given or Arguments())
                rule = checked(rule, check) or rule
        return rule
