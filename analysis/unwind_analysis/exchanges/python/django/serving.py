"""Take a request from the middleware through the URLconf's decorators to a function or a class."""

import re
from functools import partial

from unwind_analysis.detail.chains import arguments_of, entries_of
from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.inputs import Input
from unwind_analysis.detail.symbols import unknown
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Closure,
    Const,
    Library,
    Obj,
    Seq,
    Value,
    innermost_function,
    text_of,
)
from unwind_analysis.exchanges.python.django.chain import Chain, Decorator, Rest, Sent, decorators_around
from unwind_analysis.exchanges.python.django.families import serve_as_family
from unwind_analysis.exchanges.python.django.generic import GenericView
from unwind_analysis.exchanges.python.django.middleware import Viewed, offered_by, through_middleware
from unwind_analysis.exchanges.python.django.request import Request
from unwind_analysis.exchanges.python.django.responses import NOT_FOUND, answer
from unwind_analysis.exchanges.python.django.rest_views import TOKEN_VIEWS, RestView
from unwind_analysis.exchanges.python.django.views import View
from unwind_analysis.frameworks.django.decorators import API_METHODS, PERMISSIONS, layers, mark
from unwind_analysis.frameworks.django.paths import CONVERTERS
from unwind_analysis.frameworks.django.views import (
    HANDLER,
    KEYWORDS,
    ON_DISPATCH,
    ON_HANDLER,
    VIEW,
    ClassView,
)
from unwind_analysis.guards.python.django.policies import POLICIES
from unwind_analysis.orms.python.django.declarations import attribute, last_name, library_paths
from unwind_analysis.routing import templates
from unwind_analysis.routing.recorder import flattened
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.schemas import Schema

_TYPES: dict[str, Schema] = {
    **dict.fromkeys((CONVERTERS["int"], r"\d+"), schemas.INTEGER),
    CONVERTERS["uuid"]: {"type": "string", "format": "uuid"},
}
_REST_PACKAGES = ("rest_framework", "adrf.", "dj_rest_auth.", "rest_auth.", "djoser.", "knox.", "drf_")
_FOR_ANYONE = (
    "LoginView",
    "PasswordResetView",
    "PasswordResetDoneView",
    "PasswordResetConfirmView",
    "PasswordResetCompleteView",
)
_OPEN_VIEWS = ("django.views.i18n.", "django.views.defaults.", "django.contrib.sitemaps.views.")
_MAY_BE_EMPTY = re.compile(r"[*?|]|\{0?,|^$")
_SERVE_FILES = ("django.views.static.serve", "django.contrib.staticfiles.views.serve")


class Serving:
    def __init__(self, exchange: Exchange) -> None:
        self._exchange = exchange
        self._vm = exchange.vm
        self._carry = exchange.session.carry
        self._chain = Chain(exchange)
        self._request = Request(exchange)
        # These two are on start-up's heap.
        self._view = exchange.linked.route.options.get(VIEW) or unknown()
        self._class_view = next((one for one in layers(self._view) if isinstance(one, ClassView)), None)

    def run(self) -> None:
        exchange, decorators = self._exchange, decorators_around(self._view, self._carry)
        *_, inner = layers(self._view)
        target = self._carry(self._class_view.cls if self._class_view else inner)
        paths = library_paths(self._vm, target)
        is_rest = bool(mark(self._view, API_METHODS)) or any(one.startswith(_REST_PACKAGES) for one in paths)
        rest: Rest
        if self._class_view or (is_rest and any(last_name(one) in TOKEN_VIEWS for one in paths)):
            rest = partial(self._serve_class, target, is_rest=is_rest)
            seen: Value = Obj(slots={"view_class": target, "cls": target})
        else:
            rest = partial(self._serve_api_function if is_rest else self._serve_function, target)
            seen = self._carry(self._view)
        if not is_rest:
            exchange.notes.offered += offered_by(exchange)
        viewed = Viewed(seen, is_rest or self._is_for_anyone(decorators, paths))
        through_middleware(
            self._chain, viewed, partial(self._chain.decorate, decorators, rest), self._arguments()
        )

    def _is_for_anyone(self, decorators: list[Decorator], paths: tuple[str, ...]) -> bool:
        applied = [one for _, one in flattened(self._exchange.option(ON_DISPATCH) or NONE)]
        values = (*(one.value for one in decorators), *applied)
        is_marked = any(
            isinstance(one, Library) and last_name(one.path) == "login_not_required" for one in values
        )
        return is_marked or any(one.startswith("django.") and last_name(one) in _FOR_ANYONE for one in paths)

    def _arguments(self) -> Arguments:
        exchange, linked = self._exchange, self._exchange.linked
        pieces = (linked.route.piece, *linked.trail.mounts)
        patterns = dict(pair for one in pieces for pair in one.patterns)
        given, path = Arguments([self._request]), exchange.input("path")
        for name in templates.parameter_names(linked.template):
            value = path.read(name)
            if isinstance(value, Input) and (schema := _TYPES.get(patterns.get(name, ""))):
                value.must_be(schema, Evidence("framework", "django", self._chain.site))
            if isinstance(value, Input):
                value.is_filled = not _MAY_BE_EMPTY.search(patterns.get(name, CONVERTERS["str"]))
            if name.startswith("arg") and name[3:].isdecimal():
                given.positional.append(value)
            else:
                given.named[name] = value
        if keywords := exchange.option(KEYWORDS):
            given.named |= {one.name: one.value for one in entries_of(self._vm, keywords)}
        return given

    def _serve_function(self, function: Value, given: Arguments) -> Value:
        def run() -> Value:
            if isinstance(function, Library) and function.path in _SERVE_FILES:
                self._vm.note_thrown(NOT_FOUND)
                return answer(self._vm, 200)
            result = self._chain.enter(function, given)
            is_open = isinstance(function, Library) and function.path.startswith(_OPEN_VIEWS)
            self._exchange.current.is_opaque |= not is_open and not isinstance(function, Closure | Obj)
            return result

        return self._chain.handle(run)

    def _serve_api_function(self, function: Value, given: Arguments) -> Value:
        view = RestView(self._chain, NONE, self._request, "")
        if listed := mark(self._view, PERMISSIONS):
            view.this.slots["permission_classes"] = self._carry(listed)
        # Start-up does not combine permissions, so they are read again from the definition.
        is_named = isinstance(function, Closure) and function.node.name
        declared = (
            self._vm.read(function.scope, function.node.name)
            if is_named and isinstance(function, Closure)
            else None
        )
        for decorator, _ in declared.decorators if isinstance(declared, Closure) else ():
            name = last_name(decorator.path) if isinstance(decorator, Library) else ""
            if name in POLICIES and (passed := arguments_of(decorator)):
                view.this.slots[name] = passed.at(0, name)
        view.this.slots.update(
            request=self._request, kwargs=Obj(is_map=True, slots=dict(given.named.items()))
        )
        if isinstance(function, Library):
            return self._serve_function(function, given)
        return self._serve_function(function, given) if view.admits(given) else Sent()

    def _serve_class(self, cls: Value, given: Arguments, *, is_rest: bool) -> Value:
        exchange, class_view = self._exchange, self._class_view
        handler = text_of(exchange.option(HANDLER)) or (self._request.method or "dispatch").lower()
        options = {name: self._carry(one) for name, one in class_view.options.items()} if class_view else {}
        is_detail = "{" in exchange.linked.route.piece.template
        is_plain = not options and not any(
            self._vm.items(exchange.option(one) or Seq([])) for one in (ON_DISPATCH, ON_HANDLER)
        )
        if class_view and class_view.actions:
            options = {"detail": Const(is_detail), **options, "action": Const(handler)}
            options |= self._options_of_action(attribute(self._vm, cls, handler))

        def make(chain: Chain, cls: Value, request: Request) -> View:
            view = (RestView if is_rest else GenericView)(chain, cls, request, handler)
            view.this.slots.update(options.items())
            if own := view.overrides("__init__"):
                chain.exchange.run(lambda: self._vm.call(self._vm.bind(own, view.this)))
                view.this.native = view
            return view

        view = make(self._chain, cls, self._request)
        is_served = is_plain and serve_as_family(view, make, given, (handler, is_detail and is_rest))
        return Sent() if is_served else view.serve(given)

    @staticmethod
    def _options_of_action(method: Value | None) -> dict[str, Value]:
        """Start-up does not combine permissions, so they are read again from `@action`."""
        for decorator, _ in (
            method.decorators if isinstance(method, Closure) and innermost_function(method) else ()
        ):
            is_action = isinstance(decorator, Library) and last_name(decorator.path) == "action"
            if is_action and (passed := arguments_of(decorator)):
                return {name: one for name, one in passed.named.items() if name in POLICIES}
        return {}
