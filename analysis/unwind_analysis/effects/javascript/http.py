"""Requests to other services."""

import re

from unwind_analysis import ir
from unwind_analysis.detail.chains import chain_of, option_of
from unwind_analysis.effects.javascript.reading import bare, entry, fields, known_text, option
from unwind_analysis.effects.values import library_in
from unwind_analysis.evaluate.values import Library, Obj, Value
from unwind_analysis.flows.effect import Call, Effect
from unwind_analysis.flows.spelling import is_secret
from unwind_analysis.shapes.steps import Step

_CLIENT = re.compile(
    r"(?P<package>fetch|(?:node-|cross-|isomorphic-|o)fetch|undici|axios|got|ky|superagent|needle|https?"
    r"|@nestjs/(?:axios|common)\.HttpService\(\))"
    r"(?:\.(?:default|axiosRef|ofetch|(?:create|extend|AxiosInstance|Axios|Got|KyInstance)\(\)))*"
    r"(?:\.(?P<verb>get|post|put|patch|delete|head|options)|\.(?P<general>request|fetch))?"
)
# They take the body as their second argument.
_LIKE_AXIOS = ("axios", "@nestjs", "needle")


class Http(Effect):
    name = "javascript-http"
    title = "HTTP clients"
    covers = "`fetch`, axios, got, ky, superagent, undici, Node's `http` and Nest's `HttpService`"
    omits = "The clients that a service's own SDK has"

    def effect(self, call: Call) -> Step | None:
        callee = library_in(call.callee)
        found = callee and not call.node.constructs and _CLIENT.fullmatch(callee.path)
        if not (callee and found and (url := bare(call.written(0)))):
            return None
        has_url = any(option_of(self.vm, call.arguments.at(0), key) for key in ("url", "path"))
        position = 0 if has_url or isinstance(url, ir.MapOf) else 1
        written, options = call.written(position), call.arguments.get(position)
        verb = found["verb"] or self._verb(options)
        body = entry(written, "data", "json", "body", "form")
        if found["verb"] in ("post", "put", "patch") and found["package"].startswith(_LIKE_AXIOS):
            body = call.written(1)
        if isinstance(body, ir.Call) and ir.label(body.callee) == "JSON.stringify" and body.arguments:
            body = body.arguments[0]
        url = url if position else option(url, "url") or url
        if base := self._base(callee):
            url = ir.Template((ir.Literal(base), *(url.parts if isinstance(url, ir.Template) else [url])))
        return Step(
            "http", action=verb and verb.upper(), expression=call.tracer.spell(url), values=fields(call, body)
        )

    def _verb(self, options: Value | None) -> str | None:
        given = option_of(self.vm, options, "method")
        is_whole = options is None or (isinstance(options, Obj) and not options.is_open)
        return known_text(given) if given else "GET" if is_whole else None

    def _base(self, callee: Library) -> str | None:
        made = chain_of(callee).call("create")
        base = known_text(option_of(self.vm, made.get(0), "baseURL")) if made else None
        return None if base is None or is_secret("", base) else base.rstrip("/")
