"""What may be missing from an analysis's endpoints, and why."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from unwind_analysis.analysis import Analysis
from unwind_analysis.text import Span


class Gap(NamedTuple):
    kind: Literal["unresolved", "unmounted", "opaque", "file"]
    subject: str
    reason: str
    file: str
    line: int | None = None


def gaps_of(analysis: Analysis, unparsed: Iterable[str] = ()) -> list[Gap]:
    """`unparsed` are files with syntax errors, beside those that start-up met."""

    def place(span: Span) -> tuple[str, int]:
        return span.path, analysis.line(span)

    routing = analysis.routing
    damaged = dict.fromkeys((*analysis.gaps, *analysis.syntax_errors, *unparsed), "has a syntax error")
    return [
        *(Gap(one.kind, one.title, one.reason, *place(one.registration.focus)) for one in routing.surfaces),
        *(Gap("opaque", one.title, one.reason, *place(one.span)) for one in routing.opaque),
        *(
            Gap("file", path, f"it {why}", path)
            for path, why in sorted({**damaged, **analysis.problems}.items())
        ),
    ]
