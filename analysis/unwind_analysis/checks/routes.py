"""Hints on registrations that gave no endpoint."""

from collections.abc import Iterator

from unwind_analysis.facts import Diagnostic, Routing


def check_routes(routing: Routing) -> Iterator[Diagnostic]:
    for surface in routing.surfaces:
        span, anchors = surface.registration.focus, (surface.registration.name.start,)
        if surface.kind == "unresolved":
            message = f"{surface.title} is unresolved: {surface.reason}."
            yield Diagnostic("unresolved-route", "hint", message, span, anchors, surface.title)
        else:
            message = f"{surface.title} is not served: {surface.reason}."
            yield Diagnostic("unmounted-route", "hint", message, span, anchors, surface.title)
