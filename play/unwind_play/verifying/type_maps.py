"""Say which types a rescan may find for a column, since a database has fewer types than the Spec."""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from unwind_play.design.nodes import Column
from unwind_play.kits.loading import Kit, load_kit
from unwind_play.kits.sources import shipped_names

_KEY = "rescansAs"
_LIST = "list"


class TypeMap(NamedTuple):
    """`allowed` has the other types for each of the Spec's. Unless it `is_exact`, a kindred type will do."""

    allowed: Mapping[str, frozenset[str]]
    is_exact: bool

    def allows(self, column: Column, found: str) -> bool:
        """`found` is spelled as in the Spec, with `[]` for a list."""
        is_numbered = column.type == "enum" and all(isinstance(one, int) for one in column.values)
        kinds = {column.type, *["integer"] * is_numbered}
        own = kinds.union(*(self.allowed.get(kind, ()) for kind in kinds))
        return found in (
            {f"{one}[]" for one in own}.union(self.allowed.get(_LIST, ())) if column.is_list else own
        )


def type_map_of(kit: Kit | None) -> TypeMap:
    """A target that names no kit may do whatever a shipped kit does, on any database."""
    return TypeMap(_allowed([kit]), is_exact=True) if kit else _shipped()


@cache
def _shipped() -> TypeMap:
    kits = [load_kit(name) for name in shipped_names()]
    others = [load_kit(kit.name, profile=name) for kit in kits for name in kit.profile_names]
    return TypeMap(_allowed([*kits, *others]), is_exact=False)


def _allowed(kits: list[Kit]) -> dict[str, frozenset[str]]:
    found: dict[str, frozenset[str]] = {}
    for name, entry in (one for kit in kits for one in kit.type_map.items()):
        listed = entry.get(_KEY, []) if isinstance(entry, dict) else []
        own = map(str, listed if isinstance(listed, list) else [listed])
        found[name] = found.get(name, frozenset()).union(own)
    return found
