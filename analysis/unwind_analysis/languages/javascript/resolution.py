"""Find the file behind an import, by Node's and TypeScript's rules.

In order: a relative path, tsconfig `paths` and `baseUrl`, package `imports`, module-alias entries, the
packages of the workspace, and the package's own folders. Anything else is a library.
"""

import posixpath
import re
from functools import cached_property
from typing import Any, NamedTuple

from unwind_analysis.evaluate.semantics import Sources
from unwind_analysis.languages import filesystem
from unwind_analysis.languages.data import dig, read_json, table, texts

_SUFFIXES = (".ts", ".js", ".tsx", ".mts", ".mjs", ".cts", ".cjs", ".jsx", ".json")
_SOURCE_SUFFIXES = {".js": (".ts", ".tsx"), ".jsx": (".tsx",), ".mjs": (".mts",), ".cjs": (".cts",)}
_BUILD_FOLDER = re.compile(r"^(\./)?(dist|build|lib|out)/((esm|cjs|src)/)?")
_SCRIPT_WORD = re.compile(r"[\w./-]*[/.][\w./-]+|(?<=node )\w+|(?<=nodemon )\w+")
_START_SCRIPTS = ("start", "serve", "server", "dev", "start:prod", "start:dev", "prod")
_ENTRY_NAMES = ("server", "main", "index", "app")
_MAX_EXTENDS = 8
_ROOT_MARK = re.compile(r"^[@~]/?")
# The names of Node's modules that are also usual for a project's files.
_NODE_MODULES = frozenset(
    {"assert", "buffer", "cluster", "console", "constants", "crypto", "dns", "domain", "events", "fs", "http"}
    | {"https", "module", "net", "os", "path", "process", "stream", "test", "timers", "tls", "url", "util"}
)


class _Aliases(NamedTuple):
    base: str | None = None
    paths: dict[str, Any] | None = None
    paths_folder: str = ""


class Resolver:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._json: dict[str, Any] = {}
        self._aliases: dict[str, _Aliases] = {}
        self._resolved: dict[tuple[str, str], str | None] = {}

    def resolve(self, importer: str, specifier: str) -> str | None:
        key = (posixpath.dirname(importer), specifier)
        if key not in self._resolved:
            self._resolved[key] = self._resolve(importer, specifier)
        return self._resolved[key]

    def is_local(self, importer: str, specifier: str) -> bool:
        """Say whether a specifier that did not resolve was meant to name a file of the project."""
        aliases = self._aliases_for(importer).paths or {}
        specific = {pattern: targets for pattern, targets in aliases.items() if pattern != "*"}
        return specifier.startswith((".", "/", "#", "@/", "~/")) or bool(_expand(specific, specifier))

    def package_of(self, path: str) -> tuple[str | None, str]:
        folder = next((f for f in filesystem.ancestors(path) if self._manifest(f) is not None), "")
        name = dig(self._manifest(folder), "name")
        return name.rpartition("/")[2] if isinstance(name, str) else None, folder

    def entry_points(self) -> list[str]:
        folders = sorted({"", *map(posixpath.dirname, self._sources.named("package.json"))})
        declared, conventional = [], []
        for folder in folders:
            manifest = self._manifest(folder)
            scripts = [script for name in _START_SCRIPTS for script in texts(dig(manifest, "scripts", name))]
            words = [word for script in scripts for word in _SCRIPT_WORD.findall(script)]
            words += texts(dig(manifest, "main")) + texts(dig(manifest, "bin"))
            declared += [self._target(folder, word) for word in words]
            names = [f"{below}{name}" for below in ("", "src/") for name in _ENTRY_NAMES]
            conventional += [self._file(filesystem.join(folder, name)) for name in names]
        return [
            path for path in dict.fromkeys(declared + conventional) if path and not path.endswith(".json")
        ]

    def _resolve(self, importer: str, specifier: str) -> str | None:
        specifier = specifier.removeprefix("file://")
        if specifier.startswith("/"):
            return self._module(filesystem.relative(self._sources, specifier))
        if specifier.startswith("."):
            return self._module(filesystem.join(posixpath.dirname(importer), specifier))
        aliases = self._aliases_for(importer)
        folder = aliases.paths_folder if aliases.base is None else aliases.base
        targets = _expand(aliases.paths or {}, specifier) + ([] if aliases.base is None else [specifier])
        found = next(filter(None, (self._module(filesystem.join(folder, t)) for t in targets)), None)
        found = found or self._from_own_package(importer, specifier) or self._from_workspace(specifier)
        return found or self._from_source_root(importer, specifier)

    def _from_source_root(self, importer: str, specifier: str) -> str | None:
        """`NODE_PATH`, Babel and bundlers let `routes/a` or `~/routes/a` start at a package's source."""
        parts = specifier.split("/")
        name = "/".join(parts[: 2 if specifier.startswith("@") else 1])
        manifests = [self._manifest(folder) for folder in filesystem.ancestors(importer)]
        kinds = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")
        declared = [table(manifest, kind) for manifest in manifests for kind in kinds]
        if not any(declared) or name in _NODE_MODULES or any(name in one for one in declared):
            return None
        _, folder = self.package_of(importer)
        below = _ROOT_MARK.sub("", specifier)
        found = (self._module(filesystem.join(folder, root + below)) for root in ("src/", ""))
        return next((path for path in found if path and path != importer), None)

    def _from_own_package(self, importer: str, specifier: str) -> str | None:
        _, folder = self.package_of(importer)
        manifest = self._manifest(folder)
        targets = _expand(table(manifest, "imports"), specifier)
        for alias, target in table(manifest, "_moduleAliases").items():
            if f"{specifier}/".startswith(f"{alias}/"):
                targets.append(f"{target}{specifier.removeprefix(alias)}")
        return next(filter(None, (self._target(folder, target) for target in targets)), None)

    def _from_workspace(self, specifier: str) -> str | None:
        parts = specifier.split("/")
        length = 2 if specifier.startswith("@") else 1
        folder = self._packages.get("/".join(parts[:length]))
        if folder is None:
            return None
        manifest, subpath = self._manifest(folder), "/".join([".", *parts[length:]])
        exports = dig(manifest, "exports")
        has_subpaths = isinstance(exports, dict) and any(key.startswith(".") for key in exports)
        targets = _expand(exports if has_subpaths else {".": exports}, subpath)
        if subpath == ".":
            targets += [
                text for field in ("source", "module", "main") for text in texts(dig(manifest, field))
            ]
        targets += [subpath, f"src/{subpath}"]
        return next(filter(None, (self._target(folder, target) for target in targets)), None)

    @cached_property
    def _packages(self) -> dict[str, str]:
        # Of several with one name, the last wins.
        manifests = sorted(self._sources.named_anywhere("package.json"), key=self._sources.sees)
        folders = map(posixpath.dirname, manifests)
        names = {folder: dig(self._manifest(folder), "name") for folder in folders}
        # A project that is named after its framework still imports the real one.
        return {
            name: folder
            for folder, name in names.items()
            if isinstance(name, str) and name not in table(self._manifest(folder), "dependencies")
        }

    def _target(self, folder: str, target: str) -> str | None:
        """Resolve a path from a manifest, which often names the build's output in place of its source."""
        spellings = (target, _BUILD_FOLDER.sub("src/", target), _BUILD_FOLDER.sub("", target))
        return next(filter(None, (self._module(filesystem.join(folder, one)) for one in spellings)), None)

    def _module(self, path: str | None) -> str | None:
        if path is None:
            return None
        if found := self._file(path):
            return found
        if not self._sources.is_folder(path):
            return None
        names = [*texts(dig(self._manifest(path), "main")), "index"]
        return next(filter(None, (self._file(filesystem.join(path, name)) for name in names)), None)

    def _file(self, path: str | None) -> str | None:
        if not path:
            return None
        stem, suffix = posixpath.splitext(path)
        candidates = [stem + source for source in _SOURCE_SUFFIXES.get(suffix, ())]
        candidates += [path] if suffix in _SUFFIXES else []
        candidates += [path + added for added in _SUFFIXES]
        return next(filter(self._sources.is_file, candidates), None)

    def _aliases_for(self, importer: str) -> _Aliases:
        folder = posixpath.dirname(importer)
        if folder not in self._aliases:
            names = ("tsconfig.json", "jsconfig.json", "tsconfig.base.json")
            files = (posixpath.join(folder, name) for name in names)
            config = next(filter(self._sources.is_file, files), None)
            inherited = self._aliases_for(folder) if folder and not config else _Aliases()
            self._aliases[folder] = self._read_aliases(config) if config else inherited
        return self._aliases[folder]

    def _read_aliases(self, config: str, depth: int = 0) -> _Aliases:
        folder, tree = posixpath.dirname(config), self._read(config)
        aliases = _Aliases()
        # A config that only refers to others stands for them.
        others = texts(dig(tree, "extends")) or ([] if depth else texts(dig(tree, "references"))[:1])
        for other in others if depth < _MAX_EXTENDS else []:
            found = self._file(filesystem.join(folder, other)) or self._from_workspace(other)
            if found and found.endswith(".json"):
                aliases = self._read_aliases(found, depth + 1)
        if isinstance(base := dig(tree, "compilerOptions", "baseUrl"), str):
            aliases = aliases._replace(base=filesystem.join(folder, base))
        if paths := table(tree, "compilerOptions", "paths"):
            aliases = aliases._replace(paths=paths, paths_folder=folder)
        return aliases

    def _manifest(self, folder: str) -> Any:
        return self._read(posixpath.join(folder, "package.json"))

    def _read(self, path: str) -> Any:
        if path not in self._json:
            self._json[path] = read_json(self._sources.data(path))
        return self._json[path]


def _expand(mapping: dict[str, Any], specifier: str) -> list[str]:
    """Return the targets of the exact key, or else of the `*` pattern with the longest prefix."""
    if specifier in mapping:
        return texts(mapping[specifier])
    for pattern in sorted(mapping, key=lambda key: -key.find("*")):
        before, star, after = pattern.partition("*")
        if star and specifier.startswith(before) and specifier[len(before) :].endswith(after):
            middle = specifier[len(before) : len(specifier) - len(after)]
            return [target.replace("*", middle) for target in texts(mapping[pattern])]
    return []
