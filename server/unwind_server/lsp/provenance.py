"""Go to provenance: the registration, each mount and each constant that made a route, or a field's sources.

These are commands of the server, which then asks the editor to show a place. That works in any editor.
"""

from lsprotocol import types

from unwind_analysis.facts import Route, Step
from unwind_server.lsp import uris
from unwind_server.lsp.field_sources import origins_at
from unwind_server.lsp.rebuild import GO_TO_SPEC, node_origins
from unwind_server.lsp.server import UnwindServer
from unwind_server.lsp.sources import Source
from unwind_server.lsp.view import View

GO_TO_PROVENANCE = "unwind.goToProvenance"
SHOW_LOCATION = "unwind.showLocation"


def register(server: UnwindServer) -> None:
    @server.command(GO_TO_PROVENANCE)
    async def go_to_provenance(uri: str, position: types.Position) -> list[types.Location]:
        """Go to the route's one source, or let the user pick among them. Return all of them."""
        view = await server.view(uri, is_on=server.settings.provenance)
        if view is None:
            return []
        offset = view.offset(position)
        if routes := view.routes_at(offset):
            name, named = routes[0].title, routes[0].registration.name
            offset = named.start if named.path == view.path else offset
            choices = {step_title(view, step): view.location(step.span) for step in steps_of(routes)}
        elif origins := await server.consult(view.snapshot, lambda one: origins_at(one, view.path, offset)):
            name = origins.title
            choices = {
                f"{label} ({view.analysis.where(at)})": view.location(at) for label, at in origins.sources
            }
        else:
            name, choices = "", {}
        node, sources = await node_origins(server, view, offset)
        return await _go_to_one(server, name or node, _choices(sources) | choices)

    @server.command(GO_TO_SPEC)
    async def go_to_spec(uri: str, position: types.Position) -> list[types.Location]:
        """Let the user pick between a target's node in the Spec and its legacy lines."""
        view = await server.view(uri)
        node, sources = await node_origins(server, view, view.offset(position)) if view else ("", [])
        return await _go_to_one(server, node, _choices(sources))

    @server.command(SHOW_LOCATION)
    async def show(location: types.Location) -> None:
        if server.roots_around(uris.to_path(location.uri) or ""):
            await show_location(server, location)


async def show_location(server: UnwindServer, location: types.Location) -> None:
    if server.supports("window.show_document.support"):
        params = types.ShowDocumentParams(location.uri, take_focus=True, selection=location.range)
        await server.window_show_document_async(params)
    else:
        server.tell(f"{location.uri}, line {location.range.start.line + 1}", types.MessageType.Info)


async def choose(server: UnwindServer, question: str, titles: list[str]) -> str:
    """Ask only if there is a choice. It is empty if the user declines."""
    if len(titles) == 1:
        return titles[0]
    items = [types.MessageActionItem(title) for title in titles]
    answer = await server.window_show_message_request_async(
        types.ShowMessageRequestParams(types.MessageType.Info, question.replace("](", "] ("), items)
    )
    return answer.title if answer else ""


def _choices(sources: list[Source]) -> dict[str, types.Location]:
    return {f"{one['label']} ({one['place']})": one["location"] for one in sources}


async def _go_to_one(
    server: UnwindServer, name: str, choices: dict[str, types.Location]
) -> list[types.Location]:
    if choices and (title := await choose(server, f"Where {name} comes from", list(choices))) in choices:
        await show_location(server, choices[title])
    return list(choices.values())


def steps_of(routes: list[Route]) -> list[Step]:
    return list({step.span: step for route in routes for step in route.steps}.values())


def step_title(view: View, step: Step) -> str:
    return " ".join(filter(None, [step.role, step.detail, f"({view.analysis.where(step.span)})"]))
