"""A Spec's ids, each with its home in the source, its digest and the ids that it needs."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any

from unwind_analysis.slices.facts import digest_of, facts_of, schema_facts
from unwind_analysis.slices.homes import homes_of
from unwind_model.ids import file_of, operation_id
from unwind_model.spec import DIGESTS_KEY, Endpoint, Entity, Spec

Member = Endpoint | Entity | dict[str, Any]

_REFERENCE = re.compile(r"ref\((.*)\)(?:\[\])?")

_latest: list["Inventory"] = []


def inventory_of(spec: Spec) -> "Inventory":
    """The last one is kept, since a page asks several questions of one Spec."""
    found = next((one for one in _latest if one.spec is spec), None) or Inventory(spec)
    _latest[:] = [found]
    return found


def id_of_operation(operation: Mapping[str, Any]) -> str:
    return str(operation.get("id") or operation_id("", str(operation.get("name"))))


class Inventory:
    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.endpoints = {one.id: one for one in spec.endpoints}
        self.entities = {one.id: one for one in spec.entities}
        self.operations = {id_of_operation(one): one for one in spec.operations}
        self.nodes: dict[str, Member] = {**self.endpoints, **self.entities, **self.operations}
        self._read: dict[str, tuple[str, frozenset[str]]] = {}
        self._reached: dict[frozenset[str], tuple[list[str], str]] = {}

    def current(self, identity: str) -> str | None:
        """Return the id by which a node goes now."""
        return identity if identity in self.nodes else self._aliases.get(identity)

    def is_dropped(self, identity: str) -> bool:
        node = self.nodes[identity]
        return str(node.get("priority") if isinstance(node, dict) else node.priority) in ("DONT", "DON'T")

    def home(self, identity: str) -> str:
        """Return the file that a person would open to work on it. A handler has its endpoint's."""
        identity = next(iter(self.answered(identity)), identity)
        return self._homes.get(identity) or file_of(identity) or ""

    def route(self, identity: str) -> str | None:
        return self.endpoints[identity].path if identity in self.endpoints else None

    def answered(self, identity: str) -> list[str]:
        """Return the endpoints whose own handler an operation is. A base class's is none's."""
        listed = _texts(self.operations.get(identity, {}).get("endpoints"))
        own = [one for one in listed if one in self.endpoints]
        return own if len({self._homes[one] for one in own}) == 1 else []

    def digest(self, identity: str) -> str:
        """A node that was shared without its quoted code keeps the digest that it had with it."""
        own, references = self._facts(identity)
        digest, former = (
            digest_of([own, self._reach(references)[1]]),
            (self.spec.model_extra or {}).get(DIGESTS_KEY),
        )
        return str(former.get(digest, digest)) if isinstance(former, dict) else digest

    def digest_of_all(self, ids: Iterable[str]) -> str:
        return digest_of([(one, self.digest(one)) for one in sorted(ids)])

    def schemas_of(self, ids: Iterable[str]) -> set[str]:
        return {name for own in {self._facts(one)[1] for one in ids} for name in self._reach(own)[0]}

    @cached_property
    def needs(self) -> dict[str, list[str]]:
        """What each id calls, reads, writes or has a key of."""
        return {
            identity: sorted({one for one in self._needed(identity, node) if one in self.nodes} - {identity})
            for identity, node in self.nodes.items()
        }

    def _needed(self, identity: str, node: Member) -> Iterator[str]:
        if isinstance(node, Endpoint):
            yield from node.entities
            if handling := node.handling:
                yield from filter(None, (handling.operation, handling.entity))
                yield from _targets(handling.steps)
        elif isinstance(node, Entity):
            keys = [found[1] for one in node.fields if (found := _REFERENCE.fullmatch(one.type))]
            keys += (one.target for one in node.relationships if one.kind == "belongsTo")
            yield from (self._entity_named(one, identity) for one in keys)
        else:
            yield from (*_texts(node.get("reads")), *_texts(node.get("writes")), *_targets(node.get("steps")))
            yield self._entity_named(str(node.get("entity")), identity)

    def _entity_named(self, name: str, user: str) -> str:
        """Of two services' tables with one name, it is the nearer."""
        folders = set(PurePosixPath(file_of(user) or "").parents)
        named = self._by_name.get(name.lower(), [""])
        return max(
            named, key=lambda one: len(folders.intersection(PurePosixPath(file_of(one) or "").parents))
        )

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        names, tables = defaultdict(list), defaultdict(list)
        for one in sorted(self.spec.entities, key=lambda one: one.id):
            names[one.name.lower()].append(one.id)
            tables[(one.table or one.id).lower()].append(one.id)
        return {**names, **tables}

    @cached_property
    def _aliases(self) -> dict[str, str]:
        return {
            alias: identity
            for identity, node in self.nodes.items()
            for alias in _texts(node.get("aliases") if isinstance(node, dict) else node.aliases)
        }

    @cached_property
    def _homes(self) -> dict[str, str]:
        return homes_of(self.spec.endpoints)

    def _facts(self, identity: str) -> tuple[str, frozenset[str]]:
        if identity not in self._read:
            references: set[str] = set()
            self._read[identity] = (
                digest_of(facts_of(self.nodes[identity], references)),
                frozenset(references),
            )
        return self._read[identity]

    @cached_property
    def _schemas(self) -> dict[str, tuple[str, set[str]]]:
        found = {}
        for name, schema in self.spec.schemas.items():
            references: set[str] = set()
            found[name] = digest_of(schema_facts(schema, references)), references
        return found

    def _reach(self, references: frozenset[str]) -> tuple[list[str], str]:
        """Return the named schemas that these lead to, and their digest."""
        if references not in self._reached:
            known = self._schemas.keys()
            seen = known & references
            pending = list(seen)
            for name in pending:
                found = (known & self._schemas[name][1]) - seen
                seen |= found
                pending += found
            names = sorted(seen)
            self._reached[references] = names, digest_of([self._schemas[one][0] for one in names])
        return self._reached[references]


def _targets(steps: Any) -> Iterator[str]:
    for step in steps if isinstance(steps, list) else ():
        if isinstance(step, dict):
            yield str(step.get("target"))
            yield from _targets(step.get("steps"))
            yield from _targets(step.get("otherwise"))


def _texts(listed: Any) -> list[str]:
    return list(map(str, listed)) if isinstance(listed, list) else []
