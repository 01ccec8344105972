"""Tools for what the code does: flows, and what a change would touch."""

from functools import partial
from typing import Self

from pydantic import Field, model_validator

from unwind_analysis.functions.outline import Definition
from unwind_analysis.graph.graph import Touched
from unwind_analysis.limits import FLOW_DEPTH
from unwind_analysis.narration.choosing import flow_of
from unwind_analysis.narration.outline import Line, outline_of, summary_of
from unwind_analysis.narration.phrases import spelled
from unwind_analysis.shapes.entities import Entity
from unwind_server.mcp.endpoints import ServiceName
from unwind_server.mcp.finding import find_entity, find_start, require_among, require_one, unknown
from unwind_server.mcp.live import State
from unwind_server.mcp.paging import Json
from unwind_server.mcp.question import Listing, Question, present

_DEEPEST_FLOW = 20


class GetFlow(Question):
    """Get what an endpoint or a function does, in order: guards, validation, reads and writes of entities,
    conditions, jobs, events, outbound HTTP and responses. A step is inside the last of a lower `level`."""

    lists = "steps"

    start: str = Field(description='"POST /orders", a function, Class.method, file:name, or an id.')
    service: ServiceName = None
    depth: int = Field(FLOW_DEPTH, ge=0, le=_DEEPEST_FLOW, description="How many calls down to follow.")

    def listing(self, state: State) -> Listing:
        flow = flow_of(state.catalog, find_start(state, self.start, self.service), self.depth)
        heading = {"id": flow.id, "depth": flow.depth, "summary": list(map(spelled, summary_of(flow)))}
        return Listing(outline_of(flow), _step, heading)


class GetImpact(Question):
    """List the endpoints that a change to a function, a class, an entity or a file touches, with the calls
    that lead there. For an entity, `how` says which read it and which write it. Give one of the three."""

    lists = "endpoints"

    symbol: str | None = Field(None, description="A function, a class, Class.method, file:name, or an id.")
    entity: str | None = Field(None, description="Its name, table or id.")
    file: str | None = None

    @model_validator(mode="after")
    def _has_one_subject(self) -> Self:
        if sum(one is not None for one in (self.symbol, self.entity, self.file)) != 1:
            raise ValueError("give exactly one of symbol, entity and file")
        return self

    def listing(self, state: State) -> Listing:
        identity, subject = self._subject(state)
        impact = state.catalog.graph.impact(subject, limit=None)
        touched = {state.ids[id(one.route)]: one for one in impact.endpoints}
        heading = {"subject": identity, "note": "Calls that could not be resolved are not followed."}
        return Listing(list(touched.values()), partial(_touched, state), heading)

    def _subject(self, state: State) -> tuple[str, Definition | Entity | str]:
        if self.entity is not None:
            position = find_entity(state, self.entity)
            return state.entities[position].id, state.catalog.entities[position]
        if self.symbol is None:
            path = state.relative(self.file or "")
            require_among("file", path, state.analysis.texts)
            return path, path
        graph = state.catalog.graph
        if not (found := graph.named(self.symbol)):
            raise unknown("function or class", self.symbol, (one.name for one in graph.definitions))
        require_one(self.symbol, [one.id for one in found])
        return found[0].id, found[0]


def _step(line: Line) -> Json:
    if line.is_other_arm:
        return {"level": line.level, "kind": "otherwise"}
    step = line.step.model_dump(mode="json", by_alias=True, exclude_none=True, exclude={"steps", "otherwise"})
    return {"level": line.level, **step}


def _touched(state: State, touched: Touched) -> Json:
    route = touched.route
    named = {"id": state.ids[id(route)], "method": route.method, "path": route.path}
    return present({**named, "how": touched.how, "through": [one.name for one in touched.path]})
