"""Call a running service at random, and hold each answer to what `running.perform` makes of the contract."""

import datetime as dt
import random
import time
from collections import Counter
from fractions import Fraction
from urllib.parse import quote

import pytest

from unwind_analysis.contracts.evaluating import Evaluator
from unwind_analysis.contracts.expressions import INPUT, NOW, OUTPUT, SELF
from unwind_analysis.contracts.running import RefusedError, perform
from unwind_play.contracts.bindings import bindings_of

SAMPLES = {
    "bool": [True, False],
    "int": [-7, -2, 0, 1, 1, 2, 2, 3, 4, 5],
    "number": [0.1, 0.2, 1.5, 2, 19.99, -0.7],
    "string": [
        "",
        "a",
        "b",
        "ab",
        "Ab",
        "a%",
        "😀😀",
        "\uffee",
        "abc",
        "abcd",
        "a b?",
        "http://a",
        "https://b.c",
    ],
    "time": ["2001-01-01T00:00:00Z", "2101-01-01T10:00:00+02:00", "2201-06-01T00:00:00"],
    "date": ["2020-02-29", "2021-01-01"],
}
NO_ROW = {"int": 999, "string": "00000000-0000-4000-8000-000000000000"}


def value_of(sent, kind):
    if sent is None:
        return None
    if kind.kind == "set":
        return frozenset(value_of(one, kind.item) for one in sent)
    if kind.kind == "time":
        moment = dt.datetime.fromisoformat(sent)
        return Fraction(moment.replace(tzinfo=moment.tzinfo or dt.UTC).timestamp())
    return Fraction(str(sent)) if kind.kind == "number" else sent


def is_near(value, other, kind):
    if kind.kind in ("time", "number") and None not in (value, other):
        return float(value) == pytest.approx(float(other), abs=30 if kind.kind == "time" else 1e-8, rel=0)
    return value == other


class Driver:
    def __init__(self, design, client, seed):
        self.bindings, self.client, self.random = bindings_of(design), client, random.Random(seed)
        self.contracts = self.bindings[0].contracts
        self.state = {name: self.stored(name) for name in self.contracts.entities}
        self.statuses = Counter()

    def run(self, count):
        """Return the names of the operations that never succeeded."""
        for _ in range(count):
            weights = [8 / (1 + self.statuses[one.operation.name, True]) for one in self.bindings]
            weights = [
                1
                + own
                + 6 * (one.operation.action == "create" and len(self.state[one.operation.entity.name]) < 4)
                for one, own in zip(self.bindings, weights, strict=True)
            ]
            self.call(self.random.choices(self.bindings, weights)[0])
        return [one.operation.name for one in self.bindings if not self.statuses[one.operation.name, True]]

    def stored(self, name):
        entity = self.contracts.entities[name]
        lists = (one for one in self.bindings if one.operation.action == "list" and not one.operation.where)
        rows = self.client.get(next(one for one in lists if one.operation.entity is entity).route.path).json()
        return {row[entity.key]: self.row_of(row, entity) for row in rows}

    def row_of(self, sent, entity):
        fields = (one for one in entity.fields.values() if one.name != entity.key)
        return {one.name: value_of(sent[one.name], one.type) for one in fields}

    def sample(self, kind):
        pick = self.random
        if kind.is_optional and pick.random() < 0.4:
            return None
        if kind.kind == "set":
            return [self.sample(kind.item) for _ in range(pick.randrange(3))]
        if kind.entity:
            keys = list(self.state[kind.entity])
            return pick.choice(keys) if keys and pick.random() < 0.93 else NO_ROW[kind.kind]
        return pick.choice(kind.values or SAMPLES[kind.kind])

    def call(self, binding):
        operation, route, entity = binding.operation, binding.route, binding.operation.entity
        sent, variables = self.inputs_for(binding)
        path = str(route.path)
        if binding.row:
            key = variables[SELF] = self.sample(entity.row_type)
            address = self.state[entity.name].get(key, {}).get(operation.by, key)
            path = path.replace(f"{{{binding.row.property.key}}}", quote(str(address), safe=""))
        given = {name: one for name, one in sent.items() if one is not None}
        response = self.client.request(route.method, path, **{"json" if route.body else "params": given})
        about = f"{operation.name} {path} {sent} in {self.state} gave {response.status_code} {response.text}"
        if operation.action == "create":
            made = response.json().get(entity.key, NO_ROW[entity.row_type.kind])
            variables[SELF] = Evaluator(self.state, variables).value(operation.key) if operation.key else made
        status, step = self.expected(binding, variables)
        assert response.status_code == status, about
        self.statuses[operation.name, step is not None] += 1
        if step:
            self.check_answer(binding, step, response, variables, about)
        for name in operation.changed_entities if step or status == 409 else ():
            rows, wanted = self.stored(name), (step.state if step else self.state)[name]
            assert rows.keys() == wanted.keys(), about
            for key, row in rows.items():
                self.check_row(row, wanted[key], self.contracts.entities[name], about)
            self.state = {**self.state, name: rows}

    def inputs_for(self, binding):
        """Most are valid, so that the service gets somewhere."""
        operation = binding.operation
        for _ in range(1 if self.random.random() < 0.3 else 60):
            sent = {name: self.input_of(operation, one) for name, one in operation.inputs.items()}
            variables = {
                INPUT + name: value_of(one, operation.inputs[name].type) for name, one in sent.items()
            }
            variables[NOW] = Fraction(time.time()) + 1
            rules = (one.clause.expression for one in binding.refusals if one.status == 422)
            if all(map(Evaluator(self.state, variables).holds, rules)):
                break
        return sent, variables

    def input_of(self, operation, given):
        field = operation.entity.fields.get(given.name) if operation.action == "create" else None
        if field and (field.declared.unique or field.declared.primary):
            # It may name its row in a path, and Starlette finds none with a slash.
            return self.random.choice([one for one in SAMPLES[given.type.kind] if "/" not in str(one)])
        return self.sample(given.type)

    def expected(self, binding, variables):
        operation, before = binding.operation, Evaluator(self.state, variables)
        failed = [one for one in binding.refusals if not before.holds(one.clause.expression)]
        is_too_long = any(one.clause.implied == "length" for one in failed)
        if binding.row and variables[SELF] not in self.state[operation.entity.name] and not is_too_long:
            return 404, None
        if failed:
            return failed[0].status, None
        try:
            step = perform(operation, self.state, variables, None, self.contracts.constraints)
        except RefusedError:
            return 409, None
        return binding.route.status, step

    def check_answer(self, binding, step, response, variables, about):
        operation, entity = binding.operation, binding.operation.entity
        answer = response.json() if response.content else None
        for name, place in binding.outputs.items():
            kind, wanted = operation.outputs[name].type, step.variables[OUTPUT + name]
            found = answer[place[0]] if place else [row[entity.key] for row in answer]
            assert is_near(value_of(found, kind), wanted, kind), f"{name} is not {wanted}: {about}"
        if binding.count:
            assert answer["count"] == len(Evaluator(self.state, variables).value(operation.batch)), about
        if binding.fields and operation.has_row:
            self.check_row(
                self.row_of(answer, entity), step.state[entity.name][variables[SELF]], entity, about
            )

    def check_row(self, row, wanted, entity, about):
        for name, value in row.items():
            assert is_near(value, wanted[name], entity.fields[name].type), (
                f"{name} is not {wanted[name]}: {about}"
            )
