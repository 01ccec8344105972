"""Which kits the user lets run code. Each is one file, named by the digest of the kit's content."""

import json
from pathlib import Path

from unwind_play.kits.errors import KitError
from unwind_play.kits.homes import config_home

_FORMAT_VERSION = 1


def is_granted(digest: str) -> bool:
    try:
        record = json.loads(_record(digest).read_bytes())
    except (OSError, ValueError):
        return False
    return isinstance(record, dict) and record.get("formatVersion") == _FORMAT_VERSION


def grant(digest: str, reference: str) -> None:
    """A record that is cut short grants nothing."""
    file = _record(digest)
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps({"formatVersion": _FORMAT_VERSION, "kit": reference}) + "\n")
    except OSError as error:
        raise KitError(f"{file}: {error.strerror}") from error


def revoke(digest: str) -> None:
    try:
        _record(digest).unlink(missing_ok=True)
    except OSError as error:
        raise KitError(f"{error.filename}: {error.strerror}") from error


def _record(digest: str) -> Path:
    return config_home() / "trusted-kits" / f"{digest}.json"
