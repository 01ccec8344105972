"""Drift below the level of endpoints. It needs their contracts, so it comes after the analysis, in steps."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from unwind_analysis.analysis import Analysis
from unwind_analysis.catalog import Catalog
from unwind_analysis.checks.drift import missing_endpoint, undocumented_endpoint
from unwind_analysis.checks.silence import is_silenced
from unwind_analysis.drift import patch
from unwind_analysis.drift.differences import SURE, Difference, Fix, joined
from unwind_analysis.drift.documents import Operation
from unwind_analysis.drift.fields import Comparison
from unwind_analysis.drift.moves import moves, served_beyond
from unwind_analysis.drift.operations import promise_of
from unwind_analysis.facts import Route
from unwind_analysis.review.items import unconfirmed
from unwind_analysis.saved.rebuilds import STATE_PATH, rebuilt_from
from unwind_analysis.saved_drift import compare_with_saved


def differences(catalog: Catalog) -> list[Difference]:
    """Return those that are neither silenced nor confirmed, in the order of their places."""
    for _ in steps(catalog):
        pass
    return catalog.differences or []


def steps(catalog: Catalog) -> Iterator[None]:
    """Work out `catalog.differences`, an endpoint at a time."""
    if catalog.differences is not None:
        return
    analysis, found = catalog.analysis, []
    served = _served_operations(analysis)
    for pairing in analysis.drift.pairings:
        document = pairing.document
        writing = catalog.writing(document)
        comparison = Comparison(catalog, document.path, document.dialect, document.follow, writing)
        for operation in document.operations:
            route = _sole_route(operation, served[id(operation)])
            # A handler that is still a hole has its own diagnostic.
            if route and not catalog.search(route.linked.route.handler.definition, b"unwind-hole:"):
                comparison.add(route, promise_of(document, writing.root, operation))
                yield
        found += comparison.differences()
    catalog.elaborations = [one for one in found if one.is_elaboration]
    found = joined([one for one in found if not one.is_elaboration])
    if analysis.saved and "" not in (rebuilt := tuple(rebuilt_from(analysis.saved, analysis.texts))):
        found += yield from compare_with_saved(catalog, analysis.saved, rebuilt)
    # The docs that a rebuild keeps are anchored to the legacy code.
    if analysis.doc_files and STATE_PATH not in analysis.texts:
        from unwind_analysis.tagged.checking import check_docs

        found += yield from check_docs(catalog)
    catalog.differences = unconfirmed(_unsilenced(analysis, found), analysis)


def endpoint_differences(catalog: Catalog) -> list[Difference]:
    """Return the analysis's own findings of drift, with their fixes."""
    analysis, found = catalog.analysis, []
    for one in analysis.drift.undocumented:
        document = one.pairing.document
        fix = patch.add_operation(one, catalog.contract, catalog.writing(document))
        diagnostic, route = undocumented_endpoint(one), one.route
        found.append(
            Difference(diagnostic, document.path, route.confidence, None, route.title, (route,), fix=fix)
        )
    beyond = {one: served_beyond(analysis.routing, analysis.drift, one) for one in analysis.drift.pairings}
    for absent in () if analysis.gaps else analysis.drift.missing:
        diagnostic = missing_endpoint(absent)
        path, fix = absent.pairing.document.path, patch.remove_operation(absent)
        is_unsure = absent.operation.span in beyond[absent.pairing]
        found.append(Difference(diagnostic, path, SURE, diagnostic.subject, is_plausible=is_unsure, fix=fix))
    return _with_moves(analysis, _unsilenced(analysis, found))


def _with_moves(analysis: Analysis, found: list[Difference]) -> list[Difference]:
    """To remove an operation and add it under its new path would lose what people wrote of it."""
    reported = {(one.document, one.diagnostic.subject) for one in found}
    fixes: dict[tuple[str, str], Fix] = {}
    for pairing in analysis.drift.pairings:
        path = pairing.document.path
        for ends, fix in moves(analysis.routing, analysis.drift, pairing):
            old = {(path, f"{one.method} {pairing.full_path(one.path)}") for one, _ in ends}
            if old <= reported:
                fixes |= dict.fromkeys([*old, *((path, route.title) for _, route in ends)], fix)
    return [
        replace(one, fix=move, is_plausible=False)
        if (move := fixes.get((one.document, one.diagnostic.subject)))
        else one
        for one in found
    ]


def _served_operations(analysis: Analysis) -> defaultdict[int, list[Route]]:
    served: defaultdict[int, list[Route]] = defaultdict(list)
    for route, operation in analysis.drift.matches:
        served[id(operation)].append(route)
    return served


def _sole_route(operation: Operation, routes: list[Route]) -> Route | None:
    """An operation with several handlers, or with one that serves every verb, has no one contract."""
    handlers = {route.handler.definition or route.registration.call for route in routes}
    if len(handlers) != 1 or operation.is_ignored or routes[0].method != operation.method:
        return None
    # One with nothing under it is still being typed.
    if operation.written.node.entries is None:
        return None
    return min(routes, key=lambda route: bool(route.conditions))


def _unsilenced(analysis: Analysis, found: list[Difference]) -> list[Difference]:
    """A comment on either side silences a difference. Documents that share a file share its differences."""
    distinct = {(one.diagnostic.code, one.diagnostic.span, one.diagnostic.subject): one for one in found}
    by_diagnostic = {one.diagnostic: one for one in distinct.values()}
    return [
        by_diagnostic[one]
        for one in analysis.unsilenced(by_diagnostic)
        if not any(
            is_silenced(replace(one, span=other.span, anchors=()), analysis.texts[other.span.path])
            for other in one.related[:1]
        )
    ]
