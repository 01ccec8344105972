"""Insert a handler for a documented endpoint, in the router with the longest matching path."""

from unwind_analysis.analysis import Analysis
from unwind_analysis.drift.compare import Missing
from unwind_analysis.drift.documents import METHODS
from unwind_analysis.routing import templates
from unwind_analysis.text import Edit
from unwind_play.inserters import INSERTERS
from unwind_play.inserters.spots import Wanted


def insert_handler(analysis: Analysis, missing: Missing) -> list[Edit]:
    """Return the edits, the handler's first, or none if no router is written in a way that allows them."""
    method, path = missing.operation.method, missing.path
    if method.lower() not in METHODS or not path.isprintable():
        return []
    points = [
        point
        for point in analysis.routing.mount_points
        if point.service == missing.pairing.service.name and _holds(point.base, path)
    ]
    for point in sorted(points, key=lambda point: -len(point.base.rstrip("/"))):
        insert = INSERTERS.get(point.framework)
        if edits := insert and insert(Wanted(analysis, point, method, path)):
            return edits
    return []


def _holds(base: str, path: str) -> bool:
    prefix = templates.shape(base).rstrip("/")
    return f"{templates.shape(path)}/".startswith(f"{prefix}/")
