"""Find the OpenAPI and Swagger documents of a workspace, and the operations that they list."""

import os
import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from unwind_analysis.drift.tree import Node, Tree, TreeError, parse_tree
from unwind_analysis.languages import filesystem
from unwind_analysis.limits import MAX_REFERENCE_HOPS
from unwind_analysis.text import Span, Text
from unwind_analysis.workspace import Workspace
from unwind_analysis.workspace.listing import is_test
from unwind_analysis.workspace.reading import read_file

METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace")
EXTRA_METHODS = "x-unwind-methods"

_SUFFIXES = (".yaml", ".yml", ".json")
_VERSION_KEY = re.compile(rb"""(?:^|["'{])(?:openapi|swagger)["']?\s*:\s*["']?[23]""", re.MULTILINE)
_USUAL_NAME = re.compile(r"(openapi|swagger|api|api[-_.]?(spec|docs?))\.\w+$", re.IGNORECASE)
_TELLING_NAME = re.compile("openapi|swagger", re.IGNORECASE)
_QUERY = re.compile(r"\{?[?#].*")
_COLON_PARAMETER = re.compile(r"/:(\w+)")
_ORIGIN = re.compile(r"^([^/]*//[^/]*|[^/]+)")


class Operation(NamedTuple):
    """`span` is the method's key and `path_span` the path's, which can be in different files."""

    method: str
    path: str
    span: Span
    path_span: Span
    id_span: Span | None
    whole: Span
    is_ignored: bool
    # The path prefixes of the operation's or its path's own `servers`, which replace the document's.
    bases: tuple[str, ...] = ()


class PathItem(NamedTuple):
    """Where a path's operations are written. `node` is None if its `$ref` could not be followed."""

    tree: Tree
    key: Node
    node: Node | None


@dataclass(eq=False)
class Document:
    """`bases` are the path prefixes in `servers` or `basePath`. One with a `fault` is not compared."""

    path: str
    has_usual_name: bool
    # Whether the user named it, which settles that it describes this code.
    is_named: bool = False
    fault: tuple[Span, str] | None = None
    tree: Tree | None = None
    paths: PathItem | None = None
    bases: list[str] = field(default_factory=list)
    items: dict[str, PathItem] = field(default_factory=dict)
    operations: list[Operation] = field(default_factory=list)
    files: set[str] = field(default_factory=set)


class Documents:
    """Reads a document again only when one of its files changes."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._known: dict[str, Document] = {}

    def update(self, changed: set[str]) -> list[Document]:
        stale = changed | {path for path, document in self._known.items() if document.files & changed}
        for path in stale:
            self._known.pop(path, None)
            text = self._workspace.text(path) if path.endswith(_SUFFIXES) and not is_test(path) else None
            if text and _declares_version(text) and (document := _Reader(self._workspace.text, path).read()):
                self._known[path] = document
        return [self._known[path] for path in sorted(self._known)]


def read_named_document(file: Path, root: Path) -> tuple[Document, dict[str, Text]]:
    """Read a document that the user named, wherever it is. It raises ValueError, saying what is wrong."""
    file = Path(os.path.realpath(file))
    folder = root if file.is_relative_to(root) else file.parent
    path = file.relative_to(folder).as_posix()
    texts: dict[str, Text] = {}

    def read(name: str) -> Text | None:
        text, problem = (
            read_file(folder / name, name) if name == path or os.path.isfile(folder / name) else (None, None)
        )
        if text:
            texts[name] = text
        elif name == path:
            raise ValueError(problem)
        return text

    reader = _Reader(read, path)
    reader.document.is_named = True
    document = reader.read()
    if document is None:
        raise ValueError("is not an OpenAPI or Swagger document")
    if document.fault:
        span, problem = document.fault
        raise ValueError(f"cannot be read: {span.path}:{texts[span.path].line_of(span.start) + 1}: {problem}")
    return document, texts


class _Reader:
    def __init__(self, read: Callable[[str], Text | None], path: str) -> None:
        self._read = read
        self.document = Document(path, bool(_USUAL_NAME.match(posixpath.basename(path))))
        self._trees: dict[str, Tree | None] = {}

    def read(self) -> Document | None:
        document = self.document
        tree = document.tree = self._tree(document.path)
        if tree is None:
            # Templates, such as Helm's, look like broken documents. Only a telling name makes it a fault.
            is_meant = document.is_named or document.has_usual_name or _TELLING_NAME.search(document.path)
            return document if is_meant else None
        if not (tree.root.text_at("openapi") or tree.root.text_at("swagger")):
            return None
        document.bases = _bases(tree.root)
        if entry := tree.root.pairs().get("paths"):
            paths = document.paths = self._follow(tree, *entry)
            for path, (key, value) in paths.node.pairs().items() if paths.node else ():
                if path.startswith("/"):
                    self._read_item(path, _span(paths.tree, key), self._follow(paths.tree, key, value))
        return document

    def _read_item(self, path: str, path_span: Span, item: PathItem) -> None:
        self.document.items[path] = item
        if item.node is None:
            return
        pairs = {
            method: entry for method, entry in item.node.pairs().items() if method in (*METHODS, "query")
        }
        for extension in (EXTRA_METHODS, "additionalOperations"):
            pairs |= extra.pairs() if (extra := item.node.get(extension)) else {}
        for method, (key, value) in pairs.items():
            is_ignored = "true" in (value.text_at("x-unwind-ignore"), item.node.text_at("x-unwind-ignore"))
            span, name = _span(item.tree, key), value.get("operationId")
            whole = span._replace(end=max(span.end, item.tree.offset(value.content_end)))
            id_span = _span(item.tree, name) if name else None
            servers = next((one for one in (value, item.node) if one.get("servers")), None)
            bases = (*_bases(servers), "") if servers else ()
            self.document.operations.append(
                Operation(
                    method.upper(), _plain_path(path), span, path_span, id_span, whole, is_ignored, bases
                )
            )

    def _follow(self, tree: Tree, key: Node, node: Node) -> PathItem:
        """Follow `$ref` within the workspace. A remote one is never fetched."""
        for _ in range(MAX_REFERENCE_HOPS):
            reference = node.text_at("$ref")
            if reference is None:
                return PathItem(tree, key, node)
            file, _, pointer = reference.partition("#")
            path = filesystem.join(posixpath.dirname(tree.path), unquote(file)) if file else tree.path
            other = self._tree(path) if path else None
            target = other.root if other else None
            for part in unquote(pointer).split("/")[1:]:
                target = target.get(part.replace("~1", "/").replace("~0", "~")) if target else None
            if other is None or target is None:
                break
            tree, node = other, target
        return PathItem(tree, key, None)

    def _tree(self, path: str) -> Tree | None:
        if path not in self._trees:
            self.document.files.add(path)
            text = self._read(path)
            try:
                self._trees[path] = parse_tree(path, text) if text else None
            except TreeError as error:
                self._trees[path] = None
                self.document.fault = (Span(path, error.offset, error.offset), str(error))
        return self._trees[path]


def _declares_version(text: Text) -> bool:
    return (b"openapi" in text.data or b"swagger" in text.data) and _VERSION_KEY.search(text.data) is not None


def _plain_path(path: str) -> str:
    """Read a path as its author meant it: `/a?b={b}` and `/a#b` are `/a`, and `/:id` is `/{id}`."""
    return _COLON_PARAMETER.sub(r"/{\1}", _QUERY.sub("", path))


def _span(tree: Tree, node: Node) -> Span:
    return Span(tree.path, tree.offset(node.start), tree.offset(node.end))


def _bases(root: Node) -> list[str]:
    urls = [root.text_at("basePath") or ""]
    for server in servers.items if (servers := root.get("servers")) else ():
        url = server.text_at("url") or ""
        for name, (_, variable) in (
            variables.pairs().items() if (variables := server.get("variables")) else ()
        ):
            url = url.replace(f"{{{name}}}", variable.text_at("default") or "")
        urls.append(url)
    return list(dict.fromkeys(filter(None, (_ORIGIN.sub("", url).rstrip("/") for url in urls))))
