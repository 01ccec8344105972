"""Express 4 and 5: applications, routers, `route()` chains, and `use` for mounts and middleware.

Middleware applies to what is registered after it under its path, in its own router or in a later one.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, repeat

from unwind_analysis import ir
from unwind_analysis.evaluate.branches import circumstance, truth
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Builtin,
    Closure,
    Conditions,
    Const,
    Library,
    Many,
    Native,
    Obj,
    Pattern,
    Unknown,
    Value,
    assume,
    text_of,
)
from unwind_analysis.frameworks.express_paths import express_paths, regex_path
from unwind_analysis.frameworks.framework import Framework, Matching, SiteKind, leading_text, receiver_name
from unwind_analysis.routing.recorder import (
    Recorder,
    RouterValue,
    alternatives,
    flattened,
    mount_of,
    router_of,
)
from unwind_analysis.routing.records import ANY, Callee, Piece, Place, Route, Use

_COMMON_VERBS = ("get", "post", "put", "patch", "delete", "all", "head", "options")
# The rest of Node's `http.METHODS`.
_RARE_VERBS = (
    *("search", "query", "trace", "connect", "copy", "move", "link", "unlink", "lock", "unlock", "merge"),
    *("mkcol", "propfind", "proppatch", "purge", "report", "notify", "subscribe", "unsubscribe", "checkout"),
    *("acl", "rebind", "unbind", "source", "mkactivity", "mkcalendar", "m-search"),
)
_METHODS = {verb: verb.upper() for verb in _COMMON_VERBS + _RARE_VERBS} | {"all": ANY, "del": "DELETE"}
_ERROR_HANDLER_ARITY = 4
_APP_FACTORY = re.compile(r"[eE]xpress(\d*|_\d+\.default)$|^require\(…\)$")

# Names are consulted only for a value that evaluation could not find.
_ROUTER_NAME = re.compile(r"(app|application|router|routes?|server|api|express)\d*(\(…?\))?$", re.IGNORECASE)
_ROUTES_NAME = re.compile(r"rout(er|es)|controller|endpoints", re.IGNORECASE)
_PATH_NAME = re.compile(r"prefix|path|base|url|uri|root|config|env|setting|version|mount", re.IGNORECASE)
_MIDDLEWARE_NAME = re.compile(
    r"auth|middleware|guard|limit|cors|valid|check|requir|protect|verify|pars|log|handler|session"
    r"|error|found",
    re.IGNORECASE,
)


class ExpressRouter(RouterValue):
    member_names = frozenset({*_METHODS, "use", "route"})
    route_adders = (
        *("routing-controllers.useExpressServer", "express-openapi.initialize", "@oas-tools/core.initialize"),
        *("@decorators/express.attachController", "express-file-routing", "express-restify-mongoose.serve"),
    )

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        if name in _METHODS:
            return Builtin(partial(self._verb, name, this))
        match name:
            case "use":
                return Builtin(partial(self._use, this))
            case "route":
                return Builtin(lambda _, given: _RouteChain(self, self.pieces(given.at(0))))
            case "set":
                return Builtin(partial(self._set, this))
            case "enable" | "disable" | "engine" | "param" | "on":
                return Builtin(lambda *_: this)
            case "listen":
                return Builtin(self._listen)
            case "locals":
                return self.slots.setdefault(name, Obj(is_open=True))
            case "router" if self.router.is_app:
                return this
        return None

    def item(self, vm: Machine, key: Value) -> Value | None:
        if isinstance(key, Unknown | Library):
            return Builtin(lambda _, given: self._verb("", self, vm, given))
        return None

    def pieces(self, paths: Value) -> list[Piece]:
        pieces = []
        for conditions, path in flattened(paths):
            if isinstance(path, Pattern):
                spelled = regex_path(path.source)
                path = Const(spelled) if spelled else Unknown("it is a regular expression")
            pieces += [
                replace(p, conditions=conditions)
                for p in self.recorder.pieces(path, express_paths, self.router)
            ]
        return pieces

    def add_routes(
        self, verb: str, pieces: list[Piece], middleware: list[Callee], handler: Callee
    ) -> list[Route]:
        methods = (_METHODS[verb],) if verb else ()
        routes = (
            Route(piece=p, methods=methods, handler=handler, middleware=tuple(middleware)) for p in pieces
        )
        return [self.recorder.add(self.router, route) for route in routes]

    def split_handler(self, given: Arguments, start: int) -> tuple[list[Callee], Callee]:
        """The last function answers, unless it handles errors. Those before it are middleware."""
        stack = [one for one in _functions(given, start) if not _handles_errors(one[1])]
        if not stack:
            return [], Callee(None)
        _, last, written = stack[-1]
        # The alternatives of the last argument are all the handler, not middleware of one another.
        before = [one for one in stack[:-1] if not (one[0] and one[2] is written and stack[-1][0])]
        middleware = [self.recorder.callee(value, node, when) for when, value, node in before]
        return middleware, self.recorder.handler(last, written)

    def _verb(self, verb: str, this: Value, vm: Machine, given: Arguments) -> Value:
        if len(given.positional) < 2 and not isinstance(given.get(0), Many):
            name = text_of(given.at(0))
            return assume(
                vm.read(self, ("setting", name)) or Unknown(f"the setting `{name}` is not set"), name
            )
        self.add_routes(verb, self.pieces(given.at(0)), *self.split_handler(given, 1))
        return this

    def _use(self, this: Value, vm: Machine, given: Arguments) -> Value:
        has_path = _starts_with_path(given)
        pieces = self.pieces(given.at(0)) if has_path else [self.recorder.implied_piece()]
        stack = list(_functions(given, int(has_path)))
        for piece in pieces:
            for conditions, value, written in stack:
                is_last = written is stack[-1][2]
                if router_of(value) or _may_be_router(
                    value, ir.label(written) or "", ends_mount=has_path and is_last
                ):
                    self.recorder.add(self.router, mount_of(piece, value), conditions)
                elif not _handles_errors(value):
                    use = Use(piece=piece, middleware=(self.recorder.callee(value, written),))
                    self.recorder.add(self.router, use, conditions)
                    for when, target in _dispatched(vm, value) if isinstance(written, ir.Function) else ():
                        self.recorder.add(self.router, mount_of(piece, target), conditions + when)
        return this

    def _set(self, this: Value, vm: Machine, given: Arguments) -> Value:
        vm.write(self, ("setting", text_of(given.at(0))), given.at(1))
        return this

    def _listen(self, vm: Machine, given: Arguments) -> Value:
        self.router.listens = True
        for callback in given.positional[-1:]:
            if isinstance(callback, Closure):
                vm.call(callback)
        return Library("http.Server()")


class _RouteChain(Native):
    """What `router.route(path)` returns. `all` before a verb is that verb's middleware."""

    is_wiring = True

    def __init__(self, owner: ExpressRouter, pieces: list[Piece]) -> None:
        super().__init__()
        self._owner = owner
        self._pieces = pieces
        self._shared: list[Callee] = []
        self._catch_alls: list[Route] = []

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        return Builtin(partial(self._verb, name)) if name in _METHODS else None

    def _verb(self, verb: str, vm: Machine, given: Arguments) -> Value:
        records = self._owner.router.records
        records[:] = [record for record in records if not any(record is one for one in self._catch_alls)]
        middleware, handler = self._owner.split_handler(given, 0)
        place = Place(vm.call_stack[-1].at)
        pieces = [replace(piece, place=place, written_at=piece.place) for piece in self._pieces]
        routes = self._owner.add_routes(verb, pieces, self._shared + middleware, handler)
        self._catch_alls = routes if verb == "all" else []
        self._shared += [*middleware, handler] if verb == "all" else []
        return self


def _functions(given: Arguments, start: int) -> Iterator[tuple[Conditions, Value, ir.Node | None]]:
    """Yield what is passed as middleware, with its conditions and, outside a list, its expression."""
    written = chain(given.written, repeat(None))
    for value, node in list(zip(given.positional, written, strict=False))[start:]:
        found = [(when, one) for when, one in flattened(value) if not isinstance(one, Const)]
        is_inline_list = isinstance(node, ir.ListOf) and len(node.items) == len(found)
        for position, (conditions, one) in enumerate(found):
            own = node.items[position] if isinstance(node, ir.ListOf) and is_inline_list else node
            yield conditions, one, own if is_inline_list or len(found) == 1 else None


def _dispatched(vm: Machine, middleware: Value) -> Iterator[tuple[Conditions, Value]]:
    """Yield the routers that a middleware hands requests to: `(req, res, next) => api(req, res, next)`."""
    if not isinstance(middleware, Closure):
        return
    body = vm.sources.body(middleware.node.at.path, middleware.node.body)
    if body is None or len(body.parameters) < 2:
        return
    passed_on = [parameter.name for parameter in body.parameters[:2]]
    for call in _calls_in(body.statements):
        if [ir.label(one) for one in call.arguments[:2]] == passed_on:
            is_plain = len(body.statements) == 1 and not isinstance(body.statements[0], ir.If)
            when = () if is_plain else (circumstance("if a request reaches `{}`", call.at),)
            for more, target in alternatives(vm.eval(call.callee, middleware.scope)):
                if router_of(target):
                    yield when + more, target


def _calls_in(block: ir.Block) -> Iterator[ir.Call]:
    for node in block:
        match node:
            case ir.Call():
                yield node
            case ir.Jump(_, ir.Node() as value):
                yield from _calls_in((value,))
            case ir.Ternary(_, then, otherwise):
                yield from _calls_in((then, otherwise))
            case ir.If(_, then, otherwise):
                yield from _calls_in(then + otherwise)
            case ir.Scoped(body) | ir.Try(body):
                yield from _calls_in(body)


def _starts_with_path(given: Arguments) -> bool:
    first = next((value for _, value in flattened(given.at(0))), None)
    if len(given.positional) < 2 or first is None:
        return False
    if not isinstance(first, Unknown | Library) or router_of(first):
        return isinstance(first, Const | Pattern)
    if isinstance(first, Unknown) and first.text is not None:
        return True
    name = ir.label(given.written[0] if given.written else None) or ""
    if _PATH_NAME.search(name):
        return True
    # In doubt it is a path, which leaves the routes unresolved. Guessing middleware could invent some.
    is_made_by_library = isinstance(first, Library) and first.path.endswith(")") and ".get(" not in first.path
    return not (is_made_by_library or isinstance(first, Many) or _MIDDLEWARE_NAME.search(name))


def _may_be_router(value: Value, name: str, *, ends_mount: bool) -> bool:
    if isinstance(value, Library):
        return value.wraps is None and bool(_ROUTES_NAME.search(name))
    if not isinstance(value, Unknown):
        return False
    if value.is_lost_module or _ROUTES_NAME.search(name) or _ROUTER_NAME.search(name):
        return True
    return (ends_mount or "(" not in name) and not _MIDDLEWARE_NAME.search(name)


def _handles_errors(value: Value) -> bool:
    return isinstance(value, Closure) and value.node.arity == _ERROR_HANDLER_ARITY


def _classify(call: ir.Call) -> SiteKind | None:
    name, arguments = ir.called_name(call), call.arguments
    if not arguments and _APP_FACTORY.search(ir.label(call.callee) or ""):
        return SiteKind.APP
    if name in ("Router", "PromiseRouter"):
        return SiteKind.ROUTER
    if call.awaited or not arguments or not isinstance(call.callee, ir.Member | ir.Index):
        return None
    is_router = bool(_ROUTER_NAME.search(receiver_name(call)))
    has_path = (leading_text(arguments[0]) or "").startswith(("/", "*"))
    if name in ("use", "route"):
        return SiteKind.WIRING if is_router or has_path else None
    if len(arguments) < 2 or isinstance(arguments[-1], ir.MapOf | ir.Literal | ir.Template):
        return None
    is_verb = name in _METHODS or (name is None and is_router)
    return SiteKind.ROUTE if is_verb and (has_path or is_router) else None


def _install(recorder: Recorder) -> None:
    def make(vm: Machine, given: Arguments, *, is_app: bool, is_adrift: bool = False) -> Value:
        router = recorder.new_router("express", is_app=is_app, keeps_trailing_slash=False)
        router.is_adrift = is_adrift
        return ExpressRouter(recorder, router)

    def validator(vm: Machine, given: Arguments) -> Value:
        options = given.at(0)
        if (
            isinstance(options, Obj)
            and truth(vm, vm.read(options, "operationHandlers") or NONE).guess is not False
        ):
            return Unknown("its routes are made from an OpenAPI document", is_lost_module=True)
        return Library("express-openapi-validator.middleware()")

    vm = recorder.vm
    vm.library["express-openapi-validator.middleware"] = validator
    vm.library["express"] = partial(make, is_app=True)
    for path in ("express.Router", "express-promise-router"):
        vm.library[path] = partial(make, is_app=False)
    for package in ("express", "express-serve-static-core"):
        for name in ("Express", "Application", "Router", "IRouter"):
            vm.stand_ins[f"{package}.{name}"] = partial(make, is_app=False, is_adrift=True)
    vm.routing_members |= ExpressRouter.member_names


_VERBS = "|".join(_COMMON_VERBS).encode()

EXPRESS = Framework(
    name="express",
    title="Express 4 and 5",
    covers="Applications, routers, `route()` chains, lists of paths, the path syntax of both versions",
    omits="Regular expressions other than simple ones; `strict` routing",
    matching=Matching.CHAIN,
    language="javascript",
    packages=("express", "express-promise-router"),
    triggers=(
        re.compile(rb"xpress(?:\w*|_\d+\.default\)|['\"]\))\(\)"),
        re.compile(rb"Router\)?\("),
        re.compile(rb"\.(?:use|route)\("),
        re.compile(rb"\.(?:%b)\s*(?:<[^()]*>)?\(\s*\[?\s*['\"`][/*]" % _VERBS),
        re.compile(rb"(?:[aA]p[pi]|outer?|erver)\s*(?:\.(?:%b)\s*[<(]|\[[^\]\n]+\]\()" % _VERBS),
    ),
    classify=_classify,
    install=_install,
    usual_port=3000,
)
