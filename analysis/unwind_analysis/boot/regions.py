"""Which files each service of a monorepo sees.

A *package* is a folder with a manifest, and a *home* is a package that makes an application. A home's own
files are its alone. Any other package is shared by the homes within the nearest package that holds some.
"""

import posixpath

from unwind_analysis.languages.filesystem import ancestors

Homes = frozenset[str]


class Region:
    """What a boot's searches go through. This one is the whole workspace."""

    homes: Homes = frozenset()

    def sees(self, path: str) -> bool:
        """Say whether a file, or anything in a folder, lies in the region."""
        return True

    def homes_seeing(self, path: str) -> Homes:
        return self.homes

    def joined(self, homes: Homes) -> "Region":
        """Return the region of these homes together with this one's."""
        return self


EVERYWHERE = Region()


class Division:
    """One language's packages. The same homes always give the same region."""

    def __init__(self, packages: frozenset[str], homes: Homes) -> None:
        self.packages = packages
        self.homes = homes
        self._regions: dict[Homes, Region] = {homes: EVERYWHERE}
        self._seeing: dict[str, Homes] = {}
        self._within: dict[str, Homes] = {}
        for home in homes:
            for folder in packages.intersection([home, *ancestors(home)]):
                self._within[folder] = self._within.get(folder, frozenset()) | {home}

    def region(self, homes: Homes) -> Region:
        if homes not in self._regions:
            self._regions[homes] = _Part(self, homes)
        return self._regions[homes]

    def homes_seeing(self, path: str) -> Homes:
        if path not in self._seeing:
            if path in self.homes:
                found = frozenset([path])
            elif path in self.packages:
                found = next(filter(None, map(self._within.get, [path, *ancestors(path)])), self.homes)
            else:
                found = self.homes_seeing(posixpath.dirname(path)) if path.strip("/") else self.homes
            self._seeing[path] = found
        return self._seeing[path]


class _Part(Region):
    def __init__(self, division: Division, homes: Homes) -> None:
        self.homes = homes
        self._division = division
        seen = (one for one in division.packages if homes & division.homes_seeing(one))
        self._above = {folder for package in seen for folder in ancestors(package)}

    def sees(self, path: str) -> bool:
        return not self.homes.isdisjoint(self._division.homes_seeing(path)) or path in self._above

    def homes_seeing(self, path: str) -> Homes:
        return self._division.homes_seeing(path)

    def joined(self, homes: Homes) -> Region:
        return self._division.region(self.homes | homes)
