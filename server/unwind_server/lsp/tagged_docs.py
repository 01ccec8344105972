"""Tagged docs in the editor: completing an anchor, going to its node, its hover, and setting a priority.

Their diagnostics and the fix of a stale anchor come with the audit. Nothing imports this until a project
has tagged docs.
"""

import re
from collections.abc import Iterator

from lsprotocol import types

from unwind_analysis.catalog import Catalog
from unwind_analysis.limits import MAX_ROUTES_UNASKED
from unwind_analysis.markdown import one_line
from unwind_analysis.tagged.finding import Anchored, anchored_in
from unwind_analysis.tagged.pages import Item, read_page
from unwind_analysis.tagged.syntax import SPELLINGS, escaped_id
from unwind_analysis.tagged.tagging import tagging
from unwind_analysis.tagged.targets import Kind, Target
from unwind_analysis.text import Span, apply_edits
from unwind_server.lsp.contract_text import Writer
from unwind_server.lsp.notes_text import describe_target
from unwind_server.lsp.provenance import SHOW_LOCATION
from unwind_server.lsp.server import UnwindServer
from unwind_server.lsp.styles import style_of
from unwind_server.lsp.view import View

_TYPED_ANCHOR = re.compile(
    r"(?P<head>.*<!--\s*unwind\s*:(?P<gap>\s*))(?P<typed>(?:(?!-->).)*)", re.IGNORECASE
)
_ANCHOR_REST = re.compile(r"(?P<rest>.*?)(?P<gap>\s*)-->")


async def complete(server: UnwindServer, view: View, position: types.Position) -> list[types.CompletionItem]:
    """Nodes without an anchor come first. Fields are offered once their entity's id and a dot are typed."""
    text, offset = view.text, view.offset(position)
    line = text.line_of(offset)
    typed = _TYPED_ANCHOR.fullmatch(text.slice(text.line_start(line), offset))
    if typed is None:
        return []
    rest = _ANCHOR_REST.match(text.slice(offset, text.line_end(line)))
    start = text.line_start(line) + len(typed["head"].encode())
    replaced = view.range(Span(view.path, start, offset + len(rest["rest"].encode() if rest else b"")))
    before, after = " " * (not typed["gap"]), " " * (not rest["gap"]) if rest else " -->"
    owner = typed["typed"].rpartition(".")[0]

    def offer(catalog: Catalog) -> list[types.CompletionItem]:
        anchored = anchored_in(catalog)
        kinds: tuple[Kind, ...] = ("endpoint", "entity", "operation")
        return [
            types.CompletionItem(
                label=one_line(one.id),
                kind=types.CompletionItemKind.Reference,
                detail=one_line(f"{one.kind} {one.title}"),
                sort_text=f"{int(bool(anchored.items_of(one)))}{one.id}",
                text_edit=types.TextEdit(replaced, before + escaped_id(one.id) + after),
            )
            for kind in kinds
            for one in anchored.targets(kind).all
            if one.kind != "field" or one.id.rpartition(".")[0] == owner
        ]

    return await server.consult(view.snapshot, offer) or []


async def definition(server: UnwindServer, view: View, offset: int) -> list[types.Location]:
    def place(catalog: Catalog) -> Span | None:
        anchored = anchored_in(catalog)
        target = anchored.find(item.id) if item else None
        return target and anchored.place(target)

    item = _anchor_at(view, offset)
    span = await server.consult(view.snapshot, place) if item else None
    return [view.location(span)] if span else []


async def hover(server: UnwindServer, view: View, offset: int) -> types.Hover | None:
    """The stub's facts are as they were once, and these as they are now."""

    def write(catalog: Catalog) -> str | None:
        anchored = anchored_in(catalog)
        target = anchored.find(item.id) if item else None
        return target and "\n\n".join(_paragraphs(Writer(view, style, catalog), anchored, target))

    item, style = _anchor_at(view, offset), style_of(server)
    text = await server.consult(view.snapshot, write) if item else None
    return (
        types.Hover(types.MarkupContent(style.kind, text), view.range(item.span)) if item and text else None
    )


async def priority_actions(server: UnwindServer, view: View, offset: int) -> list[types.CodeAction]:
    """In a doc they are for the item at the cursor, and on a route for the item that it has."""

    def items_of_route(catalog: Catalog) -> list[Item]:
        anchored = anchored_in(catalog)
        items = anchored.items_of(target) if (target := anchored.of_route(routes[0])) else []
        return sorted(items, key=lambda one: not one.tags)

    if view.path in view.analysis.doc_files:
        line = view.text.line_of(offset) + 1
        around = (one for one in _items(view) if line in one.lines and one.is_closed)
        items = sorted(around, key=lambda one: (one.line != line, -one.line))
    else:
        routes = view.routes_at(offset)
        # Editors ask at each move of the cursor, which in a large project must not wait for the audit.
        is_asked = len(routes) == 1 and len(view.analysis.routing.routes) <= MAX_ROUTES_UNASKED
        items = (await server.consult(view.snapshot, items_of_route) if is_asked else None) or []
    return list(_actions(view, items[0])) if items else []


def _actions(view: View, item: Item) -> Iterator[types.CodeAction]:
    text = view.analysis.texts[item.span.path]
    for priority, spelled in SPELLINGS.items():
        if {one.priority for one in item.tags} == {priority}:
            continue
        edits, cursor = tagging(item, text, priority)
        place = view.positions.range(apply_edits(text, edits), Span(item.span.path, cursor, cursor))
        location = types.Location(view.uri(item.span.path), place)
        yield types.CodeAction(
            title=f"Set the priority to {spelled[1:-1]}",
            kind=types.CodeActionKind.RefactorRewrite,
            edit=view.workspace_edit(edits),
            command=types.Command("Give the rationale", SHOW_LOCATION, arguments=[location]),
        )


def _paragraphs(writer: Writer, anchored: Anchored, target: Target) -> Iterator[str]:
    style, place = writer.style, anchored.place(target)
    where = f" · {writer.place(place)}" if place else ""
    yield f"{style.strong}{style.code(target.title)}{style.strong} · {target.kind}{where}"
    yield from describe_target(writer, anchored, target)
    if route := target.node.route:
        yield from writer.contract(writer.catalog.contract(route))


def _items(view: View) -> tuple[Item, ...]:
    return read_page(view.analysis.doc_files[view.path], view.text).items


def _anchor_at(view: View, offset: int) -> Item | None:
    on_line = [one for one in _items(view) if one.line == view.text.line_of(offset) + 1]
    return next((one for one in on_line if one.span.touches(offset)), on_line[0] if on_line else None)
