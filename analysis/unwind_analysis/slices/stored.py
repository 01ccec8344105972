"""Read and write the slices' JSON files."""

import json
import re
from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import ValidationError

from unwind_model.slices import FORMAT_VERSION, Problem, Stored

_S = TypeVar("_S", bound=Stored)

_MERGE_MARKER = re.compile(rb"^(<{7}|>{7}) ", re.MULTILINE)


class SliceError(Exception):
    """The message is the cause, and is fit to show."""


def read_stored(files: Mapping[str, bytes], path: str, kind: type[_S], problems: list[Problem]) -> _S | None:
    """A file that is damaged adds to `problems`."""
    try:
        return validated(object_in(content_of(files, path)), kind) if path in files else None
    except SliceError as error:
        problems.append(Problem(path=path, cause=str(error)))
        return None


def content_of(files: Mapping[str, bytes], path: str) -> bytes:
    try:
        return files[path]
    except OSError as error:
        raise SliceError(f"it cannot be read: {error.strerror}") from error


def object_in(content: bytes) -> dict[str, Any]:
    """It raises SliceError."""
    try:
        data = json.loads(content, object_pairs_hook=_without_repeats, parse_constant=_refuse)
    except UnicodeDecodeError as error:
        raise SliceError("it is not UTF-8") from error
    except (ValueError, RecursionError) as error:
        if _MERGE_MARKER.search(content):
            raise SliceError("it has the markers of an unfinished merge") from error
        raise SliceError(f"it is not JSON: {error}" if content.strip() else "it is empty") from error
    if not isinstance(data, dict):
        raise SliceError("it should be a JSON object")
    return data


def validated(data: Any, kind: type[_S]) -> _S:
    """It raises SliceError."""
    version = data.get("formatVersion") if isinstance(data, dict) else None
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise SliceError(
            f"it has the format {version}, and this version of Unwind reads {FORMAT_VERSION}; upgrade Unwind"
        )
    try:
        return kind.model_validate(data)
    except ValidationError as error:
        raise SliceError(fault_in(error)) from error


def fault_in(error: ValidationError) -> str:
    fault = error.errors()[0]
    name = ".".join(map(str, fault["loc"])) or "it"
    wording = re.sub(r"a valid dictionary.*", "an object", fault["msg"].removeprefix("Input "))
    return (
        f"{name} is missing" if fault["type"] == "missing" else f"{name} {wording.replace('a valid ', 'a ')}"
    )


def stored_bytes(data: Mapping[str, Any]) -> bytes:
    return f"{json.dumps(data, indent=2, ensure_ascii=False)}\n".encode(errors="backslashreplace")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        keys = [key for key, _ in pairs]
        raise SliceError(f"it has the key {next(key for key in keys if keys.count(key) > 1)!r} twice")
    return found


def _refuse(constant: str) -> None:
    raise ValueError(f"{constant} is no number")
