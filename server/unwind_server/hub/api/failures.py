"""Give every failure the one shape that clients read."""

import logging
import sqlite3
from collections.abc import Mapping, Sequence
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from unwind_model.hub import Error, Failure
from unwind_server.hub.errors import HubError

_CODES = {404: "not-found", 405: "wrong-method", 413: "too-large"}
_MOST_FAULTS = 5

_log = logging.getLogger("unwind.hub")


def failure(status: int, error: Error, headers: Mapping[str, str] | None = None) -> Response:
    body = Failure(error=error).model_dump_json(exclude_none=True)
    challenge = {"www-authenticate": "Bearer"} if status == 401 else {}
    return Response(body, status, {**(headers or {}), **challenge}, "application/json")


def invalid(faults: Sequence[Mapping[str, Any]]) -> HubError:
    """Name the place and the cause, and never the value, which may be a secret."""
    told = (
        f"{'.'.join(map(str, one['loc']))[:100] or 'the body'}: {one['msg'].removeprefix('Value error, ')}"
        for one in faults[:_MOST_FAULTS]
    )
    return HubError("invalid", "; ".join(told))


def handle_failures(app: FastAPI) -> None:
    kinds = (
        HubError,
        RequestValidationError,
        HTTPException,
        ClientDisconnect,
        OSError,
        sqlite3.OperationalError,
    )
    for kind in (*kinds, Exception):
        app.add_exception_handler(kind, _answer)


async def _answer(request: Request, error: Exception) -> Response:
    match error:
        case RequestValidationError():
            return await _answer(request, invalid(error.errors()))
        case HubError():
            if error.status >= 500:
                _log.error("%s", error)
            return failure(error.status, error.error)
        case HTTPException():
            told = Error(code=_CODES.get(error.status_code, "invalid"), message=error.detail)
            return failure(error.status_code, told, error.headers)
        case ClientDisconnect():
            return failure(400, Error(code="invalid", message="the body was cut short"))
        case OSError() | sqlite3.OperationalError():
            cause = getattr(error, "strerror", None) or error
            return await _answer(request, HubError("storage", f"the data folder cannot be used: {cause}"))
        case _:
            return failure(500, Error(code="internal", message="the server failed: its log has the cause"))
