"""The files of a document, and the `$ref`s between them. Nothing outside the workspace is ever read."""

import posixpath
import re
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import unquote

from unwind_analysis.drift.promises import Written
from unwind_analysis.drift.tree import Node, Tree, TreeError
from unwind_analysis.text import Span

EXTRA_METHODS = "x-unwind-methods"

_REMOTE = re.compile(r"[a-z][a-z0-9+.-]+:|//", re.IGNORECASE)
_OUTSIDE = re.compile(r"/|\.\.(/|$)|[a-z]:|file:", re.IGNORECASE)
_INDEX = re.compile(r"0|[1-9][0-9]{0,8}")
# What these hold is data, in which `$ref` means nothing.
_DATA_KEYS = frozenset({"example", "examples", "default", "enum", "const"})
# The keys of these are names that the author chose, such as a property `example` or a header `x-trace`.
_NAMING_KEYS = frozenset(
    {"properties", "patternProperties", "dependentSchemas", "$defs", "definitions", "schemas", "responses"}
    | {"parameters", "headers", "requestBodies", "securitySchemes", "pathItems", "callbacks", "webhooks"}
)


class UnreadError(Exception):
    """Says why a file is not read, as in "does not exist". One that `is_dangling` is the author's mistake."""

    def __init__(self, reason: str, *, is_dangling: bool = False) -> None:
        super().__init__(reason)
        self.is_dangling = is_dangling


class Unfollowed(NamedTuple):
    """The first reference to a `target` that is not read."""

    span: Span
    target: str
    reason: str
    is_dangling: bool


class Fault(NamedTuple):
    span: Span
    problem: str


class References:
    """`load` raises UnreadError or TreeError. It is not called once `read` has returned."""

    def __init__(self) -> None:
        self._root = ""
        # Also those that are asked for and not there, since they may appear.
        self.files: set[str] = set()
        self.unfollowed: dict[str, Unfollowed] = {}
        self.fault: Fault | None = None
        self._trees: dict[str, Tree | UnreadError | None] = {}
        self._anchors: dict[tuple[str, str], Written] = {}

    def read(self, tree: Tree, load: Callable[[str], Tree]) -> None:
        """Load every file that the document's references reach."""
        self._root, self._trees[tree.path] = tree.path, tree
        pending = [(tree, tree.root, False)] if "$ref" in tree.source else []
        seen: set[Node] = set()
        references: list[tuple[Tree, Node]] = []
        while pending:
            tree, node, has_names = pending.pop()
            if node in seen:
                continue
            seen.add(node)
            if (anchor := node.text_at("$anchor")) is not None:
                self._anchors[tree.path, anchor] = Written(tree, node)
            if (reference := node.get("$ref")) and reference.text:
                references.append((tree, reference))
                self._load(_locate(tree, reference.text)[0], load)
                if target := self.follow(Written(tree, node)):
                    pending.append((target.tree, target.node, has_names))
            pending += [(tree, item, False) for item in node.items if item.written]
            pending += [
                (tree, value, not has_names and name in _NAMING_KEYS)
                for name, (_, value) in node.pairs().items()
                if value.written and (has_names or not _holds_data(name))
            ]
        for tree, reference in sorted(references, key=lambda one: (one[0].path, one[1].start)):
            self._note_if_unfollowed(tree, reference)

    def follow(self, written: Written) -> Written | None:
        reference = written.node.text_at("$ref")
        return self._resolve(written.tree, reference) if reference else None

    def _resolve(self, tree: Tree, reference: str) -> Written | None:
        path, pointer = _locate(tree, reference)
        # Some bundlers paste the parts into the document, where their `#/…` then points.
        return self._target(path, pointer) or (
            self._target(self._root, pointer) if reference[0] == "#" else None
        )

    def _target(self, path: str, pointer: str) -> Written | None:
        tree = self._trees.get(path)
        if not isinstance(tree, Tree):
            return None
        if pointer and not pointer.startswith("/"):
            return self._anchors.get((path, pointer))
        target = Written(tree, tree.root)
        for part in pointer.split("/")[1:] if pointer != "/" else ():
            items = target.node.items
            if _INDEX.fullmatch(part) and int(part) < len(items):
                target = Written(tree, items[int(part)])
            elif inner := target.get(part.replace("~1", "/").replace("~0", "~")):
                target = inner
            else:
                return None
        return target

    def _load(self, path: str, load: Callable[[str], Tree]) -> None:
        if path in self._trees:
            return
        if _OUTSIDE.match(path) and not path.startswith("//"):
            self._trees[path] = UnreadError("is outside the workspace")
        elif _REMOTE.match(path):
            self._trees[path] = UnreadError("is remote and never fetched")
        else:
            self.files.add(path)
            try:
                self._trees[path] = load(path)
            except UnreadError as error:
                self._trees[path] = error.with_traceback(None)
            except TreeError as error:
                self._trees[path] = None
                self.fault = self.fault or Fault(Span(path, error.offset, error.offset), str(error))

    def _note_if_unfollowed(self, tree: Tree, reference: Node) -> None:
        path, pointer = _locate(tree, reference.text or "")
        other = self._trees[path]
        if isinstance(other, UnreadError):
            found = Unfollowed(tree.span(reference), path, str(other), other.is_dangling)
        elif other and self._resolve(tree, reference.text or "#") is None:
            found = Unfollowed(tree.span(reference), f"{path}#{pointer}", "does not exist", True)
        else:
            return
        self.unfollowed.setdefault(found.target, found)


def _locate(tree: Tree, reference: str) -> tuple[str, str]:
    """Return the file, from the workspace's root unless it is a URL, and the pointer within it."""
    file, _, pointer = reference.strip().partition("#")
    if file and not _REMOTE.match(file):
        file = unquote(file).replace("\\", "/")
        folder = "" if file[1:2] == ":" else posixpath.dirname(tree.path)
        file = posixpath.normpath(posixpath.join(folder, file))
    return file or tree.path, unquote(pointer)


def _holds_data(key: str) -> bool:
    return key in _DATA_KEYS or (key.startswith("x-") and key != EXTRA_METHODS)
