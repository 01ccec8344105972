"""What the calls of Go's routers look like."""

import re
from collections.abc import Collection

from unwind_analysis import ir
from unwind_analysis.frameworks.framework import SiteKind, leading_text, receiver_name

_ROUTER_NAME = re.compile(
    r"(^(r|e|g|m|rg|sub|http)|router|routes?|mux|group|engine|echo|gin|api|app|v\d+|server)\d*(\(…?\))?$",
    re.IGNORECASE,
)
_PATTERN = re.compile(r"([A-Z]+\s+)?/")


def is_constructor(call: ir.Call, package: str, names: Collection[str]) -> bool:
    """The package may be imported under a longer name, such as `gorillamux`."""
    return ir.called_name(call) in names and package in receiver_name(call).lower()


def is_on_router(call: ir.Call, path_position: int = 0) -> bool:
    """Say whether a method is given a path, or is called on something with a router's name."""
    if not isinstance(call.callee, ir.Member) or len(call.arguments) <= path_position:
        return False
    path = leading_text(call.arguments[path_position])
    return bool(_PATTERN.match(path or "") or _ROUTER_NAME.search(receiver_name(call)))


def has_handler(call: ir.Call, position: int = 1) -> bool:
    given = call.arguments[position : position + 1]
    return bool(given) and not isinstance(given[0], ir.Literal | ir.Cast | ir.Operator)


def uses_middleware(call: ir.Call) -> bool:
    return ir.called_name(call) == "Use" and is_on_router(call)


def classify_call_on_group(
    call: ir.Call, verbs: Collection[str], general: Collection[str]
) -> SiteKind | None:
    """Gin and Echo have a method for each verb, and `general` ones that take the verb first."""
    name = ir.called_name(call)
    if name in verbs and has_handler(call):
        return SiteKind.ROUTE if name != "Any" or is_on_router(call) else None
    if name in general:
        return SiteKind.ROUTE if is_on_router(call, 1) and has_handler(call, 2) else None
    return SiteKind.WIRING if (name == "Group" and is_on_router(call)) or uses_middleware(call) else None


def calls_of(*names: str) -> re.Pattern[bytes]:
    """Match the call of a method, which a chain may have on the line after its dot."""
    return re.compile(rb"\.\s*(?:%b)\(" % "|".join(names).encode())
