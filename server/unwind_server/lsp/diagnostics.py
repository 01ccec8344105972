"""Push diagnostics. They are never offered for pulling as well, since Neovim would show them twice."""

import posixpath
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from lsprotocol import types

from unwind_analysis.analysis import ABSENCE_CODES
from unwind_analysis.facts import Diagnostic
from unwind_analysis.text import Text
from unwind_analysis.workspace.reading import IS_BUNDLE
from unwind_model.codes import codes
from unwind_model.findings import EFFECTS
from unwind_server.lsp import uris
from unwind_server.lsp.analysed import Snapshot
from unwind_server.lsp.held_drift import HeldDrift, Identity, identity
from unwind_server.lsp.server import OpenDocument, Root, UnwindServer
from unwind_server.lsp.view import View

_SEVERITIES = {
    "error": types.DiagnosticSeverity.Error,
    "warning": types.DiagnosticSeverity.Warning,
    "info": types.DiagnosticSeverity.Information,
    "hint": types.DiagnosticSeverity.Hint,
}

Links = Sequence[types.DiagnosticRelatedInformation]


@dataclass
class _RootState:
    """`usual_errors` counts each file's syntax errors as it was last opened or saved."""

    published: dict[str, types.PublishDiagnosticsParams] = field(default_factory=dict)
    grounds: dict[str, object] = field(default_factory=dict)
    absences: dict[Diagnostic, Text] = field(default_factory=dict)
    usual_errors: dict[str, int] = field(default_factory=dict)
    usual_errors_in_buffers: dict[str, int] = field(default_factory=dict)
    drift: HeldDrift = field(default_factory=HeldDrift)
    of_flows: HeldDrift = field(default_factory=HeldDrift)
    problems: set[tuple[str, str]] = field(default_factory=set)


class Publisher:
    def __init__(self, server: UnwindServer) -> None:
        self._server = server
        self._states: defaultdict[str, _RootState] = defaultdict(_RootState)

    def publish(self) -> None:
        roots = self._server.roots
        for path in self._states.keys() - roots.keys():
            self._send(self._states.pop(path), {}, {})
        for path, root in roots.items():
            if root.snapshot and root.is_current.is_set():
                state = self._states[path]
                self._hold(state, root, root.snapshot)
                by_file = self._by_file(state, root, root.snapshot)
                root.diagnostics = [one for _, in_file in sorted(by_file.items()) for one in in_file]
                self._send(state, by_file if self._server.settings.diagnostics else {}, root.far_links)
                self._log_problems(state, root.snapshot)

    def _by_file(self, state: _RootState, root: Root, snapshot: Snapshot) -> dict[str, list[Diagnostic]]:
        diagnostics, texts = snapshot.diagnostics, snapshot.analysis.texts
        errors = snapshot.analysis.syntax_errors
        state.usual_errors = self._usual(snapshot, errors, state.usual_errors)
        if state.usual_errors != errors or snapshot.analysis.gaps:
            # While code is half typed, what was reported absent stays so, but nothing joins it.
            reported = {one.message for one in state.absences}
            kept = [one for one in diagnostics if one.code not in ABSENCE_CODES or one.message in reported]
            unmoved = [one for one, text in state.absences.items() if texts.get(one.span.path) is text]
            diagnostics = list(dict.fromkeys(kept + unmoved))
        else:
            state.absences = {one: texts[one.span.path] for one in diagnostics if one.code in ABSENCE_CODES}
        by_file: dict[str, list[Diagnostic]] = {
            path: []
            for path in self._server.documents
            if (view := self._server.owner(path)) and view.snapshot is snapshot
        }
        held = (state.drift, state.of_flows, root.of_scenarios)
        of_contracts = self._server.contracts.diagnostics_in(snapshot) if self._server.contracts else ()
        for diagnostic in (*diagnostics, *(one for own in held for one in own.diagnostics), *of_contracts):
            if self._server.view_in(snapshot, diagnostic.span.path):
                by_file.setdefault(posixpath.join(snapshot.root, diagnostic.span.path), []).append(diagnostic)
        return by_file

    def _hold(self, state: _RootState, root: Root, snapshot: Snapshot) -> None:
        """A schema or a handler that is half typed lacks something for the moment only."""
        errors, texts = snapshot.errors_in_buffers, snapshot.analysis.texts
        state.usual_errors_in_buffers = self._usual(snapshot, errors, state.usual_errors_in_buffers)
        edited = uris.below(snapshot.root, self._server.last_edited or "")
        for held, found, home in ((state.drift, root.drift, edited), (state.of_flows, root.of_flows, None)):
            if found is None or state.usual_errors_in_buffers != errors:
                held.follow(texts)
            else:
                held.take(found, texts, home)
        root.of_scenarios.follow(texts)

    def _usual(self, snapshot: Snapshot, errors: Mapping[str, int], before: dict[str, int]) -> dict[str, int]:
        usual = {}
        for path, number in errors.items():
            document = self._server.documents.get(posixpath.join(snapshot.root, path))
            is_edited = document is not None and document.is_edited
            usual[path] = min(number, before.get(path, 0)) if is_edited else number
        return usual

    def _send(
        self, state: _RootState, by_file: dict[str, list[Diagnostic]], links: Mapping[Identity, Links]
    ) -> None:
        """Send what differs. An open file is told of each version, so that a client can wait for it."""
        server = self._server
        for path in sorted(state.published.keys() | by_file.keys()):
            document, view = server.documents.get(path), server.owner(path)
            found = [(one, links.get(identity(one), ())) for one in by_file.get(path, ())]
            grounds = (_grounds(view, by_file[path], document), found) if view and path in by_file else None
            if grounds and state.grounds.get(path) == grounds:
                continue
            state.grounds.pop(path, None)
            before = state.published.pop(path, None)
            server.shown.pop(path, None)
            now = types.PublishDiagnosticsParams(
                uri=before.uri if before and not document else server.uri_of(path),
                diagnostics=[to_lsp(view, *one) for one in found] if view else [],
                version=document.version if document else None,
            )
            if before and before.uri != now.uri:
                server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(before.uri, []))
            if now != before:
                server.text_document_publish_diagnostics(now)
            if path in by_file:
                state.published[path], server.shown[path] = now, by_file[path]
                state.grounds[path] = grounds

    def _log_problems(self, state: _RootState, snapshot: Snapshot) -> None:
        analysis = snapshot.analysis
        problems = {(path, problem) for path, problem in analysis.problems.items() if problem != IS_BUNDLE}
        problems |= {(path, "has a syntax error") for path, number in state.usual_errors.items() if number}
        for path, problem in sorted(problems - state.problems):
            self._server.log(f"{path} {problem}")
        state.problems = problems


def _grounds(view: View, diagnostics: list[Diagnostic], document: OpenDocument | None) -> object:
    """Return all that a file's published diagnostics are made from. Texts are compared by identity."""
    paths = {view.path, *(other.span.path for one in diagnostics for other in one.related)}
    texts = {view.uri(path): view.analysis.texts.get(path) for path in paths}
    return diagnostics, texts, document and document.version


def to_lsp(view: View, diagnostic: Diagnostic, far_links: Links = ()) -> types.Diagnostic:
    related = [
        types.DiagnosticRelatedInformation(view.location(span), said) for span, said in diagnostic.related
    ]
    return placed(diagnostic, view.range(diagnostic.span), [*related, *far_links])


def placed(diagnostic: Diagnostic, place: types.Range, related: Links) -> types.Diagnostic:
    return types.Diagnostic(
        range=place,
        message=diagnostic.message + EFFECTS[diagnostic.breaks],
        severity=_SEVERITIES[diagnostic.severity],
        code=diagnostic.code,
        code_description=types.CodeDescription(codes()[diagnostic.code].page.as_uri()),
        related_information=related or None,
        source="unwind",
        tags=[types.DiagnosticTag.Unnecessary] if diagnostic.code == "unmounted-route" else None,
    )
