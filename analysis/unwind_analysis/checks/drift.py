"""Warnings where the code and an OpenAPI document part ways."""

import re
from collections.abc import Iterator

from unwind_analysis.drift.compare import Drift, Missing, Undocumented
from unwind_analysis.drift.promises import Written
from unwind_analysis.drift.references import Unfollowed
from unwind_analysis.facts import Diagnostic, Related
from unwind_analysis.text import Span
from unwind_model.findings import Severity

# These are mostly pages for people, but can be a part of the API.
_PAGE = re.compile(r"^/(docs/?|[\w-]+\.txt)?$")


def check_drift(drift: Drift) -> Iterator[Diagnostic]:
    for document in drift.documents:
        if document.fault:
            span, problem = document.fault
            message = f"{span.path} cannot be read, so it is not compared with the code: {problem}."
            yield Diagnostic("invalid-document", "warning", message, span)
    yield from map(unfollowed_reference, _unfollowed(drift))
    yield from map(undocumented_endpoint, drift.undocumented)
    yield from map(missing_endpoint, drift.missing)


def undocumented_endpoint(finding: Undocumented) -> Diagnostic:
    route = finding.route
    # A route behind a flag is often left out on purpose, and so is a page.
    is_page = route.method == "GET" and _PAGE.search(route.path)
    severity: Severity = "info" if route.conditions or is_page else "warning"
    message = f"{route.title} is not in {finding.pairing.document.path}."
    registration, document = route.registration, finding.pairing.document
    listed = document.tree and Written(document.tree, document.tree.root).get("paths")
    paths = listed.key_span if listed else Span(document.path, 0, 0)
    return Diagnostic(
        "undocumented-endpoint",
        severity,
        message,
        registration.focus,
        (registration.name.start,),
        route.title,
        (Related(paths, "In the document: not there"),),
        breaks=False,
    )


def missing_endpoint(finding: Missing) -> Diagnostic:
    operation = finding.operation
    title = f"{operation.method} {finding.path}"
    message = f"{title} is documented, but no route serves it."
    anchors = (operation.path_span.start,) if operation.path_span.path == operation.span.path else ()
    related = (Related(finding.pairing.service.span, "In the code: not served by this application"),)
    return Diagnostic("missing-endpoint", "warning", message, operation.span, anchors, title, related, True)


def _unfollowed(drift: Drift) -> list[Unfollowed]:
    """Return one for each target. A document whose very paths are not followed cannot have been paired."""
    paired = {pairing.document for pairing in drift.pairings}
    found: dict[str, Unfollowed] = {}
    for document in reversed(drift.documents):
        if document in paired or (document.paths and document.paths.node is None and not document.fault):
            found |= document.references.unfollowed
    return list(found.values())


def unfollowed_reference(one: Unfollowed) -> Diagnostic:
    message = f"{one.target} {one.reason}, so what refers to it is not compared."
    severity: Severity = "warning" if one.is_dangling else "info"
    return Diagnostic("unfollowed-reference", severity, message, one.span, subject=one.target)
