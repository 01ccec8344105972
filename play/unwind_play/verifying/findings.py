"""Turn ratings into diagnostics, one for each cause. An unfilled hole has its own already."""

from collections import defaultdict
from collections.abc import Iterator

from unwind_analysis.facts import Diagnostic, Related
from unwind_analysis.text import Span
from unwind_play.verifying.report import SHADOWED, Deviation, Rating, Report

DIFFERENT = "different-node"

_MOST_RELATED = 20


def diagnostics_of(report: Report, home: Span) -> list[Diagnostic]:
    """A missing node that has no marker is reported at `home`."""
    return [*_different(report), *_missing(report, home)]


def _different(report: Report) -> Iterator[Diagnostic]:
    groups: defaultdict[object, dict[str, tuple[Deviation, Rating]]] = defaultdict(dict)
    for rating in report.distinct:
        for one in (one for one in rating.deviations if one.cause != (SHADOWED,)):
            groups[one.span, one.cause].setdefault(rating.id, (one, rating))
    for (first, node), *others in (group.values() for group in groups.values()):
        breadth = f" It affects {len(others) + 1} endpoints." if others else ""
        nodes = [node, *(one for _, one in others)]
        places = [Related(one.span, one.title) for one in nodes if one.span and one.span != first.span]
        yield Diagnostic(
            DIFFERENT,
            "warning",
            first.message + breadth,
            first.span,
            subject=node.title,
            related=tuple(places[:_MOST_RELATED]),
        )


def _missing(report: Report, home: Span) -> Iterator[Diagnostic]:
    """A registration that gives no endpoint has its own diagnostic too."""
    for one in report.distinct:
        if one.state == "missing" and one.severity and not one.obstacle:
            message = f"The {one.kind} {one.title} is in the Spec, but not in the code."
            yield Diagnostic("missing-node", one.severity, message, one.marker or home, subject=one.title)
