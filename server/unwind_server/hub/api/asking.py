"""What routes depend on. FastAPI would read a declared body before the token, so routes declare none."""

from typing import Annotated, Any

from fastapi import Depends, Query, Request
from pydantic import ValidationError
from starlette.concurrency import run_in_threadpool

from unwind_model.hub import Ask, Scope
from unwind_server.hub.accounts.access import Caller, authenticate, enter
from unwind_server.hub.api.failures import invalid
from unwind_server.hub.errors import HubError
from unwind_server.hub.gate import BODY_LIMIT
from unwind_server.hub.storage.folder import Hub

Offset = Annotated[int, Query(ge=0, le=2**31)]
Limit = Annotated[int, Query(ge=1, le=500)]


async def _hub(request: Request) -> Hub:
    hub: Hub = request.app.state.hub
    return hub


TheHub = Annotated[Hub, Depends(_hub)]


def bearer(hub: TheHub, request: Request) -> Caller:
    """The API takes no cookie, so no other site can make a browser call it."""
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not secret.strip():
        raise HubError("unauthenticated", "send a token, as `Authorization: Bearer TOKEN`")
    return authenticate(hub, secret.strip())


TheCaller = Annotated[Caller, Depends(bearer)]


def body(model: type[Ask], scope: Scope, limit: int | None = None) -> Any:
    """Read the body only of a caller who has `scope`, and is a member if the route is a project's."""

    def permit(hub: TheHub, caller: TheCaller, request: Request) -> None:
        if "project" in request.path_params:
            enter(hub, caller, request.path_params["project"], scope)
        caller.require(scope)

    async def read(request: Request, _: Annotated[None, Depends(permit)]) -> Ask:
        if limit:
            request.scope[BODY_LIMIT] = limit
        data = await request.body()
        try:
            return await run_in_threadpool(model.model_validate_json, data)
        except ValidationError as error:
            raise invalid(error.errors(include_input=False)) from None

    return Depends(read)
