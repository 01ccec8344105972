"""Starlette's responses and its `HTTPException`, with the project's subclasses of them."""

from unwind_analysis import ir
from unwind_analysis.detail.chains import arguments_of, site_of
from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.session import Session
from unwind_analysis.detail.symbols import Encoded, Reply, Shaped
from unwind_analysis.evaluate import classes, members
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Class,
    Const,
    Library,
    Obj,
    Value,
    base_of,
    is_none,
    native_of,
    text_of,
)
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.contract import HTML, JSON, TEXT
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.schemas import Property

PACKAGES = ("starlette.", "fastapi.", "sse_starlette.")

_MEDIA_TYPES: dict[str, str | None] = {
    **dict.fromkeys(("JSONResponse", "ORJSONResponse", "UJSONResponse"), JSON),
    **dict.fromkeys(("HTMLResponse", "TemplateResponse", "_TemplateResponse"), HTML),
    **dict.fromkeys(("Response", "RedirectResponse", "StreamingResponse", "FileResponse"), None),
    "PlainTextResponse": TEXT,
    "EventSourceResponse": "text/event-stream",
}


class Response(Reply):
    """It remembers the step that made it, since a decorator's wrapper may answer in the handler's place."""

    def __init__(self, exchange: Exchange | None, kind: str, given: Arguments, at: ir.Site | None) -> None:
        status = given.get(None if "Template" in kind else 1, "status_code")
        status = status or (None if given.is_open else Const(default_status(kind)))
        media_type = text_of(given.named.get("media_type")) or _MEDIA_TYPES[kind]
        media_type = media_type and media_type.partition(";")[0]
        content = given.at(0, "content")
        is_json = _MEDIA_TYPES[kind] == JSON or (media_type == JSON and isinstance(content, Encoded))
        body = content if is_json and not is_none(content) else None
        super().__init__(status, body, media_type=media_type, at=at)
        self.step = exchange.current if exchange else None
        self._exchange = exchange
        if status:
            self.slots["status_code"] = status

    def as_sent(self, vm: Machine) -> Reply:
        return Reply(vm.read(self, "status_code"), self.body, media_type=self.media_type, at=self.at)

    def call(self, vm: Machine, arguments: Arguments) -> Value:
        """A response is an ASGI application, which a middleware calls to send it."""
        if self._exchange:
            self._exchange.respond(self.as_sent(vm))
        return NONE


def response_kind(vm: Machine, cls: Value) -> str | None:
    """Return the name of the library's response class that a class is, or inherits from."""
    cls = base_of(cls)
    for base in classes.ancestry(vm, cls) if isinstance(cls, Class) else [cls]:
        if isinstance(base, Library) and base.path.startswith(PACKAGES):
            name = base.path.rpartition(".")[2]
            return name if name in _MEDIA_TYPES else None
    return None


def media_type_of(vm: Machine, cls: Value) -> str | None:
    own = members.find_member(vm, cls, "media_type") if isinstance(cls, Class) else None
    return text_of(own) or _MEDIA_TYPES.get(response_kind(vm, cls) or "")


def default_status(kind: str | None) -> int:
    return 307 if kind == "RedirectResponse" else 200


def response_of(exchange: Exchange, value: Value) -> Response | None:
    if not isinstance(value, Obj) or value.cls is None:
        return value if isinstance(value, Response) else None
    vm, kind = exchange.vm, response_kind(exchange.vm, value.cls)
    if kind is None:
        return None
    given = arguments_of(native_of(value)) or Arguments(is_open=True)
    response = Response(None, kind, given, site_of(native_of(value)))
    response.media_type = media_type_of(vm, value.cls) or response.media_type
    if classes.find(vm, classes.ancestry(vm, value.cls), "render", value):
        response.body = None
    return response


def exception_member(vm: Machine, thrown: Value, name: str) -> Value | None:
    """Return the `status_code` or the `detail` of an `HTTPException`, and None for any other value."""
    made = native_of(thrown)
    if not isinstance(made, Library) or not made.path.startswith(PACKAGES):
        return None
    if not made.path.endswith(".HTTPException()") or name not in ("status_code", "detail"):
        return None
    given = arguments_of(made) or Arguments()
    found = given.get(name == "detail", name)
    found = (vm.read(thrown, name) if isinstance(thrown, Obj) else None) or found
    if name == "detail" and (found is None or is_none(found)) and not given.is_open:
        return Shaped(schemas.STRING)
    return found or given.at(None, name)


def error_reply(session: Session, thrown: Value, *, is_json: bool) -> Reply | None:
    vm = session.vm
    status, detail = (exception_member(vm, thrown, name) for name in ("status_code", "detail"))
    if status is None or detail is None:
        return None
    if not is_json:
        return Reply(status, media_type=TEXT)
    at = site_of(native_of(thrown)) or (vm.exchange.here if vm.exchange else None)
    schema = {} if vm.exchange and vm.exchange.is_probe else session.shape(detail, at)
    evidence = Evidence("framework", "fastapi", at)
    return Reply(status, schema=schemas.object_of([Property("detail", schema, True)], evidence))
