"""Start-up, settings, workspace folders and shutdown."""

from typing import Any

from lsprotocol import types

from unwind_play.filling.settings import KEYS
from unwind_server.lsp import call_hierarchy, uris
from unwind_server.lsp.diagnostics import Publisher
from unwind_server.lsp.positions import Positions
from unwind_server.lsp.progress import IndexingProgress
from unwind_server.lsp.refresh import Refresher
from unwind_server.lsp.server import UnwindServer
from unwind_server.lsp.watchdog import watch_process
from unwind_server.lsp.watching import Watcher

STATUS = "unwind/status"

# What is pulled includes the workspace's settings, which must not choose a model, a command or an address.
_NEVER_PULLED = {*KEYS, "scenarioServices", "unwind"} - {"fillTimeoutSeconds"}


def register(server: UnwindServer) -> None:
    progress, watcher, publisher = IndexingProgress(server), Watcher(server), Publisher(server)
    server.when_audited.append(publisher.publish)
    server.when_busy.append(progress.report)
    server.when_current += [
        publisher.publish,
        Refresher(server).refresh,
        watcher.update,
        progress.finish,
    ]
    folders: list[str] = []

    def configure(given: object) -> None:
        server.settings, complaints = server.settings.updated(given)
        for complaint in complaints:
            server.tell(complaint)

    @server.feature(types.INITIALIZE)
    def initialize(params: types.InitializeParams) -> None:
        encoding = server.workspace.position_encoding or "utf-16"
        server.positions = Positions(getattr(encoding, "value", encoding))
        server.editor_name = params.client_info.name if params.client_info else ""
        listed = [folder.uri for folder in params.workspace_folders or ()] or [server.workspace.root_uri]
        folders.extend(path for uri in listed if uri and (path := uris.to_path(uri)))
        configure(params.initialization_options)
        if server.settings.call_hierarchy:
            call_hierarchy.offer(server)
        if params.process_id:
            watch_process(params.process_id, server.shutdown)

    @server.feature(types.INITIALIZED)
    def initialized(params: types.InitializedParams) -> None:
        watcher.start()
        for folder in folders:
            server.open_root(folder)

    @server.feature(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)
    def change_folders(params: types.DidChangeWorkspaceFoldersParams) -> None:
        for folder in params.event.removed:
            server.close_root(uris.to_path(folder.uri) or "")
        for path in filter(None, (uris.to_path(folder.uri) for folder in params.event.added)):
            server.open_root(path)

    @server.feature(types.WORKSPACE_DID_CHANGE_CONFIGURATION)
    def change_settings(params: types.DidChangeConfigurationParams) -> None:
        configure(params.settings)
        server.announce()
        if not params.settings and server.supports("workspace.configuration"):
            server.in_background(pull_settings())

    async def pull_settings() -> None:
        request = types.ConfigurationParams([types.ConfigurationItem(section="unwind")])
        for given in await server.workspace_configuration_async(request):
            if isinstance(given, dict):
                configure({key: value for key, value in given.items() if key not in _NEVER_PULLED})
        server.announce()

    @server.feature(STATUS)
    async def status(params: Any) -> list[dict[str, object]]:
        roots = list(server.roots.values())
        await server.settle(roots, is_audited=getattr(params, "audited", False))
        return [
            {
                "root": uris.to_uri(root.path),
                "services": [service.name for service in root.snapshot.analysis.routing.services],
                "routes": len(root.snapshot.analysis.routing.routes),
                **root.snapshot.work,
            }
            for root in roots
            if root.snapshot
        ]

    @server.feature(types.SHUTDOWN)
    def shut_down(params: None) -> None:
        server.is_shut_down = True

    @server.feature(types.EXIT)
    def leave(params: None) -> None:
        server.shutdown()
