"""Put the application together. Routes find the `Hub` at `request.app.state.hub`."""

from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager

from anyio.to_thread import current_default_thread_limiter
from fastapi import Depends, FastAPI

from unwind_server.hub.api import accounts, artifacts, projects, views
from unwind_server.hub.api.asking import bearer
from unwind_server.hub.api.failures import handle_failures
from unwind_server.hub.gate import Gate
from unwind_server.hub.storage.folder import Hub
from unwind_server.hub.web.app import add_pages

_THREADS = 200


def create_app(hub: Hub, hosts: Collection[str] | None = ()) -> FastAPI:
    """`hosts` are the names besides loopback's that it answers to, or None for any."""
    app = FastAPI(openapi_url=None, redirect_slashes=False, lifespan=_with_more_threads)
    app.state.hub = hub
    app.add_middleware(Gate, hosts=hosts)
    handle_failures(app)
    app.get("/health")(_health)
    for routes in (accounts, projects, artifacts, views):
        app.include_router(routes.router, prefix="/api", dependencies=[Depends(bearer)])
    add_pages(app)
    return app


@asynccontextmanager
async def _with_more_threads(_: FastAPI) -> AsyncIterator[None]:
    """Readers who wait for one slow view must not take every thread from the pushes."""
    current_default_thread_limiter().total_tokens = _THREADS
    yield


async def _health() -> dict[str, str]:
    return {"status": "ok"}
