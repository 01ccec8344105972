"""The two cookies, and the check that a form came from one of this server's own pages."""

import hmac
from urllib.parse import parse_qsl

from fastapi import Request, Response

from unwind_server.hub.errors import HubError

SESSION = "unwind_session"
# Before there is a session, the login form's proof rests on this.
LOGIN = "unwind_login"


def read_cookie(request: Request, name: str) -> str:
    return request.cookies.get(_full_name(request, name), "")


def write_cookie(request: Request, response: Response, name: str, value: str, seconds: int | None) -> None:
    """It is `Lax`, so that a link in a chat opens without another login. No GET changes anything."""
    response.set_cookie(
        _full_name(request, name), value, seconds, secure=is_https(request), httponly=True, samesite="lax"
    )


def is_https(request: Request) -> bool:
    """Anyone may send the header, but can only make their own cookie stricter by it."""
    forwarded = request.headers.get("x-forwarded-proto", "").partition(",")[0].strip().lower()
    return "https" in (request.scope["scheme"], forwarded)


def proof_of(secret: str) -> str:
    """Return what a form must repeat. It does not give the cookie away."""
    return hmac.new(secret.encode(errors="replace"), b"form", "sha256").hexdigest()


async def own_form(request: Request, cookie: str) -> dict[str, str]:
    form = dict(parse_qsl((await request.body()).decode(errors="replace")))
    secret, proof = read_cookie(request, cookie), form.pop("csrf", "")
    is_proved = secret and hmac.compare_digest(proof.encode(errors="replace"), proof_of(secret).encode())
    if not is_proved or _is_from_elsewhere(request):
        raise HubError("forbidden", "this form is out of date, or from another site: open its page again")
    return {key: value.strip() for key, value in form.items()}


def _is_from_elsewhere(request: Request) -> bool:
    """Another port or a sibling domain can plant a cookie, and so would know its proof."""
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("origin")
    return origin is not None and origin.partition("://")[2] != request.headers.get("host")


def _full_name(request: Request, name: str) -> str:
    return f"__Host-{name}" if is_https(request) else name
