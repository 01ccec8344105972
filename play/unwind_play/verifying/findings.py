"""Turn ratings into diagnostics, one for each cause. An unfilled hole has its own already."""

from collections import defaultdict
from collections.abc import Iterator

from unwind_analysis.facts import Diagnostic, Related
from unwind_analysis.text import Span
from unwind_play.verifying.report import Deviation, Rating, Report

MISSING = "missing-node"
DIFFERENT = "different-node"

_MOST_RELATED = 20


def shown(report: Report) -> list[Rating]:
    """A handler's own operation says nothing that its endpoint does not."""
    return [one for one in report.ratings if one.endpoint is None]


def causes(report: Report) -> list[tuple[Deviation, list[Rating]]]:
    """Return each deviation with the nodes that have it, as when endpoints share a schema."""
    groups: defaultdict[object, list[tuple[Deviation, Rating]]] = defaultdict(list)
    for rating in shown(report):
        for key, one in {(one.span, one.cause): one for one in reversed(rating.deviations)}.items():
            groups[key].append((one, rating))
    found = [(group[0][0], [rating for _, rating in group]) for group in groups.values()]
    return sorted(found, key=lambda one: (one[0].span, one[0].message))


def different(deviation: Deviation, nodes: list[Rating]) -> Diagnostic:
    more = len(nodes) - 1
    breadth = f" It affects {more} more endpoint{'s' * (more > 1)}." if more else ""
    places = [Related(one.span, one.title) for one in nodes if one.span and one.span != deviation.span]
    return Diagnostic(
        DIFFERENT,
        "warning",
        deviation.message + breadth,
        deviation.span,
        subject=nodes[0].title,
        related=tuple(places[:_MOST_RELATED]),
    )


def missing(rating: Rating, span: Span) -> Iterator[Diagnostic]:
    if rating.state == "missing" and rating.severity:
        message = f"The {rating.kind} {rating.title} is in the Spec, but not in the code."
        yield Diagnostic(MISSING, rating.severity, message, span, subject=rating.title)
