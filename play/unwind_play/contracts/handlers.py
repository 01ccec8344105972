"""Make a handler of a contract: the guards, which are always generated, and the body, which is its hole's."""

from collections.abc import Iterator
from contextlib import contextmanager

from unwind_analysis.contracts.expressions import FALSE, INPUT, TRUE, test
from unwind_analysis.contracts.nodes import Clause, Contracts, Entity, Operation
from unwind_analysis.contracts.presence import PROSE_KEYS
from unwind_play import programs as p
from unwind_play.contracts.addresses import address_fields
from unwind_play.contracts.ages import aged
from unwind_play.contracts.answers import answer, work_out_results
from unwind_play.contracts.bindings import Binding, binding_of
from unwind_play.contracts.changes import Changes
from unwind_play.contracts.definedness import defined, outcome
from unwind_play.contracts.drafts import Draft, Snapshot
from unwind_play.contracts.endpoints import row_parameters
from unwind_play.contracts.promises import is_kept
from unwind_play.contracts.refusals import MISSING, Refusal
from unwind_play.contracts.values import Values
from unwind_play.conventions.pruning import pruned
from unwind_play.conventions.refusal import NoConventionError, quoted
from unwind_play.design.names import SpecText
from unwind_play.design.nodes import Design, Route

_HARMLESS = ("overlapping-operations", "unused-entity", "empty-operation")


def handler_of(
    route: Route, design: Design, validation_status: int | None = None
) -> tuple[p.Program, str | None]:
    """Return the program, and why it has only guards, if so."""
    binding = binding_of(route, design, validation_status)
    if binding is None:
        return p.Program((), "contract"), "its contract is not among what is to be built"
    values, operation = Values(Draft(binding, design)), binding.operation
    draft, reasons = values.draft, list[str]()
    with _noting(reasons):
        _find_row(values)
    for one in binding.refusals:
        with _noting(reasons, f"no guard checks {quoted(one.clause.text)}: "):
            if not _guard(values, one):
                reasons.append(f"{quoted(one.clause.text)} can never hold")
                break
    used = {name for one in operation.expressions for name in one.entities()} | operation.changed_entities
    is_atomic = bool(operation.changed_entities) or route.method not in ("GET", "HEAD")
    locked = tuple(draft.tables[one] for one in sorted(used)) if is_atomic else ()
    guards = tuple(draft.statements)
    if not reasons:
        with _noting(reasons):
            _body(values)
    body = () if reasons else pruned(draft.statements[len(guards) :])
    program = p.Program(body, "contract", is_atomic, guards, locked)
    return program, f"{reasons[0]}. {_stated(operation)}" if reasons else None


@contextmanager
def _noting(reasons: list[str], start: str = "") -> Iterator[None]:
    try:
        yield
    except NoConventionError as error:
        reasons.append(start + error.reason)
    except RecursionError:
        reasons.append(f"{start}it is too long to generate")


def _stated(operation: Operation) -> str:
    """Word the contract on one line."""
    parts = {
        "requires": [one for one in operation.requires if one.implied != "clock"],
        "is about the rows where": [operation.where] if operation.where else [],
        "ensures": list(operation.ensures),
    }
    said = [f"{word} {', '.join(map(_spelled, own))}" for word, own in parts.items() if own]
    return f"Its contract {', and '.join(said) or 'has no clause'}"


def _spelled(clause: Clause) -> str:
    return f"`{' '.join(''.join(one if one.isprintable() else ' ' for one in clause.text).split())}`"


def _find_row(values: Values) -> None:
    draft, operation = values.draft, values.draft.operation
    if operation.entity is None or not operation.has_row or draft.is_create:
        return
    entity, table = operation.entity, draft.tables[operation.entity.name]
    where = tuple(_addressed(draft, entity, one) for one in address_fields(operation))
    local = draft.local(table.name.snake)
    draft.statements.append(p.Find(local, table, where))
    draft.statements.append(
        p.If(p.IsNull(local), (p.Fail(MISSING, SpecText(f"There is no such {entity.name}")),))
    )
    draft.snapshots[entity.row] = [Snapshot(local, 0, is_sure=True)]
    draft.scope = draft.scope.given(aged(test("in", entity.row, entity.rows)))


def _addressed(draft: Draft, entity: Entity, name: str) -> p.Match:
    route, column = draft.binding.route, draft.column(entity.name, name)
    key = row_parameters(draft.operation, route.path).get(name)
    given = next((p.Input("path", one) for one in route.parameters["path"] if one.key == key), None)
    if given is None:
        raise NoConventionError(f"its path has no parameter for {quoted(name)}, which names its row")
    shape, plain = given.property.shape, {"string": "string", "text": "string", "integer": "integer"}
    is_as_stored = shape.kind == plain.get(column.type) and shape.format is None
    return p.Match(column, given if is_as_stored else p.Convert(given, column.type))


def _guard(values: Values, refusal: Refusal) -> bool:
    """Return whether any request can pass it."""
    draft, clause = values.draft, refusal.clause
    if clause.expression is None:
        raise NoConventionError(clause.problem)
    holds = outcome(aged(clause.expression), draft.scope.facts)
    if holds == TRUE or _is_in_schema(clause, draft.binding):
        return True
    draft.refuse_unless(
        holds, values.test(holds, draft.scope, is_true=False), refusal.status, refusal.message
    )
    if holds.operator == "in" and clause.implied == "reference":
        row = holds.operands[0]
        draft.snapshots[row] = [one._replace(is_sure=True) for one in draft.snapshots[row]]
    return holds != FALSE


def _is_in_schema(clause: Clause, binding: Binding) -> bool:
    if clause.implied != "length" or clause.expression is None:
        return False
    name = next(iter(clause.expression.variables())).removeprefix(INPUT)
    given, most = binding.inputs.get(name), binding.operation.inputs[name].declared.max_length
    return given is not None and given.property.shape.bounds.get("maxLength") == most


def _body(values: Values) -> None:
    draft, operation = values.draft, values.draft.operation
    _check_whole(draft.binding)
    changes = Changes(values)
    if operation.batch:
        changes.require(defined(aged(operation.batch)), "Its rows cannot be worked out")
    if operation.entity and operation.key:
        key, entity = aged(operation.key), operation.entity
        is_free = outcome(test("in", key, aged(entity.rows)), draft.scope.facts, is_true=False)
        if key.type.is_optional:
            raise NoConventionError("the key of its new row may be None")
        changes.require(is_free, f"There is such a {entity.name} already")
    changes.make()
    work_out_results(values, changes)
    for one in (
        one for one in operation.ensures if one.expression and not is_kept(one, operation, draft.scope.facts)
    ):
        assert one.expression
        holds = outcome(aged(one.expression, operation), draft.scope.facts)
        changes.require(holds, f"This would not ensure {_spelled(one)[1:-1]}")
    response = answer(values)
    draft.statements.append(response)


def _check_whole(binding: Binding) -> None:
    """Refuse an operation of which the Spec says something that the body would leave out."""
    operation, endpoint = binding.operation, binding.route.endpoint
    for one in (one for one in operation.clauses if one.expression is None):
        raise NoConventionError(f"{quoted(one.text)} cannot be generated: {one.problem}")
    for fault in _faults(operation, binding.contracts):
        raise NoConventionError(f"its contract has a fault: {fault}")
    if operation.problem:
        raise NoConventionError(operation.problem)
    says_more = [
        one for one in PROSE_KEYS if operation.data.get(one) or (endpoint.model_extra or {}).get(one)
    ]
    is_handled = endpoint.handling and (endpoint.handling.steps or endpoint.handling.operation)
    if says_more or is_handled or any(one.extractor for one in endpoint.provenance):
        raise NoConventionError("the Spec says more of it than its contract does")
    if operation.action in ("action", "batch") and not (operation.ensures or operation.deletes):
        raise NoConventionError("its contract does not say what it does")
    used = {name for one in operation.expressions for name in one.variables()}
    fields = operation.entity.fields if operation.entity and operation.action != "list" else {}
    for name, given in operation.inputs.items():
        if INPUT + name not in used and not (name in fields and given.type.kind == "opaque"):
            raise NoConventionError(f"its contract has no use for the input {quoted(name)}")


def _faults(operation: Operation, contracts: Contracts) -> list[str]:
    """A lifecycle with a fault implies nothing, so its transitions would go unchecked."""
    places = [operation.pointer, *([(*operation.entity.pointer, "lifecycles")] if operation.entity else [])]
    return [
        one.message
        for one in contracts.faults
        if one.code not in _HARMLESS and any(one.pointer[: len(place)] == place for place in places)
    ]
