"""Tools for endpoints."""

from functools import partial
from http import HTTPMethod
from typing import Annotated

from pydantic import Field

from unwind_analysis.compile import compile_endpoints
from unwind_analysis.routing.records import ANY
from unwind_analysis.search import search_routes
from unwind_model.spec import AuthLevel
from unwind_server.mcp.finding import find_endpoint, find_path, require_among, require_service
from unwind_server.mcp.live import State
from unwind_server.mcp.paging import Json
from unwind_server.mcp.question import Listing, Question, data_of, present

ServiceName = Annotated[str | None, Field(description="Needed only where several services have it.")]


class ListEndpoints(Question):
    """List HTTP endpoints with their full paths, auth, handlers and source lines."""

    lists = "endpoints"

    query: str | None = Field(None, description="Words of the path or the handler's name, or a URL.")
    method: str | None = None
    service: str | None = None
    file: str | None = Field(None, description="A file or folder that registers or handles them.")
    auth: AuthLevel | None = None

    def listing(self, state: State) -> Listing:
        routing = state.analysis.routing
        require_service(state, self.service)
        if self.method and self.method.upper() not in HTTPMethod.__members__:
            require_among("method", self.method.upper(), (one.method for one in routing.routes))
        searched = set(map(id, search_routes(routing.routes, self.query or "")))
        within = f"{find_path(state, self.file or '.')}/"
        chosen = []
        for identity, (route, *_) in state.routes.items():
            files = (route.file, (route.handler.definition or route.registration.call).path)
            if (
                id(route) in searched
                and self.service in (None, route.service)
                and (not self.method or route.method in (self.method.upper(), ANY))
                and (within == "./" or any(f"{one}/".startswith(within) for one in files))
                and (self.auth is None or state.catalog.contract(route).auth == self.auth)
            ):
                chosen.append(identity)
        unresolved = sum(one.kind == "unresolved" for one in routing.surfaces)
        is_partial = unresolved or routing.opaque or state.analysis.gaps
        caveat = {"note": "There may be more endpoints. get_overview lists what was not resolved."}
        return Listing(chosen, partial(_summary, state), caveat if is_partial else None)


class GetEndpoint(Question):
    """Get one endpoint's contract: parameters, body, responses by status, auth, guards and rate limits, each
    with its confidence and source line. `schemas` has what its `$ref`s name."""

    lists = "schemas"

    endpoint: str = Field(description='"POST /orders/{id}", a URL, or an id.')
    service: ServiceName = None

    def listing(self, state: State) -> Listing:
        identity = find_endpoint(state, self.endpoint, self.service)
        (endpoint,), storer = compile_endpoints(state.catalog, {identity: state.routes[identity]})
        schemas = [{"name": name, "schema": schema} for name, schema in storer.named_schemas().items()]
        # A priority is a person's to give, and a scan's is only the default.
        contract = {key: value for key, value in data_of(endpoint).items() if key != "priority"}
        return Listing(schemas, heading=contract)


def _summary(state: State, identity: str) -> Json:
    route = state.routes[identity][0]
    return present(
        {
            "id": identity,
            "service": route.service,
            "method": route.method,
            "path": route.path,
            "auth": state.catalog.contract(route).auth,
            "handler": route.handler.name,
            "source": state.analysis.where(route.handler.definition or route.registration.focus),
            "conditions": list(route.conditions),
        }
    )
