"""Give entities their lifecycles: the states of an enum, and the changes that code makes between them."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace

from unwind_analysis.domain.roots import root_of
from unwind_analysis.domain.state_changes import Change, Field, bare
from unwind_analysis.shapes.entities import Column, Entity, Lifecycle, Transition

_NAMES_A_STATE = re.compile(r"(?i)status|state$|stage|phase")

# Gives each file's changes of a field.
Search = Callable[[Field], Mapping[str, tuple[Change, ...]]]


def with_lifecycles(entities: list[Entity], search: Search, roots: list[str]) -> list[Entity]:
    """An enum is a lifecycle if its name says so, or if some change of it is guarded by its present state."""
    owners: defaultdict[str, list[tuple[Entity, Column]]] = defaultdict(list)
    for entity in entities:
        for column in entity.columns:
            is_declared = any(one.field == column.name for one in entity.lifecycles)
            if len(column.states) > 1 and not column.is_list and not is_declared:
                owners[column.name].append((entity, column))
    found: defaultdict[int, list[Lifecycle]] = defaultdict(list)
    for name, sharing in owners.items():
        spellings = {word: state for _, column in sharing for word, state in _spellings(column).items()}
        changes = [one for own in search(Field(name, tuple(spellings.items()))).values() for one in own]
        owned = [(change, _owner(change, _nearest(change, sharing, roots))) for change in changes]
        for entity, column in sharing:
            lifecycle = _lifecycle(column, [change for change, owner in owned if owner is entity])
            if _NAMES_A_STATE.search(name) or any(one.sources for one in lifecycle.transitions):
                found[id(entity)].append(lifecycle)
    return [replace(one, lifecycles=(*one.lifecycles, *found[id(one)])) for one in entities]


def _states(column: Column) -> list[str]:
    """A state that is stored as a number goes by its name."""
    names = column.state_names if len(column.state_names) == len(column.states) else column.states
    return [
        state if isinstance(state, str) else str(name)
        for state, name in zip(column.states, names, strict=True)
    ]


def _spellings(column: Column) -> dict[str, str]:
    states = _states(column)
    pairs = (*zip(column.state_names, states, strict=False), *zip(column.states, states, strict=True))
    return {bare(str(word)): state for word, state in pairs if bare(str(word))}


def _nearest(
    change: Change, sharing: list[tuple[Entity, Column]], roots: list[str]
) -> list[tuple[Entity, Column]]:
    """Leave out the entities of other services, if the change's own has one with such a field."""
    own = root_of(change.at.path, roots)
    homes = [root_of(entity.at.path, roots) for entity, _ in sharing]
    return (
        [one for one, home in zip(sharing, homes, strict=True) if home in (own, None)]
        if own and own in homes
        else sharing
    )


def _owner(change: Change, sharing: list[tuple[Entity, Column]]) -> Entity | None:
    """Of several entities with such a field, take the one that is named nearest to the change."""
    possible = [entity for entity, column in sharing if change.target in _states(column)]
    if change.table:
        return next((one for one in possible if (one.table or "").lower() == change.table.lower()), None)
    if len(possible) == 1:
        return possible[0]
    for hint in map(bare, change.hints):
        named = sorted(
            (one for one in possible if bare(one.name).rstrip("s") in hint), key=lambda one: -len(one.name)
        )
        if named:
            return named[0]
    return None


def _lifecycle(column: Column, changes: list[Change]) -> Lifecycle:
    states = _states(column)
    transitions: dict[tuple[tuple[str, ...], str, str | None], Transition] = {}
    for sources, target, action, at, *_ in changes:
        listed = tuple(state for state in states if sources and state in sources and state != target)
        if listed or sources is None:
            transitions.setdefault((listed, target, action), Transition(listed, target, action, at))
    initial = column.default and _spellings(column).get(bare(str(column.default.value)))
    return Lifecycle(column.name, tuple(states), initial, tuple(transitions.values()))
