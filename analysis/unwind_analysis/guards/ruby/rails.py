"""The guards that come with Rails, and the attributes in which a request keeps its user."""

import re

from unwind_analysis.detail.chains import number_of, receiver_of
from unwind_analysis.detail.symbols import Missing, Reply, unknown
from unwind_analysis.evaluate.branches import truth
from unwind_analysis.evaluate.values import NONE, Arguments, Const, Library, Unknown, Value
from unwind_analysis.exchanges.ruby.macros import Declared, bases_of
from unwind_analysis.exchanges.ruby.rails.controller import Controller, ControllerMethods
from unwind_analysis.languages.ruby.calling import call_block
from unwind_analysis.languages.ruby.objects import Instance, Namespace
from unwind_analysis.shapes.contract import BASIC, BEARER, Scheme

_SCHEMES = {"basic": BASIC, "token": BEARER, "digest": Scheme("digest")}
_SETS_THE_USER = re.compile(rb"Current\.(user|session) *(\|\|)?=[^=]")
_CURRENT = "ActiveSupport::CurrentAttributes"


class RailsGuards(ControllerMethods):
    name = "rails-guards"
    title = "Rails' guards"
    covers = (
        "HTTP basic, digest and token authentication, `rate_limit`, and the project's own callbacks on "
        "sessions, cookies, headers and `Current`"
    )
    omits = "Rack::Attack, and constraints on routes, which give `unknown` if they look at the user"

    def helper(self, controller: Controller, called: Declared) -> Value | None:
        exchange, options = controller.exchange, called.call.options
        manner, _, kind = called.name.rpartition("_http_")
        if called.name == "rate_limit":
            exchange.limit(self.name, number_of(options.get("to")), number_of(options.get("within")))
            return NONE
        if called.name in ("http_basic_authenticate_with", "http_basic_authenticate_or_request_with"):
            return self._demand(controller, BASIC, None)
        if manner == "authenticate_or_request_with" and kind in _SCHEMES:
            return self._demand(controller, _SCHEMES[kind], called.call.block)
        if manner == "authenticate_with" and kind in _SCHEMES:
            given = exchange.credential(_SCHEMES[kind])
            return (
                given
                if isinstance(given, Missing)
                else call_block(self.vm, called.call.block, given, unknown())
            )
        if manner == "request" and kind.endswith("_authentication"):
            return controller.answer(Reply(401))
        return None

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        """`Current.user` is an attribute of an instance, which each request starts afresh."""
        vm, (receiver, name) = self.vm, receiver_of(callee)
        cls = receiver.cls if type(receiver) is Instance else receiver
        if not vm.exchange or not isinstance(cls, Namespace) or _CURRENT not in bases_of(vm, cls):
            return None
        if not isinstance(receiver, Instance):
            instance = self.session.once(("current", cls), lambda: _lasting_instance(cls))
            return vm.call_with(vm.member(instance, name), arguments)
        if name.endswith("="):
            vm.write(receiver, f"<{name[:-1]}>", arguments.at(0))
            return arguments.at(0)
        found = vm.read(receiver, f"<{name}>")
        if name in ("user", "session") and found is None and self._is_set_by_controllers():
            return NONE
        if name in ("user", "session"):
            return vm.exchange.identity(found) if found is None or not vm.exchange.is_anonymous else found
        return found or unknown()

    def _is_set_by_controllers(self) -> bool:
        """Otherwise it may be middleware that finds the user."""
        paths = self.session.memory.matching(_SETS_THE_USER)
        return any("controllers/" in one for one in paths) and not any("middleware" in one for one in paths)

    def _demand(self, controller: Controller, scheme: Scheme, check: Value | None) -> Value:
        controller.exchange.demand(self.name, "required", [scheme])
        controller.turn_away()
        found = call_block(self.vm, check, unknown(), unknown()) if check else Const(True)
        return found if truth(self.vm, found).guess is not False else unknown()


def _lasting_instance(cls: Namespace) -> Instance:
    """It is as old as its class, so that no request takes it for an object of its own."""
    instance = Instance(cls)
    instance.serial = cls.top.serial
    return instance
