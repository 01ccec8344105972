"""The modules of Maven and Gradle builds, and what each depends on. Manifests are searched, never run."""

import posixpath
import re
from functools import cache, cached_property
from typing import NamedTuple

from unwind_analysis.evaluate.reflection import Build
from unwind_analysis.evaluate.semantics import Sources
from unwind_analysis.languages.filesystem import ancestors

_POM = "pom.xml"
_MANIFESTS = (_POM, "build.gradle", "build.gradle.kts")
_SOURCE_SET = re.compile(r"(?:^|/)src/main/")
_XML_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_POM_SECTIONS = ("parent", "exclusions", "dependencyManagement", "build", "reporting")
_GRADLE_NOISE = re.compile(r"^\s*(?://|test[A-Z]|exclude\b).*", re.MULTILINE)
_GRADLE_PROJECT = re.compile(r"""\bproject\s*\(\s*(?:path\s*[:=]\s*)?["']([^"']+)["']|\bprojects\.([\w.]+)""")
_GRADLE_LIBRARY = re.compile(r"""["'][\w.-]+:([\w.-]+)(?::([\w.-]+))?|\bname\s*[:=]\s*["']([\w.-]+)""")
_GRADLE_CATALOGUE = re.compile(r"\blibs\.([\w.]+)")
_GRADLE_PLUGIN = re.compile(r"""\bid\W+([\w.-]+)["']\)?\s+version\W+([\w.-]+)""")
_GRADLE_NAME = re.compile(r"""rootProject\.name\s*=\s*["']([^"'$]+)["']""")


class _Manifest(NamedTuple):
    """`modules` are names that may be those of the build's other modules."""

    name: str | None
    modules: list[str]
    libraries: dict[str, str]


class Builds:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._build = cache(self._work_out)
        self._manifest = cache(self._read_manifest)

    def of_file(self, path: str) -> Build:
        if source_set := _SOURCE_SET.search(path):
            return self._build(path[: source_set.start()])
        return self._build(next((folder for folder in ancestors(path) if self._manifest(folder)), ""))

    def _work_out(self, folder: str) -> Build:
        needs: list[str] = [folder]
        libraries: dict[str, str] = {}
        for needed in needs:
            # A parent's dependencies are its modules' too.
            for manifest in filter(None, map(self._manifest, [needed, *ancestors(needed)])):
                for library, version in manifest.libraries.items():
                    libraries[library] = libraries.get(library) or version
                for name in manifest.modules:
                    other = nearest(self._modules.get(_plain(name), []), needed)
                    needs += [other] if other is not None and other not in needs else []
        # A module may also be named by its coordinates, as a library is.
        published = (nearest(self._modules.get(_plain(name), []), folder) for name in libraries)
        for needed in (*needs, *filter(None, published)):
            self._sources.rely_on(needed)
        own = self._manifest(folder)
        root = next((one for one in reversed([folder, *ancestors(folder)]) if self._manifest(one)), None)
        return Build(own.name if own else None, folder, root, tuple(needs), libraries)

    @cached_property
    def _modules(self) -> dict[str, list[str]]:
        paths = self._sources.named("")
        manifests = map(posixpath.split, self._sources.named_anywhere(*_MANIFESTS))
        folders = {folder for folder, name in manifests if name in _MANIFESTS}
        folders |= {path[: found.start()] for path in paths if (found := _SOURCE_SET.search(path))}
        modules: dict[str, list[str]] = {}
        for folder in sorted(folders):
            manifest = self._manifest(folder)
            name = (manifest and manifest.name) or posixpath.basename(folder)
            names = [name]
            if not (manifest and manifest.name):
                # Gradle's settings often put the build's name before each folder's.
                names += [
                    one.name + name for one in map(self._manifest, ancestors(folder)) if one and one.name
                ]
            for one in names:
                modules.setdefault(_plain(one), []).append(folder)
        return modules

    def _read_manifest(self, folder: str) -> _Manifest | None:
        if (pom := self._text(folder, _POM)) is not None:
            return _maven(pom)
        script = self._text(folder, *_MANIFESTS[1:])
        settings = self._text(folder, "settings.gradle", "settings.gradle.kts")
        return None if script is None and settings is None else _gradle(script or "", settings or "")

    def _text(self, folder: str, *names: str) -> str | None:
        paths = [path for name in names if self._sources.is_file(path := posixpath.join(folder, name))]
        return (self._sources.data(paths[0]) or b"").decode(errors="replace") if paths else None


def nearest(paths: list[str], origin: str) -> str | None:
    """Of several things with one name, as a monorepo has them, return the closest."""
    return max(
        paths, key=lambda path: posixpath.commonprefix([f"{path}/", f"{origin}/"]).count("/"), default=None
    )


def _maven(text: str) -> _Manifest:
    text = _XML_COMMENT.sub("", text)
    libraries = {
        _element(parent, "artifactId"): _element(parent, "version") for parent in _all(text, "parent")
    }
    for section in _POM_SECTIONS:
        text = _section(section).sub("", text)
    used = [one for one in _all(text, "dependency") if _element(one, "scope") != "test"]
    modules = [_element(one, "artifactId") for one in used]
    libraries |= {name: _element(one, "version") for name, one in zip(modules, used, strict=True)}
    name = _element(_section("dependencies").sub("", text), "artifactId")
    return _Manifest(name if name and "${" not in name else None, modules, libraries)


def _gradle(script: str, settings: str) -> _Manifest:
    script = _GRADLE_NOISE.sub("", script)
    modules = [
        path.split(":")[-1] or accessor.split(".")[-1] for path, accessor in _GRADLE_PROJECT.findall(script)
    ]
    libraries = {name or named: version for name, version, named in _GRADLE_LIBRARY.findall(script)}
    libraries |= {alias.replace(".", "-"): "" for alias in _GRADLE_CATALOGUE.findall(script)}
    libraries |= dict(_GRADLE_PLUGIN.findall(script))
    name = _GRADLE_NAME.search(settings)
    return _Manifest(name[1] if name else None, modules, libraries)


def _section(tag: str) -> re.Pattern[str]:
    return re.compile(rf"<{tag}>(.*?)(?:</{tag}>|\Z)", re.DOTALL)


def _all(text: str, tag: str) -> list[str]:
    return _section(tag).findall(text)


def _element(text: str, tag: str) -> str:
    found = _section(tag).search(text)
    return found[1].strip() if found else ""


def _plain(name: str) -> str:
    """Gradle's accessors spell `shop-core` as `shopCore`."""
    return re.sub(r"[-_]", "", name).lower()
