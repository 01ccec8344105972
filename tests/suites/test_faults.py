"""The generated suites pass what is right, catch seeded faults, and leave open holes pending.

The service is generated from a Spec with faults in it, and is given the plan of the true one.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

from tests.kit_support import design
from tests.rebuilt_shop import fill_hole, unwind
from tests.support import ORACLES
from unwind_play.kits.loading import load_kit
from unwind_play.suites.plan import plan_text

HONO, FASTAPI = "hono-drizzle-zod", "fastapi-sqlalchemy"
TRUE_SPEC = json.dumps(yaml.safe_load(Path(__file__).with_name("library.yaml").read_text()))
FILLS = {
    HONO: {
        "brittle": 'if (c.req.valid("json").text.length > 255) throw new Error();\nreturn c.body(null, 204);',
        "filled": "return c.body(null, 204);",
    },
    FASTAPI: {"brittle": "assert len(body.text) <= 255", "filled": "return None"},
}
# What each fault's tests must say. No other test may fail.
CAUGHT = {
    "notes": "its text should be",
    "tags": "the row was deleted",
    "pins": "it should list",
    "tickets": "its state is",
    "shelves": "label",
    "POST /loose": "body.size breaks its maximum",
    "POST /strict": "was answered 422",
    "GET /lost": "was answered 404",
    "GET /status": "not a declared status",
    "GET /ping": "does not fit its schema",
    "POST /brittle": "was answered 500",
}

pytestmark = pytest.mark.usefixtures("own_home")


def with_faults(spec):
    routes = {f"{one['method']} {one['path']}": one for one in spec["endpoints"]}
    tables = {one["table"]: one for one in spec["entities"]}
    only_none = {"kind": "read", "name": "pins", "expression": 'text == "none"', "query": {"gives": "many"}}
    routes["PATCH /notes/{id}"]["handling"] = routes["DELETE /tags/{id}"]["handling"] = routes["GET /lost"][
        "handling"
    ]
    routes["GET /pins"]["handling"] = {
        "kind": "sequence",
        "steps": [only_none | {"result": "rows"}, {"kind": "respond", "status": 200, "expression": "rows"}],
    }
    tables["tickets"]["lifecycles"][0]["transitions"][0]["sources"] = []
    tables["shelves"]["fields"][1]["nullable"] = True
    routes["POST /loose"]["request"]["properties"]["size"]["maximum"] = 6
    routes["POST /strict"]["request"] = {
        "properties": {"text": {"type": "string", "minLength": 20}},
        "required": ["text"],
    }
    routes["GET /lost"]["path"] = "/moved"
    routes["GET /status"] |= {
        "responses": {205: None},
        "handling": {"kind": "sequence", "steps": [{"kind": "respond", "status": 205}]},
    }
    routes["GET /ping"]["responses"] = {200: {"type": "boolean"}}
    return spec


def run_suites(kit, target, database_url):
    """Return each test's subject, outcome and message."""
    report = target / "report.xml"
    command = {
        HONO: [ORACLES / "node_modules/.bin/vitest", "run", "--reporter=junit", f"--outputFile={report}"],
        FASTAPI: [
            sys.executable,
            "-m",
            "pytest",
            "--disable-plugin-autoload",
            "--tb=line",
            f"--junitxml={report}",
        ],
    }[kit]
    settings = {"TEST_DATABASE_URL": database_url, "TEST_EXAMPLES": "2", "TEST_SHRINK": "0"}
    environment = os.environ | {name: value for name, value in settings.items() if value}
    done = subprocess.run(command, cwd=target, env=environment, capture_output=True, text=True, timeout=600)
    assert report.exists(), done.stdout + done.stderr
    for case in ElementTree.parse(report).iter("testcase"):
        name = case.get("name")
        subject = name.rpartition(" > ")[2] if kit == HONO else name.partition("[")[2].removesuffix("]")
        found = next((one for one in case if one.tag in ("failure", "error", "skipped")), None)
        if "suites" in case.get("classname") or (found is not None and found.tag != "skipped"):
            yield (subject, "passed", "") if found is None else (subject, found.tag, found.get("message", ""))


@pytest.mark.parametrize(("kit", "profile"), [(HONO, "postgres"), (FASTAPI, None)])
def test_only_the_seeded_faults_fail(tmp_path, request, kit, profile):
    spec, target, loaded = tmp_path / "spec.json", tmp_path / "library", load_kit(kit)
    spec.write_text(json.dumps(with_faults(json.loads(TRUE_SPEC))))
    options = ["--profile", profile] if profile else []
    unwind("play", "generate", "--spec", spec, "--kit", kit, "--target", target, *options)
    (target / "tests/suites/plan.json").write_text(
        plan_text(design(TRUE_SPEC, loaded.reserved), loaded.errors)
    )
    (tmp_path / "node_modules").symlink_to(ORACLES / "node_modules")
    holes = json.loads((target / "docs/unwind/holes.json").read_text())["holes"]
    for word, code in FILLS[kit].items():
        (hole,) = (one for one in holes if one["id"].endswith(f"/{word}"))
        fill_hole(target / hole["file"], hole["id"], code)

    results = list(run_suites(kit, target, profile and request.getfixturevalue("postgres_url")))

    failures = [
        (subject, message) for subject, outcome, message in results if outcome in ("failure", "error")
    ]
    assert {subject for subject, _ in failures} == CAUGHT.keys(), failures
    for subject, words in CAUGHT.items():
        assert any(words in message for own, message in failures if own == subject), (subject, failures)
    outcomes = {subject: {one[1] for one in results if one[0] == subject} for subject, *_ in results}
    assert outcomes["books"] == outcomes["POST /books"] == outcomes["GET /filled"] == {"passed"}
    # That it is served is all that can be told of it.
    assert sorted(one[1] for one in results if one[0] == "GET /open") == ["passed", "skipped", "skipped"]
