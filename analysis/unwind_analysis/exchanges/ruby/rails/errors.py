"""What becomes of an error: the controller's `rescue_from`, or else the status that Rails gives it."""

from unwind_analysis import ir
from unwind_analysis.detail.symbols import Reply
from unwind_analysis.detail.throws import is_instance
from unwind_analysis.evaluate.values import Library, Value, text_of
from unwind_analysis.exchanges.ruby.macros import constant, macros_of, run_as
from unwind_analysis.exchanges.ruby.rails.controller import RESCUES, Controller

_STATUSES = {
    "ActionController::BadRequest": 400,
    "ActionController::ParameterMissing": 400,
    "ActionController::RoutingError": 404,
    "AbstractController::ActionNotFound": 404,
    "ActiveRecord::RecordNotFound": 404,
    "ActionController::MethodNotAllowed": 405,
    "ActionController::UnknownFormat": 406,
    "ActiveRecord::StaleObjectError": 409,
    "ActionController::InvalidAuthenticityToken": 422,
    "ActiveRecord::RecordInvalid": 422,
    "ActiveRecord::RecordNotSaved": 422,
    "ActionController::NotImplemented": 501,
}


class Rescuer:
    def __init__(self, controller: Controller) -> None:
        self._controller = controller
        self._is_rescuing = False

    def __call__(self, error: Value, at: ir.Site | None) -> None:
        controller, exchange = self._controller, self._controller.exchange
        vm = exchange.vm
        # Without an input, all that matters of a callback is whether it lets the request go on.
        is_wanted = exchange.is_in_handler or not exchange.absent
        if is_wanted and not self._is_rescuing and (handler := self._handler_of(error)):
            self._is_rescuing = True
            try:
                exchange.run(lambda: run_as(vm, controller, handler, error))
            finally:
                self._is_rescuing = False
        elif status := next(
            (s for name, s in _STATUSES.items() if is_instance(vm, error, Library(name))), None
        ):
            exchange.respond(Reply(status, at=at))
        controller.halt()

    def _handler_of(self, error: Value) -> Value | None:
        """The handler that is declared last is tried first."""
        vm, cls = self._controller.exchange.vm, self._controller.cls
        self._controller.asked.add(RESCUES)
        for macro in reversed(macros_of(vm, cls, "rescue_from")):
            for kind in macro.call.positional:
                named = (constant(vm, name, cls) or Library(name)) if (name := text_of(kind)) else kind
                if is_instance(vm, error, named):
                    return macro.call.options.get("with") or macro.call.block
        return None
