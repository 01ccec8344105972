"""Declare the parameters that come from the request, and give each the value that stands for it."""

import json

from unwind_analysis.detail import credentials
from unwind_analysis.detail.chains import flag_of
from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.symbols import Missing, Shaped
from unwind_analysis.evaluate.values import Value, is_none, text_of
from unwind_analysis.exchanges.python.fastapi.signatures import Parameter
from unwind_analysis.routing import templates
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.contract import FORM, JSON, MULTIPART, Location
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.typings.python.forms import take_apart
from unwind_analysis.validators.python.pydantic.fields import is_model
from unwind_analysis.validators.python.pydantic.options import is_required

EXTRACTOR = "fastapi"

_LOCATIONS: dict[str, Location] = {"path": "path", "query": "query", "header": "header", "cookie": "cookie"}


class Inputs:
    """`may_fail` says whether some request would not pass validation.

    `places` says where in the request each of the handler's own parameters is.
    """

    def __init__(self, exchange: Exchange) -> None:
        self.may_fail = False
        self.places: dict[str, str] = {}
        self._exchange = exchange
        self._path_names = set(templates.parameter_names(exchange.linked.template))
        self._body: dict[str, Parameter] = {}

    def is_in_path(self, parameter: Parameter) -> bool:
        return parameter.name in self._path_names and (parameter.marker is None or not parameter.is_sure)

    def take(self, parameter: Parameter, *, is_of_handler: bool) -> Value:
        exchange, alias = self._exchange, parameter.alias
        location = "path" if self.is_in_path(parameter) else _LOCATIONS.get(parameter.kind or "", "body")
        is_needed = location == "path" or is_required(parameter.options)
        is_text = schemas.is_unknown(parameter.schema) or _is_any_text(parameter.schema)
        self.may_fail |= not is_text or (is_needed and location != "path")
        if is_of_handler and alias:
            self.places[parameter.name] = location if self._is_model(parameter) else _place(location, alias)
        if alias is None or not (parameter.is_sure or location == "path"):
            exchange.notes.partial.update({location} if parameter.is_sure else {"query", "body"})
        elif location == "body":
            self._body.setdefault(parameter.name, parameter)
        elif self._is_model(parameter):
            for name, schema, is_wanted in schemas.properties_of(parameter.schema).values():
                evidence = schema.get(schemas.EVIDENCE) or _evidence(parameter)
                exchange.declare(
                    location, (parameter.spelled(name),), schema, evidence, is_required=is_wanted
                )
        else:
            # Outside JSON there is no null: a parameter that may be None is one that may be left out.
            schema = schemas.without_null(parameter.schema)
            exchange.declare(location, (alias,), schema, _evidence(parameter), is_required=is_needed)
            if scheme := credentials.scheme_of(location, alias, is_of_handler):
                if is_needed:
                    exchange.demand(EXTRACTOR, "required", refusal=None)
                found, default = exchange.credential(scheme), parameter.options.get("default")
                is_replaced = isinstance(found, Missing) and not is_needed and not is_none(default)
                return default if default and is_replaced else found
        if schemas.properties_of(parameter.schema) or schemas.items_of(parameter.schema):
            return exchange.session.typed(parameter.type)
        return Shaped({key: one for key, one in parameter.schema.items() if key != "default"}, parameter.name)

    def declare_body(self) -> None:
        """One parameter is the whole body, unless it asks to be embedded. Several are its fields."""
        listed = list(self._body.values())
        kinds = {one.kind for one in listed}
        has_file = any(one.get("format") == "binary" for one in schemas.walk(p.schema for p in listed))
        is_form = bool(kinds & {"form", "file"})
        media_type = MULTIPART if "file" in kinds or (is_form and has_file) else FORM if is_form else JSON
        told = {text_of(one.options.get("media_type")) for one in listed}
        media_type = (told.pop() if len(told) == 1 else None) or media_type
        for one in listed:
            is_embedded = len(listed) > 1 or bool(flag_of(one.options.get("embed")))
            is_embedded |= is_form and not self._is_model(one)
            if one.name in self.places:
                self.places[one.name] = _place("body", one.alias or one.name) if is_embedded else "body"
            self._exchange.declare(
                "body",
                (one.alias or one.name,) if is_embedded else (),
                schemas.without_null(one.schema) if is_form or not is_embedded else one.schema,
                _evidence(one),
                is_required=is_required(one.options),
                media_type=media_type,
            )

    def _is_model(self, parameter: Parameter) -> bool:
        return is_model(self._exchange.vm, take_apart(self._exchange.vm, parameter.type).base)


def _place(location: str, key: str) -> str:
    return f"{location}.{key}" if key.isidentifier() else f"{location}[{json.dumps(key)}]"


def _evidence(parameter: Parameter) -> Evidence:
    return Evidence("validator", EXTRACTOR, parameter.at)


def _is_any_text(schema: schemas.Schema) -> bool:
    plain = schemas.without_null(schema)
    return plain.get("type") == "string" and plain.keys() <= {"type", "default"}
