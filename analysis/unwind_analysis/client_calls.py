"""Requests that a project's own code makes: with `fetch`, an HTTP library or a test client.

They are read from the text, since start-up never runs most of them, and they are often half typed.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from unwind_analysis.facts import Route
from unwind_analysis.routing import templates
from unwind_analysis.search import Request, routes_serving
from unwind_analysis.text import Span, Text

# Stands in a path for a part that is computed.
VALUE = "{}"
_VERBS = rb"get|post|put|patch|delete|head|options"
_CALL = re.compile(
    rb"""(?:
        (?<![\w$@])(?P<name>(?i:%b)(?:For(?:Entity|Object)|Form|Json)?|del
            |\$?fetch|useFetch|useSWR|axios|ky|got|request|urlopen|inject|uri|NewRequest(?:WithContext)?)
        (?:(?:<[^()\n]*>)?\(\s*|[ ]+(?=["']))
        (?:\w+,\s*(?=["']?[A-Z]{3}|http\.))?
        (?:(?:http\.Method|["'])(?P<verb>(?i:%b))["']?,\s*)?
        (?:url\s*=\s*|fmt\.Sprintf\()?
      | \burl:\s*
    )
    (?P<base>[\w$.]+\s*\+\s*)?f?(?P<quote>["'`])"""
    % (_VERBS, _VERBS),
    re.VERBOSE,
)
_FUNCTIONS = re.compile(rb"\$?fetch|useFetch|useSWR|axios|ky|got|urlopen|inject|uri|NewRequest\w*")
_RECEIVER = re.compile(rb"([\w$]+)(\([^\n]*\))?\s*\??\.\s*$")
_CLIENT = re.compile(
    rb"(?i)client|axios|request|http|agent|session|instance|api|supertest|template|mvc|^(ky|got|ac|c|chai|cy)$"
)
_METHOD_OPTION = re.compile(rb"""\bmethod["']?\s*[:=]\s*["'`]?(\w+)""")
_PLACEHOLDER = re.compile(r"[$#]?\{[^{}]*\}|%[sdv]|(?<=/):\w+")
_ORIGIN = re.compile(r"\w+://([^/]*)")
_OWN_HOST = re.compile(r"(localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\]|test|testserver|example\.com|\{\})(:.*)?")
_JOINED = re.compile(rb"""\s*\+\s*(?:(["'`])|[\w$.\[\]]+(?:\([^()]*\))?)""")
_LONGEST_OPTIONS = 400
_LONGEST_RECEIVER = 120


class ClientCall(NamedTuple):
    """`span` is the URL's text without its quotes. `receiver` is the name before the method's dot."""

    request: Request
    span: Span
    receiver: str


def client_calls(path: str, text: Text, start: int = 0, end: int | None = None) -> Iterator[ClientCall]:
    data = text.data
    for match in _CALL.finditer(data, start, len(data) if end is None else end):
        name = match["name"] or b""
        before = _RECEIVER.search(data[max(match.start() - _LONGEST_RECEIVER, 0) : match.start()])
        receiver = before[1] if before else b""
        line = text.line(text.line_of(match.start())).lstrip()
        is_client = (
            not before
            or before[2]
            or _CLIENT.search(receiver)
            or _FUNCTIONS.fullmatch(name)
            or name == b"request"
        )
        if is_client and not line.startswith(("@", "//", "#")):
            url, stop = _url(data, match.end(), match["quote"])
            if (own := own_path(VALUE * bool(match["base"]) + url)) is not None:
                request = Request(_method(match, data, stop), own)
                yield ClientCall(request, Span(path, match.end(), stop), receiver.decode())


def routes_called(routes: tuple[Route, ...], request: Request) -> list[Route]:
    """Try the path as it is, and then below the shortest base that fits, since clients often add one."""
    if not request.path.replace(VALUE, "").strip("/"):
        return routes_serving(routes, request) if request.path == "/" else []
    serving = [route for route in routes_serving(routes, request) if not _is_catch_all(route)]
    depth = request.path.rstrip("/").count("/")
    bases = dict.fromkeys(
        route.template.rstrip("/").rsplit("/", depth)[0] for route in (() if serving else routes)
    )
    first = request.path.split("/")[1]
    for base in sorted((base for base in bases if base and "{" not in base), key=len):
        below = tuple(route for route in routes if f"{route.template}/".startswith(f"{base}/{first}/"))
        if serving := routes_serving(below, request._replace(path=base + request.path)):
            break
    return serving


def _is_catch_all(route: Route) -> bool:
    return templates.has_wildcard(route.template) and not templates.shape(route.template).strip("/{}")


def _url(data: bytes, start: int, quote: bytes) -> tuple[str, int]:
    """Read a string and whatever `+` joins to it. Also return where its last string ends."""
    url, position, stop = "", start, start
    while True:
        if quote:
            content = re.compile(rb"(?:[$#]\{[^{}\n]*\}|[^%b\r\n])*" % quote).match(data, position)
            stop = content.end() if content else position
            url += _PLACEHOLDER.sub(VALUE, data[position:stop].decode(errors="replace"))
            position = stop + 1
        else:
            url += VALUE
        if not (joined := _JOINED.match(data, position)):
            return url, stop
        position, quote = joined.end(), joined[1]


def own_path(url: str) -> str | None:
    """Return the path, unless the URL is someone else's or is no URL at all."""
    if origin := _ORIGIN.match(url):
        if not _OWN_HOST.fullmatch(origin[1]):
            return None
        url = url[origin.end() :]
    while url.startswith(VALUE):
        url = url.removeprefix(VALUE)
    path = re.split(r"[?#]", url)[0]
    # A value that is glued to the end of a word is a query string.
    return re.sub(r"(?<=\w)\{\}$", "", path) if not path or path.startswith("/") else None


def _method(match: re.Match[bytes], data: bytes, stop: int) -> str | None:
    name = match["name"] or b""
    named = re.match(rb"(?i)%b" % _VERBS, name)
    if verb := match["verb"] or (named and named.group()):
        return verb.decode().upper()
    if name == b"del":
        return "DELETE"
    if not name:
        # The object that holds `url:` may name its method before or after.
        opening = data.rfind(b"{", max(match.start() - _LONGEST_OPTIONS, 0), match.start())
        options = data[max(opening, 0) : match.start()] + _rest_of_group(data, stop + 1)
    else:
        options = _rest_of_group(data, stop + 1)
    if option := _METHOD_OPTION.search(options):
        return option[1].decode().upper() if re.fullmatch(rb"(?i)%b" % _VERBS, option[1]) else None
    has_no_options = not options.strip() and name != b"uri"
    return "GET" if has_no_options else None


def _rest_of_group(data: bytes, start: int) -> bytes:
    depth = 0
    for bracket in re.compile(rb"[(){}]").finditer(data, start, start + _LONGEST_OPTIONS):
        depth += 1 if bracket.group() in b"({" else -1
        if depth < 0:
            return data[start : bracket.start()]
    return data[start : start + _LONGEST_OPTIONS]
