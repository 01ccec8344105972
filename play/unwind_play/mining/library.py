"""The standard libraries' functions that tests use: JSON, texts, random values, settings and route names."""

from __future__ import annotations

import json
import re
from http import HTTPStatus
from typing import TYPE_CHECKING
from urllib.parse import quote

from unwind_play.mining import answers, members, operators
from unwind_play.mining.record import entries
from unwind_play.mining.values import (
    MISSING,
    Encoded,
    Fresh,
    Instance,
    Link,
    Named,
    Outside,
    Setting,
    Unknown,
    Value,
    argument,
)
from unwind_play.scenarios.names import folded

if TYPE_CHECKING:
    from unwind_play.mining.machine import Machine

_STATUSES = {folded(name): int(code) for name, code in HTTPStatus.__members__.items()} | {
    "unprocessableentity": 422,
    "unprocessablecontent": 422,
    "payloadtoolarge": 413,
}

_STATUS_HOLDER = re.compile(r"(?i)(http_?)?status(es|_?codes)?|codes|.*/http-status-codes")
_PARSES = re.compile(r"(?i)(^|\.)json\.(loads|parse)$")
_WRITES = re.compile(r"(?i)(^|\.)json\.(dumps|stringify)$")
_BASE64 = re.compile(r"(?i)(^|\.)(b64encode|encodebytes|btoa)$")
_SAME = re.compile(
    r"(Buffer\.from|Promise\.(resolve|all)|Object\.freeze|Math\.floor|list|tuple|bytes|copy\.\w+|structuredClone|Headers)"
)
_TEXTS = re.compile(r"str|String")
_ESCAPES = re.compile(r"encodeURIComponent|urllib\.parse\.quote")
_UUID = re.compile(r"(?i)uuid4|uuid\.v4|randomUUID|\.uuid$")
_DIGITS = re.compile(r"Date\.(now|getTime)|time\.time(_ns)?|Math\.random|random\.randint")
_LETTERS = re.compile(
    r"random\.choices|secrets\.token_\w+|.*get_random_string|.*nanoid"
    r"|.*randomBytes"
    r"|(?i:.*fake.*\.(\w*_?name|word|password|sentence|title|text|slug))"
)
_EMAIL = re.compile(r"(?i).*fake.*\.\w*email")
_ENVIRONMENT = re.compile(r"os\.(getenv|environ\.get)")
_ROUTE = re.compile(r"reverse(_lazy)?|url_for|url_path_for")
_PARAMETER = re.compile(r"\{\*?([^{}]*)\}")


def constant(owner: Outside, name: str) -> Value:
    holder = owner.name if owner.links else ""
    if owner.links and owner.dotted in ("process.env", "os.environ") and name != "get":
        return Setting(name)
    if _STATUS_HOLDER.fullmatch(holder):
        number = re.match(r"HTTP_(\d{3})", name)
        if code := int(number[1]) if number else _STATUSES.get(folded(name)):
            return code
    return owner.member(name)


def read(vm: Machine, callee: Outside, given: list[Value], named: Named) -> Value:
    dotted, first = callee.dotted, argument(given, {}, 0)
    if _PARSES.search(dotted):
        return parsed(vm, first)
    if _WRITES.search(dotted):
        return Encoded("json", snapshot(first))
    if _BASE64.search(dotted):
        return Encoded("base64", first)
    if _SAME.fullmatch(dotted):
        return snapshot(first) if "copy" in dotted or "Clone" in dotted else first if given else []
    if _TEXTS.fullmatch(dotted):
        return first if isinstance(first, answers.Answer) and first.part == "text" else vm.text(first)
    if _ESCAPES.fullmatch(dotted):
        return quote(first, safe="\0") if isinstance(first, str) else first
    if _UUID.search(dotted):
        return Fresh("uuid")
    if _DIGITS.fullmatch(dotted) or _LETTERS.fullmatch(dotted):
        return Fresh("digits" if _DIGITS.fullmatch(dotted) else "letters")
    if _EMAIL.fullmatch(dotted):
        return f"{vm.text(Fresh('letters'))}@example.com"
    if _ENVIRONMENT.fullmatch(dotted) and isinstance(first, str):
        return operators.with_default(Setting(first), argument(given, named, 1, "default"))
    if _ROUTE.fullmatch(callee.name) and isinstance(first, str):
        values = named | entries(named.pop("kwargs", None))
        listed = argument(given, values, 2, "args") or []
        return route_path(vm, first, listed, {key: one for key, one in values.items() if key != "args"})
    return _built_in(vm, dotted, given, named)


def _built_in(vm: Machine, dotted: str, given: list[Value], named: Named) -> Value:
    match dotted, given:
        case "len", [answers.Answer() as part]:
            return part.size()
        case "len", [list() | dict() as whole]:
            return len(whole)
        case "getattr", [owner, str() as name, *_]:
            return members.member(vm, owner, name)
        case "range", [int(), *_] if (
            all(type(one) is int and 0 <= one <= 1000 for one in given) and not given[2:]
        ):
            return list(range(*given))
        case "enumerate", [list() as items]:
            return [list(one) for one in enumerate(items)]
        case "dict", _:
            return {key: one for part in (*given, named) for key, one in entries(part).items()}
        case "Object.assign", [dict() as whole, *rest]:
            whole.update({key: one for part in rest for key, one in entries(part).items()})
            return whole
        case "Object.entries", [dict() as whole]:
            return [list(one) for one in whole.items()]
        case "urllib.parse.urlencode" | "URLSearchParams", [dict() as fields]:
            return Encoded("form", fields)
    return MISSING


def parsed(vm: Machine, text: Value) -> Value:
    text = vm.symbol(text)
    if isinstance(text, answers.Answer):
        return (
            answers.Answer(text.request, "json")
            if text.part in ("text", "json") and not text.place
            else Unknown()
        )
    if isinstance(text, Encoded) and text.form == "json":
        return text.value
    if not isinstance(text, str):
        return Unknown()
    # A symbol that stands outside quotes is a whole value.
    quoted = re.sub(r'"(?:[^"\\]|\\.)*"|(\x00\d+\x00)', lambda one: f'"{one[1]}"' if one[1] else one[0], text)
    try:
        return json.loads(quoted, strict=False)
    except ValueError:
        return Unknown()


def snapshot(value: Value) -> Value:
    """Copy data, since a test may change it after it was sent."""
    if isinstance(value, Instance):
        value = Unknown(f"a {value.cls.name}")
    if isinstance(value, dict):
        return {key: snapshot(one) for key, one in value.items()}
    return [snapshot(one) for one in value] if isinstance(value, list) else value


def route_path(vm: Machine, name: str, listed: Value, values: Named) -> Value:
    """Values that are no part of the route's path go into the query."""
    found = (
        vm.sources.route_names.routes(name, one, vm.language)
        for one in ("GET", "POST", "PUT", "PATCH", "DELETE")
    )
    routes, rest = next(filter(None, found), []), list(listed) if isinstance(listed, list) else []
    if not routes:
        return Outside((Link(f"the route {name}"),))
    values = {key: one for key, one in values.items() if key != "_external"}
    path = _PARAMETER.sub(
        lambda one: vm.text(rest.pop(0) if rest else values.pop(one[1], Unknown(one[1]))), routes[0].template
    )
    return f"{path}?{vm.text(Encoded('form', values))}" if values else path
