"""Tie scenarios to a project's code: the routes that they exercise, and whether those have changed."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from weakref import WeakKeyDictionary

from unwind_analysis.facts import Route
from unwind_analysis.languages import parse_unit
from unwind_analysis.saved.matching import distinct_routes, match_endpoints
from unwind_analysis.saved.rebuilds import target_folders
from unwind_analysis.scan import Scan
from unwind_analysis.text import Span, Text, with_line_feeds
from unwind_model.ids import endpoint_id
from unwind_model.scenarios import Http, Scenario
from unwind_model.spec import Endpoint, Spec
from unwind_play.design.selecting import DesignError, endpoints_of, served_or_same
from unwind_play.holes import FileHoles
from unwind_play.parity.scope import Scope
from unwind_play.scenarios.checking import Checked

_DIGITS = 16
# The fields in which a definition has its code, in any of the grammars.
_CODE_FIELDS = ("body", "value", "right")

_functions: WeakKeyDictionary[Text, dict[int, bytes]] = WeakKeyDictionary()
_unit_of = lru_cache(maxsize=1)(parse_unit)


@dataclass(frozen=True)
class Handlers:
    """Endpoints go by their ids in the Spec. With no saved Spec, the code stands in for it."""

    scan: Scan
    holes: Mapping[str, FileHoles]
    checked: Checked

    @cached_property
    def endpoints(self) -> dict[str, Endpoint]:
        saved, service = self.checked.saved, self.checked.home.service
        if saved:
            every = served_or_same(saved.spec).endpoints
            return {one.id: one for one in every if not service or one.service in (None, service)}
        own = self._own_routes.items()
        return {
            key: Endpoint(id=key, service=one.service, method=one.method, path=one.path) for key, one in own
        }

    @cached_property
    def routes(self) -> dict[str, Route]:
        if not self.checked.saved:
            return self._own_routes
        pairs = match_endpoints(list(self.endpoints.values()), list(self._own_routes.values())).pairs
        return {endpoint.id: route for endpoint, route in pairs}

    @cached_property
    def scopes(self) -> dict[str | None, Scope]:
        """By service. Where there is only one, it needs no name."""
        saved, endpoints = self.checked.saved, list(self.endpoints.values())
        spec, names = saved.spec if saved else Spec(endpoints=endpoints), self._services
        with suppress(DesignError):
            return {one: Scope.of(spec, one or self.checked.home.service) for one in names}
        return dict.fromkeys(names, Scope())

    def subjects_of(self, scenario: Scenario) -> list[str]:
        """Return the endpoints that it covers, or else the last one that it calls."""
        return self._covered(scenario) or self._called(scenario)[-1:]

    def reached_by(self, scenario: Scenario) -> list[str]:
        return list(dict.fromkeys([*self._covered(scenario), *self._called(scenario)]))

    def service_of(self, scenario: Scenario) -> str | None:
        named = (self.endpoints[one].service for one in self.subjects_of(scenario))
        return next((one for one in named if one in self._services), None)

    def endpoint_of(self, request: Http | None, scenario: Scenario) -> str | None:
        """A path that several services have is that of the one which the scenario covers."""
        covered = {self.endpoints[one].service for one in self._covered(scenario)}
        scopes = [scope for name, scope in self.scopes.items() if name in covered] or self.scopes.values()
        found = [one.id for scope in scopes if (one := scope.endpoint_of(request))]
        return found[0] if len(found) == 1 else None

    def fingerprint(self, endpoint: str) -> str:
        """It changes with the route's registration, its handler, and the holes of its operations."""
        if (route := self.routes.get(endpoint)) is None:
            return ""
        texts, name = self.scan.texts, route.handler.definition
        spans = [route.registration.own_part, *self._hole_bodies.get(endpoint, ())]
        parts = [texts[one.path].data[one.start : one.end] for one in spans]
        parts += [_function_at(name, texts[name.path])] if name and name.path in texts else []
        return digest_of(*parts)

    def _covered(self, scenario: Scenario) -> list[str]:
        nodes = self.checked.nodes
        named = (node.id if isinstance(node := nodes.get(one), Endpoint) else one for one in scenario.covers)
        return list(dict.fromkeys(one for one in named if one in self.endpoints))

    def _called(self, scenario: Scenario) -> list[str]:
        return [one for step in scenario.all_steps if (one := self.endpoint_of(step.request, scenario))]

    @cached_property
    def _services(self) -> list[str | None]:
        names: list[str | None] = [*sorted({one.service for one in self.endpoints.values() if one.service})]
        return names if len(names) > 1 else [None]

    @cached_property
    def _own_routes(self) -> dict[str, Route]:
        prefix = self.checked.home.prefix
        inner = tuple(one for one in target_folders(self.scan.texts) if len(one) > len(prefix))
        return {
            endpoint_id(one.file.removeprefix(prefix), one.method, one.path): one
            for one in distinct_routes(self.scan.routing.routes)
            if one.file.startswith(prefix) and not one.file.startswith(inner)
        }

    @cached_property
    def _hole_bodies(self) -> dict[str, list[Span]]:
        found = defaultdict(list)
        for path, file in self.holes.items():
            for hole in file.holes if path.startswith(self.checked.home.prefix) else ():
                if isinstance(operation := self.checked.nodes.get(hole.id), dict):
                    for endpoint in endpoints_of(operation):
                        found[endpoint].append(hole.body)
        return found


def digest_of(*parts: bytes) -> str:
    """An editor may change a file's line ends, and so they do not count."""
    data = with_line_feeds(b"\0".join(parts).replace(b"\r\n", b"\n"))
    return hashlib.sha256(data).hexdigest()[:_DIGITS]


def _function_at(name: Span, text: Text) -> bytes:
    known = _functions.setdefault(text, {})
    if name.start not in known:
        start, end = next(_definitions_around(name, text), (0, len(text.data)))
        known[name.start] = text.data[start:end]
    return known[name.start]


def _definitions_around(name: Span, text: Text) -> Iterator[tuple[int, int]]:
    unit = _unit_of(name.path, text)
    node = unit.tree.root_node.descendant_for_byte_range(name.start, name.end) if unit else None
    while node:
        if any(node.child_by_field_name(one) for one in _CODE_FIELDS):
            yield node.start_byte, node.end_byte
        node = node.parent
