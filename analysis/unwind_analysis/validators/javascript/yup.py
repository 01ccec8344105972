"""Yup, whose required values cannot be null either."""

import re

from unwind_analysis.detail.chains import default_of, flag_of, receiver_of, texts_of
from unwind_analysis.detail.symbols import unknown
from unwind_analysis.evaluate import calls
from unwind_analysis.evaluate.values import Arguments, Library, Unknown, Value, text_of
from unwind_analysis.shapes import schemas
from unwind_analysis.validators.javascript import rules
from unwind_analysis.validators.javascript.reading import Step, Validator, failure
from unwind_analysis.validators.javascript.rules import UNKNOWN, Rule

_TYPES = {
    **{name: {"type": name} for name in ("string", "number", "boolean")},
    "bool": schemas.BOOLEAN,
    "date": schemas.DATE_TIME,
    "mixed": {},
    "lazy": {},
}
_FORMATS = {"email": "email", "url": "uri", "uuid": "uuid", "datetime": "date-time"}
_COMPARISONS = {
    **dict.fromkeys(("moreThan", "positive"), "exclusiveMinimum"),
    **dict.fromkeys(("lessThan", "negative"), "exclusiveMaximum"),
}


class Yup(Validator):
    name = "yup"
    title = "Yup"
    covers = "Its types and tests, `validate` and `isValid`"
    omits = "What `when`, `lazy`, `test` and `transform` compute"
    packages = ("yup",)
    builders = re.compile(r"yup\.")

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        subject, name = receiver_of(callee)
        if subject and name in ("validate", "validateSync"):
            return self.checked(subject, arguments.at(0), failure("yup.ValidationError"))
        if subject and name in ("isValid", "isValidSync"):
            self.checked(subject, arguments.at(0))
            return unknown()
        return calls.call_foreign(self.vm, callee, arguments)

    def member(self, value: Library | Unknown) -> Value | None:
        return (
            self.fields_of(value) if isinstance(value, Library) and value.path.endswith(".fields") else None
        )

    def create(self, step: Step) -> Rule | None:
        if step.name in ("object", "array"):
            method = "shape" if step.name == "object" else "of"
            return self.change(Rule({"type": step.name}, True), step._replace(name=method))
        if step.name == "tuple":
            return rules.tuple_of(self.rules(step.given.get(0), step.direction)).optional()
        return Rule(_TYPES[step.name], is_optional=True) if step.name in _TYPES else None

    def change(self, rule: Rule, step: Step) -> Rule | None:
        name, first = step.name, step.given.get(0)
        limit = 0 if name in ("positive", "negative") else rules.limit_of(first)
        if step.subject and receiver_of(step.subject)[1] == "fields":
            return rule.field(name)
        if name in _FORMATS and rule.kind == "string":
            return rule.having(format=_FORMATS[name])
        if name in _COMPARISONS:
            return rule.comparing(_COMPARISONS[name], limit)
        match name:
            case "required" | "nonNullable" | "defined":
                rule = rule if name == "defined" else rule._replace(extras=())
                return rule if name == "nonNullable" or "default" in rule.notes else rule.optional(False)
            case "optional" | "when":
                return rule.optional()
            case "nullable" | "notRequired":
                rule = rule.allowing(None) if flag_of(first) is not False else rule
                return rule.optional(rule.is_optional or name == "notRequired")
            case "default":
                return rule.optional(step.direction == "input").noting(default_of(self.vm, first))
            case "oneOf" if known := [
                one for one in rules.scalars_of(self.vm, first) or () if one is not None
            ]:
                return rule._replace(core=schemas.enum_of(known))
            case "min" | "max" | "length":
                return rule.bounded(limit if name != "max" else None, limit if name != "min" else None)
            case "integer" if rule.is_number:
                return rule.having(type="integer")
            case "matches" if text_of(first) is None:
                return rule.matching(rules.pattern_of(first))
            case "of":
                return rule.having(
                    items=(self.rule(first, step.direction) if first else UNKNOWN).schema or None
                )
            case "shape" | "concat" if first and rule.kind == "object":
                more = self.object(first, step) if name == "shape" else self.rule(first, step.direction)
                return rule.extended(more, step.evidence)
            case "pick" | "omit":
                return rule.keeping(lambda key: (key in texts_of(first)) == (name == "pick"), step.evidence)
            case "partial" | "deepPartial":
                return rule.requiring(False, None, step.evidence)
        return rule
