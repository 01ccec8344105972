"""Rate each endpoint, entity and operation of a design against a rescan of the target."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from unwind_analysis.catalog import Catalog
from unwind_play.design.nodes import Design, Route
from unwind_play.design.selecting import priority_of
from unwind_play.holes import FileHoles
from unwind_play.kits.loading import Kit
from unwind_play.verifying.contracts import contract_deviations, unread_parts
from unwind_play.verifying.guards import guard_deviations, link_names
from unwind_play.verifying.markers import Markers
from unwind_play.verifying.open_holes import OpenHoles
from unwind_play.verifying.operations import pair_operations, title_of
from unwind_play.verifying.pairing import Partner, obstacle_to, pair_routes
from unwind_play.verifying.promises import Promises
from unwind_play.verifying.report import NodeKind, Rating, Report
from unwind_play.verifying.rescan import Rescan
from unwind_play.verifying.tables import pair_tables, span_of, table_deviations
from unwind_play.verifying.type_maps import type_map_of


def rate(design: Design, kit: Kit | None, catalog: Catalog, holes: Mapping[str, FileHoles]) -> Report:
    """`catalog` and `holes` are the target's. Only the kit's type map is used."""
    return Report(tuple(filter(None, rating_steps(design, kit, Rescan(catalog, holes)))))


def rating_steps(design: Design, kit: Kit | None, rescan: Rescan) -> Iterator[Rating | None]:
    """Yield the ratings. Each None ends a step of the work."""
    rater = _Rater(design, rescan, Markers(rescan), OpenHoles(design, rescan))
    yield None
    yield from rater.endpoints()
    yield from rater.entities(kit)
    yield from rater.operations()


@dataclass
class _Rater:
    design: Design
    rescan: Rescan
    markers: Markers
    holes: OpenHoles
    link_names: set[str] = field(default_factory=set)

    def endpoints(self) -> Iterator[Rating | None]:
        """A handler's own operation is as far along as its endpoint, apart from the guards."""
        partners = pair_routes(self.design, self.rescan, self.markers)
        for new, _ in partners.values():
            self.link_names |= link_names(new, self.rescan.catalog.contract(new))
            yield None
        promises = Promises(self.design)
        endpoints = {one.id: one for one in self.design.spec.endpoints}
        operations = {one["id"]: one for one in self.design.spec.operations}
        for route in self.design.routes:
            yield None
            partner = partners.get(route.ids[0])
            first = self._missing(
                route.ids[0], "endpoint", f"{route.method} {route.path}", route.endpoint.priority
            )
            if partner:
                first = self._compared(first, route, partner, promises)
            else:
                first = replace(first, obstacle=obstacle_to(route, self.rescan, self.markers))
            for node in map(str, route.ids):
                holes = self.holes.of(node, first.whole) if partner else ()
                own = replace(first, id=node, holes=holes, endpoint=first.id if node != first.id else None)
                if node in endpoints:
                    yield replace(own, priority=endpoints[node].priority)
                else:
                    # What only serves a SHOULD need not be built either.
                    priority = priority_of({"priority": first.priority} | operations[node])
                    yield replace(
                        own, kind="operation", title=f"the handler of {own.title}", priority=priority
                    )

    def entities(self, kit: Kit | None) -> Iterator[Rating | None]:
        design, catalog = self.design, self.rescan.catalog
        partners = pair_tables(design, self.rescan, self.markers)
        homes = {
            one.name.snake: own.table for one in design.tables if (own := partners.get(one.id)) and own.table
        }
        types = type_map_of(kit)
        for table in design.tables:
            rating = self._missing(table.id, "entity", table.entity.name, table.entity.priority or "MUST")
            if entity := partners.get(table.id):
                rating = replace(
                    rating,
                    span=span_of(catalog, entity),
                    deviations=tuple(table_deviations(table, entity, catalog, types, homes)),
                    holes=self.holes.of(table.id),
                )
            yield rating

    def operations(self) -> Iterator[Rating | None]:
        functions = yield from pair_operations(self.design, self.rescan, self.markers)
        for one in self.design.operations:
            rating = self._missing(one.id, "operation", title_of(one), priority_of(one.data))
            if function := functions.get(one.id):
                own = self.holes.of(one.id, function.whole)
                rating = replace(rating, span=function.span, whole=function.whole, holes=own)
            yield rating

    def _missing(self, node: str, kind: NodeKind, title: str, priority: str) -> Rating:
        marker = self.markers.places.get(node)
        return Rating(id=str(node), kind=kind, title=title, priority=priority, marker=marker)

    def _compared(self, rating: Rating, old: Route, partner: Partner, promises: Promises) -> Rating:
        new, contract = partner.route, self.rescan.catalog.contract(partner.route)
        handler = new.linked.route.handler.definition
        whole = handler and self.rescan.catalog.details.whole(handler)
        is_written = old.gap.id not in self.holes.unfilled and not self.holes.within(whole)
        of_contract = []
        if self.rescan.agreed.get(rating.id) != (contract, is_written):
            of_contract = list(
                contract_deviations(promises, self.rescan.catalog, old, new, is_written=is_written)
            )
        if not of_contract:
            self.rescan.agreed[rating.id] = contract, is_written
        found = (
            *filter(None, [partner.deviation]),
            *of_contract,
            *guard_deviations(old, new, contract, self.link_names, self.holes.present),
        )
        deviations = tuple(one._replace(span=self.rescan.token_in(one.span, new)) for one in found)
        unread = tuple(unread_parts(old, contract)) if is_written else ()
        return replace(rating, span=new.registration.name, whole=whole, deviations=deviations, unread=unread)
