"""Call hierarchy: callers up to the endpoints, and callees down to the entities."""

from collections.abc import Callable
from typing import TypeVar

from lsprotocol import types

from unwind_analysis.catalog import Catalog
from unwind_analysis.facts import Route
from unwind_analysis.functions.outline import Definition
from unwind_analysis.graph.graph import Touched
from unwind_analysis.narration.hierarchy import Call, Member, incoming, members_at, outgoing
from unwind_analysis.shapes.entities import Entity
from unwind_analysis.storing import id_of as id_of_entity
from unwind_analysis.text import Span
from unwind_server.lsp.entity_users import trace_all
from unwind_server.lsp.flows import id_of_route
from unwind_server.lsp.server import UnwindServer
from unwind_server.lsp.view import View

# For a function, the nearest missing flows are worked out, in turns so that a hover can come between two.
_TRACES_IN_A_TURN = 1
_MOST_TURNS = 15
_KINDS = {
    "module": types.SymbolKind.File,
    "class": types.SymbolKind.Class,
    "function": types.SymbolKind.Function,
    "method": types.SymbolKind.Method,
}

Answer = TypeVar("Answer")


def offer(server: UnwindServer) -> None:
    """VS Code asks only one provider, so a server that has this switched off must not announce it."""

    async def ask(
        item: types.CallHierarchyItem, question: Callable[[View, Catalog, Member], Answer]
    ) -> Answer | None:
        view = await server.view(item.uri, is_on=server.settings.call_hierarchy)
        if view is None:
            return None

        def answer(catalog: Catalog) -> Answer | None:
            member = _find(view, catalog, item)
            return None if member is None else question(view, catalog, member)

        return await server.consult(view.snapshot, answer)

    @server.feature(types.TEXT_DOCUMENT_PREPARE_CALL_HIERARCHY)
    async def prepare(params: types.CallHierarchyPrepareParams) -> list[types.CallHierarchyItem] | None:
        view = await server.view(params.text_document.uri, is_on=server.settings.call_hierarchy)
        if view is None:
            return None
        offset = view.offset(params.position)

        def items(catalog: Catalog) -> list[types.CallHierarchyItem]:
            members = members_at(catalog, view.path, offset, view.routes_at(offset))
            return [_item(view, catalog, one) for one in members]

        return await server.consult(view.snapshot, items) or None

    @server.feature(types.CALL_HIERARCHY_INCOMING_CALLS)
    async def incoming_calls(
        params: types.CallHierarchyIncomingCallsParams,
    ) -> list[types.CallHierarchyIncomingCall] | None:
        if params.item.kind == types.SymbolKind.Struct and (view := await server.view(params.item.uri)):
            await trace_all(server, view.snapshot)
        for _ in range(_MOST_TURNS):
            if await ask(params.item, _is_traced) is not False:
                break
        return await ask(params.item, _incoming)

    @server.feature(types.CALL_HIERARCHY_OUTGOING_CALLS)
    async def outgoing_calls(
        params: types.CallHierarchyOutgoingCallsParams,
    ) -> list[types.CallHierarchyOutgoingCall] | None:
        return await ask(params.item, _outgoing)


def _touched(catalog: Catalog, member: Definition | Entity, limit: int) -> tuple[list[Touched], bool]:
    if isinstance(member, Entity):
        users = catalog.graph.users_of(member, limit)
        return [*users.writers, *users.readers], users.is_complete
    return catalog.graph.impact(member, limit)


def _is_traced(view: View, catalog: Catalog, member: Member) -> bool:
    return isinstance(member, Route) or _touched(catalog, member, _TRACES_IN_A_TURN)[1]


def _incoming(view: View, catalog: Catalog, member: Member) -> list[types.CallHierarchyIncomingCall]:
    calls = [] if isinstance(member, Route) else incoming(catalog, member, _touched(catalog, member, 0)[0])
    return [
        types.CallHierarchyIncomingCall(
            _item(view, catalog, one.member, one.how), _ranges(view, catalog, one.member, one)
        )
        for one in calls
    ]


def _outgoing(view: View, catalog: Catalog, member: Member) -> list[types.CallHierarchyOutgoingCall]:
    return [
        types.CallHierarchyOutgoingCall(
            _item(view, catalog, one.member, one.how), _ranges(view, catalog, member, one)
        )
        for one in ([] if isinstance(member, Entity) else outgoing(catalog, member))
    ]


def _ranges(view: View, catalog: Catalog, caller: Member, call: Call) -> list[types.Range]:
    """They must be in the caller's file, and Neovim lists no call that has none."""
    name, _ = _spans(catalog, caller)
    return [view.range(one) for one in [one for one in call.spans if one.path == name.path] or [name]]


def _spans(catalog: Catalog, member: Member) -> tuple[Span, Span]:
    """Return its name, and all of it. Editors refuse an item whose name is not within that."""
    if isinstance(member, Route):
        name, whole = member.registration.focus, member.registration.own_part
    elif isinstance(member, Entity):
        name = whole = catalog.details.span(member.at, member.name) or Span(member.at.path, 0, 0)
    else:
        name, whole = catalog.graph.span(member), catalog.graph.whole(member)
    if whole.path != name.path:
        return name, name
    return name, Span(name.path, min(name.start, whole.start), max(name.end, whole.end))


def _identity(member: Member) -> str:
    if isinstance(member, Route):
        return id_of_route(member)
    return id_of_entity(member) if isinstance(member, Entity) else member.id


def _item(view: View, catalog: Catalog, member: Member, how: str = "calls") -> types.CallHierarchyItem:
    name, whole = _spans(catalog, member)
    if isinstance(member, Route):
        title, kind = member.title, types.SymbolKind.Event
    else:
        title = member.name
        kind = types.SymbolKind.Struct if isinstance(member, Entity) else _KINDS[member.kind]
    return types.CallHierarchyItem(
        name=title,
        kind=kind,
        uri=view.uri(name.path),
        range=view.range(whole),
        selection_range=view.range(name),
        detail=name.path if how == "calls" else f"{how} · {name.path}",
        data=_identity(member),
    )


def _find(view: View, catalog: Catalog, item: types.CallHierarchyItem) -> Member | None:
    """An item may be older than an edit, so its place only settles which of several overloads it is."""
    members: list[Member] = [*catalog.details.outline(view.path), *view.analysis.routing.routes]
    members += catalog.entities
    offset = view.offset(item.selection_range.start)
    found = (one for one in members if _identity(one) == item.data)
    return min(found, key=lambda one: abs(_spans(catalog, one)[0].start - offset), default=None)
