"""Store what `unwind observe` saw: as evidence for review, and in the Spec."""

from pathlib import Path

from unwind_analysis.catalog import Catalog
from unwind_analysis.evidence.store import EVIDENCE_FOLDER, stored_evidence
from unwind_analysis.evidence.traffic.reducing import Choice, reduce_traffic
from unwind_analysis.routing.templates import shape
from unwind_model.evidence import EVIDENCE_VERSION, Recording, SeenEndpoint
from unwind_play.parity.observing import OBSERVED_HOST, Sighting, exchange_of

OBSERVED_NAME = "observed"
OBSERVED_PATH = f"{EVIDENCE_FOLDER}/{OBSERVED_NAME}.json"


def recording_of(
    catalog: Catalog, seen: list[Sighting], service: str | None, *, is_whole_run: bool
) -> Recording:
    """After a run of only some scenarios, what the others showed stays."""
    exchanges = list(map(exchange_of, seen))
    reduced = reduce_traffic(catalog, exchanges, Choice((OBSERVED_HOST,), service)).endpoints
    earlier = {} if is_whole_run else {_address(one): one for one in _stored(catalog.analysis.root)}
    ran = {one.result.entry.scenario.id for one in seen}
    for endpoint in reduced:
        own = [
            one for one in seen if (one.endpoint.method, shape(one.endpoint.path)) == _address(endpoint)[1:]
        ]
        old = earlier.get(_address(endpoint))
        unmet = [one for one in old.unmet if one.scenario not in ran] if old else []
        unmet += (one.unmet for one in own if one.unmet)
        responses = (old.responses if old else {}) | endpoint.responses
        earlier[_address(endpoint)] = endpoint.model_copy(update={"unmet": unmet, "responses": responses})
    endpoints = [one for _, one in sorted(earlier.items())]
    return Recording(evidence_version=EVIDENCE_VERSION, kind="observed", endpoints=endpoints)


def _stored(root: Path) -> list[SeenEndpoint]:
    found = (one.recording for one in stored_evidence(root) if one.name == OBSERVED_NAME)
    return [endpoint for one in found if one for endpoint in one.endpoints]


def _address(endpoint: SeenEndpoint) -> tuple[str, str, str]:
    return endpoint.service, endpoint.method, shape(endpoint.path)
