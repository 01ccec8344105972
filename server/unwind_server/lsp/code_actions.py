"""Code actions: quick fixes for drift, provenance, and holes."""

import posixpath
from collections.abc import Iterator, Sequence

from lsprotocol import types

from unwind_analysis.checks.drift import missing_endpoint
from unwind_analysis.facts import Diagnostic
from unwind_analysis.text import Edit, Span
from unwind_play.holes import wrap_in_hole
from unwind_play.insert_handler import insert_handler
from unwind_server.lsp.diagnostics import to_lsp
from unwind_server.lsp.drift_fixes import FIX_ALL_KIND, drift_fixes, fix_all_action
from unwind_server.lsp.fill import fill_command
from unwind_server.lsp.ignore import ignore_actions
from unwind_server.lsp.provenance import SHOW_LOCATION, step_title, steps_of
from unwind_server.lsp.server import UnwindServer
from unwind_server.lsp.supply import supply_command
from unwind_server.lsp.view import View

_QUICK_FIX = types.CodeActionKind.QuickFix
_REWRITE = types.CodeActionKind.RefactorRewrite
# Each fix costs a parse, and a selection can hold any number of diagnostics.
_MOST_FIXES = 10


def register(server: UnwindServer) -> None:
    options = types.CodeActionOptions(code_action_kinds=[_QUICK_FIX, _REWRITE, FIX_ALL_KIND])

    @server.feature(types.TEXT_DOCUMENT_CODE_ACTION, options)
    async def code_actions(params: types.CodeActionParams) -> Sequence[types.CodeAction | types.Command]:
        view = await server.view(params.text_document.uri, is_on=server.settings.code_actions)
        if view is None:
            return []
        if _asks_to_fix_all(params.context):
            return await fix_all_action(server, view)
        selection = Span(view.path, view.offset(params.range.start), view.offset(params.range.end))
        first, last = view.text.line_of(selection.start), view.text.line_of(selection.end)
        lines = Span(view.path, view.text.line_start(first), view.text.line_end(last))
        in_file = server.shown.get(posixpath.join(view.snapshot.root, view.path), [])
        shown = [one for one in in_file if _overlaps(one.span, lines) or any(map(lines.touches, one.anchors))]
        can_create = server.supports("workspace.workspace_edit.resource_operations")
        actions = [
            *_handler_actions(view, shown[:_MOST_FIXES], can_create=can_create),
            *await drift_fixes(server, view, shown[:_MOST_FIXES]),
            *_supply_actions(view, shown[:_MOST_FIXES]),
            *_hole_actions(server, view, selection, shown),
            *ignore_actions(view, shown[:_MOST_FIXES]),
        ]
        if view.analysis.doc_files:
            from unwind_server.lsp.tagged_docs import priority_actions

            actions += await priority_actions(server, view, selection.start)
        if only := params.context.only:
            return [action for action in actions if any(_is_of_kind(action, kind) for kind in only)]
        return [
            *actions,
            *(_provenance_actions(view, selection, lines) if server.settings.provenance else ()),
        ]


def _asks_to_fix_all(context: types.CodeActionContext) -> bool:
    """A general "fix all" on saving is meant for the saved file, and must not rewrite a document unseen."""
    kinds = {str(getattr(one, "value", one)) for one in context.only or ()}
    is_invoked = context.trigger_kind != types.CodeActionTriggerKind.Automatic
    return FIX_ALL_KIND in kinds or (is_invoked and bool(kinds) and kinds <= {"source", "source.fixAll"})


def _handler_actions(view: View, shown: list[Diagnostic], *, can_create: bool) -> Iterator[types.CodeAction]:
    for missing in view.analysis.drift.missing if shown else ():
        diagnostic = missing_endpoint(missing)
        edits = insert_handler(view.analysis, missing) if diagnostic in shown else []
        if edits and (can_create or all(edit.span.path in view.analysis.texts for edit in edits)):
            title = f"Insert a handler for {missing.operation.method} {missing.path} in {edits[0].span.path}"
            action = _fix(view, title, edits, diagnostic, is_preferred=True)
            # The handler goes into another file, where nobody would see it.
            place = view.location(edits[0].span._replace(end=edits[0].span.start))
            action.command = types.Command(title="Show it", command=SHOW_LOCATION, arguments=[place])
            yield action


def _supply_actions(view: View, shown: list[Diagnostic]) -> Iterator[types.CodeAction]:
    remedies = {
        surface.remedy: diagnostic
        for diagnostic in shown
        for surface in view.analysis.routing.surfaces
        if surface.remedy
        and (diagnostic.code, diagnostic.span) == (f"{surface.kind}-route", surface.registration.focus)
    }
    for remedy, diagnostic in remedies.items():
        command = supply_command(view, remedy)
        yield types.CodeAction(
            title=command.title, kind=_QUICK_FIX, diagnostics=[to_lsp(view, diagnostic)], command=command
        )


def _hole_actions(
    server: UnwindServer, view: View, selection: Span, shown: list[Diagnostic]
) -> Iterator[types.CodeAction]:
    for hole in view.holes:
        if _overlaps(
            hole.whole._replace(start=hole.whole.start - len(view.text.indent_at(hole.whole.start))),
            selection,
        ):
            command = fill_command(server, view, hole)
            yield types.CodeAction(
                title=command.title,
                kind=_REWRITE if hole.is_filled else _QUICK_FIX,
                diagnostics=[to_lsp(view, one) for one in shown if one.span == hole.marker] or None,
                command=command,
            )
    if selection.end > selection.start and (edits := wrap_in_hole(selection, view.text)):
        yield types.CodeAction(title="Wrap in a hole", kind=_REWRITE, edit=view.workspace_edit(edits))


def _provenance_actions(view: View, selection: Span, lines: Span) -> Iterator[types.Command]:
    on_line = [
        r for r in view.analysis.routes_by_file.get(view.path, []) if _overlaps(r.registration.head, lines)
    ]
    is_one_line = view.text.line_of(lines.start) == view.text.line_of(lines.end)
    for step in steps_of(view.routes_at(selection.start) or (on_line if is_one_line else [])):
        if not _overlaps(step.span, lines):
            title = f"Go to provenance: {step_title(view, step)}"
            yield types.Command(title=title, command=SHOW_LOCATION, arguments=[view.location(step.span)])


def _fix(
    view: View, title: str, edits: list[Edit], diagnostic: Diagnostic, *, is_preferred: bool = False
) -> types.CodeAction:
    return types.CodeAction(
        title=title,
        kind=_QUICK_FIX,
        diagnostics=[to_lsp(view, diagnostic)],
        is_preferred=is_preferred,
        edit=view.workspace_edit(edits),
    )


def _overlaps(first: Span, second: Span) -> bool:
    return first.path == second.path and first.start <= second.end and second.start <= first.end


def _is_of_kind(action: types.CodeAction, wanted: types.CodeActionKind | str) -> bool:
    kind, prefix = (str(getattr(one, "value", one)) for one in (action.kind, wanted))
    return not prefix or f"{kind}.".startswith(f"{prefix}.")
