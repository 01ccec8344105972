"""Write scenarios into their folder, and never over one that a person wrote or changed.

A written file starts with a comment that holds a checksum of the rest. Any edit makes the file its editor's.
"""

import hashlib
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple

from unwind_analysis.saved.finding import is_inside
from unwind_analysis.workspace.writing import replace_files
from unwind_analysis.yaml_text import to_yaml
from unwind_model.scenarios import Scenario
from unwind_play.scenarios.files import Entry, ScenarioError, Suite

_HEADER = "# Unwind may replace this file until you edit it. Checksum: "
_LONGEST_SLUG = 80
_DIGITS = 8

Action = Literal["created", "updated", "unchanged", "kept", "removed"]


class Change(NamedTuple):
    """A file that is `kept` is someone's own."""

    action: Action
    file: Path


def write_scenarios(suite: Suite, group: str, made: Iterable[Scenario], *, prunes: bool) -> list[Change]:
    """Give each a file in the subfolder `group`. It `prunes` the unedited files there that are not made."""
    known = {one.scenario.id: one for one in suite.entries}
    changes, contents = [], dict[Path, bytes]()
    for scenario in made:
        old, text = known.pop(scenario.id, None), text_of(scenario)
        file = Path(old.path) if old else _free_file(suite.folder / group, scenario.id, contents)
        if not is_inside(file, suite.folder):
            raise ScenarioError(f"{file} leads out of {suite.folder}")
        if old and not is_unedited(old):
            changes.append(Change("kept", file))
        elif old and _plain(old) == text:
            changes.append(Change("unchanged", file))
        else:
            contents[file] = text.encode()
            changes.append(Change("updated" if old else "created", file))
    gone = [
        Path(one.path)
        for one in known.values()
        if prunes and Path(one.path).parent == suite.folder / group and is_unedited(one)
    ]
    try:
        replace_files(contents)
        for file in gone:
            file.unlink()
    except OSError as error:
        raise ScenarioError(f"{error.filename} cannot be written: {error.strerror}") from error
    return [*changes, *(Change("removed", one) for one in gone)]


def text_of(scenario: Scenario) -> str:
    body = to_yaml(scenario.to_data())
    return f"{_HEADER}{_digest(body)}\n{body}"


def is_unedited(entry: Entry) -> bool:
    first, _, body = _plain(entry).partition("\n")
    return first == _HEADER + _digest(body)


def slug_of(identity: str, *, is_unique: bool = False) -> str:
    """Return a file's stem. One that `is_unique` is no other id's, even where case is ignored."""
    words = re.findall(r"[a-z0-9]+", identity.removeprefix("scenario:").lower())
    slug = "-".join(words)[:_LONGEST_SLUG].rstrip("-")
    # Windows has devices with short names, such as `aux`.
    return f"{slug}-{_digest(identity)}".lstrip("-") if is_unique or len(slug) <= len("com1") else slug


def _free_file(folder: Path, identity: str, taken: dict[Path, bytes]) -> Path:
    files = [folder / f"{slug_of(identity, is_unique=one)}.yaml" for one in (False, True)]
    if free := [one for one in files if one not in taken and not one.exists() and not one.is_symlink()]:
        return free[0]
    raise ScenarioError(f"{files[-1]} is in the way of {identity}")


def _plain(entry: Entry) -> str:
    return entry.tree.source.replace("\r\n", "\n")


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:_DIGITS]
