"""supertest, Fastify's `inject`, Hono's `request`, and `fetch`."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from unwind_play.mining import library
from unwind_play.mining.answers import Answer
from unwind_play.mining.record import VERBS, Claim, Request, entries
from unwind_play.mining.values import MISSING, UNDEFINED, Function, Model, Named, Outside, Unknown, Value

if TYPE_CHECKING:
    from unwind_play.mining.machine import Machine

_FORM = "application/x-www-form-urlencoded"
_TYPES = {"json": "application/json", "form": _FORM, "urlencoded": _FORM, "html": "text/html"}
_SETTERS = ("set", "auth", "query", "type", "accept", "redirects")


@dataclass(eq=False)
class Agent(Model):
    base: Value
    keeps_cookies: bool
    defaults: list[tuple[str, list[Value]]] = field(default_factory=list)

    def invoke(self, vm: Machine, name: str, given: list[Value], named: Named) -> Value:
        if name in _SETTERS:
            self.defaults.append((name, given))
            return self
        method = "delete" if name == "del" else name
        if method not in VERBS or not given:
            return Unknown(name)
        request = Request(method.upper(), given[0], self.base, jar=self if self.keeps_cookies else None)
        chain = Chain(vm.send(request), parsed="body")
        for setter, values in self.defaults:
            chain.invoke(vm, setter, values, {})
        return chain


class Chain(Answer):
    """A request of supertest, which is also its answer once it is awaited."""

    def invoke(self, vm: Machine, name: str, given: list[Value], named: Named) -> Value:
        if self.part != "whole" or name in ("[]", "get") or (not given and name not in ("send", "end")):
            return super().invoke(vm, name, given, named)
        if name == "expect":
            self._expect(vm, given)
        elif name == "end":
            for function in given:
                vm.call(function, None, self)
        elif name in (*_SETTERS, "send"):
            self._build(vm, name, library.snapshot(given))
            vm.send(self.request)
        elif name not in ("timeout", "buffer", "retry"):
            vm.obstruct("uploads a form" if name in ("attach", "field") else f"uses the client's {name}")
        return self

    def _build(self, vm: Machine, name: str, given: list[Value]) -> None:
        request = self.request
        match name, given:
            case "set", [key, value]:
                request.set_headers({vm.text(key): value})
            case "set", [headers]:
                request.set_headers(headers)
            case "auth", [token, {"type": "bearer"}]:
                request.set_headers({"authorization": f"Bearer {vm.text(token)}"})
            case "auth", [user, password, *_]:
                request.basic = [user, password]
            case "query", [query]:
                request.query.append(query)
            case "type" | "accept", [str() as kind]:
                request.set_headers({"content-type" if name == "type" else name: _TYPES.get(kind, kind)})
            case "redirects", [int() as count]:
                request.follows = count > 0
            case "send", [dict() as more] if isinstance(request.body, dict):
                request.body |= more
            case "send", [str() as text]:
                request.body = text if request.body is MISSING else f"{vm.text(request.body)}&{text}"
                request.encoding = "form"
                request.headers.setdefault("content-type", _FORM)
            case "send", _:
                request.body = given[0] if given and given[0] is not UNDEFINED else request.body
            case _:
                vm.obstruct(f"uses the client's {name}")

    def _expect(self, vm: Machine, given: list[Value]) -> None:
        if isinstance(last := given[-1], Function):
            vm.call(last, *([None, self] if given[1:] else [self]))
            given = given[:-1]
        match given:
            case [int() as status, *body]:
                vm.claim(Claim(self.request, "status", (), status))
                given = body
            case [[int(), *_] as statuses]:
                return vm.claim(Claim(self.request, "status", (), statuses))
            case [str() as name, value]:
                return vm.claim(Claim(self.request, "header", (name.lower(),), value))
        for expected in given[:1]:
            part = "json" if isinstance(expected, dict | list) else "text"
            vm.claim(Answer(self.request, part).equals(vm, expected, is_exact=True))
        return None


def read(vm: Machine, callee: Outside, given: list[Value], named: Named) -> Value:
    first = given[0] if given else None
    if callee.dotted in ("supertest", "supertest.default", "supertest.agent"):
        return Agent(first if isinstance(first, str) else "", callee.name == "agent")
    if callee.name == "inject" and len(callee.links) > 1 and isinstance(first, str | dict):
        return _inject(vm, library.snapshot(first) if isinstance(first, dict) else {"url": first}, given[1:])
    if callee.name not in ("request", "fetch") or callee.links[0].name in ("http", "https", "chai"):
        return MISSING
    if isinstance(first, Outside) and first.name == "Request":
        given = first.links[-1].given or [Unknown()]
    elif not isinstance(first, str):
        return MISSING
    options = entries(library.snapshot(given[1]) if given[1:] else None)
    request = _request(vm, given[0], options, ("redirect", "signal"))
    request.follows = callee.dotted == "fetch" and options.get("redirect", "follow") == "follow"
    request.encoding = "form"
    return Answer(vm.send(request))


def _inject(vm: Machine, options: Named, callbacks: list[Value]) -> Value:
    if "payload" in options:
        options["body"] = options.pop("payload")
    url = options.get("url", options.get("path", Unknown("the URL")))
    request = _request(vm, url, options, ("url", "path", "query", "cookies"))
    request.query += [options["query"]] if "query" in options else []
    request.cookies = entries(options.get("cookies"))
    request.encoding = "form" if isinstance(request.body, str) else "json"
    answer = Answer(vm.send(request))
    for function in callbacks:
        vm.call(function, None, answer)
    return answer


def _request(vm: Machine, url: Value, options: Named, others: tuple[str, ...]) -> Request:
    if options.keys() - {"method", "headers", "body", *others}:
        vm.obstruct("gives the client options that are not understood")
    request = Request(vm.text(options.get("method", "GET")).upper(), url)
    request.set_headers(options.get("headers"))
    if (body := options.get("body")) is not None and body is not UNDEFINED:
        request.body = body
    return request
