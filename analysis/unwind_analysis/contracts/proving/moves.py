"""Say a call to Z3. `running` has the meaning."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from unwind_analysis.contracts.expressions import INPUT, OUTPUT, SELF, Column, test
from unwind_analysis.contracts.nodes import Clause, Operation, Write
from unwind_analysis.contracts.proving.sets import difference, union
from unwind_analysis.contracts.proving.terms import (
    Symbol,
    Term,
    Truth,
    both,
    chosen,
    chosen_members,
    either,
    equal,
    every,
    listed,
    negated,
)
from unwind_analysis.contracts.proving.translating import Translator
from unwind_analysis.contracts.proving.universe import Store, Universe

Choices = Mapping[Column, Callable[[Symbol], Term]]


@dataclass(frozen=True)
class Move:
    """`start` and `end` translate before and after it. `choices` are the values of its free writes."""

    operation: Operation
    start: Translator
    end: Translator
    choices: Choices
    # Whether it names a row as it should, and whether its changes can be made.
    is_addressed: Truth
    is_defined: Truth

    @cached_property
    def is_allowed(self) -> Truth:
        requires, ensures = (
            all_hold(self.start, self.operation.requires),
            all_hold(self.end, self.operation.ensures),
        )
        return both(self.is_addressed, requires, self.is_defined, ensures)


def all_hold(translator: Translator, clauses: Sequence[Clause]) -> Truth:
    return every(translator.holds(one.of_all_rows) for one in clauses if one.expression)


def unknown_arguments(universe: Universe, operation: Operation) -> dict[str, Term]:
    """Its inputs, and the outputs that it is free to choose."""
    free = (one for one in operation.outputs.values() if one.name not in operation.results)
    members = [*((INPUT, one) for one in operation.inputs.values()), *((OUTPUT, one) for one in free)]
    return {part + one.name: universe.unknown(one.type) for part, one in members if one.type.kind != "opaque"}


def move_of(
    universe: Universe,
    operation: Operation,
    before: Store,
    variables: Mapping[str, Term],
    choices: Choices | None = None,
) -> Move:
    start, entity = Translator(universe, before, variables), operation.entity
    if choices is None:
        choices = {
            one.place.column: universe.unknown_column(one.place.column)
            for one in operation.writes
            if not one.value
        }
    store, is_addressed, needs = before, True, []
    if entity and operation.has_row:
        key, rows = variables[SELF].value, before.rows[entity.name]
        is_addressed = rows.contains(key)
        if operation.action == "create":
            # A database counts its keys from 1.
            is_keyed = (
                start.holds(test("==", entity.row, operation.key))
                if operation.key
                else entity.row_type.kind != "int" or key > 0
            )
            is_addressed = both(negated(is_addressed), is_keyed)
            grown = union(rows, listed([(True, key)]))
            store = Store({**before.rows, entity.name: grown}, before.cell)
    for write in operation.writes:
        store, is_defined = _written(Translator(universe, store, variables, before), write, choices)
        needs.append(is_defined)
    for name, removal in operation.removals.items():
        removed = start.term(removal)
        store = Store({**store.rows, name: difference(store.rows[name], removed.value)}, store.cell)
        needs.append(removed.is_given)
    end = Translator(universe, store, variables, before)
    for name, result in operation.results.items():
        term = end.term(result)
        end = replace(end, variables={**end.variables, OUTPUT + name: term._replace(is_defined=True)})
        needs.append(term.is_defined)
    return Move(operation, start, end, choices, is_addressed, every(needs))


def merged(before: Store, options: Sequence[tuple[Truth, Store]]) -> Store:
    """At most one of the truths is true."""
    rows = dict(before.rows)
    for is_chosen, store in options:
        changed = (name for name, one in store.rows.items() if one is not before.rows[name])
        rows |= {name: chosen_members(is_chosen, store.rows[name], rows[name]) for name in changed}

    def read(column: Column, key: Symbol) -> Term:
        found = former = before.cell(column, key)
        for is_chosen, store in options:
            if (own := store.cell(column, key)) is not former:
                found = chosen(is_chosen, own, found)
        return found

    return Store(rows, read)


def _written(translator: Translator, write: Write, choices: Choices) -> tuple[Store, Truth]:
    """Return the state after a write, and whether it can be made."""
    store, row, column = translator.store, write.place.operands[0], write.place.column
    source = translator.term(write.source) if write.source else None

    def parts(inner: Translator, key: Symbol) -> tuple[Term, Term]:
        condition = inner.term(write.condition) if write.condition else Term(True)
        return condition, inner.term(write.value) if write.value else choices[column](key)

    def is_possible(inner: Translator) -> Truth:
        key = inner.term(row)
        condition, value = parts(inner, key.value)
        is_stored = both(key.is_given, store.rows[column[0]].contains(key.value), value.is_defined)
        return both(condition.is_given, either(negated(condition.holds), is_stored))

    def read(wanted: Column, key: Symbol) -> Term:
        if wanted != column:
            return store.cell(wanted, key)
        condition, value = parts(translator.binding(row.name, key) if source else translator, key)
        is_meant = source.value.contains(key) if source else equal(key, translator.term(row).value)
        former = store.cell(column, key)
        value = Term(former.value if value.value is None else value.value, value.is_none)
        return chosen(both(is_meant, condition.holds), value, former)

    if source is None:
        return Store(store.rows, read), is_possible(translator)
    fails = translator.exists(
        source.value, row.type, lambda one: negated(is_possible(translator.binding(row.name, one)))
    )
    return Store(store.rows, read), both(source.is_given, negated(fails))
