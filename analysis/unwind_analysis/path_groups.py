"""Arrange a service's routes by path, as a reader would: a group for each resource."""

from collections import defaultdict
from itertools import takewhile
from typing import NamedTuple

from unwind_analysis.facts import Route

# A resource with more routes than this is split by its sub-resources.
_LARGEST_FLAT_GROUP = 12
# A prefix that is no resource, such as `/api`, earns a level only if it has more entries than this.
_MOST_DISSOLVED_ENTRIES = 6


class PathGroup(NamedTuple):
    prefix: str
    entries: list["PathGroup | Route"]

    @property
    def size(self) -> int:
        return sum(entry.size if isinstance(entry, PathGroup) else 1 for entry in self.entries)


def group_by_path(routes: list[Route], depth: int = 0) -> list[PathGroup | Route]:
    """The routes share their first `depth` segments. Their order is kept, with groups first."""
    by_segment: defaultdict[str, list[Route]] = defaultdict(list)
    for route in routes:
        by_segment["".join(_segments(route)[depth : depth + 1])].append(route)
    entries: list[PathGroup | Route] = []
    for segment, alike in by_segment.items():
        entries += _group(alike, is_alone=len(by_segment) == 1) if segment and len(alike) > 1 else alike
    return sorted(entries, key=lambda entry: isinstance(entry, Route))


def _group(routes: list[Route], *, is_alone: bool) -> list[PathGroup | Route]:
    paths = [_segments(route) for route in routes]
    columns = takewhile(lambda column: len(set(column)) == 1, zip(*paths, strict=False))
    shared = [column[0] for column in columns]
    prefix, depth = "/" + "/".join(shared), len(shared)
    is_resource = any(len(path) == depth or "{" in path[depth] for path in paths) or "{" in prefix
    if is_resource and len(routes) <= _LARGEST_FLAT_GROUP:
        return [PathGroup(prefix, [*routes])]
    entries = group_by_path(routes, depth)
    has_groups = any(isinstance(entry, PathGroup) for entry in entries)
    if not is_resource and has_groups and (is_alone or len(entries) <= _MOST_DISSOLVED_ENTRIES):
        return entries
    return [PathGroup(prefix, entries)]


def _segments(route: Route) -> list[str]:
    return [segment for segment in route.path.split("/") if segment]
