"""The path under which a whole application is served: its context path, and its dispatcher's."""

import posixpath
import re

from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.operators import concatenate
from unwind_analysis.evaluate.values import Const, Value, text_of
from unwind_analysis.frameworks.spring.applications import DESCRIPTOR, Application
from unwind_analysis.frameworks.spring.configurers import Configuration
from unwind_analysis.frameworks.spring.paths import piece_of
from unwind_analysis.frameworks.spring.properties import Properties
from unwind_analysis.routing.records import Piece, Place

_ELEMENT = re.compile(r"<!--.*?(?:-->|\Z)|<(servlet|servlet-mapping)[\s>](.*?)(?:</\1>|\Z)", re.DOTALL)
_SERVLET_NAME = re.compile(r"<servlet-name>\s*([^<\s]*)")
_URL_PATTERN = re.compile(r"<url-pattern>\s*([^<\s]*)")


def base_paths(
    vm: Machine, app: Application, properties: Properties, configuration: Configuration
) -> list[Piece]:
    keys = _keys(app, properties)
    parts = [next(filter(None, (_setting(properties, key) for key in synonyms)), None) for synonyms in keys]
    parts[0] = configuration.context_path or parts[0]
    mappings = configuration.servlet_paths or [Const(one) for one in _mapped_in_descriptor(vm, app)]
    prefixes = [_as_prefix(one) for one in mappings]
    # Beside the default mapping, one such as `/api/*` is a second way to the same handlers.
    if not prefixes or "" in map(text_of, prefixes):
        prefixes = [Const("")]
    known = [_as_prefix(part) for part in parts if part]
    if not known and text_of(prefixes[0]) == "":
        return []
    return [piece_of(concatenate(vm, [*known, prefix]), Place(app.at)) for prefix in prefixes]


def _keys(app: Application, properties: Properties) -> list[list[str]]:
    """Return the names of each part of the path. Spring Boot 2 renamed them, and ignores the old ones."""
    is_servlet = app.uses("starter-web", "starter-webmvc", "spring-webmvc")
    is_reactive = app.uses("webflux") and not is_servlet
    if (
        is_reactive
        or (text_of(properties.get("spring.main.web-application-type")) or "").lower() == "reactive"
    ):
        return [["spring.webflux.base-path"]]
    old = [["server.context-path"], ["server.servlet-path"]]
    new = [["server.servlet.context-path"], ["spring.mvc.servlet.path"]]
    either = [one + other for one, other in zip(new, old, strict=True)]
    names = either if app.boot_version is None else old if app.boot_version == 1 else new
    return names if is_servlet else [*names, ["spring.webflux.base-path"]]


def _setting(properties: Properties, key: str) -> Value | None:
    """A path that only another profile or a server could set is empty, but only by assumption."""
    return properties.get(key) or (Const("", (), key) if properties.may_be_set(key) else None)


def _as_prefix(value: Value) -> Value:
    if not isinstance(value, Const):
        return value
    path = "" if (text := text_of(value) or "").startswith("*.") else text.removesuffix("*").strip("/")
    return Const(path and f"/{path}", value.sources, value.assumed)


def _mapped_in_descriptor(vm: Machine, app: Application) -> list[str]:
    path = posixpath.join(app.build.folder, DESCRIPTOR)
    data = vm.sources.data(path) if vm.sources.is_file(path) else None
    elements = _ELEMENT.findall((data or b"").decode(errors="replace"))
    names = {
        name for _, body in elements if "DispatcherServlet" in body for name in _SERVLET_NAME.findall(body)
    }
    mappings = (body for _, body in elements if names.intersection(_SERVLET_NAME.findall(body)))
    return [pattern for body in mappings for pattern in _URL_PATTERN.findall(body)]
