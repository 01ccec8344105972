"""The schemas that a route's options declare for its inputs and its responses, in Fastify and in Hono."""

import re

from unwind_analysis.detail.chains import entries_of, option_of, site_of
from unwind_analysis.detail.exchange import Exchange
from unwind_analysis.detail.symbols import Reply
from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.evaluate.values import Const, Obj, Value
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.contract import JSON, Location
from unwind_analysis.shapes.evidence import Evidence


def declare_input(
    exchange: Exchange,
    location: Location,
    validator: Value,
    media_type: str | None = None,
    *,
    is_required: bool | None = None,
) -> None:
    schema = exchange.session.describe(validator, "input") or {}
    own = schemas.evidence_of(schema)
    if schemas.is_unknown(schema):
        exchange.lend(exchange.input(location, media_type), "")
    else:
        at = site_of(validator) or exchange.here
        evidence = own._replace(kind="validator") if own else Evidence("validator", exchange.framework, at)
        exchange.declare(location, (), schema, evidence, is_required=is_required, media_type=media_type)


def contents_of(vm: Machine, holder: Value) -> list[tuple[str, Value]]:
    """Read OpenAPI's `content`: a schema for each media type, that of JSON first."""
    content = option_of(vm, holder, "content")
    listed = entries_of(vm, content) if isinstance(content, Obj) else ()
    found = [(one.name, schema) for one in listed if (schema := option_of(vm, one.value, "schema"))]
    return sorted(found, key=lambda one: one[0] != JSON)


def promise_responses(exchange: Exchange, responses: Value, *, is_enforced: bool) -> None:
    """Fastify serialises by a status's schema, which `is_enforced`. OpenAPI's is only held by the types.

    A range, such as `2xx`, stands for the statuses in it that the handler gives.
    """
    if exchange.is_probe:
        return
    vm, notes = exchange.vm, exchange.notes
    seen = {one.status for one in notes.outcomes}
    entries = entries_of(vm, responses)
    for name, value, at, _ in entries:
        if name.isdigit():
            statuses = [name]
        else:
            pattern = r"\d+" if name == "default" else re.escape(name.lower()).replace("x", r"\d")
            others = sorted(seen - {one.name for one in entries})
            statuses = [one for one in others if re.fullmatch(pattern, one)]
        plain = (JSON, value) if is_enforced else (None, Const(None))
        media_type, declared = next(iter(contents_of(vm, value)), plain)
        schema = (exchange.session.describe(declared, "output") or {}) if statuses else {}
        own = schemas.evidence_of(schema)
        evidence = own and own._replace(kind="framework" if is_enforced else "type")
        for status in statuses:
            known = None if schemas.is_unknown(schema) else schema
            exchange.promise(
                Reply(
                    Const(status),
                    schema=known,
                    media_type=media_type if known else None,
                    evidence=evidence,
                    at=at,
                )
            )
