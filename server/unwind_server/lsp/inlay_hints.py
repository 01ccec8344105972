"""The full path, after a path that is written differently."""

from lsprotocol import types

from unwind_analysis.facts import Route
from unwind_analysis.text import Span
from unwind_server.lsp.server import UnwindServer
from unwind_server.lsp.view import View

_MOST_PATHS = 2


def register(server: UnwindServer) -> None:
    @server.feature(types.TEXT_DOCUMENT_INLAY_HINT)
    async def inlay_hints(params: types.InlayHintParams) -> list[types.InlayHint]:
        uri, is_on = params.text_document.uri, server.settings.inlay_hints
        view = await server.prompt_view(uri, is_on=is_on, refresh="inlay_hint")
        if view is None:
            return []
        start, end = view.offset(params.range.start), view.offset(params.range.end)
        paths: dict[Span, list[str]] = {}
        for route in view.analysis.routes_by_file.get(view.path, []):
            written = route.registration.path
            if written and start <= written.end <= end and _differs(view, route, written):
                paths.setdefault(written, []).append(route.path)
        return [
            types.InlayHint(view.range(written).end, _label(list(dict.fromkeys(full))), padding_left=True)
            for written, full in sorted(paths.items())
            if view.is_intact(written)
        ]


def _differs(view: View, route: Route, written: Span) -> bool:
    """`:id` against `{id}` is no difference. A prefix is one, and so is a path that is computed."""
    source = view.analysis.source(written).replace("\\\\", "\\")
    is_literal = any(f"{quote}{route.registration.written}{quote}" in source for quote in "'\"`")
    return bool(route.base.strip("/")) or not is_literal


def _label(paths: list[str]) -> str:
    more = f" +{len(paths) - _MOST_PATHS}" if len(paths) > _MOST_PATHS else ""
    return f"→ {', '.join(paths[:_MOST_PATHS])}{more}"
