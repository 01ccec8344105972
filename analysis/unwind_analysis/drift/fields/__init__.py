"""Compare endpoints with what a document promises of them, field by field.

Both sides' schemas are read into one `Shape`, so no spelling is a difference. Mismatches are noted in a
ledger, which joins those that have one cause. What the code's side does not know raises nothing.
"""

from unwind_analysis.drift.differences import Difference
from unwind_analysis.drift.fields.bodies import compare_body
from unwind_analysis.drift.fields.context import Context, Endpoint
from unwind_analysis.drift.fields.ledger import Code, Ledger, Scope
from unwind_analysis.drift.fields.parameters import compare_parameters
from unwind_analysis.drift.fields.responses import compare_responses
from unwind_analysis.drift.fields.security import compare_security
from unwind_analysis.drift.fields.stated import Follow, Stated
from unwind_analysis.drift.fields.walking import Walker
from unwind_analysis.drift.promises import Dialect, Promise
from unwind_analysis.drift.writing import Writing
from unwind_analysis.facts import Route

__all__ = ["Code", "Comparison"]


class Comparison:
    """Without `writing`, the differences have no fixes."""

    def __init__(
        self, code: Code, document: str, dialect: Dialect, follow: Follow, writing: Writing | None = None
    ) -> None:
        self._context = Context(code, dialect, Stated(follow), Ledger(code, document), writing)
        self._walker = Walker(self._context)
        self._endpoints: list[Endpoint] = []

    def add(self, route: Route, promise: Promise) -> None:
        context = self._context
        endpoint = Endpoint(route, context.code.contract(route), promise, Scope(route))
        self._endpoints.append(endpoint)
        for compare in (compare_parameters, compare_body, compare_responses):
            compare(context, endpoint)
        self._walker.drain()

    def differences(self) -> list[Difference]:
        bare = {one.scope for one in self._endpoints if not _has_details(one.promise)}
        # Where most operations have no details, their author meant only to list them.
        is_outline = not self._context.is_exact and 2 * len(bare) >= len(self._endpoints)
        outlined = bare if is_outline else set()
        compare_security(self._context, self._endpoints, outlined)
        return self._context.ledger.differences(outlined=outlined)


def _has_details(promise: Promise) -> bool:
    return bool(promise.parameters or promise.body or any(one.schemas for one in promise.responses.values()))
