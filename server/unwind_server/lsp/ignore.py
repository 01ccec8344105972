"""The quick fix "Ignore, with a reason…": a comment where one can stand, and else an entry in the baseline.

LSP cannot ask for text, so a placeholder is written and selected.
"""

from collections.abc import Iterator

from lsprotocol import types

from unwind_analysis.checks.baseline import Entry, baseline_text, can_be_ignored, entry_of
from unwind_analysis.checks.silence import silencing_edit
from unwind_analysis.config import BASELINE_FILE
from unwind_analysis.facts import Diagnostic
from unwind_analysis.languages import parse_unit
from unwind_analysis.syntax import Unit
from unwind_analysis.text import Edit, Span, Text
from unwind_server.lsp.diagnostics import to_lsp
from unwind_server.lsp.provenance import SHOW_LOCATION, show_location
from unwind_server.lsp.server import UnwindServer
from unwind_server.lsp.supply import view_with_file
from unwind_server.lsp.view import View

IGNORE_FINDING = "unwind.ignoreFinding"

_PLACEHOLDER = "reason"
_DATA_COMMENTS = {"yaml": "#", "yml": "#", "prisma": "//"}


def register(server: UnwindServer) -> None:
    @server.command(IGNORE_FINDING)
    async def ignore_finding(uri: str, code: str, subject: str, file: str) -> bool:
        view = await view_with_file(server, uri, BASELINE_FILE)
        if view is None:
            return False
        baseline, before = view.analysis.baseline, view.analysis.texts[BASELINE_FILE]
        if baseline.fault:
            server.tell(f"{BASELINE_FILE} has to be mended first: {baseline.fault[1]}.")
            return False
        entry = Entry(code, subject, file, reason=_PLACEHOLDER)
        content = baseline_text([*baseline.entries, entry], before.newline)
        edit = view.workspace_edit([Edit(Span(BASELINE_FILE, 0, len(before.data)), content)])
        params = types.ApplyWorkspaceEditParams(edit, "Ignore a finding")
        if not (await server.workspace_apply_edit_async(params)).applied:
            return False
        after, line = Text.of(content), Text.of(entry.to_json()).data
        end = after.data.index(line) + len(line)
        await show_location(server, _placeholder_before(view, BASELINE_FILE, after, end))
        return True


def ignore_actions(view: View, shown: list[Diagnostic]) -> Iterator[types.CodeAction]:
    ignorable = list(filter(can_be_ignored, shown))
    unit = parse_unit(view.path, view.text) if ignorable else None
    actions: dict[str, types.CodeAction] = {}
    for diagnostic in ignorable:
        if line_comment := _line_comment(view, unit, diagnostic):
            actions.setdefault(diagnostic.code, _with_comment(view, diagnostic, line_comment))
        else:
            entry = entry_of(diagnostic)
            actions.setdefault(f"{entry.code} of {entry.subject}", _with_entry(view, diagnostic, entry))
    for name, action in actions.items():
        if len(actions) > 1:
            action.title = f"Ignore {name}, with a reason…"
        yield action


def _line_comment(view: View, unit: Unit | None, diagnostic: Diagnostic) -> str | None:
    """Return None where a line of comment would change the file's meaning."""
    if unit is None:
        return _DATA_COMMENTS.get(view.path.rpartition(".")[2])
    line = view.text.line_of(diagnostic.span.start)
    is_continued = line > 0 and (
        view.text.line(line - 1).endswith("\\") or unit.is_in_string(view.text.line_start(line) - 1)
    )
    return None if is_continued else unit.grammar.line_comment


def _with_comment(view: View, diagnostic: Diagnostic, line_comment: str) -> types.CodeAction:
    edit = silencing_edit(diagnostic, view.text, line_comment, _PLACEHOLDER)
    after = view.text.replace(edit.span.start, edit.span.end, edit.text)
    place = _placeholder_before(view, view.path, after, edit.span.start + len(edit.text))
    action = _action(view, diagnostic, types.Command("Give the reason", SHOW_LOCATION, arguments=[place]))
    action.edit = view.workspace_edit([edit])
    return action


def _with_entry(view: View, diagnostic: Diagnostic, entry: Entry) -> types.CodeAction:
    arguments = [view.uri(view.path), entry.code, entry.subject, entry.file]
    return _action(view, diagnostic, types.Command("Ignore", IGNORE_FINDING, arguments=arguments))


def _action(view: View, diagnostic: Diagnostic, command: types.Command) -> types.CodeAction:
    return types.CodeAction(
        title="Ignore, with a reason…",
        kind=types.CodeActionKind.QuickFix,
        diagnostics=[to_lsp(view, diagnostic)],
        command=command,
    )


def _placeholder_before(view: View, path: str, text: Text, end: int) -> types.Location:
    start = text.data.rindex(_PLACEHOLDER.encode(), 0, end)
    span = Span(path, start, start + len(_PLACEHOLDER))
    return types.Location(view.uri(path), view.positions.range(text, span))
