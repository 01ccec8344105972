"""The way into `contracts/`, which is imported only once a file turns out to be a Spec with contracts."""

import asyncio
import posixpath
import re
from collections import Counter
from importlib import import_module
from typing import TYPE_CHECKING

from lsprotocol import types

from unwind_analysis.drift.tree import DOCUMENT_SUFFIXES
from unwind_analysis.saved.reading import SavedError, read_saved
from unwind_analysis.text import Text
from unwind_server.lsp import uris
from unwind_server.lsp.server import UnwindServer

if TYPE_CHECKING:
    from unwind_server.lsp.contracts import Contracts

PROVE = "unwind.prove"
CANCEL_PROOFS = "unwind.cancelProofs"

_KEY_END = rb"""["']?[ \t]*:"""
_SPEC_KEY = re.compile(rb"(?:schemaVersion|entities|ensures)" + _KEY_END)
_CONTRACT_KEY = re.compile(
    rb"(?:requires|ensures|invariants|always|eventually|predicates|entity|action|where)" + _KEY_END
)
_OWN_KEY = re.compile(rb"(?:ensures|invariants)" + _KEY_END)
# How far above the cursor a clause's key may be.
_REACH_BYTES = 4000
_LARGE_BYTES = 200_000


def register(server: UnwindServer) -> None:
    probed: dict[str, Text] = {}
    probes: dict[str, asyncio.Future[None]] = {}

    async def probe(path: str) -> None:
        try:
            while (text := texts_of(server).get(path)) and probed.get(path) is not text:
                if await _has_contracts(server, path, text):
                    (await _loaded(server)).add(path)
                    return
                probed[path] = text
        finally:
            del probes[path]

    def look() -> None:
        texts = texts_of(server)
        for path in probed.keys() - texts.keys():
            del probed[path]
        if server.contracts:
            server.contracts.follow(texts)
        known = server.contracts.sheets if server.contracts else {}
        for path, text in texts.items():
            if not (path in known or path in probes or probed.get(path) is text):
                probes[path] = asyncio.ensure_future(probe(path))
                server.in_background(probes[path])

    # Diagnostics must have moved with the text before they are published.
    server.when_current.insert(0, look)
    server.when_edited.append(look)

    @server.command(PROVE)
    async def prove(uri: str) -> dict[str, int]:
        """Return how many checks had each verdict."""
        path = uris.to_path(uri) or ""
        if path in probes:
            await asyncio.wait([probes[path]])
        if not (sheet := server.contracts and server.contracts.sheets.get(path)):
            server.tell("Open a Spec that has contracts, such as `invariants` or `ensures`.")
            return {}
        return dict(Counter(one.verdict for one in await sheet.prove_again()))

    @server.command(CANCEL_PROOFS)
    def cancel_proofs(uri: str) -> bool:
        sheet = server.contracts and server.contracts.sheets.get(uris.to_path(uri) or "")
        return bool(sheet and sheet.cancel())


async def complete_contract(
    server: UnwindServer, uri: str, position: types.Position
) -> list[types.CompletionItem] | None:
    """The first contract of a file is typed before the file has any."""
    path = uris.to_path(uri) or ""
    if not (path.lower().endswith(DOCUMENT_SUFFIXES) and (document := server.documents.get(path))):
        return None
    text, offset = document.text, server.positions.offset(document.text, position)
    is_below_key = _CONTRACT_KEY.search(text.data, offset - _REACH_BYTES, offset)
    if not (is_below_key and _SPEC_KEY.search(text.data)):
        return None
    return await (await _loaded(server)).complete(name_of(server, path), text, offset)


def texts_of(server: UnwindServer) -> dict[str, Text]:
    """Return the saved Specs and the open files that could be Specs."""
    snapshots = (root.snapshot for root in server.roots.values() if root.snapshot)
    saved = {
        posixpath.join(one.root, path): one.analysis.texts[path]
        for one in snapshots
        if (path := one.analysis.saved)
    }
    opened = server.documents.items()
    return saved | {path: one.text for path, one in opened if path.lower().endswith(DOCUMENT_SUFFIXES)}


def name_of(server: UnwindServer, path: str) -> str:
    """Under the name that the analysis has for it, the saved Spec is read once for both."""
    return next((relative for _, relative in server.roots_around(path)), posixpath.basename(path))


async def _has_contracts(server: UnwindServer, path: str, text: Text) -> bool:
    if not await asyncio.to_thread(lambda: all(one.search(text.data) for one in (_SPEC_KEY, _CONTRACT_KEY))):
        return False
    if len(text.data) > _LARGE_BYTES:
        # A scan writes such keys too, and the audit is about to read its Spec anyway.
        await server.settle([root for root, _ in server.roots_around(path)], is_audited=True)
    return await asyncio.to_thread(_is_read_as_contracts, name_of(server, path), text)


def _is_read_as_contracts(name: str, text: Text) -> bool:
    from unwind_analysis.contracts.presence import has_written_contracts

    try:
        return has_written_contracts(read_saved(name, text).spec)
    except SavedError:
        # Only what is plainly meant as a Spec is told that it is none.
        return b"schemaVersion" in text.data and bool(_OWN_KEY.search(text.data))


async def _loaded(server: UnwindServer) -> "Contracts":
    if server.contracts is None:
        module = await asyncio.to_thread(import_module, "unwind_server.lsp.contracts")
        server.contracts = server.contracts or module.Contracts(server)
    assert server.contracts
    return server.contracts
