"""Exchange a pasted token for a session, and end it."""

import re
import secrets
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.responses import RedirectResponse

from unwind_server.hub.accounts.access import authenticate
from unwind_server.hub.accounts.sessions import SESSION_SECONDS, close_session, open_session
from unwind_server.hub.api.asking import TheHub
from unwind_server.hub.errors import HubError
from unwind_server.hub.web.cookies import LOGIN, SESSION, own_form, proof_of, read_cookie, write_cookie
from unwind_server.hub.web.drawing import draw
from unwind_server.hub.web.visits import TheForm, go_to

# Browsers read `//`, and `/\`, as the start of another host, also with a tab between.
_OWN_PAGE = re.compile(r"/(?:projects|tokens|admin)(?:[/?][!-\[\]-~]*)?")

router = APIRouter()


async def _login_form(request: Request) -> dict[str, str]:
    return await own_form(request, LOGIN)


@router.get("/login")
def login_page(request: Request, then: Annotated[str, Query(alias="next")] = "") -> Response:
    return _page(request, then)


@router.post("/login")
def log_in(hub: TheHub, request: Request, form: Annotated[dict[str, str], Depends(_login_form)]) -> Response:
    then = form.get("next", "")
    try:
        caller = authenticate(hub, form.get("token", ""))
    except HubError as error:
        return _page(request, then, 403, str(error))
    close_session(hub, read_cookie(request, SESSION))
    response = RedirectResponse(_own_page(then), 303)
    write_cookie(request, response, SESSION, open_session(hub, caller), SESSION_SECONDS)
    return response


@router.post("/logout")
def log_out(hub: TheHub, request: Request, _: TheForm) -> Response:
    close_session(hub, read_cookie(request, SESSION))
    response = go_to("login")
    write_cookie(request, response, SESSION, "", 0)
    return response


def _page(request: Request, then: str, status: int = 200, refusal: str | None = None) -> Response:
    # It is kept, so that a form in another tab stays good.
    known = read_cookie(request, LOGIN)
    secret = known or secrets.token_urlsafe(32)
    response = draw(
        "login", status, visit=None, proof=proof_of(secret), then=_own_page(then), refusal=refusal
    )
    if not known:
        write_cookie(request, response, LOGIN, secret, None)
    return response


def _own_page(address: str) -> str:
    return address if _OWN_PAGE.fullmatch(address) else "/"
