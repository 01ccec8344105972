"""Doorkeeper: OAuth's bearer tokens."""

from unwind_analysis.detail.symbols import Reply, unknown
from unwind_analysis.evaluate.values import Value
from unwind_analysis.exchanges.ruby.macros import Declared
from unwind_analysis.exchanges.ruby.rails.controller import Controller, ControllerMethods
from unwind_analysis.shapes.contract import BEARER


class Doorkeeper(ControllerMethods):
    name = "doorkeeper"
    title = "Doorkeeper"
    covers = "`doorkeeper_authorize!` with its scopes, and `doorkeeper_token`"
    omits = "The default scopes. Of the scopes that one call lists, any will do"

    def helper(self, controller: Controller, called: Declared) -> Value | None:
        exchange = controller.exchange
        if called.name in ("doorkeeper_token", "valid_doorkeeper_token?"):
            return exchange.credential(BEARER)
        if called.name != "doorkeeper_authorize!":
            return None
        exchange.demand(self.name, "required", [BEARER], scopes=called.words)
        controller.turn_away()
        if called.words:
            exchange.respond(Reply(403))
        return unknown()
