"""Run a handler of requests or of exceptions, and respond with what it gives."""

from typing import NamedTuple

from unwind_analysis.detail.chains import arguments_of, texts_of
from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.session import Session
from unwind_analysis.detail.statuses import statuses_of
from unwind_analysis.detail.symbols import Reply, unknown
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.reflection import Member
from unwind_analysis.evaluate.values import Arguments, Class, Const, Library, Unknown, Value
from unwind_analysis.exchanges.java.spring import response_entity
from unwind_analysis.exchanges.java.spring.arguments import NAME
from unwind_analysis.exchanges.java.spring.response_entity import ResponseEntity
from unwind_analysis.frameworks.spring.annotations import simple_name
from unwind_analysis.routing.recorder import alternatives
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.contract import HTML, JSON, TEXT
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.typings.java import generics
from unwind_analysis.typings.java.classes import JavaTypes
from unwind_analysis.typings.java.marks import Marks, bound, lineage, type_name

_SEND_A_BODY = ("ResponseBody", "RestController", "RestControllerAdvice", "RepositoryRestController")
_ENTITIES = ("ResponseEntity", "HttpEntity")
_VIEWS = ("ModelAndView", "RedirectView")


class Handler(NamedTuple):
    """`declarations` are the method, and then those that it overrides."""

    cls: Class
    declarations: list[Member]

    @property
    def method(self) -> Member:
        return self.declarations[0]

    def marks(self, vm: Machine) -> Marks:
        return Marks(vm, *self.declarations, *lineage(vm, self.cls))


class Responder:
    def __init__(self, session: Session) -> None:
        self._session = session
        # Each entity that is made is taken to be sent, since it may pass through an `Optional` or a `Mono`.
        self._made: list[ResponseEntity] = []

    def make_entity(self, exchange: Exchange, callee: Value, given: Arguments) -> Value | None:
        if not (made := response_entity.made_by(exchange, callee, given)):
            return None
        exchange.uses += 1
        self._made += made
        return made[0]

    def run(self, exchange: Exchange, handler: Handler, given: list[Value]) -> None:
        method = bound(handler.method, self._session.types.instance(handler.cls))
        outer, self._made, before = self._made, [], len(exchange.notes.outcomes)
        try:
            result = exchange.call(method, *given)
        finally:
            made, self._made = [one.reply for one in self._made], outer
        signature = _Signature(exchange, handler)
        has_succeeded = any(one.status[0] in "23" for one in exchange.notes.outcomes[before:])
        for reply in made + signature.other_replies(result, made, has_succeeded=has_succeeded):
            signature.send(reply)


class _Signature:
    """What a handler's annotations and its type say of its responses."""

    def __init__(self, exchange: Exchange, handler: Handler) -> None:
        vm = exchange.vm
        self._exchange = exchange
        self._at = handler.method.definition
        self._marks = handler.marks(vm)
        self._type = generics.type_of(vm, handler.method, generics.scopes_of(vm, handler.cls))
        self._is_void = type_name(exchange.session.types.plain(self._type)).lower() == "void"
        self._is_for_errors = not exchange.is_in_handler or self._marks.has("ExceptionHandler")

    def other_replies(self, result: Value | None, made: list[Reply], *, has_succeeded: bool) -> list[Reply]:
        """Return the responses that are no entities which the project has made."""
        only_refuses = all(status[0] in "45" for one in made for status in statuses_of(one.status))
        if made and (self._is_for_errors or not only_refuses or not _may_be_foreign(result)):
            return []
        if result is None:
            # One that never seems to return more often relies on a library than is switched off.
            is_declared = not (self._is_for_errors or self._exchange.is_probe or has_succeeded)
            return self._returning(unknown()) if is_declared else []
        return [] if self._is_void and has_succeeded else self._returning(result)

    def send(self, reply: Reply) -> None:
        if self._is_void:
            reply.body = None
        if reply.body is not None and not self._exchange.is_probe:
            self._describe(reply)
        self._exchange.respond(reply)

    def _returning(self, result: Value) -> list[Reply]:
        status = next(iter(self._marks.get("ResponseStatus").items("value", "code")), Const(200))
        if type_name(self._type) == "ProblemDetail":
            return [Reply(_status_of_problem(one), one, at=self._at) for _, one in alternatives(result)]
        if self._is_void or self._sends_body():
            return [Reply(status, result, at=self._at)]
        always_redirects = type_name(self._type) == "RedirectView"
        redirects = {always_redirects or _is_redirect(view) for _, view in alternatives(result)}
        return [
            Reply(302, at=self._at) if one else Reply(status, media_type=HTML, at=self._at)
            for one in sorted(redirects)
        ]

    def _sends_body(self) -> bool:
        if any(type_name(one) in _ENTITIES for one in (self._type, *generics.arguments_of(self._type))):
            return True
        marks = self._marks
        is_marked = marks.has(*_SEND_A_BODY) or Marks(self._exchange.vm, *marks.own_types()).has(
            *_SEND_A_BODY
        )
        return is_marked and type_name(self._type) not in _VIEWS

    def _describe(self, reply: Reply) -> None:
        """The declared type describes a success. Any other response has the shape of its own body."""
        session, marks = self._exchange.session, self._marks
        if self._is_for_errors or all(one[0] == "2" for one in statuses_of(reply.status)):
            schema = session.model(JavaTypes).document(self._type, "output")
            if session.is_more_telling(schema, {}):
                reply.schema, reply.evidence = schema, Evidence("type", NAME, reply.at)
        mapping = marks.get(*(name for name in marks.names if name.endswith("Mapping")))
        is_text = schemas.types_of(reply.schema or {}) == frozenset({"string"}) and not mapping.items(
            "produces"
        )
        produced = next((one for one in mapping.texts("produces") if "json" not in one), None)
        reply.media_type = produced or (TEXT if is_text else JSON)


def _may_be_foreign(result: Value | None) -> bool:
    """Say whether a handler may return an entity that a library has made."""
    return result is not None and any(isinstance(one, Library) for _, one in alternatives(result))


def _status_of_problem(problem: Value) -> Value:
    """A `ProblemDetail` is sent with the status that it was made for."""
    given = arguments_of(problem)
    is_made = isinstance(problem, Library) and ".forStatus" in problem.path
    return given.at(0) if given and is_made else unknown()


def _is_redirect(view: Value) -> bool:
    given = arguments_of(view)
    named = given.at(0) if given and simple_name(view) == "ModelAndView" else view
    texts = [named.text] if isinstance(named, Unknown) and named.text else texts_of(named)
    return simple_name(named) == "RedirectView" or any(text.startswith("redirect:") for text in texts)
