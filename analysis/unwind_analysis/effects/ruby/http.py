"""Requests to other services."""

from unwind_analysis import ir
from unwind_analysis.detail.chains import chain_of, receiver_of
from unwind_analysis.effects.ruby.reading import entries, known_text, origin_name, result_of, spelled
from unwind_analysis.evaluate.values import Arguments, Library, Origin, Unknown, Value
from unwind_analysis.exchanges.ruby.macros import bases_of, macros_of
from unwind_analysis.flows.effect import Call, Effect
from unwind_analysis.frameworks.rails.ruby import options_of
from unwind_analysis.languages.ruby.calling import block_of, call_block
from unwind_analysis.languages.ruby.objects import Namespace
from unwind_analysis.shapes.steps import Step

_NET = "Net::HTTP"
_CLIENTS = (
    _NET,
    "Faraday",
    "Faraday::Connection",
    "HTTParty",
    "RestClient",
    "HTTP",
    "HTTPX",
    "Excon",
    "Typhoeus",
)
_VERBS = {
    **{one: one.upper() for one in ("get", "post", "put", "patch", "delete", "head")},
    "get_response": "GET",
    "request_get": "GET",
    "post_form": "POST",
    "request_post": "POST",
}


class HttpClients(Effect):
    name = "ruby-http"
    title = "HTTP clients"
    covers = "`Net::HTTP`, `URI.open`, Faraday, HTTParty, RestClient, http.rb, HTTPX, Excon and Typhoeus"
    omits = "A URL that a request's block sets, and the clients of particular services"
    calls = frozenset({*_VERBS, "request", "start", "execute", "open"})

    def foreign(self, call: Call) -> Value | None:
        owner, block = receiver_of(call.callee)[0], block_of(call.arguments)
        if call.name == "start" and origin_name(owner) == _NET and block:
            return call_block(
                self.vm, block, Library(f"{_NET}.start()", origin=Origin(call.callee, None, Arguments()))
            )
        step = self._request(call, owner)
        return result_of(call, call.tracer.add(step)) if step else None

    def _request(self, call: Call, owner: Value | None) -> Step | None:
        client, first = origin_name(owner), call.arguments.get(0)
        links = chain_of(call.callee).links[:-1]
        if any(one.name in _VERBS for one in links):
            # It is a response's method.
            return None
        if call.name == "request" and client == _NET:
            kind, made = origin_name(first), _making(first)
            url = call.tracer.spell(made.arguments[0]) if made and made.arguments else spelled(call, 0)
            return Step("http", action=_VERBS.get(kind.removeprefix(f"{_NET}::").lower()), expression=url)
        if call.name == "execute" and client == "RestClient::Request":
            verb, address = known_text(options_of(first).get("method")), entries(call.written(0)).get("url")
            return Step("http", action=verb and verb.upper(), expression=call.tracer.spell(address))
        if call.name == "open" and client == "URI" and first and not links:
            return Step("http", action="GET", expression=spelled(call, 0))
        if call.name not in _VERBS:
            return None
        start: ir.Node | None
        if isinstance(owner, Namespace) and "HTTParty" in bases_of(self.vm, owner):
            bases = [one.first for one in macros_of(self.vm, owner, "base_uri")]
            start = ir.Literal(bases[-1]) if bases and bases[-1] else ir.Name("base_uri") if bases else None
        elif client in _CLIENTS:
            start = _base_url(owner) if client != _NET else None
        else:
            return None
        parts = tuple(one for one in (start, call.written(0)) if one)
        whole = parts[0] if len(parts) == 1 else ir.Template(parts)
        return Step("http", action=_VERBS[call.name], expression=call.tracer.spell(whole) if parts else None)


def _making(value: Value | None) -> ir.Call | None:
    made = value.origin.call if isinstance(value, Library | Unknown) and value.origin else None
    return made if isinstance(made, ir.Call) else None


def _base_url(connection: Value | None) -> ir.Node | None:
    made = _making(connection)
    first = made.arguments[0] if made and made.arguments and ir.called_name(made) == "new" else None
    return (
        entries(first).get("url")
        if isinstance(first, ir.MapOf)
        else None
        if isinstance(first, ir.Pair)
        else first
    )
