"""Hold a block of OpenAPI or JSON Schema against the code's endpoints, as a document would be."""

import re
from collections.abc import Iterator
from dataclasses import replace

from unwind_analysis.drift.documents import Document, Operation
from unwind_analysis.drift.fields import Comparison
from unwind_analysis.drift.operations import promise_of
from unwind_analysis.drift.promises import Promise, PromisedAccess, PromisedPayload, Written
from unwind_analysis.routing.records import ANY
from unwind_analysis.routing.templates import shape
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.contract import Contract
from unwind_analysis.tagged.blocks import Compared, Outcome
from unwind_analysis.tagged.finding import Anchored
from unwind_analysis.tagged.pages import Block
from unwind_analysis.tagged.targets import Target

_EVERYWHERE = frozenset({"query", "header", "cookie", "body"})
# A block is an excerpt, so the parts that it leaves out are not denied.
_LEFT_OUT = ("undocumented-status", "undocumented-body", "undocumented-parameter")
_PART = re.compile(
    r"\b(?:(?P<request>request|input|accepts|takes)|(?P<response>respon\w+|returns?|answers?|output))\b", re.I
)
_STATUS = re.compile(r"\b[1-5]\d\d\b")
_LONGEST_LABEL = 60


def compare_openapi(anchored: Anchored, document: Document, root: Written, own: Target | None) -> Compared:
    """Under an endpoint, a block may be just its operation."""
    result, operations = Compared([], []), document.operations
    route = own and own.node.route
    if route and not operations and any(map(root.get, ("responses", "requestBody", "parameters"))):
        span = root.span
        operations = [Operation(route.method, route.path, span, span, None, span, False, root, root)]
    for operation in (one for one in operations if not one.is_ignored):
        if target := _served(anchored, document, operation, own):
            _compare(anchored, document, target, promise_of(document, root, operation), result)
        elif not anchored.catalog.analysis.gaps:
            title = f"{operation.method} {operation.path}"
            message = f"{title} is in {document.path}, but no route serves it."
            sides = "an endpoint", None, operation.span, None
            result.outcomes.append(Outcome(own and own.id, title, title, message, *sides, 1.0))
    return result


def compare_schema(
    anchored: Anchored, document: Document, root: Written, own: Target, block: Block
) -> Compared:
    result, payload = Compared([], []), PromisedPayload(root, {"": root})
    status = _status_of(block, anchored.catalog.contract(own.node.route))
    promise = Promise(
        root,
        (),
        (),
        None if status else payload,
        {status: payload} if status else {},
        PromisedAccess("unknown", (), (), root),
        _EVERYWHERE if status else _EVERYWHERE - {"body"},
    )
    _compare(anchored, document, own, promise, result)
    return result


def _status_of(block: Block, contract: Contract) -> str | None:
    """Return None for the request. The fence says which it is, or else the text just above it."""
    success = min((one.status for one in contract.responses if one.status.startswith("2")), default="200")
    for words in (block.info, block.label[-_LONGEST_LABEL:]):
        named, status = [*_PART.finditer(words)][-1:], _STATUS.search(words)
        if named and named[0]["request"]:
            return None
        if status and (named or len(words) < _LONGEST_LABEL // 2):
            return status[0]
        if named:
            return success
    return None if contract.body else success


def _served(
    anchored: Anchored, document: Document, operation: Operation, own: Target | None
) -> Target | None:
    """The item's own endpoint may be written without its prefix."""

    def fitting(targets: list[Target], *, is_whole: bool) -> Iterator[Target]:
        for target in targets:
            if (route := target.node.route) and route.method in (operation.method, ANY):
                path = shape(route.path).rstrip("/")
                if path in paths if is_whole else path.endswith(written):
                    yield target

    written = shape(operation.path).rstrip("/")
    paths = {shape(base).rstrip("/") + written for base in ("", *operation.bases, *document.bases)}
    mine = [own] if own else []
    whole = fitting(mine + anchored.targets("endpoint").all, is_whole=True)
    return next(whole, None) or next(fitting(mine, is_whole=False), None)


def _compare(
    anchored: Anchored, document: Document, target: Target, promise: Promise, result: Compared
) -> None:
    catalog, route = anchored.catalog, target.node.route
    comparison = Comparison(catalog, document.path, document.dialect, document.follow)
    comparison.add(route, replace(promise, partial=promise.partial | _EVERYWHERE - {"body"}))
    found = [
        one
        for one in comparison.differences()
        if not (one.is_elaboration or one.diagnostic.code in _LEFT_OUT)
    ]
    for one in found:
        said = one.diagnostic
        spans = [said.span, *(other.span for other in said.related)]
        result.outcomes.append(
            Outcome(
                owner=target.id,
                subject=said.subject.removeprefix(route.title).strip(),
                title=said.subject,
                message=said.message,
                promised=one.promised,
                actual=one.actual,
                in_doc=next((span for span in spans if span.path == document.path), promise.operation.span),
                in_code=next((span for span in spans if span.path != document.path), None),
                confidence=one.confidence,
            )
        )
    if not found and _overlap(catalog.contract(route), promise):
        result.borne_out.append(target.id)


def _overlap(contract: Contract, promise: Promise) -> bool:
    """To agree with what is unknown bears nothing out."""
    known = {one.status for one in contract.responses if not schemas.is_unknown(one.schema)}
    has_body = bool(promise.body and contract.body and not schemas.is_unknown(contract.body.schema))
    names = {one.name for one in contract.parameters}
    return (
        has_body
        or any(one.schemas and status in known for status, one in promise.responses.items())
        or any(one.name in names for one in promise.parameters)
    )
