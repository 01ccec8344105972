"""The rules of go-playground's validator, which Gin's `binding` tag has too, as JSON Schema."""

import re

from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.schemas import Schema
from unwind_analysis.typings.go.standard import from_text

_FORMATS = {
    **dict.fromkeys(("url", "uri", "http_url"), "uri"),
    **dict.fromkeys(("uuid", "uuid3", "uuid4", "uuid5", "uuid_rfc4122", "uuid4_rfc4122"), "uuid"),
    **dict.fromkeys(("hostname", "hostname_rfc1123", "fqdn"), "hostname"),
    **{name: name for name in ("email", "ipv4", "ipv6")},
    "datetime=2006-01-02": "date",
    "datetime=2006-01-02T15:04:05Z07:00": "date-time",
}
_PATTERNS = {
    "alpha": "^[a-zA-Z]+$",
    "alphanum": "^[a-zA-Z0-9]+$",
    "number": "^[0-9]+$",
    "numeric": r"^[-+]?[0-9]+(?:\.[0-9]+)?$",
    "hexadecimal": "^(0[xX])?[0-9a-fA-F]+$",
}
_PARTS = {"startswith": "^{}", "endswith": "{}$", "contains": "{}"}
# Which ends each rule bounds, and whether it leaves out the bound itself.
_BOUNDS = {
    "min": (("min",), False),
    "gte": (("min",), False),
    "gt": (("min",), True),
    "max": (("max",), False),
    "lte": (("max",), False),
    "lt": (("max",), True),
    "len": (("min", "max"), False),
}
_COUNTED = {"string": "Length", "array": "Items", "object": "Properties"}
_OPTION = re.compile(r"'([^']*)'|(\S+)")


def rules_of(tags: dict[str, str], enforced: tuple[str, ...]) -> list[str]:
    return [rule.strip() for name in enforced for rule in tags.get(name, "").split(",") if rule.strip()]


def constrained(schema: Schema, rules: list[str], *, is_pointer: bool = False) -> tuple[Schema, bool]:
    """Return the schema within the rules, and whether the field is required."""
    end = rules.index("dive") if "dive" in rules else len(rules)
    own, inner = rules[:end], rules[end + 1 :]
    is_required = "required" in own and "omitempty" not in own[: own.index("required")]
    if not rules:
        return schema, False
    plain = schemas.without_null(schema)
    kind = next(iter(schemas.types_of(plain) or ()), "") if len(schemas.types_of(plain) or ()) == 1 else ""
    # Bytes and times are text only once they are sent.
    kind = "" if plain.keys() & {"contentEncoding", "format"} else kind
    added: Schema = {"minLength": 1} if is_required and kind == "string" and not is_pointer else {}
    for rule in own:
        added |= _keywords(rule, kind) if "|" not in rule else {}
    if "enum" in added or "enum" in schemas.resolved(plain):
        added.pop("minLength", None)
        plain = schemas.resolved(plain) if "enum" in added else plain
    if inner and "keys" not in inner and isinstance(plain.get("items"), dict):
        added["items"] = constrained(plain["items"], inner)[0]
    is_nullable = "anyOf" in schema and schemas.NULL in schema["anyOf"] and not is_required
    return schemas.nullable({**plain, **added}) if is_nullable else {**plain, **added}, is_required


def bounds(rule: str, limit: object, kind: str) -> Schema:
    """Bound a number, or the size of anything else."""
    ends, is_exclusive = _BOUNDS[rule]
    if kind in _COUNTED and isinstance(limit, int):
        step = {"min": 1, "max": -1}
        return {f"{end}{_COUNTED[kind]}": max(limit + step[end] * is_exclusive, 0) for end in ends}
    if kind in ("integer", "number") and isinstance(limit, int | float):
        return {f"exclusive{end.title()}imum" if is_exclusive else f"{end}imum": limit for end in ends}
    return {}


def _keywords(rule: str, kind: str) -> Schema:
    name, _, parameter = rule.partition("=")
    if name in _BOUNDS:
        return bounds(name, from_text(parameter, schemas.NUMBER), kind)
    if name in ("oneof", "eq") and kind in ("string", "integer") and parameter:
        options = [a or b for a, b in _OPTION.findall(parameter)] if name == "oneof" else [parameter]
        return {"enum": [from_text(one, {"type": kind}) for one in dict.fromkeys(options)]}
    if kind != "string":
        return {"uniqueItems": True} if rule == "unique" and kind == "array" else {}
    if name in _PARTS:
        return {"pattern": _PARTS[name].format(re.sub(r"[.*+?^${}()|\[\]\\]", r"\\\g<0>", parameter))}
    return (
        {"format": _FORMATS[rule]}
        if rule in _FORMATS
        else {"pattern": _PATTERNS[rule]}
        if rule in _PATTERNS
        else {}
    )
