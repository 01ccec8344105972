"""Read the recordings that a project keeps. They are read from the disk, so git may ignore them."""

import json
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from pydantic import ValidationError

from unwind_model.evidence import EVIDENCE_VERSION, Recording

EVIDENCE_FOLDER = "docs/unwind/evidence"

_MOST_KEPT = 256


class Stored(NamedTuple):
    """One that cannot be read has a `problem` and no `recording`."""

    path: str
    recording: Recording | None
    problem: str | None = None

    @property
    def name(self) -> str:
        return Path(self.path).stem


def stored_evidence(root: Path) -> list[Stored]:
    found = []
    for file in sorted((root / EVIDENCE_FOLDER).glob("*.json")):
        path = f"{EVIDENCE_FOLDER}/{file.name}"
        try:
            if file.is_file() and file.resolve().is_relative_to(root.resolve()):
                status = file.stat()
                found.append(_read(file, path, (status.st_ino, status.st_mtime_ns, status.st_size)))
        except OSError as error:
            found.append(Stored(path, None, f"cannot be read: {error.strerror}"))
    return found


@lru_cache(maxsize=_MOST_KEPT)
def _read(file: Path, path: str, stamp: tuple[int, ...]) -> Stored:
    try:
        data = json.loads(file.read_bytes())
    except (ValueError, RecursionError) as error:
        return Stored(path, None, f"is not JSON: {error}")
    version = data.get("evidenceVersion") if isinstance(data, dict) else None
    if version is None:
        return Stored(path, None, "was not written by `unwind evidence add` or `unwind trace`")
    if version != EVIDENCE_VERSION:
        return Stored(path, None, f"has the format {version!r}, and this Unwind reads {EVIDENCE_VERSION}")
    try:
        return Stored(path, Recording.model_validate(data))
    except ValidationError as error:
        first = error.errors()[0]
        return Stored(path, None, f"is wrong at {'.'.join(map(str, first['loc']))}: {first['msg']}")
