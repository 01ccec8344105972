"""What tests and recorded traffic contradict, as items for review."""

from collections.abc import Iterator, Sequence

from unwind_analysis.catalog import Catalog
from unwind_analysis.evidence.weighing import Weighed
from unwind_analysis.facts import Route
from unwind_analysis.review.items import Item, digest_of


def contradictions(catalog: Catalog, routes: Sequence[Route]) -> Iterator[Item]:
    for route, support in Weighed(catalog, routes).supports.values():
        for found in support.contradictions:
            yield Item(
                kind="conflict",
                subject=f"{found.subject} contradiction",
                message=found.message,
                confidence=min(found.confidence, found.kept_confidence),
                span=route.registration.focus,
                digest=digest_of((found.kept, found.dropped)),
                routes=(route,),
                owner=route,
            )
