"""Starlette's `AuthenticationMiddleware`, whose backend identifies the user, and `requires`."""

from unwind_analysis.detail.chains import arguments_of, chain_of, receiver_of, texts_of
from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.model import Model
from unwind_analysis.detail.symbols import Reply
from unwind_analysis.evaluate.values import TRUE, Arguments, Library, Obj, Seq, Unknown, Value, is_none
from unwind_analysis.exchanges.python.starlette.parts import Request


class StarletteAuthentication(Model):
    name = "starlette-authentication"
    title = "Starlette's authentication"
    covers = "`requires` with its scopes, status and redirect; the credentials that a backend reads"
    omits = "What `on_error` answers"
    packages = ("starlette.authentication.", "starlette.middleware.authentication.")

    def middleware(self, exchange: Exchange, value: Library) -> bool:
        if given := chain_of(value).call("requires"):
            if _is_empty(given.at(0, "scopes")):
                return True
            exchange.demand(self.name, "required", scopes=texts_of(given.get(0, "scopes")), refusal=None)
            is_redirected = not is_none(given.at(2, "redirect"))
            exchange.respond(Reply(303 if is_redirected else given.get(1, "status_code") or 403))
            return True
        backend = (arguments_of(value) or Arguments()).named.get("backend")
        if not isinstance(backend, Obj):
            return False
        step = exchange.current
        if exchange.call(self.vm.member(backend, "authenticate"), Request(exchange)) is None:
            # It has refused a request without credentials.
            exchange.demand(self.name, "required", refusal=None)
        return not step.is_opaque

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        exchange, scopes = self.vm.exchange, arguments.at(1, "scopes")
        if exchange is None or receiver_of(callee)[1] != "has_required_scope":
            return None
        exchange.current.hinted_scopes += texts_of(scopes)
        return TRUE if _is_empty(scopes) else exchange.identity()


def _is_empty(scopes: Value) -> bool:
    return isinstance(scopes, Seq) and not scopes.items
