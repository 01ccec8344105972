"""Report the endpoints that only one side has, and those that have another address."""

from collections.abc import Iterator
from functools import partial

from unwind_analysis.compile import stored_endpoint
from unwind_analysis.drift.compare import is_worth_documenting
from unwind_analysis.drift.differences import Difference, Fix
from unwind_analysis.drift.drafts import Drafts
from unwind_analysis.facts import Route
from unwind_analysis.saved_drift.addresses import Addresses, Listed, Move, cause_of
from unwind_analysis.saved_drift.keeping import rename, retirement
from unwind_analysis.saved_drift.shelving import shelve
from unwind_analysis.saved_drift.sides import Sides, stored
from unwind_model.ids import endpoint_id


def compare_addresses(sides: Sides, addresses: Addresses) -> Iterator[Difference]:
    for move in addresses.moves:
        if any(old.endpoint.priority != "DONT" for old, _ in move.pairs):
            yield _moved(sides, move)
    yield from (_missing(sides, old) for old in addresses.gone if old.endpoint.priority != "DONT")
    # A person's Spec of one service says nothing of the others.
    services = {route.service for _, route in addresses.pairs} or {one.service for one in sides.routes}
    for route in addresses.added:
        is_expected = route.service in services and is_worth_documenting(route)
        if is_expected or not (sides.is_handwritten or route.is_hidden):
            yield _undocumented(sides, route)


def _moved(sides: Sides, move: Move) -> Difference:
    (first, route), count, path = move.pairs[0], move.size, sides.saved.path
    told = f"is in {path}, but the code serves it as {move.after}"
    if count > 1:
        told = f"is the prefix of {count} endpoints in {path}, but the code serves them under {move.after}"

    def apply(drafts: Drafts) -> None:
        for (place, old), new in move.pairs:
            is_shared = old.id.endswith(f"@{old.service}")
            identity = endpoint_id(new.file, new.method, new.path, new.service if is_shared else None)
            changed = {
                key: getattr(new, key) for key in ("method", "path") if getattr(old, key) != getattr(new, key)
            }
            rename(sides.draft(drafts, ("endpoints", place)), identity, changed)

    return sides.difference(
        "missing-endpoint",
        move.before,
        told,
        in_code=cause_of(sides.catalog.analysis, move),
        in_spec=("endpoints", first.place, "path" if first.endpoint.method == route.method else "method"),
        confidence=move.confidence,
        promised=move.before,
        actual=move.after,
        fix=Fix(f"Move {move.before} to {move.after} in {path}", apply),
        breaks=True,
        routes=[new for _, new in move.pairs],
    )


def _missing(sides: Sides, old: Listed) -> Difference:
    pointer = ("endpoints", old.place)
    return sides.difference(
        "missing-endpoint",
        old.title,
        f"is in {sides.saved.path}, but no route serves it",
        in_code=None,
        in_spec=(*pointer, "path"),
        confidence=old.endpoint.confidence,
        promised=old.title,
        fix=retirement(sides, old.title, old.endpoint, pointer),
        breaks=True,
    )


def _undocumented(sides: Sides, route: Route) -> Difference:
    return sides.difference(
        "undocumented-endpoint",
        route.title,
        f"is not in {sides.saved.path}",
        in_code=route.registration.focus,
        in_spec=("endpoints",),
        confidence=route.confidence,
        actual=route.title,
        fix=Fix(f"Add {route.title} to {sides.saved.path}", partial(_add, sides, route)),
        routes=[route],
    )


def _add(sides: Sides, route: Route, drafts: Drafts) -> None:
    """It goes where a scan would put it, as far as the Spec is still in that order."""
    is_ambiguous = sum((one.file, one.title) == (route.file, route.title) for one in sides.routes) > 1
    contract = sides.storer.endpoint_fields(sides.catalog.contract(route))
    entry = stored(stored_endpoint(sides.catalog.analysis, [route], contract, is_ambiguous=is_ambiguous))
    later = {(one.method, one.path) for one in sides.routes[sides.routes.index(route) + 1 :]}
    listed = sides.draft(drafts, ("endpoints",))
    places = (at for at, one in enumerate(listed) if (one.get("method"), one.get("path")) in later)
    listed.insert(next(places, len(listed)), shelve(sides, drafts, entry))
