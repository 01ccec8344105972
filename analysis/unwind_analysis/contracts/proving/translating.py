"""Say an expression to Z3. `evaluating` has the meaning, and a property test holds the two together."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import z3

from unwind_analysis.contracts.expressions import FOLDS, Expression
from unwind_analysis.contracts.kinds import INT, Type
from unwind_analysis.contracts.proving.arithmetic import ARITHMETIC, DIVISIONS
from unwind_analysis.contracts.proving.sets import difference, intersection, union
from unwind_analysis.contracts.proving.terms import (
    Members,
    Symbol,
    Term,
    Truth,
    both,
    chosen,
    either,
    equal,
    every,
    identity,
    listed,
    negated,
    some,
)
from unwind_analysis.contracts.proving.universe import Store, Universe

_SET_OPERATORS = {"union": union, "intersection": intersection, "difference": difference}


@dataclass(frozen=True)
class Translator:
    universe: Universe
    store: Store
    variables: Mapping[str, Term] = field(default_factory=dict)
    before: Store | None = None
    # The formulas, by identity, that are true wherever the result is used.
    granted: frozenset[int] = frozenset()

    def holds(self, expression: Expression) -> Truth:
        return self.term(expression).holds

    def binding(self, name: str, value: Symbol, granted: Truth = True) -> "Translator":
        variables = {**self.variables, name: Term(value)}
        return replace(self, variables=variables, granted=self.granted | {identity(granted)})

    def exists(self, members: Members, item: Type | None, test: Callable[[Symbol], Truth]) -> Truth:
        def fits(member: Symbol) -> Truth:
            return (is_in := members.contains(member)) is not False and both(is_in, test(member))

        if members.candidates is not None:
            return some(map(fits, members.candidates))
        body = fits(member := self.universe.plain(item or INT))
        return body if isinstance(body, bool) else z3.Exists([member], body)

    def term(self, expression: Expression) -> Term:
        parts = expression.operands
        match expression.operator:
            case "constant":
                return self.universe.constant(expression.value, expression.type)
            case "variable":
                return self.variables[expression.name]
            case "rows":
                return Term(self.store.rows[expression.name])
            case "field":
                return self._field(expression, self.term(parts[0]))
            case "old":
                return replace(self, store=self.before or self.store).term(parts[0])
            case word if word in FOLDS:
                self.universe.clock.left()
                return _Fold(self, expression).term()
        terms = [self.term(one) for one in parts]
        if lazy := self._lazy(expression, terms):
            return lazy
        if any(one.value is None for one in terms):
            return _undefined(self.universe, expression.type)
        values = [one.value for one in terms]
        is_possible = expression.operator not in DIVISIONS or values[1] != 0
        return Term(
            self._strict(expression, values), False, both(*(one.is_given for one in terms), is_possible)
        )

    def _field(self, expression: Expression, row: Term) -> Term:
        if row.value is None:
            return _undefined(self.universe, expression.type)
        is_there = self.store.rows[expression.column[0]].contains(row.value)
        is_read = both(row.is_given, identity(is_there) in self.granted or is_there)
        return self.store.cell(expression.column, row.value)._replace(is_defined=is_read)

    def _lazy(self, expression: Expression, terms: Sequence[Term]) -> Term | None:
        """These take None, or leave an operand alone."""
        first, *rest = terms or [Term(None)]
        match expression.operator:
            case "and" | "or" as word:
                values, is_defined = [False if one.value is None else one.value for one in terms], True
                for one, value in zip(reversed(terms), reversed(values), strict=True):
                    is_defined = both(
                        one.is_given, either(negated(value) if word == "and" else value, is_defined)
                    )
                return Term((every if word == "and" else some)(values), False, is_defined)
            case "if":
                arm = chosen(False if first.value is None else first.value, *rest)
                return arm._replace(is_defined=both(first.is_given, arm.is_defined))
            case "coalesce":
                arm = chosen(first.is_none, rest[0], first._replace(is_none=False))
                return arm._replace(is_defined=both(first.is_defined, arm.is_defined))
            case "==":
                return Term(
                    self._equal(expression, first, rest[0]), False, both(first.is_defined, rest[0].is_defined)
                )
            case "in" if rest[0].value is not None:
                is_in = first.value is not None and both(
                    negated(first.is_none), rest[0].value.contains(first.value)
                )
                return Term(is_in, False, both(first.is_defined, rest[0].is_given))
            case "fit":
                return first._replace(is_defined=both(first.is_defined, self._fits(first, expression.type)))
            case "defined" | "holds" as word:
                return Term(first.is_defined if word == "defined" else first.holds)
        return None

    def _equal(self, expression: Expression, first: Term, second: Term) -> Truth:
        if first.value is None or second.value is None:
            return both(first.is_none, second.is_none)
        if isinstance(first.value, Members):
            left, right = (one.type.item for one in expression.operands)
            is_same = both(
                self._within(first.value, second.value, left), self._within(second.value, first.value, right)
            )
        else:
            is_same = equal(first.value, second.value)
        return either(
            both(first.is_none, second.is_none),
            both(negated(first.is_none), negated(second.is_none), is_same),
        )

    def _within(self, part: Members, whole: Members, item: Type | None) -> Truth:
        return negated(self.exists(part, item, lambda member: negated(whole.contains(member))))

    def _fits(self, term: Term, kind: Type) -> Truth:
        item, is_listed = kind.item or kind, True
        if item.values and term.value is not None:
            allowed = listed([(True, self.universe.constant(one, item).value) for one in item.values])
            is_listed = self._within(term.value, allowed, item) if kind.item else allowed.contains(term.value)
        return either(both(term.is_none, kind.is_optional), both(negated(term.is_none), is_listed))

    def _strict(self, expression: Expression, values: Sequence[Symbol]) -> Symbol:
        if expression.operator == "set":
            return listed([(True, one) for one in values])
        operator, kind, first, second = (
            expression.operator,
            expression.operands[0].type,
            values[0],
            values[-1],
        )
        match operator:
            case "not":
                return negated(first)
            case "union" | "intersection" | "difference":
                return _SET_OPERATORS[operator](first, second)
            case "subset":
                return self._within(first, second, kind.item)
            case "len" if kind.kind == "set" and first.is_counted:
                return first.size
            case "len" if kind.kind == "set":
                return z3.Abs(self.total(expression, first, lambda _: Term(z3.IntVal(1))))
            case "len":
                return self.universe.strings.length(first)
        return (
            self.universe.strings.apply(operator, first, second)
            if kind.kind == "string"
            else ARITHMETIC[operator](*values)
        )

    def total(self, expression: Expression, members: Members, addend: Callable[[Symbol], Term]) -> Symbol:
        """Over any number of members, all that is known of a sum is what it depends on."""
        if members.candidates is None:
            own = [self.variables[one] for one in sorted(expression.variables() & self.variables.keys())]
            keys, mark = (
                [one.value for one in own if z3.is_expr(one.value)],
                (expression, self.before, *map(id, own)),
            )
            if mark not in self.store.totals:
                function = self.universe.function(
                    *(one.sort() for one in keys), self.universe.sort(expression.type)
                )
                self.store.totals[mark] = own, function(*keys)
            return self.store.totals[mark][1]
        found = zero = self.universe.constant(0, expression.type).value
        for is_in, member in members.entries():
            if (value := addend(member).value) is not None:
                found += z3.If(is_in, value, zero)
        return found


class _Fold:
    def __init__(self, outer: Translator, fold: Expression) -> None:
        self._outer = outer
        self._fold = fold
        self._source = outer.term(fold.operands[0])
        self._item = fold.operands[0].type.item
        self._known: dict[int, tuple[Symbol, Term, Term]] = {}

    def term(self) -> Term:
        outer, fold, source = self._outer, self._fold, self._source.value
        if source is None:
            return _undefined(outer.universe, fold.type)
        is_whole = negated(outer.exists(source, self._item, self._is_undefined))
        passing = Members(lambda one: both(source.contains(one), self._at(one)[0].holds), source.candidates)
        if fold.operator in ("all", "any"):
            is_any = fold.operator == "any"
            is_settled = outer.exists(passing, self._item, lambda one: self._is(one, is_any))
            return Term(
                equal(is_any, is_settled), False, both(self._source.is_given, either(is_whole, is_settled))
            )
        value = (
            outer.total(fold, passing, lambda one: self._at(one)[1])
            if fold.operator == "sum"
            else self._image(passing)
        )
        return Term(value, False, both(self._source.is_given, is_whole))

    def _at(self, member: Symbol) -> tuple[Term, Term]:
        if identity(member) not in self._known:
            self._outer.universe.clock.left()
            inner = self._outer.binding(self._fold.name, member, self._source.value.contains(member))
            condition, body = map(inner.term, self._fold.operands[1:])
            self._known[identity(member)] = member, condition, body
        return self._known[identity(member)][1:]

    def _is_undefined(self, member: Symbol) -> Truth:
        condition, body = self._at(member)
        return either(negated(condition.is_given), both(condition.holds, negated(body.is_given)))

    def _is(self, member: Symbol, wanted: Symbol) -> Truth:
        body = self._at(member)[1]
        return body.value is not None and both(body.is_given, equal(body.value, wanted))

    def _image(self, passing: Members) -> Members:
        body = self._fold.operands[2]
        if (
            (body.operator, body.name) == ("variable", self._fold.name)
            and self._fold.type.item
            and self._fold.type.item.entity
        ):
            return passing
        if passing.candidates is None:
            return Members(
                lambda wanted: self._outer.exists(passing, self._item, lambda one: self._is(one, wanted)),
                None,
            )
        values = [(passing.contains(one), self._at(one)[1].value) for one in passing.candidates]
        return listed([one for one in values if one[1] is not None])


def _undefined(universe: Universe, kind: Type) -> Term:
    return universe.unknown(kind)._replace(is_defined=False)
