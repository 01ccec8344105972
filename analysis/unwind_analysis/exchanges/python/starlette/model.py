"""Starlette: the request goes through the middleware to a function, or to a method of an endpoint class."""

from unwind_analysis.detail.chains import receiver_of
from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.model import Model
from unwind_analysis.detail.session import Session
from unwind_analysis.detail.symbols import Reply
from unwind_analysis.evaluate.values import Arguments, Closure, Library, Unknown, Value
from unwind_analysis.exchanges.python.starlette import chain, replies
from unwind_analysis.exchanges.python.starlette.errors import ErrorHandlers
from unwind_analysis.exchanges.python.starlette.parts import Request, Scope


class Starlette(Model):
    name = "starlette"
    title = "Starlette"
    covers = "The request, response classes, `HTTPException`, exception handlers, HTTP and ASGI middleware"
    omits = "Headers that a middleware reads from the raw ASGI scope"
    packages = replies.PACKAGES
    frameworks = ("starlette",)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.vm.packages |= {"starlette", "fastapi"}

    def serve(self, exchange: Exchange) -> None:
        request = Request(exchange)
        exchange.on_error = ErrorHandlers(request)
        middleware = exchange.linked.middleware
        if all(chain.run_middleware(request, one, exchange.value_of(one)) for one in middleware):
            self.serve_endpoint(request)

    def serve_endpoint(self, request: Request) -> None:
        exchange = request.exchange
        handler, given = chain.handler_of(exchange), Arguments([request])
        owner = exchange.option("class")
        if isinstance(handler, Closure) and owner:
            given.positional.insert(0, self.session.typed(owner))
        for _ in chain.run_handler(exchange, handler, given) if chain.run_decorators(exchange) else ():
            exchange.respond(Reply(None))

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        vm, name = self.vm, callee.path.rpartition(".")[2] if isinstance(callee, Library) else ""
        if kind := replies.response_kind(vm, callee):
            return replies.Response(
                vm.exchange, kind, arguments, vm.call_stack[-1].at if vm.call_stack else None
            )
        scope = arguments.get(0, "scope")
        if isinstance(scope, Scope) and name in ("Request", "HTTPConnection", "Headers"):
            return vm.member(scope.request, "headers") if name == "Headers" else scope.request
        if name == "run_in_threadpool" and arguments.positional:
            return vm.call_with(arguments.at(0), Arguments(arguments.positional[1:], arguments.named))
        return None

    def member(self, value: Library | Unknown) -> Value | None:
        owner, name = receiver_of(value)
        return owner and replies.exception_member(self.vm, owner, name)
