"""Find a package's folder from its import path, and the file that declares a name, without parsing."""

import posixpath
import re
from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

from unwind_analysis.evaluate.semantics import Sources
from unwind_analysis.languages import filesystem

_MODULE = re.compile(rb'^\s*module\s+"?([^\s"]+)', re.MULTILINE)
_VERSION = re.compile(r"[/.]v\d+(?=/|$)")
_PACKAGE = re.compile(rb"^package[ \t]+(\w+)", re.MULTILINE)
# Declarations start in the first column, which those within functions do not.
_SINGLE = re.compile(rb"\n(?:func|type|var|const)[ \t]+(\w+(?:, *\w+)*)")
_METHOD = re.compile(rb"\nfunc[ \t]*\((?:\w+[ \t]+)?[ \t*]*(\w+)[^)\n]*\)[ \t]*(\w+)")
_GROUP = re.compile(rb"\n(?:type|var|const)[ \t]*\((.*?)\n\)", re.DOTALL)
_IN_GROUP = re.compile(rb"\n(?:\t| {2,4})(\w+(?:, *\w+)*)")
_IMPORTS = re.compile(rb'\nimport[ \t]*(\(.*?\n\)|[^\n]*")', re.DOTALL)
_IMPORTED = re.compile(rb'(?:^|[(;])[ \t]*([\w.]*)[ \t]*"([^"\n]+)"', re.MULTILINE)


class Outline(NamedTuple):
    """What a file declares. A method is named `Type.method`."""

    package: str
    names: tuple[str, ...]


class Index(NamedTuple):
    """What a package declares, and where."""

    files: dict[str, list[str]]
    methods: dict[str, list[str]]


class Resolver:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._files: dict[str, list[str]] = {}
        self._indexes: dict[str, Index] = {}
        self._imports: dict[str, dict[str, bool]] = {}

    def programs(self) -> list[str]:
        """Return the files that have the `main` function of a `main` package."""
        outlines = (
            (path, self._sources.skim(path, _outline)) for path in self._sources.mentioning("package main")
        )
        return [
            path for path, found in outlines if found and found.package == "main" and "main" in found.names
        ]

    def package_of(self, path: str) -> tuple[str | None, str]:
        names = {folder: name for name, folder in self._modules}
        folder = next((one for one in filesystem.ancestors(path) if one in names), "")
        return posixpath.basename(without_version(names.get(folder, ""))) or None, folder

    def resolve(self, importer: str, specifier: str) -> str | None:
        """Return the folder that a folder's import names, which may not exist, or None for a library."""
        if specifier.startswith("."):
            return filesystem.join(importer, specifier)
        matches = [one for one in self._modules if f"{specifier}/".startswith(f"{one[0]}/")]
        # Examples in one repository often share a module's name.
        matches.sort(key=lambda one: (-len(one[0]), not f"{importer}/".startswith(f"{one[1]}/")))
        if matches:
            return filesystem.join(matches[0][1], specifier.removeprefix(matches[0][0]).lstrip("/"))
        # Before modules, an import path ended in the folder's own name.
        _, found, rest = f"/{specifier}".rpartition(f"/{self._sources.root_name}/")
        return rest if found and not self._modules and self.files(rest) else None

    def files(self, folder: str) -> list[str]:
        if folder not in self._files:
            names = (name for name in self._sources.entries(folder) or () if name.endswith(".go"))
            self._files[folder] = [
                posixpath.join(folder, one) for one in names if not one.endswith("_test.go")
            ]
        return self._files[folder]

    def package_name(self, folder: str) -> str:
        """A generator that is never built with the package can lie in its folder, as a `main`."""
        names = (self._sources.skim(path, _package_name) for path in self.files(folder))
        return next((name for name in names if name and name != "main"), "main")

    def index(self, folder: str) -> Index:
        if folder not in self._indexes:
            outlines = {
                path: found for path in self.files(folder) if (found := self._sources.skim(path, _outline))
            }
            name = self.package_name(folder)
            index = self._indexes[folder] = Index(defaultdict(list), defaultdict(list))
            for path, outline in outlines.items():
                for declared in outline.names if outline.package == name else ():
                    index.files[declared].append(path)
                    owner, _, method = declared.rpartition(".")
                    index.methods[owner].append(method)
        return self._indexes[folder]

    def imports(self, folder: str) -> dict[str, bool]:
        """Return the project's packages that a package imports, and whether only to have each start."""
        if folder not in self._imports:
            found = self._imports[folder] = {}
            written = {one for path in self.files(folder) for one in self._sources.skim(path, _imports) or ()}
            for specifier, is_blank in sorted(written):
                if (imported := self.resolve(folder, specifier)) is not None:
                    found[imported] = is_blank
        return self._imports[folder]

    def imported_by(self, program: str) -> dict[str, bool]:
        """Return a program's packages in the order in which they start, and if each is imported for that."""
        order: dict[str, bool] = {}
        seen: set[str] = set()

        def visit(folder: str) -> None:
            seen.add(folder)
            for imported, is_blank in self.imports(folder).items():
                if imported not in seen:
                    visit(imported)
                order[imported] = order.get(imported, False) or is_blank

        visit(posixpath.dirname(program))
        return {**order, posixpath.dirname(program): True}

    @cached_property
    def _modules(self) -> list[tuple[str, str]]:
        paths = sorted(self._sources.named_anywhere("go.mod"), key=lambda path: not self._sources.sees(path))
        found = ((path, _MODULE.search(self._sources.data(path) or b"")) for path in paths)
        return [
            (match[1].decode(errors="replace"), posixpath.dirname(path)) for path, match in found if match
        ]


def without_version(specifier: str) -> str:
    return _VERSION.sub("", specifier)


def library_name(specifier: str) -> str:
    """Guess what a library's package is called, by the conventions for naming its repository."""
    name = posixpath.basename(specifier if re.search(r"/v1$", specifier) else without_version(specifier))
    return re.sub(r"^go-|[-.]go$|-", "", name)


def _package_name(source: bytes) -> str:
    package = _PACKAGE.search(source)
    return package[1].decode() if package else ""


def _outline(source: bytes) -> Outline:
    lists = _SINGLE.findall(source) + [
        one for group in _GROUP.findall(source) for one in _IN_GROUP.findall(group)
    ]
    names = [name.strip() for one in lists for name in one.split(b",")]
    names += map(b".".join, _METHOD.findall(source))
    return Outline(_package_name(source), tuple(dict.fromkeys(name.decode() for name in names)))


def _imports(source: bytes) -> tuple[tuple[str, bool], ...]:
    found = (one for group in _IMPORTS.findall(source) for one in _IMPORTED.findall(group))
    return tuple((path.decode(errors="replace"), alias == b"_") for alias, path in found)
