"""Find what makes a handler more than a CRUD shape, though its own steps do not show it."""

import re
from collections.abc import Iterator, Mapping, Sequence

from unwind_analysis.catalog import Catalog
from unwind_analysis.facts import Route
from unwind_analysis.operations.classifying import Verdict
from unwind_analysis.shapes import schemas
from unwind_analysis.shapes.contract import MULTIPART
from unwind_analysis.shapes.steps import Step
from unwind_model.flows import CALLER, PROVIDED

_NAME = re.compile(r'(?<![\w.$"])\w+')
# A project's classes are often reached through what holds its connection.
_CONNECTION = re.compile(r"(?i)(^|_)(db|database|session|conn(ection)?|repo(sitory)?|uow)$")


def judged_in_place(catalog: Catalog, route: Route, handler: Step, verdict: Verdict) -> Verdict:
    if verdict.crud is None:
        return verdict
    given = {
        name: text
        for name, text in handler.bindings.items()
        if text.startswith((CALLER, PROVIDED)) and not _CONNECTION.search(name)
    }
    if used := next(_uses(handler.steps, given), None):
        return Verdict("sequence", "acts on the caller" if used == CALLER else f"queries with `{used}`")
    entity, contract = catalog.placer().entity_of(verdict.crud), catalog.contract(route)
    body = contract.body
    parts = schemas.walk([body.schema]) if body and body.media_type == MULTIPART else ()
    if any(one.get("format") == "binary" for one in parts):
        return Verdict("custom", "takes a file")
    columns = {one.name for one in entity.columns if not one.is_primary} if entity else set()
    hidden = {name[1:] for name in columns if name.startswith("_")} - columns
    answers = schemas.walk(one.schema for one in contract.responses if hidden and one.status[0] == "2")
    if shown := next(
        (name for one in answers for name in schemas.properties_of(one) if name in hidden), None
    ):
        return Verdict("custom", f"answers with `{shown}`, which its entity works out from `_{shown}`")
    return verdict


def _uses(steps: Sequence[Step], given: Mapping[str, str]) -> Iterator[str]:
    """Yield what the `given` names stand for, wherever one reaches a read or a write."""
    for step in steps if given else ():
        if step.kind in ("read", "write"):
            for text in (step.expression or "", *step.values.values(), *step.query.values()):
                yield from _mentioned(text, given)
        inner = given
        if step.function:
            inner = {name: given[name] for name in step.shared if name in given} | {
                name: one for name, text in step.values.items() for one in _mentioned(text, given)
            }
        yield from _uses([*step.steps, *step.otherwise], inner)


def _mentioned(text: str, given: Mapping[str, str]) -> list[str]:
    return [given[name] for name in _NAME.findall(text) if name in given]
