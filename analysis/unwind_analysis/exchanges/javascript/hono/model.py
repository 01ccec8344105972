"""Serve a request as Hono does, with its validators."""

import re
from functools import partial
from typing import ClassVar

from unwind_analysis.detail.chains import arguments_of, entries_of, flag_of, option_of
from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.model import Model
from unwind_analysis.detail.session import Session
from unwind_analysis.detail.symbols import Reply, unknown
from unwind_analysis.evaluate.values import (
    Arguments,
    Const,
    Library,
    Obj,
    Seq,
    Unknown,
    Value,
    innermost_function,
    text_of,
)
from unwind_analysis.exchanges.javascript.declarations import (
    contents_of,
    declare_input,
    promise_responses,
)
from unwind_analysis.exchanges.javascript.errors import new_error
from unwind_analysis.exchanges.javascript.hono.context import TARGETS, Context
from unwind_analysis.exchanges.javascript.onion import Onion
from unwind_analysis.exchanges.javascript.requests import method, sample_path
from unwind_analysis.exchanges.javascript.web import Web
from unwind_analysis.frameworks.node_routers import ERROR_HANDLERS
from unwind_analysis.routing.recorder import alternatives, flattened
from unwind_analysis.shapes.contract import TEXT, Location, Scheme

_SCHEMA_VALIDATOR = re.compile(r"(@hono/[\w-]+-validator\.\w+|hono-openapi(/\w+)?\.validator)\(\)")
_OWN_VALIDATOR = re.compile(r"(@hono/)?hono/validator\.validator\(\)")
_COMBINER = re.compile(r"(@hono/)?hono/combine\.(?P<name>every|except)\(\)")
_REQUEST_PARTS: dict[str, Location] = {
    "query": "query",
    "params": "path",
    "headers": "header",
    "cookies": "cookie",
}
_STREAMS = {"stream": None, "streamText": TEXT, "streamSSE": "text/event-stream"}
# This hook for validators answers with a 422.
_STOKER_HOOK = ("stoker/openapi.defaultHook", "stoker/openapi/default-hook")


class HonoCycle(Onion):
    own_handlers: ClassVar[dict[str, int]] = {"the OpenAPI document": 200}

    def __init__(self, exchange: Exchange) -> None:
        super().__init__(exchange)
        self._web = exchange.session.model(Web)
        self.context = Context(exchange, self.statuses, self._replace_response)
        # What `describeRoute` says.
        self.descriptions: list[Value] = []

    def invoke(self, function: Value) -> None:
        made = self._web.made = []
        result = self.call_with_next(function, self.context)
        for one in made if self.next.has_ended else filter(None, [result]):
            self._web.send(self.exchange, one)
        self.statuses.pending = []

    def error_handlers(self) -> list[Value]:
        return self.exchange.router_options(ERROR_HANDLERS)[::-1]

    def handle_error(self, handler: Value, error: Value) -> None:
        if not innermost_function(handler):
            self.exchange.on_error(error, None)
            return
        self.context.has_failed = True
        result = self.exchange.call(handler, error, self.context)
        self.context.has_failed = False
        if result:
            self._web.send(self.exchange, result)

    def validate(self, given: Arguments) -> None:
        """The arguments are the target, the schema and a hook."""
        if target := TARGETS.get(text_of(given.at(0)) or ""):
            declare_input(self.exchange, target[0], given.at(1), target[1])
            self.refuse(given.at(2))

    def run(self, middleware: Value) -> None:
        """`validator` has the project's own function check a part, and keeps what that returns."""
        exchange, given = self.exchange, arguments_of(middleware) or Arguments()
        is_own = isinstance(middleware, Library) and _OWN_VALIDATOR.fullmatch(middleware.path)
        if (combined := self._combined(middleware)) is not None:
            exchange.current.has_passed |= not combined
            super().run(Seq(combined))
        elif not is_own or (target := text_of(given.at(0)) or "") not in TARGETS:
            super().run(middleware)
        elif result := exchange.call(given.at(1), exchange.input(*TARGETS[target]), self.context):
            self._web.send(exchange, result)
            for _, one in alternatives(result):
                if not isinstance(one, Reply):
                    self.vm.write(self.context.request, ("valid", target), one)
                    exchange.passes()

    def refuse(self, hook: Value) -> None:
        """Give the response to input that is not valid, unless the hook gives its own."""
        exchange = self.exchange
        if exchange.is_probe:
            return
        error, count = new_error("zod.ZodError"), len(exchange.notes.outcomes)
        error.is_open = True
        outcome = Obj(slots={"success": Const(False), "error": error}, is_open=True)
        if innermost_function(hook) and (result := exchange.call(hook, outcome, self.context)):
            self._web.send(exchange, result)
        if len(exchange.notes.outcomes) == count:
            exchange.respond(Reply(422 if isinstance(hook, Library) and hook.path in _STOKER_HOOK else 400))

    def _combined(self, middleware: Value) -> list[Value] | None:
        """Return what `every` or `except` runs for this route, unless a function has a say in that."""
        given = arguments_of(middleware)
        found = _COMBINER.fullmatch(middleware.path) if isinstance(middleware, Library) else None
        if not (found and given):
            return None
        members = given.positional[found["name"] == "except" :]
        exempt = [text_of(one) for _, one in flattened(given.at(0))] if found["name"] == "except" else []
        is_test = any(inner.node.arity < 2 for inner in filter(None, map(innermost_function, members)))
        if is_test or None in exempt:
            return None
        path = sample_path(self.exchange.linked.template)
        return [] if any(_covers(one or "", path) for one in exempt) else members

    def _replace_response(self, response: Value) -> None:
        if not self.next.has_returned:
            self._web.send(self.exchange, response)


class Hono(Model):
    name = "hono"
    title = "Hono"
    covers = (
        "The context and its request, cookies, streams, `onError`, `validator`, the validators for Zod "
        "and others with their hooks, `createRoute` of @hono/zod-openapi, hono-openapi, stoker's helpers, "
        "`every` and `except`"
    )
    omits = "What middleware changes after `await next()`; `security` in a route, which enforces nothing"
    packages = ("hono/", "@hono/", "hono-openapi", "stoker/openapi")
    frameworks = ("hono",)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._cycle: HonoCycle | None = None

    def serve(self, exchange: Exchange) -> None:
        cycle = self._cycle = HonoCycle(exchange)
        route = exchange.option("route")
        if route and self._declare_request(exchange, self.vm.member(route, "request")):
            settings = exchange.router_options("settings")[::-1]
            hooks = (exchange.option("hook"), *(option_of(self.vm, one, "defaultHook") for one in settings))
            cycle.refuse(next((one for one in hooks if one and not isinstance(one, Const)), unknown()))
        cycle.serve(exchange.handler)
        for described in filter(None, (route, *cycle.descriptions)):
            promise_responses(exchange, self.vm.member(described, "responses"), is_enforced=False)

    def middleware(self, exchange: Exchange, value: Library) -> bool:
        given, cycle = arguments_of(value) or Arguments(), self._cycle
        if cycle is None or cycle.exchange is not exchange:
            return False
        if _SCHEMA_VALIDATOR.fullmatch(value.path):
            cycle.validate(given)
        elif value.path.endswith(".describeRoute()"):
            cycle.descriptions.append(given.at(0))
        else:
            return False
        return True

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        path = callee.path if isinstance(callee, Library) else ""
        module, _, name = path.rpartition(".")
        first = arguments.at(0)
        if name in ("createRoute", "resolver") or (name, module[-8:]) == ("createFactory", "/factory"):
            return self._factory() if name == "createFactory" else first
        if name in ("jsonContent", "jsonContentRequired") or path.endswith(
            ("/json-content", "-content-required")
        ):
            content = Obj(slots={"application/json": Obj(slots={"schema": first})})
            return Obj(slots={"content": content, "required": Const("equired" in path)})
        if not isinstance(first, Context):
            return None
        if name == "getSignedCookie" and not first.exchange.is_in_handler and text_of(arguments.get(2)):
            # What a middleware trusts for its signature is a credential, whatever its name.
            return first.exchange.credential(Scheme("apiKey", "cookie", text_of(arguments.get(2))))
        if name in ("getCookie", "getSignedCookie"):
            return self.vm.call(
                first.reader("cookie"), *arguments.positional[1 + (name != "getCookie") :][:1]
            )
        if module.endswith("/streaming") and name in _STREAMS:
            return first.stream(_STREAMS[name])
        return unknown() if module.endswith(("/cookie", "/adapter", "/conninfo", "/timing")) else None

    def _factory(self) -> Value:
        factory = Obj(is_open=True)
        factory.slots["createMiddleware"] = method(partial(Arguments.at, position=0))
        factory.slots["createHandlers"] = method(lambda given: self.vm.new_list(list(given.positional)))
        return factory

    def _declare_request(self, exchange: Exchange, request: Value) -> bool:
        parts = [one for one in entries_of(self.vm, request) if not isinstance(one.value, Const)]
        for name, value, _, _ in parts:
            if name in _REQUEST_PARTS:
                declare_input(exchange, _REQUEST_PARTS[name], value)
            elif name == "body":
                is_required = flag_of(option_of(self.vm, value, "required")) or None
                media_type, schema = next(iter(contents_of(self.vm, value)), (None, unknown()))
                declare_input(exchange, "body", schema, media_type, is_required=is_required)
        return bool(parts)


def _covers(pattern: str, path: str) -> bool:
    start = pattern.removesuffix("/*")
    parts = ("[^/]+" if one == "*" or one[:1] == ":" else re.escape(one) for one in start.split("/"))
    is_prefix = start != pattern
    return pattern == "*" or re.fullmatch("/".join(parts) + "(/.*)?" * is_prefix, path) is not None
