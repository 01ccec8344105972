"""`unsafe-method`: a GET that writes whenever it succeeds."""

from collections.abc import Generator, Sequence

from unwind_analysis.catalog import Catalog
from unwind_analysis.facts import Diagnostic, Related, Route
from unwind_analysis.operations.handlers import HandlerTracer, handler_in, handlings
from unwind_analysis.shapes.steps import Step

_VERBS = {"create": "creates", "update": "updates", "delete": "deletes", "save": "saves"}


def unsafe_methods_of(catalog: Catalog) -> list[Diagnostic]:
    steps = unsafe_methods(catalog)
    while True:
        try:
            next(steps)
        except StopIteration as done:
            return list(done.value)


def unsafe_methods(catalog: Catalog) -> Generator[None, None, list[Diagnostic]]:
    """Take a handler at a time. What middleware writes, such as a session, is not the endpoint's doing."""
    found, trace = [], HandlerTracer(catalog.details)
    for handling in handlings(one for one in catalog.analysis.routing.routes if one.method == "GET"):
        # A generic view writes for all its routes or, more likely, for none.
        for route in handling.routes if handling.is_generic else handling.routes[:1]:
            handler = handler_in(trace(route))
            path = handler and _path_to_write(handler.steps)[0]
            yield
            if not path:
                break
            found.append(_diagnostic(catalog, route, path))
    return catalog.analysis.unsilenced(found)


def _path_to_write(steps: Sequence[Step]) -> tuple[list[Step] | None, bool]:
    """Return the calls down to a write that nothing can skip, or whether a success may leave first."""
    for step in steps:
        if step.kind == "write" and step.entity and step.action in _VERBS:
            return [step], False
        if step.kind in ("call", "transaction"):
            path, has_answered = _path_to_write(step.steps)
            if path:
                return [step, *path], False
            if has_answered and any(map(_is_success, (s for s in step.walk() if s.kind == "respond"))):
                return None, True
        elif step.kind != "catch" and any(map(_is_success, _own(step))):
            return None, True
    return None, False


def _own(step: Step) -> list[Step]:
    """What a called function returns leaves only that function."""
    inner = [] if step.function else [one for part in (*step.steps, *step.otherwise) for one in _own(part)]
    return [step, *inner]


def _is_success(step: Step) -> bool:
    is_failure = step.kind == "return" and "err" in (step.expression or "").lower()
    return step.kind in ("respond", "return") and not is_failure and (step.status or "2")[0] not in "45"


def _diagnostic(catalog: Catalog, route: Route, path: list[Step]) -> Diagnostic:
    *calls, write = (one for one in path if one.kind != "transaction")
    entity = catalog.placer().entity_of(write)
    name, verb = entity.name if entity else str(write.entity), _VERBS[write.action or ""]
    way = " → ".join(filter(None, [route.handler.name, *(one.name for one in calls)]))
    places = [(write, f"{verb.capitalize()} {name}"), *((one, f"Calls {one.name}") for one in calls)]
    return Diagnostic(
        "unsafe-method",
        "warning",
        f"{route.title} {verb} {name}{f' in {way}' if way else ''}, but a GET should change nothing.",
        route.registration.focus,
        (route.registration.name.start,),
        route.title,
        tuple(Related(span, said) for step, said in places if (span := catalog.token(step.at))),
    )
