"""Keep one boot for each group of services that stands on its own.

Each home is booted alone. Homes are then joined and booted again if one read code of another, or if a route
lies in a file that they share. The boots that showed this are kept too, so that the groups depend only on the
files as they now are, and not on the edits that led there.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from unwind_analysis.boot.homes import find_homes, find_packages
from unwind_analysis.boot.reads import Reads
from unwind_analysis.boot.regions import EVERYWHERE, Division, Homes, Region
from unwind_analysis.boot.run import Boot, boot
from unwind_analysis.boot.units import Units
from unwind_analysis.config import Config
from unwind_analysis.evaluate.budget import Budget
from unwind_analysis.frameworks import frameworks_of
from unwind_analysis.languages import Language


@dataclass(frozen=True)
class _Attempt:
    """`homes` are those that must be booted together. If they are more than were, there is no result."""

    reads: Reads
    homes: Homes
    result: Boot | None


class Boots:
    """The boots of one language under one configuration."""

    def __init__(self, units: Units, language: Language, config: Config, work: Counter[str]) -> None:
        self._units = units
        self._language = language
        self._config = config
        self._work = work
        self._dividing: Reads | None = None
        self._division = Division(frozenset(), frozenset())
        self._attempts: dict[Region, _Attempt] = {}

    def update(
        self, changed: set[str], is_cancelled: Callable[[], bool], report: Callable[[str], None]
    ) -> list[Boot]:
        """A boot whose reads still hold is returned as the same object."""
        self._attempts = {key: one for key, one in self._attempts.items() if one.reads.still_hold(changed)}
        if not (self._dividing and self._dividing.still_hold(changed)):
            self._divide(is_cancelled)
        attempt = partial(self._attempt, is_cancelled=is_cancelled, report=report)
        groups = [frozenset([home]) for home in sorted(self._division.homes)] or [self._division.homes]
        tried: dict[Region, _Attempt] = {}
        while True:
            joined = groups
            for group in groups:
                if group in joined:
                    region = self._division.region(group)
                    tried[region] = attempt(region)
                    joined = _join(joined, tried[region].homes) if tried[region].result is None else joined
            if joined is groups:
                break
            groups = joined
        self._attempts = tried
        return [result for group in groups if (result := tried[self._division.region(group)].result)]

    def _divide(self, is_cancelled: Callable[[], bool]) -> None:
        self._dividing = None
        reads = Reads(self._units, self._language, Budget(is_cancelled).poll)
        packages, homes = find_packages(reads, self._language.manifests), frozenset[str]()
        if len(packages) > 1:
            homes = find_homes(reads, packages, frameworks_of(self._language.name))
        if (packages, homes) != (self._division.packages, self._division.homes):
            self._division = Division(packages, homes)
        self._dividing = reads

    def _attempt(
        self, region: Region, is_cancelled: Callable[[], bool], report: Callable[[str], None]
    ) -> _Attempt:
        if region not in self._attempts:
            report(f"Following start-up ({self._language.name})")
            self._work["attempts"] += 1
            result = boot(self._units, self._language, self._config, is_cancelled, region)
            self._work["boots"] += bool(result.frameworks)
            self._work["steps"] += result.steps
            homes = region.homes.union(*map(region.homes_seeing, _binding_files(result)))
            self._attempts[region] = _Attempt(result.reads, homes, result if homes == region.homes else None)
        return self._attempts[region]


def _binding_files(result: Boot) -> set[str]:
    """Return the files that tie a boot to every home that sees them."""
    linked, region = result.linked, result.reads.region
    if region is EVERYWHERE:
        return set()
    return {
        *(path for path in result.reads.relied_on if not region.sees(path)),
        *(app.at.path for app in linked.apps),
        *(one.route.piece.place.call.path for one in linked.routes),
        *(one.place.call.path for one in linked.loose),
    }


def _join(groups: list[Homes], homes: Homes) -> list[Homes]:
    together = homes.union(*(group for group in groups if group & homes))
    return sorted([together, *(group for group in groups if not group & homes)], key=min)
