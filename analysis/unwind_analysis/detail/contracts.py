"""Evaluate a request to a route, probe it, and make one contract of all that was seen."""

from collections import defaultdict
from dataclasses import replace
from itertools import islice
from typing import get_args

from unwind_analysis.detail.access import decide_access
from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.notes import Notes, Outcome
from unwind_analysis.detail.session import Session
from unwind_analysis.detail.watch import InputKey
from unwind_analysis.evaluate.values import NONE, Value
from unwind_analysis.limits import LEAST_PROBES, MAX_PROBES, PROBE_STEPS
from unwind_analysis.routing import templates
from unwind_analysis.routing.linker import LinkedRoute
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.contract import (
    JSON,
    MULTIPART,
    Body,
    Conflict,
    Contract,
    Location,
    Parameter,
    Response,
)
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.merging import ITEM, Claim, merge, within
from unwind_analysis.shapes.schemas import EVIDENCE
from unwind_model.spec import ParameterLocation

_GROUP_SIZE = 5
# What any request has. OpenAPI has no use for them as parameters.
_COMMON_HEADERS = frozenset(
    {"accept", "accept-encoding", "authorization", "connection", "content-length", "content-type", "cookie"}
    | {"host", "origin", "referer", "referrer", "user-agent", "forwarded", "x-real-ip", "x-requested-with"}
    | {"x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "upgrade", "transfer-encoding"}
)


def contract_of(session: Session, linked: LinkedRoute) -> Contract:
    notes = _evaluate(Exchange(session, linked))
    framework = linked.trail.routers[-1].framework

    def without_credentials(runs_handler: bool) -> Notes:
        return _evaluate(Exchange(session, linked, is_anonymous=True, skips_handler=not runs_handler))

    auth, guards = decide_access(notes, without_credentials, framework)
    claims = _own_claims(notes, linked)
    _probe_inputs(session, linked, notes, claims)
    conflicts: list[Conflict] = []
    parameters = _path_parameters(linked, claims, conflicts)
    for location in get_args(ParameterLocation)[1:]:
        parameters += _parameters(location, claims, conflicts)
    statuses = sorted({one.status for one in notes.outcomes})
    partial = notes.partial if notes.has_reached_handler else get_args(Location)
    return Contract(
        parameters=tuple(parameters),
        body=_body([claim for claim in claims if claim.location == "body"], conflicts),
        responses=tuple(_response([o for o in notes.outcomes if o.status == s], conflicts) for s in statuses),
        auth=auth,
        guards=tuple(guards),
        rate_limits=tuple(dict.fromkeys(notes.rate_limits)),
        conflicts=tuple(dict.fromkeys(conflicts)),
        partial=tuple(sorted(one for one in partial if one != "path")),
        touched=frozenset(notes.touched),
        is_followed=not any(step.is_opaque for step in notes.steps),
    )


def serve(exchange: Exchange) -> None:
    """Do what the route's framework does with a request."""
    model = next((one for one in exchange.session.models if exchange.framework in one.frameworks), None)

    def run() -> Value:
        if model:
            model.serve(exchange)
        return NONE

    try:
        exchange.run(run)
    except Exception as error:
        exchange.vm.contain(error, exchange.linked.route.piece.place.call.path)
        exchange.notes.steps.clear()


def _evaluate(exchange: Exchange) -> Notes:
    with exchange.vm.request(exchange), exchange.vm.budget.for_wiring():
        serve(exchange)
    return exchange.notes


def _own_claims(notes: Notes, linked: LinkedRoute) -> list[Claim]:
    """Leave out what a guard reads, and what middleware reads of a body that this route lacks."""
    of_guards = {c for step in notes.steps if step.schemes and not step.is_handler for c in step.reads}
    of_middleware = {claim for step in notes.steps if not step.is_handler for claim in step.reads}
    claims = [claim for claim in notes.claims if claim not in of_guards]
    has_body = any(
        claim.location == "body" and (claim.evidence.kind != "usage" or linked.method not in ("GET", "HEAD"))
        for claim in claims
        if claim.path or claim not in of_middleware
    )
    return [claim for claim in claims if has_body or claim.location != "body"]


def _probe_inputs(session: Session, linked: LinkedRoute, notes: Notes, claims: list[Claim]) -> None:
    """An input that is merely read is required if the request cannot succeed without it."""
    if not any(one.step and one.status[0] == "4" and one.status != "429" for one in notes.outcomes):
        return
    declared = [claim for claim in claims if claim.evidence.kind == "validator"]
    doubtful: defaultdict[InputKey, list[Claim]] = defaultdict(list)
    for claim in claims:
        is_open = claim.evidence.kind == "usage" and claim.path and ITEM not in claim.path
        is_covered = any(
            o.location == claim.location and o.path == claim.path[: len(o.path)] for o in declared
        )
        if is_open and not is_covered and claim.location != "path":
            doubtful[claim.location, claim.path].append(claim)

    keys = [key for key, reads in doubtful.items() if not any("default" in one.schema for one in reads)]
    allowed = min(max(PROBE_STEPS // max(notes.cost, 1), LEAST_PROBES), MAX_PROBES)
    # Most inputs are optional, so they are left out in groups, and only a group that is missed is split.
    groups = [keys] if keys else []
    for group in islice(groups, allowed):
        if not _evaluate(Exchange(session, linked, absent=frozenset(group))).is_refused_unlike(notes):
            continue
        if len(group) == 1:
            doubtful[group[0]][0].is_required = True
        else:
            size = _GROUP_SIZE if len(group) > _GROUP_SIZE else 1
            # The parts come next, so that a search which is cut short has still settled something.
            after = groups.index(group) + 1
            groups[after:after] = [group[start : start + size] for start in range(0, len(group), size)]


def _parameters(
    location: ParameterLocation, claims: list[Claim], conflicts: list[Conflict]
) -> list[Parameter]:
    own = [claim for claim in claims if claim.location == location]
    if location == "header":
        own = _one_spelling([c for c in own if not (c.path and c.path[0].lower() in _COMMON_HEADERS)])
    if not own:
        return []
    whole = merge(own, location, conflicts).schema
    return [
        Parameter(name, location, _bare(schema), is_required, within(whole[EVIDENCE], schema))
        for name, schema, is_required in schemas.properties_of(whole).values()
    ]


def _path_parameters(linked: LinkedRoute, claims: list[Claim], conflicts: list[Conflict]) -> list[Parameter]:
    """The route says which there are. Code can only add their types."""
    trail, piece = linked.trail, linked.route.piece
    patterns = dict(pair for one in (piece, *trail.prefixes, *trail.mounts) for pair in one.patterns)
    found = {one.name: one for one in _parameters("path", claims, conflicts)}
    by_route = Evidence("framework", trail.routers[-1].framework, piece.place.call)
    parameters = []
    for name in templates.parameter_names(linked.template):
        one = found.get(name)
        if (
            one
            and not schemas.is_unknown(one.schema)
            and (one.evidence.kind != "usage" or name not in patterns)
        ):
            # It is always there, so what the code falls back on is no default.
            own = {k: v for k, v in one.schema.items() if k != "default" or one.evidence.kind != "usage"}
            parameters.append(one._replace(schema=own, is_required=True))
        else:
            schema = {"type": "string", "pattern": f"^(?:{patterns[name]})$"} if name in patterns else {}
            parameters.append(Parameter(name, "path", schema, True, by_route))
    return parameters


def _one_spelling(claims: list[Claim]) -> list[Claim]:
    spellings: dict[str, str] = {}
    return [
        replace(claim, path=(spellings.setdefault(claim.path[0].lower(), claim.path[0]), *claim.path[1:]))
        if claim.path
        else claim
        for claim in claims
    ]


def _body(claims: list[Claim], conflicts: list[Conflict]) -> Body | None:
    if not claims:
        return None
    _, schema, is_required = merge(claims, "body", conflicts)
    ranked = sorted(claims, key=lambda claim: (-claim.evidence.confidence, not claim.path))
    media_types = [claim.media_type for claim in ranked if claim.media_type]
    media_type = MULTIPART if MULTIPART in media_types else next(iter(media_types), JSON)
    if not any(claim.is_required is not None and not claim.path for claim in claims):
        is_required = any(one.is_required for one in schemas.properties_of(schema).values())
    return Body(_bare(schema), media_type, is_required, schema[EVIDENCE])


def _response(outcomes: list[Outcome], conflicts: list[Conflict]) -> Response:
    sites = tuple(dict.fromkeys(one.at for one in outcomes if one.at))
    shaped = [one for one in outcomes if not schemas.is_unknown(one.schema)]
    if not shaped:
        first = next((one for one in outcomes if one.media_type), outcomes[0])
        return Response(first.status, {}, first.media_type, first.evidence, sites)
    declared = [one for one in shaped if one.step is None]
    best = max(declared or shaped, key=lambda one: one.evidence.confidence)
    # What is declared describes them all. Without that, each place that responds is an alternative.
    peers = [one for one in declared or shaped if one.media_type == best.media_type]
    peers = [one for one in peers if not declared or one.evidence.confidence == best.evidence.confidence]
    for other in shaped:
        if other not in peers and other.evidence.kind != "model":
            claims = [Claim("body", (), one.schema, one.evidence) for one in (best, other)]
            found: list[Conflict] = []
            merge(claims, f"response {best.status}", found)
            conflicts += (
                one._replace(dropped=("returned", one.dropped[1])) if one.dropped[0] == "read" else one
                for one in found
                if one.kept[0] != "optional"
            )
    weakest = min(peers, key=lambda one: one.evidence.confidence).evidence
    schema = schemas.union_of(one.schema for one in peers)
    return Response(best.status, _bare(schema), best.media_type, weakest, sites)


def _bare(schema: schemas.Schema) -> schemas.Schema:
    return {key: value for key, value in schema.items() if key != EVIDENCE}
