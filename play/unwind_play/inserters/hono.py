"""A Hono handler."""

import re

from unwind_analysis.text import Edit
from unwind_play.inserters.node_routers import route_statement
from unwind_play.inserters.spots import Spot, Wanted, find_spot, insert_at

_BASE_PATH = re.compile(r"""\.basePath\(\s*(?:['"`](.*?)/?['"`])?""")


def insert(wanted: Wanted) -> list[Edit]:
    spot = find_spot(wanted)
    # Hono has no method for the other verbs, and no escape for what starts a pattern.
    if spot is None or wanted.method in ("HEAD", "TRACE") or re.search(r"/:|\*", wanted.own_path):
        return []
    stub = wanted.stub(spot.statement.path, spot.receiver)
    if not _has_the_base(wanted, spot, stub.text.data.decode(errors="replace")):
        return []
    return [insert_at(stub.text, spot, route_statement(stub, "(c)", stub.own_path))]


def _has_the_base(wanted: Wanted, spot: Spot, source: str) -> bool:
    """One router can have views with different base paths, and the receiver may be any of them."""
    base, statement = wanted.point.base, spot.statement
    calls = (route.registration.call for route in wanted.analysis.routing.routes if route.base == base)
    if any(call.path == statement.path and statement.start <= call.start < statement.end for call in calls):
        return True
    views = _BASE_PATH.findall(source)
    is_only_view = len(views) == 1 and re.search(r"Hono\b[^;=]*\)\s*\.basePath", source) is not None
    return not views or (is_only_view and bool(views[0]) and base.endswith(views[0]))
