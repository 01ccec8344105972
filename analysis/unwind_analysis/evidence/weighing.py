"""Hold the tests and the recorded traffic against the contracts as they now stand."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from unwind_analysis.catalog import Catalog
from unwind_analysis.evidence.addresses import Address, address_of
from unwind_analysis.evidence.parts import declarations, map_values, request_parts
from unwind_analysis.evidence.stating import supported_mark
from unwind_analysis.evidence.store import stored_evidence
from unwind_analysis.evidence.support import Contradiction, Support, Witness
from unwind_analysis.evidence.tests.index import link_tests
from unwind_analysis.evidence.tests.requests import TestedRequest
from unwind_analysis.facts import Route
from unwind_analysis.routing import templates
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.contract import UNKNOWN_STATUS, Contract
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.schemas import EVIDENCE, Schema
from unwind_model.evidence import Seen, SeenEndpoint

# Servers, proxies and caches send these, and any 1xx or 5xx, whatever the endpoint's code says.
_FROM_OUTSIDE = frozenset(
    {"206", "301", "304", "307", "308", "405", "408", "413", "414", "429", "431", "499"}
)
# With these, a request may have reached no endpoint at all.
_NOT_SERVED = ("404", "405")
_TESTED_DEPTH = 3


class Weighed:
    """`supports` has the routes of which there is any evidence, by their `id()`."""

    def __init__(self, catalog: Catalog, routes: Sequence[Route]) -> None:
        self.supports: dict[int, tuple[Route, Support]] = {}
        self._fields: defaultdict[int, list[Witness]] = defaultdict(list)
        # An id is only a name for as long as its object lives.
        self._held: list[Schema] = []
        analysis = catalog.analysis
        tests = link_tests(analysis, catalog.details.is_cancelled) if routes else {}
        traffic = _traffic(catalog) if routes else {}
        for route in routes:
            address = address_of(route)
            if address not in tests and address not in traffic:
                continue
            case = _Case(self, route, catalog.contract(route), Support(tests=tests.get(address, [])))
            for seen, witness in traffic.get(address, ()):
                case.add_traffic(seen, witness)
            for request in tests.get(address, ()):
                witness = Witness("test", request.span.path, analysis.line(request.span), False)
                case.add_test(request, witness)
            self.supports[id(route)] = route, case.support

    def of(self, route: Route) -> Support:
        return self.supports[id(route)][1] if id(route) in self.supports else Support()

    def remark(self, field: Schema, mark: dict[str, Any]) -> dict[str, Any]:
        """Return the stored mark of a field's schema, raised by its witnesses."""
        return supported_mark(mark, self._fields[id(field)]) if id(field) in self._fields else mark

    def bear_out(self, holder: Schema, name: str, witness: Witness) -> None:
        for one in declarations(holder, name):
            self._fields[id(one)].append(witness)
            self._held.append(one)


def _traffic(catalog: Catalog) -> dict[Address, list[tuple[SeenEndpoint, Witness]]]:
    addresses = set(map(address_of, catalog.analysis.routing.routes))
    services = {service for service, _, _ in addresses}
    found = defaultdict(list)
    for path, recording, _ in stored_evidence(catalog.analysis.root):
        for seen in recording.endpoints if recording else ():
            # A service may be named after its folder, which another checkout names otherwise.
            owners = [seen.service] if seen.service in services else services
            fitting = [
                a for one in owners if (a := (one, seen.method, templates.shape(seen.path))) in addresses
            ]
            if recording and recording.kind != "trace" and len(fitting) == 1:
                found[fitting[0]].append((seen, Witness(recording.kind, path, None, True)))
    return found


@dataclass
class _Case:
    weighed: Weighed
    route: Route
    contract: Contract
    support: Support

    def add_test(self, request: TestedRequest, witness: Witness) -> None:
        status = request.status
        if status is None or status in _NOT_SERVED:
            if status and any(one.status == status for one in self.contract.responses):
                self.support.add(f"response {status}", witness)
            return
        self.support.add("route", witness)
        # Many test clients follow a redirect unasked.
        may_be_followed = status == "200" and any(one.status[0] == "3" for one in self.contract.responses)
        if status.isdigit():
            self._add_status(status, witness, may_contradict=not may_be_followed)
        for place, schema in request_parts(self.contract).items() if status[0] == "2" else ():
            if place in ("body", "query"):
                self._add_keys(place, schema, request.keys, witness, _TESTED_DEPTH)

    def add_traffic(self, seen: SeenEndpoint, witness: Witness) -> None:
        for unmet in seen.unmet:
            written = witness._replace(file=unmet.file, line=unmet.line)
            self._contradict(
                f"{unmet.subject} in {unmet.scenario}", unmet.expected, None, unmet.seen, written
            )
        declared = {one.status: one for one in self.contract.responses}
        if any(status not in _NOT_SERVED and status < "502" for status in seen.responses):
            self.support.add("route", witness)
        elif seen.responses.keys() <= set(_NOT_SERVED) - declared.keys() and self._lists_every_status():
            answered = f"only ever answered with {' or '.join(seen.responses)}"
            self._contradict(
                "route", "served", Evidence("framework", self.route.framework), answered, witness
            )
            return
        for status, response in seen.responses.items():
            own, subject = declared.get(status), f"response {status}"
            is_fitting = (
                own
                and response.body
                and self._fits(subject, response.body, own.schema, own.evidence, witness)
            )
            # A status alone shows little of a payload's shape.
            is_strong = bool(is_fitting or (own and schemas.is_unknown(own.schema)))
            if is_fitting or not (own and response.body):
                self._add_status(status, witness._replace(is_strong=is_strong), may_contradict=True)
        for place, schema in request_parts(self.contract).items():
            body = self.contract.body
            evidence = body.evidence if body and place == "body" else Evidence("usage", self.route.framework)
            if place in seen.request and self._fits(place, seen.request[place], schema, evidence, witness):
                self.support.add(place, witness)

    def _add_status(self, status: str, witness: Witness, *, may_contradict: bool) -> None:
        responses = self.contract.responses
        if any(one.status == status for one in responses):
            self.support.add(f"response {status}", witness)
        elif may_contradict and self._lists_every_status() and not self._may_come_from_outside(status):
            listed = f"absent (the statuses are {', '.join(one.status for one in responses)})"
            verb = "asserted" if witness.kind == "test" else "sent"
            self._contradict(f"response {status}", listed, responses[0].evidence, verb, witness)

    def _lists_every_status(self) -> bool:
        statuses = [one.status for one in self.contract.responses]
        return bool(statuses) and self.contract.is_followed and UNKNOWN_STATUS not in statuses

    def _may_come_from_outside(self, status: str) -> bool:
        is_refusal = status in ("401", "403") and self.contract.auth != "none"
        is_other_path = status == "404" and bool(self.route.patterns)
        return status in _FROM_OUTSIDE or status[0] in "15" or is_refusal or is_other_path

    def _add_keys(
        self, subject: str, schema: Schema, keys: frozenset[str], witness: Witness, depth: int
    ) -> None:
        for name, own, _ in schemas.properties_of(schema).values() if depth else ():
            if name in keys:
                self._bear_out(subject, schema, name, witness)
                self._add_keys(f"{subject}.{name}", own, keys - {name}, witness, depth - 1)

    def _fits(self, subject: str, seen: Seen, schema: Schema, evidence: Evidence, witness: Witness) -> bool:
        """Say whether nothing in a value contradicts its schema, and note each field that fits."""
        evidence = schema.get(EVIDENCE, evidence)
        is_response = subject.startswith("response")
        allowed = schemas.types_of(schema)
        if strange := sorted(_strange_types(seen, allowed)):
            # What comes in is often converted, as a number is from a text.
            if is_response or (subject.startswith("body") and self._is_json() and "string" not in strange):
                kept = " or ".join(sorted(allowed or ()))
                self._contradict(subject, kept, evidence, " or ".join(strange), witness)
                return False
            if not (allowed and "string" in allowed):
                return False
        declared, verdicts = schemas.properties_of(schema), []
        for name, own, is_required in declared.values():
            if (part := seen.fields.get(name)) is None:
                continue
            is_missed = is_required and Counter(part.types).total() < seen.types.get("object", 0)
            is_exempt = subject in ("header", "cookie") or own.get("writeOnly" if is_response else "readOnly")
            if is_missed and not is_exempt and (is_response or "default" not in own):
                grounds = own.get(EVIDENCE) or evidence
                self._contradict(f"{subject}.{name}", "required", grounds, "absent", witness)
                verdicts.append(False)
            elif part.types:
                verdicts.append(self._fits(f"{subject}.{name}", part, own, evidence, witness))
                if next(_strange_types(part, schemas.types_of(own)), None) is None or verdicts[-1]:
                    self._bear_out(subject, schema, name, witness)
        # Once the code has gained a field, that may be the one which was counted.
        if (
            seen.undeclared
            and declared
            and declared.keys() <= seen.fields.keys()
            and map_values(schema) is None
        ):
            self._contradict(subject, "limited to its listed fields", evidence, "sent with more", witness)
            verdicts.append(False)
        for suffix, part, held in (
            ("[]", seen.items, schemas.items_of(schema)),
            (".*", seen.values, map_values(schema)),
        ):
            if part and held:
                verdicts.append(self._fits(subject + suffix, part, held, evidence, witness))
        return all(verdicts)

    def _is_json(self) -> bool:
        return bool(self.contract.body and "json" in self.contract.body.media_type)

    def _bear_out(self, subject: str, holder: Schema, name: str, witness: Witness) -> None:
        self.support.add(f"{subject}.{name}", witness)
        self.weighed.bear_out(holder, name, witness)

    def _contradict(
        self, subject: str, kept: str, evidence: Evidence | None, dropped: str, witness: Witness
    ) -> None:
        if not any((one.subject, one.kept) == (subject, kept) for one in self.support.contradictions):
            self.support.contradictions.append(Contradiction(subject, kept, evidence, dropped, witness))


def _strange_types(seen: Seen, allowed: frozenset[str] | None) -> Iterator[str]:
    for kind in seen.types if allowed else ():
        if allowed and kind not in allowed and not (kind == "integer" and "number" in allowed):
            yield kind
