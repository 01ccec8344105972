"""What each decorator says of a value, as keywords of a schema."""

from unwind_analysis.detail.chains import default_of, entries_of, flag_of, number_of, option_of
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import Const, Obj, Pattern, Seq, Value, text_of
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.schemas import Schema
from unwind_analysis.typings.javascript.decorators import Decorator, called
from unwind_analysis.validators.javascript.rules import compiles

_FORMATS = {
    "IsEmail": "email",
    "IsUUID": "uuid",
    "IsUrl": "uri",
    "IsFQDN": "hostname",
    "IsDate": "date-time",
    "IsRFC3339": "date-time",
}
_PATTERNS = {
    "IsMongoId": "^[0-9a-fA-F]{24}$",
    "IsBooleanString": "^(true|false|0|1)$",
    "IsNumberString": r"^[+-]?([0-9]*[.])?[0-9]+$",
}
_TEXTS = (
    *("IsString", "IsDateString", "IsISO8601", "IsAlpha", "IsAlphanumeric", "IsAscii", "IsBase64", "IsJSON"),
    *("IsJWT", "IsHexColor", "IsHexadecimal", "IsIP", "IsPhoneNumber", "IsMobilePhone", "IsLowercase"),
    *("IsUppercase", "IsStrongPassword", "IsCreditCard", "IsLocale", "IsTimeZone", "IsSemVer", "IsDecimal"),
    *("IsISO31661Alpha2", "IsISO31661Alpha3", "IsISO4217CurrencyCode", "IsPostalCode", "IsIBAN", "IsPort"),
    *("IsMimeType", "IsMilitaryTime", "IsCurrency", "Contains", "NotContains", "Matches"),
)
_FIXED: dict[str, Schema] = {
    **dict.fromkeys(_TEXTS, schemas.STRING),
    **{name: {"type": "string", "format": one} for name, one in _FORMATS.items()},
    **{name: {"type": "string", "pattern": one} for name, one in _PATTERNS.items()},
    "IsInt": schemas.INTEGER,
    "IsNumber": schemas.NUMBER,
    "IsBoolean": schemas.BOOLEAN,
    "IsObject": {"type": "object"},
    "IsNotEmptyObject": {"type": "object", "minProperties": 1},
    "IsArray": {"type": "array"},
    "ArrayNotEmpty": {"type": "array", "minItems": 1},
    "ArrayUnique": {"type": "array", "uniqueItems": True},
    "IsPositive": {"type": "number", "exclusiveMinimum": 0},
    "IsNegative": {"type": "number", "exclusiveMaximum": 0},
}
# The type that each demands, and the keywords that its arguments fill.
_BOUNDS = {
    "Min": ("number", "minimum"),
    "Max": ("number", "maximum"),
    "IsDivisibleBy": ("number", "multipleOf"),
    "MinLength": ("string", "minLength"),
    "MaxLength": ("string", "maxLength"),
    "Length": ("string", "minLength", "maxLength"),
    "ArrayMinSize": ("array", "minItems"),
    "ArrayMaxSize": ("array", "maxItems"),
}
_DOCUMENTED_BOUNDS = ("minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems")
_JSON_TYPES = ("string", "number", "integer", "boolean", "object", "array")


def keywords_of(vm: Machine, rule: Decorator) -> Schema:
    first = rule.arguments.at(0)
    if rule.name in _BOUNDS:
        kind, *keywords = _BOUNDS[rule.name]
        numbers = zip(keywords, map(number_of, rule.arguments.positional), strict=False)
        return {"type": kind, **{key: one for key, one in numbers if one is not None and _fits(key, one)}}
    if rule.name in ("IsEnum", "IsIn"):
        return enum_of(vm, first)
    if rule.name == "Equals":
        return enum_of(vm, Seq([first]))
    if rule.name == "Matches" and isinstance(first, Pattern) and not set(first.flags) & set("ims"):
        return {"type": "string", "pattern": first.source} if compiles(first.source) else schemas.STRING
    return _FIXED.get(rule.name, {})


def enum_of(vm: Machine, listed: Value | None) -> Schema:
    """Read an enum's object, or a list of values."""
    listed = called(vm, listed)
    is_object = isinstance(listed, Obj) and not listed.is_open
    values = [one.value for one in entries_of(vm, listed)] if is_object else vm.items(listed)
    known = [one.value for one in values if isinstance(one, Const)]
    return schemas.enum_of(known) if known and len(known) == len(values) else {}


def documented(vm: Machine, options: Value | None) -> Schema:
    """Read the options of a Swagger decorator, apart from a type that is a class."""
    schema: Schema = {}
    if (kind := text_of(option_of(vm, options, "type"))) in _JSON_TYPES:
        schema["type"] = kind
    if form := text_of(option_of(vm, options, "format")):
        schema["format"] = form
    for key in _DOCUMENTED_BOUNDS:
        if (bound := number_of(option_of(vm, options, key))) is not None and _fits(key, bound):
            schema[key] = bound
    listed = option_of(vm, options, "enum")
    return (
        schema | (enum_of(vm, listed) if listed else {}) | default_of(vm, option_of(vm, options, "default"))
    )


def is_for_each(vm: Machine, rule: Decorator) -> bool:
    return bool(flag_of(option_of(vm, rule.options, "each")))


def refined(schema: Schema, keywords: Schema) -> Schema:
    """Add what is demanded to what is known. Where their types differ, the demand wins."""
    known, wanted = set(schemas.types_of(schema) or ()), keywords.get("type")
    if (known, wanted) == ({"integer"}, "number") or (wanted and known == {wanted} and len(keywords) == 1):
        return {**schema, **{key: one for key, one in keywords.items() if key != "type"}}
    is_kept = not wanted or known == {wanted} or (known, wanted) == ({"number"}, "integer")
    return {**schema, **keywords} if is_kept else keywords


def _fits(keyword: str, bound: float) -> bool:
    if keyword in ("minimum", "maximum"):
        return True
    return bound > 0 if keyword == "multipleOf" else isinstance(bound, int) and bound >= 0
