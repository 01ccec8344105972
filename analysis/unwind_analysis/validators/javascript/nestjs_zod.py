"""Classes that stand for a Zod schema, so that Nest can see it as a parameter's type."""

from unwind_analysis.detail.chains import arguments_of
from unwind_analysis.detail.model import Direction, Model
from unwind_analysis.evaluate import classes
from unwind_analysis.evaluate.values import Class, Library, Value
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.schemas import Schema

PACKAGES = ("nestjs-zod", "@anatine/zod-nestjs")


class NestjsZod(Model):
    name = "nestjs-zod"
    title = "nestjs-zod"
    covers = "`createZodDto` and `ZodValidationPipe`, also those of `@anatine/zod-nestjs`"
    omits = "`ZodGuard`"

    def describe(self, value: Value, direction: Direction) -> Schema | None:
        held = self.validator_of(value)
        schema = self.session.describe(held, direction) if held else None
        evidence = schemas.evidence_of(schema) if schema else None
        # It is the pipe that enforces it.
        return schemas.marked(schema, evidence._replace(kind="type")) if schema and evidence else schema

    def validator_of(self, value: Value) -> Value | None:
        base = classes.foreign_base(self.vm, value) if isinstance(value, Class) else value
        is_made = isinstance(base, Library) and base.path.startswith(PACKAGES)
        given = arguments_of(base) if base and is_made else None
        return given.get(0) if given else None
