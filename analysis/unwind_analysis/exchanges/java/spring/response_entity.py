"""`ResponseEntity`: its constructors, its factories and its builder."""

from unwind_analysis.detail.exchange import Exchange, Part
from unwind_analysis.detail.symbols import Reply
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import Arguments, Builtin, Const, Library, Value
from unwind_analysis.frameworks.spring.annotations import simple_name

_CLASS = "ResponseEntity"
_WITHOUT_BODY = {
    "created": 201,
    "accepted": 202,
    "noContent": 204,
    "badRequest": 400,
    "notFound": 404,
    "unprocessableEntity": 422,
    "internalServerError": 500,
}
_HEADERS = ("HttpHeaders", "MultiValueMap", "LinkedMultiValueMap")


class ResponseEntity(Part):
    """It stands for its builder too."""

    has_inputs = False

    def __init__(self, exchange: Exchange, status: Value, body: Value | None = None) -> None:
        super().__init__(exchange)
        self.reply = Reply(status, body, at=exchange.here)

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        return None if name.startswith("get") else Builtin(lambda _, given: self._set(name, given))

    def _set(self, name: str, given: Arguments) -> Value:
        if name == "body":
            self.reply.body = given.at(0)
        return self


def made_by(exchange: Exchange, callee: Value, given: Arguments) -> list[ResponseEntity]:
    """Return the entities that a call may make, the usual one first."""
    if not isinstance(callee, Library) or _CLASS not in callee.path or "(" in callee.path:
        return []
    name = callee.path.rpartition(".")[2]
    if name == _CLASS and given.positional:
        *rest, status = given.positional
        has_body = bool(rest) and simple_name(exchange.session.types.of(rest[0]) or rest[0]) not in _HEADERS
        return [ResponseEntity(exchange, status, rest[0] if has_body else None)]
    if name == "status":
        return [ResponseEntity(exchange, given.at(0))]
    if name == "ok":
        return [ResponseEntity(exchange, Const(200), given.get(0))]
    if name in ("of", "ofNullable"):
        return [ResponseEntity(exchange, Const(200), given.get(0)), ResponseEntity(exchange, Const(404))]
    return [ResponseEntity(exchange, Const(_WITHOUT_BODY[name]))] if name in _WITHOUT_BODY else []
