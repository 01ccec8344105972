"""Fills by convention: the fixtures under `conventions/`, and Specs that no scan would write."""

import json

import pytest

from tests.program_text import fills_of
from tests.support import SHOP, load_cases, write_files
from unwind_analysis.project import Project
from unwind_analysis.saved.reading import read_saved_file
from unwind_analysis.saved.rescanning import rescan
from unwind_model.spec import Spec

CASES = load_cases("conventions")


def lines_of(root):
    written = root / "spec.yaml"
    fills = fills_of(read_saved_file(written).spec if written.exists() else Project(root).spec())
    return [
        line for name, text in fills.items() for line in (name, *(f"  {one}" for one in text.split("\n")))
    ]


def operation_of(*steps):
    operation = {"id": "operation:a:rule", "parameters": ["total"], "steps": list(steps)}
    return fills_of(Spec(operations=[operation]))["rule"]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.title)
def test_each_hole_has_the_expected_program_or_reason(case, root):
    assert lines_of(write_files(root, case.files)) == case.expected


def test_the_example_is_filled_from_its_saved_spec_and_a_rescan_replaces_its_steps(root):
    fresh, file = Project(SHOP).spec(), root / "spec.json"
    data = fresh.to_data()
    file.write_text(json.dumps(data))
    assert [name for name, text in fills_of(read_saved_file(file).spec).items() if "refused" in text] == []
    data["endpoints"][0]["handling"]["steps"] = [{"kind": "job", "name": "former"}]
    file.write_text(json.dumps(data))
    merged = rescan(read_saved_file(file), fresh)
    assert (merged.data["endpoints"], merged.set_aside) == (fresh.to_data()["endpoints"], [])


@pytest.mark.parametrize(
    ("expression", "program"),
    [
        ("total - 1 - 2 * -3", "((total - 1) - (2 * -3))"),
        (
            '"a\\"b" if not total < 5 and total in [7] else null',
            'Choose((Not((total < 5)) and (total == 7)), "a\\"b", null)',
        ),
        ("{a: [1.5], ...{b: true}}", "{a: Items(1.5), b: true}"),
    ],
)
def test_expressions_keep_their_grouping(expression, program):
    assert operation_of({"kind": "return", "expression": expression}) == f"Return({program})"


@pytest.mark.parametrize(
    "expression",
    [
        '__import__("os")',
        "total.x",
        "?",
        "total +",
        '"open',
        "1e999",
        "9" * 20,
        "(" * 99,
        "[a, ",
        "-" * 400,
        "total % 2",
        "a\nb",
    ],
)
def test_an_expression_that_is_not_understood_is_refused_in_one_line(expression):
    (line,) = operation_of({"kind": "return", "expression": expression}).splitlines()
    assert line.startswith("refused: ")


def test_conditions_cannot_multiply_without_end():
    step = {"kind": "condition", "expression": "total > 1", "steps": [{"kind": "config", "name": "a"}]}
    assert "too many ways" in operation_of(*[step] * 60)
