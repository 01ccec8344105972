"""Response classes, shortcuts and the exceptions that have a status."""

from unwind_analysis import ir
from unwind_analysis.detail.chains import flag_of, number_of
from unwind_analysis.detail.machine import DetailMachine
from unwind_analysis.detail.symbols import Encoded, Reply
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    Arguments,
    Builtin,
    Const,
    Library,
    Native,
    Obj,
    Value,
    is_none,
    text_of,
)
from unwind_analysis.orms.python.django.declarations import attribute, last_name, library_paths
from unwind_analysis.shapes.contract import HTML, JSON

NOT_FOUND = Library("django.http.Http404()")
DENIED = Library("django.core.exceptions.PermissionDenied()")
_REDIRECTS = {"HttpResponseRedirect": 302, "HttpResponsePermanentRedirect": 301, "redirect_to_login": 302}
_STATUSES = {
    **dict.fromkeys(("HttpResponse", "StreamingHttpResponse", "FileResponse", "JsonResponse"), 200),
    "HttpResponseNotModified": 304,
    "HttpResponseBadRequest": 400,
    "HttpResponseForbidden": 403,
    "HttpResponseNotFound": 404,
    "HttpResponseNotAllowed": 405,
    "HttpResponseGone": 410,
    "HttpResponseServerError": 500,
}
# Each with the position of its `status`.
_TEMPLATES = {"render": 4, "render_to_response": 3, "TemplateResponse": 4, "SimpleTemplateResponse": 3}
_DJANGO_ERRORS = {
    **dict.fromkeys(("BadRequest", "SuspiciousOperation"), 400),
    "PermissionDenied": 403,
    "Http404": 404,
}
_REST_ERRORS = {
    **dict.fromkeys(("ValidationError", "ParseError"), 400),
    **dict.fromkeys(("AuthenticationFailed", "NotAuthenticated", "InvalidToken"), 401),
    "PermissionDenied": 403,
    "NotFound": 404,
    "MethodNotAllowed": 405,
    "NotAcceptable": 406,
    "UnsupportedMediaType": 415,
    "Throttled": 429,
    "APIException": 500,
}


class Response(Reply):
    """Its status and its data are in slots, since code may change them in one arm of a branch."""

    def __init__(
        self,
        status: Value | int,
        at: ir.Site | None,
        body: Value | None = None,
        media_type: str | None = None,
    ) -> None:
        super().__init__(status, media_type=media_type, at=at)
        self.slots["status_code"] = Const(status) if isinstance(status, int) else status
        if body and not is_none(body):
            self.slots["data"] = body

    def as_sent(self, vm: DetailMachine, instance: Value) -> Reply:
        status = attribute(vm, instance, "status_code") or vm.read(self, "status_code")
        return Reply(status, vm.read(self, "data"), media_type=self.media_type, at=self.at)


class JsonRenderer(Native):
    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        return Builtin(lambda _, given: Encoded(given.at(0, "data"))) if name == "render" else None


def page(vm: DetailMachine, status: Value | int = 200) -> Response:
    return Response(status, _here(vm), media_type=HTML)


def answer(vm: DetailMachine, status: int, body: Value | None = None) -> Response:
    return Response(status, _here(vm), body)


def response_of(vm: DetailMachine, path: str, given: Arguments) -> Response | None:
    """Return what a library's class or shortcut makes, if that is a response."""
    name, at = last_name(path), _here(vm)

    def status(position: int | None, usual: int) -> Value:
        chosen = given.get(position, "status") or Const(usual)
        return vm.each(chosen, lambda one: Const(usual) if is_none(one) else one)

    if path.startswith("rest_framework."):
        media_type = _media_type(given.get(5, "content_type"))
        return Response(status(1, 200), at, given.get(0, "data"), media_type) if name == "Response" else None
    if not path.startswith("django."):
        return None
    if name == "redirect":
        return Response(301 if flag_of(given.named.get("permanent")) else 302, at)
    if name in _REDIRECTS:
        return Response(status(None, _REDIRECTS[name]), at)
    if name in _TEMPLATES:
        media_type = _media_type(given.named.get("content_type")) or HTML
        return Response(status(_TEMPLATES[name], 200), at, media_type=media_type)
    if name == "JsonResponse":
        return Response(status(None, 200), at, given.get(0, "data"), JSON)
    if name not in _STATUSES:
        return None
    content, media_type = given.get(0, "content"), _media_type(given.get(1, "content_type"))
    body = content if isinstance(content, Encoded) else None
    is_page = content and name.startswith("HttpResponse") and not given.get(1, "content_type")
    return Response(status(2, _STATUSES[name]), at, body, HTML if is_page else media_type)


def status_of_error(vm: DetailMachine, thrown: Value) -> Value | None:
    cls = thrown.cls if isinstance(thrown, Obj) and thrown.cls else thrown
    for path in library_paths(vm, cls):
        known = (
            _REST_ERRORS
            if path.startswith("rest_framework")
            else _DJANGO_ERRORS
            if path.startswith("django.")
            else {}
        )
        if usual := known.get(last_name(path)):
            own = attribute(vm, thrown, "status_code") if known is _REST_ERRORS else None
            return own if own and (number_of(own) or not isinstance(own, Const)) else Const(usual)
    return None


def _media_type(value: Value | None) -> str | None:
    return (text_of(value) or "").partition(";")[0].strip() or None


def _here(vm: DetailMachine) -> ir.Site | None:
    return vm.exchange.here if vm.exchange else None
