"""Read a saved Spec, whether a scan wrote it or a person did."""

import json
import re
from collections.abc import Container
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import from_json

from unwind_analysis.drift.tree import Node, Tree, TreeError, parse_tree
from unwind_analysis.saved.completing import Data, complete
from unwind_analysis.text import Span, Text
from unwind_analysis.workspace.reading import read_file
from unwind_model.spec import SCHEMA_VERSION, Spec

# The first that exists is the project's saved Spec.
SAVED_PATHS = ("docs/unwind/spec.json", "docs/unwind/spec.yaml", "docs/unwind/spec.yml")

_SPEC_KEYS = {"schemaVersion", "services", "endpoints", "entities", "operations"}
_JSON_FAULT = re.compile(r"(.*) at line (\d+) column (\d+)")
_MOST_KEPT = 2

Pointer = tuple[str | int, ...]


class SavedError(Exception):
    """As text it is `FILE:LINE: CAUSE`."""

    def __init__(self, path: str, text: Text, offset: int, cause: str) -> None:
        super().__init__(f"{path}:{text.line_of(offset) + 1}: {cause}")
        self.span = Span(path, offset, offset)
        self.cause = cause


@dataclass(frozen=True, eq=False)
class Saved:
    """`data` is what is written, and must not be changed. `spec` adds what can be derived.

    Their lists are in the same order. A node's `model_fields_set` tells what it states from a default.
    """

    path: str
    text: Text
    data: Data
    is_json: bool

    @cached_property
    def spec(self) -> Spec:
        return Spec.model_validate(complete(self.data))

    @cached_property
    def tree(self) -> Tree:
        """Positions cost far more than the data of a large JSON file, so ask only for those that you show."""
        return _tree(self.path, self.text)

    def span(self, *pointer: str | int) -> Span:
        """Return the place of a value, as of `("endpoints", 3, "path")`, or of the nearest one around it.

        A mapping or a list is marked by its key or, in a list, by its first line.
        """
        node = mark = self.tree.root
        for step in pointer:
            key, inner = _child(node, step)
            if inner is None:
                break
            node, mark = inner, key if key and inner.text is None else inner
        start = self.tree.offset(mark.start)
        end = min(self.tree.offset(mark.end), self.text.line_end(self.text.line_of(start)))
        return Span(self.path, start, end)


def saved_path(paths: Container[str]) -> str | None:
    return next((path for path in SAVED_PATHS if path in paths), None)


def read_saved(path: str, text: Text) -> Saved:
    """It raises SavedError. The same `Text` is not read twice, be it sound or not."""
    outcome = _outcome(path, text)
    if isinstance(outcome, SavedError):
        raise outcome.with_traceback(None)
    return outcome


def read_saved_file(file: Path, path: str | None = None) -> Saved:
    """Read a Spec from anywhere. `path` is what spans and errors call it. It raises SavedError."""
    path = path or str(file)
    text, problem = read_file(file, SAVED_PATHS[0])
    if text is None:
        raise SavedError(path, Text(b""), 0, f"it {problem}")
    return read_saved(path, text)


@lru_cache(maxsize=_MOST_KEPT)
def _outcome(path: str, text: Text) -> Saved | SavedError:
    try:
        return _read(path, text)
    except SavedError as error:
        return error


def _read(path: str, text: Text) -> Saved:
    is_yaml = path.endswith((".yaml", ".yml"))
    is_json = not is_yaml and text.data.lstrip()[:1] in (b"{", b"[", b"")
    data = (_json(path, text) if is_json else _yaml(path, text)) if text.data.strip() else {}
    if not isinstance(data, dict) or (data and not _SPEC_KEYS & data.keys()):
        raise SavedError(path, text, 0, "it is not a Spec: it has no schemaVersion, endpoints or entities")
    saved = Saved(path, text, data, is_json)
    version = str(data.get("schemaVersion") or SCHEMA_VERSION)
    if version.partition(".")[0] != SCHEMA_VERSION.partition(".")[0]:
        cause = f"its schemaVersion is {version}, and this version of Unwind reads {SCHEMA_VERSION}"
        advice = "; upgrade Unwind" * version[0].isdigit()
        raise SavedError(path, text, saved.span("schemaVersion").start, cause + advice)
    try:
        _ = saved.spec
    except ValidationError as error:
        fault = error.errors()[0]
        name = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in fault["loc"])[1:]
        cause = f"{name} is missing" if fault["type"] == "missing" else f"{name} {_wording(fault['msg'])}"
        raise SavedError(path, text, saved.span(*fault["loc"]).start, cause) from error
    return saved


def _json(path: str, text: Text) -> Any:
    def mapping(pairs: list[tuple[str, Any]]) -> Data:
        if len(found := dict(pairs)) < len(pairs):
            raise KeyError
        return found

    try:
        # This parser limits the depth and the size of numbers, and only the other sees a repeated key.
        from_json(text.data, allow_inf_nan=False)
        return json.loads(text.data, object_pairs_hook=mapping)
    except KeyError:
        return _yaml(path, text)
    except ValueError as error:
        fault = _JSON_FAULT.fullmatch(str(error))
        cause, line, column = (fault[1], int(fault[2]), int(fault[3])) if fault else (str(error), 1, 1)
        offset = min(text.line_start(line - 1) + max(column - 1, 0), len(text.data))
        cause = "it is nested too deep" if "recursion" in cause else f"it is not valid JSON: {cause}"
        raise SavedError(path, text, offset, cause) from error


def _yaml(path: str, text: Text) -> Any:
    root = _tree(path, text).root
    raise SavedError(path, text, root.start, "it is not JSON, or it repeats a key")


@lru_cache(maxsize=_MOST_KEPT)
def _tree(path: str, text: Text) -> Tree:
    try:
        return parse_tree(path, text)
    except TreeError as error:
        raise SavedError(path, text, error.offset, str(error)) from error


def _child(node: Node, step: str | int) -> tuple[Node | None, Node | None]:
    if isinstance(step, int):
        return None, node.items[step] if step < len(node.items) else None
    return node.pairs().get(step, (None, None))


def _wording(message: str) -> str:
    plain = re.sub(r"a valid dictionary.*", "a mapping", message.removeprefix("Input "))
    return plain.replace("a valid ", "a ").partition(", unable")[0]
