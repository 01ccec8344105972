"""The evaluator that each kit emits gives what the plain one does, on random clauses."""

import json
import random
import subprocess
import sys
from collections import Counter
from typing import get_args

import pytest

from tests.contracts.random_clauses import ENTITIES, INPUTS, clause, world
from tests.kit_support import design
from tests.support import ORACLES, write_files
from unwind_analysis.contracts.evaluating import Evaluator, UndefinedError
from unwind_analysis.contracts.expressions import Expression, Operator, old
from unwind_analysis.contracts.kinds import BOOL, Type
from unwind_play.contracts.bindings import contracts_of
from unwind_play.kits.loading import load_kit
from unwind_play.kits.rendering import render
from unwind_play.suites.contracts.encoding import expression_data, value_data

SMALL = "{entities: [{name: Pin, fields: [{name: id, type: int}]}], operations: [{name: get, entity: Pin}]}"
# Each prints the positions of the cases in which it differs.
PYTHON = """
import json, sys
from clauses import Evaluator, UndefinedError, decoded

def state(rows):
    return {"Item": {key: {name: decoded(one) for name, one in row.items()} for key, row in rows}}

for at, case in enumerate(json.load(sys.stdin)):
    variables = {name: decoded(one) for name, one in case["variables"].items()}
    evaluator = Evaluator(state(case["after"]), variables, state(case["before"]), lean=case["lean"])
    try:
        found = [evaluator.value(case["expression"])]
    except UndefinedError:
        found = []
    if found != list(map(decoded, case["value"])):
        print(at)
"""
TYPESCRIPT = """
import { readFileSync } from "node:fs";
import { decoded, Evaluator, isSame, unlessUndefined } from "./clauses.js";

const cells = (row) => Object.entries(row).map(([name, one]) => [name, decoded(one)]);
const state = (rows) => ({ Item: new Map(rows.map(([key, row]) => [decoded(key), new Map(cells(row))])) });
for (const [at, one] of JSON.parse(readFileSync(0, "utf8")).entries()) {
  const variables = Object.fromEntries(cells(one.variables));
  const evaluator = new Evaluator(state(one.after), variables, state(one.before));
  const found = unlessUndefined(() => evaluator.with({ lean: one.lean }).value(one.expression));
  if (!isSame(found, decoded(one.value[0]))) console.log(at);
}
"""
# A clause, and what it gives when it leans to false, to neither and to true. Now is 100.
CLOSE = [
    ("price * 3 == 0.3000000000001", [False, False, True]),
    ("price * 3 != 0.3000000000001", [False, True, True]),
    ("price * 3 <= 0.3", [False, True, True]),
    ("price * 3 == 0.3001", [False, False, False]),
    ("price < self.price", [False, False, False]),
    ("all(False for r in Item if r.price * 3 <= 0.3)", [False, False, True]),
    ("count * 10000000000000 == 10000000000001", [False, False, False]),
    ("now + 1 == now", [False, False, True]),
    ("now + 60 == now", [False, False, False]),
]


def expressions_of(texts):
    operation = {"name": "probe", "entity": "Item", "by": "id", "input": INPUTS}
    spec = {
        "entities": ENTITIES,
        "operations": [operation | {"requires": [f"({one}) is None" for one in texts]}],
    }
    requires = [
        one for one in contracts_of(design(json.dumps(spec))).operations[0].requires if one.is_written
    ]
    return [one.expression and one.expression.operands[0] for one in requires]


def case_of(expression, before, after, variables, value, lean=0):
    def cells(row):
        return {name: value_data(one) for name, one in row.items()}

    states = {"before": before, "after": after}
    return {name: [[key, cells(row)] for key, row in one["Item"].items()] for name, one in states.items()} | {
        "expression": expression_data(expression),
        "variables": cells(variables),
        "value": list(map(value_data, value)),
        "lean": lean,
    }


@pytest.fixture(scope="module")
def cases():
    dice, found, seen = random.Random(0), [], Counter()
    texts = [
        clause(dice, dice.choice(["bool", "bool", "int", "number", "set", "string"])) for _ in range(400)
    ]
    # UTF-16 has these in the other order.
    texts.append("'\uff5e' < '\U0001f600'")
    for text, plain in zip(texts, expressions_of(texts), strict=True):
        fitting = Type("int", values=(0, 1, 2)) if plain and plain.type.kind == "int" else BOOL
        for one in (
            [
                plain,
                old(plain),
                *(Expression(word, BOOL, (plain,)) for word in ("defined", "holds")),
                Expression("fit", fitting, (plain,)),
            ]
            if plain
            else ()
        ):
            (before, variables), (after, _) = world(dice), world(dice)
            after = after if one.operator == "old" else before
            try:
                value = [Evaluator(after, variables, before).value(one)]
            except UndefinedError:
                value = []
            seen.update({part.operator for part in one.walk()} | {"value" if value else "undefined"})
            found.append((text, case_of(one, before, after, variables, value)))
    assert min(seen[one] for one in (*get_args(Operator), "value", "undefined")) >= 5, seen
    state = {"Item": {1: {"count": 1, "price": expressions_of(["0.1"])[0].value}}}
    for (text, outcomes), one in zip(CLOSE, expressions_of(text for text, _ in CLOSE), strict=True):
        for lean, value in zip((-1, 0, 1), outcomes, strict=True):
            found.append((text, case_of(one, state, state, {"self": 1, "now": 100}, [value], lean)))
    return found


@pytest.mark.parametrize(
    ("kit", "program", "command"),
    [
        ("fastapi-sqlalchemy", PYTHON, [sys.executable, "main.py"]),
        ("hono-drizzle-zod", TYPESCRIPT, [ORACLES / "node_modules/.bin/tsx", "main.ts"]),
    ],
    ids=["python", "typescript"],
)
def test_a_clause_means_the_same_in_each_kit(tmp_path, cases, kit, program, command):
    files = render(load_kit(kit), design(SMALL))
    own = {
        path.rpartition("/")[2]: text
        for path, text in files.items()
        if "/clauses." in path or "/numbers." in path
    }
    write_files(tmp_path, own | {command[1]: program})
    sent = json.dumps([one for _, one in cases])
    done = subprocess.run(command, cwd=tmp_path, input=sent, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    assert [cases[int(one)] for one in done.stdout.split()][:3] == []
