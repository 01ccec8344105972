"""Take what people added to a node apart into notes, and put notes onto another copy of it."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from unwind_analysis.saved.additions import Form, split
from unwind_analysis.saved.completing import Data, complete_member
from unwind_analysis.saved.operations import scanned_operations
from unwind_model.spec import CURATED_KEYS, Endpoint, Entity

# The keys from the node to a note. A list's member goes by its name, or else by its position.
Place = tuple[str, ...]
Notes = dict[Place, Any]

# A last step that starts so stands for a whole member that was added to a list.
_MEMBER = "+"
_FORMS = {"endpoints": Form(Endpoint), "entities": Form(Entity), "schemas": Form("schema")}


def notes_of(key: str, node: Data) -> Notes:
    """`key` is the part of the Spec that has the node."""
    node = node if key == "schemas" else complete_member(key, node)
    if key in _FORMS:
        scanned = split(node, _FORMS[key])[0]
    else:
        written = {name: part for name, part in node.items() if name not in CURATED_KEYS}
        scanned = next(iter(scanned_operations([node])), written)
    if "fields" in scanned:
        # A field that a person wrote is a fact, and may have notes of its own.
        scanned["fields"] = [
            {name: part for name, part in one.items() if name not in CURATED_KEYS}
            for one in _with_written(node["fields"], scanned["fields"])
        ]
    return {place: value for place, value in _beyond(node, scanned, ()) if place[0] != "aliases"}


def put_note(node: Data, place: Place, value: Any) -> bool:
    """None takes the note away. Say whether the node has the place."""
    holder: Any = node
    is_member = place[-1].startswith(f"{_MEMBER}{{")
    for step in place[: -2 if is_member else -1]:
        holder = _inner(holder, step)
    if not isinstance(holder, dict):
        return False
    if is_member:
        members = holder.get(place[-2])
        others = [one for one in (members if isinstance(members, list) else ()) if _step(one) != place[-1]]
        holder[place[-2]] = others + [value] * (value is not None)
    elif value is not None:
        holder[place[-1]] = value
    elif place == ("priority",) and "method" in node:
        holder["priority"] = "MUST"
    else:
        holder.pop(place[-1], None)
    return True


def subject_of(place: Place) -> str:
    return ".".join(one for one in place if not one.startswith(f"{_MEMBER}{{"))


def _with_written(members: list[Data], scanned: list[Data]) -> list[Data]:
    by_name = {one.get("name"): one for one in scanned}
    return [by_name.get(one.get("name"), one) for one in members]


def _beyond(value: Any, scanned: Any, place: Place) -> Iterator[tuple[Place, Any]]:
    if value == scanned or value is None:
        return
    if isinstance(value, dict) and isinstance(scanned, dict):
        for key, part in value.items():
            yield from _beyond(part, scanned.get(key), (*place, key))
    elif place[-1] in ("provenance", "confirmations") and isinstance(value, list):
        yield from (((*place, _step(one)), one) for one in value if one not in (scanned or ()))
    elif isinstance(value, list) and isinstance(scanned, list) and len(value) == len(scanned):
        for position, (one, other) in enumerate(zip(value, scanned, strict=True)):
            yield from _beyond(one, other, (*place, _name(one) or str(position)))
    else:
        yield place, value


def _step(member: Any) -> str:
    return _MEMBER + json.dumps(member if isinstance(member, dict) else {"": member}, sort_keys=True)


def _name(member: Any) -> str | None:
    if not isinstance(member, dict) or "name" not in member:
        return None
    return f"{member['in']} {member['name']}" if "in" in member else str(member["name"])


def _inner(holder: Any, step: str) -> Any:
    if not isinstance(holder, list):
        return holder.get(step) if isinstance(holder, dict) else None
    with suppress(ValueError, IndexError):
        return next((one for one in holder if _name(one) == step), None) or holder[int(step)]
    return None
