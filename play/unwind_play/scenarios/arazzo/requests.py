"""Build a step's request from its operation, parameters and body."""

import json
import re
from collections.abc import Callable
from typing import Any
from urllib.parse import parse_qsl, quote

from unwind_play.scenarios.arazzo.criteria import place_after
from unwind_play.scenarios.arazzo.document import Body, Json, Parameter, UntranslatableError
from unwind_play.scenarios.arazzo.operations import PARAMETER, Operation
from unwind_play.scenarios.places import found_at
from unwind_play.scenarios.variables import PLACEHOLDER, as_text

JSON, FORM, MULTIPART = "application/json", "application/x-www-form-urlencoded", "multipart/form-data"
# In a template of JSON, an expression may also stand outside of a string.
_STRING_OR_EXPRESSION = re.compile(r'"(?:[^"\\]|\\.)*"|\{(\$[^{}]*)\}')

Reader = Callable[[Any], Any]


def request_of(operation: Operation, parameters: list[Parameter], body: Body | None, read: Reader) -> Json:
    """`read` puts variables in the place of runtime expressions."""
    given: dict[str, Json] = {"path": {}, "query": {}, "header": {}, "cookie": {}}
    for one in parameters:
        if one.location not in given:
            raise UntranslatableError(f"the parameter {one.name} is not in a path, query, header or cookie")
        if one.value is not None:
            given[one.location][one.name] = read(one.value)

    def segment(found: re.Match[str]) -> str:
        if found[1] not in given["path"]:
            raise UntranslatableError(f"nothing gives the path's {found[0]}")
        pieces = PLACEHOLDER.split(as_text(given["path"][found[1]]))
        return "".join(f"${{{one}}}" if at % 2 else quote(one, safe="@:,") for at, one in enumerate(pieces))

    http: Json = {"method": operation.method, "path": PARAMETER.sub(segment, operation.base + operation.path)}
    headers = {name.lower(): one for name, one in given["header"].items()}
    if cookies := "; ".join(f"{name}={as_text(one)}" for name, one in given["cookie"].items()):
        headers["cookie"] = cookies
    if str(headers.get("authorization")).startswith("Bearer "):
        http["bearer"] = headers.pop("authorization").removeprefix("Bearer ")
    if body and (body.payload is not None or body.replacements):
        kind = body.content_type or operation.media_type or JSON
        http |= _body(body, kind.partition(";")[0].strip().lower(), read)
        if "form" not in http and kind != (JSON if "json" in http else "text/plain"):
            headers.setdefault("content-type", kind)
    return http | {key: part for key, part in (("query", given["query"]), ("headers", headers)) if part}


def _body(body: Body, kind: str, read: Reader) -> Json:
    payload = {} if body.payload is None else body.payload
    if isinstance(payload, str) and "json" in kind:
        quoted = _STRING_OR_EXPRESSION.sub(lambda one: json.dumps(one[1]) if one[1] else one[0], payload)
        try:
            payload = json.loads(quoted)
        except ValueError:
            kind = kind if payload.startswith("$") else "text"
    elif isinstance(payload, str) and kind == FORM and "=" in payload:
        pairs = parse_qsl(payload, keep_blank_values=True)
        listed = {name: [one for own, one in pairs if own == name] for name, _ in pairs}
        payload = {name: own if own[1:] else own[0] for name, own in listed.items()}
    payload = read(payload)
    for one in body.replacements:
        *outer, last = place_after(f"#{one.target}") or [None]
        holder: Any = next(found_at(payload, tuple(key for key in outer if key is not None)), None)
        if isinstance(holder, dict) and one.target.startswith("/"):
            holder[str(last)] = read(one.value)
        elif isinstance(holder, list) and isinstance(last, int) and last < len(holder):
            holder[last] = read(one.value)
        else:
            raise UntranslatableError(f"the payload has no place {one.target}")
    if "json" in kind:
        return {"json": payload}
    if kind == FORM and isinstance(payload, dict):
        return {"form": payload}
    if kind == MULTIPART or not isinstance(payload, str):
        raise UntranslatableError(f"its payload cannot be sent as {kind}")
    return {"text": payload}
