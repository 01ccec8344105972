"""Join the differences that one guard or helper caused, which the Spec repeats for each endpoint."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import replace

from unwind_analysis.drift.differences import Difference
from unwind_analysis.saved_drift.sides import Sides
from unwind_model.spec import Endpoint

SECURITY = "security-mismatch"
# These come and go with a guard.
REFUSALS = ("401", "403")

_STATUS_CODES = ("missing-status", "undocumented-status")
_MOST_RELATED = 20


def by_cause(sides: Sides, found: list[Difference], saved: Mapping[int, Endpoint]) -> Iterator[Difference]:
    """`saved` has the saved endpoint for the `id()` of each route."""
    guarded = {id(route) for one in found if one.diagnostic.code == SECURITY for route in one.routes}
    groups: defaultdict[Hashable, list[Difference]] = defaultdict(list)
    for one in found:
        is_refusal = one.diagnostic.code in _STATUS_CODES and _status(one) in REFUSALS
        if not (is_refusal and guarded.issuperset(map(id, one.routes))):
            cause = _cause(sides, one, saved[id(one.routes[0])]) or one
            groups[one.diagnostic.code, one.promised, one.actual, one.diagnostic.severity, cause].append(one)
    for first, *others in groups.values():
        yield _joined(first, others) if others else first


def _cause(sides: Sides, difference: Difference, endpoint: Endpoint) -> Hashable:
    if difference.diagnostic.code == SECURITY:
        sides_guards = endpoint.guards, sides.catalog.contract(difference.routes[0]).guards
        before, after = (frozenset(one.name for one in guards) for guards in sides_guards)
        return (before ^ after,)
    if difference.diagnostic.code == "missing-status":
        details = endpoint.response_details.get(_status(difference))
        return details and frozenset((one.file, one.line) for one in details.provenance)
    return None


def _status(difference: Difference) -> str:
    return difference.diagnostic.subject.rpartition(" ")[2]


def _joined(first: Difference, others: list[Difference]) -> Difference:
    routes = tuple(route for one in (first, *others) for route in one.routes)
    related = dict.fromkeys(side for one in (first, *others) for side in one.diagnostic.related)
    message = f"{first.diagnostic.message} The same holds for {len(routes) - 1} more."
    diagnostic = replace(first.diagnostic, message=message, related=tuple(related)[:_MOST_RELATED])
    return replace(first, diagnostic=diagnostic, routes=routes)
