"""Read and write the register, which has every gap with its answers."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pydantic import ValidationError

from unwind_model.gaps import FORMAT_VERSION, Gap, StoredGaps

REGISTER_PATH = "gaps/register.json"


class Problem(NamedTuple):
    path: str
    cause: str


@dataclass(frozen=True)
class Register:
    """One with `problems` has no gaps, and must not be written over. `extra` has the unknown keys."""

    gaps: tuple[Gap, ...] = ()
    problems: tuple[Problem, ...] = ()
    extra: Mapping[str, Any] = field(default_factory=dict)


def read_register(files: Mapping[str, bytes]) -> Register:
    if REGISTER_PATH not in files:
        return Register()
    try:
        stored = _parsed(files[REGISTER_PATH])
    except OSError as error:
        return Register(problems=(Problem(REGISTER_PATH, f"cannot be read: {error.strerror}"),))
    except ValueError as error:
        return Register(problems=(Problem(REGISTER_PATH, str(error)),))
    return Register(tuple(stored.gaps), extra=stored.model_extra or {})


def register_bytes(gaps: Iterable[Gap], extra: Mapping[str, Any]) -> bytes:
    """The gaps go by id, so that a change of priority or of place moves nothing in the file."""
    listed = [data_of(one) for one in sorted(gaps, key=lambda one: one.id)]
    return json_bytes({"formatVersion": FORMAT_VERSION, **extra, "gaps": listed})


def data_of(gap: Gap) -> dict[str, Any]:
    return gap.model_dump(mode="json", by_alias=True, exclude_none=True)


def json_bytes(data: Any) -> bytes:
    return (json.dumps(data, indent=2, ensure_ascii=False) + "\n").encode(errors="replace")


def _parsed(content: bytes) -> StoredGaps:
    try:
        data = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"is not JSON: {error}") from error
    if not isinstance(data, dict) or "gaps" not in data:
        raise ValueError("is no register of gaps")
    if (version := data.get("formatVersion", FORMAT_VERSION)) != FORMAT_VERSION:
        raise ValueError(f"has the format {version!r}, and this Unwind reads {FORMAT_VERSION}")
    try:
        stored = StoredGaps.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        raise ValueError(f"is wrong at {'.'.join(map(str, first['loc']))}: {first['msg']}") from error
    seen = set()
    for gap in stored.gaps:
        if gap.id in seen:
            raise ValueError(f"has {gap.id} twice; put all its answers into one")
        seen.add(gap.id)
    return stored
