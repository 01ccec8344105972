"""What a lifecycle says of operations."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from unwind_analysis.contracts.expressions import Expression, conjunction, disjunction, negation, old, test
from unwind_analysis.contracts.names import suggestion
from unwind_analysis.contracts.nodes import Clause, Entity, Fault, Member
from unwind_analysis.contracts.store import field_of, state_of
from unwind_analysis.saved.reading import Pointer
from unwind_model import spec


class Machine(NamedTuple):
    """A lifecycle whose field has all its states."""

    entity: Entity
    member: Member
    declared: spec.Lifecycle
    pointer: Pointer

    @property
    def is_scanned(self) -> bool:
        return self.entity.is_scanned and any(one.provenance for one in self.declared.transitions)

    @property
    def place(self) -> Expression:
        return self.entity.field_of(self.entity.row, self.member.name)

    def is_in(self, states: Sequence[str]) -> Expression:
        """Of `self`."""
        values = (state_of(self.member, one) for one in states)
        return disjunction(test("==", self.place, one) for one in values if one)

    def spelled(self, states: Sequence[str]) -> str:
        values = [repr(one.value) for state in states if (one := state_of(self.member, state))]
        return (
            f"{self.member.name} == {values[0]}"
            if len(values) == 1
            else f"{self.member.name} in ({', '.join(values)})"
        )

    def pointer_of(self, transition: spec.Transition) -> Pointer:
        return (*self.pointer, "transitions", self.declared.transitions.index(transition))

    def requires(self, transitions: Sequence[spec.Transition]) -> list[Clause]:
        sources = list(dict.fromkeys(state for one in transitions for state in one.sources))
        if not all(one.sources for one in transitions):
            return []
        return [
            Clause(
                self.spelled(sources),
                self.pointer_of(transitions[0]),
                self.is_in(sources),
                implied="lifecycle",
            )
        ]

    def ensures(self, transitions: Sequence[spec.Transition]) -> list[Clause]:
        """Where one action has several targets, the source decides, or else leaves a choice."""
        states = dict.fromkeys(state for one in transitions for state in one.sources or self.declared.states)
        sources: dict[tuple[str, ...], list[str]] = {}
        for state in states:
            own = (one.target for one in transitions if state in (one.sources or states))
            sources.setdefault(tuple(dict.fromkeys(own)), []).append(state)
        clauses = []
        for targets, before in sources.items():
            rule, text = self.is_in(targets), self.spelled(targets)
            if len(sources) > 1:
                rule = test("or", negation(old(self.is_in(before))), rule)
                text = f"implies(old({self.spelled(before)}), {text})"
            first = next(one for one in transitions if one.target == targets[-1])
            clauses.append(Clause(text, self.pointer_of(first), rule, implied="lifecycle"))
        return clauses

    @property
    def first_rule(self) -> Clause:
        """A new row, which is `self`, has the initial state."""
        return replace(self.rule, expression=self.is_in([str(self.declared.initial)]), entity=None)

    @property
    def rule(self) -> Clause:
        """A row stays in its state, or makes a transition."""
        moves = (
            conjunction([*([old(self.is_in(one.sources))] if one.sources else []), self.is_in([one.target])])
            for one in self.declared.transitions
        )
        follows = disjunction([test("==", self.place, old(self.place)), *moves])
        text = f"the lifecycle of {self.entity.name}.{self.member.name}"
        return Clause(
            text, self.pointer, follows, is_scanned=self.is_scanned, implied="lifecycle", entity=self.entity
        )


def machines_of(entity: Entity, faults: list[Fault]) -> list[Machine]:
    """A scan's lifecycle that does not fit its field is left out, and is no fault of the user's."""
    machines = []
    for position, one in enumerate(entity.declared.lifecycles):
        pointer, member = (*entity.pointer, "lifecycles", position), field_of(entity, one)
        message = f"there is no field `{one.field}` for states{suggestion(one.field, entity.fields)}"
        found = (
            list(_faults(one, member, pointer))
            if member
            else [Fault("undefined-name", message, (*pointer, "field"))]
        )
        faults += [] if entity.is_scanned else found
        machines += [Machine(entity, member, one, pointer)] if member and not found else []
    return machines


def _faults(lifecycle: spec.Lifecycle, member: Member, pointer: Pointer) -> Iterator[Fault]:
    for position, state in enumerate(lifecycle.states):
        if state_of(member, state) is None:
            message = f"{state!r} is no value of `{member.name}`, which is {member.type}"
            yield Fault("contract-type-mismatch", message, (*pointer, "states", position))
    named: dict[Pointer, str | None] = {("initial",): lifecycle.initial}
    for position, one in enumerate(lifecycle.transitions):
        named["transitions", position, "target"] = one.target
        named |= {("transitions", position, "sources", at): state for at, state in enumerate(one.sources)}
    for place, used in named.items():
        if used is not None and used not in lifecycle.states:
            message = f"the lifecycle has no state `{used}`{suggestion(used, lifecycle.states)}"
            yield Fault("undefined-name", message, (*pointer, *place))
