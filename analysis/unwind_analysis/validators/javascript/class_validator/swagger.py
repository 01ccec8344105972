"""The `schema` of a Swagger decorator, whose references are to classes."""

from unwind_analysis import ir
from unwind_analysis.detail.chains import arguments_of, option_of
from unwind_analysis.evaluate.values import Value
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.validators.javascript.json_schema import JsonSchema
from unwind_analysis.validators.javascript.reading import Step
from unwind_analysis.validators.javascript.rules import Rule


class WrittenSchema(JsonSchema):
    """Nothing enforces it, so it counts as a type."""

    def evidence(self, at: ir.Site | None) -> Evidence:
        return Evidence("type", "nestjs-swagger", super().evidence(at).at)

    def _read(self, value: Value, step: Step, root: Value) -> Rule:
        reference = option_of(self.vm, value, "$ref")
        if reference and (given := arguments_of(reference)):
            return Rule(self.session.describe(given.at(0), step.direction) or {})
        return super()._read(value, step, root)
