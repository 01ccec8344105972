"""Trace a node back: to its place in the Spec, and to the legacy line that the Spec names."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from unwind_analysis.saved.reading import Saved, SavedError
from unwind_analysis.text import Span, Text
from unwind_analysis.workspace.reading import read_file
from unwind_model.ids import file_of

# A project keeps its Spec in docs/unwind, so its own folder is at most this far above the file.
_MOST_FOLDERS_UP = 3


class Origin(NamedTuple):
    """The span's path is that of `file`."""

    label: str
    file: Path
    text: Text
    span: Span


def origins_of(saved: Saved, target: Path, node: str) -> list[Origin]:
    spec, file = saved.spec, Path(saved.path)
    lists: dict[str, list[Any]] = {
        "endpoints": [one.id for one in spec.endpoints],
        "entities": [one.id for one in spec.entities],
        "operations": [one.get("id") or f"operation::{one.get('name')}" for one in spec.operations],
    }
    pointer = next(((key, ids.index(node)) for key, ids in lists.items() if node in ids), None)
    if pointer is None:
        return []
    found = [Origin("Spec node", file, saved.text, _span_in(saved, pointer, node))]
    for label, path, line in _legacy_places(saved.at(pointer), node):
        if (legacy := _legacy_file(file, target, path)) and (text := read_file(legacy, path).text):
            # The legacy code may have changed since the scan.
            start = text.line_start(min(max(line - 1, 0), len(text.line_starts) - 1))
            start += len(text.indent_at(start))
            origin = Origin(label, legacy, text, Span(str(legacy), start, start))
            found += [origin] * all(one.span != origin.span for one in found)
    return found


def _span_in(saved: Saved, pointer: tuple[str, int], node: str) -> Span:
    """To find a node by its id spares working out every position of a large file."""
    spelled = re.escape(json.dumps(node, ensure_ascii=False).encode(errors="replace"))
    if saved.is_json and (found := re.search(rb'"id":\s*(%b)' % spelled, saved.text.data)):
        return Span(saved.path, *found.span(1))
    try:
        return saved.span(*pointer)
    except SavedError as error:
        return error.span


def _legacy_places(written: Any, node: str) -> Iterator[tuple[str, str, int]]:
    """An operation's provenance is not validated when the Spec is read."""
    data = written if isinstance(written, dict) else {}
    listed = data.get("provenance")
    entries = [one for one in listed if isinstance(one, dict)] if isinstance(listed, list) else []
    own = next(
        (one for one in entries if one.get("file") and one.get("role") in (None, "registration")), None
    )
    for label, place in (
        ("legacy line", own or {"file": file_of(node)}),
        ("legacy handler", data.get("handler")),
    ):
        if isinstance(place, dict) and isinstance(path := place.get("file"), str):
            yield label, path, line if isinstance(line := place.get("line"), int) else 1


def _legacy_file(spec: Path, target: Path, path: str) -> Path | None:
    """The target may well have a file of the same name."""
    relative = PurePosixPath(path)
    if relative.is_absolute() or ".." in relative.parts or not set("\\:\0").isdisjoint(path):
        return None
    files = (folder / relative for folder in spec.parents[:_MOST_FOLDERS_UP])
    return next((one for one in files if os.path.isfile(one) and not one.is_relative_to(target)), None)
