"""Read a saved Spec, whether a scan wrote it or a person did."""

import json
import re
from collections.abc import Callable, Container
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache, reduce
from operator import getitem
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import from_json

from unwind_analysis.drift.tree import Node, Tree, TreeError, data_of, parse_tree
from unwind_analysis.limits import MAX_DATA_BYTES
from unwind_analysis.saved.completing import Data, complete
from unwind_analysis.text import Span, Text
from unwind_analysis.workspace.reading import read_file
from unwind_model.spec import CURATED_KEYS, SCHEMA_VERSION, Spec

# The first that exists is the project's saved Spec.
SAVED_PATHS = ("docs/unwind/spec.json", "docs/unwind/spec.yaml", "docs/unwind/spec.yml")

# Holds what people wrote of nodes that the Spec does not list.
SET_ASIDE = "setAside"

_SPEC_KEYS = {"schemaVersion", "services", "endpoints", "entities", "operations"}
# Below other keys, an entry that is set aside has only parts of nodes.
_WHOLE_KEYS = {"id", "service", "method", "path", "handler", "name", "table", "fields", *CURATED_KEYS}
_LARGEST_FILE = 200_000_000
_METHOD = re.compile(r"[A-Z][A-Z_-]*")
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
    def aside(self) -> Spec:
        """The endpoints and the entities under `setAside`."""

        def whole(entry: Any) -> Any:
            return {k: v for k, v in entry.items() if k in _WHOLE_KEYS} if isinstance(entry, dict) else entry

        lists = {key: (self.spec.set_aside or {}).get(key) for key in ("endpoints", "entities")}
        return Spec.model_validate(
            complete(
                {key: list(map(whole, own)) if isinstance(own, list) else own for key, own in lists.items()}
            )
        )

    def at(self, pointer: Pointer) -> Any:
        return value_at(self.data, pointer)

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


def value_at(data: Any, pointer: Pointer) -> Any:
    return reduce(getitem, pointer, data)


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
    return read_saved(path or str(file), read_saved_text(file, path or str(file)))


def read_saved_text(file: Path, path: str) -> Text:
    text, problem = read_file(file, SAVED_PATHS[0])
    # The Spec of a very large project is beyond the limit of other data.
    with suppress(OSError):
        if text is None and MAX_DATA_BYTES < file.stat().st_size <= _LARGEST_FILE:
            text = Text.of(file.read_bytes().decode("utf-8-sig", errors="replace"))
    if text is None:
        raise SavedError(path, Text(b""), 0, f"it {problem}")
    return text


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
    _validate(saved, lambda: saved.spec)
    _validate(saved, lambda: saved.aside, SET_ASIDE)
    for position, one in enumerate(saved.spec.endpoints):
        if "resolution" not in one.model_fields_set and not _METHOD.fullmatch(one.method):
            cause = f"endpoints[{position}].method should be one verb, such as GET, and is {one.method!r}"
            raise SavedError(path, text, saved.span("endpoints", position, "method").start, cause)
    return saved


def _validate(saved: Saved, read: Callable[[], Spec], *above: str) -> None:
    try:
        read()
    except ValidationError as error:
        fault = error.errors()[0]
        pointer = (*above, *fault["loc"])
        name = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in pointer)[1:]
        cause = f"{name} is missing" if fault["type"] == "missing" else f"{name} {_wording(fault['msg'])}"
        raise SavedError(saved.path, saved.text, saved.span(*pointer).start, cause) from error


def _json(path: str, text: Text) -> Any:
    def mapping(pairs: list[tuple[str, Any]]) -> Data:
        if len(found := dict(pairs)) < len(pairs):
            raise KeyError
        return found

    try:
        # This parser limits the depth and the size of numbers, and only the other sees a repeated key.
        from_json(text.data, allow_inf_nan=False)
        return json.loads(text.data, object_pairs_hook=mapping)
    except (KeyError, ValueError):
        # The tree's parser names the fault and its place.
        return _yaml(path, text)


def _yaml(path: str, text: Text) -> Any:
    data = data_of(_tree(path, text).root)
    return {} if data is None else data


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
