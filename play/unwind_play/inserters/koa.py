"""A handler on a Koa router. An application has no method for one."""

import re

from unwind_analysis.text import Edit
from unwind_play.inserters.node_routers import escape_pattern, route_statement
from unwind_play.inserters.spots import Wanted, find_spot, insert_at

_MAKES_ROUTER = re.compile(r"(new )?[\w$.]*[rR]outer\b|require\(.[@\w/-]*router")
_KOA_ROUTE = re.compile(r"\.use\(\s*[\w$]+\.(get|post|put|patch|delete|del|all)\(")


def insert(wanted: Wanted) -> list[Edit]:
    source, spot = wanted.analysis.source, find_spot(wanted)
    is_router = _MAKES_ROUTER.match(source(wanted.point.call))
    if spot is None or not is_router or _KOA_ROUTE.search(source(spot.statement)):
        return []
    stub = wanted.stub(spot.statement.path, spot.receiver)
    return [insert_at(stub.text, spot, route_statement(stub, "async (ctx)", escape_pattern(stub.own_path)))]
