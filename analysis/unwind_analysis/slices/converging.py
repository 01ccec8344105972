"""Merge the slices' fragments by id. Where two files disagree, both sides are reported and neither is used.

Scanned facts must be the same everywhere. Notes merge three ways, as commits do: a fragment speaks only where
it differs from what it inherited, and the Spec only where it has changed since.
"""

import copy
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from pydantic.alias_generators import to_camel

from unwind_analysis.saved.completing import Data, complete
from unwind_analysis.slices.assigning import listings
from unwind_analysis.slices.fragments import NODE_LISTS, Fragment, facts_in, nodes_in, read_fragment
from unwind_analysis.slices.inventory import inventory_of
from unwind_analysis.slices.notes import Notes, Place, notes_of, put_note, subject_of
from unwind_analysis.slices.reading import read_slices
from unwind_model.slices import FRAGMENT_FILE, SLICE_FILE, Conflict, Overlap, Problem, Side, slice_path
from unwind_model.spec import SCHEMA_PREFIX, Spec


@dataclass
class Convergence:
    """Of the `total` ids that are not DONT, the `converged` are in one fragment and in no conflict.

    `stale` ids are in a fragment, and no longer in the Spec. `notes` and `written` nodes are what merged.
    """

    saved: Spec
    total: int = 0
    converged: int = 0
    uncovered: list[str] = field(default_factory=list)
    overlaps: list[Overlap] = field(default_factory=list)
    conflicts: list[Conflict] = field(default_factory=list)
    stale: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    notes: dict[str, Notes] = field(default_factory=dict)
    written: dict[str, tuple[str, Data]] = field(default_factory=dict)
    # The slice of each written node.
    writers: dict[str, str] = field(default_factory=dict)

    @property
    def percent(self) -> int:
        """It is rounded down, so that only a whole convergence has 100."""
        return 100 * self.converged // self.total if self.total else 100

    @cached_property
    def spec(self) -> Spec:
        """The merged Spec. Uncovered ids are as saved, and those in conflict are left out."""
        if not (self.notes or self.written or self.conflicts):
            return self.saved
        return Spec.model_validate(complete(self.merged_into(self.saved.to_data())))

    def merged_into(self, data: Data) -> Data:
        """`data` is the saved Spec's, and is not changed."""
        disputed = {one.id for one in self.conflicts}
        parts: dict[str, Any] = {key: [] for key in NODE_LISTS} | {"schemas": {}}
        for identity, (key, node) in (*nodes_in(self.saved, data), *self.written.items()):
            node = copy.deepcopy(node) if identity in self.notes else node
            for place, value in self.notes.get(identity, {}).items():
                put_note(node, place, value)
            if identity not in disputed and key == "schemas":
                parts[key][identity.removeprefix(SCHEMA_PREFIX)] = node
            elif identity not in disputed:
                parts[key].append(node)
        return data | {key: part for key, part in parts.items() if part or data.get(key)}

    def to_data(self) -> dict[str, Any]:
        """Return the report, without the Spec."""
        return {
            "percent": self.percent,
            "converged": self.converged,
            "total": self.total,
            "uncovered": self.uncovered,
            "overlaps": [one.to_data() for one in self.overlaps],
            "conflicts": [one.to_data() for one in self.conflicts],
            "stale": self.stale,
            "problems": [one.to_data() for one in self.problems],
        }


class _Copy(NamedTuple):
    """`id` is the node's in that fragment, which may be a former one."""

    slice: str
    fragment: Fragment
    id: str

    def side(self, value: Any) -> Side:
        return Side(slice=self.slice, path=slice_path(self.slice, FRAGMENT_FILE), value=value)


def converge(spec: Spec, files: Mapping[str, bytes]) -> Convergence:
    inventory, slices = inventory_of(spec), read_slices(files)
    result, copies = Convergence(spec, problems=list(slices.problems)), defaultdict(list)
    # A merge of two slices may have left a fragment behind, with someone's notes.
    for name in sorted(path.split("/")[1] for path in files if _is_fragment(path)):
        fragment = read_fragment(files, name, result.problems)
        for identity in fragment.nodes if fragment else ():
            assert fragment
            copies[inventory.current(identity) or identity].append(_Copy(name, fragment, identity))
    saved = dict(nodes_in(spec, spec.to_data())) if copies else {}
    for identity, own in copies.items():
        if identity in saved or not any(one.id in one.fragment.cut.members for one in own):
            _merge(identity, saved.get(identity), own, result)
        elif not identity.startswith(SCHEMA_PREFIX):
            result.stale.append(identity)
    listed = listings(inventory, slices.slices.values())
    for identity in inventory.nodes:
        holders = {
            FRAGMENT_FILE: [one.slice for one in copies[identity]],
            SLICE_FILE: listed.get(identity, []),
        }
        if shared := [(name, file) for file, names in holders.items() if len(names) > 1 for name in names]:
            paths = sorted(slice_path(*one) for one in shared)
            result.overlaps.append(Overlap(id=identity, slices=sorted(dict(shared)), paths=paths))
    wanted = [one for one in inventory.nodes if not inventory.is_dropped(one)]
    result.uncovered, result.total = [one for one in wanted if not copies[one]], len(wanted)
    unsettled = {
        *result.uncovered,
        *(one.id for one in result.overlaps),
        *(one.id for one in result.conflicts),
    }
    disputed = {one.removeprefix(SCHEMA_PREFIX) for one in unsettled if one.startswith(SCHEMA_PREFIX)}
    result.converged = sum(
        one not in unsettled and not (disputed and disputed & inventory.schemas_of([one])) for one in wanted
    )
    return result


def _is_fragment(path: str) -> bool:
    return path.count("/") == 2 and path == slice_path(path.split("/")[1], FRAGMENT_FILE)


def _merge(identity: str, saved: tuple[str, Data] | None, copies: list[_Copy], result: Convergence) -> None:
    if all(one.fragment.nodes[one.id] == saved and not one.fragment.inherited[one.id] for one in copies):
        return
    sides = [one.side(facts_in(one.fragment.inventory, one.id)) for one in copies]
    if saved:
        sides.insert(0, Side(value=facts_in(inventory_of(result.saved), identity)))
    else:
        result.written[identity] = copies[0].fragment.nodes[identity]
        result.writers[identity] = copies[0].slice
    differences = list(_differences(identity, (), sides))
    if differences and not (saved and _differ_only_in_quotes(identity, copies, result.saved)):
        result.conflicts += differences
    noted = notes_of(*saved) if saved else {}
    said: defaultdict[Place, list[Side]] = defaultdict(list)
    for one in copies:
        for place, value in one.fragment.own_notes(one.id).items():
            in_spec = Side(value=noted.get(place))
            if in_spec.value != one.fragment.inherited[one.id].get(place) and in_spec not in said[place]:
                said[place].insert(0, in_spec)
            said[place].append(one.side(value))
    for place, own in said.items():
        if any(one.value != own[0].value for one in own):
            shown = [_with_default(one, place) for one in own]
            result.conflicts.append(
                Conflict(id=identity, subject=subject_of(place), kind="note", sides=shown)
            )
        elif own[0].value != noted.get(place):
            result.notes.setdefault(identity, {})[place] = own[0].value


def _differ_only_in_quotes(identity: str, copies: list[_Copy], saved: Spec) -> bool:
    """One side may have been shared without its quoted code, which its digest still covers."""
    inventory = inventory_of(saved)
    return identity in inventory.nodes and all(
        one.fragment.inventory.digest(one.id) == inventory.digest(identity) for one in copies
    )


def _with_default(side: Side, place: Place) -> Side:
    is_default = side.value is None and place[-1] == "priority"
    return side.model_copy(update={"value": "MUST"}) if is_default else side


def _differences(identity: str, place: Place, sides: list[Side]) -> Iterator[Conflict]:
    """Go down for as long as every side has the part."""
    values = [_by_name(one.value) for one in sides]
    if all(one == values[0] for one in values):
        return
    if not all(isinstance(one, dict) for one in values):
        yield Conflict(id=identity, subject=".".join(place), kind="fact", sides=sides)
        return
    for key in dict.fromkeys(key for one in values for key in one):
        inner = [
            side.model_copy(update={"value": one.get(key)}) for side, one in zip(sides, values, strict=True)
        ]
        yield from _differences(identity, (*place, key if place else to_camel(key)), inner)


def _by_name(value: Any) -> Any:
    """Fields and parameters differ by name. The order of guards and steps is a fact."""
    members = value if isinstance(value, list) else ()
    named = {str(one.get("name")): one for one in members if isinstance(one, dict) and _is_unordered(one)}
    return named if named and len(named) == len(members) else value


def _is_unordered(member: Data) -> bool:
    return "name" in member and ("type" in member or "location" in member)
