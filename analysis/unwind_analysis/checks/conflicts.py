"""Warnings on routes that no request reaches."""

from collections.abc import Callable, Iterator

from unwind_analysis.facts import Diagnostic, Routing
from unwind_analysis.text import Span


def check_conflicts(routing: Routing, where: Callable[[Span], str]) -> Iterator[Diagnostic]:
    reported = set()
    for is_duplicate, route, winner in routing.conflicts:
        registration, place = route.registration, where(winner.registration.focus)
        # Projects list OPTIONS on each route of a path for CORS, and any one of them will do.
        if registration in reported or route.method == "OPTIONS":
            continue
        reported.add(registration)
        if is_duplicate:
            code, message = "duplicate-route", f"{route.title} is already registered at {place}."
        else:
            code = "shadowed-route"
            message = f"{route.title} is never reached: {winner.title} at {place} matches first."
        yield Diagnostic(
            code, "warning", message, registration.focus, (registration.name.start,), route.title
        )
