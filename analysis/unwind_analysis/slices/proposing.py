"""Propose slices for the ids that no slice of people's has."""

import posixpath
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import count
from typing import NamedTuple

from unwind_analysis.slices.assigning import stated_owners
from unwind_analysis.slices.clustering import clusters_of
from unwind_analysis.slices.imports import Importer
from unwind_analysis.slices.inventory import Inventory
from unwind_analysis.slices.reading import Slices
from unwind_analysis.slices.seams import ties_of
from unwind_analysis.slices.seeding import Seed, seeds_of
from unwind_analysis.slices.settling import stamped
from unwind_analysis.slices.words import word_of, words_in_path
from unwind_model.slices import Slice

# No slice has more than half of the ids, unless it is as small as this.
_SMALL_SLICE = 40
_LONGEST_ID = 56


class Proposal(NamedTuple):
    """`slices` are the new ones. `owners` has the ids of those that were kept too."""

    slices: list[Slice]
    owners: dict[str, str]


def propose(
    inventory: Inventory, imported: Importer, old: Slices, kept: Collection[str], limit: int | None = None
) -> Proposal:
    """All ids are clustered, so that a slice does not change because somebody claimed another."""
    limit = limit or max(_SMALL_SLICE, len(inventory.nodes) // 2)
    seeds = seeds_of(inventory, limit)
    imports = list(_imports(inventory, seeds, imported))
    owners = {
        node: name for node, name in stated_owners(inventory, old.slices.values()).items() if name in kept
    }
    names, taken = [], set(kept)
    for cluster in sorted(clusters_of(inventory, seeds, imports, limit), key=lambda one: -len(one.ids)):
        if free := [one for one in cluster.ids if one not in owners]:
            names.append(_fresh_id(cluster.name, taken))
            taken.add(names[-1])
            owners |= dict.fromkeys(free, names[-1])
    homes = [Counter(owners[one] for one in seed.ids).most_common(1)[0][0] for seed in seeds]
    between = {name: Counter[str]() for name in sorted(taken)}
    for importer, other, _ in imports:
        between[homes[importer]][homes[other]] += 1
    ties, paths = ties_of(inventory, owners, between), _paths(inventory, owners)
    slices = (
        Slice(
            id=name,
            name=name.replace("-", " ").capitalize(),
            paths=paths[name],
            cohesion=ties.cohesion[name],
            seams=ties.seams[name],
            members={one: inventory.digest(one) for one in sorted(owners) if owners[one] == name},
        )
        for name in sorted(names)
    )
    return Proposal([stamped(one, is_proposal=True) for one in slices], owners)


def _imports(inventory: Inventory, seeds: list[Seed], imported: Importer) -> Iterator[tuple[int, int, str]]:
    """Follow imports from the ids' files, through those that their names give to a seed."""
    holders: defaultdict[str, set[int]] = defaultdict(set)
    for at, seed in enumerate(seeds):
        for identity in seed.ids:
            holders[file := inventory.home(identity)].add(at)
            holders[f"{posixpath.dirname(file)}/"].add(at)
    by_word = {seed.key[0]: at for at, seed in enumerate(seeds) if len(seed.key) == 1}
    # A file or a package with the ids of several seeds, such as the one with all the tables, is none's.
    places = {file: min(own) if len(own) == 1 else None for file, own in sorted(holders.items())}
    # To mount a router is not to need it.
    wiring = {
        one.file for own in inventory.endpoints.values() for one in own.provenance if one.role == "mount"
    }
    pending = [(file, at) for file, at in places.items() if at is not None and file not in wiring]
    for file, at in pending:
        for other in imported(file):
            if other not in places:
                named = (by_word[one.key] for one in words_in_path(other) if one.key in by_word)
                places[other] = found = next(named, None)
                pending += [(other, found)] if found is not None else []
            if (place := places[other]) is not None:
                yield at, place, other


def _paths(inventory: Inventory, owners: Mapping[str, str]) -> defaultdict[str, list[str]]:
    """Each file goes by the widest folder that has only its slice's ids, and is not named for a layer."""
    homes = {(inventory.home(identity), name) for identity, name in owners.items()}
    within: defaultdict[str, set[str]] = defaultdict(set)
    for file, name in homes:
        for place in _places(file):
            within[place].add(name)
    paths: defaultdict[str, set[str]] = defaultdict(set)
    for file, name in homes:
        own = [one for one in _places(file) if within[one] == {name}]
        folders = [f"{one}/" for one in own if one != file and word_of(posixpath.basename(one))]
        paths[name].update(folders[-1:] or own[:1])
    return defaultdict(list, {name: sorted(own) for name, own in paths.items()})


def _places(file: str) -> Iterable[str]:
    while file.strip("/"):
        yield file
        file = posixpath.dirname(file)


def _fresh_id(name: str, taken: Collection[str]) -> str:
    letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    plain = re.sub(r"[^a-z0-9]+", "-", letters.lower())[:_LONGEST_ID].strip("-") or "slice"
    return next(one for one in (f"{plain}-{n}" if n > 1 else plain for n in count(1)) if one not in taken)
