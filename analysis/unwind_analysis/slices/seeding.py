"""Sort ids into seeds: by folders where those are features, and else by the names of files and nodes."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from unwind_analysis.slices.inventory import Inventory
from unwind_analysis.slices.words import Word, distinct, word_of, words_in_path, words_in_route

# A folder with more of the ids than this is the project's, and no feature's.
_WHOLE_SHARE = 0.8
_FEWEST_FOR_A_LAYER = 3
_NAMELESS = Word("", "")

_Trails = dict[str, list[Word]]


@dataclass
class Seed:
    """`key` is its word, after those of the features that it is a part of."""

    key: tuple[str, ...]
    name: str
    is_folder: bool = False
    ids: list[str] = field(default_factory=list)

    @property
    def app(self) -> str | None:
        """The feature that was divided into it and others."""
        return self.key[0] if len(self.key) > 1 else None


def seeds_of(inventory: Inventory, limit: int) -> list[Seed]:
    """One with more ids than `limit` is divided, as long as their names tell them apart."""
    trails = {identity: _trail(inventory, identity) for identity in sorted(inventory.nodes)}
    seeds: dict[tuple[str, ...], Seed] = {}
    for words, ids in _Divider(inventory, limit).divide(trails, ()):
        key, name = tuple(one.key for one in words), "-".join(filter(None, (one.spelled for one in words)))
        seed = seeds.setdefault(key, Seed(key, name))
        # Of `order` and `orders`, the plural names it.
        seed.name = max(seed.name, name, key=len)
        seed.is_folder |= words[-1].is_folder
        seed.ids += ids
    return [part for key in sorted(seeds) for part in _parts(inventory, seeds[key])]


def _parts(inventory: Inventory, seed: Seed) -> list[Seed]:
    """A folder of helpers is no feature. Each of its files goes to those who use it."""
    if not seed.is_folder or any(one not in inventory.operations for one in seed.ids):
        return [seed]
    parts: dict[str, Seed] = {}
    for identity in seed.ids:
        file = inventory.home(identity)
        parts.setdefault(file, Seed((*seed.key[:-1], file), seed.name)).ids.append(identity)
    return list(parts.values())


def _trail(inventory: Inventory, identity: str) -> list[Word]:
    """Return its words, from the widest to the narrowest. A handler has its endpoint's."""
    identity = next(iter(inventory.answered(identity)), identity)
    if endpoint := inventory.endpoints.get(identity):
        own: list[Word | None] = [*words_in_route(endpoint.path)]
    elif entity := inventory.entities.get(identity):
        own = [word_of(entity.name) or word_of(entity.name, is_code=False)]
    else:
        operation = inventory.operations[identity]
        own = [word_of(str(operation.get("entity") or str(operation.get("name")).rpartition(".")[0]))]
    words = distinct([*words_in_path(inventory.home(identity)), *own])
    # What has no name of its own goes alone, so that its ties can place it.
    return words or [Word(identity, "")]


@dataclass
class _Divider:
    inventory: Inventory
    limit: int

    def divide(
        self, trails: _Trails, above: tuple[Word, ...]
    ) -> Iterator[tuple[tuple[Word, ...], list[str]]]:
        groups: defaultdict[str, _Trails] = defaultdict(dict)
        for identity, trail in trails.items():
            groups[trail[0].key if trail else ""][identity] = trail
        halves = {key: _inner(group) for key, group in groups.items() if not self._is_feature(group)}
        for key, group in groups.items():
            words = Counter(trail[0] for trail in group.values() if trail)
            word = max(
                words, key=lambda one: (one.is_folder, len(one.spelled), words[one]), default=_NAMELESS
            )
            rests = {identity: trail[1:] for identity, trail in group.items()}
            inner, is_feature = _inner(group), key not in halves
            is_whole = len(group) > _WHOLE_SHARE * len(self.inventory.nodes)
            is_layer = not is_feature and _recur(
                inner, set(groups).union(*(halves[one] for one in halves if one != key))
            )
            if not inner or not (is_whole or is_layer or len(group) > self.limit):
                yield (*above, word), list(group)
            elif is_feature and not is_whole:
                yield from self.divide(rests, (*above, word))
            else:
                alone = {one: [Word(one, "") if word.is_folder else word] for one in rests if not rests[one]}
                yield from self.divide(rests | alone, above)

    def _is_feature(self, group: _Trails) -> bool:
        return bool(group.keys() & self.inventory.endpoints and group.keys() & self.inventory.entities)


def _inner(group: _Trails) -> set[str]:
    return {trail[1].key for trail in group.values() if trail[1:]}


def _recur(inner: set[str], others: set[str]) -> bool:
    """A folder or a file whose parts are named like what is outside it is a layer, whatever it is called."""
    return len(inner) >= _FEWEST_FOR_A_LAYER and 2 * len(inner & others) >= len(inner)
