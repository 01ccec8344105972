"""Ask the editor for lenses, hints and folds again when the facts behind them change."""

from unwind_server.lsp.server import UnwindServer


class Refresher:
    def __init__(self, server: UnwindServer) -> None:
        self._server = server
        self._shown: object = None
        self._grounds: object = None
        self._folds = True

    def refresh(self) -> None:
        server = self._server
        grounds = [root.snapshot.wiring for root in server.roots.values() if root.snapshot], server.settings
        if server.owes_refresh:
            server.owes_refresh = False
            self._grounds = self._shown = None
        if grounds == self._grounds:
            return
        self._grounds = grounds
        # Positions are left out: the editor asks again by itself for the document that was edited.
        facts = [
            (route.file, route.method, route.template, route.resolution, len(route.middleware))
            for root in server.roots.values()
            if root.snapshot
            for route in root.snapshot.analysis.routing.routes
        ]
        if (facts, server.settings) == self._shown:
            return
        if server.settings.folding != self._folds and server.supports(
            "workspace.folding_range.refresh_support"
        ):
            server.in_background(server.workspace_folding_range_refresh_async(None))
        self._folds = server.settings.folding
        self._shown = (facts, server.settings)
        server.refresh_lenses()
        if server.supports("workspace.inlay_hint.refresh_support"):
            server.in_background(server.workspace_inlay_hint_refresh_async(None))
