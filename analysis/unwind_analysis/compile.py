"""Turn an analysis into the Spec."""

from collections import Counter, defaultdict
from typing import Any

from unwind_analysis import facts
from unwind_analysis.analysis import Analysis
from unwind_analysis.catalog import Catalog
from unwind_analysis.evidence.stating import with_support
from unwind_analysis.evidence.weighing import Weighed
from unwind_analysis.readiness import grade_services
from unwind_analysis.routing import templates
from unwind_analysis.storing import Storer
from unwind_analysis.text import Span
from unwind_model.ids import endpoint_id, function_id
from unwind_model.spec import (
    Endpoint,
    Handler,
    Middleware,
    OpaqueSurface,
    Provenance,
    Role,
    Service,
    SourceFile,
    Spec,
    Surface,
)


def compile_spec(catalog: Catalog, files: list[SourceFile]) -> Spec:
    from unwind_analysis.operations.restating.stating import with_contracts
    from unwind_analysis.operations.storing import Behaviour

    spec = compile_interface(catalog, files, with_evidence=True)
    routes = endpoint_routes(catalog.analysis)
    identities = {id(route): identity for identity, own in routes.items() for route in own}
    behaviour = Behaviour(catalog, lambda route: identities[id(route)])
    endpoints = [
        one.model_copy(update={"handling": behaviour.of_endpoint(own[0])})
        for one, own in zip(spec.endpoints, routes.values(), strict=True)
    ]
    parts = {"events": behaviour.events(), "config_keys": behaviour.config_keys()}
    spec = spec.model_copy(update={"endpoints": endpoints, "operations": behaviour.operations(), **parts})
    return with_contracts(spec, catalog.analysis.texts.get)


def compile_interface(catalog: Catalog, files: list[SourceFile], *, with_evidence: bool = False) -> Spec:
    """Leave out operations, events and config keys, which take flows."""
    analysis, routing = catalog.analysis, catalog.analysis.routing
    endpoints, storer = compile_endpoints(catalog, endpoint_routes(analysis), with_evidence=with_evidence)
    entities, components = storer.domain()
    grades = grade_services(catalog)
    services = [
        Service(
            name=service.name,
            root=service.root,
            frameworks=list(service.frameworks),
            readiness=grades.get(service.name),
            provenance=[_provenance(analysis, "app", service.span, service.frameworks[0])],
        )
        for service in routing.services
    ]
    return Spec(
        services=services,
        endpoints=endpoints,
        entities=entities,
        components=components,
        schemas=storer.named_schemas(),
        unresolved=[_surface(analysis, one) for one in routing.surfaces if one.kind == "unresolved"],
        unmounted=[_surface(analysis, one) for one in routing.surfaces if one.kind == "unmounted"],
        opaque=[
            OpaqueSurface(
                protocol=protocol,
                library=library,
                provenance=[_provenance(analysis, "registration", span, None)],
            )
            for protocol, library, span, _ in routing.opaque
        ],
        files=files,
    )


def endpoint_routes(analysis: Analysis) -> dict[str, list[facts.Route]]:
    """Return each endpoint's routes by its id. The one that gives its contract comes first."""
    # One file can register the same method and path twice, as Express allows. That is one endpoint.
    grouped: defaultdict[tuple[str, str, str, str], list[facts.Route]] = defaultdict(list)
    for route in analysis.routing.routes:
        grouped[route.service, route.file, route.method, route.path].append(route)
    uses = Counter(key[1:] for key in grouped)
    identified = {}
    for key, routes in grouped.items():
        chosen = min(routes, key=lambda one: bool(one.conditions))
        identity = endpoint_id(*key[1:], chosen.service if uses[key[1:]] > 1 else None)
        identified[identity] = [chosen, *(one for one in routes if one is not chosen)]
    return identified


def compile_endpoints(
    catalog: Catalog, routes: dict[str, list[facts.Route]], *, with_evidence: bool = True
) -> tuple[list[Endpoint], Storer]:
    """The storer has the named schemas that these endpoints use."""
    contracts = {identity: catalog.contract(own[0]) for identity, own in routes.items()}
    weighed = Weighed(catalog, [own[0] for own in routes.values() if with_evidence])
    used = (schema for one in contracts.values() for schema in one.schemas())
    storer = Storer(catalog, used, weighed.remark)
    endpoints = []
    for identity, own in routes.items():
        is_ambiguous = identity != endpoint_id(own[0].file, own[0].method, own[0].path)
        contract = storer.endpoint_fields(contracts[identity])
        endpoint = stored_endpoint(catalog.analysis, own, contract, is_ambiguous=is_ambiguous)
        endpoints.append(with_support(catalog.analysis, endpoint, weighed.of(own[0])))
    return endpoints, storer


def stored_endpoint(
    analysis: Analysis, routes: list[facts.Route], contract: dict[str, Any], *, is_ambiguous: bool
) -> Endpoint:
    route = min(routes, key=lambda one: bool(one.conditions))
    steps = dict.fromkeys(step for one in (route, *routes) for step in one.steps)
    return Endpoint(
        id=endpoint_id(route.file, route.method, route.path, route.service if is_ambiguous else None),
        service=route.service,
        method=route.method,
        path=route.path,
        resolution=route.resolution,
        conditions=list(route.conditions),
        assumptions=list(route.assumptions),
        hidden=route.is_hidden,
        **contract,
        handler=_handler(analysis, route.handler),
        middleware=[
            Middleware(name=one.name or "anonymous", conditional=one.is_conditional, **_place(analysis, one))
            for one in route.middleware
        ],
        confidence=route.confidence,
        provenance=[_provenance(analysis, step.role, step.span, route.framework) for step in steps],
    )


def _handler(analysis: Analysis, handler: facts.Function) -> Handler:
    identity = None
    if handler.name and handler.definition:
        identity = function_id(handler.definition.path, handler.name, is_method=handler.is_method)
    return Handler(id=identity, name=handler.name, **_place(analysis, handler))


def _place(analysis: Analysis, function: facts.Function) -> dict[str, Any]:
    span = function.definition or function.mention
    return {"file": span.path, "line": analysis.line(span)} if span else {}


def _surface(analysis: Analysis, surface: facts.Surface) -> Surface:
    return Surface(
        service=surface.service,
        method=surface.methods[0] if len(surface.methods) == 1 else None,
        path=templates.display(surface.template) or "/",
        reason=surface.reason,
        provenance=[_provenance(analysis, "registration", surface.registration.focus, None)],
    )


def _provenance(analysis: Analysis, role: Role, span: Span, extractor: str | None) -> Provenance:
    return Provenance(extractor=extractor, role=role, file=span.path, line=analysis.line(span))
