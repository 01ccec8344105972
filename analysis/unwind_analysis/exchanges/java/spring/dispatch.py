"""Take a request through Spring: the filters, the interceptors, the handler and its advice."""

from functools import partial

from unwind_analysis.detail.chains import arguments_of, receiver_of
from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.model import Model
from unwind_analysis.detail.session import Session
from unwind_analysis.detail.symbols import Reply, unknown
from unwind_analysis.evaluate.values import Arguments, Class, Const, Library, Obj, Unknown, Value, native_of
from unwind_analysis.exchanges.java.spring import advice, filters
from unwind_analysis.exchanges.java.spring.arguments import INVALID_ARGUMENT, NAME, bind_all
from unwind_analysis.exchanges.java.spring.handlers import Handler, Responder
from unwind_analysis.frameworks.spring.annotations import simple_name
from unwind_analysis.guards.java import spring_security
from unwind_analysis.typings.java.marks import Marks, lineage, methods_of

_CARRY_A_STATUS = ("ResponseStatusException", "ErrorResponseException")
_STATUS_OF = {"AccessDeniedException": 403, "BadCredentialsException": 401, INVALID_ARGUMENT: 400}


class Spring(Model):
    name = NAME
    title = "Spring MVC and WebFlux"
    covers = (
        "Annotated parameters, command objects, `Pageable`, the servlet request, `ResponseEntity`, "
        "`@ResponseStatus`, exception handlers and advice; Spring Security's matchers, method security, "
        "Shiro's annotations, interceptors and servlet filters"
    )
    omits = (
        "What argument resolvers and aspects do, `ResponseBodyAdvice`, security in XML, custom "
        "authorisation managers, Shiro's filter chains"
    )
    frameworks = (NAME,)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._responder = Responder(session)

    def serve(self, exchange: Exchange) -> None:
        handler = self._handler(exchange)
        if handler is None:
            return
        exchange.on_error = partial(advice.respond_to, exchange, self._responder, handler.cls)
        spring_security.apply_filters(exchange)
        if not filters.passes_filters(exchange):
            return
        for callee in exchange.linked.middleware:
            with exchange.step(callee) as step:
                if not spring_security.apply_annotation(exchange, callee):
                    filters.intercept(exchange, exchange.value_of(callee))
            if exchange.is_stopped_by(step):
                return
        spring_security.note_other_annotations(exchange, handler.marks(self.vm))
        with exchange.step(exchange.linked.route.handler, is_handler=True):
            self._responder.run(exchange, handler, bind_all(exchange, handler.cls, handler.declarations))

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        exchange, (receiver, name) = self.vm.exchange, receiver_of(callee)
        if exchange is None:
            return None
        for one in arguments.positional:
            # A library calls a method that it is given by reference, as in `map(ResponseEntity::ok)`.
            self._responder.make_entity(exchange, one, Arguments([unknown()]))
        if name == "orElseThrow" and arguments.positional:
            self.vm.note_thrown(self.vm.call(arguments.at(0)))
        if name in ("orElseThrow", "orElse") and isinstance(receiver, Unknown):
            return receiver
        return self._responder.make_entity(exchange, callee, arguments)

    def error(self, thrown: Value) -> Reply | None:
        cls = thrown.cls if isinstance(thrown, Obj) else None
        if cls and (mark := Marks(self.vm, *lineage(self.vm, cls)).get("ResponseStatus")):
            return Reply(next(iter(mark.items("value", "code")), Const(500)))
        library = native_of(thrown)
        name, given = simple_name(library) or "", arguments_of(library)
        if name in _CARRY_A_STATUS and given:
            return Reply(given.at(0))
        return Reply(_STATUS_OF[name]) if isinstance(library, Library) and name in _STATUS_OF else None

    def _handler(self, exchange: Exchange) -> Handler | None:
        cls, definition = exchange.option("controller"), exchange.linked.route.handler.definition
        if not isinstance(cls, Class):
            return None
        methods = methods_of(self.vm, cls)
        method = next((one for one in methods if one.definition == definition), None)
        return method and Handler(cls, [method, *filter(method.overrides, methods)])
