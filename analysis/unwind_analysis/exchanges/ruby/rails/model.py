"""Run a controller's callbacks and its action, and stand for the methods that it inherits from Rails."""

import re
from collections.abc import Callable
from functools import partial

from unwind_analysis import ir
from unwind_analysis.detail.chains import receiver_of, texts_of
from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.model import Model
from unwind_analysis.detail.session import Session
from unwind_analysis.detail.symbols import Reply, unknown
from unwind_analysis.evaluate.branches import unless_thrown
from unwind_analysis.evaluate.values import (
    GAP,
    NONE,
    Arguments,
    Closure,
    Const,
    Library,
    Unknown,
    Value,
    text_of,
)
from unwind_analysis.exchanges.ruby.callbacks import RestOfChain, callback_conditions, condition_step
from unwind_analysis.exchanges.ruby.macros import Declared, own_method, run_as, world_of
from unwind_analysis.exchanges.ruby.rails.controller import Controller, ControllerMethods
from unwind_analysis.exchanges.ruby.rails.errors import Rescuer
from unwind_analysis.exchanges.ruby.rails.params import NAME, Param, unread
from unwind_analysis.exchanges.ruby.rails.rendering import ANSWERS, render_implicitly, status_of
from unwind_analysis.exchanges.ruby.rails.replays import Replays
from unwind_analysis.exchanges.ruby.rails.request import Cookies, RawBody, Request, Response, SessionStore
from unwind_analysis.exchanges.ruby.rails.shelves import Shelves
from unwind_analysis.frameworks.rails.controllers import Callback, Controllers
from unwind_analysis.frameworks.rails.ruby import name_of, read_call
from unwind_analysis.guards.ruby.unmodelled import doubt_controller, doubt_route, is_harmless, may_guard
from unwind_analysis.languages.ruby.objects import Namespace
from unwind_analysis.routing.records import Callee
from unwind_analysis.shapes.contract import FORM, JSON

_Link = Callable[[Callee, Callable[[], Value]], object]

_OBJECTS: dict[str, Callable[[Controller], Value]] = {
    "params": lambda controller: controller.params,
    "request": Request,
    "response": Response,
    "cookies": Cookies,
    "session": SessionStore,
    "action_name": lambda controller: controller.route_text("action"),
    "controller_path": lambda controller: controller.route_text("controller"),
    "controller_name": lambda controller: Const(controller.path.rpartition("/")[2]),
    "performed?": lambda one: Const(True) if one.has_answered else unknown() if one.halts else Const(False),
}
_MAY_ANSWER = re.compile(r"render|respond|redirect|^send_|paginate|response_body=|[^_]!$")


class Rails(Model):
    name = NAME
    title = "Rails"
    covers = (
        "`params` with `require`, `permit` and `expect`, headers, cookies, `render`, `head`, redirects, "
        "`respond_to`, `respond_with`, implicit rendering, `rescue_from`, and callbacks that halt"
    )
    omits = (
        "Rack middleware, `wrap_parameters`, and what templates other than Jbuilder's read. "
        "The verb decides whether a parameter is in the query or in the body"
    )
    frameworks = ("rails",)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._controllers = Controllers(self.vm)
        self._shelves = Shelves()

    def serve(self, exchange: Exchange) -> None:
        """The controller's class is read anew here, so start-up has only to say which it is."""
        handler = exchange.linked.route.handler
        doubt_route(exchange)
        for guard in exchange.linked.middleware:
            if isinstance(guard.value, Library) and guard.value.path.startswith("Devise."):
                with exchange.step(guard):
                    exchange.apply(guard.value)
        path, class_name, action = texts_of(handler.value) or ("", "", "")
        with self.vm.detached():
            cls = self._controllers.find(path, class_name) if path else None
            callbacks = self._controllers.callbacks(cls, action) if cls else []
        if isinstance(cls, Namespace):
            self._process(Controller(exchange, cls, path, action), callbacks)
            return
        with exchange.step(handler, is_handler=True) as step:
            if isinstance(to := handler.value, Library) and to.path == "redirect()":
                exchange.respond(Reply(status_of(to.inputs[0]) if to.inputs else 301, at=_site(exchange)))
            elif path == "rails/health":
                exchange.respond(Reply(200, at=_site(exchange)))
            else:
                step.is_opaque = True

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        controller, name = receiver_of(callee)
        if name == "parse" and isinstance(body := arguments.get(0), RawBody):
            return Param(unread(body.exchange, "body"))
        if not isinstance(controller, Controller) or controller.exchange is not self.vm.exchange:
            return None
        if name in _OBJECTS:
            return _OBJECTS[name](controller)
        if name == "status=":
            return Response(controller).set_status(arguments)
        if name in ("instance_variable_get", "instance_variable_set"):
            return self._variable(controller, arguments)
        if name.endswith(("_path", "_url")):
            return Unknown("it is a route's address", GAP)
        called = Declared(name, read_call(self.vm, arguments), _site(controller.exchange))
        if name in ANSWERS:
            return ANSWERS[name](controller, called)
        found = self._ask_helpers(controller, called)
        if found is None and may_guard(name):
            controller.doubt()
        controller.is_open |= found is None and _MAY_ANSWER.search(name) is not None
        return found

    def _process(self, controller: Controller, callbacks: list[Callback]) -> None:
        exchange = controller.exchange
        exchange.on_error = Rescuer(controller)
        doubt_controller(controller, callbacks)
        if not self.vm.allowance.shares_work:
            self._run_chain(controller, callbacks, lambda _, run: run())
            return
        world, replays = world_of(self.vm), Replays(self._shelves, controller)
        world.call_method, self.vm.accesses = replays.call, []
        try:
            self._run_chain(controller, callbacks, replays.link)
        finally:
            world.call_method = self.vm.accesses = None

    def _run_chain(self, controller: Controller, callbacks: list[Callback], link: _Link) -> None:
        exchange = controller.exchange
        for callback in callbacks:
            with exchange.step(callback.callee) as step:
                link(callback.callee, partial(self._try, controller, callback))
            if exchange.is_stopped_by(step):
                return
        # Callbacks are mostly replayed, so they cost a probe next to nothing.
        exchange.notes.cost = 0
        handler = exchange.linked.route.handler
        with exchange.step(handler, is_handler=True):
            link(handler, partial(self._try_action, controller))
        _settle_media_type(controller)

    def _try_action(self, controller: Controller) -> Value:
        controller.exchange.run(partial(self._act, controller))
        controller.halts = []
        return NONE

    def _try(self, controller: Controller, callback: Callback) -> Value:
        owner = name_of(callback.call.positional[0]) or ""
        controller.params.prefers_query = owner.endswith("ApplicationController") and callback.only is None
        has_ended = controller.exchange.run(partial(self._filter, controller, callback)) is None
        controller.params.prefers_query = False
        if not has_ended and not controller.has_answered:
            controller.exchange.passes()
        controller.halts = []
        return NONE

    def _filter(self, controller: Controller, callback: Callback) -> Value:
        vm, value = self.vm, callback.callee.value
        conditions = callback_conditions(vm, controller, callback.call.options)
        test = condition_step(conditions, callback.callee.place.call if callback.callee.place else None)
        rest = Arguments(named={ir.BLOCK: RestOfChain()})
        name = callback.macro or callback.method

        def run() -> Value:
            if isinstance(value, Closure):
                return run_as(vm, controller, value, controller, rest.named[ir.BLOCK])
            if not callback.macro and name and (method := own_method(vm, controller, name)):
                return vm.call_with(method, rest)
            if (
                value
                and not name
                and (method := own_method(vm, value, "before") or own_method(vm, value, "around"))
            ):
                return vm.call_with(method, Arguments([controller], rest.named))
            call = callback.call._replace(positional=callback.call.positional[1:] if callback.macro else [])
            called = Declared(name or "", call, _site(controller.exchange))
            return self._ask_helpers(controller, called) or (
                NONE if is_harmless(called.name) else controller.doubt()
            )

        with vm.under(conditions or ()), controller.exchange.showing(test):
            if conditions is None:
                return NONE
            return (unless_thrown(run) or NONE) if conditions else run()

    def _act(self, controller: Controller) -> Value:
        vm = self.vm
        vm.budget.step()
        if method := own_method(vm, controller, controller.action):
            vm.call(method)
        # The action has ended early if it has no steps left, and then may have answered further on.
        vm.budget.step()
        render_implicitly(controller, is_defined=method is not None)
        return NONE

    def _ask_helpers(self, controller: Controller, called: Declared) -> Value | None:
        models = (one for one in self.session.models if isinstance(one, ControllerMethods))
        return next(filter(None, (one.helper(controller, called) for one in models)), None)

    def _variable(self, controller: Controller, given: Arguments) -> Value:
        name = text_of(given.at(0))
        if name and given.get(1):
            self.vm.write(controller, name, given.at(1))
        controller.is_open |= name is None and given.get(1) is not None
        return self.vm.member(controller, name) if name and name.startswith("@") else unknown()


def _site(exchange: Exchange) -> ir.Site:
    return exchange.here or exchange.linked.route.piece.place.call


def _settle_media_type(controller: Controller) -> None:
    """Rails reads a form and JSON alike. An action that never answers in JSON is there for a form."""
    notes = controller.exchange.notes
    own = [one for one in notes.outcomes if one.step and one.step.is_handler]
    is_for_browsers = any(one.status[0] == "3" or one.media_type for one in own)
    if not controller.is_api and is_for_browsers and not any(one.media_type == JSON for one in own):
        for claim in notes.claims:
            claim.media_type = claim.media_type or (FORM if claim.location == "body" else None)
