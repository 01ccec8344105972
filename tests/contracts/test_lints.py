"""Each fault is reported once, at its own characters."""

import json
import random

import pytest
import yaml

from tests.contracts.specs import contracts_of, lints
from tests.support import ROOT
from unwind_analysis.contracts.outcomes import Bounds
from unwind_analysis.contracts.proving import prove
from unwind_analysis.saved.reading import SavedError

SPEC = """
entities:
  - name: Account
    fields:
      - id
      - {name: balance, type: int}
      - {name: tier, type: "enum(plain, gold)"}
      - {name: note, type: "string?"}
operations:
  - {name: getAccount, entity: Account}
"""


def with_rule(text):
    return SPEC.replace("operations:", f"    {text}\noperations:")


@pytest.mark.parametrize(
    ("clause", "code", "marked", "words"),
    [
        ("balanse >= 0", "undefined-name", "balanse", "did you mean `balance`?"),
        ("tier == gold", "undefined-name", "gold", "written in quotes"),
        ("note != null", "undefined-name", "null", "Write `None`"),
        ("all(a.balanc > 0 for a in Account)", "undefined-name", "a.balanc", "Account has no field"),
        ("balance > 0 and balance >= 'x'", "contract-type-mismatch", "balance >= 'x'", "int and string"),
        ("tier == 'glod'", "contract-type-mismatch", "tier == 'glod'", "not one of 'plain', 'gold'"),
        ("note", "contract-type-mismatch", "note", "is not None"),
        ("balance > 0 && balance < 9", "invalid-contract", "&&", "Write `and`"),
        ("balance == old(balance)", "invalid-contract", "old(balance)", "`ensures` and `always`"),
        ("__import__('os').getpid() > 0", None, None, None),
    ],
)
def test_a_fault_in_a_clause(clause, code, marked, words):
    found = lints(with_rule(f"invariants: [{json.dumps(clause)}]"))
    assert [one[:2] for one in found] == ([(code, marked)] if code else [])
    assert all(words in one[2] for one in found), found


@pytest.mark.parametrize(
    "written",
    [
        "note != 'é😀' and wrong",
        '"note != \\"\\u00e9\\"   and wrong"',
        "'note != ''é'' and wrong'",
        ">-\n        note != 'a'\n        and wrong",
        "|\n        note != 'a'  # why\n          and wrong\n",
        "note != 'a'\n        and wrong",
        "&name wrong",
    ],
)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_name_is_marked_however_its_clause_is_quoted(written, ending):
    assert [one[1] for one in lints(with_rule(f"invariants:\n      - {written}").replace("\n", ending))] == [
        "wrong"
    ]


def test_a_name_is_marked_in_json():
    data = yaml.safe_load(with_rule('invariants: [note != "é😀\\n" and wrong]'))
    assert [one[1] for one in lints(json.dumps(data), "spec.json")] == ["wrong"]


def test_a_circle_is_reported_at_its_predicates_and_not_at_their_users():
    found = lints(with_rule("predicates: {a: not b, b: a(), c: a}\n    invariants: [c]"))
    assert [(code, message) for code, _, message in found] == [
        ("circular-predicate", "`a` is defined by itself: a → b → a."),
        ("circular-predicate", "`b` is defined by itself: b → a → b."),
    ]


@pytest.mark.parametrize(
    ("operation", "code", "marked"),
    [
        ("{name: freeze, entity: Account, requires: [balance == 0]}", "empty-operation", "freeze"),
        ("{name: touch, entity: Account, ensures: [balance == old(balance)]}", "empty-operation", "touch"),
        ("{name: someday}", "empty-operation", "someday"),
        ("{name: get_account, entity: Account}", "overlapping-operations", "get_account"),
        ("{name: zero, entity: Account, ensure: [balance == 0]}", "invalid-contract", "ensure"),
        ("{name: create, entity: Acount}", "undefined-name", "Acount"),
        ("{name: create, entity: Account, input: {size: itn}}", "undefined-name", "itn"),
        ("{name: create, entity: Account, input: {balance: string}}", "contract-type-mismatch", "string"),
        ("{name: create, entity: Account, requires: [balance > 0]}", "undefined-name", "balance"),
        (
            "{name: halve, entity: Account, ensures: balance == old(balance) / 2}",
            "contract-type-mismatch",
            "balance == old(balance) / 2",
        ),
        ("{name: delete, entity: Account, by: tier}", "invalid-contract", "tier"),
    ],
)
def test_a_fault_in_an_operation(operation, code, marked):
    assert [one[:2] for one in lints(f"{SPEC}  - {operation}\n")] == [(code, marked)]


def test_an_entity_that_nothing_uses():
    spec = SPEC.replace("operations:", "  - {name: Branch, fields: [id]}\noperations:")
    assert [one[:2] for one in lints(spec)] == [("unused-entity", "Branch")]
    assert lints(f"{spec}endpoints: [{{method: get, path: /branches}}]") == []


def test_a_spec_without_contracts_has_no_lints():
    assert (
        lints(
            "entities: [{name: A}]\noperations: [{name: a, input: [x]}, {name: b, entity: A, rule: Be kind}]"
        )
        == []
    )


@pytest.mark.parametrize(
    ("name", "more", "action"),
    [
        ("add_account", "", "create"),
        ("addNote", "", "action"),
        ("getAccounts", "", "list"),
        ("searchByTier", "", "list"),
        ("updateAccount", "input: [note]", "patch"),
        ("updateAccount", "input: [balance, tier, note]", "replace"),
        ("removeAccount", "", "delete"),
        ("deleteAllAccounts", "", "batch"),
        ("upgrade", "input: {ids: 'set[Account]'}", "batch"),
        ("purge", "where: balance == 0", "batch"),
        ("open", "action: create", "create"),
    ],
)
def test_a_name_tells_the_action(name, more, action):
    assert contracts_of(f"{SPEC}  - {{name: {name}, entity: Account, {more}}}").operations[1].action == action


def places_in(data):
    for key in data if isinstance(data, dict) else range(len(data)) if isinstance(data, list) else ():
        yield data, key
        yield from places_in(data[key])


def test_no_damage_to_a_spec_raises():
    dice, read = random.Random(1), 0
    junk = [
        None,
        True,
        0,
        -1.5,
        "",
        "x",
        "id",
        "None",
        "\0",
        "(",
        "self",
        "set()",
        "Todo",
        "json",
        [],
        [[]],
        [None],
        {},
        {"a": {}},
        {"rule": 1},
    ]
    specs = [
        json.dumps(yaml.safe_load(one.read_text())) for one in sorted(ROOT.glob("examples/contracts/*.yaml"))
    ]
    for _ in range(150):
        data = json.loads(dice.choice(specs))
        places = list(places_in(data))
        for holder, key in dice.sample(places, 2):
            other, own = dice.choice(places)
            holder[key] = json.loads(json.dumps(dice.choice([dice.choice(junk), other[own]])))
        try:
            contracts = contracts_of(text := json.dumps(data))
        except SavedError:
            continue
        assert all(message for _, _, message in lints(text))
        read += 1
        if read % 12 == 0:
            assert all(one.claim for one in prove(contracts, Bounds(0.2, rows=1, steps=1)))
    assert read > 60
