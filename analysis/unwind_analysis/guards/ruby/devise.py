"""Devise: the helpers of each scope, and the blocks of routes that it guards."""

import re

from unwind_analysis.detail.chains import receiver_of
from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.symbols import unknown
from unwind_analysis.evaluate.values import Arguments, Const, Library, Unknown, Value
from unwind_analysis.exchanges.ruby.macros import Declared, constant
from unwind_analysis.exchanges.ruby.rails.controller import Controller, ControllerMethods
from unwind_analysis.exchanges.ruby.rails.request import WARDEN, session_scheme
from unwind_analysis.orms.ruby.active_record.model import ActiveRecord
from unwind_analysis.orms.ruby.active_record.naming import inflections_of
from unwind_analysis.shapes.contract import BEARER, Scheme

_HELPER = re.compile(r"authenticate_(\w+)!|current_(\w+)|(\w+)_signed_in\?")
_MAPPING = re.compile(
    rb"""(?m)^\s*(?:mount_devise_token_auth_for|devise_for)[ (]+["':]([\w:]+)["']?"""
    rb"""(?:(?:[^\n]*,\s*\n){0,3}[^\n]*class_name(?::| =>) *["':]([\w:]+))?"""
)
_BY_JWT = re.compile(rb"(?m)^[^#\n]*:jwt_authenticatable\b")
_BY_TOKEN = re.compile(rb"(?m)^\s*mount_devise_token_auth_for\b")


class Devise(ControllerMethods):
    name = "devise"
    title = "Devise"
    covers = (
        "`authenticate_user!`, `current_user` and `user_signed_in?` of each scope, `authenticate` in routes, "
        "Warden, devise-jwt and devise_token_auth"
    )
    omits = "Its own controllers, custom strategies, and the redirect with which it refuses a browser"
    packages = ("Devise.", WARDEN)

    def middleware(self, exchange: Exchange, value: Library) -> bool:
        """A route in `authenticated` is not there for a stranger, who may then get another."""
        if value.path != "Devise.unauthenticated":
            refusal = 401 if value.path == "Devise.authenticate" else None
            exchange.demand(self.name, "required", self._schemes(), refusal=refusal)
        return True

    def helper(self, controller: Controller, called: Declared) -> Value | None:
        name = called.name
        if name == "devise_controller?":
            return Const(
                any(one.startswith("Devise") and one.endswith("Controller") for one in controller.bases)
            )
        if name == "warden":
            return Library(WARDEN, inputs=(controller,))
        found = _HELPER.fullmatch(name)
        scope = next(filter(None, found.groups())) if found else ""
        scopes: dict[str, str] = self.session.memo("devise's scopes", self._scopes, {})
        if name == "signed_in?" and scopes:
            return self._identify(controller, None)
        # In a namespace, the scope has the namespace's name before its own.
        model = next((one for own, one in scopes.items() if f"_{scope}".endswith(f"_{own}")), None)
        if model is None:
            return None
        cls = constant(self.vm, model, controller.cls.top)
        user = self.session.model(ActiveRecord).row(cls) if cls and not name.endswith("?") else None
        return self._demand(controller, user) if name.endswith("!") else self._identify(controller, user)

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        warden, name = receiver_of(callee)
        controller = warden.inputs[0] if isinstance(warden, Library) and warden.path == WARDEN else None
        if not isinstance(controller, Controller):
            return None
        if name == "authenticate!":
            # What it is given names the strategy with which a user signs in.
            return controller.doubt() if arguments.positional else self._demand(controller, None)
        return (
            self._identify(controller, None) if name in ("user", "authenticate", "authenticated?") else None
        )

    def _demand(self, controller: Controller, user: Value | None) -> Value:
        controller.exchange.demand(self.name, "required", self._schemes())
        controller.turn_away()
        return user or unknown()

    def _identify(self, controller: Controller, user: Value | None) -> Value:
        for scheme in self._schemes():
            controller.exchange.offer(scheme)
        return controller.exchange.identity(user)

    def _schemes(self) -> list[Scheme]:
        if self.session.memory.matching(_BY_TOKEN):
            return [Scheme("apiKey", "header", "access-token")]
        return [BEARER] if self.session.memory.matching(_BY_JWT) else [session_scheme(self.session)]

    def _scopes(self) -> dict[str, str]:
        """Return the name of each scope's model."""
        memory, rules = self.session.memory, inflections_of(self.session)
        mappings = (
            one for path in memory.matching(_MAPPING) for one in _MAPPING.findall(memory.text(path) or b"")
        )
        scopes = {}
        for name, model in mappings:
            scope = rules.singularize(rules.underscore(name.decode())).replace("/", "_")
            scopes[scope] = model.decode() or rules.camelize(scope)
        return scopes
