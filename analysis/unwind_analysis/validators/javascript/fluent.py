"""fluent-json-schema, whose methods are JSON Schema's keywords."""

import re

from unwind_analysis.detail.chains import texts_of
from unwind_analysis.evaluate.values import TRUE, Obj, Seq, text_of
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.schemas import Property
from unwind_analysis.validators.javascript import rules
from unwind_analysis.validators.javascript.json_schema import TYPES, JsonSchema, with_alternatives
from unwind_analysis.validators.javascript.reading import Step, Validator
from unwind_analysis.validators.javascript.rules import UNKNOWN, Rule


class Fluent(Validator):
    name = "fluent-json-schema"
    title = "fluent-json-schema"
    covers = "Its types and keywords, `extend`, `only` and `without`"
    omits = "`ifThen`, `patternProperties`, and a `ref` that does not name its document"
    builders = re.compile(r"fluent(-json)?-schema\.")

    def create(self, step: Step) -> Rule | None:
        return Rule({"type": step.name}, True) if step.name in TYPES else self.change(UNKNOWN, step)

    def change(self, rule: Rule, step: Step) -> Rule | None:
        first, json = step.given.get(0), self.session.model(JsonSchema)
        match step.name:
            case "prop" if (name := text_of(first)) is not None:
                own = self.rule(step.given.get(1), step.direction)
                field = Property(name, schemas.marked(own.schema, step.evidence), not own.is_optional)
                return rule.with_fields([*rule.fields.values(), field], step.evidence)
            case "required" if first or rule.fields:
                # Without names, it is about the property before it.
                return rule.requiring(True, texts_of(first) or list(rule.fields)[-1:], step.evidence)
            case "required":
                return rule.optional(False)
            case "items" if not isinstance(first, Seq):
                return rule.having(items=self.rule(first, step.direction).schema or None)
            case "ref":
                return json.referred(text_of(first) or "", step).optional(rule.is_optional)
            case "anyOf" | "oneOf":
                return with_alternatives(rule, self.rules(first, step.direction), step)
            case "allOf":
                parts = [Rule(rule.core)] * bool(rule.fields) + self.rules(first, step.direction)
                return rule._replace(core=rules.both(parts, step.evidence).core)
            case "extend":
                return self.rule(first, step.direction).extended(rule, step.evidence)
            case "only" | "without":
                return rule.keeping(
                    lambda key: (key in texts_of(first)) == (step.name == "only"), step.evidence
                )
            case "raw":
                return json.with_options(rule, first, step)
        return json.with_options(rule, Obj(slots={step.name: first or TRUE}), step)
