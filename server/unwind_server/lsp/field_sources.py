"""Where a field comes from: its declaration, whatever disagrees with it, and the routes that use it."""

from typing import NamedTuple

from unwind_analysis.catalog import Catalog
from unwind_analysis.facts import Route
from unwind_analysis.shapes.fields import Field, request_fields, top_fields
from unwind_analysis.text import Span

_MOST_USES = 20


class Origins(NamedTuple):
    title: str
    sources: list[tuple[str, Span]]


def origins_at(catalog: Catalog, path: str, offset: int) -> Origins | None:
    """The place may be a field's declaration, or its name within a handler."""
    word, subject = catalog.word_at(path, offset), catalog.subject_at(path, offset)
    if word is None:
        return None
    name = catalog.analysis.source(word)
    sources = _of_fields(
        catalog, [*catalog.fields_named_at(path, offset), *(subject.fields if subject else ())]
    )
    if subject:
        sources = sources or [("declaration", subject.span)]
        for conflict in subject.conflicts:
            sides = (conflict.kept, conflict.dropped)
            spans = ((claim, one, catalog.details.span(one.at, name)) for claim, one in sides)
            sources += [(f"{claim} · {one.kind}", span) for claim, one, span in spans if span]
        sources += [
            (f"used by {route.title}", route.registration.focus) for route, _ in subject.uses[:_MOST_USES]
        ]
    distinct = {span: label for label, span in reversed(sources)}
    return (
        Origins(name, [(label, span) for label, span in sources if distinct.pop(span, None)])
        if sources
        else None
    )


def sources_of_route(catalog: Catalog, route: Route) -> list[tuple[str, Span]]:
    contract = catalog.contract(route)
    fields = request_fields(contract)
    for response in contract.responses:
        fields += top_fields(f"response {response.status}", response.schema, response.evidence)
    # The route's own line says all there is of a path parameter that nothing declares.
    return _of_fields(
        catalog, [one for one in fields if one.place != "path" or one.evidence.kind != "framework"]
    )


def _of_fields(catalog: Catalog, fields: list[Field]) -> list[tuple[str, Span]]:
    placed = ((one, catalog.span(one)) for one in fields)
    return [(f"{one.place} {one.name} · {one.evidence.kind}", span) for one, span in placed if span]
