"""One lens for each registration, which opens its flow, and others for tests, scenarios and ratings."""

from lsprotocol import types

from unwind_analysis.facts import Route
from unwind_server.lsp.fill import fill_lenses
from unwind_server.lsp.flows import flow_command
from unwind_server.lsp.rebuild import node_lenses
from unwind_server.lsp.server import UnwindServer
from unwind_server.lsp.tested import TestLenses


def register(server: UnwindServer) -> None:
    tested = TestLenses(server)

    @server.feature(types.TEXT_DOCUMENT_CODE_LENS, types.CodeLensOptions(resolve_provider=False))
    async def code_lenses(params: types.CodeLensParams) -> list[types.CodeLens]:
        uri, is_on = params.text_document.uri, server.settings.code_lens
        if is_on and server.scenarios and (own := await server.scenarios.lenses.on_scenarios(uri)):
            return own
        if is_on and server.contracts and (own := await server.contracts.lenses(uri)):
            return own
        view = await server.prompt_view(uri, is_on=is_on, refresh="code_lens")
        if view is None:
            return []
        of_scenarios = server.scenarios.lenses.on_routes(view) if server.scenarios else ()
        return [
            types.CodeLens(view.range(name), flow_command(view, _title(routes), name.start))
            for routes in view.registrations()
            for name in [routes[0].registration.name]
        ] + [
            *await tested.lenses(view),
            *node_lenses(server, view),
            *of_scenarios,
            *fill_lenses(server, view),
        ]


def _title(routes: list[Route]) -> str:
    first = routes[0]
    parts = [first.title + (f" +{len(routes) - 1} more" if len(routes) > 1 else "")]
    if first.middleware:
        parts.append(f"{len(first.middleware)} middleware")
    if all(route.conditions for route in routes):
        parts.append("conditional")
    return " · ".join(parts)
