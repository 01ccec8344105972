"""Find paths that are distinct to git, but that some member's file system could not hold side by side."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from unwind_model.hub import Refusal


def collisions(added: Collection[str], kept: Iterable[str]) -> Iterator[Refusal]:
    if not added:
        return
    spellings: dict[str, set[str]] = defaultdict(set)
    for entry in {entry for path in (*kept, *added) for entry in _entries(path)}:
        spellings[_folded(entry.removesuffix("/"))].add(entry)
    for path in added:
        for entry in _entries(path):
            if others := spellings[_folded(entry.removesuffix("/"))] - {entry}:
                other = min(others)
                is_twin = other.endswith("/") == entry.endswith("/")
                cause = (
                    "differ only in case or Unicode form"
                    if is_twin
                    else "are a file and a folder of one name"
                )
                yield Refusal(path=path, code="collision", message=f"{entry} and {other} {cause}")
                break


def _entries(path: str) -> list[str]:
    """`a/b/c` needs `a/`, `a/b/` and `a/b/c`."""
    return [*(path[: slash.end()] for slash in re.finditer("/", path)), path]


def _folded(text: str) -> str:
    # Windows compares in upper case, where the dotless i meets the plain one.
    return unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", text).upper().casefold())
