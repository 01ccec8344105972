"""Find the Next.js projects of a workspace, and the paths that their files stand for."""

import json
import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from unwind_analysis.evaluate.semantics import Sources

_SCRIPT = re.compile(r"\.[cm]?[jt]sx?$")
_CONFIG = re.compile(r"next\.config\.[cm]?[jt]s")
_SEGMENT = re.compile(r"(\[?)\[(\.\.\.)?([^\[\]]+)\]\]?")
_INTERCEPTS = ("(.)", "(..)", "(...)")


class Project(NamedTuple):
    folder: str
    config: str | None


class RouteFile(NamedTuple):
    """`segments` lead from `app` or `pages` to the file. One that `is_page` belongs to the pages API."""

    path: str
    segments: tuple[str, ...]
    is_page: bool

    def templates(self, extensions: tuple[str, ...]) -> list[str]:
        """Return the file's paths: none if its extension is not a page's, two for an optional catch-all."""
        *folders, name = self.segments
        stems = (name.removesuffix(f".{one}") for one in extensions if name.endswith(f".{one}"))
        stem = min(stems, key=len, default=None)
        if stem is None or (stem != "route" and not self.is_page):
            return []
        if not self.is_page:
            folders = [re.sub("%5[Ff]", "_", one) for one in folders if not re.fullmatch(r"\(.*\)|@.*", one)]
        elif stem != "index":
            folders.append(stem)
        path, shorter = "", []
        for segment in folders:
            dynamic = _SEGMENT.fullmatch(segment)
            shorter += [path or "/"] if dynamic and dynamic[1] else []
            path += f"/{{{'*' * bool(dynamic[2])}{dynamic[3]}}}" if dynamic else f"/{_escaped(segment)}"
        return [*shorter, path or "/"]


def projects(sources: Sources) -> list[Project]:
    """A project has a config file, or a manifest that depends on Next.js."""
    configs = (path for path in sources.named("next.config.") if _CONFIG.fullmatch(posixpath.basename(path)))
    found: dict[str, str | None] = {posixpath.dirname(path): path for path in configs}
    for manifest in sources.named("package.json"):
        folder = posixpath.dirname(manifest)
        has_routes = folder not in found and any(
            conventional(sources, folder, one) for one in ("app", "pages")
        )
        if has_routes and _depends_on_next(sources.data(manifest)):
            found[folder] = None
    return [Project(*project) for project in sorted(found.items())]


def conventional(sources: Sources, folder: str, name: str) -> str | None:
    """Return where a project keeps `app` or `pages`. The one beside `src` wins over the one in it."""
    places = (posixpath.join(folder, name), posixpath.join(folder, "src", name))
    return next(filter(sources.is_folder, places), None)


def route_files(sources: Sources, project: Project) -> list[RouteFile]:
    app, pages = (conventional(sources, project.folder, name) for name in ("app", "pages"))
    found = (
        [RouteFile(*file, is_page=False) for file in _scripts(sources, app, (), is_page=False)] if app else []
    )
    return found + [
        RouteFile(*file, is_page=True)
        for file in (_scripts(sources, pages, (), is_page=True) if pages else ())
    ]


def _scripts(
    sources: Sources, folder: str, above: tuple[str, ...], *, is_page: bool
) -> Iterator[tuple[str, tuple[str, ...]]]:
    for name in sources.entries(folder) or ():
        if is_page and not above and name.partition(".")[0] != "api":
            continue
        path = f"{folder}/{name}"
        if not sources.is_file(path):
            if is_page or not name.startswith(("_", *_INTERCEPTS)):
                yield from _scripts(sources, path, (*above, name), is_page=is_page)
        elif _SCRIPT.search(name) and (is_page or name.startswith("route.")):
            yield path, (*above, name)


def _depends_on_next(manifest: bytes | None) -> bool:
    try:
        tree = json.loads(manifest or b"")
        return any("next" in tree.get(field, {}) for field in ("dependencies", "devDependencies"))
    except (ValueError, AttributeError, TypeError, RecursionError):
        return False


def _escaped(segment: str) -> str:
    return segment.replace("{", "%7B").replace("}", "%7D")
