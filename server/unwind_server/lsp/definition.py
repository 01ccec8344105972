"""Go to definition: from an operation or a client's URL to the handler, and from a path to its operation."""

from lsprotocol import types

from unwind_analysis.text import Span
from unwind_server.lsp.client_urls import routes_called_at
from unwind_server.lsp.server import UnwindServer


def register(server: UnwindServer) -> None:
    @server.feature(types.TEXT_DOCUMENT_DEFINITION)
    async def definition(params: types.DefinitionParams) -> list[types.Location] | None:
        uri, is_on = params.text_document.uri, server.settings.definition
        if (
            is_on
            and server.scenarios
            and (own := await server.scenarios.covers.definition(uri, params.position))
        ):
            return own
        if is_on and server.contracts and (own := await server.contracts.definition(uri, params.position)):
            return own
        view = await server.view(uri, is_on=is_on)
        if view is None:
            return None
        offset = view.offset(params.position)
        if view.path in view.analysis.doc_files:
            from unwind_server.lsp import tagged_docs

            return await tagged_docs.definition(server, view, offset) or None

        def is_here(span: Span | None) -> bool:
            return span is not None and span.path == view.path and span.touches(offset)

        targets: list[Span] = []
        for route, operation in view.analysis.drift.matches:
            written = route.registration.path
            if any(map(is_here, (operation.span, operation.path_span, operation.id_span))):
                targets.append(route.handler.definition or route.registration.focus)
            # On a constant, the language's own server has the definition that is wanted.
            elif (
                written and is_here(written) and view.analysis.source(written).endswith(("'", '"', "`", "]"))
            ):
                targets.append(operation.span)
        called = routes_called_at(view.analysis, view.path, offset)
        targets += [route.handler.definition or route.registration.focus for route in called]
        return [view.location(span) for span in dict.fromkeys(targets)] or None
