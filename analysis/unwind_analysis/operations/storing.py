"""Put operations, events and config keys into the form that the Spec stores."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from unwind_analysis.catalog import Catalog
from unwind_analysis.facts import Route
from unwind_analysis.operations.config_keys import environment_reads
from unwind_analysis.operations.deciding import Decision, decide
from unwind_analysis.placing import id_of_function
from unwind_analysis.storing import id_of
from unwind_model import flows, spec

# A sequence's steps are all that it does. Of custom logic, they are only the part that was understood.
_CONFIDENCE = {"sequence": 0.8, "custom": 0.5}
_MOST_PLACES = 10

Place = tuple[str, int]


class Behaviour:
    def __init__(self, catalog: Catalog, id_of_route: Callable[[Route], str]) -> None:
        self._catalog = catalog
        self._id_of_route = id_of_route
        self._decisions = decide(catalog)
        self._placer = catalog.placer()
        self._by_route = {id(route): one for one in self._decisions.all for route in one.routes}
        self._plain: dict[Decision, list[dict[str, Any]]] = {}
        self._kept = {
            id_of_function(one.step.function): one.id
            for one in self._decisions.functions.values()
            if one.verdict.is_kept and one.step.function
        }
        self._dropped = {
            id_of_function(one.step.function): one
            for one in self._decisions.functions.values()
            if not one.verdict.is_kept and one.step.function and not one.routes
        }

    def of_endpoint(self, route: Route) -> spec.Handling | None:
        decision = self._by_route.get(id(route))
        if decision is None:
            return None
        shape, _, crud = decision.verdict
        entity = crud and self._placer.entity_of(crud)
        return spec.Handling(
            kind=shape,
            operation=decision.id if decision.verdict.is_kept else None,
            action=(crud.action or "read") if crud else None,
            entity=id_of(entity) if entity else None,
            bindings=decision.step.bindings or None,
            steps=None if decision.verdict.is_kept else self._plain_steps(decision),
            unshown=None if decision.verdict.is_kept else decision.step.unshown or None,
        )

    def operations(self) -> list[dict[str, Any]]:
        kept = {one.id: one for one in reversed(self._decisions.all) if one.verdict.is_kept}
        return [self._operation(kept[name]) for name in sorted(kept)]

    def events(self) -> list[spec.Event]:
        return [
            spec.Event(name=name, kind="job" if kind == "job" else "event", provenance=_provenance(places))
            for (kind, name), places in sorted(self._places_of("job", "event").items())
        ]

    def config_keys(self) -> list[spec.ConfigKey]:
        analysis, places = self._catalog.analysis, self._places_of("config")
        for name, span in environment_reads(analysis):
            places["config", name].add((span.path, analysis.line(span)))
        steps = (one for trace, _ in self._decisions.traces for one in trace.walk() if one.kind == "config")
        defaults = {one.name: one.expression for one in steps if one.expression}
        return [
            spec.ConfigKey(name=name, default=defaults.get(name), provenance=_provenance(own))
            for (_, name), own in sorted(places.items())
        ]

    def _places_of(self, *kinds: str) -> defaultdict[tuple[str, str], set[Place]]:
        found: defaultdict[tuple[str, str], set[Place]] = defaultdict(set)
        steps = (one for trace, _ in self._decisions.traces for one in trace.walk())
        distinct = {(s.kind, s.name, s.at, s.within): s for s in steps if s.kind in kinds and s.name}
        for step in distinct.values():
            (placed,) = self._catalog.placer().steps([step])
            found[step.kind, step.name or ""].update(
                [(placed.file, placed.line)] if placed.file and placed.line else []
            )
        return found

    def _plain_steps(self, decision: Decision) -> list[dict[str, Any]]:
        if decision not in self._plain:
            placed = self._placer.steps(decision.step.steps, self._catalog.details.span(decision.at))
            self._plain[decision] = [
                one.model_dump(mode="json", by_alias=True, exclude_none=True) for one in self._linked(placed)
            ]
        return self._plain[decision]

    def _operation(self, decision: Decision) -> dict[str, Any]:
        catalog, function = self._catalog, decision.step.function
        span = catalog.details.span(decision.at)
        steps = self._linked(self._placer.steps(decision.step.steps, span))
        every = [one for step in steps for one in step.walk()]
        reads, writes = (
            {s.target for s in every if s.kind == kind and s.target} for kind in ("read", "write")
        )
        return flows.Operation(
            id=decision.id,
            name=decision.name,
            kind="sequence" if decision.verdict.shape == "sequence" else "custom",
            reason=f"It {decision.verdict.reason}.",
            function=id_of_function(function) if function and function.name else None,
            parameters=None if decision.routes else catalog.details.parameters(decision.at),
            endpoints=sorted(set(map(self._id_of_route, decision.routes))),
            reads=sorted(reads),
            writes=sorted(writes),
            steps=steps,
            unshown=decision.step.unshown or None,
            confidence=_CONFIDENCE[decision.verdict.shape],
            provenance=_provenance([(span.path, catalog.analysis.line(span))] if span else []),
        ).model_dump(mode="json", by_alias=True, exclude_none=True)

    def _linked(self, steps: Iterable[flows.Step]) -> list[flows.Step]:
        """A call of another operation names it. Any other keeps its steps, which are said nowhere else."""
        linked = []
        for step in steps:
            if step.kind == "call" and step.target in self._kept:
                update: dict[str, Any] = dict.fromkeys(("steps", "ending", "unshown"))
                update["target"] = self._kept[step.target]
            elif step.kind == "call" and step.ending == "depth" and step.target in self._dropped:
                own = self._dropped[step.target]
                placed = self._placer.steps(own.step.steps, self._catalog.details.span(own.at))
                update = {"steps": placed or None, "ending": None, "unshown": own.step.unshown or None}
            else:
                update = {
                    key: self._linked(getattr(step, key) or ()) or None for key in ("steps", "otherwise")
                }
            linked.append(step.model_copy(update=update))
        return linked


def _provenance(places: Iterable[Place]) -> list[spec.Provenance]:
    return [
        spec.Provenance(extractor="flow", file=file, line=line)
        for file, line in sorted(places)[:_MOST_PLACES]
    ]
