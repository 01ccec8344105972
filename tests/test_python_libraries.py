"""SQLAlchemy and Marshmallow must agree with what is read from the fixtures."""

import json
import subprocess
import sys

import pytest
from jsonschema import Draft202012Validator

from tests.support import ORACLES, load_cases, write_files
from unwind_analysis.project import Project

CASES = load_cases("details")
MAPPED = [case for case in CASES if case.title.startswith("sqlalchemy:") and "models.py" in case.files]
VALIDATED = next(case for case in CASES if case.title == "marshmallow: Fields and validators")
ORDERS = [
    {},
    *(
        {"code": "AB", name: value}
        for name, values in {
            "code": ["A", "ABCDEFGHI", "ab", "aB", "Ab", None, 5],
            "count": [0, 1, None, []],
            "state": ["open", "lost", None],
            "size": ["s", "SMALL"],
            "emails": [[], ["a@example.com"] * 3, ["a@example.com"] * 4, [1], "a@example.com"],
            "prices": [{"a": 1.5}, {"a": []}, []],
            "other": [1],
        }.items()
        for value in values
    ),
]


def spec_of(root, case):
    return Project(write_files(root, case.files)).spec().to_data()


@pytest.fixture(scope="module")
def answers():
    questions = {
        "tables": {case.title: case.files["models.py"] for case in MAPPED},
        "loads": [VALIDATED.files["app.py"], "Order", ORDERS],
    }
    asking = [sys.executable, str(ORACLES / "ask_python_libraries.py")]
    return json.loads(
        subprocess.run(
            asking, input=json.dumps(questions), text=True, stdout=subprocess.PIPE, check=True
        ).stdout
    )


@pytest.mark.parametrize("case", MAPPED, ids=lambda case: case.title)
def test_entities_are_the_tables_that_sqlalchemy_has(case, root, answers):
    found = {
        entity["table"]: {
            one["column"]: {
                **{flag: one[flag] for flag in ("primary", "unique", "nullable")},
                "references": one["type"][4:-1] if one["type"].startswith("ref(") else None,
                "counts": one.get("generated") == "autoincrement",
            }
            for one in entity["fields"]
        }
        for entity in spec_of(root, case)["entities"]
    }
    assert found == answers["tables"][case.title]


def test_a_schema_accepts_what_marshmallow_loads(root, answers):
    data = spec_of(root, VALIDATED)
    body = next(one["request"] for one in data["endpoints"] if one["method"] == "POST")
    validator = Draft202012Validator({**body, "schemas": data["schemas"]})
    assert [[order, validator.is_valid(order)] for order in ORDERS] == answers["loads"]
