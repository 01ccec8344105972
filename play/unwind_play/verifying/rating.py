"""Rate each endpoint, entity and operation of a design against a rescan of the target."""

from collections.abc import Generator, Iterator, Mapping
from dataclasses import dataclass, replace

from unwind_analysis.catalog import Catalog
from unwind_play.design.nodes import Design, Route
from unwind_play.design.selecting import priority_of
from unwind_play.holes import FileHoles
from unwind_play.kits.loading import Kit
from unwind_play.verifying.contracts import contract_deviations, unread_parts
from unwind_play.verifying.guards import guard_deviations
from unwind_play.verifying.markers import Markers, OpenHoles
from unwind_play.verifying.operations import pair_operations, title_of
from unwind_play.verifying.pairing import Partner, pair_routes
from unwind_play.verifying.promises import Promises
from unwind_play.verifying.report import Rating, Report
from unwind_play.verifying.tables import pair_tables, span_of, table_deviations
from unwind_play.verifying.type_maps import type_map_of


def rate(design: Design, kit: Kit | None, catalog: Catalog, holes: Mapping[str, FileHoles]) -> Report:
    """`catalog` and `holes` are the target's. Only the kit's type map is used."""
    return Report(tuple(filter(None, rating_steps(design, kit, catalog, holes))))


def rating_steps(
    design: Design, kit: Kit | None, catalog: Catalog, holes: Mapping[str, FileHoles]
) -> Iterator[Rating | None]:
    """Yield the ratings. Each None ends a step of the work."""
    rater = _Rater(design, catalog, Markers(catalog), OpenHoles(design, catalog, holes))
    yield None
    yield from rater.endpoints()
    yield from rater.entities(kit)
    yield from rater.operations(holes)


@dataclass
class _Rater:
    design: Design
    catalog: Catalog
    markers: Markers
    holes: OpenHoles

    def endpoints(self) -> Iterator[Rating | None]:
        """A handler's own operation is as far along as its endpoint, apart from the guards."""
        partners = pair_routes(self.design, self.catalog.analysis, self.markers)
        promises = Promises(self.design)
        endpoints = {one.id: one for one in self.design.spec.endpoints}
        operations = {one["id"]: one for one in self.design.spec.operations}
        for route in self.design.routes:
            yield None
            partner = partners.get(route.ids[0])
            first = Rating(
                id=str(route.ids[0]), kind="endpoint", title=f"{route.method} {route.path}", priority=""
            )
            first = self._compared(first, route, partner, promises) if partner else first
            for node in map(str, route.ids):
                holes = self.holes.of(node, first.whole) if partner else ()
                if node in endpoints:
                    yield replace(first, id=node, priority=endpoints[node].priority, holes=holes)
                    continue
                # What only serves a SHOULD need not be built either.
                priority = priority_of({"priority": route.endpoint.priority} | operations[node])
                title = f"the handler of {first.title}"
                own = replace(first, id=node, kind="operation", title=title, endpoint=first.id)
                yield replace(own, priority=priority, holes=holes)

    def entities(self, kit: Kit | None) -> Iterator[Rating | None]:
        design, catalog = self.design, self.catalog
        partners = pair_tables(design, catalog, self.markers)
        homes = {
            one.name.snake: own.table for one in design.tables if (own := partners.get(one.id)) and own.table
        }
        types = type_map_of(kit)
        for table in design.tables:
            priority = table.entity.priority or "MUST"
            rating = Rating(id=str(table.id), kind="entity", title=table.entity.name, priority=priority)
            if entity := partners.get(table.id):
                rating = replace(
                    rating,
                    span=span_of(catalog, entity),
                    deviations=tuple(table_deviations(table, entity, catalog, types, homes)),
                    holes=self.holes.of(table.id),
                )
            yield rating

    def operations(self, holes: Mapping[str, FileHoles]) -> Generator[Rating | None, None, None]:
        functions = yield from pair_operations(self.design, self.catalog, self.markers, holes)
        for one in self.design.operations:
            rating = Rating(
                id=str(one.id), kind="operation", title=title_of(one), priority=priority_of(one.data)
            )
            if function := functions.get(one.id):
                own = self.holes.of(one.id, function.whole)
                rating = replace(rating, span=function.span, whole=function.whole, holes=own)
            yield rating

    def _compared(self, rating: Rating, old: Route, partner: Partner, promises: Promises) -> Rating:
        new, contract = partner.route, self.catalog.contract(partner.route)
        handler = new.linked.route.handler.definition
        whole = handler and self.catalog.details.whole(handler)
        is_written = old.gap.id not in self.holes.unfilled and not self.holes.within(whole)
        deviations = (
            *filter(None, [partner.deviation]),
            *contract_deviations(promises, self.catalog, old, new, is_written=is_written),
            *guard_deviations(old, new, contract, self.holes.present),
        )
        unread = tuple(unread_parts(old, contract)) if is_written else ()
        return replace(rating, span=new.registration.focus, whole=whole, deviations=deviations, unread=unread)
