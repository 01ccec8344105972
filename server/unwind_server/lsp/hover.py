"""Hover on a route or its handler: each full path, its middleware, and the lines that made it."""

from collections.abc import Callable
from typing import NamedTuple

from lsprotocol import types

from unwind_analysis.facts import Function, Route
from unwind_analysis.text import Span
from unwind_server.lsp import markdown
from unwind_server.lsp.server import UnwindServer
from unwind_server.lsp.view import View

_MOST_ROUTES = 12


class _Style(NamedTuple):
    code: Callable[[str], str]
    prose: Callable[[str], str]
    link: Callable[[str, str, int], str]
    place: Callable[[str], str]
    strong: str
    rule: str


_MARKDOWN = _Style(markdown.code, markdown.prose, markdown.link, markdown.escape, "**", "\n\n---\n\n")
_PLAIN = _Style(str, str, lambda label, uri, line: label, str, "", "\n\n")
# Neovim shows backslash escapes, and hides a link's target but still wraps the line as if it were there.
_UNLINKED = _MARKDOWN._replace(link=_PLAIN.link, place=markdown.code)


def register(server: UnwindServer) -> None:
    @server.feature(types.TEXT_DOCUMENT_HOVER)
    async def hover(params: types.HoverParams) -> types.Hover | None:
        view = await server.view(params.text_document.uri, is_on=server.settings.hover)
        routes = view.routes_at(view.offset(params.position)) if view else []
        if view is None or not routes:
            return None
        document = server.client_capabilities.text_document
        formats = document and document.hover and document.hover.content_format
        is_plain = bool(formats) and types.MarkupKind.Markdown not in (formats or ())
        kind = types.MarkupKind.PlainText if is_plain else types.MarkupKind.Markdown
        style = _PLAIN if is_plain else _UNLINKED if server.editor_name == "Neovim" else _MARKDOWN
        return types.Hover(types.MarkupContent(kind, _describe(view, routes, style)))


def _describe(view: View, routes: list[Route], style: _Style) -> str:
    sections = [_section(view, route, style) for route in routes[:_MOST_ROUTES]]
    if rest := routes[_MOST_ROUTES:]:
        sections.append("Also " + ", ".join(style.code(route.title) for route in rest))
    return style.rule.join(sections)


def _section(view: View, route: Route, style: _Style) -> str:
    def linked(label: str, span: Span | None) -> str:
        return style.link(label, view.uri(span.path), view.analysis.line(span)) if span else label

    def function(one: Function) -> str:
        label = style.code(one.name) if one.name else "inline function"
        return linked(label, one.definition or one.mention) + (" (conditional)" if one.is_conditional else "")

    about = [route.resolution, f"confidence {route.confidence}"]
    if len(view.analysis.routing.services) > 1:
        about.append(style.prose(route.service))
    paragraphs = [f"{style.strong}{style.code(route.title)}{style.strong} · {' · '.join(about)}"]
    if route.conditions:
        paragraphs.append(f"Only {style.prose(', and '.join(route.conditions))}")
    if route.assumptions:
        paragraphs.append(f"Assumes that {style.prose(', and '.join(route.assumptions))}")
    if route.handler.name:
        paragraphs.append(f"Handler: {function(route.handler)}")
    if route.middleware:
        paragraphs.append(f"Middleware: {' → '.join(map(function, route.middleware))}")
    steps = [
        f"- {linked(style.place(view.analysis.where(span)), span)} {role}"
        + (f" {style.code(detail)}" if detail else "")
        for role, span, detail in route.steps
    ]
    return "\n\n".join([*paragraphs, "\n".join(steps)])
