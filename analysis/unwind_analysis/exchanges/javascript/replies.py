"""What Node's frameworks have in common when they send a value."""

import re

from unwind_analysis.detail.chains import arguments_of, entries_of
from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.symbols import Reply, Shaped
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import Library, Obj, Store, Unknown, Value, is_none, text_of
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.contract import HTML, JSON, TEXT

BYTES = "application/octet-stream"

_MAKES_BYTES = re.compile(r"^Buffer\b|\.createReadStream\(\)|^stream\b")
_SIGN_IN = re.compile(r"log[-_]?in|sign[-_]?in|auth", re.IGNORECASE)
_MEDIA_TYPES = {
    "json": JSON,
    "html": HTML,
    "text": TEXT,
    "txt": TEXT,
    "bin": BYTES,
    "js": "text/javascript",
    "jpg": "image/jpeg",
    "svg": "image/svg+xml",
    **{name: f"text/{name}" for name in ("csv", "css")},
    **{name: f"image/{name}" for name in ("png", "jpeg", "gif", "webp")},
    **{name: f"application/{name}" for name in ("xml", "pdf", "zip")},
}


def reply_of(status: Value | int, body: Value | None, media_type: str | None, for_text: str = TEXT) -> Reply:
    """Return the response for a body that is sent as its kind suggests, unless a media type was set."""
    if body is None or is_none(body):
        return Reply(status, media_type=media_type if media_type != JSON else None)
    if isinstance(body, Library) and body.path == "JSON.stringify()" and (given := arguments_of(body)):
        return Reply(status, given.at(0))
    if isinstance(body, Library) and _MAKES_BYTES.search(body.path):
        return Reply(status, media_type=media_type or BYTES)
    if _is_text(body):
        is_json = media_type == JSON
        return Reply(status, schema={} if is_json else schemas.STRING, media_type=media_type or for_text)
    return Reply(status, body, media_type=media_type)


def redirection(exchange: Exchange, status: Value | int, target: Value) -> Reply:
    """A middleware that sends a client to a login page is a guard, whether or not it is understood."""
    step = exchange.current
    text = target.text if isinstance(target, Unknown) else text_of(target)
    if isinstance(target, Store):
        text = text_of(exchange.vm.read(target, "pathname"))
    if not step.is_handler and _SIGN_IN.search(text or ""):
        step.is_opaque |= not (step.schemes or step.reads_identity)
        return Reply(401 if exchange.is_anonymous else status)
    return Reply(status)


def media_type_of(value: Value) -> str | None:
    """Read a media type, or the file extension that stands for one."""
    text = (text_of(value) or "").partition(";")[0].strip().lower()
    return text if "/" in text else _MEDIA_TYPES.get(text.rpartition(".")[2])


def media_type_among(vm: Machine, headers: Value, value: Value | None = None) -> str | None:
    """Read the media type in an object of headers, or in one header's name and value."""
    if value and (text_of(headers) or "").lower() == "content-type":
        return media_type_of(value)
    entries = entries_of(vm, headers) if isinstance(headers, Obj) else ()
    return next((media_type_of(one.value) for one in entries if one.name.lower() == "content-type"), None)


def _is_text(value: Value) -> bool:
    if type(value) is Shaped:
        return value.schema.get("type") == "string"
    return (value.text if isinstance(value, Unknown) else text_of(value)) is not None
