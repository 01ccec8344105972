"""A request for a route, as a curl command or in the `.http` format. Parameters stay as placeholders."""

import re
import shlex
from urllib.parse import quote

from unwind_analysis.analysis import Analysis
from unwind_analysis.facts import Route
from unwind_analysis.frameworks import framework_named
from unwind_analysis.routing.records import ANY

_PARAMETER = re.compile(r"\{([^{}]*)\}")
_LOCAL_ORIGIN = re.compile(r"https?://(localhost|127\.0\.0\.1|\[::1\])(:\d+)?(?=/|$)")
_METHODS_WITH_BODY = ("POST", "PUT", "PATCH")


def local_origin(analysis: Analysis, route: Route) -> str:
    """Return the local server that the service's document names. A DELETE must not reach production."""
    for pairing in analysis.drift.pairings:
        tree = pairing.document.tree
        servers = tree.root.get("servers") if tree and pairing.service.name == route.service else None
        for server in servers.items if servers else ():
            if origin := _LOCAL_ORIGIN.match(server.text_at("url") or ""):
                return origin.group()
    return f"http://localhost:{framework_named(route.framework).usual_port}"


def as_curl(route: Route, origin: str) -> str:
    method, url = _method(route), _url(route, origin, "{%s}")
    words = ["curl", *(["--globoff"] if "{" in url or "[" in url else [])]
    words += {"GET": [], "HEAD": ["--head"]}.get(method, ["--request", method])
    words.append(url)
    if method in _METHODS_WITH_BODY:
        words += ["--header", "Content-Type: application/json", "--data", "{}"]
    return shlex.join(words)


def as_http(route: Route, origin: str) -> str:
    method = _method(route)
    lines = [f"@{_variable(name)} = {_variable(name)}" for name in _PARAMETER.findall(route.path)]
    lines.append(f"{quote(method)} {_url(route, origin, '{{%s}}')}")
    if method in _METHODS_WITH_BODY:
        lines += ["Content-Type: application/json", "", "{}"]
    return "\n".join(lines) + "\n"


def _method(route: Route) -> str:
    return "GET" if route.method == ANY else route.method


def _url(route: Route, origin: str, placeholder: str) -> str:
    parts = (
        placeholder % _variable(part) if position % 2 else quote(part, safe="/:@,=+%", errors="replace")
        for position, part in enumerate(_PARAMETER.split(route.path))
    )
    return origin.rstrip("/") + "".join(parts)


def _variable(name: str) -> str:
    return re.sub(r"\W", "_", name)
