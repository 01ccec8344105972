"""The JSON Schemas that editors use. `make docs` runs this file as a script, to write them."""

import json
import re

import pytest
from jsonschema import Draft7Validator

from tests.support import ROOT
from unwind_analysis.drift.tree import data_of, parse_tree
from unwind_analysis.text import Text
from unwind_play.scenarios.files import ScenarioError, parse_scenarios, parse_settings
from unwind_play.scenarios.schemas import scenario_schema, settings_schema

EXTENSION = ROOT / "editors/vscode"
SCHEMAS = {"./schemas/scenarios.json": scenario_schema, "./schemas/parity.json": settings_schema}
GET = "id: a\nwhen: {http: {path: /a}}\n"


def judged(text, *, is_settings=False):
    """Say whether the schema accepts it, and whether the reader does."""
    schema = json.loads((EXTENSION / list(SCHEMAS)[is_settings]).read_text())
    is_valid = Draft7Validator(schema).is_valid(data_of(parse_tree("a.yaml", Text.of(text)).root))
    try:
        (parse_settings if is_settings else parse_scenarios)("a.yaml", Text.of(text))
    except ScenarioError:
        return is_valid, False
    return is_valid, True


def test_the_schemas_are_current_and_contributed():
    contributed = json.loads((EXTENSION / "package.json").read_text())["contributes"]["yamlValidation"]
    assert [one["url"] for one in contributed] == list(SCHEMAS)
    for path, make in SCHEMAS.items():
        Draft7Validator.check_schema(make())
        assert json.loads((EXTENSION / path).read_text()) == make(), "run `make docs`"


def test_the_examples_of_the_docs_are_valid():
    pages = "".join((ROOT / "docs" / name).read_text() for name in ("scenarios.md", "parity.md"))
    examples = re.findall(r"```yaml\n((?:id|given|identities|mapping):.*?)```", pages, re.DOTALL)
    assert len(examples) >= 5
    for text in examples:
        whole = "id: a\n" * text.startswith("given") + text
        assert judged(whole, is_settings=not whole.startswith("id:")) == (True, True), text


@pytest.mark.parametrize(
    "text",
    [
        "",
        "- {id: 7, when: {browser: click}}",
        GET + "covers:\npriority: don't\nrecord:\nscrub: {ids: id}",
        GET + "then: {status: ['201', 4xx], json: null, db: {a: {count: +1}}}\ngiven: {auth: admin}",
        GET + "mapping: {statuses: {400: 422}}",
    ],
)
def test_what_the_reader_accepts_is_valid(text):
    assert judged(text) == (True, True)


@pytest.mark.parametrize(
    "text",
    [
        "when: {http: {path: /a}}",
        "id: a\nwhen: {http: {methd: GET, path: /a}}",
        GET + "priority: HIGH",
        GET + "then: {status: 999}",
        GET + "recrod: true",
    ],
)
def test_a_slip_is_not(text):
    assert judged(text) == (False, False)


if __name__ == "__main__":
    (EXTENSION / "schemas").mkdir(exist_ok=True)
    for path, make in SCHEMAS.items():
        (EXTENSION / path).write_text(json.dumps(make(), indent=2) + "\n")
