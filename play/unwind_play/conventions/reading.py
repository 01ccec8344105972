"""Restate a step that reads, and the filter of any query."""

from collections.abc import Iterator, Sequence
from http import HTTPStatus

from unwind_model.flows import Step
from unwind_model.step_syntax import Call, Member, Node, Operator, Word
from unwind_play import programs
from unwind_play.conventions.columns import as_type, column_in, deletion_mark, for_column
from unwind_play.conventions.evaluating import Evaluator
from unwind_play.conventions.refusal import NoConventionError, quoted
from unwind_play.conventions.syntax import parse
from unwind_play.conventions.values import Ambient, Context, Row, Rows, Scalar, State
from unwind_play.design.names import SpecText
from unwind_play.design.nodes import Column, Table

# These hide no rows by themselves. Another ORM may hide those that are marked as deleted.
_LITERAL_ORMS = ("sqlalchemy", "drizzle", "prisma")

Done = tuple[list[programs.Statement], State]


def read(values: Evaluator, step: Step) -> Done:
    context, state, query = values.context, values.state, step.query or {}
    table, gives = table_of(context, step), query.get("gives")
    where = matches(values, step, table, may_skip=gives in ("many", "count"))
    if gives is None and _is_unique(table, where):
        gives = "one"
    elif gives is None and context.source is None:
        gives = "many"
    if gives == "count" and query.keys() == {"gives"}:
        local = context.local("count")
        return [programs.Count(local, table, where)], state.naming(step.result, Scalar(local, "integer"))
    columns = _chosen(table, query.get("columns"))
    if gives == "many":
        rows, row = context.local(_plural(table)), Row(context.local("row"), table, columns)
        limit, offset = (_bound(values, query.get(word)) for word in ("limit", "offset"))
        found = programs.FindAll(rows, table, where, limit, offset, _order(table, query.get("order")))
        return [found], state.naming(step.result, Rows(rows, row, row))
    if (
        gives in ("one", "required")
        and "offset" not in query
        and ("order" not in query or _is_unique(table, where))
    ):
        row = Row(context.local(singular(table)), table, columns, may_be_null=True)
        state = state.naming(step.result, row)
        if gives == "required":
            return [programs.Find(row.local, table, where), unless_found(row)], state.knowing(row.local)
        return [programs.Find(row.local, table, where)], state
    if gives is None:
        raise NoConventionError(
            f"the Spec does not say how its read of {quoted(step.name)} is sorted and paged"
        )
    raise NoConventionError(f"its read of {quoted(step.name)} does more than choose rows")


def table_of(context: Context, step: Step) -> Table:
    for table in context.design.tables:
        if step.target == table.id or (not step.target and step.name in (table.entity.name, table.stored)):
            return table
    raise NoConventionError(f"it {step.kind}s {quoted(step.name)}, which is no entity that is being built")


def matches(
    values: Evaluator, step: Step, table: Table, *, may_skip: bool = False
) -> tuple[programs.Match, ...]:
    """With `may_skip`, a filter by an input that was not sent lets every row through."""
    found = []
    for test in _conjuncts(parse(step.expression)) if step.expression else ():
        if isinstance(test, Word) and step.kind == "write":
            found += key_of(values, test, table)
            continue
        left, right = test.operands if isinstance(test, Operator) and test.sign == "==" else (None, None)
        column = left and column_in(table, left)
        if not (column and right) or column.is_list or column.type == "json":
            raise NoConventionError(
                f"its filter {quoted(step.expression)} is more than columns that equal values"
            )
        value = values.scalar(right)
        is_optional = value.may_be_null and not isinstance(value.code, programs.Constant)
        if is_optional and not (may_skip and values.context.has_undefined and _is_omissible(value)):
            raise NoConventionError(f"it filters {quoted(column.field)} by a value that may be null")
        found.append(programs.Match(column, for_column(value, column), is_optional))
    mark, orm = deletion_mark(table), next((one.extractor for one in table.entity.provenance), None)
    is_hidden = mark and values.context.source and orm not in _LITERAL_ORMS and step.action != "update"
    if mark and is_hidden and all(one.column != mark for one in found):
        raise NoConventionError(
            f"its ORM may treat rows with {quoted(mark.field)} as deleted, which no step shows"
        )
    return tuple(found)


def key_of(values: Evaluator, node: Node, table: Table) -> list[programs.Match]:
    """Choose the very row that a name stands for."""
    row = values.value(node)
    if row != Ambient("caller") and not (isinstance(row, Row) and row.table.id == table.id):
        raise NoConventionError(f"the Spec does not say which row of {quoted(table.entity.name)} it writes")
    keys = ((one, values.as_scalar(values.member(row, one.field))) for one in table.key)
    return [programs.Match(column, for_column(value, column)) for column, value in keys]


def not_found(table: Table) -> programs.Fail:
    return programs.Fail(HTTPStatus.NOT_FOUND.value, SpecText(f"No such {singular(table)}"))


def unless_found(row: Row) -> programs.If:
    return programs.If(programs.IsNull(row.local), (not_found(row.table),))


def singular(table: Table) -> str:
    words = " ".join(table.name.words)
    if words.endswith("ies"):
        return f"{words[:-3]}y"
    return words if words.endswith(("ss", "us", "is", "ses", "xes", "hes")) else words.removesuffix("s")


def _plural(table: Table) -> str:
    return f"{singular(table)} rows"


def _conjuncts(node: Node) -> Iterator[Node]:
    if isinstance(node, Operator) and node.sign == "and":
        for one in node.operands:
            yield from _conjuncts(one)
    else:
        yield node


def _is_omissible(value: Scalar) -> bool:
    return isinstance(value.code, programs.Input) and not value.code.property.shape.is_nullable


def _is_unique(table: Table, where: Sequence[programs.Match]) -> bool:
    pinned = [one.column.field for one in where if one.value != programs.Constant(None)]
    keys = [table.key, *table.uniques, *((one,) for one in table.columns if one.is_unique)]
    return any(all(one.field in pinned for one in key) for key in keys)


def _bound(values: Evaluator, text: str | None) -> programs.Expression | None:
    if text is None:
        return None
    value = values.scalar(parse(text))
    if value.may_be_null:
        raise NoConventionError(f"it pages by {quoted(text)}, which has no default")
    return as_type(value, "integer")


def _chosen(table: Table, text: str | None) -> tuple[Column, ...]:
    return tuple(_listed_column(table, one, text) for one in _listed(text)) if text else table.columns


def _order(table: Table, text: str | None) -> tuple[programs.Order, ...]:
    terms = []
    for node in _listed(text) if text else ():
        match node:
            case Call(Word("asc" | "desc" as way), (inner,)) | Call(Member(inner, "asc" | "desc" as way), ()):
                terms.append(programs.Order(_listed_column(table, inner, text), way == "desc"))
            case _:
                terms.append(programs.Order(_listed_column(table, node, text)))
    return tuple(terms)


def _listed(text: str) -> tuple[Node, ...]:
    node = parse(text)
    return node.operands if isinstance(node, Operator) and node.sign == "[]" else (node,)


def _listed_column(table: Table, node: Node, text: str | None) -> Column:
    if column := column_in(table, node):
        return column
    raise NoConventionError(
        f"{quoted(text)} is more than a list of the columns of {quoted(table.entity.name)}"
    )
