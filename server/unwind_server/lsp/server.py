"""The server's state on the event loop: the roots, the open documents and the latest snapshots."""

import asyncio
import os
import posixpath
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from importlib.metadata import version
from typing import TYPE_CHECKING, Any, NoReturn

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from unwind_analysis.analysis import Analysis
from unwind_analysis.catalog import Catalog
from unwind_analysis.facts import Diagnostic
from unwind_analysis.project import Project
from unwind_analysis.text import Text
from unwind_analysis.workspace import Workspace
from unwind_play.processes import stop_fill_commands
from unwind_play.verifying.workspace import Verification
from unwind_server.lsp import uris
from unwind_server.lsp.analysed import Snapshot
from unwind_server.lsp.engine import Answer, Engine, Haste
from unwind_server.lsp.held_drift import HeldDrift, Identity
from unwind_server.lsp.positions import Positions
from unwind_server.lsp.retrying import Handler, ReplacedError, retrying
from unwind_server.lsp.settings import Settings
from unwind_server.lsp.view import LaggingView, View

if TYPE_CHECKING:
    from unwind_server.lsp.contracts import Contracts
    from unwind_server.lsp.scenarios import Scenarios

# Most edits are analysed within this time, and their hints and lenses then need no refresh.
_PATIENCE_SECONDS = 0.008


@dataclass
class OpenDocument:
    """`is_edited` says whether it has changed since it was opened or saved."""

    uri: str
    text: Text
    version: int
    is_edited: bool = False


@dataclass
class Root:
    """`ticket` is that of the last change sent to the engine. `is_current` is set once that is analysed."""

    path: str
    ticket: int = 0
    snapshot: Snapshot | None = None
    # The snapshot's diagnostics in the files that this root speaks for, held steady while code is half typed.
    diagnostics: list[Diagnostic] = field(default_factory=list)
    is_current: asyncio.Event = field(default_factory=asyncio.Event)
    # As `is_current`, but a change that leaves every text as it is does not clear it.
    has_latest_texts: asyncio.Event = field(default_factory=asyncio.Event)
    # The snapshot's drift below the level of endpoints, once `is_audited`.
    drift: list[Diagnostic] | None = None
    # What its flows show, which is looked for in a longer pause.
    of_flows: list[Diagnostic] | None = None
    # The faults and the failures of its scenarios, and their links to files that the analysis lacks.
    of_scenarios: HeldDrift = field(default_factory=HeldDrift)
    far_links: dict[Identity, list[types.DiagnosticRelatedInformation]] = field(default_factory=dict)
    # The last audit's, with the texts of that time.
    verifications: list[Verification] = field(default_factory=list)
    verified_texts: Mapping[str, Text] = field(default_factory=dict)
    is_audited: asyncio.Event = field(default_factory=asyncio.Event)


class UnwindServer(LanguageServer):
    def __init__(self) -> None:
        super().__init__("unwind", version("unwind-lsp"))
        self.settings = Settings()
        self.positions = Positions()
        self.documents: dict[str, OpenDocument] = {}
        self.roots: dict[str, Root] = {}
        # The diagnostics that each file was last sent, for which code actions are offered.
        self.shown: dict[str, list[Diagnostic]] = {}
        # The fills that are running, by their file and their hole's id.
        self.fills: dict[tuple[str | None, str], asyncio.Future[Any]] = {}
        # It is there once a project has scenarios.
        self.scenarios: Scenarios | None = None
        # It is there once a Spec has contracts.
        self.contracts: Contracts | None = None
        self.last_edited: str | None = None
        # Whether the editor was given hints or lenses from before an edit, and has to ask again.
        self.owes_refresh = False
        self.editor_name = ""
        self.is_shut_down = False
        # Features hook into these. All are called on the event loop.
        self.when_busy: list[Callable[[Root, str], None]] = []
        self.when_edited: list[Callable[[], None]] = []
        self.when_current: list[Callable[[], None]] = []
        self.when_audited: list[Callable[[], None]] = []
        self.when_ending: list[Callable[[], None]] = []
        self._loop: asyncio.AbstractEventLoop | None = None
        self.engine = Engine(self)
        self._tasks: set[asyncio.Future[Any]] = set()

    def feature(self, feature_name: str, options: Any | None = None) -> Callable[[Handler], Handler]:
        register = super().feature(feature_name, options)
        return lambda handler: register(retrying(handler))

    def command(self, command_name: str) -> Callable[[Handler], Handler]:
        register = super().command(command_name)
        return lambda handler: register(retrying(handler))

    def supports(self, capability: str) -> bool:
        """Look up a dotted path in the client's capabilities."""
        found: object = self.client_capabilities
        for name in capability.split("."):
            found = getattr(found, name, None)
        return bool(found)

    def open_root(self, path: str) -> None:
        self._loop = asyncio.get_running_loop()
        if path in self.roots:
            return
        root = self.roots[path] = Root(path)
        self.change(root, lambda _: None)
        for document_path in self.documents:
            self.push_buffer(document_path)

    def close_root(self, path: str) -> None:
        if root := self.roots.pop(path, None):
            self.engine.submit(path, None)
            for event in (root.is_current, root.has_latest_texts, root.is_audited):
                event.set()
            self.announce()

    def change(self, root: Root, apply: Callable[[Workspace], None], *, is_edit: bool = False) -> None:
        root.ticket = self.engine.submit(root.path, apply, is_edit=is_edit)
        root.is_current.clear()
        root.has_latest_texts.clear()

    def push_buffer(self, path: str) -> None:
        """Tell the engine of a document's text, or that it was closed."""
        document = self.documents.get(path)
        for root, relative in self.roots_around(path):
            apply = partial(Workspace.set_buffer, path=relative, text=document.text if document else None)
            known = root.snapshot.analysis.texts.get(relative) if root.snapshot else None
            was_latest = root.has_latest_texts.is_set()
            self.change(root, apply, is_edit=document is not None and document.is_edited)
            # A file that is merely opened gets its hints and lenses without waiting for the analysis thread.
            if was_latest and document and known and known.data == document.text.data:
                root.has_latest_texts.set()
        for hook in self.when_edited:
            hook()

    def roots_around(self, path: str) -> list[tuple[Root, str]]:
        """Return the roots that hold a path, the outermost first, each with the path relative to it."""
        around = ((root, uris.below(root.path, path)) for _, root in sorted(self.roots.items()))
        return [(root, relative) for root, relative in around if relative]

    def owner(self, path: str) -> View | None:
        """Return the view of a file in the outermost root that has read it."""
        for root, relative in self.roots_around(path):
            if root.snapshot and relative in root.snapshot.analysis.texts:
                return View(root.snapshot, relative, self.positions, self.uri_of)
        return None

    def view_in(self, snapshot: Snapshot, relative: str) -> View | None:
        """Return the view of a file, unless another root speaks for it."""
        outer = self.owner(posixpath.join(snapshot.root, relative)) if len(self.roots) > 1 else None
        if relative not in snapshot.analysis.texts or (
            outer and len(outer.snapshot.root) < len(snapshot.root)
        ):
            return None
        return View(snapshot, relative, self.positions, self.uri_of)

    async def view(self, uri: str, *, is_on: bool = True) -> View | None:
        """Wait until every change so far is analysed, and return the view of a file."""
        path = uris.to_path(uri)
        if path is None or not is_on:
            return None
        while busy := [root for root, _ in self.roots_around(path) if not root.has_latest_texts.is_set()]:
            await busy[0].has_latest_texts.wait()
        view, document = self.owner(path), self.documents.get(path)
        # After a failed analysis the snapshot is older than the buffer, and its positions would be wrong.
        return None if view and document and view.text.data != document.text.data else view

    async def doc_view(self, uri: str) -> View | None:
        """As `view`, for a tagged doc only. No other file waits."""
        view = await self.view(uri, is_on=uri.endswith(".md"))
        return view if view and view.path in view.analysis.doc_files else None

    async def prompt_view(self, uri: str, *, is_on: bool, refresh: str | None = None) -> View | None:
        """As `view`, but in a large project the last snapshot stands in for one that takes long.

        `refresh` names a feature whose answers the editor keeps. One that cannot be told to ask again waits.
        """
        path = uris.to_path(uri) or ""
        may_lag = is_on and (refresh is None or self.supports(f"workspace.{refresh}.refresh_support"))
        if not (may_lag and (last := self.owner(path)) and last.snapshot.is_large):
            return await self.view(uri, is_on=is_on)
        with suppress(TimeoutError):
            async with asyncio.timeout(_PATIENCE_SECONDS):
                return await self.view(uri)
        last, document = self.owner(path), self.documents.get(path)
        if not (last and document) or last.text.data == document.text.data:
            return last
        self.owes_refresh |= refresh is not None
        return LaggingView(last.snapshot, last.path, self.positions, self.uri_of, document.text)

    async def consult(
        self, snapshot: Snapshot, question: Callable[[Catalog], Answer], haste: Haste = Haste.NONE
    ) -> Answer | None:
        """Ask about a snapshot's details, on the analysis thread. A root that failed or closed gives None.

        If the snapshot has been replaced, the request starts again, so it must have had no effects yet.
        """

        def ask(project: Project, catalog: Catalog) -> Answer:
            if catalog.analysis is not snapshot.analysis:
                raise ReplacedError
            return question(catalog)

        return await asyncio.wrap_future(self.engine.ask(snapshot.root, ask, haste))

    async def settle(self, roots: list[Root], *, is_audited: bool = False) -> None:
        """Wait for a moment at which all of them are up to date."""
        events = [root.is_current for root in roots] + [root.is_audited for root in roots if is_audited]
        while busy := [event for event in events if not event.is_set()]:
            await busy[0].wait()

    def uri_of(self, path: str) -> str:
        """Spell a URI as the editor did, if it has the file open."""
        return self.documents[path].uri if path in self.documents else uris.to_uri(path)

    def announce(self) -> None:
        # pygls never lets go of a command's future, nor of those of its own notifications.
        futures = self.protocol._request_futures
        for key in [key for key, future in futures.items() if future.done()]:
            del futures[key]
        for hook in self.when_current:
            hook()

    def refresh_lenses(self) -> None:
        if self.supports("workspace.code_lens.refresh_support"):
            self.in_background(self.workspace_code_lens_refresh_async(None))

    def in_background(self, work: Any) -> None:
        """Run a coroutine or a request whose failure, such as the client's refusal, needs no answer."""
        task = asyncio.ensure_future(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        task.add_done_callback(lambda done: done.cancelled() or done.exception())

    def from_thread(self, callback: Callable[[], None]) -> None:
        if self._loop and not self._loop.is_closed():
            self._loop.call_soon_threadsafe(callback)

    def tell(self, message: str, kind: types.MessageType = types.MessageType.Warning) -> None:
        # VS Code turns `[text](target)` in a message into a link, and the message may quote a project's text.
        self.window_show_message(types.ShowMessageParams(kind, message.replace("](", "] (")))

    def log(self, message: str) -> None:
        self.window_log_message(types.LogMessageParams(types.MessageType.Info, message))

    def on_progress(self, root: str, message: str) -> None:
        self.from_thread(partial(self._report, root, message))

    def on_done(self, root: str, ticket: int, snapshot: Snapshot | None, failure: str | None) -> None:
        self.from_thread(partial(self._receive, root, ticket, snapshot, failure))

    def on_audit(
        self, root: str, analysis: Analysis, drift: list[Diagnostic], verifications: list[Verification]
    ) -> None:
        self.from_thread(partial(self._receive_audit, root, analysis, drift, verifications))

    def on_flows_checked(self, root: str, analysis: Analysis, found: list[Diagnostic]) -> None:
        self.from_thread(partial(self._receive_flows_check, root, analysis, found))

    def shutdown(self) -> NoReturn:
        """End the process at once. pygls would wait for its threads, one of which blocks on stdin."""
        stop_fill_commands()
        for hook in self.when_ending:
            hook()
        os._exit(0 if self.is_shut_down else 1)

    def _report(self, path: str, message: str) -> None:
        for hook in self.when_busy if path in self.roots else ():
            hook(self.roots[path], message)

    def _receive(self, path: str, ticket: int, snapshot: Snapshot | None, failure: str | None) -> None:
        root = self.roots.get(path)
        if root is None:
            return
        if failure:
            self.log(f"The analysis of {path} failed: {failure}")
            root.is_audited.set()
        if snapshot:
            root.snapshot, root.drift, root.of_flows = snapshot, None, None
            root.is_audited.clear()
        if ticket == root.ticket:
            root.is_current.set()
            root.has_latest_texts.set()
            self.announce()

    def _receive_audit(
        self, path: str, analysis: Analysis, drift: list[Diagnostic], verifications: list[Verification]
    ) -> None:
        root = self.roots.get(path)
        if not (root and root.snapshot and root.snapshot.analysis is analysis):
            return
        # A Spec outside the workspace can change while the analysis stays the same.
        if root.drift is None or list(map(id, verifications)) != list(map(id, root.verifications)):
            root.drift = [*drift, *(one for own in verifications for one in own.diagnostics)]
            root.verifications, root.verified_texts = verifications, analysis.texts
            for hook in self.when_audited:
                hook()
            root.is_audited.set()

    def _receive_flows_check(self, path: str, analysis: Analysis, found: list[Diagnostic]) -> None:
        root = self.roots.get(path)
        if root and root.snapshot and root.snapshot.analysis is analysis:
            root.of_flows = found
            for hook in self.when_audited:
                hook()
