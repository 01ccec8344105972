"""Give a trace's steps their lines, their functions' ids and their entities."""

import re
from collections import defaultdict
from collections.abc import Sequence

from unwind_analysis import ir
from unwind_analysis.analysis import Analysis
from unwind_analysis.details import Details
from unwind_analysis.domain.roots import root_of
from unwind_analysis.shapes.entities import Entity
from unwind_analysis.shapes.steps import Function, Step
from unwind_analysis.text import Span
from unwind_model import flows
from unwind_model.ids import entity_id, function_id

# What follows a name that is assigned to, alone or as one of several.
_ASSIGNED = rb"(?:[\"'\]]*\s*[-+*/|&?:]{0,2}[:=]|(?:, *[\w.]+)+ +:?= |[\w\s,.]*[}\]]\s*=(?![=>]))"


class Placer:
    def __init__(self, analysis: Analysis, details: Details, entities: dict[object, list[Entity]]) -> None:
        """`entities` come from `index_entities`."""
        self._analysis = analysis
        self._details = details
        self._entities = entities
        # How far the steps so far have got in each function.
        self._reached: dict[ir.Site | None, int] = {}

    def entity_of(self, step: Step) -> Entity | None:
        """Of several with one name, it is the first of the service in which the step stands."""
        found = self._entities.get(step.entity.lower() if isinstance(step.entity, str) else step.entity, [])
        if len(found) > 1 and (site := step.at or step.within):
            roots = [service.root for service in self._analysis.routing.services]
            own = root_of(site.path, roots)
            found = [one for one in found if root_of(one.at.path, roots) == own] or found
        return found[0] if found else None

    def steps(self, steps: Sequence[Step], around: Span | None = None) -> list[flows.Step]:
        return [self._step(one, around) for one in steps]

    def _step(self, step: Step, around: Span | None) -> flows.Step:
        span, entity = self._span(step) or around, self.entity_of(step)
        target = id_of_function(step.function) if step.function and step.function.name else None
        named = step.entity if isinstance(step.entity, str) else None
        if step.function:
            self._reached.pop(step.function.at, None)
        return flows.Step.model_construct(
            kind=step.kind,
            name=entity.name if entity else named or step.name,
            target=entity_id(entity.at.path, entity.name, entity.table) if entity else target,
            table=entity and entity.table,
            action=step.action,
            status=step.status,
            expression=step.expression,
            values=step.values or None,
            shared=list(step.shared) or None,
            query=step.query or None,
            unshown=step.unshown if step.function and step.unshown else None,
            result=step.result,
            ending=step.ending,
            file=span and span.path,
            line=span and self._analysis.line(span),
            steps=self.steps(step.steps, span) or None,
            otherwise=self.steps(step.otherwise, span) or None,
        )

    def _span(self, step: Step) -> Span | None:
        whole = self._details.whole(step.within) if step.within else None
        span = self._details.whole(step.at) if step.at else None
        if span is None and whole and step.word and whole.path in self._analysis.texts:
            ending = _ASSIGNED if step.kind == "compute" else b""
            words = b"|".join(re.escape(one.encode(errors="replace")) for one in step.word.split("|"))
            pattern, data = (
                re.compile(rb"(?<![\w$])(%b)(?![\w$])%b" % (words, ending)),
                self._analysis.texts[whole.path].data,
            )
            reached = self._analysis.texts[whole.path].line_start(self._reached.get(step.within, 0))
            # A statement ends after the calls within it, which may be on later lines than its start.
            earlier = [*pattern.finditer(data, whole.start, max(reached, whole.start))][-1:]
            found = pattern.search(data, max(reached, whole.start), whole.end) or next(iter(earlier), None)
            span = found and Span(whole.path, *found.span())
        if span is None or span.path not in self._analysis.texts:
            return None
        if whole and span.path == whole.path and whole.touches(span.start):
            line = self._analysis.line(span) - 1
            # Several names may be taken from one value.
            is_over = (
                step.at is None and b"}" not in self._analysis.texts[span.path].data[span.start : span.end]
            )
            self._reached[step.within] = line + is_over
        return span


def index_entities(entities: Sequence[Entity]) -> dict[object, list[Entity]]:
    """Return the entities by their tables, their names and their sites. Tables come before names."""
    index: defaultdict[object, list[Entity]] = defaultdict(list)
    for one in entities:
        if one.table:
            index[one.table.lower()].append(one)
    for one in entities:
        index[one.name.lower()].append(one)
        index[one.at].append(one)
    return dict(index)


def id_of_function(function: Function) -> str:
    return function_id(function.at.path, function.name, is_method=function.is_method)
