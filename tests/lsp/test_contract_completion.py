"""What is offered in a contract. `‸` is the cursor."""

import json
import random

import pytest

from tests.support import ROOT
from unwind_analysis.text import Text
from unwind_server.lsp.contracts.completion import offers_at

HEAD = """\
entities:
  - name: Project
    fields: [{name: id, type: int, pk: true}, {name: name, type: string, unique: true}]
  - name: Todo
    fields:
      - {name: id, type: int, pk: true}
      - {name: projectId, type: ref(Project)}
      - {name: status, type: "enum(open, done)"}
    predicates: {isDone: status == "done"}
operations:
  - name: move
    entity: Todo
    input: {to: Project}
    output: {left: int}
"""


def offers(text, name="spec.yaml"):
    before, after = text.split("‸")
    return {one.label: one for one in offers_at(name, Text.of(before + after), len(before.encode()))}


@pytest.mark.parametrize(
    "clause",
    [
        "requires: ‸",
        "requires: [sta‸",
        'requires: ["to != project", "é != 😀 and sta‸',
        'requires: ["len(sta‸]',
        "requires:\n      - ‸\n      - to != project",
        "requires:\n      - {rule: not ‸",
        "requires:\n      - >\n        to != project and\n        ‸",
        "requires: 'not ‸\n  - name: other\n    entity: Todo",
        "requires: ‸\n  - name: other\n    input: {a: int\n    entity: Todo",
        "requires: ‸\n    by: id\n    by: id",
    ],
)
def test_names_are_offered_however_broken_the_file_is(clause):
    found = offers(f"{HEAD}    {clause}\n")
    assert {"status", "project", "to", "self", "Todo", "isDone", "len", "all", "now"} <= found.keys()
    assert not {"old", "left", "name"} & found.keys()
    assert found["status"].typed == ("sta" if "sta‸" in clause else "")


@pytest.mark.parametrize(
    ("clause", "labels"),
    [
        ("to.‸", "id name"),
        ("old(self).project.na‸", "id name"),
        ("input.‸", "to"),
        ("result.‸", "left id project projectId status"),
        ("to.name.‸", "startswith endswith"),
        ("all(p.‸ for p in Project)", "id name"),
        ("any(t.project.‸ for p in Project for t in Todo if", "id name"),
        ("nothing.‸", ""),
        ("left > 1.‸", ""),
        ("status == 'd‸", "open done"),
        ("all(t.status not in ('open', '‸') for t in Todo)", "open done"),
        ("to.name == 'st‸", ""),
    ],
)
def test_members_and_values(clause, labels):
    assert list(offers(f'{HEAD}    ensures: ["{clause}\n')) == labels.split()


def test_a_value_gets_the_quotes_that_its_place_allows():
    assert offers(f'{HEAD}    ensures: ["status == ‸"]')["done"].inserted == "'done'"
    assert offers(f"{HEAD}    ensures: status == ‸")["done"].inserted == '"done"'
    assert offers(f'{HEAD}    ensures: status == "d‸')["done"].inserted == 'done"'
    assert offers(f'{HEAD}    ensures: status == "d‸"')["done"].inserted == "done"


def test_each_kind_of_clause_has_its_own_scope():
    assert {"old", "left"} <= offers(f"{HEAD}    ensures: ‸").keys()
    in_entity = HEAD.replace("    predicates:", "    KEY: ‸\n    predicates:")
    assert "old" in offers(in_entity.replace("KEY", "always"))
    assert not {"old", "to", "now"} & offers(in_entity.replace("KEY", "invariants")).keys()
    assert list(offers(f'{HEAD}predicates:\n  "isNamed(p: Project)": p.‸')) == ["id", "name"]
    assert not {"status", "isDone"} & offers(f"{HEAD}invariants: [‸]").keys()


def test_headings_and_other_keys():
    assert list(offers(f"{HEAD}  - name: x\n    entity: P‸")) == ["Project", "Todo"]
    assert list(offers(f"{HEAD}  - {{name: x, entity: Project, by: ‸")) == ["id", "name"]
    assert "patch" in offers(f"{HEAD}    action: ‸")
    for other in ("requires: [{rule: True, message: ‸}]", "doc: ‸", "requires: True # ‸", "requ‸"):
        assert offers(f"{HEAD}    {other}") == {}


def test_json_with_an_open_string_and_no_comma():
    entity = {"name": "Todo", "fields": [{"name": "status", "type": "enum(open, done)"}]}
    data = {"entities": [entity], "operations": [{"entity": "Todo", "requires": ["A", "True"]}]}
    found = offers(json.dumps(data, indent=2).replace('"A",', '"status == ‸'), "spec.json")
    assert found["open"].inserted == "'open'"


def test_no_place_in_a_cut_line_raises():
    text, dice, offered = (ROOT / "examples/contracts/todo.yaml").read_text(), random.Random(1), 0
    for at in dice.sample(range(len(text)), 60):
        offered += bool(offers(text[:at] + "‸" + text[text.index("\n", at) :]))
    assert offered > 10
