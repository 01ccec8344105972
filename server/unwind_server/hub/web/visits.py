"""What pages depend on: who is visiting, and the form that they sent."""

from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

from fastapi import Depends, Query, Request, Response
from fastapi.responses import RedirectResponse
from pydantic import ValidationError

from unwind_model.hub import Ask
from unwind_server.hub.accounts.access import Caller
from unwind_server.hub.accounts.sessions import resume_session
from unwind_server.hub.api.asking import TheHub
from unwind_server.hub.api.failures import invalid
from unwind_server.hub.storage.folder import Hub
from unwind_server.hub.web.cookies import SESSION, is_https, own_form, proof_of, read_cookie
from unwind_server.hub.web.drawing import draw, link

_A = TypeVar("_A", bound=Ask)


@dataclass(frozen=True)
class Visit:
    """`origin` is the server's address as the visitor knows it, for the commands that pages suggest."""

    hub: Hub
    caller: Caller
    proof: str
    origin: str

    def page(self, template: str, status: int = 200, /, **values: Any) -> Response:
        return draw(template, status, visit=self, **values)


def _visit(hub: TheHub, request: Request) -> Visit:
    secret = read_cookie(request, SESSION)
    origin = f"{'https' if is_https(request) else 'http'}://{request.headers.get('host', '')}"
    # The page of a failure has the menu too.
    request.state.visit = visit = Visit(hub, resume_session(hub, secret), proof_of(secret), origin)
    return visit


TheVisit = Annotated[Visit, Depends(_visit)]


async def _form(request: Request, _: TheVisit) -> dict[str, str]:
    return await own_form(request, SESSION)


TheForm = Annotated[dict[str, str], Depends(_form)]
PageNumber = Annotated[int, Query(ge=1, le=1_000_000)]


def asked(model: type[_A], **values: object) -> _A:
    """An empty field is one that was left out."""
    try:
        return model.model_validate({key: value for key, value in values.items() if value not in ("", None)})
    except ValidationError as error:
        raise invalid(error.errors(include_input=False)) from None


def go_to(*parts: object) -> Response:
    return RedirectResponse(link(*parts), 303)
