"""What Node's routers share: a method for each verb, stacks of functions, and an optional leading path."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, repeat
from typing import NamedTuple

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
    Pattern,
    Unknown,
    Value,
    innermost_function,
    text_of,
)
from unwind_analysis.frameworks.express_paths import express_paths, regex_path
from unwind_analysis.frameworks.framework import SiteKind, leading_text, receiver_name
from unwind_analysis.routing.places import current_call
from unwind_analysis.routing.recorder import RouterValue, alternatives, flattened, mount_of, router_of
from unwind_analysis.routing.records import ANY, Callee, Piece, Place, Route, Use, Variant

# A router's option.
ERROR_HANDLERS = "error handlers"

_COMMON_VERBS = ("get", "post", "put", "patch", "delete", "all", "head", "options")
# The rest of Node's `http.METHODS`.
_RARE_VERBS = (
    *("search", "query", "trace", "connect", "copy", "move", "link", "unlink", "lock", "unlock", "merge"),
    *("mkcol", "propfind", "proppatch", "purge", "report", "notify", "subscribe", "unsubscribe", "checkout"),
    *("acl", "rebind", "unbind", "source", "mkactivity", "mkcalendar", "m-search"),
)
METHODS = {verb: verb.upper() for verb in _COMMON_VERBS + _RARE_VERBS} | {"all": ANY, "del": "DELETE"}

_VERBS = "|".join(_COMMON_VERBS).encode()
VERB_TRIGGERS = (
    re.compile(rb"\.(?:%b)\s*(?:<[^()]*>)?\(\s*\[?\s*['\"`][/*]" % _VERBS),
    re.compile(rb"(?:[aA]p[pi]|outer?|erver|astify)\s*(?:\.(?:%b)\s*[<(]|\[[^\]\n]+\]\()" % _VERBS),
)

# Names are consulted only for a value that evaluation could not find.
ROUTER_NAME = re.compile(
    r"(app|application|router|routes?|server|api|express|fastify)\d*(\(…?\))?$", re.IGNORECASE
)
_CLIENT_NAME = re.compile(r"this\._?http(Client|Service)?$|(^|\.)axios\w*$")
_ROUTES_NAME = re.compile(r"rout(er|es)|controller|endpoints", re.IGNORECASE)
_PATH_NAME = re.compile(
    r"prefix|path|base|url(?!encoded)|uri|root|config|env|setting|version|mount", re.IGNORECASE
)
_MIDDLEWARE_NAME = re.compile(
    r"auth|middleware|guard|limit|cors|valid|check|requir|protect|verify|pars|log|handler|session"
    r"|error|found",
    re.IGNORECASE,
)


class Layer(NamedTuple):
    """One function of a stack. `written` is its expression, unless it came in a list made elsewhere."""

    conditions: Conditions
    value: Value
    written: ir.Node | None


class NodeRouter(RouterValue):
    def syntax(self, path: str) -> list[Variant]:
        return express_paths(path)

    def verb(self, verb: str, this: Value, vm: Machine, given: Arguments) -> Value:
        """Answer a call such as `router.get(…)`. The verb is empty if it is not known."""
        raise NotImplementedError

    def keep(self, name: str, this: Value, vm: Machine, given: Arguments) -> Value:
        """Answer a call whose argument matters only to the reading of payloads."""
        self.router.options.setdefault(name, []).append(given.at(0))
        return this

    def keep_by_name(self, start: str, this: Value, vm: Machine, given: Arguments) -> Value:
        for _, name in flattened(given.at(0)):
            self.keep(f"{start}{text_of(name)}", this, vm, Arguments(given.positional[1:]))
        return this

    def is_passed_over(self, function: Value) -> bool:
        """Say whether a request that goes well never meets this function of a stack."""
        return False

    def can_mount(self, value: Value) -> bool:
        """A library's middleware that was given this very router, as in `session(app)`, is no mount of it."""
        return router_of(value) not in (None, self.router)

    def item(self, vm: Machine, key: Value) -> Value | None:
        if isinstance(key, Unknown | Library):
            return Builtin(lambda _, given: self.verb("", self, vm, given))
        return None

    def pieces(self, paths: Value, position: int = 0) -> list[Piece]:
        """`position` is that of the paths among the arguments."""
        pieces = []
        for conditions, path in flattened(paths):
            if isinstance(path, Pattern):
                spelled = regex_path(path.source)
                path = Const(spelled) if spelled else Unknown("it is a regular expression")
            pieces += [
                replace(p, conditions=conditions)
                for p in self.recorder.pieces(path, self.syntax, self.router)
            ]
        first = Place(current_call(self.recorder.vm), 0)
        return [replace(p, place=Place(first.call, position)) if p.place == first else p for p in pieces]

    def add_routes(
        self, verb: str, pieces: list[Piece], middleware: list[Callee], handler: Callee
    ) -> list[Route]:
        methods = (METHODS.get(verb, verb.upper()),) if verb else ()
        routes = (
            Route(piece=p, methods=methods, handler=handler, middleware=tuple(middleware)) for p in pieces
        )
        return [self.recorder.add(self.router, route) for route in routes]

    def callees(self, stack: list[Layer]) -> list[Callee]:
        return [self.recorder.callee(value, written, when) for when, value, written in stack]

    def split_handler(self, stack: list[Layer]) -> tuple[list[Callee], Callee]:
        """The last function answers. Those before it are middleware."""
        stack = [one for one in stack if not self.is_passed_over(one.value)]
        if not stack:
            return [], Callee(None)
        *rest, last = stack
        # The alternatives of the last argument are all the handler, not middleware of one another.
        before = [o for o in rest if not (o.conditions and last.conditions and o.written is last.written)]
        return self.callees(before), self.recorder.handler(last.value, last.written)

    def use(self, this: Value, vm: Machine, given: Arguments) -> Value:
        has_path = starts_with_path(given)
        pieces = self.pieces(given.at(0)) if has_path else [self.recorder.implied_piece()]
        stack = layers(given, int(has_path))
        for piece in pieces:
            for conditions, value, written in stack:
                ends_mount = has_path and written is stack[-1].written
                name = ir.label(written) or ""
                if self.can_mount(value) or _may_be_router(value, name, ends_mount=ends_mount):
                    self.mount(piece, value, conditions)
                elif self.is_passed_over(value):
                    if not piece.template.strip("/"):
                        self.keep(ERROR_HANDLERS, this, vm, Arguments([value]))
                else:
                    use = Use(piece=piece, middleware=(self.recorder.callee(value, written),))
                    self.recorder.add(self.router, use, conditions)
                    for when, target in _dispatched(vm, value) if isinstance(written, ir.Function) else ():
                        self.mount(piece, target, conditions + when)
        return this

    def mount(self, piece: Piece, value: Value, conditions: Conditions) -> None:
        self.recorder.add(self.router, mount_of(piece, value), conditions)

    def listen(self, vm: Machine, given: Arguments) -> Value:
        self.router.listens = True
        for callback in given.positional[-1:]:
            if isinstance(callback, Closure):
                vm.call(callback)
        return Library("http.Server()")


def layers(given: Arguments, start: int) -> list[Layer]:
    """Return the functions among the arguments from `start` on."""
    pairs = list(zip(given.positional, chain(given.written, repeat(None)), strict=False))
    return [layer for value, written in pairs[start:] for layer in layers_in(value, written)]


def layers_in(value: Value, written: ir.Node | None) -> list[Layer]:
    found = [(when, one) for when, one in flattened(value) if not isinstance(one, Const)]
    if isinstance(written, ir.ListOf) and len(written.items) == len(found):
        return [Layer(when, one, own) for (when, one), own in zip(found, written.items, strict=True)]
    return [Layer(when, one, written if len(found) == 1 else None) for when, one in found]


def option_layers(vm: Machine, given: Arguments, position: int, key: str) -> list[Layer]:
    """Return the functions that an argument, an object, has under a key."""
    options = given.written_at(position)
    entries = options.entries if isinstance(options, ir.MapOf) else ()
    written = next((entry.value for entry in reversed(entries) if ir.keyword(entry) == key), None)
    value = vm.member(given.at(position), key)
    # Options that are only partly known would otherwise seem to have every key.
    return layers_in(value, written) if written or not isinstance(value, Unknown | Library) else []


def is_on(vm: Machine, options: Value, key: str) -> bool:
    """Say whether an option is set, for certain or by default."""
    return truth(vm, vm.member(options, key)).guess is True


def verbs_in(value: Value) -> list[tuple[Conditions, str]]:
    """Read a method or a list of them. One that is not known gives an empty verb."""
    return [(when, (text_of(one) or "").lower()) for when, one in flattened(value) if one is not NONE]


def takes_next(function: Value) -> bool:
    inner = function if isinstance(function, Closure) else innermost_function(function)
    return inner is not None and inner.node.arity > 1


def starts_with_path(given: Arguments) -> bool:
    first = next((value for _, value in flattened(given.at(0))), None)
    if len(given.positional) < 2 or first is None:
        return False
    if not isinstance(first, Unknown | Library) or router_of(first):
        return isinstance(first, Const | Pattern)
    if isinstance(first, Unknown) and first.text is not None:
        return True
    name = ir.label(given.written_at(0)) or ""
    if _PATH_NAME.search(name):
        return True
    # In doubt it is a path, which leaves the routes unresolved. Guessing middleware could invent some.
    is_made_by_library = isinstance(first, Library) and first.path.endswith(")") and ".get(" not in first.path
    return not (is_made_by_library or isinstance(first, Many) or _MIDDLEWARE_NAME.search(name))


def required_package(call: ir.Call) -> str | None:
    """Return the package whose export is called at once, as in `require("fastify")()`."""
    match call.callee:
        case ir.Call(ir.Name("require"), (ir.Literal(str() as package),)):
            return package
    return None


def classify_call_on_router(call: ir.Call) -> SiteKind | None:
    """Pick the calls of verbs, `use` and `route` that have a path or a receiver named like a router."""
    name, arguments = ir.called_name(call), call.arguments
    if call.awaited or not arguments or not isinstance(call.callee, ir.Member | ir.Index):
        return None
    is_router = bool(ROUTER_NAME.search(receiver_name(call)))
    has_path = (leading_text(arguments[0]) or "").startswith(("/", "*"))
    if name in ("use", "route"):
        return SiteKind.WIRING if is_router or has_path else None
    if len(arguments) < 2 or isinstance(arguments[-1], ir.MapOf | ir.Literal | ir.Template):
        return None
    if _CLIENT_NAME.search(receiver_name(call)) and not isinstance(arguments[-1], ir.Function):
        # Sweeping a front end's `this.http.post("/a", body)` would run its components, for nothing.
        return None
    is_verb = name in METHODS or (name is None and is_router)
    return SiteKind.ROUTE if is_verb and (has_path or is_router) else None


def _may_be_router(value: Value, name: str, *, ends_mount: bool) -> bool:
    if isinstance(value, Library):
        is_from_router_package = "router" in value.path.partition(".")[0] and "(" in value.path
        return value.wraps is None and (is_from_router_package or bool(_ROUTES_NAME.search(name)))
    if not isinstance(value, Unknown):
        return False
    if value.is_lost_module or _ROUTES_NAME.search(name) or ROUTER_NAME.search(name):
        return True
    return (ends_mount or "(" not in name) and not _MIDDLEWARE_NAME.search(name)


def _dispatched(vm: Machine, middleware: Value) -> Iterator[tuple[Conditions, Value]]:
    """Yield the routers that a middleware hands requests to: `(req, res, next) => api(req, res, next)`."""
    if not isinstance(middleware, Closure) or not takes_next(middleware):
        return
    body = vm.sources.body(middleware.node.at.path, middleware.node.body)
    if body is None:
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
