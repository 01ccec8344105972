"""Make responses of what a view returns."""

import re
from collections.abc import Callable, Iterator

from unwind_analysis.detail.chains import entries_of, number_of
from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.statuses import statuses_of
from unwind_analysis.detail.symbols import Encoded, Reply, Shaped, unknown
from unwind_analysis.evaluate.branches import contradicts
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    Arguments,
    Choice,
    Conditions,
    Const,
    Library,
    Many,
    Maybe,
    Obj,
    Seq,
    Symbol,
    Unknown,
    Value,
    is_none,
    native_of,
    text_of,
)
from unwind_analysis.exchanges.python.flask import errors
from unwind_analysis.routing.recorder import alternatives
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.contract import HTML, JSON, UNKNOWN_STATUS
from unwind_analysis.typings.python.declarations import made_with

OK = Const(200)

_HEADER = re.compile(r"[A-Z]\w*(-\w+)+|Location|ETag|Link|Allow|Vary|[a-z]+(-[a-z]+)+")


class Response(Reply):
    """Its status and its media type are in slots, so that a branch that sets one does not reach the other."""

    def __init__(
        self, exchange: Exchange, status: Value, body: Value | None, media_type: Value | None
    ) -> None:
        super().__init__(status, body, at=exchange.here)
        self.slots["status_code"] = status
        if media_type and not is_none(media_type):
            self.slots["mimetype"] = media_type

    def assign(self, vm: Machine, name: str, value: Value) -> None:
        key = {"status": "status_code", "content_type": "mimetype"}.get(name, name)
        vm.write(self, key, _status(value) if key == "status_code" else value)


def respond(exchange: Exchange, returned: Value, default: Value = OK) -> None:
    """`default` is the status of what is not seen to have one."""
    for conditions, reply in replies_of(exchange, returned, default):
        with exchange.vm.under(conditions):
            exchange.respond(reply)


def respond_for_view(exchange: Exchange, returned: Value, own: Value) -> None:
    """Leave out what is only a guess beside what is known. `own` is what the decorators were given."""
    vm, usual = exchange.vm, Const(200)
    replies = list(replies_of(exchange, returned, usual))
    known = {status for _, one in replies if one.status is not usual for status in statuses_of(one.status)}
    stated = (split(vm, one)[1] or _status_within(vm, one) for _, one in alternatives(own))
    is_computed = any(UNKNOWN_STATUS in statuses_of(one) for one in stated if one)
    for conditions, reply in replies:
        if reply.status is usual and any(one[0] == "2" for one in known):
            continue
        for more, status in alternatives(reply.status or unknown()):
            if is_computed or known == {UNKNOWN_STATUS} or statuses_of(status) != [UNKNOWN_STATUS]:
                reply.status = status
                with vm.under(conditions + more):
                    exchange.respond(reply)


def replies_of(
    exchange: Exchange, returned: Value, default: Value = OK
) -> Iterator[tuple[Conditions, Reply]]:
    vm = exchange.vm
    for conditions, option in alternatives(returned):
        bodies, status = split(vm, option)
        for more, body in alternatives(bodies):
            if status and split(vm, body)[1]:
                # A wrapper tells tuples from bodies by their type, which the evaluator could not follow.
                continue
            with vm.under(conditions + more):
                reply = _reply(exchange, body, status, default)
            if reply and not contradicts(conditions, more):
                yield conditions + more, reply


def split(vm: Machine, returned: Value) -> tuple[Value, Value | None]:
    """Return the body and the status. The evaluator has no tuples, so one is told by its second item."""
    if not isinstance(returned, Seq) or len(returned.items) not in (2, 3):
        return returned, None
    body, second = returned.items[:2]
    if isinstance(body, Many) or isinstance(second, Many | Maybe):
        return returned, None
    if isinstance(second, Obj):
        names = [one.name for one in entries_of(vm, second)]
        is_headers = second.is_map and all(map(_HEADER.fullmatch, names)) and len(returned.items) == 2
        return (body, None) if is_headers else (returned, None)
    status = _status(second)
    is_plain = isinstance(status, Const | Seq) and not 100 <= (number_of(status) or 0) < 600
    return (returned, None) if is_plain else (body, status)


def is_refusal(vm: Machine, returned: Value) -> bool:
    body, status = split(vm, returned)
    status = status or _status_within(vm, body)
    return status is not None and all(one[0] in "45" for one in statuses_of(status))


def is_vague(value: Value) -> bool:
    return isinstance(value, Library) or (type(value) is Unknown and value.text is None)


def reshaped(vm: Machine, returned: Value, shape: Callable[[Value], Value], status: Value | None) -> Value:
    """Put another body in the place of each that is not yet a response. `status` is their default."""
    options = []
    for conditions, option in alternatives(returned):
        body, own = split(vm, option)
        if any(isinstance(one, Reply) for _, one in alternatives(body)):
            options.append((conditions, option))
        else:
            options.append((conditions, Seq([shape(body), own or status or OK])))
    return options[0][1] if len(options) == 1 else Choice(tuple(options))


def make_response(exchange: Exchange, given: Arguments) -> Value:
    returned = Seq(given.positional) if len(given.positional) > 1 else given.get(0) or Const("")
    options: list[tuple[Conditions, Value]] = []
    for conditions, reply in replies_of(exchange, returned):
        made = Response(exchange, reply.status or unknown(), reply.body, Const(reply.media_type))
        made.schema = reply.schema
        options.append((conditions, made))
    return Choice(tuple(options)) if len(options) > 1 else options[0][1] if options else unknown()


def construct(exchange: Exchange, given: Arguments) -> Response:
    """Read the arguments of `Response`."""
    body, status = given.at(0, "response"), given.at(1, "status")
    media_type = given.get(3, "mimetype") or given.get(4, "content_type")
    is_empty = is_none(body) or text_of(body) == ""
    # Text that is sent as it is has no shape.
    content = body if isinstance(body, Encoded) else None
    media_type = media_type or (None if is_empty or "headers" in given.named else Const(HTML))
    return Response(exchange, OK if is_none(status) else _status(status), content, media_type)


def _reply(exchange: Exchange, body: Value, status: Value | None, default: Value) -> Reply | None:
    vm, made = exchange.vm, native_of(body)
    if isinstance(made, Library) and made.path.endswith(".Response()"):
        body = construct(exchange, made_with(body))
    if isinstance(body, Response):
        media_type = text_of(vm.read(body, "mimetype"))
        return Reply(
            status or vm.read(body, "status_code"),
            body.body,
            schema=body.schema,
            media_type=media_type and media_type.partition(";")[0],
            at=body.at,
        )
    if isinstance(body, Reply):
        return body
    if errors.is_http_error(vm, body):
        return Reply(status or errors.code_of(vm, body))
    is_json = exchange.framework in ("flask-restful", "flask-restx")
    if is_none(body):
        # Flask itself fails on None.
        return Reply(status or OK) if is_json or status else None
    if isinstance(body, Library) or (isinstance(body, Unknown) and not _is_known(body)):
        return Reply(status or default)
    if text_of(body) == "":
        return Reply(status or OK)
    if _is_text(body) and not is_json:
        return Reply(status or OK, body if isinstance(body, Encoded) else None, media_type=HTML)
    return Reply(status or OK, body, media_type=JSON)


def _status_within(vm: Machine, body: Value) -> Value | None:
    return vm.read(body, "status_code") if isinstance(body, Response) else errors.code_of(vm, body)


def _is_known(value: Unknown) -> bool:
    return value.text is not None or isinstance(value, Symbol)


def _is_text(value: Value) -> bool:
    if isinstance(value, Shaped):
        return schemas.types_of(value.schema) == frozenset({"string"})
    return text_of(value) is not None or (isinstance(value, Unknown) and value.text is not None)


def _status(value: Value) -> Value:
    """A status may be given as its line: `"201 CREATED"`."""
    code = re.match(r"[1-5]\d\d\b", text_of(value) or "")
    return Const(int(code[0])) if code else value
