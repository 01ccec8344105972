"""Compare what a route takes and sends, with drift's comparison of fields."""

from collections.abc import Iterator

from unwind_analysis import facts
from unwind_analysis.catalog import Catalog
from unwind_analysis.drift.differences import SURE, Difference
from unwind_analysis.drift.fields import Comparison
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.contract import UNKNOWN_STATUS, Contract
from unwind_play.design.nodes import Body, Route
from unwind_play.verifying.promises import DOCUMENT, Promises, stated_successes
from unwind_play.verifying.report import Deviation

_OF_VALUES = ("type-mismatch", "nullable-mismatch", "enum-mismatch", "required-mismatch", "bound-mismatch")


def contract_deviations(
    promises: Promises, catalog: Catalog, old: Route, new: facts.Route, *, is_written: bool
) -> Iterator[Deviation]:
    """Until its handler `is_written`, a route need not be seen to answer."""
    comparison = Comparison(catalog, "the Spec", "spec", promises.follow)
    comparison.add(new, promises.of(old))
    for one in comparison.differences():
        if _counts(one, old, is_written=is_written):
            diagnostic = one.diagnostic
            spans = (diagnostic.span, *(other.span for other in diagnostic.related))
            span = next(span for span in spans if span.path != DOCUMENT)
            yield Deviation(diagnostic.message, span, (diagnostic.code, one.promised, one.actual))
    contract, at = catalog.contract(new), new.registration.focus
    if old.body and old.body.encoding != "other" and contract.body:
        promised, actual = old.body.media_type, contract.body.media_type
        if _encoding(promised) != _encoding(actual):
            message = f"{new.title} takes {actual} in the code, but {promised} in the Spec."
            yield Deviation(message, at, ("media type", promised, actual))
    statuses = " or ".join(stated_successes(old))
    succeeds = any(one.status < "400" or one.status == UNKNOWN_STATUS for one in contract.responses)
    if is_written and statuses and contract.is_followed and not succeeds:
        message = f"{new.title} answers {statuses} in the Spec, but was not seen to in the code."
        yield Deviation(message, at, ("missing-status", statuses, None))


def unread_parts(old: Route, contract: Contract) -> Iterator[str]:
    """Name the payloads that the Spec gives a shape, and the rescan none."""
    if _has_shape(old.body) and _is_unread(contract.body.schema if contract.body else {}, old.body):
        yield "body"
    sent = {one.status: one.schema for one in contract.responses}
    for status, body in stated_successes(old).items():
        if status not in sent or (_has_shape(body) and _is_unread(sent[status], body)):
            yield f"response {status}"


def _counts(difference: Difference, route: Route, *, is_written: bool) -> bool:
    diagnostic = difference.diagnostic
    if diagnostic.code == "missing-status":
        return is_written
    if diagnostic.code == "undocumented-status":
        is_success = diagnostic.subject.rpartition(" ")[2] < "400"
        return is_success and UNKNOWN_STATUS not in route.endpoint.responses
    if diagnostic.code == "undocumented-parameter":
        # A guard or a proxy has its own headers and cookies.
        return bool(diagnostic.breaks) or str(difference.actual).startswith("query")
    if diagnostic.code == "bound-mismatch":
        # A response is not validated, and a literal or a row states no limits.
        return difference.confidence >= SURE
    if diagnostic.code == "required-mismatch" and difference.actual == "required" and not diagnostic.breaks:
        # A response's field that has a default always comes, though the Spec may call it optional.
        return False
    if diagnostic.code in _OF_VALUES:
        # A literal shows one of the values that may be sent, and says nothing against the others.
        return difference.confidence >= SURE or bool(diagnostic.breaks and diagnostic.code != "enum-mismatch")
    return diagnostic.code != "security-mismatch"


def _encoding(media_type: str) -> str:
    """A framework reads either kind of form with the same code."""
    return "form" if "form" in media_type else "json" if "json" in media_type else media_type


def _has_shape(body: Body | None) -> bool:
    return body is not None and body.encoding != "other" and body.shape.kind not in ("any", "null")


def _is_unread(schema: schemas.Schema, body: Body | None) -> bool:
    shape = body.shape if body else None
    if shape and shape.kind == "array" and (items := schemas.items_of(schema)) is not None:
        return shape.of[0].kind == "model" and not schemas.properties_of(items)
    return schemas.is_unknown(schema) or bool(shape and shape.model and not schemas.properties_of(schema))
