"""What the Spec says of the nodes that scenarios cover: which count, are dropped or are to change."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from unwind_analysis.routing import templates
from unwind_model.scenarios import Http
from unwind_model.spec import Endpoint, Spec
from unwind_play.design.selecting import endpoints_of, priority_of, select, served, with_id
from unwind_play.scenarios.names import folded
from unwind_play.scenarios.variables import PLACEHOLDER

_FIX = "fix-in-rebuild"


class Covered(NamedTuple):
    """`endpoints` are the ids of those that exercise it. Fields are folded."""

    id: str
    title: str
    is_dropped: bool
    is_to_be_fixed: bool
    endpoints: frozenset[str] = frozenset()
    dropped_fields: frozenset[str] = frozenset()
    fields_to_be_fixed: frozenset[str] = frozenset()


@dataclass
class Scope:
    """`must` has the ids that a rebuild of the service needs. With no Spec, it knows no node."""

    must: list[str] = field(default_factory=list)
    # The endpoints of other slices.
    elsewhere: set[str] = field(default_factory=set)
    _nodes: dict[str, Covered] = field(default_factory=dict)
    _by_method: defaultdict[str, list[Endpoint]] = field(default_factory=lambda: defaultdict(list))

    @classmethod
    def of(cls, spec: Spec, service: str | None, part: Spec | None = None) -> "Scope":
        """`part` is all that is built, if the target has only some slices. It raises DesignError."""
        spec = served(spec)
        built, scope = select(part or spec, service), cls()
        if part:
            scope.elsewhere = {one.id for one in spec.endpoints} - {one.id for one in part.endpoints}
        scope.must += (one.id for one in built.endpoints if one.priority == "MUST")
        scope.must += (one.id for one in built.entities if one.priority in (None, "MUST"))
        scope.must += (one["id"] for one in built.operations if priority_of(one) == "MUST")
        listed = list(_nodes(spec))
        scope._nodes = {alias: node for node, aliases in listed for alias in aliases or ()}
        scope._nodes |= {node.id: node for node, _ in listed}
        # Of two paths that fit a request, the one with fewer parameters serves it.
        for one in sorted(spec.endpoints, key=lambda one: one.path.count("{")):
            if service is None or one.service in (None, service):
                scope._by_method[one.method].append(one)
        return scope

    @property
    def is_known(self) -> bool:
        return bool(self._nodes)

    def node(self, identity: str) -> Covered | None:
        """A former id will do."""
        return self._nodes.get(identity)

    def endpoint_of(self, request: Http | None) -> Endpoint | None:
        if request is None:
            return None
        path = PLACEHOLDER.sub("0", request.path).partition("?")[0]
        near = (*self._by_method[request.method], *self._by_method["ANY"])
        return next((one for one in near if templates.matches(_template(one.path), path)), None)


def _nodes(spec: Spec) -> Iterator[tuple[Covered, list[str] | None]]:
    for one in spec.endpoints:
        title, own = f"{one.method} {one.path}", frozenset([one.id])
        yield Covered(one.id, title, one.priority == "DONT", _is_fix(one.verdict), own), one.aliases
    for entity in spec.entities:
        users = frozenset(one.id for one in spec.endpoints if entity.id in one.entities)
        dropped = frozenset(folded(one.name) for one in entity.fields if one.priority == "DONT")
        fixed = frozenset(folded(one.name) for one in entity.fields if _is_fix(one.verdict))
        is_dropped, is_fixed = entity.priority == "DONT", _is_fix(entity.verdict)
        yield Covered(entity.id, entity.name, is_dropped, is_fixed, users, dropped, fixed), entity.aliases
    for own_data in map(with_id, spec.operations):
        identity, aliases = own_data["id"], own_data.get("aliases")
        is_dropped, is_fixed = priority_of(own_data) == "DONT", _is_fix(own_data.get("verdict"))
        title, users = str(own_data.get("name") or identity), frozenset(endpoints_of(own_data))
        listed = list(map(str, aliases)) if isinstance(aliases, list) else None
        yield Covered(identity, title, is_dropped, is_fixed, users), listed


def _is_fix(verdict: Any) -> bool:
    decision = verdict.get("decision") if isinstance(verdict, dict) else getattr(verdict, "decision", verdict)
    return bool(decision == _FIX)


def _template(path: str) -> str:
    """The Spec spells a wildcard as a parameter of that name."""
    return re.sub(r"\{wildcard\}$", "{*wildcard}", path)
