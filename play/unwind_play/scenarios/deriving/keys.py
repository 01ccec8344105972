"""The keys of rows: what they are called, where an answer has them, and one that no row has."""

import re
from typing import Any

from unwind_play.scenarios.deriving.api import Api, Route
from unwind_play.scenarios.deriving.inputs import Slot
from unwind_play.scenarios.deriving.samples import OWN, range_of
from unwind_play.scenarios.deriving.schemas import Shape, schema_of_column
from unwind_play.scenarios.names import folded, is_id, stem_of, words_of
from unwind_play.scenarios.places import Place

# It fits into 32 bits.
_ABSENT_NUMBER = 2_000_000_000
_ABSENT_TEXTS = {"uuid": "00000000-0000-4000-8000-000000000000", "objectid": "0" * 24}
_ATTRIBUTE = re.compile(r"[\w$]+\.(\w+)")


def key_for(creator: Route, parameter: str) -> str:
    """Return the field of a creator's row that a parameter stands for."""
    fields = creator.entity.fields if creator.entity else []
    last = "".join(words_of(parameter)[-1:])
    spellings = (folded(parameter), last) if not is_id(parameter) or last != "id" else ()
    if named := next((one.name for own in spellings for one in fields if folded(one.name) == own), None):
        return named
    if is_id(parameter) or stem_of(parameter) == stem_of(creator.noun):
        return next((one.name for one in fields if one.primary), "id")
    return last if words_of(parameter)[1:] and stem_of(creator.noun) in folded(parameter) else parameter


def place_of_key(api: Api, creator: Route, key: str) -> Place:
    """Guess where an answer has a key that its schema does not show."""
    answer = api.schemas.shape(creator.answer)
    given = (str(one.get("expression")) for one in creator.reach.of_kind("respond", "return"))
    is_bare = not answer.type and any(
        (found := _ATTRIBUTE.fullmatch(one)) and found[1] == key for one in given
    )
    if is_bare or answer.type in ("integer", "number", "string"):
        return ()
    wrappers = [one for one in answer.properties if one == "data" or stem_of(one) == stem_of(creator.noun)]
    return (*wrappers[:1], key)


def referent_of(api: Api, route: Route, slot: Slot, item: Shape) -> str | None:
    """Return the name of what a field holds the keys of."""
    shape = item if slot.shape.type == "array" else slot.shape
    if slot.place[0] not in ("body", "query") or shape.type in ("object", "boolean") or shape.choices:
        return None
    column = route.column(slot.name)
    # A list of texts under a relationship's name, such as `tags`, has names and not keys.
    is_key = (
        is_id(slot.name) or column or shape.type in ("integer", "number") or shape.text("format") == "uuid"
    )
    if is_key and (referent := api.referent(route, slot.name)):
        return referent
    related = route.entity.relationships if route.entity else []
    joined = [one.target for one in related if one.kind == "manyToMany"]
    is_key_list = slot.shape.type == "array" and item.type == "integer" and not column
    return joined[0] if is_key_list and len(joined) == 1 else None


def absent_key(api: Api, route: Route, slot: Slot) -> Any:
    is_list, is_path = slot.shape.type == "array", slot.place[0] == "path"
    shape = api.schemas.shape(slot.shape.keywords.get("items")) if is_list else slot.shape
    creator = api.creator_for_parameter(route, slot.name) if is_path else None
    column = creator.column(key_for(creator, slot.name)) if creator else route.column(slot.name)
    stored = api.schemas.shape(schema_of_column(column) if column else {})
    is_number = {shape.type, stored.type} & {"integer", "number"}
    key: Any = _ABSENT_TEXTS.get(shape.text("format") or stored.text("format"), f"absent{OWN}")
    if is_number or (is_id(slot.name) and not shape.type and not stored.type):
        key = min(_ABSENT_NUMBER, range_of(shape).high or _ABSENT_NUMBER)
    return [key] if is_list else key
