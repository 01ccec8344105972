"""Work out every route's flow, because someone wants to know who reads and writes an entity."""

from unwind_analysis.catalog import Catalog
from unwind_server.lsp.analysed import Snapshot
from unwind_server.lsp.server import UnwindServer

_DONE = object()


async def trace_all(server: UnwindServer, snapshot: Snapshot) -> None:
    """Each flow is a question of its own, so that a hover can come between two. A newer snapshot ends it."""
    root = server.roots.get(snapshot.root)
    steps = await server.consult(snapshot, lambda catalog: catalog.graph.chores())
    if root is None or steps is None:
        return

    def advance(catalog: Catalog) -> bool:
        return next(steps, _DONE) is not _DONE

    # Questions come before the audit of drift, which these would hold up.
    await root.is_audited.wait()
    while await server.consult(snapshot, advance):
        pass


class BackgroundTracing:
    def __init__(self, server: UnwindServer) -> None:
        self._server = server
        self._under_way: set[int] = set()

    def start(self, snapshot: Snapshot) -> None:
        if id(snapshot) not in self._under_way:
            self._under_way.add(id(snapshot))
            self._server.in_background(self._run(snapshot))

    async def _run(self, snapshot: Snapshot) -> None:
        try:
            await trace_all(self._server, snapshot)
        finally:
            self._under_way.remove(id(snapshot))
