"""Read and write the client's own JSON files."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

from unwind_server.artifacts.decoding import text_of
from unwind_server.sync.errors import SyncError

FORMAT_VERSION = 1


def read_object(file: Path, advice: str) -> dict[str, Any] | None:
    """Return None if there is no such file. `advice` says how to replace one that is damaged."""
    if not file.exists():
        return None
    if not file.is_file():
        raise SyncError(f"{file} is not a file")
    try:
        data = json.loads(text_of(file.read_bytes()) or "", object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        raise SyncError(f"{file}:{error.lineno}: it is not JSON: {error.msg}. {advice}") from error
    except (RecursionError, ValueError) as error:
        raise SyncError(f"{file}: {error}. {advice}") from error
    if not isinstance(data, dict):
        raise SyncError(f"{file}: it should be a JSON object. {advice}")
    if (version := data.get("formatVersion", FORMAT_VERSION)) not in (FORMAT_VERSION, str(FORMAT_VERSION)):
        raise SyncError(
            f"{file}: its formatVersion is {json.dumps(version)}, and this version of Unwind reads "
            f"{FORMAT_VERSION}{'; upgrade Unwind' * isinstance(version, int)}"
        )
    return data


def encoded(data: dict[str, Any]) -> bytes:
    return (json.dumps({"formatVersion": FORMAT_VERSION} | data, indent=2) + "\n").encode()


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(data := dict(pairs)) < len(pairs):
        raise ValueError(f"it has the key {Counter(key for key, _ in pairs).most_common(1)[0][0]} twice")
    return data
