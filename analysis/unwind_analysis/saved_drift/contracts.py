"""Compare the contracts of the endpoints that both sides have."""

from collections.abc import Iterator
from dataclasses import replace

from unwind_analysis.checks.drift import unfollowed_reference
from unwind_analysis.drift.differences import Difference
from unwind_analysis.drift.fields import Comparison
from unwind_analysis.drift.promises import Dialect, Written
from unwind_analysis.drift.references import Unfollowed
from unwind_analysis.facts import Route
from unwind_analysis.saved_drift.addresses import Listed
from unwind_analysis.saved_drift.causes import SECURITY, by_cause
from unwind_analysis.saved_drift.likeness import Likeness
from unwind_analysis.saved_drift.mending import Mender
from unwind_analysis.saved_drift.promises import follow, promise_of
from unwind_analysis.saved_drift.sides import Sides, is_scanned


def compare_contracts(sides: Sides, pairs: list[tuple[Listed, Route]]) -> Iterator[Difference | None]:
    """Each None ends a step of the work."""
    catalog, likeness = sides.catalog, Likeness(sides.saved)
    unlike = []
    for old, route in pairs:
        unlike += [] if likeness.holds(old.place, catalog.contract(route)) else [(old, route)]
        yield None
    if not unlike:
        return
    mender = Mender(sides, unlike)
    found: list[Difference] = []
    references = _References(sides.saved.path)
    # A person writes as briefly as in an OpenAPI document, where a scan says all that it knows.
    dialects: dict[bool, Dialect] = {True: "spec", False: "3.1"}
    for is_exact, dialect in dialects.items():
        comparison = Comparison(catalog, sides.saved.path, dialect, references.follow, mender.writing)
        for old, route in unlike:
            if is_scanned(old.endpoint) == is_exact:
                comparison.add(route, promise_of(sides, old, catalog.contract(route)))
                yield None
        found += (one for one in comparison.differences() if is_exact or not _is_left_out(one))
    guarded = {id(route) for one in found if one.diagnostic.code == SECURITY for route in one.routes}
    for old, route in unlike:
        found += _other_roles(sides, old, route) if id(route) not in guarded else ()
        found += _other_media_type(sides, old, route)
    found = [one for one in found if not _may_be_unread(sides, one)]
    saved = {id(route): old.endpoint for old, route in unlike}
    yield from map(mender.with_fix, by_cause(sides, found, saved))
    yield from references.unfollowed.values()


class _References:
    def __init__(self, path: str) -> None:
        self._path = path
        self.unfollowed: dict[str, Difference] = {}

    def follow(self, reference: Written) -> Written | None:
        found, given = follow(reference), reference.get("$ref")
        if found is None and given and (target := given.node.text):
            is_own = target.startswith("#")
            reason = "does not exist" if is_own else "is outside the Spec"
            diagnostic = unfollowed_reference(Unfollowed(given.span, target, reason, is_own))
            self.unfollowed.setdefault(target, Difference(diagnostic, self._path, 1.0))
        return found


def _may_be_unread(sides: Sides, difference: Difference) -> bool:
    diagnostic = difference.diagnostic
    files = {diagnostic.span.path, *(one.span.path for one in diagnostic.related)}
    is_blind = bool(sides.catalog.analysis.gaps) or sides.is_unreadable(files)
    return diagnostic.code.startswith("missing-") and is_blind


def _is_left_out(difference: Difference) -> bool:
    promised = difference.promised
    return difference.is_plausible and (promised in (None, "any value") or str(promised).startswith("no "))


def _other_roles(sides: Sides, old: Listed, route: Route) -> Iterator[Difference]:
    contract, endpoint = sides.catalog.contract(route), old.endpoint
    promised, actual = ({role for one in side.guards for role in one.roles} for side in (endpoint, contract))
    if promised == actual or not (endpoint.auth == contract.auth == "required" and endpoint.guards):
        return
    if not (promised or is_scanned(endpoint)):
        return
    guard = next((one for one in contract.guards if one.roles), None)
    confidences = [one.confidence for one in endpoint.guards if one.roles]
    confidences += [one.evidence.confidence for one in contract.guards if one.roles]
    words = [
        f"needs the role {' or '.join(sorted(one))}" if one else "needs no role" for one in (promised, actual)
    ]
    difference = sides.difference(
        SECURITY,
        route.title,
        f"{words[1]} in the code, but {words[0]} in {sides.saved.path}",
        in_code=(guard and sides.catalog.token(guard.evidence.at)) or route.registration.focus,
        in_spec=("endpoints", old.place, "guards"),
        confidence=min(confidences),
        promised=words[0],
        actual=words[1],
        breaks=bool(actual) and not (promised and promised < actual),
        routes=[route],
    )
    yield replace(difference, diagnostic=replace(difference.diagnostic, subject=f"{route.title} security"))


def _other_media_type(sides: Sides, old: Listed, route: Route) -> Iterator[Difference]:
    body, details = sides.catalog.contract(route).body, old.endpoint.request_details
    if body and details and details.media_type and details.media_type != body.media_type:
        pointer = ("endpoints", old.place, "requestDetails")
        yield sides.mismatch(
            "type-mismatch",
            f"{route.title} body",
            details.media_type,
            body.media_type,
            in_code=route.registration.focus,
            in_spec=(*pointer, "mediaType"),
            confidence=min(details.confidence, body.evidence.confidence),
            fix=sides.fix(
                f"Take {body.media_type}", pointer, lambda data: data.update(mediaType=body.media_type)
            ),
            breaks=True,
            routes=[route],
        )
