"""What the comparisons of a body and of a response share."""

import re
from typing import Any

from unwind_analysis.drift.fields.context import Context, Endpoint, Pair, Use
from unwind_analysis.drift.fields.envelopes import unwrapped
from unwind_analysis.drift.fields.ledger import Mismatch, Place
from unwind_analysis.drift.promises import PromisedPayload, Written
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.schemas import Schema


def schema_for(promised: PromisedPayload, media_type: str) -> Written | None:
    alike = (one for name, one in promised.schemas.items() if re.search(r"json|\*|^$", name))
    return promised.schemas.get(media_type) or (next(alike, None) if "json" in media_type else None)


def compare_schemas(
    context: Context, endpoint: Endpoint, part: str, written: Written | None, schema: Schema, use: Use
) -> None:
    if (stated := context.stated.schema(written)) is not None and not schemas.is_unknown(schema):
        shapes = context.stated.shape(stated), context.actual(schema)
        subject = f"{endpoint.route.title} {part}"
        pair = Pair(subject, *shapes, use, use.outer, Place(use.outer.at), endpoint.scope, use.is_request)
        context.pending.append(unwrapped(context, endpoint, pair))


def note(context: Context, endpoint: Endpoint, code: str, part: str, message: str, **rest: Any) -> None:
    subject = f"{endpoint.route.title} {part}"
    context.ledger.note(Mismatch(code=code, subject=subject, message=message, scope=endpoint.scope, **rest))
