"""Grade how well an agent could call a service from its Spec. `docs/readiness.md` gives the formula."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

from unwind_analysis.catalog import Catalog
from unwind_analysis.facts import Route, Routing
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.contract import UNKNOWN_SCHEME, UNKNOWN_STATUS, Contract, Response
from unwind_analysis.shapes.evidence import CONFIDENCE, Evidence
from unwind_analysis.shapes.schemas import EVIDENCE, Schema
from unwind_model.spec import Readiness, ReadinessPart

_LOWEST_SCORES = {"A": 90, "B": 75, "C": 60, "D": 40, "F": 0}
# From this confidence up, something enforces a fact.
_ENFORCED = CONFIDENCE["framework"]
_HALF = 0.5
_WITHOUT_BODY = ("204", "205")
_IMPLICIT_METHODS = ("HEAD", "OPTIONS")
_METHODS_WITH_BODY = ("POST", "PUT", "PATCH")
# Each sample is half of the next. The services share the steps, which take a few seconds.
_SAMPLE_SIZES = (8, 16, 32)
_SAMPLE_STEPS = 60_000


class _Part(NamedTuple):
    """`rate` gives an endpoint from 0 to 1, or None where the part does not apply to it."""

    name: str
    weight: int
    advice: str
    rate: Callable[[Contract], float | None] = lambda _: None


def grade_services(catalog: Catalog, *, is_sampled: bool = False) -> dict[str, Readiness]:
    """A service without endpoints has no grade."""
    routing = catalog.analysis.routing
    endpoints: dict[str, dict[tuple[str, str, str], Route]] = {}
    for route in sorted(routing.routes, key=lambda one: bool(one.conditions)):
        if route.method not in _IMPLICIT_METHODS:
            endpoints.setdefault(route.service, {}).setdefault((route.method, route.path, route.file), route)
    grades = {}
    for service, own in endpoints.items():
        # In the order of the methods, a sample has each in its true proportion.
        routes = [own[key] for key in sorted(own)]
        graded = _sample(catalog, routes, _SAMPLE_STEPS // len(endpoints)) if is_sampled else routes
        contracts = [(_contract(catalog, route), route.title) for route in graded]
        ratings = {_ROUTES: _resolved(routing, service, routes)}
        for part in _ENDPOINT_PARTS:
            rated = ((part.rate(contract), title) for contract, title in contracts)
            ratings[part] = [(rating, title) for rating, title in rated if rating is not None]
        grades[service] = _grade(
            {part: own for part, own in ratings.items() if own}, len(graded), len(routes)
        )
    return grades


def _sample(catalog: Catalog, routes: list[Route], most_steps: int) -> list[Route]:
    """Double an evenly spread sample for as long as that is likely to stay within the steps."""
    count, start = min(len(routes), _SAMPLE_SIZES[-1]), catalog.details.steps
    largest = [routes[(2 * index + 1) * len(routes) // (2 * count)] for index in range(count)]
    for size in _SAMPLE_SIZES:
        sample = largest[:: math.ceil(count / size)]
        for route in sample:
            catalog.contract(route)
        if 2 * (catalog.details.steps - start) > most_steps:
            break
    return sample


def _contract(catalog: Catalog, route: Route) -> Contract:
    """That unfollowed code could read a body matters only where clients send one."""
    contract = catalog.contract(route)
    return contract if route.method in _METHODS_WITH_BODY else replace(contract, partial=())


def _resolved(routing: Routing, service: str, routes: list[Route]) -> list[tuple[float, str]]:
    owners = (service, None) if len(routing.services) == 1 else (service,)
    lost = [one for one in routing.surfaces if one.kind == "unresolved" and one.service in owners]
    return [*((1.0, one.title) for one in routes), *((0.0, one.title) for one in lost)]


def _grade(ratings: dict[_Part, list[tuple[float, str]]], graded: int, total: int) -> Readiness:
    means = {part: fmean(rating for rating, _ in own) for part, own in ratings.items()}
    weights = sum(part.weight for part in means)
    losses = {part: 100 * part.weight * (1 - mean) / weights for part, mean in means.items()}
    score, worst = round(100 - sum(losses.values())), max(losses, key=lambda part: losses[part])
    # Of equally weak endpoints, a DELETE has least to declare.
    _, example = min(ratings[worst], key=lambda one: (one[0], one[1].startswith("DELETE")))
    gain = round(losses[worst])
    return Readiness(
        grade=next(grade for grade, lowest in _LOWEST_SCORES.items() if score >= lowest),
        score=score,
        graded=graded,
        endpoints=total,
        parts=[
            ReadinessPart(name=p.name, weight=p.weight, score=round(100 * mean)) for p, mean in means.items()
        ],
        next_step=f"{worst.advice}, starting with {example} (up to +{gain})." if gain else None,
    )


def _parameters(contract: Contract) -> float | None:
    ratings = [_strength(one.evidence) * _is_typed(one.schema) for one in contract.parameters]
    return fmean(ratings) if ratings else None


def _request(contract: Contract) -> float | None:
    if contract.body is None:
        return 0.0 if "body" in contract.partial else None
    return _shape(contract.body.schema, contract.body.evidence)


def _responses(contract: Contract) -> float:
    successes = [one for one in contract.responses if one.status.startswith(("2", "3"))]
    computed = [one for one in contract.responses if one.status == UNKNOWN_STATUS]
    return fmean(list(map(_response, successes or computed)) or [0.0])


def _response(response: Response) -> float:
    if response.status in _WITHOUT_BODY or response.status.startswith("3"):
        return 1.0
    if response.media_type and "json" not in response.media_type:
        return _HALF
    return _shape(response.schema, response.evidence)


def _auth(contract: Contract) -> float:
    if contract.auth in ("none", "unknown"):
        return float(contract.auth == "none")
    schemes = {scheme for guard in contract.guards for scheme in guard.schemes}
    return 1.0 if schemes - {UNKNOWN_SCHEME} else _HALF


def _errors(contract: Contract) -> float | None:
    can_be_refused = contract.body or contract.parameters or contract.auth == "required"
    return float(any(one.status.startswith("4") for one in contract.responses)) if can_be_refused else None


def _shape(schema: Schema, evidence: Evidence) -> float:
    """Rate the fields of an object, or of a list's items. Anything else is rated as one field."""
    items = schemas.items_of(schema)
    held = schema if items is None else items
    fields = [one.schema for one in schemas.properties_of(held).values()] or [held]
    return fmean(_strength(one.get(EVIDENCE, evidence)) * _is_typed(one) for one in fields)


def _is_typed(schema: Schema) -> bool:
    """An object or a list that could hold anything tells an agent nothing."""
    return all(map(_says_something, _options(schema)))


def _options(schema: Schema) -> Iterator[Schema]:
    items = schemas.items_of(schema)
    return schemas.alternatives_of(schema if items is None else items)


def _says_something(schema: Schema) -> bool:
    if schema.get("type") == "object":
        return bool(schemas.properties_of(schema)) or isinstance(schema.get("additionalProperties"), dict)
    return not schemas.is_unknown(schema)


def _strength(evidence: Evidence) -> float:
    return 1.0 if evidence.confidence >= _ENFORCED else evidence.confidence


_ROUTES = _Part("routes", 15, "Supply the unresolved paths in unwind.toml")
_ENDPOINT_PARTS = (
    _Part("parameters", 15, "Validate the parameters with a schema", _parameters),
    _Part("requests", 25, "Validate the request bodies with a schema", _request),
    _Part("responses", 25, "Declare a schema or a type for the responses", _responses),
    _Part("auth", 10, "Check credentials in a guard that names its scheme", _auth),
    _Part("errors", 10, "Answer bad requests with an explicit 4xx status", _errors),
)
