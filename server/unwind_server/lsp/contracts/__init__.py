"""Contracts in the editor.

Each Spec that has some is a *sheet*. A thread reads each text of it into a *page*, which has the lints and
answers hovers. After a pause, a process proves the page. Nothing waits for that process.
"""

import asyncio
from collections.abc import Iterator, Mapping
from dataclasses import replace

from lsprotocol import types

from unwind_analysis.checks.silence import is_silenced
from unwind_analysis.facts import Diagnostic, Related
from unwind_analysis.text import Span, Text
from unwind_server.lsp import uris
from unwind_server.lsp.analysed import Snapshot
from unwind_server.lsp.contract_commands import name_of, texts_of
from unwind_server.lsp.contracts.completion import offers_at
from unwind_server.lsp.contracts.hovers import described
from unwind_server.lsp.contracts.lenses import lenses_of
from unwind_server.lsp.contracts.prover import Provers
from unwind_server.lsp.contracts.sheet import Sheet
from unwind_server.lsp.contracts.targets import Target, target_at
from unwind_server.lsp.diagnostics import placed
from unwind_server.lsp.server import UnwindServer
from unwind_server.lsp.styles import style_of

# Outcomes come in bursts, and the editor draws each refresh.
_GATHERING_SECONDS = 0.1


class Contracts:
    def __init__(self, server: UnwindServer) -> None:
        self._server = server
        self.sheets: dict[str, Sheet] = {}
        self.provers = Provers(server)
        self._sent: dict[str, types.PublishDiagnosticsParams] = {}
        self._timer: asyncio.TimerHandle | None = None
        server.when_current.append(self._send_outside)

    def add(self, path: str) -> None:
        if text := texts_of(self._server).get(path):
            name = name_of(self._server, path)
            self.sheets[path] = Sheet(self._server, name, text, self.provers, self._changed)

    def follow(self, texts: Mapping[str, Text]) -> None:
        for path, sheet in list(self.sheets.items()):
            if path in texts:
                sheet.follow(texts[path])
            else:
                self.sheets.pop(path).close()
        if not self.sheets:
            self.provers.drop_spare()
        self._send_outside()

    def diagnostics_in(self, snapshot: Snapshot) -> list[Diagnostic]:
        analysis = snapshot.analysis
        return analysis.unsilenced(
            _in_file(one, relative)
            for path, sheet in self.sheets.items()
            if (relative := uris.below(snapshot.root, path) or "") in analysis.texts
            and analysis.texts[relative].data == sheet.text.data
            for one in sheet.diagnostics
            # The audit says that of the saved Spec.
            if not (one.code == "invalid-document" and relative == analysis.saved)
        )

    async def hover(self, uri: str, position: types.Position) -> types.Hover | None:
        for sheet, target in await self._targets(uri, position):
            style = style_of(self._server)
            if text := described(target, sheet, style, uri):
                return types.Hover(types.MarkupContent(style.kind, text), self._range(sheet, target.span))
        return None

    async def definition(self, uri: str, position: types.Position) -> list[types.Location]:
        return [
            types.Location(uri, self._range(sheet, target.page.name_span(target.declared)))
            for sheet, target in await self._targets(uri, position)
            if target.declared
        ]

    async def lenses(self, uri: str) -> list[types.CodeLens]:
        if not (sheet := self.sheets.get(uris.to_path(uri) or "")):
            return []
        await sheet.read()
        return [types.CodeLens(self._range(sheet, span), one) for span, one in lenses_of(sheet, uri)]

    async def complete(self, name: str, text: Text, offset: int) -> list[types.CompletionItem] | None:
        offers = await asyncio.to_thread(offers_at, name, text, offset)
        return [
            types.CompletionItem(
                label=one.label,
                kind=one.kind,
                detail=one.detail,
                documentation=one.about or None,
                sort_text=f"{rank:04}",
                text_edit=types.TextEdit(
                    self._server.positions.range(text, Span(name, offset - len(one.typed.encode()), offset)),
                    one.inserted or one.label,
                ),
            )
            for rank, one in enumerate(offers)
        ] or None

    async def _targets(self, uri: str, position: types.Position) -> list[tuple[Sheet, Target]]:
        sheet = self.sheets.get(uris.to_path(uri) or "")
        if not (sheet and (page := await sheet.read())):
            return []
        target = target_at(page, self._server.positions.offset(sheet.text, position))
        return [(sheet, target)] if target else []

    def _range(self, sheet: Sheet, span: Span) -> types.Range:
        return self._server.positions.range(sheet.text, span)

    def _changed(self, is_urgent: bool) -> None:
        if is_urgent:
            self._announce()
        elif self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(_GATHERING_SECONDS, self._announce)

    def _announce(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = None
        self._server.refresh_lenses()
        for hook in self._server.when_audited:
            hook()
        self._send_outside()

    def _send_outside(self) -> None:
        """The publisher speaks only for the files of an analysis."""
        server, now = self._server, dict[str, types.PublishDiagnosticsParams]()
        for path, sheet in self.sheets.items() if server.settings.diagnostics else ():
            if (document := server.documents.get(path)) and path not in server.shown:
                found = list(self._placed(sheet, document.uri))
                now[path] = types.PublishDiagnosticsParams(document.uri, found, document.version)
        for path in self._sent.keys() - now.keys() - server.shown.keys():
            server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(self._sent[path].uri, []))
        for path, params in now.items():
            if params != self._sent.get(path):
                server.text_document_publish_diagnostics(params)
        self._sent = now

    def _placed(self, sheet: Sheet, uri: str) -> Iterator[types.Diagnostic]:
        for one in (one for one in sheet.diagnostics if not is_silenced(one, sheet.text)):
            links = [
                types.DiagnosticRelatedInformation(types.Location(uri, self._range(sheet, span)), said)
                for span, said in one.related
            ]
            yield placed(one, self._range(sheet, one.span), links)


def _in_file(diagnostic: Diagnostic, path: str) -> Diagnostic:
    """Nested roots have different names for one file."""
    related = tuple(Related(span._replace(path=path), said) for span, said in diagnostic.related)
    return replace(diagnostic, span=diagnostic.span._replace(path=path), related=related)
