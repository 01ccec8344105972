"""What Unwind writes of an application must not drift from that application."""

from collections.abc import Iterator
from typing import NamedTuple

from openapi_spec_validator import OpenAPIV2SpecValidator, OpenAPIV30SpecValidator, OpenAPIV31SpecValidator

from benchmarks.drift.application import EXPORT, Application
from benchmarks.drift.source import Source
from benchmarks.drift.truth import operations
from unwind_analysis.fixing import fix_all

_DIALECTS = {
    'swagger: "2.0"': OpenAPIV2SpecValidator,
    "openapi: 3.0.3": OpenAPIV30SpecValidator,
    "openapi: 3.1.0": OpenAPIV31SpecValidator,
}


class RoundTrip(NamedTuple):
    name: str
    operations: int
    faults: list[str]


def exports(application: Application) -> Iterator[RoundTrip]:
    """Check the merged document and, if there are several services, that of each."""
    services = [one["name"] for one in application.spec["services"]]
    for service in [None, *(services if len(services) > 1 else ())]:
        size = sum(service in (None, one["service"]) for one in application.spec["endpoints"])
        yield RoundTrip(service or "merged", size, _drift(application, application.export(service)))


def from_nothing(application: Application) -> Iterator[RoundTrip]:
    """Let the fixes fill an empty document of each dialect."""
    for head, validator in _DIALECTS.items():
        empty = f"{head}\ninfo:\n  title: Empty\n  version: '1'\npaths: {{}}\n"
        text = fix_all(application.catalog({EXPORT: empty}), lambda _: True).texts[EXPORT].data.decode()
        document = Source(text).data
        invalid = [f"invalid: {one.message[:200]}" for one in validator(document).iter_errors()]
        yield RoundTrip(head, len(operations(document)), invalid + _drift(application, text))


def _drift(application: Application, text: str) -> list[str]:
    found = (one.diagnostic for one in application.findings({EXPORT: text}))
    return [f"{one.severity} {one.code}: {one.message}" for one in found]
