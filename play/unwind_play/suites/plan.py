"""Put the plan together."""

import json
import re
from collections.abc import Iterator
from typing import Any

from unwind_analysis.contracts.presence import has_written_contracts
from unwind_model.kit import ErrorConventions
from unwind_play import programs
from unwind_play.conventions.columns import column_named
from unwind_play.design.nodes import Body, Design, Route, Shape
from unwind_play.design.routes import PARAMETER
from unwind_play.design.selecting import contract_of
from unwind_play.suites import inputs
from unwind_play.suites.conduct import Conduct, conducts_of, place_of
from unwind_play.suites.resources import resources_of
from unwind_play.suites.rows import Rows
from unwind_play.suites.schemas import (
    FORMATS,
    Json,
    Models,
    definition_of,
    is_exact,
    properties_of,
    schema_of,
)

_FORMAT_VERSION = 1
_TOKEN = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


def plan_text(design: Design, errors: ErrorConventions) -> str:
    return _text(plan_of(design, errors))


def has_contracts(design: Design) -> bool:
    return any(contract_of(one.endpoint) for one in design.routes)


def contracts_text(design: Design, errors: ErrorConventions) -> str:
    from unwind_play.suites.contracts.plan import contracts_plan

    return _text(contracts_plan(design, errors))


def _text(plan: Json) -> str:
    """Return JSON in ASCII, with a line for each entry. No marker can be found in it."""
    members = []
    for key, value in plan.items():
        text = json.dumps(value)
        if isinstance(value, list) and value:
            text = "[\n" + ",\n".join(f"    {json.dumps(one)}" for one in value) + "\n  ]"
        elif key == "$defs" and value:
            text = (
                "{\n" + ",\n".join(f"    {json.dumps(dict([one]))[1:-1]}" for one in value.items()) + "\n  }"
            )
        members.append(f'  "{key}": {text}')
    return ("{\n" + ",\n".join(members) + "\n}\n").replace("unwind-", "unwind\\u002d")


def plan_of(design: Design, errors: ErrorConventions) -> Json:
    models, rows, conducts = {one.name: one for one in design.models}, _rows_of(design), conducts_of(design)
    return {
        "formatVersion": _FORMAT_VERSION,
        "validationStatus": errors.validation_status,
        "errorSchema": errors.json_schema,
        "formats": FORMATS,
        "extremes": inputs.EXTREMES,
        "$defs": {one.name.pascal: definition_of(one) for one in design.models},
        "tables": rows.tables(),
        "caller": rows.caller(),
        "endpoints": [_endpoint(one, design, models, rows) for one in conducts],
        "resources": list(resources_of(design, conducts, models, rows)),
    }


def _rows_of(design: Design) -> Rows:
    """They keep the invariants, which a handler may count on."""
    rows = Rows(design)
    if has_written_contracts(design.spec):
        from unwind_play.suites.contracts.world import World

        for table, own in list(World(design, rows).stored_rows()):
            rows.replace(table, own)
    return rows


def _endpoint(conduct: Conduct, design: Design, models: Models, rows: Rows) -> Json:
    route = conduct.route
    places, body = inputs.places_of(route, models), route.body
    breaches = [breach for one in places for breach in inputs.breaches_of(one, models)]
    if body and body.encoding == "json":
        breaches += inputs.strangers_in(("body",), body.shape, models)
    return {
        "name": f"{route.method} {route.path}",
        "method": _method(route, design),
        "path": route.path,
        "obstacle": _obstacle(route),
        "parameters": [
            {"at": one.at, "isRequired": one.property.is_required, "schema": schema_of(one.property.shape)}
            for one in inputs.parameters_of(route)
        ],
        "body": _body(body),
        "isExact": _is_exact(route, models),
        "responses": {str(status): _body(one) for status, one in route.responses.items()},
        "knowsSuccess": str(route.status) in route.endpoint.responses,
        "failures": route.failures,
        "links": list(_links(conduct, places, design, rows)),
        "breaches": breaches,
        "extremes": [{"at": one.at, "kind": kind} for one in places if (kind := inputs.extremes_of(one))],
    } | ({"hasContract": True} if contract_of(route.endpoint) else {})


def _body(body: Body | None) -> Json | None:
    if body is None:
        return None
    return {"encoding": body.encoding, "mediaType": body.media_type, "schema": schema_of(body.shape)}


def _method(route: Route, design: Design) -> str:
    """`ANY` is sent as a verb that no other route of its path has."""
    if route.method != "ANY":
        return route.method
    taken = {one.method for one in design.routes if one.path == route.path}
    return next((one for one in ("POST", "PUT", "PATCH", "DELETE") if one not in taken), "OPTIONS")


def _obstacle(route: Route) -> str | None:
    named = [one for where in ("header", "cookie") for one in route.parameters[where]]
    if not all(map(_TOKEN.fullmatch, [route.method, *(one.key for one in named)])):
        return "no client can send its method, or the name of a header or a cookie"
    sent = [one.property for one in inputs.parameters_of(route)]
    if any(one.is_required and one not in sent for one in named):
        return "it asks for a header that the client sets itself"
    return None


def _is_exact(route: Route, models: Models) -> bool:
    """Whether whatever fits the schemas gets through. Stacks differ on how text holds a structure."""
    texts = [(one.at[0], one.property.shape) for one in inputs.parameters_of(route)]
    if (body := route.body) and body.encoding != "json":
        fields = properties_of(body.shape, models)
        if body.encoding == "other" or not any(one.is_required for one in fields):
            return False
        texts += (("form", one.shape) for one in fields)
    items = [shape.of[0] if (where, shape.kind) == ("query", "array") else shape for where, shape in texts]
    shapes: list[Shape] = [*(shape for _, shape in texts), *([body.shape] if body else [])]
    return (
        all(one.kind in inputs.SCALARS for one in items)
        and all(is_exact(one, models) for one in shapes)
        and all(PARAMETER.fullmatch(one) or "{" not in one for one in route.path.split("/"))
    )


def _links(conduct: Conduct, places: list[inputs.Place], design: Design, rows: Rows) -> Iterator[Json]:
    """Yield the inputs that name a row, each with a value that names one which is there."""
    address, known = conduct.address, dict[tuple[str, ...] | None, Any]()
    for place in places:
        is_in_path = place.at[0] == "path"
        for table in [*design.tables[::-1], *([address.table] if address else [])]:
            column = column_named(table.columns, place.property.key)
            if column and (column.reference or (is_in_path and column.is_unique)):
                known[place.at] = rows.naming(table, column)
    for find in conduct.parts(programs.Find):
        for column, value, _ in find.where:
            if (at := place_of(value)) and (at[0] == "path" or column.is_primary or column.reference):
                is_new = at[0] == "body" and not column.reference and address and find.table is address.table
                known |= {} if is_new else {at: rows.naming(find.table, column)}
    for column, key in address.pinned if address else ():
        assert address
        known["path", key] = rows.first(address.table).get(column.stored)
    for place in places:
        found, kind = known.get(place.at), place.property.shape.kind
        if found is not None and kind in ("string", "any", "integer", "number"):
            yield {"at": place.at, "value": str(found) if kind == "string" else found}
