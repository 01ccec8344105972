"""The `RequestParser` of Flask-RESTful and Flask-RESTX."""

from collections.abc import Iterator
from functools import partial

from unwind_analysis.detail.chains import default_of, flag_of, number_of, site_of, texts_of
from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.machine import DetailMachine
from unwind_analysis.detail.symbols import Shaped, unknown
from unwind_analysis.evaluate.calls import origin_of_call
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import (
    NONE,
    Arguments,
    Builtin,
    Const,
    Library,
    Native,
    Value,
    is_none,
    text_of,
)
from unwind_analysis.exchanges.python.flask import errors
from unwind_analysis.exchanges.python.flask.context import inputs_named, may_have_body
from unwind_analysis.routing.recorder import alternatives
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.schemas import Property, Schema
from unwind_analysis.typings.python.annotations import text
from unwind_analysis.typings.python.declarations import last_name, made_with
from unwind_analysis.validators.python.limits import choices_of

_TYPES: dict[str, Schema] = {
    "str": schemas.STRING,
    "int": schemas.INTEGER,
    "float": schemas.NUMBER,
    "bool": schemas.BOOLEAN,
    "boolean": schemas.BOOLEAN,
    "dict": {"type": "object"},
    "list": {"type": "array"},
    "natural": {"type": "integer", "minimum": 0},
    "positive": {"type": "integer", "minimum": 1},
    "FileStorage": schemas.BINARY,
    "datetime_from_iso8601": schemas.DATE_TIME,
    **dict.fromkeys(("date", "date_from_iso8601"), text("date")),
    **dict.fromkeys(("url", "URL"), text("uri")),
    **{name: text(name) for name in ("email", "ipv4", "ipv6")},
    "UUID": text("uuid"),
}


class Parser(Native):
    """Each argument is in a slot, so that one which a request adds is taken back."""

    def __init__(self, vm: DetailMachine, package: str) -> None:
        super().__init__()
        self._vm = vm
        self._package = package

    def member(self, vm: Machine, name: str, this: Value) -> Value | None:
        match name:
            case "add_argument" | "replace_argument" | "remove_argument":
                return Builtin(partial(self._set, keeps=name != "remove_argument"))
            case "copy":
                return Builtin(self._copy)
            case "parse_args":
                return Builtin(self._parse)
        return None

    def declare(self, exchange: Exchange, evidence: Evidence) -> Schema:
        """Take note of the inputs, and return the shape of what is parsed from them."""
        parsed = []
        for name, added, is_sure in self._arguments():
            given = made_with(added)
            own, schema = evidence._replace(at=site_of(added) or evidence.at), self._schema(given)
            if (source := inputs_named(exchange, _location(exchange, given))) is not None:
                is_required = is_sure and bool(flag_of(given.named.get("required")))
                media_type = source.claim.media_type
                exchange.declare(
                    source.location, (name,), schema, own, is_required=is_required, media_type=media_type
                )
            parsed.append(
                Property(text_of(given.named.get("dest")) or name, schemas.marked(schema, own), True)
            )
        return schemas.object_of(parsed, evidence)

    def _arguments(self) -> Iterator[tuple[str, Value, bool]]:
        for key in list(self.slots):
            held = self._vm.read(self, key) or NONE
            if isinstance(key, tuple):
                added = next((one for _, one in alternatives(held) if not is_none(one)), None)
                yield from [(key[0], added, added is held)] if added else []

    def _set(self, vm: Machine, given: Arguments, *, keeps: bool) -> Value:
        if name := text_of(given.get(0, "name")):
            added = Library("an argument", origin=origin_of_call(vm, Library(self._package), given))
            vm.write(self, (name,), added if keeps else NONE)
        return self

    def _copy(self, vm: Machine, given: Arguments) -> Value:
        copy = Parser(self._vm, self._package)
        copy.slots.update(self.slots)
        return copy

    def _parse(self, vm: Machine, given: Arguments) -> Value:
        if (exchange := self._vm.exchange) is None:
            return unknown()
        self._vm.note_thrown(errors.http_error(Const(400)))
        return Shaped(self.declare(exchange, Evidence("validator", self._package, exchange.here)))

    def _schema(self, given: Arguments) -> Schema:
        kind, named = given.named.get("type"), given.named
        schema = _TYPES.get(last_name(kind), {}) if kind else schemas.STRING
        bounds = [number_of(one) for one in made_with(kind).positional[:2]]
        if last_name(kind) == "int_range" and len(bounds) == 2 and None not in bounds:
            schema = {"type": "integer", "minimum": bounds[0], "maximum": bounds[1]}
        elif last_name(kind) == "regex" and (pattern := text_of(made_with(kind).get(0))):
            schema = {"type": "string", "pattern": pattern}
        schema = {**schema, **choices_of(self._vm, named.get("choices"))}
        if text_of(named.get("action")) in ("append", "split"):
            schema = schemas.array_of(schema)
        return (
            schema
            if is_none(given.at(1, "default"))
            else {**schema, **default_of(self._vm, given.get(1, "default"))}
        )


def _location(exchange: Exchange, given: Arguments) -> str:
    """Of several places, take the one that a client would use for this method."""
    listed = texts_of(given.named.get("location")) or ["json", "values"]
    in_body = [one for one in listed if one in ("json", "form", "files", "get_json")]
    others = [one for one in listed if one not in in_body]
    first = (in_body + others if may_have_body(exchange) else others + in_body)[0]
    return "json" if first == "get_json" else first
