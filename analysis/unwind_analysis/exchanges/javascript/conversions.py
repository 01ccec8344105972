"""What JavaScript's own functions tell of an input that they convert, and of the value that they give."""

import re

from unwind_analysis.detail.chains import arguments_of, receiver_of
from unwind_analysis.detail.inputs import Input
from unwind_analysis.detail.model import Model
from unwind_analysis.detail.session import Session
from unwind_analysis.detail.symbols import Missing, Shaped
from unwind_analysis.evaluate import members
from unwind_analysis.evaluate.branches import unless_thrown
from unwind_analysis.evaluate.values import (
    Arguments,
    Bound,
    Closure,
    Const,
    Library,
    Obj,
    Unknown,
    Value,
)
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.schemas import Schema

_CONVERTERS: dict[str, Schema] = {
    **dict.fromkeys(("Number", "parseFloat", "Number.parseFloat"), schemas.NUMBER),
    **dict.fromkeys(("parseInt", "Number.parseInt", "BigInt"), schemas.INTEGER),
    **dict.fromkeys(("String", "decodeURIComponent", "decodeURI"), schemas.STRING),
}
# What these say of a value that is not there.
_TESTS = {"isNaN": True, "Number.isNaN": True, "Number.isInteger": False, "Number.isFinite": False}
_RESULTS: list[tuple[re.Pattern[str], Schema]] = [
    (re.compile(r"Date\(\)|.*\.toISOString\(\)|Date\(\)\.toJSON\(\)"), schemas.DATE_TIME),
    (re.compile(r"(Date\.now|Date\(\)\.get\w+|Math\.(ceil|floor|round|trunc))\(\)"), schemas.INTEGER),
    (re.compile(r"(Math\.\w+|process\.uptime|performance\.now)\(\)"), schemas.NUMBER),
    (re.compile(r"(crypto\.randomUUID|uuid(\.v\d|/v\d)?)\(\)"), {"type": "string", "format": "uuid"}),
    (
        re.compile(r"(JSON\.stringify|nanoid\.nanoid|.*\.(toString|toFixed|toLocale\w*String))\(\)"),
        schemas.STRING,
    ),
    (re.compile(r"(stoker/http-status-phrases|http-status-codes\.ReasonPhrases)\.\w+"), schemas.STRING),
]
_WHOLE_NUMBER = re.compile(r"-?[0-9]{1,15}")
_TEXT_RESULTS = ("toString", "toFixed", "toLowerCase", "toUpperCase", "trim")


class Conversions(Model):
    name = "javascript"
    title = "JavaScript's conversions"
    covers = (
        "`Number`, `parseInt`, `parseFloat`, `String` and `+x` on inputs; dates and `toJSON` in responses"
    )
    omits = "Bounds that are tested with comparisons"
    packages = (*_CONVERTERS, "isNaN", "Math.", "Object.fromEntries", "JSON.parse", "Array.isArray")

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.vm.operators["+"] = lambda given: None if given[1:] else _convert(given[0], schemas.NUMBER)

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        path, value = callee.path if isinstance(callee, Library) else "", arguments.at(0)
        if path in _CONVERTERS:
            return _convert(value, _CONVERTERS[path])
        if path in _TESTS and isinstance(value, Missing):
            return Const(_TESTS[path])
        if path in ("Math.min", "Math.max", "Math.abs"):
            held = (one for one in arguments.positional if isinstance(one, Input))
            return next((one.converted(schemas.NUMBER) for one in held), None)
        is_whole = isinstance(value, Input) and not value.path
        return value if is_whole and path in ("Object.fromEntries", "JSON.parse") else None

    def shape(self, value: Value) -> Schema | None:
        if isinstance(value, Obj):
            return self._serialised(value)
        if isinstance(value, Input):
            return {key: one for key, one in value.schema.items() if key != "default"}
        if isinstance(value, Library):
            return next((schema for pattern, schema in _RESULTS if pattern.fullmatch(value.path)), None)
        if type(value) is not Unknown or value.origin is None:
            return None
        if not arguments_of(value):
            return schemas.INTEGER if value.origin.name == "length" else None
        name = receiver_of(value.origin.source)[1]
        return (
            schemas.DATE_TIME if name == "toISOString" else schemas.STRING if name in _TEXT_RESULTS else None
        )

    def _serialised(self, value: Obj) -> Schema | None:
        method = members.find_member(self.vm, value, "toJSON")
        if not isinstance(method, Closure | Bound):
            return None
        result = unless_thrown(lambda: self.vm.call(method))
        is_new = isinstance(result, Obj) and not members.find_member(self.vm, result, "toJSON")
        return self.session.shape(result) if result and is_new else {}


class Spreads(Model):
    name = "javascript-spreads"
    title = "Spreads of an input"
    covers = "Fields that are read from `{ ...req.body }`, or from the rest of a destructuring"
    omits = "An object into which several unknown ones are spread"

    def member(self, value: Library | Unknown) -> Value | None:
        owner, name = receiver_of(value)
        source = owner.prototype if type(owner) is Obj else None
        return source.member(self.vm, name) if isinstance(source, Input) else None


def _convert(value: Value, schema: Schema) -> Value | None:
    if isinstance(value, Input):
        default = value.claim.schema.get("default")
        if schema != schemas.STRING and isinstance(default, str) and _WHOLE_NUMBER.fullmatch(default):
            value.claim.schema = {**value.claim.schema, "default": int(default)}
        return value.converted(schema)
    if isinstance(value, Missing):
        return value
    is_unknown = isinstance(value, Library) or (isinstance(value, Unknown) and value.text is None)
    return Shaped(schema) if is_unknown else None
