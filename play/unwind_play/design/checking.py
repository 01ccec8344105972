"""Refuse what no kit could build, in the Spec's own terms."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from unwind_analysis.shapes.schemas import HOLD_LIST, HOLD_MAP, HOLD_ONE
from unwind_model.spec import Spec
from unwind_play.design.nodes import Design
from unwind_play.design.routes import PARAMETER
from unwind_play.design.selecting import DesignError

_METHOD = re.compile(r"[A-Z][A-Z0-9_-]*")
# These end a path, or routers read them as a pattern, which would answer other paths too.
_NOT_IN_PATHS = re.compile(r"[?#*|{}\\]|(?<=/):")
_ENDLESS = "has a number that is not finite"
_BOUNDS = ("minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems")
_KEYWORDS: dict[str, tuple[tuple[type, ...], str]] = {
    **dict.fromkeys(("$ref", "pattern"), ((str,), "text")),
    **dict.fromkeys(_BOUNDS, ((int, float), "a number")),
    **dict.fromkeys(("enum", *HOLD_LIST), ((list,), "a list")),
    **dict.fromkeys(HOLD_MAP, ((dict,), "a mapping")),
}


def check_spec(spec: Spec) -> None:
    for fault in _spec_faults(spec):
        raise DesignError(fault)


def check_design(design: Design) -> None:
    for table in design.tables:
        for name in (table.stored, *(one.stored for one in table.columns)):
            # A line break in a migration's SQL changes with the file's line endings.
            if not name or not set("\0\r\n").isdisjoint(name):
                raise DesignError(f"{table.id} has the name {name!r}, which no migration can hold")
    for gap, count in Counter(one.id for one in design.gaps).items():
        if count > 1:
            raise DesignError(f"{count} nodes have the id {gap}, so rename all but one")


def _spec_faults(spec: Spec) -> Iterator[str]:
    for endpoint in spec.endpoints:
        if not _METHOD.fullmatch(endpoint.method):
            yield f"the method of {endpoint.id} should be one verb, such as GET"
        fixed = PARAMETER.sub("a", endpoint.path)
        if odd := _NOT_IN_PATHS.findall(fixed) or [one for one in endpoint.path if not one.isprintable()]:
            yield f"the path of {endpoint.id} has {odd[0]!r}; mend it, or give the endpoint the priority DONT"
        yield from _schema_faults(endpoint.request, f"{endpoint.id}: request")
        for parameter in endpoint.parameters:
            yield from _schema_faults(parameter.json_schema, f"{endpoint.id}: {parameter.name}")
        for status, schema in endpoint.responses.items():
            yield from _schema_faults(schema, f"{endpoint.id}: responses.{status}")
    for name, schema in spec.schemas.items():
        yield from _schema_faults(schema, f"schemas.{name}")
    for entity in spec.entities:
        yield from (
            f"{entity.id}: {one.name}.default {_ENDLESS}"
            for one in entity.fields
            if not _is_json(one.default)
        )


def _schema_faults(schema: Any, place: str) -> Iterator[str]:
    for key, value in schema.items() if isinstance(schema, dict) else ():
        kinds, wanted = _KEYWORDS.get(key, ((object,), ""))
        if not issubclass(type(value), kinds):
            yield f"{place}.{key} should be {wanted}"
        elif key == "type" and not all(
            isinstance(one, str) for one in (value if isinstance(value, list) else [value])
        ):
            yield f'{place}.type should be a name or a list of names, and "null" needs its quotes'
        elif key in ("default", "const", "enum") and not _is_json(value):
            yield f"{place}.{key} {_ENDLESS}"
        elif key in HOLD_ONE:
            yield from _schema_faults(value, f"{place}.{key}")
        elif key in HOLD_LIST or key in HOLD_MAP:
            for step, inner in value.items() if key in HOLD_MAP else enumerate(value):
                yield from _schema_faults(inner, f"{place}.{key}.{step}")


def _is_json(value: Any) -> bool:
    try:
        json.dumps(value, allow_nan=False)
    except ValueError:
        return False
    return True
