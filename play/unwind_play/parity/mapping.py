"""Restate a script, which speaks of the legacy service, in the rebuild's terms."""

import re
from dataclasses import replace
from typing import Any

from unwind_model.kit import ErrorConventions
from unwind_model.scenarios import ErrorRule, Http, Mapping, Then
from unwind_play.parity.patterns import ANY, is_status, matcher
from unwind_play.parity.scripts import Call, Script
from unwind_play.scenarios.names import words_of
from unwind_play.scenarios.places import found_at, place_of, spelled
from unwind_play.scenarios.variables import reference, rewritten

# Other keys are data, such as `en-GB`, `EUR` and `_links`.
_FIELD = re.compile(r"[a-z][a-z\d]*((_[a-z\d]+)+|([A-Z][A-Za-z\d]*))")
_LEGACY = "legacy"
_TYPES = ("string", "integer", "number", "boolean", "array", "object")


def mapping_of_kit(errors: ErrorConventions) -> Mapping:
    """A kit's envelope and its status for bad input are meant."""
    statuses = {
        one: errors.validation_status for one in (400, 422) if errors.validation_status not in (None, one)
    }
    rules = [{"json": _pattern_of(errors.json_schema)}] if errors.json_schema else []
    return Mapping.model_validate({"statuses": statuses, "errors": rules})


def mapped(script: Script, mapping: Mapping) -> Script:
    return replace(script, calls=[_call(one, mapping) for one in script.calls])


def _call(call: Call, mapping: Mapping) -> Call:
    # A golden comes last, and knows the status best.
    statuses = next((one.status for one in reversed(call.expected) if one.status), [])
    rule = _rule_for(statuses, mapping)
    return replace(
        call,
        request=call.request and _request(call.request, mapping),
        expected=tuple(_then(one, rule, mapping) for one in call.expected),
        capture={name: _source(one, mapping) for name, one in call.capture.items()},
    )


def _request(request: Http, mapping: Mapping) -> Http:
    data = request.to_data()
    data |= {key: _renamed(data[key], mapping) for key in data.keys() & {"json", "query", "form"}}
    path, mark, query = request.path.partition("?")
    query = re.sub(r"(?:^|(?<=&))\w+(?==)", lambda one: _name(one[0], mapping), query)
    return Http.model_validate(data | {"path": _path(path, mapping) + mark + query})


def _then(then: Then, rule: ErrorRule | None, mapping: Mapping) -> Then:
    data = then.to_data()
    others = [
        one for status in then.status if isinstance(status, int) for one in mapping.statuses.get(status, ())
    ]
    data["status"] = list(dict.fromkeys([*then.status, *others]))
    data["headers"] = {
        name: _path(one, mapping) if name.lower() == "location" and isinstance(one, str) else one
        for name, one in then.headers.items()
        if not (rule and name.lower() == "content-type")
    }
    if rule and (then.has_json or then.text is not None or len(data["headers"]) < len(then.headers)):
        data = {key: one for key, one in data.items() if key not in ("json", "text", "exact")}
        if rule.body is not None:
            data["json"] = rewritten(rule.body, lambda name: _from_legacy(name, then))
    elif then.has_json:
        data["json"] = _renamed(then.body, mapping)
    return Then.model_validate(data)


def _rule_for(statuses: list[Any], mapping: Mapping) -> ErrorRule | None:
    if not statuses or min(map(str, statuses)) < "4":
        return None
    codes = [one for one in statuses if isinstance(one, int)]
    return next(
        (one for one in mapping.errors if not one.status or any(is_status(one.status, c) for c in codes)),
        None,
    )


def _from_legacy(name: str, then: Then) -> Any:
    if name.partition(".")[0] != _LEGACY:
        return reference(name)
    whole = then.body if then.has_json else then.text
    try:
        return next(
            (one for one in found_at(whole, place_of(f"${name[len(_LEGACY) :]}")) if one is not None), ANY
        )
    except ValueError:
        return ANY


def _path(path: str, mapping: Mapping) -> str:
    for old in sorted(mapping.paths, key=len, reverse=True):
        if f"{path}/".startswith(f"{old.rstrip('/')}/"):
            moved = f"/{mapping.paths[old].strip('/')}".rstrip("/") + path[len(old.rstrip("/")) :]
            return moved or "/"
    return path


def _source(source: str, mapping: Mapping) -> str:
    if not source.startswith("$"):
        return source
    return spelled(tuple(_name(one, mapping) if isinstance(one, str) else one for one in place_of(source)))


def _renamed(data: Any, mapping: Mapping) -> Any:
    if isinstance(data, dict):
        return {_name(key, mapping): _renamed(one, mapping) for key, one in data.items()}
    return [_renamed(one, mapping) for one in data] if isinstance(data, list) else data


def _name(name: str, mapping: Mapping) -> str:
    if name in mapping.fields or not mapping.casing or not _FIELD.fullmatch(name):
        return mapping.fields.get(name, name)
    first, *rest = words_of(name)
    if mapping.casing == "snake":
        return "_".join([first, *rest])
    return first + "".join(map(str.capitalize, rest)) if "_" in name else name


def _pattern_of(schema: Any) -> Any:
    if not isinstance(schema, dict):
        return ANY
    properties = schema.get("properties") or {}
    if required := schema.get("required"):
        return {name: _pattern_of(properties.get(name)) for name in required}
    return matcher(schema["type"]) if schema.get("type") in _TYPES else ANY
