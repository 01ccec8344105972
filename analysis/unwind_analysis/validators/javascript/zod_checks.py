"""Zod's scalars, and the checks that narrow a string, a number or an array."""

from unwind_analysis.evaluate.values import text_of
from unwind_analysis.shapes import schemas
from unwind_analysis.validators.javascript import rules
from unwind_analysis.validators.javascript.reading import Step
from unwind_analysis.validators.javascript.rules import UNKNOWN, Rule

SCALARS = {
    "string": Rule(schemas.STRING),
    "templateLiteral": Rule(schemas.STRING),
    "boolean": Rule(schemas.BOOLEAN),
    "null": Rule(schemas.NULL),
    "date": Rule(schemas.DATE_TIME),
    "file": Rule(schemas.BINARY),
    "never": Rule(rules.NOTHING),
    "uint32": Rule(schemas.INTEGER).bounded(0, 2**32 - 1),
    "int32": Rule(schemas.INTEGER).bounded(-(2**31), 2**31 - 1),
    **dict.fromkeys(("number", "float32", "float64"), Rule(schemas.NUMBER)),
    **dict.fromkeys(("int", "bigint", "int64", "uint64"), Rule(schemas.INTEGER)),
    **dict.fromkeys(("undefined", "void"), Rule(rules.NOTHING, is_optional=True)),
    **dict.fromkeys(("any", "unknown"), Rule({}, is_optional=True)),
    **dict.fromkeys(("custom", "transform", "function", "symbol", "nan"), UNKNOWN),
    **dict.fromkeys(("json", "map", "set"), Rule({})),
}
_FORMATS = {
    **{name: name for name in ("email", "uuid", "date", "time", "duration", "ipv4", "ipv6", "hostname")},
    **{name: name for name in ("cuid", "cuid2", "ulid", "nanoid", "xid", "ksuid", "jwt", "emoji", "e164")},
    **{name: name for name in ("base64", "base64url", "cidrv4", "cidrv6", "hex", "mac", "ip", "cidr")},
    **dict.fromkeys(("guid", "uuidv4", "uuidv6", "uuidv7"), "uuid"),
    **dict.fromkeys(("url", "httpUrl"), "uri"),
    "datetime": "date-time",
}
_COMPARISONS = {
    "gt": "exclusiveMinimum",
    "lt": "exclusiveMaximum",
    "multipleOf": "multipleOf",
    "step": "multipleOf",
}
_SIGNS = {
    "positive": "exclusiveMinimum",
    "negative": "exclusiveMaximum",
    "nonnegative": "minimum",
    "nonpositive": "maximum",
}
_AFFIXES = {"startsWith": "^{}", "endsWith": "{}$", "includes": "{}"}
_CASES = {"lowercase": "^[^A-Z]*$", "uppercase": "^[^a-z]*$"}


def checked(rule: Rule, step: Step) -> Rule | None:
    """Apply a check, or return None if the step is none."""
    name, first = step.name, step.given.get(0)
    limit = rules.limit_of(first)
    if name in _FORMATS:
        return format_of(name, rule)
    if name in _COMPARISONS or name in _SIGNS:
        return rule.comparing(_SIGNS.get(name) or _COMPARISONS[name], 0 if name in _SIGNS else limit)
    if name in _AFFIXES:
        text = text_of(first)
        return rule.matching(_AFFIXES[name].format(rules.escaped(text)) if text else None)
    match name:
        case "min" | "gte" | "minLength" | "minimum" | "nonempty":
            return rule.bounded(low=1 if name == "nonempty" else limit)
        case "max" | "lte" | "maxLength" | "maximum":
            return rule.bounded(high=limit)
        case "length":
            return rule.bounded(limit, limit)
        case "int" if rule.is_number:
            return rule.having(type="integer")
        case "regex" | "lowercase" | "uppercase":
            return rule.matching(_CASES.get(name) or rules.pattern_of(first))
    return None


def format_of(name: str, rule: Rule = SCALARS["string"]) -> Rule | None:
    return rule.having(format=_FORMATS[name]) if name in _FORMATS and rule.kind == "string" else None
