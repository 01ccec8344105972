"""Fastify: the route's `schema`, then its hooks and its handler, which may return the body or send it."""

import re
from collections.abc import Iterator
from typing import ClassVar

from unwind_analysis.detail.chains import arguments_of, entries_of, flag_of, option_of, receiver_of
from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.model import Model
from unwind_analysis.detail.session import Session
from unwind_analysis.detail.statuses import statuses_of
from unwind_analysis.detail.symbols import Reply, Shaped, unknown
from unwind_analysis.evaluate import classes
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    Arguments,
    Builtin,
    Choice,
    Conditions,
    Const,
    Library,
    Obj,
    Seq,
    Unknown,
    Value,
    innermost_function,
    is_none,
    text_of,
)
from unwind_analysis.exchanges.javascript.cycle import Cycle, Next
from unwind_analysis.exchanges.javascript.declarations import contents_of, declare_input, promise_responses
from unwind_analysis.exchanges.javascript.errors import http_error
from unwind_analysis.exchanges.javascript.express import Response
from unwind_analysis.exchanges.javascript.promises import FAILURE
from unwind_analysis.exchanges.javascript.replies import reply_of
from unwind_analysis.exchanges.javascript.requests import Incoming, method
from unwind_analysis.exchanges.javascript.statuses import Statuses, is_failure, is_implied
from unwind_analysis.frameworks.node_routers import ERROR_HANDLERS
from unwind_analysis.languages.javascript.statuses import status_named
from unwind_analysis.routing.linker import LinkedRoute
from unwind_analysis.routing.recorder import alternatives
from unwind_analysis.routing.records import Callee
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.contract import HTML, MULTIPART, Location

INSTANCE = Library("fastify()")

_INSTANCES = re.compile(r"fastify(\.fastify|\.FastifyInstance)?\(\)(\.withTypeProvider\(\))?")
_SCHEMA_PARTS: dict[str, Location] = {
    "body": "body",
    "querystring": "query",
    "query": "query",
    "params": "path",
    "headers": "header",
}
_SILENT_PLUGINS = ("@fastify/session", "@fastify/secure-session", "@fastify/rate-limit")
_ERROR_TESTS = ("hasZodFastifySchemaValidationErrors", "isResponseSerializationError")
_CALLBACK_ARITY = 3


class FastifyRequest(Incoming):
    inputs: ClassVar[dict[str, Location]] = {**Incoming.inputs, "cookies": "cookie", "body": "body"}

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        exchange = self.exchange
        if found := _decoration(exchange, f"request.{name}", self):
            return found
        match name:
            case "server":
                return INSTANCE
            case "raw":
                return self
            case "routerPath":
                return Const(re.sub(r"\{([^{}]*)\}", r":\1", exchange.linked.template))
            case "routeConfig":
                return option_of(vm, exchange.option("options"), "config") or Obj()
            case "routeOptions" | "context":
                url, config = (vm.member(self, key) for key in ("routerPath", "routeConfig"))
                return Obj(slots={"url": url, "config": config}, is_open=True)
            case "file" | "files" | "parts" | "saveRequestFiles":
                return method(self._read_form)
        if name.endswith(("jwtVerify", "JwtVerify")):
            return Library("@fastify/jwt.jwtVerify")
        return super().member(vm, name, this)

    def _read_form(self, given: Arguments) -> Value:
        self.exchange.lend(self.exchange.input("body", MULTIPART), "")
        return unknown()


class FastifyReply(Response):
    """`sent` has the conditions under which it has been sent."""

    def __init__(self, exchange: Exchange, statuses: Statuses | None = None) -> None:
        super().__init__(exchange, statuses)
        self.sent: list[Conditions] = []
        self.is_lent = False
        self.slots |= {"raw": Response(exchange, self.statuses), "server": INSTANCE}

    @property
    def is_sent(self) -> bool:
        return any(is_implied(one, self.exchange.vm.conditions) for one in self.sent)

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        if found := _decoration(self.exchange, f"reply.{name}", self):
            return found
        match name:
            case "code" | "headers":
                return super().member(vm, "status" if name == "code" else "set", this)
            case "send":
                return method(lambda given: self.send(given.at(0)))
            case "view" | "viewAsync":
                return method(lambda _: self.stream(HTML))
            case "callNotFound":
                return method(lambda _: self.respond(Reply(404)))
            case "setCookie" | "compress":
                return Builtin(lambda *_: self) if name == "setCookie" else self.member(vm, "send", this)
        if (status := status_named(name)) and is_failure(Const(status)):
            # @fastify/sensible has a method for each error.
            return method(lambda given: self.send(http_error(status, given.get(0))))
        return super().member(vm, name, this)

    def passed_to(self, callee: str) -> None:
        super().passed_to(callee)
        self.is_lent = True

    def respond(self, reply: Reply) -> Value:
        self.sent.append(self.exchange.vm.conditions)
        return super().respond(reply)

    def send(self, body: Value) -> Value:
        """An error that is sent goes to the error handler. What a `catch` sends without a status is one."""
        exchange, vm = self.exchange, self.exchange.vm
        errors = [(when, one) for when, one in alternatives(body) if _is_error(vm, one)]
        is_caught = not self.statuses.pending and any(one.wording == FAILURE for one in vm.conditions)
        if not errors and not (is_caught and type(body) is Unknown):
            return self.respond(reply_of(self.statuses.take(), body, self.media_type))
        self.sent.append(vm.conditions)
        for conditions, error in errors:
            with vm.under(conditions):
                exchange.on_error(error, exchange.here)
        return self


class FastifyCycle(Cycle):
    def __init__(self, exchange: Exchange) -> None:
        super().__init__(exchange)
        self.request, self.reply = FastifyRequest(exchange), FastifyReply(exchange, self.statuses)
        self.reply.slots["request"] = self.request
        self.schema = option_of(self.vm, exchange.option("options"), "schema")
        self.responses = option_of(self.vm, self.schema, "response")

    def chain(self) -> Iterator[tuple[Callee, Value]]:
        """A library's hook may have no place of its own, and a step without one is taken for a wrapper."""
        place = self.exchange.linked.route.piece.place
        for hook, value in super().chain():
            yield hook if hook.definition or hook.place else hook._replace(place=place), value

    def invoke(self, function: Value) -> None:
        exchange, inner = self.exchange, innermost_function(function)
        is_hook = not exchange.is_in_handler and exchange.current.at is not None
        has_callback = is_hook and inner is not None and inner.node.arity >= _CALLBACK_ARITY
        if not is_hook:
            self._answer_with(function, self.request, self.reply)
            return
        self.reply.sent = []
        result = exchange.call(self.vm.bind(function, INSTANCE), self.request, self.reply, Next(exchange))
        for conditions, _ in alternatives(result) if result and not has_callback else ():
            with self.vm.under(conditions):
                if not self.reply.is_sent:
                    exchange.passes()
        self.statuses.drain()

    def run(self, middleware: Value) -> None:
        """@fastify/auth takes any one of its functions, or all of those in an inner list."""
        given = arguments_of(middleware)
        if not (given and isinstance(middleware, Library) and middleware.path.endswith("auth().auth()")):
            super().run(middleware)
            return
        defaults = self.exchange.router_options("@fastify/auth")
        relations = [option_of(self.vm, given.get(1), "relation")]
        relations += (option_of(self.vm, one, "defaultRelation") for one in defaults)
        is_all, checks = text_of(next(filter(None, relations), None)) == "and", self.vm.items(given.at(0))
        self.exchange.respond(Reply(401))
        super().run(Seq(checks) if is_all else Choice(tuple(((), one) for one in checks)))

    def error_handlers(self) -> list[Value]:
        own = self.exchange.ask(_route_option, self.exchange.session, "errorHandler")
        return [*([own] if own else []), *self.exchange.router_options(ERROR_HANDLERS)[::-1]]

    def handle_error(self, handler: Value, error: Value) -> None:
        sent = self.reply.sent
        self._answer_with(handler, error, self.request, self.reply)
        self.reply.sent = sent

    def default_reply(self, status: Value | None, error: Value) -> Reply:
        text = Shaped(schemas.STRING)
        if self.exchange.ask(_has_response, self.exchange.session, *statuses_of(status), "4xx", "default"):
            return Reply(status)
        return Reply(status, Obj(slots={"statusCode": Const(500), "error": text, "message": text}))

    def _declares_success(self) -> bool:
        declared = entries_of(self.vm, self.responses) if self.responses else []
        return not self.exchange.is_probe and any(re.fullmatch(r"[23]\d\d", one.name) for one in declared)

    def _answer_with(self, function: Value, *given: Value) -> None:
        exchange, reply, vm = self.exchange, self.reply, self.vm
        reply.sent, reply.is_lent = [], False
        result = exchange.call(vm.bind(function, INSTANCE), *given)
        returned = [(vm.conditions + when, one) for when, one in (alternatives(result) if result else ())]
        exits = [*(conditions for conditions, _ in returned), *reply.sent]
        for conditions, body in returned:
            with vm.under(conditions):
                if _is_error(vm, body):
                    exchange.on_error(body, exchange.here)
                elif isinstance(body, Reply):
                    exchange.respond(body)
                elif reply.is_lent and not self.statuses.pending and self._declares_success():
                    # Code that is not followed may have set the status, so the usual one is not assumed.
                    continue
                elif body is not reply and not reply.is_sent and not (is_none(body) and reply.sent):
                    exchange.respond(reply_of(self.statuses.current(exits=exits), body, reply.media_type))
        self.statuses.drain(exits)


class Fastify(Model):
    name = "fastify"
    title = "Fastify"
    covers = (
        "A route's `schema` in any schema library, hooks, decorators, what is returned or sent, "
        "error handlers, @fastify/sensible, @fastify/auth"
    )
    omits = "Hooks after the handler, which may change the body; the fields of @fastify/multipart's streams"
    packages = ("fastify",)
    frameworks = ("fastify",)

    def serve(self, exchange: Exchange) -> None:
        cycle, options = FastifyCycle(exchange), exchange.option("options")
        is_checked = [self._declare(exchange, cycle.schema, key) for key in _SCHEMA_PARTS]
        if any(is_checked) and not flag_of(option_of(self.vm, options, "attachValidation")):
            exchange.promise(Reply(400))
        query = exchange.schema_at("query", ())
        self._apply_plugins(exchange)
        cycle.serve(exchange.handler)
        _keep_to_query(exchange, query)
        if cycle.responses:
            promise_responses(exchange, cycle.responses, is_enforced=True)

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        """An error that the project has thrown is none of Fastify's own."""
        is_test = receiver_of(callee)[1] in _ERROR_TESTS and isinstance(arguments.at(0), Obj)
        return Const(False) if is_test else None

    def member(self, value: Library | Unknown) -> Value | None:
        exchange, (owner, name) = self.vm.exchange, receiver_of(value)
        if not (exchange and isinstance(owner, Library) and _INSTANCES.fullmatch(owner.path)):
            return None
        found = exchange.router_options(f"instance.{name}")
        return (
            self.vm.bind(found[-1], INSTANCE)
            if found
            else Library(f"{INSTANCE.path}.{name}", origin=value.origin)
        )

    def _apply_plugins(self, exchange: Exchange) -> None:
        """Some plugins act on a route without a hook that start-up has seen."""
        hooks = {one.name for one in exchange.linked.middleware}
        for package in _SILENT_PLUGINS:
            for options in exchange.router_options(package)[-1:] if package not in hooks else ():
                with exchange.step(Callee(package, exchange.linked.route.piece.place)):
                    exchange.apply(self.vm.call(Library(package), options))

    def _declare(self, exchange: Exchange, schema: Value | None, key: str) -> bool:
        part = option_of(self.vm, schema, key)
        if part is None or is_none(part):
            return False
        media_type, part = next(iter(contents_of(self.vm, part)), (None, part))
        consumed = option_of(self.vm, schema, "consumes")
        media_type = media_type or text_of(self.vm.item(consumed, Const(0)) if consumed else None)
        declare_input(exchange, _SCHEMA_PARTS[key], part, media_type if key == "body" else None)
        return True


def _keep_to_query(exchange: Exchange, declared: schemas.Schema) -> None:
    """Hooks serve many routes, so they add nothing to a declared query. A closed one loses its other keys."""
    names = schemas.properties_of(declared)
    is_closed = schemas.resolved(declared).get("additionalProperties") is False
    for step in exchange.notes.steps if names else ():
        for claim in list(step.reads) if is_closed or not step.is_handler else ():
            if claim.location == "query" and claim.path and claim.path[0] not in names:
                exchange.retract(claim)


def _route_option(linked: LinkedRoute, session: Session, name: str) -> Value | None:
    options = linked.route.options.get("options")
    return options and option_of(session.vm, session.carry(options), name)


def _has_response(linked: LinkedRoute, session: Session, *keys: str) -> bool:
    responses = option_of(session.vm, _route_option(linked, session, "schema"), "response")
    return any(option_of(session.vm, responses, key) for key in keys)


def _decoration(exchange: Exchange, key: str, owner: Value) -> Value | None:
    """A decoration that is no function only reserves its name."""
    found = exchange.router_options(key)
    if found and (getter := option_of(exchange.vm, found[-1], "getter")):
        return exchange.vm.call(exchange.vm.bind(getter, owner))
    return exchange.vm.bind(found[-1], owner) if found and innermost_function(found[-1]) else None


def _is_error(vm: Machine, value: Value) -> bool:
    if not isinstance(value, Obj):
        return False
    base = classes.foreign_base(vm, value.cls) if value.cls else value.native
    return isinstance(base, Library) and re.search(r"[eE]rror|Exception|Boom", base.path) is not None
