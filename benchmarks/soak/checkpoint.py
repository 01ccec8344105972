"""Hold the server's state against a fresh scan, made in this process."""

import difflib
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.soak.client import Json
from benchmarks.soak.editor import Editor
from unwind_analysis.analysis import ABSENCE_CODES
from unwind_analysis.catalog import Catalog
from unwind_analysis.project import Project
from unwind_analysis.text import Span, Text
from unwind_model.findings import EFFECTS
from unwind_server.cli.check import diagnostics_of
from unwind_server.lsp.export import spec_text
from unwind_server.lsp.positions import Positions

# Flows are checked in a pause, and the server's own watcher takes its time too.
_PATIENCE_SECONDS = 20
_RETRY_SECONDS = 0.7
_MOST_LINES_SHOWN = 40


def differences(editor: Editor) -> Iterator[str]:
    """Specs are compared with unsaved buffers. Diagnostics wait for a save, as some are held till then."""
    expected: list[str] = []
    excused: list[str] = []
    for root in editor.folders:
        project = Project(root)
        for file, buffer in editor.buffers.items():
            if file.is_relative_to(root):
                project.workspace.set_buffer(file.relative_to(root).as_posix(), Text.of(buffer.text))
        catalog = Catalog(project.analyse(), project.details)
        yield from _spec_differences(editor, root, spec_text(project, catalog))
        if not any(other in root.parents for other in editor.folders):
            # While routes may be missing without a trace, the server keeps what it last knew to be absent.
            excused += [root.as_uri()] * bool(catalog.analysis.gaps)
            expected += _scanned(catalog, root)
    for file in editor.buffers:
        editor.save(file)

    def published() -> list[str]:
        editor.settle()
        return sorted(
            _line(one["code"], one["message"], [_place(uri, one["range"]), *_related(one)])
            for uri, own in list(editor.client.diagnostics.items())
            for one in own
            if not (one["code"] in ABSENCE_CODES and uri.startswith(tuple(excused)))
        )

    yield from _lasting_difference("diagnostics", sorted(expected), published)


def _spec_differences(editor: Editor, root: Path, fresh: str) -> Iterator[str]:
    def exported() -> list[str]:
        return str(editor.client.call("unwind/export", {"root": root.as_uri(), "kind": "spec"})).splitlines()

    return _lasting_difference(f"the Spec of {root.name}", fresh.splitlines(), exported)


def _lasting_difference(subject: str, expected: list[str], look: Callable[[], list[str]]) -> Iterator[str]:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while (found := look()) != expected:
        if time.monotonic() > deadline:
            lines = list(difflib.unified_diff(expected, found, "fresh scan", "server", lineterm=""))
            yield "\n".join([f"{subject} differ:", *lines[:_MOST_LINES_SHOWN]])
            return
        time.sleep(_RETRY_SECONDS)


def _scanned(catalog: Catalog, root: Path) -> Iterator[str]:
    def place(span: Span) -> str:
        start, end = (Positions().position(catalog.analysis.texts[span.path], one) for one in span[1:])
        return f"{(root / span.path).as_uri()}:{start.line}:{start.character}-{end.line}:{end.character}"

    for one in diagnostics_of(catalog):
        spans = [one.span, *(other.span for other in one.related)]
        yield _line(one.code, one.message + EFFECTS[one.breaks], list(map(place, spans)))


def _related(diagnostic: Json) -> list[str]:
    return [_place(**one["location"]) for one in diagnostic.get("relatedInformation") or ()]


def _place(uri: str, range: Json) -> str:
    start, end = range["start"], range["end"]
    return f"{uri}:{start['line']}:{start['character']}-{end['line']}:{end['character']}"


def _line(code: str, message: str, places: list[str]) -> str:
    """The server shows drift on the side that was edited, so the order of the places is left out."""
    return f"{code}: {message} {sorted(places)}"
