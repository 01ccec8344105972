"""Read plain values, states and calls from a model."""

from fractions import Fraction
from typing import Any

import z3

from unwind_analysis.contracts.evaluating import Row, State
from unwind_analysis.contracts.expressions import Column, Scalar, Value
from unwind_analysis.contracts.kinds import INT, Type
from unwind_analysis.contracts.proving.moves import Move
from unwind_analysis.contracts.proving.strings import UnreadableError
from unwind_analysis.contracts.proving.terms import Members, Symbol, Term, Truth, identity
from unwind_analysis.contracts.proving.universe import Store, Universe
from unwind_analysis.contracts.running import Choice


class Decoder:
    """Its methods raise UnreadableError."""

    def __init__(self, universe: Universe, model: Any) -> None:
        self._universe = universe
        self._model = model
        self._texts: dict[int, str] = {}
        self._atoms: dict[str, Symbol] = {}

    def is_true(self, truth: Truth) -> bool:
        return truth if isinstance(truth, bool) else bool(z3.is_true(self._evaluate(truth)))

    def value(self, term: Term, kind: Type) -> Value:
        if self.is_true(term.is_none):
            return None
        if isinstance(members := term.value, Members):
            own = (one for one in members.candidates or () if self.is_true(members.contains(one)))
            return frozenset(self.scalar(one, kind.item or INT) for one in own)
        return self.scalar(term.value, kind)

    def scalar(self, symbol: Symbol, kind: Type) -> Scalar:
        if kind.kind == "bool":
            return self.is_true(symbol)
        value = self._evaluate(symbol)
        if kind.kind == "string":
            if identity(value) not in self._texts:
                text = self._universe.strings.text_of(value, self._evaluate, set(self._atoms))
                self._texts[identity(value)], self._atoms[text] = text, value
            return self._texts[identity(value)]
        if z3.is_int_value(value):
            return int(value.as_long())
        if not z3.is_rational_value(value):
            raise UnreadableError
        return Fraction(value.as_fraction())

    def state(self, store: Store, columns: set[Column]) -> State:
        state: dict[str, dict[Scalar, Row]] = {}
        for name, entity in self._universe.entities.items():
            keys = (
                one
                for one in store.rows[name].candidates or ()
                if self.is_true(store.rows[name].contains(one))
            )
            fields = [one for one in entity.fields.values() if (name, one.name) in columns]
            state[name] = {
                self.scalar(key, entity.row_type): {
                    one.name: self.value(store.cell((name, one.name), key), one.type) for one in fields
                }
                for key in keys
            }
        return state

    def arguments(self, move: Move) -> dict[str, Value]:
        types = move.operation.variable_types
        return {name: self.value(one, types[name]) for name, one in move.start.variables.items()}

    def choice(self, move: Move) -> Choice:
        def choose(column: Column, key: Scalar) -> Value:
            entity = self._universe.entities[column[0]]
            if isinstance(key, str) and key not in self._atoms:
                raise UnreadableError
            own = (
                self._atoms[key]
                if isinstance(key, str)
                else self._universe.constant(key, entity.row_type).value
            )
            return self.value(move.choices[column](own), entity.fields[column[1]].type)

        return choose

    def _evaluate(self, symbol: Symbol) -> Any:
        return self._model.eval(symbol, model_completion=True)
