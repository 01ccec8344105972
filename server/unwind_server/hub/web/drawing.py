"""Turn a template into a response. Every value is escaped, unless it is `Markup`."""

from typing import Any
from urllib.parse import quote, urlencode

from fastapi import Response
from jinja2 import Environment, PackageLoader, StrictUndefined

from unwind_server.hub.web import assets, wording

_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; "
        "frame-ancestors 'none'"
    ),
    # With `no-referrer`, a form's Origin would be null.
    "referrer-policy": "same-origin",
}


def link(*parts: object, **query: object) -> str:
    """Return an address on this server. What is empty is left out of its query."""
    path = "/".join(quote(str(one), errors="replace") for one in parts)
    asked = urlencode({key: value for key, value in query.items() if value}, errors="replace")
    return f"/{path}?{asked}" if asked else f"/{path}"


def draw(template: str, status: int = 200, /, **values: Any) -> Response:
    text = _TEMPLATES.get_template(f"{template}.html").render({"project": None, "refusal": None, **values})
    # JSON can spell half a surrogate pair, which UTF-8 cannot.
    return Response(text.encode(errors="replace"), status, _HEADERS, "text/html")


_TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.globals |= {"link": link, "version": assets.VERSION, "stages": wording.STAGES}
_TEMPLATES.filters |= wording.FILTERS
