"""Read the status of a response from a value."""

import re
from http import HTTPStatus

from unwind_analysis.detail.symbols import unknown
from unwind_analysis.evaluate.values import Const, Library, Value
from unwind_analysis.routing.recorder import alternatives
from unwind_analysis.shapes.contract import UNKNOWN_STATUS

_STATUS_BY_NAME = {name.replace("_", ""): int(status) for name, status in HTTPStatus.__members__.items()} | {
    "MOVEDTEMPORARILY": 302,
    "PAYLOADTOOLARGE": 413,
    "CONTENTTOOLARGE": 413,
    "URITOOLONG": 414,
    "RANGENOTSATISFIABLE": 416,
    "UNPROCESSABLECONTENT": 422,
}
_NUMBERED_STATUS = re.compile(r"HTTP_?([1-5]\d\d)(_|$)")


def statuses_of(value: Value | None) -> list[str]:
    """Read a status code, or a library's constant for one."""
    found = []
    for _, option in alternatives(value) if value else [((), unknown())]:
        status = str(option.value) if isinstance(option, Const) else ""
        if isinstance(option, Library):
            names = option.path.removesuffix("()").removesuffix(".value").upper().rpartition(".")[2]
            numbered = _NUMBERED_STATUS.search(names)
            bare = re.sub(r"^(STATUS|SC_|HTTP_)|_", "", names)
            status = numbered[1] if numbered else str(_STATUS_BY_NAME.get(bare))
        found.append(status if re.fullmatch(r"[1-5]\d\d", status) else UNKNOWN_STATUS)
    return list(dict.fromkeys(found))
