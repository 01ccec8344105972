"""Clearance and Sorcery, which both call their guard `require_login`."""

import re
from typing import ClassVar

from unwind_analysis.detail.symbols import Reply, unknown
from unwind_analysis.evaluate.branches import circumstance, run_arm, unless_thrown
from unwind_analysis.evaluate.operators import negate
from unwind_analysis.evaluate.values import Value
from unwind_analysis.exchanges.ruby.macros import Declared, constant, own_method
from unwind_analysis.exchanges.ruby.rails.controller import Controller, ControllerMethods
from unwind_analysis.exchanges.ruby.rails.request import session_scheme
from unwind_analysis.orms.ruby.active_record.model import ActiveRecord
from unwind_analysis.shapes.contract import Scheme

_SORCERY = re.compile(rb"(?m)^\s*authenticates_with_sorcery!")


class _SignIn(ControllerMethods):
    # The method by which a project decides what a stranger gets.
    refusal: ClassVar[str]

    def scheme(self, controller: Controller) -> Scheme | None:
        """Return how the library knows the user, or None if the controller does not use it."""
        return None

    def helper(self, controller: Controller, called: Declared) -> Value | None:
        is_own = called.name in ("require_login", "current_user", "signed_in?", "signed_out?", "logged_in?")
        scheme = self.scheme(controller) if is_own else None
        if scheme is None:
            return None
        vm, exchange = self.vm, controller.exchange
        if called.name == "require_login":
            exchange.demand(self.name, "required", [scheme], refusal=None)
            own = own_method(vm, controller, self.refusal)
            if own:
                run_arm(vm, circumstance("for a stranger"), lambda: unless_thrown(lambda: vm.call(own)))
            else:
                exchange.respond(Reply(302))
            controller.turn_away()
            return unknown()
        exchange.offer(scheme)
        cls = constant(vm, "User", controller.cls.top) if called.name == "current_user" else None
        user = exchange.identity(self.session.model(ActiveRecord).row(cls) if cls else None)
        return negate(vm, user) if called.name == "signed_out?" else user


class Clearance(_SignIn):
    name = "clearance"
    title = "Clearance"
    covers = "`require_login`, `current_user`, `signed_in?` and `signed_out?`"
    omits = "Its own controllers, and a cookie or a model of another name"
    refusal = "deny_access"

    def scheme(self, controller: Controller) -> Scheme | None:
        is_used = any(one.startswith("Clearance::") for one in controller.bases)
        return Scheme("apiKey", "cookie", "remember_token") if is_used else None


class Sorcery(_SignIn):
    name = "sorcery"
    title = "Sorcery"
    covers = "`require_login`, `current_user` and `logged_in?`"
    omits = "Its submodules, and a model that is not called `User`"
    refusal = "not_authenticated"

    def scheme(self, controller: Controller) -> Scheme | None:
        return session_scheme(self.session) if self.session.memory.matching(_SORCERY) else None
