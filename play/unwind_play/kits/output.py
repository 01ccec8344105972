"""What must hold of the files that recipes give."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

from unwind_analysis.text import Text
from unwind_play.design.nodes import Design
from unwind_play.holes import START, find_holes
from unwind_play.kits.errors import KitError

_MOST_CHARACTERS = 200_000_000
_LONGEST_NAME = 255
# Git's own folder runs hooks, and some file systems take the other spellings for it.
_BAD_STEP = re.compile(r'(?i)|.*[. ]|.*[\\:*?"<>|].*|\.git|git~\d|(con|prn|aux|nul|(com|lpt)\d)(\..*)?')
_UNWINDS_OWN = "docs/unwind/"
_SURROGATE = re.compile("[\ud800-\udfff]")


class Output:
    def __init__(self, kit: str) -> None:
        self.files: dict[str, str] = {}
        self._kit = kit
        self._writers: dict[str, str] = {}
        self._folders: dict[str, str] = {}
        self._size = 0

    def add(self, recipe: str, files: Sequence[tuple[str, str]]) -> dict[str, str]:
        for path, text in files:
            self._add(recipe, path, text)
        return dict(files)

    def _add(self, recipe: str, path: str, text: str) -> None:
        """Paths that differ only in case are one path, as they are on some file systems."""
        about, key = f"the recipe {recipe} of {self._kit} writes {path!r}", path.casefold()
        steps = path.split("/")
        if not path.isprintable() or any(
            _BAD_STEP.fullmatch(one) or len(one.encode()) > _LONGEST_NAME for one in steps
        ):
            raise KitError(f"{about}, which is no plain path inside the target")
        if f"{key}/".startswith(_UNWINDS_OWN):
            raise KitError(f"{about}, and {_UNWINDS_OWN} is Unwind's own")
        folders = list(map(str, PurePosixPath(key).parents))
        if other := self._folders.get(key) or next(
            filter(None, map(self._writers.get, (key, *folders))), None
        ):
            raise KitError(f"{about}, where the recipe {other} has written already")
        if _SURROGATE.search(text):
            raise KitError(f"{about} with half a surrogate pair, which UTF-8 cannot hold")
        self._size += len(text)
        if self._size > _MOST_CHARACTERS:
            raise KitError(f"{about}, which makes more than {_MOST_CHARACTERS:,} characters in all")
        self._writers[key] = recipe
        self._folders |= dict.fromkeys(folders, recipe)
        self.files[path] = text


def check_holes(kit: str, design: Design, files: Mapping[str, str]) -> None:
    places: defaultdict[str, list[str]] = defaultdict(list)
    for path, written in files.items():
        if START not in written:
            continue
        text = Text.of(written)
        found = find_holes(path, text)
        for fault in (one for one in found.diagnostics if one.code == "malformed-hole"):
            line = text.line_of(fault.span.start) + 1
            raise KitError(f"the kit {kit} writes a broken hole at {path}:{line}. {fault.message}")
        for hole in found.holes:
            if hole.is_filled:
                raise KitError(f"the kit {kit} writes the hole {hole.id!r} in {path} without a placeholder")
            places[hole.id].append(path)
    for gap in design.gaps:
        if len(own := places.pop(gap.id, [])) != 1:
            count = f"{len(own)} holes ({', '.join(own)})" if own else "no hole"
            raise KitError(f"the kit {kit} writes {count} for the {gap.kind} {gap.id!r}, and must write one")
    for stray, paths in places.items():
        raise KitError(
            f"the kit {kit} writes the hole {stray!r} in {paths[0]}, and the design has no such gap"
        )
