"""Tools for the project as a whole: what was found, what was not, and what has drifted."""

from collections import Counter
from functools import partial

from pydantic import Field

from unwind_analysis.analysis import Analysis
from unwind_analysis.facts import Diagnostic
from unwind_analysis.gaps import gaps_of
from unwind_model.codes import codes
from unwind_server.cli.checking.places import finding_of
from unwind_server.mcp.finding import require_among
from unwind_server.mcp.live import State
from unwind_server.mcp.paging import Json
from unwind_server.mcp.question import Listing, Question, data_of, has_words, present

_SEVERITIES = ("error", "warning", "info", "hint")


class GetOverview(Question):
    """Get the services with their frameworks and numbers of endpoints, and the gaps: routes and files that
    Unwind could not resolve or read."""

    lists = "gaps"

    def listing(self, state: State) -> Listing:
        analysis, sizes = state.analysis, Counter(own[0].service for own in state.routes.values())
        services = [
            {
                "name": one.name,
                "root": one.root,
                "frameworks": list(one.frameworks),
                "endpoints": sizes[one.name],
            }
            for one in analysis.routing.services
        ]
        heading = {"folder": str(analysis.root), "services": services, "comparedWith": _promises(analysis)}
        return Listing(gaps_of(analysis), lambda one: present(one._asdict()), heading)


class ListDrift(Question):
    """List where the code differs from its OpenAPI documents and its saved Spec, and the other findings of
    `unwind check`, the gravest first. `breaks` says whether clients would fail."""

    lists = "findings"

    code: str | None = Field(None, description="Only this code, such as missing-endpoint.")
    query: str | None = Field(None, description="Words of the message or the file.")

    def listing(self, state: State) -> Listing:
        require_among("code", self.code, codes())
        analysis = state.analysis
        found = [
            one
            for one in state.diagnostics
            if self.code in (None, one.code) and has_words(f"{one.span.path} {one.message}", self.query)
        ]
        found.sort(key=lambda one: _SEVERITIES.index(one.severity))
        heading: Json = {"comparedWith": _promises(analysis)}
        if not heading["comparedWith"]:
            heading["note"] = "No OpenAPI document or saved Spec matches the code, so drift was not checked."
        elif analysis.gaps:
            heading["note"] = f"Missing endpoints are not reported while {analysis.gaps[0]} may hide routes."
        return Listing(found, partial(_finding, analysis), heading)


def _promises(analysis: Analysis) -> list[str]:
    paths = (*(one.document.path for one in analysis.drift.pairings), analysis.saved)
    return list(dict.fromkeys(filter(None, paths)))


def _finding(analysis: Analysis, diagnostic: Diagnostic) -> Json:
    return data_of(finding_of(analysis, diagnostic))
