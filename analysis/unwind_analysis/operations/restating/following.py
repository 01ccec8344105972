"""Find the row that an endpoint is about, and follow its handler with that row as `self`."""

from collections.abc import Mapping
from typing import NamedTuple

from unwind_analysis.operations.classifying import quoted
from unwind_analysis.operations.restating.clauses import endings
from unwind_analysis.operations.restating.evaluating import Context, Evaluator
from unwind_analysis.operations.restating.inputs import Declared, Inputs
from unwind_analysis.operations.restating.outline import is_unfollowed, walk
from unwind_analysis.operations.restating.surroundings import Sources
from unwind_analysis.operations.restating.values import (
    ALWAYS,
    SELF,
    Path,
    Row,
    Term,
    cell,
    field_named,
    key_of,
)
from unwind_analysis.operations.restating.walking import Ending, Walker, Ways
from unwind_analysis.shapes.rules import UnrestatableError
from unwind_model.flows import Step
from unwind_model.spec import Endpoint, Entity

_MOST_ADDRESSES = 3


class Followed(NamedTuple):
    """`action` is that of the one write to the entity, if each way that writes has one of a kind."""

    ways: Ways
    inputs: Inputs
    doubts: list[str]
    action: str | None
    by: str | None = None


def followed(
    endpoint: Endpoint,
    handler: Step,
    entity: Entity,
    entities: Mapping[str, Entity],
    declared: Mapping[Path, Declared],
    sources: Sources,
) -> Followed:
    """A first time through shows which inputs could name the row. The right one leads to the write."""
    file = (endpoint.handler and endpoint.handler.file) or ""
    first = Context(entity, entities, Inputs(declared), file)
    rowless = _followed(handler, first, sources)
    addresses = dict.fromkeys((name, path) for own, name, path in first.addresses if own is entity)
    for name, path in list(addresses)[:_MOST_ADDRESSES] if key_of(entity) and not rowless.action else ():
        try:
            inputs = Inputs(declared, (path, cell(SELF, field_named(entity, name))))
        except UnrestatableError:
            continue
        context = Context(entity, entities, inputs, file, Row(entity, ALWAYS, Term(SELF, "row")))
        found = _followed(handler, context, sources)
        if context.is_own_written:
            return found._replace(by=name)
    return rowless


def _followed(handler: Step, context: Context, sources: Sources) -> Followed:
    walker, steps, identity = Walker([handler], sources.returns_at), list(walk([handler])), context.entity.id
    ways = walker.follow((handler,), Evaluator(context), Ending())
    doubts = [f"calls {quoted(one.name)}, which was not followed" for one in steps if is_unfollowed(one)]
    doubts += walker.doubts
    if any(one.kind == "write" and id(one) not in walker.reached for one in steps):
        doubts.append("also writes on a way that was not followed")
    writing = [one for one in endings(ways) if one.writes or one.is_lost]
    actions = {
        one.change.step.action
        if one.change and one.writes.count(identity) == 1 == (one.writes[0] == identity)
        else None
        for one in writing
    }
    return Followed(ways, context.inputs, doubts, actions.pop() if len(actions) == 1 else None)
