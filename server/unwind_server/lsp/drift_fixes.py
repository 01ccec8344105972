"""The quick fixes that patch a document or a saved Spec: for one finding, and for all."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from lsprotocol import types

from unwind_analysis import audit, fixing
from unwind_analysis.catalog import Catalog
from unwind_analysis.drift.differences import Difference
from unwind_analysis.facts import Diagnostic
from unwind_analysis.text import Edit, difference_of
from unwind_server.lsp.diagnostics import to_lsp
from unwind_server.lsp.held_drift import identity
from unwind_server.lsp.server import UnwindServer
from unwind_server.lsp.view import View

FIX_DRIFT = "unwind.fixDrift"
FIX_ALL_DRIFT = "unwind.fixAllDrift"
FIX_ALL_KIND = "source.fixAll.unwind"
_AUDIT_PATIENCE_SECONDS = 0.5

# Editors ask for actions at each move of the cursor, so a larger document is patched only once one is chosen.
_LARGEST_PATCHED_AHEAD = 100_000


def register(server: UnwindServer) -> None:
    async def apply(view: View, edits: list[Edit] | None, label: str) -> bool:
        if not edits:
            server.tell("There is nothing that Unwind can fix here.", types.MessageType.Info)
            return False
        params = types.ApplyWorkspaceEditParams(view.workspace_edit(edits), label)
        return (await server.workspace_apply_edit_async(params)).applied

    @server.command(FIX_DRIFT)
    async def fix_drift(uri: str, code: str, message: str) -> bool:
        def edits_for(catalog: Catalog) -> list[Edit] | None:
            found = (*audit.differences(catalog), *audit.endpoint_differences(catalog))
            return fixing.edits_of(
                [one.fix for one in found if one.fix and identity(one.diagnostic) == (code, message)]
            )

        view = await server.view(uri)
        return view is not None and await apply(
            view, await server.consult(view.snapshot, edits_for), "Fix drift"
        )

    @server.command(FIX_ALL_DRIFT)
    async def fix_all_drift(uri: str, document: str = "") -> bool:
        view = await server.view(uri)
        if view is None:
            return False
        edits = await server.consult(view.snapshot, partial(_edits_for_all, document))
        return await apply(view, edits, "Fix all drift")


async def drift_fixes(server: UnwindServer, view: View, shown: list[Diagnostic]) -> list[types.CodeAction]:
    if not any(map(_may_have_fix, shown)):
        return []
    if root := server.roots.get(view.snapshot.root):
        with suppress(TimeoutError):
            await asyncio.wait_for(root.is_audited.wait(), _AUDIT_PATIENCE_SECONDS)
    return await server.consult(view.snapshot, lambda catalog: list(_actions(view, catalog, shown))) or []


async def fix_all_action(server: UnwindServer, view: View) -> list[types.CodeAction]:
    edits = await server.consult(view.snapshot, partial(_edits_for_all, ""))
    return [types.CodeAction("Fix all drift", FIX_ALL_KIND, edit=view.workspace_edit(edits))] if edits else []


def _may_have_fix(diagnostic: Diagnostic) -> bool:
    return diagnostic.breaks is not None or diagnostic.code == "stale-anchor"


def _actions(view: View, catalog: Catalog, shown: list[Diagnostic]) -> Iterator[types.CodeAction]:
    """A long audit is not waited for: a fix is then made once it is chosen."""
    found = [*(catalog.differences or ()), *audit.endpoint_differences(catalog)]
    by_identity = {identity(one.diagnostic): one for one in found}
    documents = []
    for diagnostic in filter(_may_have_fix, shown):
        difference = by_identity.get(identity(diagnostic))
        if difference is None and catalog.differences is None:
            yield _action(view, diagnostic, f"Fix {diagnostic.subject} in its document")
        elif difference and (action := _fix_of(view, diagnostic, difference)):
            documents.append(difference.document)
            yield action
    for path in dict.fromkeys(documents):
        if sum(one.document == path and bool(one.fix) and fixing.is_safe(one) for one in found) > 1:
            title = f"Fix all drift in {path}"
            command = types.Command(title, FIX_ALL_DRIFT, arguments=[view.uri(view.path), path])
            yield types.CodeAction(title, types.CodeActionKind.QuickFix, command=command)


def _fix_of(view: View, diagnostic: Diagnostic, difference: Difference) -> types.CodeAction | None:
    if difference.fix is None:
        return None
    action = _action(view, diagnostic, difference.fix.title)
    # In an editor, an operation without a route is more often one that is still to be written.
    action.is_preferred = not difference.is_plausible and diagnostic.code != "missing-endpoint"
    if len(view.analysis.texts[difference.document].data) > _LARGEST_PATCHED_AHEAD:
        return action
    edits = fixing.edits_of([difference.fix])
    action.command, action.edit = None, view.workspace_edit(edits or ())
    return action if edits else None


def _action(view: View, diagnostic: Diagnostic, title: str) -> types.CodeAction:
    command = types.Command(title, FIX_DRIFT, arguments=[view.uri(view.path), *identity(diagnostic)])
    return types.CodeAction(title, types.CodeActionKind.QuickFix, [to_lsp(view, diagnostic)], command=command)


def _edits_for_all(document: str, catalog: Catalog) -> list[Edit]:
    fixed = fixing.fix_all(catalog, lambda one: document in ("", one.document) and fixing.is_safe(one))
    return [difference_of(path, catalog.analysis.texts[path], text) for path, text in fixed.texts.items()]
