"""Keep a schema's keywords within what OpenAPI's validators accept."""

import re
from typing import Any

from unwind_analysis.shapes.schemas import FROM_CODE

Json = dict[str, Any]


def acceptable(schema: Json) -> Json:
    """A pattern that they cannot compile, or a default that may not fit, becomes an extension."""
    schema.pop(FROM_CODE, None)
    if "pattern" in schema and not _compiles(schema["pattern"]):
        schema["x-unwind-pattern"] = schema.pop("pattern")
    if "default" in schema and not _plainly_fits(schema["default"], schema):
        schema["x-unwind-default"] = schema.pop("default")
    return schema


def _compiles(pattern: str) -> bool:
    try:
        re.compile(pattern)
    except (re.error, RecursionError, OverflowError):
        return False
    return True


def _plainly_fits(value: Any, schema: Json) -> bool:
    if options := schema.get("anyOf") or schema.get("oneOf"):
        return any(_plainly_fits(value, one) for one in options)
    kinds = {
        bool: "boolean",
        int: "integer number",
        float: "number",
        str: "string",
        list: "array",
        dict: "object",
    }
    declared = schema.get("type") or []
    own = kinds.get(type(value), "null").split()
    if (
        declared and not set(own) & set([declared] if isinstance(declared, str) else declared)
    ) or "allOf" in schema:
        return False
    size = len(value) if isinstance(value, str | list) else value if "number" in own else None
    least = (schema.get(key) for key in ("minLength", "minItems", "minimum"))
    most = (schema.get(key) for key in ("maxLength", "maxItems", "maximum"))
    if size is not None and (
        any(bound is not None and size < bound for bound in least)
        or any(bound is not None and size > bound for bound in most)
        or size in (schema.get("exclusiveMinimum"), schema.get("exclusiveMaximum"))
    ):
        return False
    is_judged = isinstance(value, str) and schema.keys() & {"format", "pattern"}
    is_composite = isinstance(value, dict) and (schema.get("required") or value)
    items = value if isinstance(value, list) and isinstance(schema.get("items"), dict) else []
    return (
        not is_judged
        and not is_composite
        and not ("$ref" in schema and not isinstance(value, str))
        and value in schema.get("enum", [schema.get("const", value)])
        and all(_plainly_fits(item, schema["items"]) for item in items)
    )
