"""Gather the conflicts and the weak facts of the code. What several endpoints share is one item."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from unwind_analysis import ir
from unwind_analysis.catalog import Catalog
from unwind_analysis.drift.differences import SURE
from unwind_analysis.facts import Route
from unwind_analysis.review.items import Item, Kind, digest_of
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.contract import UNKNOWN_STATUS, Conflict, Contract
from unwind_analysis.shapes.entities import Entity
from unwind_analysis.shapes.evidence import CONFIDENCE, Evidence
from unwind_analysis.shapes.merging import within
from unwind_analysis.shapes.schemas import EVIDENCE, Definition, Schema
from unwind_analysis.shapes.spelling import spell_type

_MOST_NAMED = 6
_MOST_CLAIMS = 2
_GROUNDS = {
    "serializer": "from a serializer, a view or a query",
    "model": "from an ORM's row, which stands in for it",
    "usage": "from usage alone",
}


class _Part(NamedTuple):
    name: str
    evidence: Evidence


@dataclass
class _Doubt:
    """`name` is the word to mark at the site. One that `is_common` belongs to no endpoint of its own."""

    kind: Kind
    subject: str
    message: str
    confidence: float
    digest: str
    site: ir.Site | None
    name: str | None = None
    is_common: bool = False
    routes: dict[int, Route] = field(default_factory=dict)


class Doubts:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        # Each entity by its columns' sites. An inherited column tells none from another.
        self._rows: dict[ir.Site | None, Entity | None] = {}
        for entity in catalog.entities:
            self._rows |= {one.at: None if one.at in self._rows else entity for one in entity.columns}
        self._found: dict[Hashable, _Doubt] = {}
        self._schemas: dict[Definition, tuple[list[_Part], list[Definition], str]] = {}

    def add(self, route: Route) -> None:
        contract = self._catalog.contract(route)
        for doubt in (*_conflicts(contract), *self._weak_facts(contract), *_conditions(route)):
            # One literal that many handlers repeat, as errors often are, is shared as much as a helper's.
            site = None if doubt.is_common else doubt.site or id(route)
            known = self._found.setdefault((doubt.subject, doubt.digest, site), doubt)
            known.confidence = min(known.confidence, doubt.confidence)
            known.routes[id(route)] = route

    def items(self) -> Iterator[Item]:
        for doubt in self._found.values():
            routes = sorted(doubt.routes.values(), key=lambda one: (one.path, one.method, one.file))
            yield Item(
                kind=doubt.kind,
                subject=doubt.subject,
                message=doubt.message,
                confidence=doubt.confidence,
                span=self._catalog.details.span(doubt.site, doubt.name) or routes[0].registration.focus,
                digest=doubt.digest,
                routes=tuple(routes),
                owner=None if doubt.is_common else routes[0],
            )

    def _weak_facts(self, contract: Contract) -> Iterator[_Doubt]:
        for subject, schema, evidence in _payloads(contract):
            parts, named = _survey(schema, evidence)
            stored = (self._rows.get(one.evidence.at) for one in parts if one.evidence.kind == "model")
            rows = {id(entity): entity for entity in stored if entity}
            yield from map(_row_doubt, rows.values())
            own = [one for one in parts if not (rows and one.evidence.kind == "model")]
            if subject.startswith(("response 4", "response 5", f"response {UNKNOWN_STATUS}")):
                yield from _error_doubts(schema, own)
            elif _weak_parts(own):
                yield _weak(subject, own, digest_of(_fact(schema)))
            is_use_weak = evidence.confidence < SURE and not parts
            for position, definition in enumerate(self._reached(named)):
                fields, _, digest = self._schemas[definition]
                if _weak_parts(fields):
                    doubt = _weak(f"schema {definition.name}", fields, digest)
                    yield replace(doubt, site=definition.at, name=None, is_common=True)
                elif is_use_weak and not position:
                    message = f"It is taken to be {spell_type(schema)}, {_GROUNDS[evidence.kind]}."
                    digest = digest_of(_fact(schema))
                    yield _Doubt("weak", subject, message, evidence.confidence, digest, evidence.at)

    def _reached(self, named: list[Definition]) -> list[Definition]:
        pending = list(dict.fromkeys(named))
        seen = set(pending)
        for one in pending:
            if one not in self._schemas:
                parts, further = _survey(one.schema, None)
                self._schemas[one] = parts, further, digest_of(_fact(one.schema))
            for other in self._schemas[one][1]:
                if other not in seen:
                    seen.add(other)
                    pending.append(other)
        return pending


def _payloads(contract: Contract) -> Iterator[tuple[str, Schema, Evidence]]:
    """A path's parameters are there for sure, whatever is known of their types."""
    for location in ("query", "header", "cookie"):
        own = [one for one in contract.parameters if one.location == location]
        if own:
            listed = (
                schemas.Property(o.name, schemas.marked(o.schema, o.evidence), o.is_required) for o in own
            )
            surest = max((one.evidence for one in own), key=lambda one: one.confidence)
            yield location, schemas.object_of(listed, surest), surest
    if contract.body:
        yield "body", contract.body.schema, contract.body.evidence
    for response in contract.responses:
        yield f"response {response.status}", response.schema, response.evidence


def _survey(top: Schema, evidence: Evidence | None) -> tuple[list[_Part], list[Definition]]:
    """Return a schema's own fields, at any depth, and the named schemas that it refers to."""
    parts, named = [], []
    pending = [("", top)]
    for path, schema in pending:
        named += [schema["$ref"]] if "$ref" in schema else []
        own = {name: one for name, one in schema.get("properties", {}).items() if isinstance(one, dict)}
        for name, one in own.items():
            if found := within(evidence, one) if evidence else one.get(EVIDENCE):
                parts.append(_Part(path + name, found))
            pending.append((f"{path}{name}.", one))
        fields = set(map(id, own.values()))
        pending += ((path, one) for one in schemas.parts_of(schema) if id(one) not in fields)
    return list({one.name: one for one in parts}.values()), named


def _row_doubt(entity: Entity) -> _Doubt:
    names = [one.name for one in entity.columns]
    message = f"Rows of the ORM stand in for the response: {_listed(names)}."
    digest = digest_of(sorted((one.name, spell_type(one.schema)) for one in entity.columns))
    subject = f"rows of {entity.name}"
    return _Doubt("weak", subject, message, CONFIDENCE["model"], digest, entity.at, is_common=True)


def _error_doubts(schema: Schema, parts: list[_Part]) -> Iterator[_Doubt]:
    """Errors share an envelope, and differ in what it holds. Only the envelope is worth a look."""
    outer = [one for one in parts if "." not in one.name]
    if _weak_parts(outer):
        subject = f"error response {{{_listed(sorted(one.name for one in outer))}}}"
        kinds = {
            name: sorted(schemas.types_of(own) or ())
            for name, own, _ in schemas.properties_of(schema).values()
        }
        yield replace(_weak(subject, outer, digest_of(kinds)), is_common=True)


def _weak_parts(parts: list[_Part]) -> list[_Part]:
    return [one for one in parts if one.evidence.confidence < SURE]


def _weak(subject: str, parts: list[_Part], digest: str) -> _Doubt:
    holders = {one.name.rpartition(".")[0] for one in parts}
    leaves = [one for one in parts if one.name not in holders]
    shown = leaves if _weak_parts(leaves) else parts
    name, evidence = min(shown, key=lambda one: one.evidence.confidence)
    names, total = [one.name for one in shown if one.evidence.kind == evidence.kind], len(shown)
    count = f"Its field{'s' * (total > 1)}" if len(names) == total else f"{len(names)} of its {total} fields"
    message = f"{count} {'come' if names[1:] else 'comes'} {_GROUNDS[evidence.kind]}: {_listed(names)}."
    return _Doubt("weak", subject, message, evidence.confidence, digest, evidence.at, name.rpartition(".")[2])


def _listed(names: list[str]) -> str:
    rest = f" and {len(names) - _MOST_NAMED} more" if names[_MOST_NAMED:] else ""
    return ", ".join(names[:_MOST_NAMED]) + rest


def _conflicts(contract: Contract) -> Iterator[_Doubt]:
    by_payload: dict[str, list[Conflict]] = {}
    for conflict in contract.conflicts:
        by_payload.setdefault(conflict.subject.partition(".")[0].removesuffix("[]"), []).append(conflict)
    for payload, own in by_payload.items():
        claims = [
            f"{subject} is {kept[0]} by {kept[1].kind}, but {dropped[0]} by {dropped[1].kind}"
            for subject, kept, dropped in own
        ]
        rest = f"; and {len(claims) - _MOST_CLAIMS} more" if claims[_MOST_CLAIMS:] else ""
        subject, _, (_, weaker) = min(own, key=lambda one: one.dropped[1].confidence)
        message = f"{'; '.join(claims[:_MOST_CLAIMS])}{rest}."
        digest, name = digest_of(sorted(claims)), subject.rpartition(".")[2]
        yield _Doubt("conflict", f"{payload} conflict", message, weaker.confidence, digest, weaker.at, name)


def _conditions(route: Route) -> Iterator[_Doubt]:
    if route.conditions and route.confidence < SURE:
        subject = f"routes that exist only {', and '.join(route.conditions)}"
        message = "Whether they are served depends on how the application is started."
        yield _Doubt("weak", subject, message, route.confidence, digest_of(subject), None, is_common=True)


def _fact(value: Any) -> Any:
    """Return what a schema says, without its evidence and its order. A named schema is an item of its own."""
    if isinstance(value, Definition):
        return value.name
    if isinstance(value, dict):
        return {key: _fact(part) for key, part in value.items() if key != EVIDENCE}
    return sorted(map(_fact, value), key=digest_of) if isinstance(value, list) else value
