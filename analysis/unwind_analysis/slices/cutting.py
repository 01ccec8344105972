"""Cut a slice's fragment from a Spec, and keep what people wrote in the one before."""

import copy
from collections.abc import Collection
from typing import Any, NamedTuple

from unwind_analysis.saved.completing import Data
from unwind_analysis.slices.fragments import NODE_LISTS, Fragment, nodes_in
from unwind_analysis.slices.inventory import Inventory
from unwind_analysis.slices.notes import notes_of, put_note
from unwind_model.slices import CUT_KEY, Cut, Note
from unwind_model.spec import DIGESTS_KEY, SCHEMA_PREFIX


class Cutting(NamedTuple):
    """The old fragment's `strays` have notes that found no place, and its `edited` nodes other facts."""

    data: Data
    strays: list[str]
    edited: list[str]


def cut_fragment(
    inventory: Inventory, data: Data, members: Collection[str], old: Fragment | None = None
) -> Cutting:
    """`data` is the inventory's Spec as it is stored."""
    wanted = {*members, *(SCHEMA_PREFIX + one for one in inventory.schemas_of(members))}
    nodes = {identity: one for identity, one in nodes_in(inventory.spec, data) if identity in wanted}
    inherited = {identity: notes_of(*one) for identity, one in nodes.items()}
    strays, edited = [], []
    for former, written in old.nodes.items() if old else ():
        assert old
        identity, notes = inventory.current(former) or former, old.own_notes(former)
        if former in old.cut.members and old.cut.members[former] != old.inventory.digest(former):
            edited.append(former)
        if identity not in nodes:
            is_written = (
                written[0] != "schemas" and former not in old.cut.members and identity not in inventory.nodes
            )
            nodes |= {former: written} if is_written else {}
            strays += [former] * (not is_written and not _is_merged(inventory, data, identity, notes))
        elif notes:
            _, node = nodes[identity] = copy.deepcopy(nodes[identity])
            lost = [value for place, value in notes.items() if not put_note(node, place, value)]
            strays += [former] * any(one is not None for one in lost)
            # While the Spec says otherwise, the old base keeps the conflict in sight.
            unmerged = [place for place, value in notes.items() if inherited[identity].get(place) != value]
            inherited[identity] |= {place: old.inherited[former].get(place) for place in unmerged}
    cut = Cut(
        digest=inventory.digest_of_all(members),
        members={one: inventory.digest(one) for one in sorted(members)},
        inherited=[
            Note(id=identity, at=list(place), value=value)
            for identity, own in inherited.items()
            for place, value in own.items()
            if value is not None
        ],
    )
    fragment: Data = {CUT_KEY: cut.to_data(), "schemaVersion": inventory.spec.schema_version}
    fragment["services"] = [{"name": one.name, "root": one.root} for one in inventory.spec.services]
    fragment |= {key: [node for part, node in nodes.values() if part == key] for key in NODE_LISTS}
    schemas = (one for one in nodes if nodes[one][0] == "schemas")
    fragment["schemas"] = {one.removeprefix(SCHEMA_PREFIX): nodes[one][1] for one in schemas}
    if isinstance(former_digests := data.get(DIGESTS_KEY), dict):
        own_digests = set(cut.members.values())
        fragment[DIGESTS_KEY] = {
            now: then for now, then in former_digests.items() if str(then) in own_digests
        }
    return Cutting(fragment | (_unknown(old.data) if old else {}), strays, edited)


def _is_merged(inventory: Inventory, data: Data, identity: str, notes: dict[Any, Any]) -> bool:
    """A node may leave for another slice once the Spec has its notes."""
    found = dict(nodes_in(inventory.spec, data)).get(identity) if notes else None
    saved = notes_of(*found) if found else {}
    return all(saved.get(place) == value for place, value in notes.items())


def _unknown(data: Data) -> Data:
    known = {CUT_KEY, DIGESTS_KEY, "schemaVersion", "services", "schemas", *NODE_LISTS}
    return {key: part for key, part in data.items() if key not in known}
