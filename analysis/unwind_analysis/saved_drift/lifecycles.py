"""Compare the lifecycles of one entity. A renamed action is no change, so only the states of a step count."""

from collections.abc import Iterable, Iterator
from typing import Any

from unwind_analysis.drift.differences import LIKELY, Difference, Fix
from unwind_analysis.saved.reading import Pointer
from unwind_analysis.saved_drift.sides import Sides, files_of, states
from unwind_analysis.saved_drift.traits import one_of, set_values
from unwind_analysis.shapes.entities import Column, Entity, Lifecycle, Transition
from unwind_model import spec

_CODE = "lifecycle-mismatch"
_ANY_STATE = "any state"


class Lifecycles:
    """After `compare`, `restated` are the fields whose new values were reported as new states."""

    def __init__(self, sides: Sides, old: spec.Entity, new: Entity, pointer: Pointer, new_place: int) -> None:
        self.restated: set[str] = set()
        self._sides, self._old, self._new = sides, old, new
        self._pointer, self._new_place = pointer, new_place
        self._confidence = min(old.confidence, new.evidence.confidence)

    def compare(self, fields: list[tuple[spec.EntityField, Column]]) -> Iterator[Difference]:
        names = {old.name: new.name for old, new in fields}
        actual = {one.field: one for one in self._new.lifecycles}
        # One that only a side has comes with its column, or rests on a guard that was not seen.
        for place, old in enumerate(self._old.lifecycles):
            if new := actual.get(names.get(old.field, old.field)):
                yield from self._compare(old, new, (*self._pointer, "lifecycles", place))

    def _compare(self, old: spec.Lifecycle, new: Lifecycle, pointer: Pointer) -> Iterator[Difference]:
        changed = set(old.states) ^ set(new.states)
        if changed:
            self.restated.add(new.field)
            words = one_of(old.states), one_of(new.states)
            yield self._of_field(new, "", *words, (*pointer, "states"), self._restating(old, new, pointer))
        if old.initial and new.initial and old.initial != new.initial and old.initial not in changed:
            title = f"Start {self._new.name}.{new.field} at {new.initial}"
            fix = self._sides.fix(title, pointer, lambda data: data.update(initial=new.initial))
            yield self._of_field(new, " at first", old.initial, new.initial, (*pointer, "initial"), fix)
        files = [
            *(f for one in old.transitions for f in files_of(one)),
            *(t.at.path for t in new.transitions),
        ]
        if states(old, "transitions") and not self._sides.is_unreadable(files):
            for target in (one for one in new.states if one not in changed):
                yield from self._of_target(old, new, target, changed, pointer)

    def _of_field(
        self, new: Lifecycle, aspect: str, promised: str, actual: str, pointer: Pointer, fix: Fix
    ) -> Difference:
        at = next((one.at for one in self._new.columns if one.name == new.field), self._new.at)
        return self._sides.mismatch(
            _CODE,
            f"{self._new.name}.{new.field}{aspect}",
            promised,
            actual,
            in_code=self._sides.catalog.details.span(at, new.field),
            in_spec=pointer,
            confidence=self._confidence,
            fix=fix,
        )

    def _restating(self, old: spec.Lifecycle, new: Lifecycle, pointer: Pointer) -> Fix:
        changed = set(old.states) ^ set(new.states)

        def change(entity: dict[str, Any]) -> None:
            lifecycle, wanted = entity["lifecycles"][pointer[-1]], self._stored(new)
            lifecycle["states"] = list(new.states)
            if old.initial in changed:
                lifecycle.pop("initial")
                lifecycle.update({"initial": new.initial} if new.initial else {})
            if "transitions" in lifecycle:
                steps = (*lifecycle["transitions"], *wanted)
                targets = {
                    one["target"] for one in steps if changed & {one["target"], *one.get("sources", ())}
                }
                _replace_steps(lifecycle["transitions"], wanted, targets)
            values = next((list(one.states) for one in self._new.columns if one.name == new.field), None)
            for field in entity.get("fields", ()):
                if values and isinstance(field, dict) and field.get("name") == old.field:
                    set_values(field, values)

        return self._sides.fix(f"Update the states of {self._new.name}.{new.field}", self._pointer, change)

    def _of_target(
        self, old: spec.Lifecycle, new: Lifecycle, target: str, changed: set[str], pointer: Pointer
    ) -> Iterator[Difference]:
        was = {place: one for place, one in enumerate(old.transitions) if one.target == target}
        now = [one for one in new.transitions if one.target == target]
        promised, actual = _sources(was.values()), _sources(now)
        is_unsaid = not all(states(one, "sources") for one in was.values())
        if promised == actual or changed & (promised ^ actual) or (now and is_unsaid):
            return
        if not now and self._sides.catalog.analysis.gaps:
            return
        step = next((one for one in now if not _sources([one]) <= promised), now[0] if now else None)
        subject, listed = f"{self._new.name}.{new.field} = {target}", (*pointer, "transitions")
        yield self._sides.mismatch(
            _CODE,
            subject,
            _reached(promised),
            _reached(actual),
            in_code=self._sides.catalog.details.span(step.at, new.field) if step else None,
            in_spec=(*listed, min(was), "target") if was else listed,
            # A guard or an assignment in another function is not seen.
            confidence=LIKELY,
            fix=self._sides.fix(
                f"Update {subject}", listed, lambda steps: _replace_steps(steps, self._stored(new), {target})
            ),
        )

    def _stored(self, lifecycle: Lifecycle) -> Any:
        stored = self._sides.stored_entity(self._new_place)["lifecycles"]
        return stored[self._new.lifecycles.index(lifecycle)]["transitions"]


def _sources(steps: Iterable[Transition | spec.Transition]) -> set[str]:
    return {source for one in steps for source in one.sources or [_ANY_STATE]}


def _reached(sources: set[str]) -> str:
    return f"reached from {' or '.join(sorted(sources))}" if sources else "never reached"


def _replace_steps(steps: list[Any], wanted: list[Any], targets: set[str]) -> None:
    """A step that still holds stays as it is written."""

    def meaning(step: Any) -> tuple[str, frozenset[str]]:
        return step["target"], frozenset(step.get("sources", ()))

    true = set(map(meaning, wanted))
    steps[:] = [one for one in steps if one["target"] not in targets or meaning(one) in true]
    known = set(map(meaning, steps))
    steps += (one for one in wanted if one["target"] in targets and meaning(one) not in known)
