"""The schemas that drizzle-zod and drizzle-typebox make of a table."""

from unwind_analysis.detail.chains import option_of
from unwind_analysis.evaluate.values import Closure
from unwind_analysis.orms.javascript.drizzle.tables import table_of
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.schemas import Property
from unwind_analysis.validators.javascript.reading import Known, Step, Validator
from unwind_analysis.validators.javascript.rules import UNKNOWN, Rule

MAKERS = ("createSelectSchema", "createInsertSchema", "createUpdateSchema")


def table_rule(reader: Validator, step: Step) -> Rule:
    """A function refines a column's schema, and a schema replaces it, whether it is optional included."""
    table = table_of(reader.session, step.given.get(0))
    if table is None:
        return UNKNOWN
    is_select, fields = step.name == MAKERS[0], []
    for name, field in table.fields.items():
        if field.is_computed and not is_select:
            continue
        column, refinement = field.column, option_of(reader.vm, step.given.get(1), name)
        rule = Rule(schemas.without_null(field.schema))
        rule = rule if column.is_list else rule.bounded(high=column.max_length)
        if isinstance(refinement, Closure):
            rule = reader.rule(
                reader.vm.call(refinement, Known(f"{reader.name}.column()", rule)), step.direction
            )
        is_optional = step.name == MAKERS[2] or (not is_select and (column.is_nullable or field.has_default))
        rule = (rule.allowing(None) if column.is_nullable else rule).optional(is_optional or rule.is_optional)
        if refinement and not isinstance(refinement, Closure):
            rule = reader.rule(refinement, step.direction)
        schema = schemas.marked(rule.schema, step.evidence._replace(at=column.at))
        fields.append(Property(name, schema, not rule.is_optional))
    return Rule(schemas.object_of(fields, step.evidence))
