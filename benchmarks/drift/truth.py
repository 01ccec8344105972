"""The well-evidenced facts of a document: those that the Spec is sure of, and on which the two agree.

It reads only the stored Spec and the document's data, and nothing of the comparison that it is to judge.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from http import HTTPStatus
from typing import Any, NamedTuple

from benchmarks.corpus.score import shape
from benchmarks.drift.source import Json, Pointer, value_at

WELL_EVIDENCED = 0.8
METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace")
BOUNDS = [
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"),
    *("minLength", "maxLength", "minItems", "maxItems"),
]
NULL = {"type": "null"}

_STATEMENT_LINES = 2


class Fact(NamedTuple):
    """`at` is the node that states it, and `name` tells it from others there."""

    aspect: str
    at: Pointer
    name: str = ""


class _Value(NamedTuple):
    """A schema stands at `slot`. Its `core` is behind any references and wrappers."""

    slot: Pointer
    at: Pointer
    core: Json
    is_nullable: bool
    confidence: float


def facts_of(document: Json, spec: Json, read_file: Callable[[str], str]) -> dict[Fact, set[str]]:
    """Return each fact with the endpoints that it holds for."""
    served = defaultdict(list)
    for endpoint in spec["endpoints"]:
        served[endpoint["method"].lower(), shape(endpoint["path"])].append(endpoint)
    found = defaultdict(set)
    for at, _ in operations(document):
        endpoints = served[str(at[2]), shape(base_of(document) + str(at[1]))]
        for fact in (
            _Reader(document, spec, at, endpoints[0], read_file).facts() if len(endpoints) == 1 else ()
        ):
            found[fact].add(endpoints[0]["id"])
    return found


def operations(document: Json) -> list[tuple[Pointer, Json]]:
    return [
        (("paths", path, method), operation)
        for path, item in document["paths"].items()
        for method, operation in item.items()
        if method in METHODS
    ]


def base_of(document: Json) -> str:
    url: str = document.get("basePath") or next((one["url"] for one in document.get("servers", ())), "")
    return re.sub(r"^\w+://[^/]*", "", url).rstrip("/")


def schemes_of(document: Json) -> Json:
    schemes: Json = document.get("components", {}).get("securitySchemes", {})
    return schemes or document.get("securityDefinitions", {})


class _Reader:
    def __init__(
        self, document: Json, spec: Json, at: Pointer, endpoint: Json, read_file: Callable[[str], str]
    ) -> None:
        self._read_file = read_file
        self._document, self._spec, self._at, self._endpoint = document, spec, at, endpoint
        self._operation: Json = value_at(document, at)
        self._seen: set[tuple[Pointer, int, str]] = set()

    def facts(self) -> Iterator[Fact]:
        # To leave out a route that is hidden from the schema is no drift.
        if self._endpoint["confidence"] >= WELL_EVIDENCED and not self._endpoint["hidden"]:
            yield Fact("endpoint", self._at)
        yield from self._security()
        yield from self._parameters()
        yield from self._body()
        yield from self._responses()

    def _security(self) -> Iterator[Fact]:
        endpoint, listed = self._endpoint, self._operation.get("security", self._document.get("security"))
        stated = "none" if not listed else "required" if all(listed) else "optional"
        guards = (one["confidence"] for one in endpoint["guards"] if one["auth"] == stated)
        is_sure = max(guards, default=endpoint["confidence"]) >= WELL_EVIDENCED
        if is_sure and stated == endpoint["auth"] and schemes_of(self._document):
            yield Fact("security", self._at, stated)

    def _parameters(self) -> Iterator[Fact]:
        endpoint = self._endpoint
        known = {(one["in"], one["name"]): one for one in endpoint["parameters"] + self._form_fields()}
        for place, stated in enumerate(self._operation.get("parameters", ())):
            at, actual = (*self._at, "parameters", place), known.get((stated.get("in"), stated.get("name")))
            if actual is None or actual["confidence"] < WELL_EVIDENCED:
                continue
            if stated["in"] != "path":
                yield Fact("parameter", at, stated["name"])
                if stated.get("required", False) == actual["required"]:
                    yield Fact("required flag", at, stated["name"])
            if stated["in"] == "query" and "query" not in endpoint["partial"]:
                yield Fact("whole query", self._at)
            slot = (*at, "schema") if "schema" in stated else at
            yield from self._value(slot, actual["schema"], actual["confidence"], "parameter")

    def _form_fields(self) -> list[Json]:
        if "request" not in self._endpoint:
            return []
        body = _read(
            self._spec, (), self._endpoint["request"], self._endpoint["requestDetails"]["confidence"]
        )
        return [
            {
                "in": "formData",
                "name": name,
                "schema": schema,
                "required": name in body.core.get("required", ()),
                "confidence": _read(self._spec, (), schema, body.confidence).confidence,
            }
            for name, schema in body.core.get("properties", {}).items()
        ]

    def _body(self) -> Iterator[Fact]:
        details, listed = self._endpoint.get("requestDetails"), self._operation.get("parameters", ())
        places: list[Pointer] = [("parameters", n) for n, one in enumerate(listed) if one.get("in") == "body"]
        places += [("requestBody",)] * ("requestBody" in self._operation)
        for at in ((*self._at, *place) for place in places):
            if details and details["confidence"] >= WELL_EVIDENCED:
                if value_at(self._document, at).get("required") == details["required"]:
                    yield Fact("required flag", at)
                yield from self._payload(at, self._endpoint["request"], details, "request")

    def _responses(self) -> Iterator[Fact]:
        for status, details in self._endpoint["responseDetails"].items():
            is_listed = status.isdigit() and status in self._operation.get("responses", ())
            if is_listed and details["confidence"] >= WELL_EVIDENCED:
                at = (*self._at, "responses", status)
                is_success = status < "400"
                # The framework's own errors are no drift, and neither is the envelope that it puts others in.
                if is_success or self._is_named(status, details):
                    yield Fact("success status" if is_success else "error status", at[:-1], status)
                if is_success or details["evidence"] != "framework":
                    yield from self._payload(at, self._endpoint["responses"][status], details, "response")

    def _is_named(self, status: str, details: Json) -> bool:
        """Say whether the statements that the Spec cites for a status have its number or its name."""
        cited = (one for one in details["provenance"] if "file" in one)
        lines = (
            self._read_file(one["file"]).split("\n")[one["line"] - 1 :][:_STATEMENT_LINES] for one in cited
        )
        letters = re.sub(r"[\W_]", "", "".join(map("".join, lines))).lower()
        return status in letters or HTTPStatus(int(status)).phrase.replace(" ", "").lower() in letters

    def _payload(self, at: Pointer, schema: Json, details: Json, side: str) -> Iterator[Fact]:
        content = value_at(self._document, at).get("content", {})
        at = (*at, "content", details["mediaType"]) if details.get("mediaType") in content else at
        if "schema" in value_at(self._document, at):
            yield from self._value((*at, "schema"), schema, details["confidence"], side)

    def _value(self, slot: Pointer, schema: Json, confidence: float, side: str) -> Iterator[Fact]:
        stated = _read(self._document, slot, value_at(self._document, slot), 1)
        actual = _read(self._spec, (), schema, confidence)
        ours, theirs = stated.core, actual.core
        key = (slot, id(theirs), side)
        if actual.confidence < WELL_EVIDENCED or ours.get("type") != theirs.get("type") or key in self._seen:
            return
        self._seen.add(key)
        if isinstance(ours.get("type"), str):
            yield Fact("type", stated.at)
            # A parameter or a form has no way to send null.
            if slot[-2] == "properties" and self._is_json(side) and stated.is_nullable == actual.is_nullable:
                yield Fact("nullable" if stated.is_nullable else "not nullable", slot)
        if "enum" in ours and set(map(str, ours["enum"])) == set(map(str, theirs.get("enum", ()))):
            yield Fact("enum", stated.at)
        yield from (Fact("bound", stated.at, one) for one in BOUNDS if ours.get(one, "") == theirs.get(one))
        for keyword in ("items", "additionalProperties"):
            if isinstance(ours.get(keyword), dict) and isinstance(theirs.get(keyword), dict):
                yield from self._value((*stated.at, keyword), theirs[keyword], actual.confidence, side)
        options = {_name(one): one for word in ("anyOf", "oneOf") for one in theirs.get(word, ())}
        for word in ("anyOf", "oneOf"):
            for place, one in enumerate(ours.get(word, ())):
                if "$ref" in one and (partner := options.get(_name(one))):
                    yield from self._value((*stated.at, word, place), partner, actual.confidence, side)
        if ours.get("properties") and theirs.get("properties") and side != "parameter":
            yield from self._fields(stated, actual, side)

    def _is_json(self, side: str) -> bool:
        return side == "response" or "json" in self._endpoint.get("requestDetails", {}).get("mediaType", "")

    def _fields(self, stated: _Value, actual: _Value, side: str) -> Iterator[Fact]:
        is_partial = side == "request" and "body" in self._endpoint["partial"]
        if not (is_partial or actual.core.get("additionalProperties", False) is not False):
            yield Fact(f"whole {side}", stated.at)
        unsent = "readOnly" if side == "request" else "writeOnly"
        for name, own in stated.core["properties"].items():
            schema = actual.core["properties"].get(name)
            if schema is None or own.get(unsent) or schema.get(unsent):
                continue
            if _read(self._spec, (), schema, actual.confidence).confidence >= WELL_EVIDENCED:
                yield Fact(f"{side} field", stated.at, name)
                if (name in stated.core.get("required", ())) == (name in actual.core.get("required", ())):
                    yield Fact("required list", stated.at, name)
                yield from self._value((*stated.at, "properties", name), schema, actual.confidence, side)


def _read(root: Json, slot: Pointer, schema: Any, confidence: float) -> _Value:
    at, is_nullable = slot, False
    while isinstance(schema, dict):
        confidence = min(confidence, schema.get("x-unwind", {}).get("confidence", 1))
        is_nullable |= bool(schema.get("nullable") or schema.get("x-nullable"))
        word = next((one for one in ("anyOf", "oneOf", "allOf") if one in schema), "")
        options = [(n, one) for n, one in enumerate(schema.get(word, ())) if one != NULL]
        is_nullable |= NULL in schema.get(word, ())
        if "$ref" in schema:
            at = tuple(schema["$ref"].split("/")[1:])
            schema = value_at(root, at)
        elif len(options) == 1:
            at, schema = (*at, word, options[0][0]), options[0][1]
        else:
            return _Value(slot, at, schema, is_nullable, confidence)
    return _Value(slot, at, {}, is_nullable, confidence)


def _name(schema: Json) -> str:
    return str(schema.get("$ref")).rpartition("/")[2]
