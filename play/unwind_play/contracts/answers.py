"""Work out an operation's outputs, and answer with them."""

from unwind_analysis.contracts.expressions import OUTPUT, RESULT, TRUE, Expression
from unwind_analysis.contracts.kinds import INT, Type
from unwind_play import programs as p
from unwind_play.contracts.ages import aged
from unwind_play.contracts.bindings import properties_of
from unwind_play.contracts.changes import Changes
from unwind_play.contracts.definedness import defined
from unwind_play.contracts.drafts import Draft
from unwind_play.contracts.refusals import MISSING
from unwind_play.contracts.values import Values
from unwind_play.conventions.refusal import NoConventionError, quoted
from unwind_play.design.names import SpecText
from unwind_play.design.nodes import Property, Shape

_FIRST_REDIRECT = 300


def work_out_results(values: Values, changes: Changes) -> None:
    draft, operation = values.draft, values.draft.operation
    for name in operation.outputs.keys() - operation.results.keys():
        raise NoConventionError(f"its `ensures` do not say what the output {quoted(name)} is")
    used = {name for one in operation.expressions for name in one.variables()}
    for name, result in operation.results.items():
        result, kind = aged(result, operation), operation.outputs[name].type
        changes.require(defined(result), f"The {name} cannot be worked out")
        if not _is_rows(draft, name) or OUTPUT + name in used:
            code = values.value(result, draft.scope, kind.kind == "number", is_needed=not kind.is_optional)
            if kind.kind == "int" and not kind.is_optional and (result.uses("+") or result.uses("-")):
                code = p.Apply("whole", (code,))
            draft.variables[OUTPUT + name] = code if isinstance(code, p.Constant) else draft.named(name, code)


def answer(values: Values) -> p.Respond:
    draft, binding = values.draft, values.draft.binding
    route = binding.route
    body = route.responses[route.status]
    if route.status >= _FIRST_REDIRECT or (body and body.encoding != "json"):
        raise NoConventionError("it answers with a redirect, or with something other than JSON")
    for name in draft.operation.outputs.keys() - binding.outputs.keys():
        raise NoConventionError(f"its response has no place for the output {quoted(name)}")
    if body is None:
        return p.Respond(route.status)
    if binding.outputs.get(RESULT) == ():
        return p.Respond(route.status, _rows(values, body.shape))
    if body.shape.model is None and body.shape.kind != "any":
        raise NoConventionError("its response is no object with named properties")
    fields = [
        (one.key, code) for one in properties_of(body.shape, draft.design) if (code := _shown(values, one))
    ]
    return p.Respond(route.status, p.Record(tuple(fields), body.shape.model))


def _is_rows(draft: Draft, output: str) -> bool:
    return draft.operation.action == "list" and output == RESULT


def _shown(values: Values, shown: Property) -> p.Expression | None:
    draft, binding, operation = values.draft, values.draft.binding, values.draft.operation
    if name := next((name for name, place in binding.outputs.items() if place == (shown.key,)), None):
        if _is_rows(draft, name):
            return _rows(values, shown.shape)
        return _wire(draft.variables[OUTPUT + name], operation.outputs[name].type, draft)
    if operation.batch and binding.count == (shown.key,):
        return values.needed(Expression("len", INT, (aged(operation.batch),)), draft.scope)
    return _field(draft, _own_row(values) if operation.has_row else None, shown)


def _own_row(values: Values) -> p.Local:
    draft = values.draft
    assert draft.operation.entity
    row = draft.operation.entity.row
    held = values.rows.fetched(row, draft.scope, is_old=draft.operation.deletes or not draft.log)
    assert held
    if not held.is_sure:
        gone = p.Fail(MISSING, SpecText(f"There is no such {draft.operation.entity.name}"))
        draft.statements.append(p.If(p.IsNull(held.local), (gone,)))
        draft.snapshots[row].append(held._replace(is_sure=True))
    return held.local


def _rows(values: Values, shape: Shape) -> p.Expression:
    draft, name = values.draft, "self"
    source = aged(draft.operation.results[RESULT], draft.operation)
    if (search := values.folds.search(name, source, TRUE, draft.scope)) is None:
        assert draft.operation.entity
        among = Expression("in", TRUE.type, (draft.operation.entity.row, source))
        search = values.folds.search(
            name, aged(draft.operation.entity.rows, draft.operation), among, draft.scope
        )
    walk = values.folds.walk(name, source, TRUE, draft.scope, search)
    kept = (
        p.Fold("list", walk.item, walk.source, walk.item, walk.condition) if walk.condition else walk.source
    )
    rows = kept if isinstance(kept, p.Local) else draft.named("rows", kept)
    shown = [(one.key, _field(draft, walk.item, one)) for one in properties_of(shape.of[0], draft.design)]
    return p.Each(
        rows, walk.item, p.Record(tuple((key, one) for key, one in shown if one), shape.of[0].model)
    )


def _field(draft: Draft, row: p.Local | None, shown: Property) -> p.Expression | None:
    name = next((name for name, key in draft.binding.fields.items() if key == shown.key), None)
    if row is None or name is None or draft.operation.entity is None:
        if shown.is_required:
            raise NoConventionError(f"its response has {quoted(shown.key)}, which is no field and no output")
        return None
    column = draft.column(draft.operation.entity.name, name)
    cell = p.Cell(row, column)
    if column.is_list and column.type == "decimal":
        item = draft.member
        numbers = p.Fold("list", item, p.Apply("present", (cell,)), p.Convert(item, "float"))
        return p.Choose(p.IsNull(cell), p.Constant(None), numbers)
    if column.is_list:
        return p.Apply("json", (cell,)) if column.type == "datetime" else cell
    return p.Convert(cell, column.type, is_to_wire=True, may_be_null=column.is_nullable)


def _wire(code: p.Expression, kind: Type, draft: Draft) -> p.Expression:
    if code == p.Constant(None) or kind.kind not in ("set", "number", "time"):
        return code
    if kind.is_optional:
        inner = _wire(p.Apply("given", (code,)), kind.required, draft)
        return p.Choose(p.IsNull(code), p.Constant(None), inner)
    if kind.kind != "set":
        return p.Apply({"number": "float", "time": "json"}[kind.kind], (code,))
    listed = p.Apply("sorted", (code,))
    if kind.item is None or kind.item.kind not in ("number", "time"):
        return listed
    item = draft.member
    return p.Fold("list", item, listed, _wire(item, kind.item, draft))
