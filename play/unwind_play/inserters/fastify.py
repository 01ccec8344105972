"""A Fastify handler."""

from unwind_analysis.text import Edit
from unwind_play.inserters.node_routers import route_statement
from unwind_play.inserters.spots import Wanted, insert_beside_routes
from unwind_play.inserters.stub import Stub


def insert(wanted: Wanted) -> list[Edit]:
    return insert_beside_routes(wanted, _handler)


def _handler(stub: Stub) -> list[str]:
    return route_statement(stub, "async (request, reply)", stub.own_path.replace(":", "::"))
