"""Give each id of a Spec to exactly one slice, whatever people have edited and scans have added."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator

from unwind_analysis.slices.inventory import Inventory
from unwind_analysis.slices.scopes import Scopes
from unwind_model.slices import Slice


def assign(inventory: Inventory, slices: Collection[Slice]) -> dict[str, str]:
    """Return each id's slice, in the Spec's order. With no slice, no id has one."""
    if not slices:
        return {}
    owners = stated_owners(inventory, slices)
    neighbours = _Neighbours(inventory, owners)
    largest = _commonest(owners.values()) or min(one.id for one in slices)
    for identity in inventory.nodes:
        if identity not in owners:
            owners[identity] = next(filter(None, map(_commonest, neighbours.of(identity))), largest)
    return {identity: owners[identity] for identity in inventory.nodes}


def stated_owners(inventory: Inventory, slices: Collection[Slice]) -> dict[str, str]:
    """A path or route that was just written takes its ids. Else `members` decide, and then the others."""
    scopes, listed, owners = Scopes(slices), listings(inventory, slices), dict[str, str]()
    for identity in inventory.nodes:
        own = listed.get(identity, [])
        # A handler goes where its endpoints go, unless it is listed apart from them.
        answered = inventory.answered(identity)
        if answered and (not own or any(listed.get(one) == own for one in answered)):
            staying = [owners[one] for one in answered if owners.get(one) in own]
            if found := _commonest(staying or [owners[one] for one in answered if one in owners]):
                owners[identity] = found
                continue
        rules = scopes.matching(inventory.home(identity), inventory.route(identity))
        if rules and (rules[0].is_new or not own):
            owners[identity] = rules[0].slice
        elif own:
            owners[identity] = next((one.slice for one in rules if one.slice in own), own[0])
    return owners


def listings(inventory: Inventory, slices: Iterable[Slice]) -> dict[str, list[str]]:
    """Return the slices that list each id, or a former one of its node."""
    listed: defaultdict[str, list[str]] = defaultdict(list)
    for one in slices:
        for identity in filter(None, dict.fromkeys(map(inventory.current, one.members))):
            listed[identity].append(one.id)
    return dict(listed)


class _Neighbours:
    def __init__(self, inventory: Inventory, owners: dict[str, str]) -> None:
        self._inventory, self._owners = inventory, owners
        self._by_place: defaultdict[str, list[str]] = defaultdict(list)
        self._users: defaultdict[str, list[str]] = defaultdict(list)
        for identity in list(owners) if len(owners) < len(inventory.nodes) else ():
            for place in self._places(identity):
                self._by_place[place].append(identity)
            for needed in inventory.needs[identity]:
                self._users[needed].append(identity)

    def of(self, identity: str) -> Iterator[list[str]]:
        """Yield the slices of ever more distant ids."""
        inventory = self._inventory
        near = [self._by_place[one] for one in self._places(identity)]
        tied = [*inventory.needs[identity], *self._users[identity]]
        is_own_file = len({self._owners[one] for one in near[0]}) == 1
        for group in (inventory.answered(identity), near[0] if is_own_file else (), tied, *near):
            yield [self._owners[one] for one in group if one in self._owners]

    def _places(self, identity: str) -> list[str]:
        places = [self._inventory.home(identity)]
        while (folder := posixpath.dirname(places[-1])).strip("/"):
            places.append(folder)
        return places


def _commonest(names: Iterable[str]) -> str | None:
    counts = Counter(names)
    return min(counts, key=lambda one: (-counts[one], one), default=None)
