"""Open documents. We keep their text ourselves: pygls's copy splits lines at form feeds and at U+2028."""

import os
import posixpath
from functools import partial
from pathlib import Path

from lsprotocol import types

from unwind_analysis.text import Text
from unwind_analysis.workspace import Workspace
from unwind_server.lsp import uris
from unwind_server.lsp.server import OpenDocument, UnwindServer

_ROOT_MARKERS = (
    "unwind.toml",
    "package.json",
    "pyproject.toml",
    "requirements.txt",
    "Gemfile",
    "go.mod",
    "pom.xml",
    "build.gradle",
    "build.gradle.kts",
    ".git",
)


def register(server: UnwindServer) -> None:
    for method in (
        types.TEXT_DOCUMENT_DID_OPEN,
        types.TEXT_DOCUMENT_DID_CHANGE,
        types.TEXT_DOCUMENT_DID_CLOSE,
    ):
        del server.protocol.fm.builtin_features[method]

    def reread(path: str) -> None:
        for root, relative in server.roots_around(path):
            server.change(root, partial(Workspace.refresh, paths=[relative]))

    @server.feature(types.TEXT_DOCUMENT_DID_OPEN)
    def did_open(params: types.DidOpenTextDocumentParams) -> None:
        item = params.text_document
        if path := uris.to_path(item.uri):
            server.documents[path] = OpenDocument(item.uri, Text.of(item.text), item.version)
            has_folders = server.workspace.folders or server.workspace.root_uri
            if not has_folders and not server.roots_around(path) and (root := _project_around(path)):
                server.open_root(root)
            server.push_buffer(path)

    @server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
    def did_change(params: types.DidChangeTextDocumentParams) -> None:
        path = uris.to_path(params.text_document.uri) or ""
        if document := server.documents.get(path):
            for change in params.content_changes:
                if isinstance(change, types.TextDocumentContentChangePartial):
                    start, end = (
                        server.positions.offset(document.text, p)
                        for p in (change.range.start, change.range.end)
                    )
                    document.text = document.text.replace(start, end, change.text)
                else:
                    document.text = Text.of(change.text)
            document.version, document.is_edited = params.text_document.version, True
            server.last_edited = path
            server.push_buffer(path)

    @server.feature(types.TEXT_DOCUMENT_DID_SAVE)
    def did_save(params: types.DidSaveTextDocumentParams) -> None:
        path = uris.to_path(params.text_document.uri) or ""
        if document := server.documents.get(path):
            document.is_edited = False
            reread(path)

    @server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
    def did_close(params: types.DidCloseTextDocumentParams) -> None:
        path = uris.to_path(params.text_document.uri) or ""
        if server.documents.pop(path, None):
            server.push_buffer(path)
            reread(path)


def _project_around(path: str) -> str | None:
    """Choose a root for a file that was opened on its own, but never the whole of a home folder."""
    folders = [folder for folder in Path(path).parents if not Path.home().is_relative_to(folder)]
    marked = (f for f in folders if any(os.path.exists(f / marker) for marker in _ROOT_MARKERS))
    folder = next(marked, folders[0] if folders else None)
    return posixpath.normpath(folder.as_posix()) if folder else None
