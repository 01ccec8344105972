"""Tell derived scenarios what a contract asks of a request, as far as a schema can say it."""

import copy
from typing import Any

from unwind_analysis.contracts.expressions import INPUT, Expression, conjuncts, disjunction, test
from unwind_analysis.contracts.nodes import Operation
from unwind_analysis.contracts.reading import read_contracts
from unwind_analysis.contracts.store import NOTHING
from unwind_model.spec import Endpoint, JsonSchema, Spec
from unwind_play.contracts.ages import aged
from unwind_play.contracts.refusals import refusals_of
from unwind_play.design.selecting import contract_of

# An input, and a keyword of its schema with its value.
Bound = tuple[str, str, int | float]


def with_bounds(spec: Spec) -> tuple[Spec, dict[str, list[int]]]:
    """Also return, by endpoint, the statuses of the clauses that a request within them may still fail."""
    operations = {one.id: one for one in reversed(read_contracts(spec).operations)}
    endpoints, risks = [], {}
    for one in spec.endpoints:
        if operation := operations.get(contract_of(one) or ""):
            one, risks[one.id] = _bounded(one, operation)
        endpoints.append(one)
    return spec.model_copy(update={"endpoints": endpoints}), risks


def _bounded(endpoint: Endpoint, operation: Operation) -> tuple[Endpoint, list[int]]:
    endpoint, risks = copy.deepcopy(endpoint), set()
    schemas: dict[str, Any] = {one.name: one.json_schema for one in endpoint.parameters}
    schemas |= (endpoint.request or {}).get("properties") or {}
    for refusal in (one for one in refusals_of(operation) if one.clause.implied in (None, "lifecycle")):
        rule = refusal.clause.expression
        for bound in _bounds(aged(rule)) if rule else [None]:
            if bound and isinstance(schemas.get(bound[0]), dict):
                _narrow(schemas[bound[0]], *bound[1:])
            else:
                risks.add(refusal.status)
    return endpoint, sorted(risks)


def _bounds(rule: Expression) -> list[Bound | None]:
    """Each part that is no bound gives None."""
    if rule.operator == "and":
        return [own for one in conjuncts(rule) for own in _bounds(one)]
    if rule.operator == "or" and NOTHING in rule.operands[0].operands:
        given, inner = rule.operands[0].operands[0], _bounds(disjunction(rule.operands[1:]))
        is_excused = rule.operands[0] == test("==", given, NOTHING)
        return [one if one and is_excused and INPUT + one[0] == given.name else None for one in inner]
    return [_bound(rule) if rule.operator in ("<", "<=") else None]


def _bound(order: Expression) -> Bound | None:
    is_least, is_strict = order.operands[0].operator == "constant", order.operator == "<"
    limit, subject = order.operands if is_least else order.operands[::-1]
    given = subject.operands[0] if subject.operator == "len" else subject
    if limit.value is None or not limit.type.is_numeric or not given.name.startswith(INPUT):
        return None
    name, end = given.name.removeprefix(INPUT), "min" if is_least else "max"
    number = limit.value if isinstance(limit.value, int) else float(limit.value)
    if given is subject:
        return name, f"exclusive{end.title()}imum" if is_strict else f"{end}imum", number
    length = number + (1 if is_least else -1) * is_strict
    return (name, end + ("Items" if given.type.item else "Length"), length) if type(number) is int else None


def _narrow(schema: JsonSchema, keyword: str, number: float) -> None:
    own = next(iter(schema.get("anyOf") or ()), schema)
    tighter = min if "max" in keyword.lower() else max
    own[keyword] = tighter(own.get(keyword, number), number)
