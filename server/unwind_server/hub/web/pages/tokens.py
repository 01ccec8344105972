"""List, create and revoke tokens."""

import secrets
from datetime import UTC, datetime, timedelta
from typing import Any

from fastapi import APIRouter, Response

from unwind_model.hub import NewToken
from unwind_server.hub.accounts.access import visible_projects
from unwind_server.hub.accounts.tokens import issue_token, list_tokens, revoke_token
from unwind_server.hub.accounts.users import list_users
from unwind_server.hub.errors import HubError
from unwind_server.hub.web.visits import TheForm, TheVisit, Visit, asked, go_to

_LIFETIMES = {"7": "In 7 days", "30": "In 30 days", "90": "In 90 days", "365": "In a year"}

router = APIRouter(prefix="/tokens")


@router.get("")
def tokens_page(visit: TheVisit, user: str = "") -> Response:
    return _page(visit, form={"user": user})


@router.post("")
def create(visit: TheVisit, form: TheForm) -> Response:
    """It answers with a page and not a redirect, since the token is kept nowhere. A reload repeats `once`."""
    days, project = form.get("days"), form.get("project")
    try:
        if days and days not in _LIFETIMES:
            raise HubError("invalid", "choose one of the listed expiries")
        new = asked(
            NewToken,
            name=form.get("name"),
            user=form.get("user"),
            scopes=[form.get("scope", "read")],
            projects=[project] if project else None,
            expires_at=_after(days) if days else None,
        )
        issued = issue_token(visit.hub, visit.caller, new, form.get("once"))
    except HubError as error:
        return _page(visit, error.status, form=form, refusal=str(error))
    return _page(visit, 201, issued=issued)


@router.post("/{token_id}/revoke")
def revoke(visit: TheVisit, _: TheForm, token_id: str) -> Response:
    revoke_token(visit.hub, visit.caller, token_id)
    return go_to("tokens")


def _page(visit: Visit, status: int = 200, **values: Any) -> Response:
    hub, caller = visit.hub, visit.caller
    limit = caller.token.expires_at
    lifetimes = {days: words for days, words in _LIFETIMES.items() if not limit or _after(days) < limit}
    return visit.page(
        "tokens",
        status,
        tokens=sorted(
            list_tokens(hub, caller), key=lambda one: (one.state == "active", one.created_at), reverse=True
        ),
        users=[one.name for one in list_users(hub, caller)] if caller.may("admin") else [],
        projects=visible_projects(hub, caller),
        once=secrets.token_hex(16),
        lifetimes=lifetimes | {"": f"With yours, on {limit:%Y-%m-%d}" if limit else "Never"},
        **{"form": {}, "issued": None, **values},
    )


def _after(days: str) -> datetime:
    return datetime.now(UTC) + timedelta(days=int(days))
