"""Tell what Unwind wrote into an export from what people did, by the marks that it leaves on each fact."""

from collections.abc import Iterator
from copy import deepcopy
from typing import Any

from unwind_analysis.drift.fields.mending import unrequire
from unwind_analysis.drift.statuses import DESCRIPTIONS
from unwind_analysis.drift.writing import Json
from unwind_analysis.openapi.extensions import MARKS
from unwind_analysis.shapes.schemas import EVIDENCE

_SHELF = "#/components/schemas/"
_INTENT = ("description", "summary", "title", "example", "examples", "deprecated", "externalDocs")


def refresh(old: Any, new: Any) -> None:
    """Bring the marks up to date, and drop the facts that are gone unless a person has described them."""
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for pair in zip(old, new, strict=True):
            refresh(*pair)
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return
    for key in MARKS:
        if key in new:
            old[key] = deepcopy(new[key])
        elif key in old:
            del old[key]
    named = set(member(old, "properties"))
    for key, value in list(old.items()):
        if key == "parameters" and isinstance(value, list):
            _refresh_parameters(value, new.get(key, []))
        elif key in new:
            refresh(value, new[key])
        elif isinstance(value, dict) and EVIDENCE in value and is_disposable(value):
            del old[key]
    for name in named - member(old, "properties").keys():
        unrequire(old, name)


def _refresh_parameters(old: list[Any], new: list[Json]) -> None:
    by_name = {(one["in"], one["name"]): one for one in new}
    in_path = iter([one for one in new if one["in"] == "path"])
    for one in [one for one in old if isinstance(one, dict)]:
        is_in_path = one.get("in") == "path"
        if (
            fresh := next(in_path, None)
            if is_in_path
            else by_name.get((str(one.get("in")), str(one.get("name"))))
        ):
            refresh(one, fresh)
        elif not is_in_path and is_disposable(one):
            old.remove(one)


def is_disposable(value: Any) -> bool:
    """Say whether Unwind wrote it, and no person has added a word."""
    parts = list(mappings(value))
    return any(EVIDENCE in one for one in parts) and not any(
        (key in _INTENT and said not in DESCRIPTIONS and not (isinstance(said, dict) and EVIDENCE in said))
        or (key.startswith("x-") and not key.startswith(EVIDENCE))
        for one in parts
        for key, said in one.items()
    )


def used_schemas(data: Json) -> set[str]:
    references = (str(one["$ref"]) for one in mappings(data) if "$ref" in one)
    return {one.removeprefix(_SHELF).partition("/")[0] for one in references if one.startswith(_SHELF)}


def mappings(value: Any) -> Iterator[Json]:
    pending = [value]
    for one in pending:
        if isinstance(one, dict):
            yield one
            pending += one.values()
        elif isinstance(one, list):
            pending += one


def member(data: Json, key: str) -> Json:
    found = data.get(key)
    return found if isinstance(found, dict) else {}
