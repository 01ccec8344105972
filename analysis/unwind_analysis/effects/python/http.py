"""Requests to other services."""

import re

from unwind_analysis.detail.chains import arguments_of
from unwind_analysis.effects.values import path_of
from unwind_analysis.evaluate.values import Library, text_of
from unwind_analysis.flows.effect import Call, Effect
from unwind_analysis.flows.spelling import UNKNOWN, is_secret
from unwind_analysis.shapes.steps import Step

_VERBS = ("get", "post", "put", "patch", "delete", "head", "options")
_CLIENT = re.compile(
    r"(requests|httpx|niquests|aiohttp|urllib3|urllib\.request|requests_oauthlib)"
    r"(\.[a-z]+)?(\.\w*(Client|[Ss]ession|PoolManager)(\(\))?)?\.\w+"
)


class Http(Effect):
    name = "python-http"
    title = "Python's HTTP clients"
    covers = "Requests, HTTPX, aiohttp, urllib and urllib3, with their sessions and clients"
    omits = "A client's `base_url`, and the SDKs of services"
    calls = frozenset({*_VERBS, "request", "stream", "urlopen"})

    def effect(self, call: Call) -> Step | None:
        if not _CLIENT.fullmatch(path_of(call)):
            return None
        first, verb, url = call.arguments.get(0, "method"), call.name, call.spell(0, "url")
        if call.name in ("request", "stream"):
            verb, url = text_of(first) or "", call.spell(1, "url")
        elif call.name == "urlopen":
            made = (arguments_of(first) if isinstance(first, Library) else None) or call.arguments
            has_body = made.get(1, "data") or call.arguments.get(1, "data")
            verb = text_of(made.named.get("method")) or ("POST" if has_body else "GET")
        return Step("http", action=verb.upper() or None, expression=UNKNOWN if is_secret("", url) else url)
