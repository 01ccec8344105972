"""Give each endpoint that writes its `contract`."""

import logging
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from unwind_analysis.evaluate.machine import Machine
from unwind_analysis.operations.classifying import quoted
from unwind_analysis.operations.restating import clauses, surroundings
from unwind_analysis.operations.restating.following import Followed, followed
from unwind_analysis.operations.restating.inputs import declared_inputs
from unwind_analysis.operations.restating.outline import Outlines, is_unfollowed, walk
from unwind_analysis.operations.restating.surroundings import Made, Sources
from unwind_analysis.operations.restating.values import SELF, Path, presence
from unwind_analysis.shapes.evidence import Evidence
from unwind_analysis.shapes.rules import Rule, UnrestatableError
from unwind_analysis.text import Text
from unwind_model.flows import Step
from unwind_model.spec import Endpoint, Entity, Spec

_READING = ("GET", "HEAD", "OPTIONS")
_CHANGING = ("PUT", "PATCH", "DELETE")
_INVALID = (422, 400)
_OF_STEPS = {"confidence": Evidence("evaluation", "flow").confidence, "evidence": "evaluation"}

Data = dict[str, Any]

_log = logging.getLogger(__name__)


def with_contracts(spec: Spec, text_of: Callable[[str], Text | None]) -> Spec:
    outlines, sources = Outlines(spec.operations), Sources(text_of)
    entities = {one.id: one for one in spec.entities}

    def contract_of(endpoint: Endpoint) -> Data | None:
        handler = outlines.of_handler(endpoint)
        if not (changed := _changed(endpoint, handler, entities)):
            return None
        declared = declared_inputs(endpoint, spec.schemas)
        found = followed(endpoint, handler, changed[0], entities, declared, sources)
        return _Stater(endpoint, handler, found, changed, sources).contract(entities)

    def contained(endpoint: Endpoint) -> Data | None:
        """A fault of ours costs one endpoint's clauses."""
        try:
            return contract_of(endpoint)
        except Exception as error:
            if Machine.strict:
                raise
            _log.error("Unwind failed on the contract of %s: %r", endpoint.id, error)
        used = endpoint.entities
        unread = {"reason": "Unwind failed to restate it", "changes": used} | _OF_STEPS
        return {"entity": used[0], **unread} if used else None

    endpoints = [one.model_copy(update={"contract": contained(one)}) for one in spec.endpoints]
    return spec.model_copy(update={"endpoints": endpoints})


def _changed(endpoint: Endpoint, handler: Step, entities: Mapping[str, Entity]) -> list[Entity]:
    """What was not followed may write any entity that the endpoint uses. Its own entity comes first."""
    steps = list(walk([handler]))
    writes = [one for one in steps if one.kind == "write"]
    ids = [one.target for one in writes]
    is_hidden = (ids or endpoint.method not in _READING) and any(map(is_unfollowed, steps))
    if None in ids or is_hidden or (not ids and endpoint.method in _CHANGING):
        ids += endpoint.entities
    own = sorted(
        (entities[one] for one in dict.fromkeys(ids) if one and one in entities),
        key=lambda one: one.join_table,
    )
    is_deleting = any(one.action == "delete" for one in writes)
    return surroundings.with_dependants(own, list(entities.values())) if is_deleting else own


class _Stater:
    def __init__(
        self, endpoint: Endpoint, handler: Step, found: Followed, changed: list[Entity], sources: Sources
    ) -> None:
        self._endpoint, self._handler, self._found, self._sources = endpoint, handler, found, sources
        self._entity, self._changed = changed[0], changed
        self._doubts = list(found.doubts)
        self._requires: list[Data] = []
        self._ensures: list[Data] = []
        self._unsure: dict[str, str] = {}

    def contract(self, entities: Mapping[str, Entity]) -> Data:
        entity, inputs, action = self._entity, self._found.inputs, self._found.action
        guards = list(clauses.guards(self._found.ways, self._doubts))
        answered = [one for one in _INVALID if str(one) in self._endpoint.responses]
        # A status that no guard explains is the validator's.
        status = next((one for one in answered if all(one != own for _, _, own in guards)), None)
        self._requires += (
            _clause(rule, mark, status or next(iter(answered), None)) for rule, mark in inputs.bounds()
        )
        self._requires += (_clause(rule, _mark(step), own) for rule, step, own in guards if rule is not True)
        if action is None:
            self._doubts.append("writes in more than one way")
        elif self._sources.has_hooks(entity):
            self._doubts.append(f"writes {quoted(entity.name)}, which may have hooks")
        elif action != "delete":
            self._add_values(is_checked=status is not None)
        made = [
            own
            for one in self._changed
            for own in surroundings.transitions_made(self._endpoint, self._handler, one)
        ]
        if self._doubts and len(made) == 1 and action in (None, "update"):
            self._add_transition(made[0])
        if action == "update":
            action = "transition" if made else "patch" if self._endpoint.method in ("PUT", "PATCH") else None
        names = [one.name for one in entities.values()]
        changed = [one.id if names.count(one.name) > 1 else one.name for one in self._changed]
        found = {
            "entity": changed[0],
            "action": action or "action",
            "by": self._found.by,
            "input": inputs.stated(),
            "requires": _distinct(self._requires),
            "ensures": _distinct(self._ensures),
            "transitions": list(dict.fromkeys(one.name for one in made)),
            "unsure": self._unsure,
            "reason": self._doubts and f"it {self._doubts[0]}",
            "changes": self._doubts and changed,
        }
        return {key: part for key, part in found.items() if part} | _OF_STEPS

    def _add_values(self, *, is_checked: bool) -> None:
        ways = self._found.ways
        changes = [one.change for one in clauses.endings(ways) if one.change]
        for own in self._entity.fields:
            step = next((one.step for one in changes if own.name in one.fields), None)
            if doubt := surroundings.doubt_on(
                self._entity, own, str(self._found.action), is_given=bool(step)
            ):
                self._unsure[own.name] = doubt
            if step is None:
                continue
            try:
                term = clauses.value_of(ways, own)
            except UnrestatableError:
                self._unsure[own.name] = f"what it writes to {quoted(own.name)} cannot be restated"
                continue
            if term.is_nullable and not own.nullable:
                # The database refuses it.
                self._requires.append(_clause(presence(term).yes, _mark(step)))
            for path in self._loose(term.sources, is_checked=is_checked):
                self._unsure[own.name] = f"not all that it asks of {quoted('.'.join(path))} can be restated"
            self._ensures.append(_clause(f"{SELF}.{own.name} == {clauses.as_before(term.text)}", _mark(step)))

    def _loose(self, paths: tuple[Path, ...], *, is_checked: bool) -> Iterator[Path]:
        """An endpoint that `is_checked` refuses inputs in a way that its handler does not show."""
        inputs = self._found.inputs
        for path in paths:
            if (own := inputs.declared.get(path)) and own.kind:
                yield from [path] * (own.is_loose or self._sources.has_own_rules(own.mark.get("file")))
            elif is_checked and path[0] != "caller":
                yield path

    def _add_transition(self, made: Made) -> None:
        """Where the steps fall short, the lifecycle still says this much."""
        source, target = made.test(made.transition.sources), made.test([made.transition.target])
        if made.is_sure and made.entity is self._entity and target:
            mark = _OF_STEPS | made.transition.provenance[0].model_dump(include={"extractor", "file", "line"})
            self._requires += [_clause(source, mark)] if source else []
            self._ensures.append(_clause(target, mark))


def _distinct(listed: list[Data]) -> list[Data]:
    return [
        one
        for position, one in enumerate(listed)
        if all(one["rule"] != own["rule"] for own in listed[:position])
    ]


def _mark(step: Step) -> Data:
    return _OF_STEPS | {"extractor": "flow", "file": step.file, "line": step.line}


def _clause(rule: Rule, mark: Mapping[str, Any], status: int | None = None) -> Data:
    place = {key: mark[key] for key in ("extractor", "file", "line") if mark.get(key)}
    return {
        "rule": str(rule),
        **({"status": status} if status else {}),
        "confidence": mark["confidence"],
        "evidence": mark["evidence"],
        "provenance": [{"origin": "scanned", **place}],
    }
