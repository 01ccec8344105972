"""The libraries that name HTTP's status codes."""

import re
from http import HTTPStatus

from unwind_analysis.evaluate.values import Const

_CONSTANT = re.compile(
    r"(?:http-status(?:\.status)?|http-status-codes(?:\.StatusCodes)?|stoker/http-status-codes"
    r"|axios\.HttpStatusCode|http2\.constants|status-code-enum\.StatusCode)\.(?:HTTP_STATUS_)?([A-Z]\w+)"
)
# The names differ between versions of the standard, and so between versions of Python.
_CODES = {name.replace("_", ""): int(code) for name, code in HTTPStatus.__members__.items()} | {
    "MOVEDTEMPORARILY": 302,
    "PAYLOADTOOLARGE": 413,
    "REQUESTTOOLONG": 413,
    "CONTENTTOOLARGE": 413,
    "URITOOLONG": 414,
    "RANGENOTSATISFIABLE": 416,
    "UNPROCESSABLECONTENT": 422,
}


def status_named(name: str) -> int | None:
    """Read a status's name in any case: `NOT_FOUND`, `NotFound` or `notFound`."""
    return _CODES.get(name.replace("_", "").upper())


def status_at(path: str) -> Const | None:
    constant = _CONSTANT.fullmatch(path)
    code = constant and status_named(constant[1])
    return Const(code) if code else None
