"""express-validator. Its chains only collect errors: the project's own code decides how to refuse."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from unwind_analysis import ir
from unwind_analysis.detail.chains import (
    Link,
    chain_of,
    default_of,
    entries_of,
    flag_of,
    option_of,
    receiver_of,
    texts_of,
)
from unwind_analysis.detail.exchange import Exchange, Part
from unwind_analysis.detail.model import Model
from unwind_analysis.detail.symbols import Shaped, unknown
from unwind_analysis.evaluate import calls
from unwind_analysis.evaluate.values import Arguments, Library, Seq, Unknown, Value, text_of
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.contract import Location
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.merging import ITEM
from unwind_analysis.shapes.schemas import Property, Schema
from unwind_analysis.validators.javascript import rules
from unwind_analysis.validators.javascript.reading import usual_location
from unwind_analysis.validators.javascript.rules import Rule

_LOCATIONS: dict[str, Location] = {
    **dict.fromkeys(("param", "params"), "path"),
    **dict.fromkeys(("header", "headers"), "header"),
    **dict.fromkeys(("cookie", "cookies"), "cookie"),
    "body": "body",
    "query": "query",
}
_FORMATS = {"isEmail": "email", "isURL": "uri", "isUUID": "uuid", "isRFC3339": "date-time", "isJWT": "jwt"}
_SHAPES: dict[str, Schema] = {
    **{name: {"type": "string", "format": one} for name, one in _FORMATS.items()},
    **dict.fromkeys(("isString", "isISO8601", "isDate", "isAlpha", "isAlphanumeric"), schemas.STRING),
    **dict.fromkeys(("isStrongPassword", "isMobilePhone", "isHexColor", "isIP", "isSlug"), schemas.STRING),
    **dict.fromkeys(("isFloat", "isNumeric", "isDecimal"), schemas.NUMBER),
    "isMongoId": {"type": "string", "pattern": "^[0-9a-fA-F]{24}$"},
    "isInt": schemas.INTEGER,
    "isBoolean": schemas.BOOLEAN,
    "isArray": {"type": "array"},
    "isObject": {"type": "object"},
}
_TAKE_TEXT = ("isLength", "matches", "trim", "normalizeEmail", "toLowerCase", "toUpperCase")
# A value that is missing is tested as an empty string, which these accept.
_PASS_EMPTY = ("isEmpty", "isLowercase", "isUppercase", "isLength", "isByteLength", "matches")


class _Check(NamedTuple):
    """Without a location, the field is looked for everywhere."""

    location: Location | None
    field: str
    links: list[Link]
    at: ir.Site | None


class ExpressValidator(Model):
    name = "express-validator"
    title = "express-validator"
    covers = "Chains, as middleware or through `run`; `checkSchema`, `oneOf`, `checkExact` and `matchedData`"
    omits = "Custom validators. `check` is taken to mean the path, else the query of a GET, else the body"
    packages = ("express-validator",)

    def middleware(self, exchange: Exchange, value: Library) -> bool:
        for check, is_sure in self._checks(value):
            self._declare(exchange, check, is_sure=is_sure)
        return True

    def call(self, callee: Library | Unknown, arguments: Arguments) -> Value | None:
        subject, name = receiver_of(callee)
        request = arguments.at(0)
        if not isinstance(request, Part):
            return calls.call_foreign(self.vm, callee, arguments)
        if name == "run" and isinstance(subject, Library):
            self.middleware(request.exchange, subject)
        return self._matched(request.exchange) if name == "matchedData" else unknown()

    def _checks(self, value: Value) -> Iterator[tuple[_Check, bool]]:
        """Yield each field's check, and whether every request has to pass it."""
        if isinstance(value, Seq):
            yield from (found for one in value.items for found in self._checks(one))
        calls_made = [link for link in chain_of(value).links if link.arguments is not None]
        calls_made = [link for link in calls_made if link.name != "ExpressValidator"]
        if not calls_made or not isinstance(value, Library):
            return
        (name, given, at), links = calls_made[0], calls_made[1:]
        first = (given or Arguments()).at(0)
        if name in ("oneOf", "checkExact"):
            yield from ((check, is_sure and name != "oneOf") for check, is_sure in self._checks(first))
        elif name == "checkSchema":
            for field, options, key_at, _ in entries_of(self.vm, first):
                places = texts_of(option_of(self.vm, options, "in") or (given or Arguments()).get(1))
                location = _LOCATIONS.get(places[0]) if len(places) == 1 else None
                yield _Check(location, field, list(self._as_links(options)), key_at or at), True
        elif name in (*_LOCATIONS, "check"):
            yield from (
                (_Check(_LOCATIONS.get(name), one, links, at), True) for one in texts_of(first) or [""]
            )

    def _as_links(self, options: Value) -> Iterator[Link]:
        for name, held, at, _ in entries_of(self.vm, options):
            if name not in ("in", "errorMessage") and flag_of(held) is not False:
                if flag_of(option_of(self.vm, held, "negated")):
                    yield Link("not", Arguments(), at)
                if option_of(self.vm, held, "if"):
                    yield Link("if", Arguments(), at)
                given = option_of(self.vm, held, "options")
                listed = given.items if isinstance(given, Seq) else [given] if given else []
                yield Link(name, Arguments(list(listed)), at)

    def _declare(self, exchange: Exchange, check: _Check, *, is_sure: bool) -> None:
        steps = check.field.replace("[", ".").replace("]", "").split(".")
        path = tuple(ITEM if one == "*" or one.isdigit() else one for one in steps if one)
        location = check.location or usual_location(exchange, check.field)
        if "**" in path or (location != "body" and path[:1] == (ITEM,)):
            return
        rule = self._rule(check.links)
        is_required = is_sure and not rule.is_optional if path else None
        evidence = Evidence("validator", self.name, check.at)
        exchange.declare(location, path, rule.schema, evidence, is_required=is_required)

    def _rule(self, links: list[Link]) -> Rule:
        rule, is_negated, is_waived, is_demanded = Rule({}), False, False, False
        for name, given, _ in links:
            first = (given or Arguments()).get(0)
            if name in ("optional", "if", "default"):
                is_waived |= flag_of(first) is not False or name == "default"
                rule = rule.noting(default_of(self.vm, first)) if name == "default" else rule
                rule = rule.allowing(None) if name == "optional" and self._allows_null(first) else rule
            elif is_negated:
                is_demanded |= name == "isEmpty"
            else:
                rule = self._narrowed(rule, name, first)
                is_test = name.startswith("is") or name in ("exists", "notEmpty", "equals", "contains")
                is_demanded |= is_test and (name not in _PASS_EMPTY or bool(rule.plain.get("minLength")))
                is_demanded |= name == "matches" and not re.search(rule.plain.get("pattern", ""), "")
            is_negated = name == "not"
        return rule.optional(is_waived or not is_demanded)

    def _narrowed(self, rule: Rule, name: str, first: Value | None) -> Rule:
        def limit(key: str) -> float | None:
            return rules.limit_of(option_of(self.vm, first, key))

        if name in ("isIn", "equals") and (values := rules.scalars_of(self.vm, first)):
            return rule._replace(core=schemas.enum_of(values))
        if name in _SHAPES and "enum" not in rule.core:
            is_same_type = rule.kind == _SHAPES[name]["type"]
            rule = rule.having(**_SHAPES[name]) if is_same_type else rule._replace(core=_SHAPES[name])
        elif name in _TAKE_TEXT and not rule.core:
            rule = rule._replace(core=schemas.STRING)
        if name in ("isInt", "isFloat", "isArray") or (name == "isLength" and rule.kind == "string"):
            rule = rule.bounded(limit("min"), limit("max"))
            return rule.comparing("exclusiveMinimum", limit("gt")).comparing("exclusiveMaximum", limit("lt"))
        return rule.matching(rules.pattern_of(first)) if name == "matches" else rule

    def _allows_null(self, options: Value | None) -> bool:
        flags = (flag_of(option_of(self.vm, options, key)) for key in ("nullable", "checkFalsy"))
        return any(flags) or text_of(option_of(self.vm, options, "values")) in ("null", "falsy")

    def _matched(self, exchange: Exchange) -> Value:
        exchange.uses += 1
        claims = [one for one in exchange.notes.claims if one.evidence.extractor == self.name]
        fields = [
            Property(one.path[0], schemas.marked(one.schema, one.evidence), bool(one.is_required))
            for one in claims
            if len(one.path) == 1
        ]
        return Shaped(schemas.object_of(fields, claims[0].evidence) if fields else {})
