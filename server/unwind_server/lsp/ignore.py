"""The quick fix that silences a finding."""

from collections.abc import Iterator

from lsprotocol import types

from unwind_analysis.checks.silence import silencing_edit
from unwind_analysis.facts import Diagnostic
from unwind_analysis.languages import language_of
from unwind_server.lsp.diagnostics import to_lsp
from unwind_server.lsp.view import View


def ignore_actions(view: View, shown: list[Diagnostic]) -> Iterator[types.CodeAction]:
    language = language_of(view.path)
    comment = language.grammar.line_comment if language else "#"
    distinct = {one.code: one for one in reversed(shown) if not one.code.startswith("invalid-")}
    for code, diagnostic in () if view.path.endswith(".json") else distinct.items():
        yield types.CodeAction(
            title=f"Silence {code} here",
            kind=types.CodeActionKind.QuickFix,
            diagnostics=[to_lsp(view, diagnostic)],
            edit=view.workspace_edit([silencing_edit(diagnostic, view.text, comment)]),
        )
