"""Find the OpenAPI and Swagger documents of a workspace, and the operations that they list."""

import os
import posixpath
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from unwind_analysis.drift.promises import Dialect, Written
from unwind_analysis.drift.references import EXTRA_METHODS, Fault, References, UnreadError
from unwind_analysis.drift.servers import bases_of, hosts_of
from unwind_analysis.drift.structure import misshapen, misshapen_member, wrong_kind
from unwind_analysis.drift.tree import DOCUMENT_SUFFIXES, Node, Tree, TreeError, parse_tree
from unwind_analysis.limits import MAX_REFERENCE_HOPS
from unwind_analysis.text import Span, Text
from unwind_analysis.workspace import Workspace
from unwind_analysis.workspace.listing import is_test
from unwind_analysis.workspace.reading import read_file

METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace")

_VERSION_KEY = re.compile(
    rb"""(?:^|["'{\r])(?:openapi|swagger)["']?\s*:[\s\xc2\xa0]*["']?[23]""", re.MULTILINE
)
_USUAL_NAME = re.compile(r"(openapi|swagger|api)([-_.]?(spec|docs?))?\.\w+$", re.IGNORECASE)
# A `spec` is a test among source files, but here it may well be the document.
_SPEC_WORD = re.compile(r"\bspecs?\b(?!.*\b(fixtures?|support|dummy)/)")
_TEMPLATE_TAG = re.compile(rb"^[ \t]*(\{\{|\{%|<%)", re.MULTILINE)
_PATH_KEY = re.compile(rb"""(?:^[ \t]*["']?|["'])(/[^\s"']{0,300}?)["']?:(?:\s|\{)""", re.MULTILINE)
_QUERY = re.compile(r"\{?[?#].*")
_COLON_PARAMETER = re.compile(r"/:(\w+)")


class Operation(NamedTuple):
    """`span` is the method's key and `path_span` the path's, which can be in different files."""

    method: str
    path: str
    span: Span
    path_span: Span
    id_span: Span | None
    whole: Span
    is_ignored: bool
    written: Written
    item: Written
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
    # The service that the user named with it.
    service: str | None = None
    dialect: Dialect = "3.1"
    fault: Fault | None = None
    tree: Tree | None = None
    paths: PathItem | None = None
    bases: list[str] = field(default_factory=list)
    hosts: list[str] = field(default_factory=list)
    # Of a broken one, what looks like a path in its text.
    outline: list[str] = field(default_factory=list)
    items: dict[str, PathItem] = field(default_factory=dict)
    operations: list[Operation] = field(default_factory=list)
    references: References = field(default_factory=References)

    @property
    def files(self) -> set[str]:
        """Its own file, and those that its references name, whether or not they exist."""
        return {self.path, *self.references.files}

    def follow(self, written: Written) -> Written | None:
        """Return what the node's `$ref` points at, which may be another reference."""
        return self.references.follow(written)

    def is_part_of(self, other: "Document") -> bool:
        """A file of shared schemas, or of some of the paths, often has the head of a whole document."""
        if self.path not in other.references.files or len(self.operations) >= len(other.operations):
            return False
        return {one.span for one in self.operations} <= {one.span for one in other.operations}


class Documents:
    """Reads a document again only when one of its files changes, and parses only that file."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._known: dict[str, Document] = {}
        self._trees: dict[str, Tree] = {}

    def update(self, changed: set[str]) -> list[Document]:
        stale = changed | {path for path, document in self._known.items() if document.files & changed}
        self._trees = {path: tree for path, tree in self._trees.items() if path not in changed}
        for path in stale:
            self._known.pop(path, None)
            is_candidate = path.endswith(DOCUMENT_SUFFIXES) and not is_test(_SPEC_WORD.sub("doc", path))
            text = self._workspace.text(path) if is_candidate else None
            if text and declares_version(text) and (document := _Reader(self._load, path).read(text)):
                self._known[path] = document
        return [self._known[path] for path in sorted(self._known)]

    def _load(self, path: str) -> Tree:
        if path not in self._trees:
            text = self._workspace.text(path)
            if text is None:
                reason = self._workspace.why_unread(path)
                raise UnreadError(reason or "does not exist", is_dangling=reason is None)
            self._trees[path] = parse_tree(path, text)
        return self._trees[path]


def reread(document: Document, texts: Mapping[str, Text]) -> Document:
    """Read a document as it would be with these texts."""

    def load(path: str) -> Tree:
        if path not in texts:
            raise UnreadError("does not exist", is_dangling=True)
        return parse_tree(path, texts[path])

    again = _Reader(load, document.path, is_named=document.is_named).read(texts[document.path]) or document
    again.service = document.service
    return again


def read_excerpt(tree: Tree) -> Document:
    """Read a part of a document, which needs no version and may start at its paths. It has no other files."""

    def load(_: str) -> Tree:
        raise UnreadError("is outside the excerpt")

    return _Reader(load, tree.path, is_named=True).read_tree(tree, is_excerpt=True)


def read_named_document(file: Path, root: Path) -> tuple[Document, dict[str, Text]]:
    """Read a document that the user named, wherever it is. It raises ValueError, saying what is wrong.

    The references of one outside the workspace are followed within its own folder.
    """
    file = Path(os.path.realpath(file))
    folder = root if file.is_relative_to(root) else file.parent
    path = file.relative_to(folder).as_posix()
    text, problem = read_file(file, path)
    if text is None:
        raise ValueError(problem)
    texts = {path: text}

    def load(name: str) -> Tree:
        if name not in texts:
            texts[name] = _read_within(folder, name)
        return parse_tree(name, texts[name])

    document = _Reader(load, path, is_named=True).read(text)
    if document is None:
        raise ValueError("is not an OpenAPI or Swagger document")
    if document.fault:
        span, problem = document.fault
        raise ValueError(f"cannot be read: {span.path}:{texts[span.path].line_of(span.start) + 1}: {problem}")
    return document, texts


def _read_within(folder: Path, path: str) -> Text:
    if not os.path.isfile(folder / path):
        raise UnreadError("does not exist", is_dangling=True)
    if not Path(os.path.realpath(folder / path)).is_relative_to(folder):
        raise UnreadError("is behind a link that leaves the workspace")
    text, problem = read_file(folder / path, path)
    if text is None:
        raise UnreadError(problem or "cannot be read")
    return text


class _Reader:
    def __init__(self, load: Callable[[str], Tree], path: str, *, is_named: bool = False) -> None:
        self._load = load
        self._document = Document(path, bool(_USUAL_NAME.match(posixpath.basename(path))), is_named)

    def read(self, text: Text) -> Document | None:
        document = self._parsed()
        if document and document.fault:
            # Templates, such as Helm's, look like broken documents.
            if not (document.tree or document.is_named) and _TEMPLATE_TAG.search(text.data):
                return None
            found = (path.decode(errors="replace") for path in _PATH_KEY.findall(text.data))
            document.outline = list(map(_plain_path, document.items or found))
        return document

    def _parsed(self) -> Document | None:
        document = self._document
        try:
            tree = document.tree = self._load(document.path)
        except TreeError as error:
            self._note(Fault(Span(document.path, error.offset, error.offset), str(error)))
            return document
        return self.read_tree(tree) if tree.root.text_at("openapi") or tree.root.text_at("swagger") else None

    def read_tree(self, tree: Tree, *, is_excerpt: bool = False) -> Document:
        document = self._document
        version = tree.root.text_at("openapi") or tree.root.text_at("swagger") or "3.1"
        document.dialect = "2.0" if version[0] == "2" else "3.0" if version[:3] in ("3", "3.0") else "3.1"
        document.references.read(tree, self._load)
        root = Written(tree, tree.root)
        self._note(document.references.fault or misshapen_member(root, is_root=True))
        document.bases = bases_of(tree.root)
        document.hosts = hosts_of(tree.root)
        is_paths = is_excerpt and any(key.startswith("/") for key in root.pairs())
        if paths := root if is_paths else root.get("paths"):
            self._read_paths(paths)
        return document

    def _note(self, fault: Fault | None) -> None:
        self._document.fault = self._document.fault or fault

    def _read_paths(self, written: Written) -> None:
        paths = self._resolve(written)
        self._document.paths = _item(written, paths)
        if paths is None:
            return
        self._note(wrong_kind(paths, "a mapping") if paths.node.is_list else misshapen(paths))
        for path, entry in paths.pairs().items():
            if path.startswith("/"):
                item = self._resolve(entry)
                self._document.items[path] = _item(entry, item)
                if item:
                    self._read_item(path, entry.key_span, item)

    def _read_item(self, path: str, path_span: Span, item: Written) -> None:
        self._note(misshapen_member(item))
        entries = {method: one for method, one in item.pairs().items() if method in (*METHODS, "query")}
        for extension in (EXTRA_METHODS, "additionalOperations"):
            entries |= extra.pairs() if (extra := item.get(extension)) else {}
        for method, entry in entries.items():
            # OpenAPI has no reference to an operation, but bundlers take one.
            written = self._resolve(entry) or entry
            self._note(misshapen_member(written))
            span, name = entry.key_span, written.get("operationId")
            servers = next((one.node for one in (written, item) if one.get("servers")), None)
            operation = Operation(
                method=method.upper(),
                path=_plain_path(path),
                span=span,
                path_span=path_span,
                id_span=name.span if name else None,
                whole=span._replace(end=max(span.end, item.tree.offset(entry.node.end))),
                is_ignored=written.is_set("x-unwind-ignore") or item.is_set("x-unwind-ignore"),
                written=written,
                item=item,
                bases=(*bases_of(servers), "") if servers else (),
            )
            self._document.operations.append(operation)

    def _resolve(self, written: Written) -> Written | None:
        for _ in range(MAX_REFERENCE_HOPS):
            if written.node.text_at("$ref") is None:
                return written
            target = self._document.follow(written)
            if target is None:
                break
            written = target
        return None


def _item(entry: Written, target: Written | None) -> PathItem:
    return PathItem((target or entry).tree, entry.key or entry.node, target.node if target else None)


def declares_version(text: Text) -> bool:
    return (b"openapi" in text.data or b"swagger" in text.data) and _VERSION_KEY.search(text.data) is not None


def _plain_path(path: str) -> str:
    """Read a path as its author meant it: `/a?b={b}` and `/a#b` are `/a`, and `/:id` is `/{id}`."""
    return _COLON_PARAMETER.sub(r"/{\1}", _QUERY.sub("", path))
