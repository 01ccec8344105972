"""What a route declares of its responses, and what FastAPI makes of the values that a handler returns."""

from unwind_analysis import ir
from unwind_analysis.detail.chains import flag_of, option_of
from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.statuses import statuses_of
from unwind_analysis.detail.symbols import Encoded, Reply
from unwind_analysis.evaluate import members
from unwind_analysis.evaluate.values import NONE, Closure, Const, Library, Seq, Value, is_none, text_of
from unwind_analysis.exchanges.python.fastapi.inputs import EXTRACTOR
from unwind_analysis.exchanges.python.starlette import replies
from unwind_analysis.exchanges.python.starlette.errors import ErrorHandlers, own_routers
from unwind_analysis.exchanges.python.starlette.parts import Draft
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.contract import JSON, UNKNOWN_STATUS
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.schemas import Property, Schema
from unwind_analysis.typings.python.forms import UNION, take_apart
from unwind_analysis.validators.python.pydantic.describing import model_schema
from unwind_analysis.validators.python.pydantic.fields import is_model
from unwind_analysis.validators.python.pydantic.model import narrowed

_INVALID = Library("fastapi.exceptions.RequestValidationError()")


class Responses:
    """`model` is the type that the route's result is validated against."""

    def __init__(self, exchange: Exchange, function: Closure | None) -> None:
        vm = exchange.vm
        self._exchange = exchange
        self._at = exchange.linked.route.piece.place.call
        self._status = _given(exchange.option("status_code"))
        chosen = [*self._inherited("default_response_class"), exchange.option("response_class")]
        cls = next((one for one in reversed(chosen) if one and replies.response_kind(vm, one)), None)
        self._media_type = replies.media_type_of(vm, cls) if cls else JSON
        self.draft = Draft(
            exchange, self._status or Const(replies.default_status(replies.response_kind(vm, cls or NONE)))
        )
        self._usual = self.draft.slots["status_code"]
        self.model = exchange.option("response_model") or _returned_type(exchange, function)
        self._schema = {} if exchange.is_probe or self._media_type != JSON else self._model_schema()

    def send(self, result: Value) -> None:
        """Send what the handler returns, where that is no response of its own."""
        exchange, vm = self._exchange, self._exchange.vm
        status = vm.read(self.draft, "status_code")
        if result is self.draft or self._media_type != JSON:
            exchange.respond(Reply(status, media_type=None if result is self.draft else self._media_type))
        elif self._is_telling(self._schema):
            exchange.respond(Reply(status, at=self._at))
            exchange.promise(self._as_declared(status))
        elif isinstance(result, Encoded):
            exchange.respond(Reply(status, schema=schemas.STRING))
        else:
            schema = {} if exchange.is_probe else exchange.session.shape(result, exchange.here)
            is_vague = self._schema and not self._is_telling(schema)
            exchange.respond(self._as_declared(status) if is_vague else Reply(status, schema=schema))

    def promise(self, handlers: ErrorHandlers, *, may_fail: bool) -> None:
        exchange = self._exchange
        own = [one for one in exchange.notes.outcomes if one.step and one.step.is_handler and one.is_success]
        if self._is_telling(self._schema):
            exchange.promise(self._as_declared(self._usual))
        elif self._status or not own or any(one.status == UNKNOWN_STATUS for one in own):
            exchange.promise(Reply(self._usual, at=self._at))
        for listed in (*self._inherited("responses"), exchange.option("responses") or NONE):
            for pair in members.entries(exchange.vm, listed):
                if isinstance(pair, Seq) and UNKNOWN_STATUS not in statuses_of(pair.items[0]):
                    self._document(self._documented(*pair.items))
        for reply in handlers.replies_to(_INVALID, Reply(422, schema=self._invalid())) if may_fail else ():
            reply.at = reply.at or self._at
            # It is one more way to answer, and does not describe what the code itself sends with that status.
            exchange.respond(reply)

    def _document(self, reply: Reply) -> None:
        """What FastAPI is seen to send with a status outranks what `responses=` says of it."""
        outcomes = self._exchange.notes.outcomes
        sent = [one for one in outcomes if one.status in statuses_of(reply.status) and one.step]
        self._exchange.promise(reply)
        outcomes += (
            one._replace(step=None) for one in sent if reply.schema and one.evidence.kind == "framework"
        )

    def _inherited(self, name: str) -> list[Value]:
        carry = self._exchange.session.carry
        return [carry(one) for router in own_routers(self._exchange) for one in router.options.get(name, ())]

    def _is_telling(self, schema: Schema) -> bool:
        """`dict` says less than a handler's own literal does."""
        plain = schemas.without_null(schema)
        inner = schemas.items_of(plain)
        if inner is not None:
            return self._is_telling(inner)
        is_bare = plain.get("type") == "object" and plain.get("additionalProperties", True) is True
        return not schemas.is_unknown(plain) and not (is_bare and "properties" not in plain)

    def _as_declared(self, status: Value | None) -> Reply:
        at = (schemas.evidence_of(self._schema) or Evidence("validator", EXTRACTOR, self._at)).at
        return Reply(status, schema=self._schema, evidence=Evidence("validator", EXTRACTOR, at), at=self._at)

    def _model_schema(self) -> Schema:
        exchange, session = self._exchange, self._exchange.session
        if self.model is None or is_none(self.model):
            return {}
        form = take_apart(exchange.vm, self.model)
        if flag_of(exchange.option("response_model_by_alias")) is False and is_model(exchange.vm, form.base):
            schema = model_schema(session, form.bare, "output", by_alias=False)
        elif form.name == UNION:
            kept = (one for one in form.arguments if not replies.response_kind(exchange.vm, one))
            options = [session.describe(one, "output") or {} for one in kept]
            schema = schemas.union_of([*options, *([schemas.NULL] if form.is_optional else [])])
        else:
            schema = session.describe(self.model, "output") or {}
        return narrowed(
            schema, *(exchange.option(f"response_model_{word}") for word in ("include", "exclude"))
        )

    def _documented(self, status: Value, entry: Value) -> Reply:
        """Nothing enforces what `responses=` says, so it is no surer than a type."""
        exchange, vm = self._exchange, self._exchange.vm
        model = option_of(vm, entry, "model")
        schema = model and exchange.session.describe(model, "output")
        if schema:
            return Reply(status, schema=schema, evidence=Evidence("type", EXTRACTOR, self._at), at=self._at)
        content = vm.items(option_of(vm, entry, "content") or Seq([]))
        return Reply(status, media_type=text_of(next(iter(content), None)), at=self._at)

    def _invalid(self) -> Schema:
        at = own_routers(self._exchange)[0].at
        return self._exchange.session.define("HTTPValidationError", at, lambda: _validation_error(at))


def _given(value: Value | None) -> Value | None:
    return None if is_none(value) else value


def _returned_type(exchange: Exchange, function: Closure | None) -> Value | None:
    vm = exchange.vm
    body = vm.enter(function.node.at.path, function.node.body) if function else None
    if function is None or body is None or body.full_type is None or body.is_generator:
        return None
    written = body.full_type
    return exchange.session.once(("returns", function), lambda: vm.eval(written, function.scope))


def _validation_error(at: ir.Site) -> Schema:
    evidence = Evidence("framework", EXTRACTOR, at)
    place = schemas.array_of({"anyOf": [schemas.STRING, schemas.INTEGER]})
    fields = {"loc": place, "msg": schemas.STRING, "type": schemas.STRING}
    problem = schemas.object_of((Property(name, one, True) for name, one in fields.items()), evidence)
    return schemas.object_of([Property("detail", schemas.array_of(problem), True)], evidence)
