"""Give a Spec the named schemas that a new part of it refers to."""

from itertools import count
from typing import Any

from unwind_analysis.drift.drafts import Drafts
from unwind_analysis.drift.writing import mapping_at
from unwind_analysis.saved_drift.sides import Sides
from unwind_analysis.shapes.schemas import EVIDENCE
from unwind_model.spec import SCHEMA_PREFIX


def shelve(sides: Sides, drafts: Drafts, data: Any) -> Any:
    """Return a copy of stored data that refers to the Spec's own schemas, which gain those that they lack."""
    if isinstance(data, list):
        return [shelve(sides, drafts, one) for one in data]
    if not isinstance(data, dict):
        return data
    return {
        key: SCHEMA_PREFIX + _name(sides, drafts, value.removeprefix(SCHEMA_PREFIX))
        if key == "$ref"
        and isinstance(value, str)
        and value.removeprefix(SCHEMA_PREFIX) in sides.named_schemas
        else shelve(sides, drafts, value)
        for key, value in data.items()
    }


def _name(sides: Sides, drafts: Drafts, name: str) -> str:
    """A saved schema of that name is the same one, unless the code has it elsewhere and with other fields."""
    schema, shelf = sides.named_schemas[name], mapping_at(sides.draft(drafts, ()), "schemas")
    choices = (f"{name}{number if number > 1 else ''}" for number in count(1))
    chosen = next(one for one in choices if one not in shelf or not _is_stranger(shelf[one], schema))
    if chosen not in shelf:
        # It may lead back to itself.
        shelf[chosen] = schema
        shelf[chosen] = shelve(sides, drafts, schema)
    return chosen


def _is_stranger(saved: dict[str, Any], fresh: dict[str, Any]) -> bool:
    files = {mark.get("file") for one in (saved, fresh) if isinstance(mark := one.get(EVIDENCE), dict)}
    return len(files) > 1 and set(saved.get("properties") or ()) != set(fresh.get("properties", ()))
