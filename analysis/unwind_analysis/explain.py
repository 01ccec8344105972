"""Say why a route exists, or why it does not."""

from collections.abc import Callable
from difflib import get_close_matches

from unwind_analysis.analysis import Analysis
from unwind_analysis.checks.drift import missing_endpoint
from unwind_analysis.evaluate.values import GAP
from unwind_analysis.facts import Function, Route, Surface
from unwind_analysis.routing import templates
from unwind_analysis.search import Request, routes_serving

_SUGGESTIONS = 3


def explain(
    analysis: Analysis, request: Request, handling: Callable[[Route], str | None] = lambda _: None
) -> list[str]:
    serving = routes_serving(analysis.routing.routes, request)
    shape = templates.shape(request.path)
    exact = [route for route in serving if templates.shape(route.template) == shape]
    suspects = [] if exact else [one for one in analysis.routing.surfaces if _could_be(one, request)]
    is_doubtful = bool(suspects) or all(templates.has_wildcard(route.template) for route in serving)
    lines = _absence(analysis, request, suspects) if not exact and is_doubtful else []
    for route in serving:
        lines += ["", "A request for it would reach this route:"] if lines and route is serving[0] else []
        lines += [""] * bool(lines) + _presence(analysis, route, handling(route))
    return lines


def _presence(analysis: Analysis, route: Route, handling: str | None) -> list[str]:
    routing = analysis.routing
    service = next(one for one in routing.services if one.name == route.service)
    outer = [layer for layer in route.layers if layer != route.framework]
    owner = f": its router defined the route, within {' and '.join(outer)}" if outer else ""
    rows = [
        ("service", f"{service.name} ({analysis.where(service.span)}): {service.reason}"),
        ("framework", route.framework + owner),
        *(
            ("detected", f"{one.framework}: {one.reason}")
            for one in routing.detections
            if one.framework in route.layers
        ),
        ("resolution", f"{route.resolution}, confidence {route.confidence}"),
        *(("only", condition) for condition in route.conditions),
        *(("assuming", assumption) for assumption in route.assumptions),
        ("handler", _function(analysis, route.handler)),
        *([("operation", handling)] if handling else []),
        *(("middleware", _function(analysis, one)) for one in route.middleware),
    ]
    for role, span, _ in route.steps:
        line = analysis.texts[span.path].line(analysis.line(span) - 1).strip()
        rows.append((role, f"{analysis.where(span)}  {line[:100]}"))
    rows += [
        ("documented", analysis.where(one.span))
        for matched, one in analysis.drift.matches
        if matched is route
    ]
    rows += [
        ("unreached", f"{one.winner.title} at {analysis.where(one.winner.registration.focus)} matches first")
        for one in routing.conflicts
        if one.route is route
    ]
    return [route.title, *(f"  {label:<13}{value}" for label, value in rows)]


def _function(analysis: Analysis, function: Function) -> str:
    span = function.definition or function.mention
    name = (function.name or "inline function") + (" (conditional)" if function.is_conditional else "")
    return f"{name}  {analysis.where(span)}" if span else name


def _absence(analysis: Analysis, request: Request, suspects: list[Surface]) -> list[str]:
    title = " ".join(filter(None, request))
    routes = analysis.routing.routes
    lines = [f"{title} is not a known endpoint."]
    for surface in suspects:
        verdict = "could serve it, but is unresolved" if surface.kind == "unresolved" else "is not served"
        place = analysis.where(surface.registration.focus)
        lines.append(f"  {surface.title} at {place} {verdict}: {surface.reason}.")
    shape = templates.shape(request.path)
    if methods := sorted({route.method for route in routes if templates.shape(route.template) == shape}):
        lines.append(f"  The path exists, but only for {', '.join(methods)}.")
    for route in routes:
        own = templates.shape(route.template.removeprefix(route.base.rstrip("/")))
        if route.base.strip("/") and own == shape != "/" and request.accepts(route.method):
            lines.append(
                f"  Written so at {analysis.where(route.registration.focus)}, but mounted: {route.title}."
            )
    for missing in analysis.drift.missing:
        if templates.shape(missing.path) == shape and request.accepts(missing.operation.method):
            lines.append(f"  {analysis.where(missing.operation.span)}: {missing_endpoint(missing).message}")
    lines += [f"  Routes may be missing because {path} is broken or was cut short." for path in analysis.gaps]
    if len(lines) == 1:
        lines.append(
            "  No registration in the code gives this path."
            if routes
            else "  No endpoints were found at all."
        )
        similar = get_close_matches(title, list(dict.fromkeys(route.title for route in routes)), _SUGGESTIONS)
        lines += [f"  Similar: {one}" for one in similar]
    unread = {one.library: one for one in reversed(analysis.routing.opaque) if one.protocol == "http"}
    lines += [f"  It could be served at {analysis.where(one.span)}: {one.reason}." for one in unread.values()]
    lines += [
        f"  The model of {one.framework} was not used: {one.reason}."
        for one in analysis.routing.detections
        if not one.is_active
    ]
    return lines


def _could_be(surface: Surface, request: Request) -> bool:
    if surface.kind == "unresolved":
        return any(request.accepts(m) and templates.matches(path, request.path) for m, path in surface.covers)
    # An unmounted route has no prefix yet, so any would do.
    tail = surface.template.rstrip("/")
    fits = templates.matches(GAP + tail, request.path) if tail else request.path == "/"
    return fits and any(map(request.accepts, surface.methods))
