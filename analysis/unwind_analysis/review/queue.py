"""The list for review, least confident first, and what has been decided so far."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple, get_args

from unwind_analysis import audit
from unwind_analysis.catalog import Catalog
from unwind_analysis.evaluate.budget import CancelledError
from unwind_analysis.facts import Route
from unwind_analysis.review.contradictions import contradictions
from unwind_analysis.review.doubts import Doubts
from unwind_analysis.review.items import Item, Kind, confirmations_of, digest_of, is_confirmed, of_difference
from unwind_analysis.saved.matching import distinct_routes
from unwind_analysis.saved.notes import Notes
from unwind_analysis.saved.reading import Saved
from unwind_model.spec import Confirmation

_ID_LENGTH = 7


class Entry(NamedTuple):
    """`lapsed` is a confirmation from before the fact changed."""

    id: str
    item: Item
    lapsed: Confirmation | None

    @property
    def message(self) -> str:
        earlier = f" It has changed since it was confirmed: {self.lapsed.reason}" if self.lapsed else ""
        return self.item.message + earlier


class Review:
    """It belongs to the catalog's thread."""

    def __init__(self, catalog: Catalog, saved: Saved | None) -> None:
        self.catalog = catalog
        self.notes = Notes(saved, catalog.analysis.routing.routes) if saved else None

    @cached_property
    def items(self) -> dict[str, Item]:
        """All the items by their ids. A confirmed difference is no longer among them."""
        doubts, routes = Doubts(self.catalog), list(distinct_routes(self.catalog.analysis.routing.routes))
        for route in routes:
            if self.catalog.details.is_cancelled():
                raise CancelledError
            doubts.add(route)
        plausible = (one for one in audit.differences(self.catalog) if one.is_plausible)
        contradicted = contradictions(self.catalog, routes)
        return dict(_identified([*doubts.items(), *contradicted, *map(of_difference, plausible)]))

    def entries(self) -> list[Entry]:
        """Return what is still open."""
        notes, entries = self.notes, []
        current = {(one.subject, one.digest) for one in self.items.values() if not one.owner}
        for name, item in self.items.items():
            if notes is None:
                entries.append(Entry(name, item, None))
            elif not is_confirmed(item, notes) and not (
                item.routes and all(map(self._is_dropped, item.routes))
            ):
                earlier = [
                    one for one in confirmations_of(item, notes) if (one.subject, one.digest) not in current
                ]
                entries.append(Entry(name, item, earlier[-1] if earlier else None))
        kinds = get_args(Kind)
        return sorted(
            entries, key=lambda one: (one.item.confidence, kinds.index(one.item.kind), one.item.span, one.id)
        )

    def _is_dropped(self, route: Route) -> bool:
        return bool(self.notes and any(one.node.priority == "DONT" for one in self.notes.of_route(route)))


def _identified(items: list[Item]) -> Iterator[tuple[str, Item]]:
    """An id comes from the item's name. Namesakes add their file and their fact."""

    def name_of(item: Item) -> tuple[str | None, str]:
        return item.owner.title if item.owner else None, item.subject

    uses, taken = Counter(map(name_of, items)), set()
    for item in items:
        apart = (item.span.path, item.digest) if uses[name_of(item)] > 1 else ()
        name = digest_of((*name_of(item), *apart))[:_ID_LENGTH]
        while name in taken:
            name = digest_of(name)[:_ID_LENGTH]
        taken.add(name)
        yield name, item
