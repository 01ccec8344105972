"""Z3, the plain evaluator and Python agree on random clauses. `ROUNDS=12` tries 12 times as many."""

import ast
import os
import random
from collections import Counter
from fractions import Fraction
from functools import partial
from types import SimpleNamespace

import pytest
import z3

from tests.contracts.random_clauses import ENTITIES, INPUTS, clause, world
from unwind_analysis.contracts.evaluating import Evaluator, UndefinedError
from unwind_analysis.contracts.expressions import Expression
from unwind_analysis.contracts.outcomes import Bounds
from unwind_analysis.contracts.proving import prove
from unwind_analysis.contracts.proving.strings import Atoms, Exact
from unwind_analysis.contracts.proving.terms import Members, both, either, equal, every, negated
from unwind_analysis.contracts.proving.translating import Translator
from unwind_analysis.contracts.proving.universe import Clock, Universe
from unwind_analysis.contracts.reading import read_contracts
from unwind_analysis.contracts.running import RefusedError, perform
from unwind_analysis.saved.completing import complete
from unwind_model.spec import Spec

ROUNDS = int(os.environ.get("ROUNDS", 1))
UNDEFINED = "undefined"


def contracts_with(invariants=(), **clauses):
    operation = {
        "name": "probe",
        "entity": "Item",
        "by": "id",
        "input": INPUTS,
        "output": {"ok": "bool"},
        **clauses,
    }
    entities = [ENTITIES[0] | {"invariants": list(invariants)}]
    return read_contracts(Spec.model_validate(complete({"entities": entities, "operations": [operation]})))


def cases(seed, count, **options):
    """Yield clauses with their worlds. A few are refused, such as a set that holds only None."""
    dice = random.Random(seed)
    for _ in range(count * ROUNDS):
        kind = dice.choice(["bool", "bool", "int", "number"])
        text = clause(dice, kind, dice.choice([1, 2, 3, 3]), **options)
        contracts = contracts_with(requires=[f"{text} is None"])
        if whole := contracts.operations[0].requires[-1].expression:
            yield text, contracts, whole.operands[0], world(dice)


def plain_value(expression: Expression, state, variables):
    try:
        return Evaluator(state, variables).value(expression)
    except UndefinedError:
        return UNDEFINED


def is_value(universe, term, value, kind):
    if value is UNDEFINED:
        return negated(term.is_defined)
    if value is None or term.value is None:
        return both(term.is_defined, term.is_none, value is None)
    known = universe.constant(value, kind).value
    if not isinstance(known, Members):
        return both(term.is_given, equal(term.value, known))
    own = universe.plain(kind.item)
    return both(term.is_given, z3.ForAll([own], either(equal(term.value.contains(own), known.contains(own)))))


def is_possible(universe, truth):
    solver = z3.SimpleSolver()
    solver.set(rlimit=3_000_000)
    solver.add(both(truth, *universe.facts, *universe.strings.facts()))
    return solver.check()


def test_z3_gives_the_value_that_the_evaluator_does():
    seen = Counter()
    for text, contracts, expression, (state, variables) in cases(1, 600):
        universe, types = (
            Universe(contracts.entities, 3, Exact(), Clock(600)),
            contracts.operations[0].variable_types,
        )
        terms = {name: universe.constant(one, types[name]) for name, one in variables.items()}
        term = Translator(universe, universe.store_of(state), terms).term(expression)
        value = plain_value(expression, state, variables)
        differs = negated(is_value(universe, term, value, expression.type))
        assert is_possible(universe, differs) == z3.unsat, (text, state, variables, value)
        seen.update(
            {one.operator for one in expression.walk()} | {value if value in (None, UNDEFINED) else "value"}
        )
        seen["negative"] += isinstance(value, int | Fraction) and value < 0
    assert (
        min(seen[one] for one in ("/", "//", "%", "all", "sum", None, UNDEFINED, "value", "negative")) >= 3
    ), seen


def test_the_formulas_of_proofs_allow_what_the_evaluator_gives():
    """They have any number of rows, and numbers for strings. They may allow more."""
    decided = 0
    for text, contracts, expression, (state, variables) in cases(2, 120):
        universe, entity = Universe(contracts.entities, None, Atoms(), Clock(600)), contracts.entities["Item"]
        types, store = contracts.operations[0].variable_types, universe.any_store()
        terms = {name: universe.unknown(types[name]) for name in variables}
        term = Translator(universe, store, terms).term(expression)
        cells = [
            (store.cell(("Item", name), z3.IntVal(key)), value, entity.fields[name].type)
            for key, row in state["Item"].items()
            for name, value in row.items()
            if ("Item", name) in expression.columns()
        ]
        rows = (Translator(universe, store).term(entity.rows), frozenset(state["Item"]), entity.rows.type)
        given = [
            (terms[name], variables[name], types[name]) for name in expression.variables() & terms.keys()
        ]
        result = (term, plain_value(expression, state, variables), expression.type)
        verdict = is_possible(
            universe, every(is_value(universe, *one) for one in (rows, *cells, *given, result))
        )
        assert verdict != z3.unsat, (text, state, variables)
        decided += verdict == z3.sat
    assert decided >= 100


class _WithFractions(ast.NodeTransformer):
    def visit_Constant(self, node):
        return ast.parse(f"Fraction('{node.value}')", mode="eval").body if type(node.value) is float else node

    def visit_BinOp(self, node):
        self.generic_visit(node)
        if isinstance(node.op, ast.Div):
            node.left = ast.BinOp(node.left, ast.Mult(), self.visit(ast.Constant(1.0)))
        return node


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
def test_the_evaluator_gives_what_python_does():
    """Python takes None for false, and has eager functions, so only what is defined in both is compared."""
    compared = 0
    for text, _, expression, (state, variables) in cases(3, 500, is_scalar=True):
        names = {name.removeprefix("input."): one for name, one in variables.items()} | {
            "self": SimpleNamespace(**state["Item"][variables["self"]]),
            "Fraction": Fraction,
            "implies": lambda first, second: not first or second,
            "coalesce": lambda first, second: second if first is None else first,
        }
        tree = ast.fix_missing_locations(_WithFractions().visit(ast.parse(text, mode="eval")))
        value = plain_value(expression, state, variables)
        try:
            expected = eval(compile(tree, "clause", "eval"), names)
        except (ZeroDivisionError, TypeError, AttributeError):
            assert value is UNDEFINED or "implies" in text or "coalesce" in text, (text, state, variables)
            continue
        assert value is UNDEFINED or value == expected, (text, state, variables)
        compared += value is not UNDEFINED
    assert compared >= 250


def unchanged(state, column, key):
    return state[column[0]][key][column[1]]


def test_no_call_breaks_what_is_proved_and_every_example_is_replayed():
    dice, seen = random.Random(4), Counter()
    for _ in range(40 * ROUNDS):
        field, kind = dice.choice([("count", "int"), ("spare", "int"), ("flag", "bool"), ("marks", "set")])
        shape = dice.choice(
            [
                "self.{} == old({})",
                "all(r.{} == old({}) for r in Item if old(r.size) == 's')",
                "implies(n > 0, self.{} == old({}))",
            ]
        )
        rules = (clause(dice, depth=2) for _ in range(1000))
        invariant = next(
            one for one in rules if field in one and contracts_with([one]).invariants[0].expression
        )
        contracts = contracts_with(
            [invariant],
            requires=[clause(dice, depth=1)],
            ensures=[shape.format(field, clause(dice, kind, 1)), "ok"],
        )
        (operation,), rule = contracts.operations, contracts.invariants[0].of_all_rows
        for outcome in prove(contracts, Bounds(seconds=1, rows=2)):
            assert "replayed" not in outcome.detail, str((outcome.claim, invariant, operation.data))
            if outcome.check == "preserves":
                seen[outcome.verdict] += 1
            is_ruled_out = (outcome.check, outcome.verdict) in (
                ("preserves", "proved"),
                ("runnable", "refuted"),
            )
            for state, variables in (world(dice) for _ in range(100 * is_ruled_out)):
                if Evaluator(state).holds(rule):
                    try:
                        after = perform(operation, state, variables, partial(unchanged, state))
                    except RefusedError:
                        continue
                    assert outcome.check == "preserves" and Evaluator(after.state).holds(rule), (
                        invariant,
                        operation.data,
                        state,
                        variables,
                    )
                    seen["calls"] += 1
    assert min(seen["proved"], seen["refuted"]) >= 3 and seen["calls"] >= 50, seen
