"""Reduce exchanges to counts. Every name in the result is taken from the code, and none from a request."""

import ipaddress
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import unquote

from unwind_analysis.catalog import Catalog
from unwind_analysis.evidence.addresses import RouteTable, address_of
from unwind_analysis.evidence.parts import map_values, request_parts
from unwind_analysis.evidence.traffic.exchanges import Exchange, TrafficError
from unwind_analysis.facts import Route
from unwind_analysis.routing.records import ANY
from unwind_analysis.search import Request
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.contract import Contract
from unwind_analysis.shapes.schemas import Schema
from unwind_model.evidence import JsonType, Seen, SeenEndpoint, SeenResponse, Skipped

_STATIC = re.compile(
    r"(?i)\.([cm]?js|css|map|html?|png|jpe?g|gif|svg|ico|webp|avif|woff2?|ttf|otf|eot|wasm|mp4)$"
)
_TYPES: dict[type, JsonType] = {bool: "boolean", int: "integer", str: "string", list: "array", dict: "object"}
_DEEPEST = 12
_LONGEST_PATH = 2000


class Choice(NamedTuple):
    """What the user says is the project's. With no `hosts`, they are worked out."""

    hosts: tuple[str, ...] = ()
    service: str | None = None
    prefix: str = ""


class Reduced(NamedTuple):
    """`origins` are for telling the user, and not for storing."""

    endpoints: list[SeenEndpoint]
    skipped: dict[Skipped, int]
    origins: list[str]


def reduce_traffic(catalog: Catalog, exchanges: list[Exchange], choice: Choice) -> Reduced:
    served, skipped = own_traffic(catalog, exchanges, choice)
    kept: defaultdict[tuple[str, str, str], list[tuple[Route, Exchange]]] = defaultdict(list)
    for route, exchange in served:
        kept[address_of(route)].append((route, exchange))
    endpoints = [
        _endpoint(own[0][0], catalog.contract(own[0][0]), [one for _, one in own])
        for _, own in sorted(kept.items())
    ]
    return Reduced(endpoints, skipped, sorted({one.origin for _, one in served}))


def own_traffic(
    catalog: Catalog, exchanges: list[Exchange], choice: Choice
) -> tuple[list[tuple[Route, Exchange]], dict[Skipped, int]]:
    """Return the exchanges that the project served, in order, and counts of the others."""
    routes = [one for one in catalog.analysis.routing.routes if choice.service in (None, one.service)]
    table = RouteTable(routes)
    served = [(one, [] if one.is_outbound else _serving(table, one, choice.prefix)) for one in exchanges]
    owners = _owners(served, choice.hosts)
    skipped: Counter[Skipped] = Counter()
    kept = []
    for exchange, serving in served:
        own = {address_of(one): one for one in serving if one.service in owners.get(exchange.origin, ())}
        if exchange.is_outbound or (owners and exchange.origin not in owners):
            skipped["otherHosts"] += 1
        elif not own:
            skipped["staticFiles" if any(map(_STATIC.search, exchange.paths)) else "unmatched"] += 1
        elif len(own) > 1 or exchange.status is None:
            skipped["ambiguous" if len(own) > 1 else "unanswered"] += 1
        else:
            kept.append((own.popitem()[1], exchange))
    return kept, dict(sorted(skipped.items()))


def _serving(table: RouteTable, exchange: Exchange, prefix: str) -> list[Route]:
    for whole in exchange.paths:
        path = whole.removeprefix(prefix) if f"{whole}/".startswith(f"{prefix}/") else whole
        path = "/".join(unquote(one).replace("/", "%2F") for one in path[:_LONGEST_PATH].split("/")) or "/"
        found = [
            one
            for one in table.serving(Request(exchange.method, path))
            # `/{name}` would take `/favicon.ico`, and a route for every verb a browser's preflight.
            if (not _STATIC.search(path) or _STATIC.search(one.path) or one.path.count("/") > 1)
            and not (one.method == ANY and exchange.method in ("OPTIONS", "HEAD"))
        ]
        if found:
            return found
    return []


def _owners(served: list[tuple[Exchange, list[Route]]], hosts: tuple[str, ...]) -> dict[str, set[str]]:
    """Return the services that each origin stands for."""
    reached: defaultdict[str, defaultdict[str, set[object]]] = defaultdict(lambda: defaultdict(set))
    local, named = set(), set()
    for exchange, routes in served:
        if {exchange.origin.lower(), exchange.host.lower()} & set(hosts):
            named.add(exchange.origin)
        if exchange.origin.partition(":")[0] in (exchange.host, "[") and _is_local(exchange.host):
            local.add(exchange.origin)
        for route in routes:
            reached[route.service][exchange.origin].add(address_of(route))
    if hosts:
        return {origin: set(reached) for origin in named or hosts}
    owners = defaultdict(set)
    for service, origins in reached.items():
        for origin in local & origins.keys() or _likeliest(service, origins):
            owners[origin].add(service)
    return owners


def _likeliest(service: str, origins: dict[str, set[object]]) -> Iterator[str]:
    most = max(map(len, origins.values()))
    best = [service] if service in origins else sorted(one for one in origins if len(origins[one]) == most)
    if best[1:]:
        raise TrafficError(f"has requests to {' and '.join(best[:2])} that fit alike; choose with --host")
    yield best[0]


def _is_local(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host in ("", "localhost", "testserver") or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified


def _endpoint(route: Route, contract: Contract, exchanges: list[Exchange]) -> SeenEndpoint:
    # A request that was refused shows nothing of what the endpoint takes.
    accepted = [one.request for one in exchanges if str(one.status).startswith("2")]
    request = {}
    for place, schema in request_parts(contract).items():
        values = [one[place] for one in accepted if place in one]
        if place == "header":
            names = schemas.properties_of(schema)
            values = [{name: one[name.lower()] for name in names if name.lower() in one} for one in values]
        if values:
            request[place] = _seen(values, schema, _DEEPEST, counts_rest=False)
    declared = {one.status: one.schema for one in contract.responses}
    responses = {}
    for status, count in sorted(Counter(str(one.status) for one in exchanges).items()):
        bodies = [body for one in exchanges if str(one.status) == status for body in one.response]
        body = _seen(bodies, declared.get(status, {}), _DEEPEST, counts_rest=True) if bodies else None
        responses[status] = SeenResponse(count=count, body=body)
    return SeenEndpoint(
        service=route.service, method=route.method, path=route.path, request=request, responses=responses
    )


def _seen(values: list[Any], schema: Schema, depth: int, *, counts_rest: bool) -> Seen:
    def inner(own: list[Any], part: Schema | None) -> Seen | None:
        return _seen(own, part, depth - 1, counts_rest=counts_rest) if own and part and depth else None

    objects = [one for one in values if isinstance(one, dict)]
    declared = schemas.properties_of(schema) if objects and depth else {}
    mapped = map_values(schema)
    return Seen(
        types=dict(sorted(Counter(map(_type_of, values)).items())),
        fields={
            name: _seen(
                [one[name] for one in objects if name in one], own, depth - 1, counts_rest=counts_rest
            )
            for name, own, _ in declared.values()
        },
        items=inner(
            [item for one in values if isinstance(one, list) for item in one], schemas.items_of(schema)
        ),
        values=inner([one[key] for one in objects for key in one if key not in declared], mapped),
        undeclared=sum(not one.keys() <= declared.keys() for one in objects)
        if counts_rest and declared and mapped is None
        else 0,
    )


def _type_of(value: Any) -> JsonType:
    if isinstance(value, float):
        return "integer" if value.is_integer() else "number"
    return _TYPES.get(type(value), "null")
