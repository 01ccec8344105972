"""Take a request through Spring: the security filters, the interceptors, the handler and its advice."""

import re
from functools import partial

from unwind_analysis import ir
from unwind_analysis.detail.chains import arguments_of, receiver_of, texts_of
from unwind_analysis.detail.exchange import Exchange, statuses_of
from unwind_analysis.detail.model import Model
from unwind_analysis.detail.session import Session
from unwind_analysis.detail.symbols import Reply, unknown
from unwind_analysis.evaluate import classes, reflection
from unwind_analysis.evaluate.branches import truth
from unwind_analysis.evaluate.reflection import METHOD, Member, inner_scope
from unwind_analysis.evaluate.values import (
    Arguments,
    Bound,
    Class,
    Closure,
    Const,
    Library,
    Obj,
    Unknown,
    Value,
    native_of,
)
from unwind_analysis.exchanges.java.spring.arguments import NAME, bind
from unwind_analysis.exchanges.java.spring.servlet import Entity, Request, Response, servlet_value
from unwind_analysis.frameworks.spring.annotations import simple_name
from unwind_analysis.guards.java import spring_security
from unwind_analysis.routing.recorder import alternatives
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.contract import HTML, JSON, TEXT
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.typings.java import generics
from unwind_analysis.typings.java.marks import Marks, lineage, type_name

_BUILDERS = {"ok": 200, "of": 200, "ofNullable": 200, "created": 201, "accepted": 202, "noContent": 204} | {
    "badRequest": 400,
    "notFound": 404,
    "unprocessableEntity": 422,
    "internalServerError": 500,
}
_ADVICE = re.compile(rb"@(?:Rest)?ControllerAdvice")
_CATCH_ALL = ("Exception", "RuntimeException", "Throwable")
_STATUS_OF = {
    "AccessDeniedException": 403,
    "BadCredentialsException": 401,
    "MethodArgumentNotValidException": 400,
}
_HARMLESS = re.compile(r"(Locale|Theme)Change|OpenEntityManager|OpenSession|WebContent|ResourceUrl")


class Spring(Model):
    name = NAME
    title = "Spring MVC and WebFlux"
    covers = (
        "Annotated parameters, command objects, `Pageable`, the servlet request, `ResponseEntity`, "
        "`@ResponseStatus`, exception handlers and advice; Spring Security's matchers, method security, "
        "Shiro's annotations, interceptors"
    )
    omits = "Argument resolvers, `ResponseBodyAdvice`, security in XML, custom authorisation managers"
    frameworks = (NAME,)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        # Each entity that is made is taken to be sent, since it may pass through an `Optional` or a `Mono`.
        self._made: list[Entity] = []

    def serve(self, exchange: Exchange) -> None:
        cls, handler = exchange.option("controller"), exchange.linked.route.handler
        methods = self._methods(cls) if isinstance(cls, Class) else []
        method = next((one for one in methods if one.definition == handler.definition), None)
        if not isinstance(cls, Class) or method is None:
            return
        exchange.on_error = partial(self._advise, exchange, cls)
        spring_security.apply_filters(exchange)
        for callee in exchange.linked.middleware:
            with exchange.step(callee) as step:
                if not spring_security.apply_annotation(exchange, callee):
                    self._intercept(exchange, exchange.value_of(callee))
            if exchange.is_stopped_by(step):
                return
        declarations = [method, *(one for one in methods if method.overrides(one))]
        with exchange.step(handler, is_handler=True):
            self._handle(exchange, cls, declarations, self._arguments(exchange, cls, declarations))

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        exchange, (receiver, name) = self.vm.exchange, receiver_of(callee)
        if exchange is None:
            return None
        for one in arguments.positional:
            if isinstance(one, Library) and "(" not in one.path and "ResponseEntity." in one.path:
                self.call(one, Arguments([unknown()]))
        if name == "orElseThrow" and arguments.positional:
            self.vm.note_thrown(self.vm.call(arguments.at(0)))
        if isinstance(callee, Library) and "(" not in callee.path and "ResponseEntity" in callee.path:
            return self._entity(exchange, callee.path.rpartition(".")[2], arguments)
        return receiver if name in ("orElseThrow", "orElse") and isinstance(receiver, Unknown) else None

    def error(self, thrown: Value) -> Reply | None:
        cls = thrown.cls if isinstance(thrown, Obj) else None
        if cls and (mark := Marks(self.vm, *lineage(self.vm, cls)).get("ResponseStatus")):
            return Reply(next(iter(mark.items("value", "code")), Const(500)))
        library = native_of(thrown)
        name, given = simple_name(library) or "", arguments_of(library)
        if name in ("ResponseStatusException", "ErrorResponseException") and given:
            return Reply(given.at(0))
        return Reply(_STATUS_OF[name]) if isinstance(library, Library) and name in _STATUS_OF else None

    def _methods(self, cls: Class) -> list[Member]:
        members = (one for owner in lineage(self.vm, cls) for one in reflection.members_of(self.vm, owner))
        return [one for one in members if METHOD in one.modifiers]

    def _arguments(self, exchange: Exchange, cls: Class, declarations: list[Member]) -> list[Value]:
        vm, scopes = self.vm, generics.scopes_of(self.vm, cls)
        lists = [generics.parameters_of(vm, one) for one in declarations]
        given = []
        for position, parameter in enumerate(lists[0]):
            marks = Marks(vm, *(one for own in lists for one in own[position : position + 1]))
            given.append(bind(exchange, parameter, marks, generics.type_of(vm, parameter, scopes)))
            is_caught = any(
                one.type_name in ("BindingResult", "Errors") for one in lists[0][position + 1 :][:1]
            )
            if marks.has("Valid", "Validated") and not is_caught:
                exchange.on_error(Library("MethodArgumentNotValidException()"), parameter.node.at)
        return given

    def _intercept(self, exchange: Exchange, kind: Value) -> None:
        if not isinstance(kind, Class):
            exchange.current.is_opaque = not _HARMLESS.search(simple_name(kind) or "")
            exchange.passes()
            return
        before = classes.find(
            self.vm, classes.ancestry(self.vm, kind), "preHandle", self.session.types.instance(kind)
        )
        result = (
            exchange.call(before, Request(exchange), Response(exchange), unknown()) if before else Const(True)
        )
        for conditions, one in alternatives(result) if result else ():
            if truth(self.vm, one).guess is not False:
                with self.vm.under(conditions):
                    exchange.passes()

    def _handle(self, exchange: Exchange, cls: Class, declarations: list[Member], given: list[Value]) -> None:
        """Run a handler of requests or of exceptions, and respond with what it gives."""
        vm, method = self.vm, declarations[0]
        assert isinstance(method.node.value, ir.Function)
        function = Closure(
            method.node.value, inner_scope(method.owner), method.node.value.flavor, method.owner
        )
        outer, self._made, before = self._made, [], len(exchange.notes.outcomes)
        try:
            result = exchange.call(Bound(function, self.session.types.instance(cls)), *given)
        finally:
            made, self._made = self._made, outer
        marks, declared = (
            Marks(vm, *declarations, *lineage(vm, cls)),
            generics.type_of(vm, method, generics.scopes_of(vm, cls)),
        )
        status = next(iter(marks.get("ResponseStatus").items("value", "code")), Const(200))
        is_void, at = type_name(self.session.types.plain(declared)).lower() == "void", method.definition
        has_answered = any(one.is_success for one in exchange.notes.outcomes[before:])
        if made:
            replies = [one.reply for one in made]
        elif result is None or (is_void and has_answered):
            replies = []
        elif is_void:
            replies = [Reply(status, at=at)]
        elif self._sends_body(marks, declared):
            replies = [Reply(status, result, at=at)]
        else:
            is_redirect = [
                _is_redirect(one) or type_name(declared) == "RedirectView" for _, one in alternatives(result)
            ]
            replies = [
                Reply(302, at=at) if one else Reply(status, media_type=HTML, at=at)
                for one in set(is_redirect)
            ]
        for reply in replies:
            self._send(exchange, reply, declared, marks, is_void=is_void)

    def _sends_body(self, marks: Marks, declared: Value) -> bool:
        names = ("ResponseBody", "RestController", "RestControllerAdvice", "RepositoryRestController")
        is_entity = any(
            type_name(one) in ("ResponseEntity", "HttpEntity")
            for one in (declared, *generics.arguments_of(declared))
        )
        is_marked = marks.has(*names) or Marks(self.vm, *marks.own_types()).has(*names)
        return is_entity or (is_marked and type_name(declared) not in ("ModelAndView", "RedirectView"))

    def _send(
        self, exchange: Exchange, reply: Reply, declared: Value, marks: Marks, *, is_void: bool
    ) -> None:
        """The declared type describes a success. Any other response has the shape of its own body."""
        if reply.body is not None and not is_void and not exchange.is_probe:
            schema = self.session.describe(declared, "output") or {}
            is_own = marks.has("ExceptionHandler") or all(one[0] == "2" for one in statuses_of(reply.status))
            if is_own and self.session.is_more_telling(schema, {}):
                reply.schema = schema
                reply.evidence = Evidence("type", self.name, reply.at)
            mapping = marks.get(*(name for name in marks.names if name.endswith("Mapping")))
            is_text = schemas.types_of(reply.schema or {}) == frozenset({"string"}) and not mapping.items(
                "produces"
            )
            reply.media_type = next((one for one in mapping.texts("produces") if "json" not in one), None)
            reply.media_type = reply.media_type or (TEXT if is_text else JSON)
        reply.body = None if is_void else reply.body
        exchange.respond(reply)

    def _entity(self, exchange: Exchange, name: str, given: Arguments) -> Value | None:
        if name == "ResponseEntity" and given.positional:
            *rest, status = given.positional
            has_body = bool(rest) and simple_name(self.session.types.of(rest[0]) or rest[0]) != "HttpHeaders"
            entity = Entity(exchange, status, rest[0] if has_body else None)
        elif name == "status":
            entity = Entity(exchange, given.at(0))
        elif name in _BUILDERS:
            entity = Entity(
                exchange, Const(_BUILDERS[name]), given.get(0) if _BUILDERS[name] == 200 else None
            )
        else:
            return None
        exchange.uses += 1
        self._made += [entity, *([Entity(exchange, Const(404))] if name.startswith("of") else [])]
        return entity

    def _advise(self, exchange: Exchange, controller: Class, thrown: Value, at: ir.Site | None) -> None:
        """The handler of the nearest class answers. One for every exception is only for faults."""
        vm, cls = self.vm, thrown.cls if isinstance(thrown, Obj) else None
        line = [simple_name(one) for one in (classes.ancestry(vm, cls) if cls else [thrown])]
        advice = (
            one for path in self.session.memory.matching(_ADVICE) for one in reflection.classes_in(vm, path)
        )
        for owner in (controller, *advice) if not isinstance(thrown, Unknown) else ():
            handlers = [one for one in self._methods(owner) if Marks(vm, one).has("ExceptionHandler")]
            for name, method in ((name, one) for name in line if name not in _CATCH_ALL for one in handlers):
                parameters = generics.parameters_of(vm, method)
                if name in (
                    Marks(vm, method).get("ExceptionHandler").words("value", "exception")
                    or [p.type_name or "" for p in parameters]
                ):
                    given = [servlet_value(exchange, one.type_name or "") or thrown for one in parameters]
                    advising, exchange.on_error = exchange.on_error, exchange.respond_to_error
                    self._handle(exchange, owner, [method], given)
                    exchange.on_error = advising
                    return
        exchange.respond_to_error(thrown, at)


def _is_redirect(view: Value) -> bool:
    given = arguments_of(view)
    named = given.at(0) if given and simple_name(view) == "ModelAndView" else view
    texts = [named.text] if isinstance(named, Unknown) and named.text else texts_of(named)
    return any(text.startswith("redirect:") for text in texts)
