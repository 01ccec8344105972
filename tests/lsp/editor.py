"""A small editor on top of pytest-lsp's client. It keeps its own buffers and counts columns by itself."""

import asyncio
import json
import re
from pathlib import Path

from lsprotocol import converters, types
from pytest_lsp import make_test_lsp_client

from tests.support import warm_unwind

TIMEOUT = 60


def capabilities(encoding):
    """Return what Neovim 0.12 announces. With UTF-16 the editor also watches files, as VS Code does."""
    announced = json.loads((Path(__file__).parent / "neovim-0.12.json").read_text())
    announced["general"]["positionEncodings"] = [encoding]
    announced["workspace"]["didChangeWatchedFiles"]["dynamicRegistration"] = encoding == "utf-16"
    return converters.get_converter().structure(announced, types.ClientCapabilities)


class Editor:
    def __init__(self, root, encoding):
        self.root, self.encoding = root, encoding
        self.buffers, self.versions, self.spellings = {}, {}, {}
        self.requests = []
        self.pick = None
        self.client = make_test_lsp_client()
        self._mend_code_action_decoding()
        answers = {
            types.WORKSPACE_CODE_LENS_REFRESH: lambda _: None,
            types.WORKSPACE_INLAY_HINT_REFRESH: lambda _: None,
            types.CLIENT_REGISTER_CAPABILITY: lambda _: None,
            types.WORKSPACE_APPLY_EDIT: lambda params: self.apply(params.edit),
            types.WINDOW_SHOW_MESSAGE_REQUEST: self._pick,
        }
        for method, answer in answers.items():
            self._answer(method, answer)

    async def start(self, *, folders=None, options=None, process_id=None):
        await self.client.start_io(*warm_unwind(), "lsp", "--stdio")
        listed = [
            types.WorkspaceFolder(f.as_uri(), f.name) for f in ([self.root] if folders is None else folders)
        ]
        params = types.InitializeParams(
            capabilities(self.encoding), process_id, workspace_folders=listed, initialization_options=options
        )
        self.server = await self.client.initialize_session(params)

    async def stop(self):
        await asyncio.wait_for(self.client.shutdown_session(), TIMEOUT)
        await self.client.stop()

    async def settle(self):
        """Wait until the server has analysed all that was sent, and return its status for each root."""
        status = self.client.protocol.send_request_async("unwind/status", {"audited": True})
        return await asyncio.wait_for(status, TIMEOUT)

    async def until(self, condition):
        async with asyncio.timeout(TIMEOUT):
            while not condition():
                await asyncio.sleep(0.02)

    def uri(self, name):
        return self.spellings.get(name) or (self.root / name).as_uri()

    def name(self, uri):
        spelled = (name for name, spelling in self.spellings.items() if spelling == uri)
        return next(spelled, None) or next(
            path.relative_to(self.root).as_posix()
            for path in [*self.root.rglob("*"), *(self.root / name for name in self.buffers)]
            if path.as_uri() == uri
        )

    def text(self, name):
        return (
            self.buffers[name]
            if name in self.buffers
            else (self.root / name).read_bytes().decode("utf-8-sig")
        )

    def document(self, name):
        return types.TextDocumentIdentifier(self.uri(name))

    def position(self, name, needle, *, after=False):
        text = self.text(name)
        lines = re.split(r"\r\n|\r|\n", text[: text.index(needle) + (len(needle) if after else 0)])
        return types.Position(len(lines) - 1, self._width(lines[-1]))

    def range(self, name, needle):
        return types.Range(self.position(name, needle), self.position(name, needle, after=True))

    def selected(self, name, where):
        return self.text(name)[self._index(name, where.start) : self._index(name, where.end)]

    def open(self, name, text=None):
        self.buffers[name], self.versions[name] = self.text(name) if text is None else text, 1
        item = types.TextDocumentItem(self.uri(name), "plaintext", 1, self.buffers[name])
        self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))

    def close(self, name):
        del self.buffers[name]
        self.client.text_document_did_close(types.DidCloseTextDocumentParams(self.document(name)))

    def replace(self, name, old, new):
        self._change(name, self.range(name, old), new)

    def apply(self, edit):
        for uri, edits in edit.changes.items():
            name = self.name(uri)
            for one in sorted(edits, key=lambda one: one.range.start, reverse=True):
                self._change(name, one.range, one.new_text)
        return types.ApplyWorkspaceEditResult(applied=True)

    def configure(self, **settings):
        self.client.workspace_did_change_configuration(
            types.DidChangeConfigurationParams({"unwind": settings})
        )

    def published(self, name):
        return [
            (d.code, self.selected(name, d.range)) for d in self.client.diagnostics.get(self.uri(name), ())
        ]

    async def diagnostics(self, name):
        await self.settle()
        return self.published(name)

    async def hover(self, name, needle):
        params = types.HoverParams(self.document(name), self.position(name, needle))
        result = await self.client.text_document_hover_async(params)
        return result and result.contents.value

    async def hints(self, name):
        whole = types.Range(types.Position(0, 0), types.Position(9999, 0))
        params = types.InlayHintParams(text_document=self.document(name), range=whole)
        return list(await self.client.text_document_inlay_hint_async(params))

    async def lenses(self, name):
        return list(
            await self.client.text_document_code_lens_async(types.CodeLensParams(self.document(name)))
        )

    async def definitions(self, name, needle):
        params = types.DefinitionParams(self.document(name), self.position(name, needle))
        return [
            self.shown(one.uri, one.range)
            for one in await self.client.text_document_definition_async(params) or ()
        ]

    async def symbols(self, query):
        return list(await self.client.workspace_symbol_async(types.WorkspaceSymbolParams(query)))

    async def outline(self, name):
        params = types.DocumentSymbolParams(self.document(name))
        return list(await self.client.text_document_document_symbol_async(params) or ())

    async def actions(self, name, needle, only=None):
        params = types.CodeActionParams(
            self.document(name), self.range(name, needle), types.CodeActionContext([], only)
        )
        return {one.title: one for one in await self.client.text_document_code_action_async(params)}

    async def run(self, command):
        params = types.ExecuteCommandParams(command.command, command.arguments)
        return await asyncio.wait_for(self.client.workspace_execute_command_async(params), TIMEOUT)

    def shown(self, uri, where):
        return self.name(uri), self.selected(self.name(uri), where)

    def _change(self, name, where, new):
        if name not in self.buffers:
            self.open(name)
        text = self.buffers[name]
        self.buffers[name] = (
            text[: self._index(name, where.start)] + new + text[self._index(name, where.end) :]
        )
        self.versions[name] += 1
        document = types.VersionedTextDocumentIdentifier(version=self.versions[name], uri=self.uri(name))
        change = types.TextDocumentContentChangePartial(where, new)
        self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))

    def _width(self, text):
        return len(text.encode()) if self.encoding == "utf-8" else len(text.encode("utf-16-le")) // 2

    def _index(self, name, position):
        text = self.text(name)
        start = [0, *(match.end() for match in re.finditer(r"\r\n|\r|\n", text))][position.line]
        return next(
            n for n in range(start, len(text) + 1) if self._width(text[start:n]) >= position.character
        )

    def _mend_code_action_decoding(self):
        """lsprotocol takes a code action that holds a command for a command itself."""
        converter = self.client.protocol._converter

        def decode(data, _):
            return converter.structure(
                data, types.Command if isinstance(data.get("command"), str) else types.CodeAction
            )

        converter.register_structure_hook(types.Command | types.CodeAction, decode)

    def _pick(self, params):
        return next((item for item in params.actions if self.pick and self.pick in item.title), None)

    def _answer(self, method, answer):
        @self.client.feature(method)
        def handle(params):
            self.requests.append(method)
            return answer(params)
