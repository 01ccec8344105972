"""The nodes that an anchor can name, and finding one by its id, by a former id or by its likeness."""

from collections.abc import Iterable, Iterator
from typing import Any, Literal, NamedTuple

from unwind_analysis.saved.completing import complete_member
from unwind_analysis.saved.matching import match_endpoints, match_entities
from unwind_model import spec
from unwind_model.ids import operation_id

Kind = Literal["endpoint", "entity", "field", "operation"]

_KINDS: dict[str, Kind] = {"endpoint": "endpoint", "table": "entity", "entity": "entity"}


class Target(NamedTuple):
    """A field's id is its entity's, a dot and its name. `node` is whatever the caller knows it as."""

    id: str
    kind: Kind
    title: str
    aliases: tuple[str, ...] = ()
    node: Any = None


class Targets:
    def __init__(self, targets: Iterable[Target]) -> None:
        self.all = list(targets)
        self._named = {name: one for one in self.all for name in one.aliases}
        self._named |= {one.id: one for one in self.all}

    def find(self, name: str) -> Target | None:
        return self._named.get(name)

    def guesses(self, names: Iterable[str], taken: set[str]) -> dict[str, Target]:
        """Say where each of these unknown ids seems to have gone, among the nodes that are not `taken`."""
        free = [one for one in self.all if one.id not in taken]
        unknown = list(dict.fromkeys(names))
        found: dict[str, Target] = {}
        for kind in ("endpoint", "entity", "operation"):
            old = [one for one in unknown if kind_of(one) == kind]
            new = [one.id for one in free if one.kind == kind] if old else []
            found |= {was: self._named[now] for was, now in _paired(kind, old, new)}
        fields = [one for one in unknown if kind_of(one) == "entity" and one not in found]
        new = [one.id for one in free if one.kind == "field"] if fields else []
        return found | {was: self._named[now] for was, now in _paired("field", fields, new)}


def kind_of(name: str) -> Kind:
    """A field's id looks like an entity's. An operation that a person wrote may have any."""
    return _KINDS.get(name.partition(":")[0], "operation")


def name_in(identity: str) -> str:
    """Return an id without its kind and its file."""
    return identity.split(":", 2)[-1]


def field_target(entity: Target, name: str, node: Any, former: Iterable[str] = ()) -> Target:
    """`former` are its other names, such as its column's."""
    names = dict.fromkeys([name, *former])
    identity, *aliases = (f"{owner}.{one}" for owner in (entity.id, *entity.aliases) for one in names)
    return Target(identity, "field", f"{entity.title}.{name}", tuple(aliases), node)


def targets_in(whole: spec.Spec) -> Targets:
    """Each has the Spec's own node."""
    return Targets(_targets_in(whole))


def operation_target(data: dict[str, Any]) -> Target | None:
    name, aliases = data.get("name"), data.get("aliases")
    identity = data.get("id") or (name and operation_id("", str(name)))
    if not isinstance(identity, str):
        return None
    former = tuple(map(str, aliases)) if isinstance(aliases, list) else ()
    return Target(identity, "operation", str(data.get("name") or name_in(identity)), former, data)


def _targets_in(whole: spec.Spec) -> Iterator[Target]:
    for one in whole.endpoints:
        yield Target(one.id, "endpoint", f"{one.method} {one.path}", tuple(one.aliases or ()), one)
    for entity in whole.entities:
        owner = Target(entity.id, "entity", entity.name, tuple(entity.aliases or ()), entity)
        yield owner
        yield from (field_target(owner, one.name, one, filter(None, [one.column])) for one in entity.fields)
    yield from filter(None, map(operation_target, whole.operations))


def _paired(kind: str, old: list[str], new: list[str]) -> list[tuple[str, str]]:
    """Endpoints and entities are recognised as a rescan would, from what their ids say."""
    if kind == "endpoint":
        was, now = ([one for one in map(_endpoint, side) if one] for side in (old, new))
        return [(first.id, second.id) for first, second in match_endpoints(was, now).pairs]
    if kind == "entity":
        before, after = (
            [
                spec.Entity.model_validate(complete_member("entities", {"id": one, "name": name_in(one)}))
                for one in side
            ]
            for side in (old, new)
        )
        return [(first.id, second.id) for first, second in match_entities(before, after).pairs]
    by_name: dict[str, list[str]] = {}
    for one in new:
        by_name.setdefault(name_in(one), []).append(one)
    return [(one, alike[0]) for one in old if len(alike := by_name.get(name_in(one), [])) == 1]


def _endpoint(identity: str) -> spec.Endpoint | None:
    data = complete_member("endpoints", {"id": identity})
    return spec.Endpoint.model_validate(data) if "method" in data else None
