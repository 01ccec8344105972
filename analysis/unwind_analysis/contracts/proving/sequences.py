"""`always`, and whether each state of a lifecycle can be reached."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from unwind_analysis.contracts.examples import example_of
from unwind_analysis.contracts.expressions import Expression, conjunction, failure, negation, old, test
from unwind_analysis.contracts.lifecycles import Machine
from unwind_analysis.contracts.nodes import Clause
from unwind_analysis.contracts.outcomes import Outcome
from unwind_analysis.contracts.proving.consistency import some_row
from unwind_analysis.contracts.proving.slices import obstacles_in
from unwind_analysis.contracts.proving.solving import is_impossible, reaching
from unwind_analysis.contracts.proving.systems import Sequences, System
from unwind_analysis.contracts.proving.universe import OutOfTimeError
from unwind_analysis.contracts.proving.verdicts import judged, quoted, upheld
from unwind_model.wording import counted


def check_always(sequences: Sequences) -> Iterator[Outcome]:
    for clause in sequences.contracts.always:
        asked, system = (
            Outcome("always", f"{quoted([clause.text])} always holds", clause.pointer),
            sequences.system(clause),
        )
        yield judged(
            asked,
            system.clock,
            partial(_always, asked, clause, system),
            [*obstacles_in([clause]), *system.obstacles],
        )


def check_lifecycles(sequences: Sequences) -> Iterator[Outcome]:
    for machine in sequences.contracts.machines:
        system = sequences.system(machine.rule)
        for position, state in enumerate(machine.declared.states):
            claim, place = (
                f"some {machine.entity.name} can reach the state `{state}`",
                (*machine.pointer, "states", position),
            )
            asked = Outcome("reachable", claim, place, is_scanned=machine.is_scanned)
            yield judged(
                asked, system.clock, partial(_reachable, asked, machine, state, system), system.obstacles
            )


def _always(asked: Outcome, clause: Clause, system: System) -> Outcome:
    rule = clause.of_all_rows
    if _is_inductive(rule, system, []):
        return upheld(asked)
    trace, depth = system.shortest(partial(reaching, failure(rule)), first=int(rule.uses("old")))
    if trace is not None:
        when = f"after {counted(depth, 'step')}" if depth else "at the start"
        if not depth and clause.entity and clause.entity.name not in system.made:
            when += f", where any {clause.entity.name} may be, as no operation creates one"
        example = example_of(trace, system.part.entities, [clause])
        return replace(
            asked, verdict="refuted", detail=f"{quoted([clause.text])} does not hold {when}", example=example
        )
    with suppress(OutOfTimeError):
        if _is_inductive(rule, system, system.lemmas):
            return upheld(asked)
    return replace(asked, verdict="bounded", detail=f"up to {counted(depth, 'step')}")


def _is_inductive(rule: Expression, system: System, lemmas: Sequence[Expression]) -> bool:
    if not rule.uses("old"):
        return system.is_first(rule) and rule in system.lasting([rule, *lemmas])
    breaks = test("and", old(conjunction(system.lasting(lemmas))), failure(rule))
    return is_impossible(system.anywhere, reaching(breaks, 1).formula)


def _reachable(asked: Outcome, machine: Machine, state: str, system: System) -> Outcome:
    is_reached = some_row(machine.entity, machine.is_in([state]))
    if is_reached in system.reached:
        return upheld(asked)
    trace, depth = system.shortest(partial(reaching, is_reached, is_shown=False))
    if trace is not None:
        return upheld(asked)
    with suppress(OutOfTimeError):
        if negation(is_reached) in system.lasting(system.lemmas):
            detail = f"no sequence of operations brings any {machine.entity.name} to the state `{state}`"
            return replace(asked, verdict="refuted", detail=detail)
    why = ", and longer ones took too long" * (depth < system.depth)
    return replace(asked, detail=f"no sequence of up to {counted(depth, 'operation')} does{why}")
