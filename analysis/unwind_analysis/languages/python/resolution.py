"""Find the file behind an import, without knowing the interpreter's search path.

A top-level name is looked for from the importer outwards, in each folder that is not itself a package and in
its `src`; then beside every manifest, which finds the other packages of a monorepo, and where a manifest says
that packages are; and last in other services. The workspace's root may itself be a package. Folders without
`__init__.py` count as namespace packages.
"""

import posixpath
import re
import sys
from functools import cached_property

from unwind_analysis.evaluate.semantics import Sources
from unwind_analysis.languages import filesystem
from unwind_analysis.languages.data import dig, read_toml

_INIT = "__init__.py"
_MANIFESTS = ("pyproject.toml", "setup.py", "requirements.txt")
_LAUNCH_FILES = ("pyproject.toml", "Dockerfile", "Procfile", "docker-compose", "compose.")
_LAUNCH_TARGET = re.compile(rb"(?<![\w./-])([A-Za-z_][\w.]*):[A-Za-z_]\w*(?![\w.:/-])")
_ENTRY_NAMES = ("main.py", "asgi.py", "app.py", "server.py", "run.py")
_ENTRY_DEPTH = 2


class Resolver:
    """A module is named by its file, or by its folder if it is a namespace package."""

    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._sees = sources.sees
        self.libraries: set[str] = set()
        self._added_folders: list[str] = []
        self._packages: dict[str, bool] = {}
        self._submodules: dict[tuple[str, str], str | None] = {}
        self._elsewhere: dict[str, list[str]] = {}
        self._tops: dict[tuple[str, str, bool], str | None] = {}

    def resolve(self, importer: str, dotted: str) -> str | None:
        names = list(filter(None, dotted.split(".")))
        if dotted.startswith("."):
            level = len(dotted) - len(dotted.lstrip("."))
            folder = filesystem.join(posixpath.dirname(importer), "/".join([".", *[".."] * (level - 1)]))
            module = None if folder is None else self._package(folder)
        else:
            module = self.top(importer, dotted) if names else None
            names = names[1:]
        for name in names:
            module = None if module is None else self.submodule(module, name)
        return module

    def search_also(self, folder: str) -> None:
        """Follow an addition to `sys.path`."""
        self._added_folders.append(folder)
        self._tops = {key: module for key, module in self._tops.items() if module is not None}

    def is_library(self, name: str) -> bool:
        """A folder named after a library, such as `examples/fastapi`, does not stand in for it."""
        return name in sys.stdlib_module_names or name in self.libraries

    def submodule(self, module: str, name: str) -> str | None:
        if (module, name) not in self._submodules:
            folder = package_folder(module)
            self._submodules[module, name] = None if folder is None else self._within(folder, name)
        return self._submodules[module, name]

    def dotted_name(self, module: str) -> str:
        parts = module.removesuffix(_INIT).removesuffix(".py").strip("/").split("/")
        folders = filesystem.ancestors(module)
        if self._is_package(""):
            return ".".join(filter(None, [self._sources.root_name, *parts]))
        top = next((f for f in folders if f in self._project_folders and not self._is_package(f)), "")
        return ".".join(parts[len(top.split("/")) if top else 0 :])

    def package_of(self, path: str) -> tuple[str | None, str]:
        homes = set(map(posixpath.dirname, self._sources.named(*_MANIFESTS)))
        folder = next((folder for folder in filesystem.ancestors(path) if folder in homes), "")
        manifest = read_toml(self._sources.data(posixpath.join(folder, "pyproject.toml")))
        name = dig(manifest, "project", "name") or dig(manifest, "tool", "poetry", "name")
        return name if isinstance(name, str) else None, folder

    def entry_points(self) -> list[str]:
        declared = [
            self.resolve(path, target.decode())
            for path in self._sources.named(*_LAUNCH_FILES)
            for target in _LAUNCH_TARGET.findall(self._sources.data(path) or b"")
        ]
        conventional = [
            path
            for name in _ENTRY_NAMES
            for path in sorted(self._sources.named(name), key=lambda path: path.count("/"))
            if any(folder in self._project_folders for folder in filesystem.ancestors(path)[:_ENTRY_DEPTH])
        ]
        return [path for path in dict.fromkeys(declared + conventional) if path and path.endswith(".py")]

    def top(self, importer: str, dotted: str) -> str | None:
        """Find the first part of an absolute name. If more follow, it can only be a package."""
        name, dot, _ = dotted.partition(".")
        key = (importer.rpartition("/")[0], name, bool(dot))
        if key not in self._tops:
            self._tops[key] = None if self.is_library(name) else self._find(importer, name, bool(dot))
        return self._tops[key]

    def _find(self, importer: str, name: str, needs_package: bool) -> str | None:
        is_root = name == self._sources.root_name
        if is_root and self._is_package("") and self._within("", name) is None:
            return _INIT
        around = filesystem.ancestors(importer)
        plain = [folder for folder in around if not self._is_package(folder)]
        folders = [
            *(posixpath.join(f, below) for f in plain for below in ("", "src")),
            *filter(self._sees, self._project_folders),
            *self._added_folders,
            *filter(self._sees, self._declared_folders),
        ]
        found = [module for f in folders if (module := self._within(f.rstrip("/"), name)) is not None]
        # A script run from within a package's folder sees its siblings too.
        found += [
            m for f in around if f not in plain and (m := self._within(f, name)) not in (None, importer)
        ]
        found = found or self._in_other_services(name)
        found = [module for module in found if not needs_package or package_folder(module) is not None]
        # A package may import from itself by name. In a module, its own name means a library.
        itself = None if importer.endswith(_INIT) else importer
        proper = next((module for module in found if module.endswith(".py") and module != itself), None)
        namespace = next((module for module in found if not module.endswith(".py")), None)
        return proper or namespace or (self._package("") if is_root else None)

    def _in_other_services(self, name: str) -> list[str]:
        if name not in self._elsewhere:
            others = (f for f in (*self._project_folders, *self._declared_folders) if not self._sees(f))
            self._elsewhere[name] = [module for f in others if (module := self._within(f, name)) is not None]
        return self._elsewhere[name]

    @cached_property
    def _project_folders(self) -> list[str]:
        folders = sorted({"", *map(posixpath.dirname, self._sources.named_anywhere(*_MANIFESTS))})
        tops = [posixpath.join(folder, below).rstrip("/") for folder in folders for below in ("src", "")]
        return [top for top in tops if self._sources.is_folder(top)]

    @cached_property
    def _declared_folders(self) -> list[str]:
        manifests = self._sources.named_anywhere("pyproject.toml")
        folders = (
            filesystem.join(posixpath.dirname(path), folder)
            for path in manifests
            for folder in _package_roots(read_toml(self._sources.data(path)))
        )
        return [folder for folder in dict.fromkeys(folders) if folder]

    def _within(self, folder: str, name: str) -> str | None:
        path = posixpath.join(folder, name)
        if not self._is_package(path) and self._sources.is_file(f"{path}.py"):
            return f"{path}.py"
        return self._package(path)

    def _package(self, folder: str) -> str | None:
        if self._is_package(folder):
            return posixpath.join(folder, _INIT)
        return folder if self._sources.is_folder(folder) else None

    def _is_package(self, folder: str) -> bool:
        if folder not in self._packages:
            self._packages[folder] = self._sources.is_file(posixpath.join(folder, _INIT))
        return self._packages[folder]


def _package_roots(manifest: object) -> list[str]:
    """Return the folders in which Hatch, setuptools or Poetry is told to find packages."""

    def listed(*keys: str) -> list[object]:
        found = dig(manifest, "tool", *keys)
        return found if isinstance(found, list) else []

    packages = listed("hatch", "build", "targets", "wheel", "packages")
    roots = [
        *(posixpath.dirname(one.rstrip("/")) for one in packages if isinstance(one, str)),
        *listed("setuptools", "packages", "find", "where"),
        dig(manifest, "tool", "setuptools", "package-dir", ""),
        *(dig(one, "from") for one in listed("poetry", "packages")),
    ]
    return [one for one in roots if isinstance(one, str) and one]


def package_folder(module: str) -> str | None:
    folder, _, name = module.rpartition("/")
    if name == _INIT:
        return folder
    return None if module.endswith(".py") else module
