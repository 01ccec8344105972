"""Read a project's slices, and find each id's."""

import os
import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path

from unwind_analysis.saved.reading import SAVED_PATHS, SavedError, read_saved_file
from unwind_analysis.slices.assigning import assign
from unwind_analysis.slices.inventory import inventory_of
from unwind_analysis.slices.stored import SliceError as SliceError
from unwind_analysis.slices.stored import content_of, object_in, validated
from unwind_analysis.workspace.artifacts import ARTIFACT_FOLDER, artifacts_in
from unwind_model.slices import ID_PATTERN, SLICE_FILE, Problem, Slice
from unwind_model.spec import Spec

_SLICE_PATH = re.compile(rf"slices/([^/]+)/{re.escape(SLICE_FILE)}")
# Each one multiplies the time that a match can take.
_MOST_WILDCARDS = 4
_ID_RULE = "lower-case letters, digits, - and _, at most 63"


@dataclass(frozen=True)
class Slices:
    """`slices` are by their ids, in order. `owners` has each node's slice."""

    slices: dict[str, Slice]
    owners: dict[str, str]
    problems: list[Problem]

    def members(self, slice_id: str) -> frozenset[str]:
        return frozenset(self._members.get(slice_id, ()))

    def require_sound(self, folder: Path) -> None:
        """A damaged slice's ids would seem to be the others'. It raises SliceError."""
        for one in self.problems:
            raise SliceError(f"{folder / one.path}: {one.cause}")

    def required(self, slice_id: str, folder: Path) -> Slice:
        """`folder` is the one that has `slices/`. It raises SliceError."""
        self.require_sound(folder)
        if not self.slices:
            raise SliceError(f"{folder} has no slices; `unwind slices propose --save` makes them")
        if slice_id not in self.slices:
            nearest = ", ".join(get_close_matches(slice_id, self.slices, n=5, cutoff=0))
            raise SliceError(f"there is no slice {slice_id!r} in {folder / 'slices'}; the nearest: {nearest}")
        return self.slices[slice_id]

    @cached_property
    def _members(self) -> dict[str, list[str]]:
        members = defaultdict(list)
        for identity, owner in self.owners.items():
            members[owner].append(identity)
        return members


def read_slices(files: Mapping[str, bytes], spec: Spec | None = None) -> Slices:
    """With a Spec, `owners` has exactly its ids, new ones too. Without, it has those that the files list."""
    slices, problems = {}, []
    for path in sorted(one for one in files if one.endswith(SLICE_FILE)):
        if named := _SLICE_PATH.fullmatch(path):
            try:
                slices[named[1]] = _slice(named[1], content_of(files, path))
            except SliceError as error:
                problems.append(Problem(path=path, cause=str(error)))
    slices = dict(sorted(slices.items()))
    if spec is not None:
        return Slices(slices, assign(inventory_of(spec), slices.values()), problems)
    return Slices(
        slices, {node: one.id for one in reversed(slices.values()) for node in one.members}, problems
    )


def members_of(root: Path, slice_id: str, spec: Spec | None = None) -> frozenset[str]:
    """The ids are those of `spec`, or else of the saved Spec. It raises SliceError."""
    file = next((root / one for one in SAVED_PATHS if os.path.isfile(root / one)), None)
    try:
        spec = spec or (read_saved_file(file).spec if file else None)
    except SavedError as error:
        raise SliceError(str(error)) from error
    slices = read_slices(artifacts_in(root), spec)
    return slices.members(slices.required(slice_id, root / ARTIFACT_FOLDER).id)


def _slice(folder: str, content: bytes) -> Slice:
    if not re.fullmatch(ID_PATTERN, folder):
        raise SliceError(f"its folder's name is the slice's id, which has {_ID_RULE}")
    data = {key: part for key, part in object_in(content).items() if part is not None}
    if data.get("id", folder) != folder:
        raise SliceError(f"its id is {data['id']!r}, but its folder is {folder}; rename the folder too")
    members = data.get("members")
    if isinstance(members, list) and all(isinstance(one, str) for one in members):
        # People who write members have no digests.
        data["members"] = dict.fromkeys(members, "")
    found = validated(data | {"id": folder, "name": data.get("name") or folder}, Slice)
    for pattern in (*found.paths, *found.routes):
        if len(re.findall(r"\*+", pattern)) > _MOST_WILDCARDS:
            raise SliceError(f"the pattern {pattern!r} has more than {_MOST_WILDCARDS} wildcards")
    return found
