"""Write what evidence says into the Spec's nodes."""

from typing import Any, TypeVar

from unwind_analysis.analysis import Analysis
from unwind_analysis.evidence.support import Contradiction, Support, Witness, raised
from unwind_analysis.evidence.tests.index import distinct_tests
from unwind_model import spec

Believed = TypeVar("Believed", spec.Endpoint, spec.Parameter, spec.Payload)


def with_support(analysis: Analysis, endpoint: spec.Endpoint, support: Support) -> spec.Endpoint:
    facts, body = support.facts, endpoint.request_details
    tests = [
        spec.Test(name=one.test, file=one.span.path, line=analysis.line(one.span), status=one.status)
        for one in distinct_tests(support.tests)
    ]
    changes = {
        "parameters": [
            _borne_out(one, facts.get(f"{one.location}.{one.name}")) for one in endpoint.parameters
        ],
        "request_details": body and _borne_out(body, facts.get("body")),
        "response_details": {
            status: _borne_out(one, facts.get(f"response {status}"))
            for status, one in endpoint.response_details.items()
        },
        "conflicts": [*endpoint.conflicts, *map(_conflict, support.contradictions)],
        "tested_by": tests or None,
    }
    return _borne_out(endpoint, facts.get("route")).model_copy(update=changes)


def supported_mark(mark: dict[str, Any], witnesses: list[Witness]) -> dict[str, Any]:
    """Raise the `x-unwind` of a field."""
    listed = [one.model_dump(exclude_none=True) for one in _named(witnesses)]
    return mark | {"confidence": raised(mark["confidence"], witnesses), "witnesses": listed}


def _borne_out(node: Believed, witnesses: list[Witness] | None) -> Believed:
    if not witnesses:
        return node
    changes = {"confidence": raised(node.confidence, witnesses), "witnesses": _named(witnesses)}
    return node.model_copy(update=changes)


def _conflict(found: Contradiction) -> spec.Conflict:
    grounds = found.evidence.kind if found.evidence else None
    kept = spec.Claim(claim=found.kept, confidence=found.kept_confidence, evidence=grounds)
    dropped = spec.Claim(claim=found.dropped, confidence=found.confidence, witnesses=_named([found.witness]))
    return spec.Conflict(subject=found.subject, kept=kept, dropped=dropped)


def _named(witnesses: list[Witness]) -> list[spec.Witness]:
    """Name the first of each kind, as a fact may have hundreds."""
    first = {one.kind: one for one in reversed(witnesses)}
    return [spec.Witness(kind=kind, file=one.file, line=one.line) for kind, one in sorted(first.items())]
