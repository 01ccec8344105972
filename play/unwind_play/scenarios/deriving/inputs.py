"""Fill a request's parameters and body, and remember what is known of each."""

import copy
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple
from urllib.parse import quote

from unwind_model.spec import EntityField
from unwind_play.parity.patterns import NOTHING
from unwind_play.scenarios.deriving.api import PARAMETER, Api, Route
from unwind_play.scenarios.deriving.samples import NoValueError, Variant, number_for, sample
from unwind_play.scenarios.deriving.schemas import Shape, is_scalar, schema_of_column
from unwind_play.scenarios.names import folded, is_id, is_secret, stem_of, words_of
from unwind_play.scenarios.places import Place, found_at, keys_of, leaves
from unwind_play.scenarios.variables import as_text, escaped, names_in

BODY = "body"
MOST_ITEMS = 50

_MOST_SLOTS = 400
_DEEPEST = 8
_DEEPEST_OPTIONAL = 4
_WEAK = ("usage", "model", "serializer")
_REPEATING = {"confirm", "confirmation", "confirmed", "repeat", "again", "verify", "re", "password2"}
_HEADER = re.compile(r"[\w-]+", re.ASCII)


class Slot(NamedTuple):
    """A place starts with the part of the request. What `is_given` came from a row or parity.yaml."""

    place: Place
    shape: Shape
    is_required: bool
    is_enforced: bool
    is_given: bool = False

    @property
    def name(self) -> str:
        return "".join(keys_of(self.place[1:])[-1:])

    @property
    def title(self) -> str:
        return ".".join(keys_of(self.place[1:])) or BODY


@dataclass
class Inputs:
    route: Route
    variant: Variant
    parts: dict[str, Any] = field(default_factory=dict)
    slots: list[Slot] = field(default_factory=list)

    @property
    def media_type(self) -> str:
        details = self.route.endpoint.request_details
        return (details and details.media_type) or "application/json"

    @property
    def is_json(self) -> bool:
        return "json" in self.media_type

    def at(self, place: Place) -> Any:
        return next(found_at(self.parts, place), NOTHING)

    def sent(self, name: str) -> Any:
        named = (one for one in self.slots if one.place[0] == BODY and folded(one.name) == folded(name))
        return next((value for one in named if is_scalar(value := self.at(one.place))), NOTHING)

    def with_value(self, place: Place, value: Any) -> "Inputs":
        """With NOTHING, the place is left out."""
        parts = copy.deepcopy(self.parts)
        holder: Any = next(found_at(parts, place[:-1]), {})
        if value is not NOTHING:
            holder[place[-1]] = value
        elif isinstance(holder, dict):
            holder.pop(place[-1], None)
        return replace(self, parts=parts)

    def request(self) -> dict[str, Any]:
        pieces = PARAMETER.split(self.route.endpoint.path)
        path = "".join(
            _segment(self.parts["path"][one])
            if position % 2
            else quote(one, "/%:@!&'()*+,;=", errors="replace")
            for position, one in enumerate(pieces)
        )
        headers = {name: as_text(one) for name, one in self.parts["header"].items()}
        if cookies := self.parts["cookie"]:
            headers["cookie"] = "; ".join(f"{name}={as_text(one)}" for name, one in cookies.items())
        if self.is_json and self.media_type != "application/json" and BODY in self.parts:
            headers["content-type"] = escaped(self.media_type)
        request = {"method": self.route.method, "path": path, "query": _form(self.parts["query"])}
        return {key: one for key, one in (request | {"headers": headers}).items() if one} | self._body()

    def _body(self) -> dict[str, Any]:
        body = self.parts.get(BODY, NOTHING)
        if body is NOTHING or self.is_json:
            return {} if body is NOTHING else {"json": body}
        if "form" not in self.media_type or not isinstance(body, dict):
            return {"text": as_text(body), "headers": {"content-type": escaped(self.media_type)}}
        uploads = {
            escaped(one.name) for one in self.slots if one.shape.text("format") == "binary"
        }.intersection(body)
        files = {key: {"name": "sample.txt", "text": "sample"} for key in body if key in uploads}
        return {"form": _form({k: v for k, v in body.items() if k not in files})} | (
            {"files": files} if files else {}
        )


@dataclass
class Filler:
    """`supply` gives a slot's value where it is not to be made up, or else NOTHING."""

    api: Api
    inputs: Inputs
    supply: Callable[[Slot], Any]
    is_full: bool = False

    def fill(self) -> Inputs:
        """It raises NoValueError."""
        route, parts = self.inputs.route, self.inputs.parts
        parts |= {"path": {}, "query": {}, "header": {}, "cookie": {}}
        declared = {(one.location, one.name): one for one in route.endpoint.parameters}
        for name in route.parameters:
            schema = own.json_schema if (own := declared.get(("path", name))) else {}
            parts["path"][name] = self._value(
                Slot(("path", name), self.api.schemas.shape(schema), True, False)
            )
        for (location, name), one in declared.items():
            if location == "query" or (location != "path" and one.required and _HEADER.fullmatch(name)):
                shape, is_enforced = (
                    self.api.schemas.shape(one.json_schema),
                    one.evidence in (None, "validator"),
                )
                self._put(parts[location], Slot((location, escaped(name)), shape, one.required, is_enforced))
        details = route.endpoint.request_details
        is_unread = BODY in route.endpoint.partial and route.entity and route.method != "DELETE"
        if not route.is_safe and (route.endpoint.request is not None or is_unread):
            shape = self.api.schemas.shape(route.endpoint.request)
            is_enforced = not details or details.evidence in (None, "validator")
            shape = shape if shape.type else shape.with_keywords({"type": "object"})
            parts[BODY] = self._value(
                Slot((BODY,), shape, True, is_enforced and bool(route.endpoint.request))
            )
        return self.inputs

    def _put(self, holder: dict[str, Any], slot: Slot, *, is_wanted: bool = False) -> None:
        if not (slot.is_required or is_wanted):
            self.inputs.slots.append(slot)
            return
        before = len(self.inputs.slots)
        try:
            holder[str(slot.place[-1])] = self._value(slot)
        except NoValueError:
            if slot.is_required:
                raise
            del self.inputs.slots[before:]

    def _value(self, slot: Slot) -> Any:
        if len(self.inputs.slots) > _MOST_SLOTS or len(slot.place) > _DEEPEST:
            raise NoValueError(f"{slot.name or 'its body'} is too large, or holds itself")
        given = self.supply(slot) if isinstance(slot.place[-1], str) and slot.name else NOTHING
        self.inputs.slots.append(slot._replace(is_given=given is not NOTHING))
        if given is not NOTHING:
            return given
        route, shape, variant = self.inputs.route, slot.shape, self.inputs.variant
        column = route.column(slot.name) if slot.name else None
        stored = self.api.schemas.shape(schema_of_column(column) if column else {})
        if shape.type == "string" and stored.type in ("integer", "number") and not shape.choices:
            return as_text(number_for(slot.name, stored, variant))
        if shape.type in (None, stored.type):
            shape = replace(shape, keywords={**stored.keywords, **shape.keywords})
        is_wrapper = len(slot.place) == 2 and slot.place[0] == BODY and self._names_row(slot.name)
        if shape.type == "object" or (shape.type is None and is_wrapper):
            return self._object(slot, is_row=is_wrapper or not slot.name)
        if shape.type != "array":
            return sample(slot.name, shape, variant)
        count = max(shape.count("minItems") or 0, int(shape.count("maxItems") != 0))
        if count > MOST_ITEMS:
            raise NoValueError(f"{slot.name} needs too many items")
        item = self.api.schemas.shape(shape.keywords.get("items"))
        return [self._item(Slot((*slot.place, at), item, True, slot.is_enforced), at) for at in range(count)]

    def _item(self, slot: Slot, position: int) -> Any:
        variant = self.inputs.variant
        self.inputs.variant = variant._replace(number=variant.number + position)
        try:
            return self._value(slot)
        finally:
            self.inputs.variant = variant

    def _object(self, slot: Slot, *, is_row: bool) -> dict[str, Any]:
        route, details = self.inputs.route, self.inputs.route.endpoint.request_details
        is_weak = not route.endpoint.request or bool(details and details.evidence in _WEAK)
        properties = dict.fromkeys(slot.shape.required) | dict(slot.shape.properties)
        is_open = not properties or (is_weak and route in self.api.creators)
        if is_row and is_open and not slot.is_enforced and not any(map(self._names_row, properties)):
            known = {folded(one) for one in properties}
            columns = [one for one in (route.entity.fields if route.entity else ()) if _is_needed(one)]
            properties |= {one.name: {} for one in columns if folded(one.name) not in known}
        holder: dict[str, Any] = {}
        for name, schema in properties.items():
            shape = self.api.schemas.shape(schema)
            is_enforced = slot.is_enforced and shape.evidence in (None, "validator")
            inner = Slot((*slot.place, escaped(name)), shape, name in slot.shape.required, is_enforced)
            if not shape.keywords.get("readOnly"):
                is_wanted = (is_weak or self.is_full) and self._may_add(inner, is_weak=is_weak)
                self._put(holder, inner, is_wanted=is_wanted)
        for name in holder:
            if is_secret(name) and _REPEATING.intersection(words_of(name)):
                others = (one for one in reversed(holder) if is_secret(one) and one != name)
                holder[name] = holder[max(others, key=lambda one: "new" in words_of(one), default=name)]
        return holder

    def _may_add(self, slot: Slot, *, is_weak: bool) -> bool:
        """An optional field is left out where it would move the row, or lock its owner out."""
        route = self.inputs.route
        column, lifecycles = route.column(slot.name), route.entity.lifecycles if route.entity else []
        is_state = any(folded(one.field) == folded(slot.name) for one in lifecycles)
        is_key = (is_id(slot.name) and not stem_of(slot.name)) or bool(column and column.primary)
        is_locking = is_secret(slot.name) and not (is_weak and route.method == "POST")
        is_dropped = (route.entity and route.entity.id, folded(slot.name)) in self.api.dropped_fields
        return len(slot.place) <= _DEEPEST_OPTIONAL and not (is_state or is_key or is_locking or is_dropped)

    def _names_row(self, name: str) -> bool:
        route = self.inputs.route
        nouns = (route.noun, route.entity.name if route.entity else "")
        is_column = route.column(name) or is_id(name)
        return bool(name) and not is_column and stem_of(name) in map(stem_of, nouns)


def _is_needed(column: EntityField) -> bool:
    has_value = column.default is not None or column.default_expression or column.nullable
    return (
        not has_value and column.generated in (None, "none") and not (column.primary and not column.generated)
    )


def _segment(value: Any) -> str:
    text = as_text(value)
    return text if any(names_in(text)) else quote(text, safe="", errors="replace")


def _form(fields: dict[str, Any]) -> dict[str, Any]:
    """An inner object is spelled with brackets, as Rails, PHP and Express read it."""
    form: dict[str, Any] = {}
    for place, value in leaves(fields):
        first, *inner = keys_of(place)
        name = first + "".join(f"[{one}]" for one in inner)
        form[name] = [*form.get(name, ()), value] if len(place) > len(keys_of(place)) else value
    return form
