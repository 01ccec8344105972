"""Pair a document with its service, and say which part of the service it speaks for.

It covers its base path, the `/api/v2` that all its paths share, and the sub-applications that it lists
anything of. One that shares too little with any service describes something else, and is left alone.
"""

import posixpath
import re
from collections import Counter
from dataclasses import dataclass, field

from unwind_analysis.drift.documents import Document
from unwind_analysis.facts import Route, Service
from unwind_analysis.routing import templates
from unwind_analysis.routing.records import ANY
from unwind_analysis.routing.templates import shape

# A document belongs to a service if this share of its operations is in the code, or of the code's in it.
_SHARE_OF_DOCUMENT = 0.25
_SHARE_OF_FOREIGN_DOCUMENT = 0.6
_SHARE_OF_SERVICE = 0.5
# With this many paths on each side and not a word in common, a document is not of code that is yet to come.
_ESTABLISHED = 5
# This many operations must match before a prefix of the document's paths is taken to be stripped on the way.
_LEAST_BEHIND_A_PROXY = 10
_LARGE_SERVICE = 50
_SHARE_OF_SAMPLE = 0.1

_USUAL_FOLDERS = re.compile(r"(^|/)(src|docs?|api|openapi|swagger|specs?|public|static|config)(?=/|$)")
_FOREIGN_FOLDER = re.compile(r"(^|/)(clients?|vendors?|third[-_]?party|external|integrations?|sdks?)/")
_TELLING_NAME = re.compile("openapi|swagger", re.IGNORECASE)
_OWN_HOST = re.compile(r"localhost|example|\{|^[\d.:\[\]]+$|^[^.]*$|\.(test|local|internal)\b")
_API_PREFIX = re.compile(r"(/(api|rest|v\d[\w.]*)(?=/))+")
# Any two applications have these in common.
_COMMONPLACE = re.compile(r"/|(/api)?/((health|live|ready)(z|-?check)?|ping|status|metrics|version|info)")

Key = tuple[str, str]
Served = dict[Key, list[Route]]


@dataclass(eq=False)
class Pairing:
    """The code has `base` before the document's paths, or they have `unseen` before the code's."""

    document: Document
    service: Service
    base: str
    unseen: str = ""
    scope: str = ""
    app_bases: set[str] = field(default_factory=set)
    # Set if the document is a mere sample of a large service. It then covers only the routers it touches.
    routers: set[tuple[str, str]] | None = None

    def full_path(self, path: str) -> str:
        return self.base + (path.removeprefix(self.unseen) if templates.is_under(path, self.unseen) else path)

    def listed_path(self, route: Route) -> str:
        return self.unseen + route.path[len(self.base) :] or "/"

    def covers(self, route: Route) -> bool:
        is_in_scope = route.app_base in self.app_bases and templates.is_under(route.path, self.scope)
        return is_in_scope and (self.routers is None or (route.file, route.base) in self.routers)

    def narrow_if_sample(self, routes: tuple[Route, ...], matched: list[Route]) -> None:
        covered = sum(route.service == self.service.name and self.covers(route) for route in routes)
        if matched and covered > _LARGE_SERVICE and len(matched) < _SHARE_OF_SAMPLE * covered:
            self.routers = {(route.file, route.base) for route in matched}


def pair(document: Document, services: tuple[Service, ...], served: dict[str, Served]) -> Pairing | None:
    services = tuple(one for one in services if document.service in (None, one.name))
    if not services or (document.paths and document.paths.node is None):
        return None
    listed = [(one.method, one.path) for one in document.operations]
    telling = [(method, path) for method, path in listed if _is_telling(path)]
    scored = [
        (
            _overlap(pairing, listed if _has_telling_base(pairing) else telling, served[service.name]),
            _is_at_home(document, service),
            _overlap(pairing, listed, served[service.name]),
            (_is_titled_for(document, service), _nearness(document, service)),
            pairing,
        )
        for service in sorted(services, key=lambda service: -len(served[service.name]))
        for pairing in _possible_pairings(document, service, served[service.name])
    ]
    overlap, is_at_home, whole_overlap, _, pairing = max(scored, key=lambda score: score[:4])
    own = served[pairing.service.name]
    share = _SHARE_OF_FOREIGN_DOCUMENT if _looks_foreign(document, pairing.service) else _SHARE_OF_DOCUMENT
    is_alike = (overlap > 0 or 0 < whole_overlap == len(listed)) and (
        overlap >= share * len(telling) or overlap >= max(2, _SHARE_OF_SERVICE * len(own))
    )
    if not (is_alike or document.is_named or (is_at_home and not _is_unrelated(pairing, own))):
        return None
    pairing.scope = pairing.full_path(_shared_prefix(document, pairing.service)).rstrip("/")
    return pairing


def owners_of_broken(
    document: Document, services: tuple[Service, ...], served: dict[str, Served]
) -> set[str]:
    """Return the services that a broken document may describe, by its place and the paths in its text."""
    paths = [shape(path) for path in document.outline if _is_telling(path)]
    owners = set()
    for service in services:
        tails = {path[at:] for _, path in served[service.name] for at, mark in enumerate(path) if mark == "/"}
        overlap = sum(path in tails for path in paths)
        share = _SHARE_OF_FOREIGN_DOCUMENT if _FOREIGN_FOLDER.search(document.path) else _SHARE_OF_DOCUMENT
        if document.is_named or _is_at_home(document, service) or 0 < overlap >= share * len(paths):
            owners.add(service.name)
    is_meant = document.has_usual_name or _TELLING_NAME.search(document.path)
    if not paths and is_meant and not _FOREIGN_FOLDER.search(document.path):
        return owners or {service.name for service in services}
    return owners


def serving(served: Served, method: str, path: str) -> list[Route]:
    found = served.get((method, shape(path))) or served.get((ANY, shape(path)))
    return found or (served.get(("GET", shape(path)), []) if method == "HEAD" else [])


def _possible_pairings(document: Document, service: Service, served: Served) -> list[Pairing]:
    pairings = [Pairing(document, service, base) for base in _possible_bases(document, served)]
    prefixes = Counter(match.group() for path in document.items if (match := _API_PREFIX.match(path)))
    for prefix, _ in prefixes.most_common(1):
        if not any(templates.is_under(path, prefix) for _, path in served):
            stripped = Pairing(document, service, "", unseen=prefix)
            listed = [(one.method, one.path) for one in document.operations]
            pairings += [stripped] * (_overlap(stripped, listed, served) >= _LEAST_BEHIND_A_PROXY)
    return pairings


def _possible_bases(document: Document, served: Served) -> list[str]:
    """A declared base may be a proxy's, which the code never sees. An undeclared one may be a mount."""
    if document.bases:
        # A proxy may take only its first part, as `/shop` of `/shop/api`.
        tails = [base[at:] for base in document.bases for at, mark in enumerate(base) if at and mark == "/"]
        return [*document.bases, "", *tails]
    routes = [routes[0] for routes in served.values()]
    prefixes = {match.group() for route in routes if (match := _API_PREFIX.match(route.template))}
    # A prefix that comes from a setting is the deployment's, and documents tend to leave it out.
    prefixes |= {"/".join(r.base.split("/")[:end]) for r in routes if r.assumptions for end in (2, 3)}
    return ["", *sorted((prefixes | {route.app_base.rstrip("/") for route in routes}) - {""})]


def _overlap(pairing: Pairing, listed: list[Key], served: Served) -> int:
    return sum(bool(serving(served, method, pairing.full_path(path))) for method, path in listed)


def _is_telling(path: str) -> bool:
    return _COMMONPLACE.fullmatch(shape(path)) is None


def _has_telling_base(pairing: Pairing) -> bool:
    return pairing.base in pairing.document.bases and pairing.base.count("/") > 1


def _is_at_home(document: Document, service: Service) -> bool:
    """Say whether the document has the name and the place that a service's own usually has."""
    below = posixpath.relpath(posixpath.dirname(f"/{document.path}"), f"/{service.root}")
    return document.has_usual_name and _USUAL_FOLDERS.sub("", below) in ("", ".")


def _is_titled_for(document: Document, service: Service) -> bool:
    """Services that serve the same few paths can still be told apart by name."""
    info = document.tree and document.tree.root.get("info")
    return bool(info and (info.text_at("title") or "").lower() == service.name.lower())


def _nearness(document: Document, service: Service) -> int:
    return len(posixpath.commonpath([f"/{document.path}", f"/{service.span.path}"]))


def _looks_foreign(document: Document, service: Service) -> bool:
    if _FOREIGN_FOLDER.search(document.path.removeprefix(f"{service.root}/")):
        return True
    return bool(document.hosts) and not any(
        _OWN_HOST.search(host) or service.name.lower() in host for host in document.hosts
    )


def _is_unrelated(pairing: Pairing, served: Served) -> bool:
    """A client's copy of another API can lie where the service's own document would."""
    listed = {shape(path) for path in pairing.document.items if _is_telling(path)}
    paths = {path for _, path in served if _is_telling(path)}
    least = 1 if _looks_foreign(pairing.document, pairing.service) else _ESTABLISHED
    return min(len(listed), len(paths)) >= least and _words(listed).isdisjoint(_words(paths))


def _words(paths: set[str]) -> set[str]:
    return {word for path in paths for word in _API_PREFIX.sub("", path).lower().split("/")} - {"", "{}"}


def _shared_prefix(document: Document, service: Service) -> str:
    """Return the API's prefix, or a longer one such as `/admin` that is only a folder for the paths in it."""
    paths = [shape(path) for path in document.items if _is_telling(path)] or list(document.items)
    shared = posixpath.commonprefix([f"{path}/" for path in paths])
    folder = shared.partition("{")[0].rpartition("/")[0]
    names = {path.removeprefix(f"{folder}/").partition("/")[0] for path in paths}
    is_folder = folder not in paths and len(names - {"{}"}) > 1
    # A file that is named for one resource, such as `orders.yaml`, leaves the others to other files.
    resource, place = folder.rpartition("/")[2].lower(), document.path.removeprefix(f"{service.root}/")
    is_named_for_it = resource in re.split(r"[/._]", place.lower()) and resource not in service.name.lower()
    if folder and (is_folder or is_named_for_it):
        return folder
    return match.group() if (match := _API_PREFIX.match(shared)) else ""
