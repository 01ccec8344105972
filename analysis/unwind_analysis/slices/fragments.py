"""Read a fragment: a Spec with one slice's nodes, which remembers what it was cut from."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pydantic import ValidationError

from unwind_analysis.saved.completing import Data, complete
from unwind_analysis.slices.facts import facts_of, schema_facts
from unwind_analysis.slices.inventory import Inventory, id_of_operation
from unwind_analysis.slices.notes import Notes, notes_of
from unwind_analysis.slices.stored import SliceError, content_of, fault_in, object_in, validated
from unwind_model.slices import CUT_KEY, FRAGMENT_FILE, Cut, Problem, slice_path
from unwind_model.spec import SCHEMA_PREFIX, SCHEMA_VERSION, Spec

NODE_LISTS = ("endpoints", "entities", "operations")

_HEAD_BYTES = 400


@dataclass(frozen=True)
class Fragment:
    """`data` is what is written, and `spec` adds what can be derived."""

    data: Data
    spec: Spec
    cut: Cut

    @cached_property
    def inventory(self) -> Inventory:
        return Inventory(self.spec)

    @cached_property
    def nodes(self) -> dict[str, tuple[str, Data]]:
        return dict(nodes_in(self.spec, self.data))

    @cached_property
    def inherited(self) -> defaultdict[str, Notes]:
        notes: defaultdict[str, Notes] = defaultdict(dict)
        for one in self.cut.inherited:
            notes[one.id] |= {tuple(one.at): one.value} if one.at else {}
        return notes

    def own_notes(self, identity: str) -> Notes:
        """Return those that were written or changed here. One that was taken away is None."""
        notes, inherited = notes_of(*self.nodes[identity]), self.inherited[identity]
        changed = (place for place in {**inherited, **notes} if notes.get(place) != inherited.get(place))
        return {place: notes.get(place) for place in changed}


def parse_fragment(content: bytes) -> Fragment:
    """It raises SliceError."""
    data = object_in(content)
    cut = validated(data.get(CUT_KEY) or {}, Cut)
    version = str(data.get("schemaVersion") or SCHEMA_VERSION)
    if version.partition(".")[0] != SCHEMA_VERSION.partition(".")[0]:
        raise SliceError(f"its schemaVersion is {version}, and this version of Unwind reads {SCHEMA_VERSION}")
    try:
        fragment = Fragment(data, Spec.model_validate(complete(data)), cut)
    except ValidationError as error:
        raise SliceError(fault_in(error)) from error
    seen = set()
    for identity, _ in nodes_in(fragment.spec, data):
        if identity in seen:
            raise SliceError(f"it has {identity} twice")
        seen.add(identity)
    return fragment


def read_fragment(files: Mapping[str, bytes], slice_id: str, problems: list[Problem]) -> Fragment | None:
    path = slice_path(slice_id, FRAGMENT_FILE)
    try:
        return parse_fragment(content_of(files, path)) if path in files else None
    except SliceError as error:
        problems.append(Problem(path=path, cause=str(error)))
        return None


def digest_in_fragment(files: Mapping[str, bytes], slice_id: str, problems: list[Problem]) -> str | None:
    """A fragment can have many megabytes, so Unwind writes the digest into its first lines."""
    with suppress(KeyError, TypeError, ValueError, OSError):
        head, found, _ = files[slice_path(slice_id, FRAGMENT_FILE)][:_HEAD_BYTES].partition(b'"members"')
        if found:
            return str(json.loads(head + b'"members": {}}}')[CUT_KEY]["digest"])
    fragment = read_fragment(files, slice_id, problems)
    if fragment is None:
        return None
    return fragment.cut.digest or fragment.inventory.digest_of_all(fragment.inventory.nodes)


def nodes_in(spec: Spec, data: Data) -> Iterator[tuple[str, tuple[str, Data]]]:
    """Yield each id with its part of the Spec and its data. A named schema goes by its `$ref`."""
    for key in NODE_LISTS:
        for node, written in zip(getattr(spec, key), data.get(key) or (), strict=True):
            identity = id_of_operation(node) if key == "operations" else node.id
            yield identity, (key, written if isinstance(written, dict) else {"name": written})
    for name, schema in (data.get("schemas") or {}).items():
        yield SCHEMA_PREFIX + name, ("schemas", schema)


def facts_in(inventory: Inventory, identity: str) -> dict[str, Any]:
    if identity in inventory.nodes:
        return facts_of(inventory.nodes[identity], set())
    return dict(schema_facts(inventory.spec.schemas[identity.removeprefix(SCHEMA_PREFIX)], set()))
