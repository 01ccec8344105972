"""A project as one request sees it."""

from functools import cached_property
from typing import Any, NamedTuple

from unwind_analysis.tagged.targets import Target, Targets, name_in, targets_in
from unwind_model.gaps import Gap
from unwind_model.slices import Problem
from unwind_server.hub.views.derived import View, derived_of
from unwind_server.hub.web.drawing import link
from unwind_server.hub.web.visits import Visit


class Named(NamedTuple):
    """How a list shows a node. One that the Spec lacks has no `address`."""

    id: str
    verb: str
    title: str
    address: str | None


class Reading:
    """It raises HubError for a project that the visitor cannot read."""

    def __init__(self, visit: Visit, name: str) -> None:
        self.name = name
        self.views = derived_of(visit.hub, visit.caller, name)
        self.has_spec = self.views.spec_path in self.views.files

    def link(self, *parts: object, **query: object) -> str:
        return link("projects", self.name, *parts, **query)

    def problems(self, *views: View[Any]) -> list[Problem]:
        """A Spec that was never pushed is an empty state, and no damage."""
        found = {(one.path, one.cause): one for view in views for one in view.problems}
        return [one for one in found.values() if self.has_spec or one.path != self.views.spec_path]

    @cached_property
    def targets(self) -> Targets:
        spec = self.views.spec.value
        return targets_in(spec) if spec else Targets(())

    @cached_property
    def owners(self) -> dict[str, str]:
        slices = self.views.slices.value
        return slices.owners if slices else {}

    @property
    def slice_ids(self) -> list[str]:
        slices = self.views.slices.value
        return list(slices.slices) if slices else []

    @property
    def gaps(self) -> tuple[Gap, ...]:
        register = self.views.register.value
        return register.gaps if register else ()

    def node(self, identity: str) -> Target | None:
        """Find it also by a former id. A field leads to its entity."""
        found = self.targets.find(identity)
        while found and found.kind == "field":
            names = (found.id[:end] for end in range(len(found.id) - 1, 0, -1) if found.id[end] == ".")
            found = next(filter(None, map(self.targets.find, names)), None)
        return found

    def current(self, identity: str) -> str:
        return found.id if (found := self.node(identity)) else identity

    def address_of(self, identity: str) -> str | None:
        return self.link("node", id=found.id) if (found := self.node(identity)) else None

    def named(self, identity: str) -> Named:
        found = self.targets.find(identity)
        if found is None:
            return Named(identity, "", name_in(identity), None)
        return named(found.id, found.kind, found.title, self.address_of(found.id))

    def gaps_in(self, slice_id: str) -> list[Gap]:
        return [
            gap
            for gap in self.gaps
            if any(self.owners.get(self.current(one)) == slice_id for one in gap.nodes)
        ]


def named(identity: str, kind: str, title: str, address: str | None) -> Named:
    verb, _, path = title.partition(" ")
    return Named(identity, *((verb, path) if kind == "endpoint" else (kind, title)), address)
