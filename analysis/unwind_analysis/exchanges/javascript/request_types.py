"""What the type of a handler's request says of its inputs: `Request<Params, unknown, Body>` and the like."""

from collections.abc import Iterator

from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.evaluate.values import Applied, Library, Seq, Value, innermost_function
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.contract import Location

_EXPRESS = (
    "express.Request",
    "express.RequestHandler",
    "express-serve-static-core.Request",
    "express-jwt.Request",
)
_BY_POSITION: dict[int, Location] = {0: "path", 2: "body", 3: "query"}
_FIELDS: dict[str, Location] = {"params": "path", "body": "body", "query": "query"}
_FASTIFY: dict[str, Location] = {
    "Params": "path",
    "Body": "body",
    "Querystring": "query",
    "Headers": "header",
}


def declare_request_type(exchange: Exchange, handler: Value) -> None:
    for location, declared in () if exchange.is_probe else _parts(exchange, handler):
        schema = exchange.session.describe(declared, "input") or {}
        evidence = schemas.evidence_of(schema)
        if evidence and (schemas.properties_of(schema) or schemas.items_of(schema)):
            exchange.declare(location, (), schema, evidence._replace(kind="type"))


def _parts(exchange: Exchange, handler: Value) -> Iterator[tuple[Location, Value]]:
    vm, function = exchange.vm, innermost_function(handler)
    if isinstance(listed := exchange.option("types"), Seq) and listed.items:
        yield from _fields(exchange, listed.items[0], _FASTIFY)
    body = function and vm.sources.body(function.node.at.path, function.node.body)
    written = body.parameters[0].full_type if body and body.parameters else None
    if not (function and written):
        return
    declared = exchange.session.types.plain(vm.eval(written, function.scope))
    base = declared.base.path if isinstance(declared, Applied) and isinstance(declared.base, Library) else ""
    given = declared.arguments if isinstance(declared, Applied) else ()
    if base in _EXPRESS:
        yield from ((_BY_POSITION[n], one) for n, one in enumerate(given) if n in _BY_POSITION)
    elif base == "fastify.FastifyRequest" and given:
        yield from _fields(exchange, given[0], _FASTIFY)
    else:
        yield from _fields(exchange, declared, _FIELDS)


def _fields(
    exchange: Exchange, declared: Value, names: dict[str, Location]
) -> Iterator[tuple[Location, Value]]:
    plain = exchange.session.types.plain(declared)
    for name, location in names.items():
        if found := exchange.session.ask("field_type", plain, name):
            yield location, found
