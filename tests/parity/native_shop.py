"""Run the scenario tests of a rebuilt shop, and hold their verdicts to those of `unwind play parity`."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple
from unittest import mock
from xml.etree import ElementTree

from tests.parity.services import run
from tests.parity.test_patterns import CASES, VALUES
from tests.support import ORACLES

SCENARIOS = Path(__file__).parent / "shop_scenarios"
ENVIRONMENT = {"SHOP_ADMIN": "admin"}
PASSING = {"health", "stranger", "pay", "rows", "cookies", "bodies"}

_PROBES_PY = """
from fastapi import Request, Response

@app.post("/probe/enter")
def enter(name: str) -> Response:
    return Response(None, 303, {"set-cookie": f"sid={name}; Path=/", "location": "/probe/echo"})

@app.api_route("/probe/echo", methods=["GET", "POST"])
async def echo(request: Request):
    told = {name: request.headers.get(name) for name in ("cookie", "authorization")}
    return told | {"query": request.url.query, "body": await request.body()}
"""
_PROBES_TS = """
app.post("/probe/enter", (c) => {
  return c.body(null, 303, { "set-cookie": `sid=${c.req.query("name")}; Path=/`, location: "/probe/echo" });
});
app.all("/probe/echo", async (c) => {
  const { cookie = null, authorization } = c.req.header();
  return c.json({ cookie, authorization, query: c.req.url.split("?")[1], body: await c.req.text() });
});
"""
_CASES_TS = f"""
import {{ expect, it }} from "vitest";
import {{ Matcher }} from "./patterns.js";

it("scenario:cases", () => {{
  const matcher = new Matcher(new Map(Object.entries({json.dumps(VALUES)})));
  for (const [pattern, fitting, others] of {json.dumps(CASES)}) {{
    const found = [...fitting, ...others].filter((one) => matcher.fits(pattern, one));
    expect([pattern, found]).toEqual([pattern, fitting]);
  }}
}});
"""
# Vitest's own reporters leave out why a test was skipped.
_REPORTER = """
export default class {
  onTestCaseResult(test) {
    const { state, note, errors } = test.result();
    console.log(JSON.stringify([test.name, state, note ?? errors?.[0].message ?? ""]));
  }
}
"""


class Outcome(NamedTuple):
    verdict: str
    message: str


def add_scenarios(folder):
    """They go beside the Spec that `rebuild_shop` writes."""
    shutil.copytree(SCENARIOS, folder / "scenarios")


def add_probes(target):
    """The shop itself has no cookie, redirect or form."""
    path, code = ("app/main.py", _PROBES_PY) if _is_python(target) else ("src/app.ts", _PROBES_TS)
    with (target / path).open("a") as file:
        file.write(code)


def check_while_holes_are_open(target):
    """The guard is open already, and the handler of /health is opened for this run."""
    is_python = _is_python(target)
    file = target / ("app/routes/health.py" if is_python else "src/routes/health.ts")
    filled = file.read_text()
    name = "get_health" if is_python else "getHealth"
    placeholder = f'{"raise NotImplementedError" if is_python else "throw new Error"}("unwind-hole: {name}")'
    file.write_text(re.sub(r"return .*", placeholder, filled))
    outcomes = _native(target, {})
    file.write_text(filled)
    assert _with(outcomes, "passed") == {"cookies", "bodies"}, outcomes
    assert _with(outcomes, "skipped") == {"dropped", "clicks"}
    assert _with(outcomes, "failed") == set()
    assert f"hole {name} in {file.relative_to(target)}" in outcomes["health"].message
    assert all(re.search("hole require_?[rR]ole in", outcomes[one].message) for one in ("stranger", "unset"))
    assert "not runnable: no driver runs when.browser" in outcomes["clicks"].message


def parity_of(target, client, database_url):
    with mock.patch.dict(os.environ, ENVIRONMENT):
        options = ["--base-url", client.base_url, "--sandbox", "--database", database_url, "--json"]
        verdicts = run("play", "parity", "--target", target, *options).verdicts
    alike = {"error": "failed", "not-runnable": "skipped", "left-out": "skipped"}
    return {name.removeprefix("scenario:"): alike.get(one, one) for name, one in verdicts.items()}


def check_against_parity(target, verdicts, postgres_url):
    """On PostgreSQL the service is first given a fault, which saves a run."""
    assert {name for name, one in verdicts.items() if one == "passed"} == PASSING, verdicts
    if postgres_url:
        file = target / ("app/routes/orders.py" if _is_python(target) else "src/routes/orders.ts")
        file.write_text(file.read_text().replace('"paid"', '"pending"'))
    outcomes = _native(target, ENVIRONMENT | ({"TEST_DATABASE_URL": postgres_url} if postgres_url else {}))
    expected = verdicts | ({"pay": "failed"} if postgres_url else {})
    assert {name: one.verdict for name, one in outcomes.items()} == expected, outcomes
    assert "SHOP_NEVER_SET is not set" in outcomes["unset"].message
    assert re.search(r'\$\.name\s+- "\$\{absent\}"\s+\+ "\*\*\*"', outcomes["further-key"].message)
    if postgres_url:
        assert re.search(r'step 3, .*\s+\$\.status\s+- "paid"\s+\+ "pending"', outcomes["pay"].message)


def _native(target, environment):
    """Return each outcome by its scenario's name."""
    listed = list((_pytest if _is_python(target) else _vitest)(target, os.environ | environment))
    return {
        name: Outcome("pending" if message.startswith("pending on") else verdict, message)
        for name, verdict, message in listed
    }


def _pytest(target, environment):
    options = ["--disable-plugin-autoload", "--assert=plain", "--tb=line", "--junit-xml=report.xml"]
    done = _run([sys.executable, "-m", "pytest", "tests/scenarios", *options], target, environment)
    for case in ElementTree.parse(target / "report.xml").iter("testcase"):
        name = case.get("name").removeprefix("test_").replace("_", "-")
        ending = next(iter(case), ElementTree.Element("passed"))
        assert ending.tag != "error", done.stdout
        yield name, ending.tag.replace("failure", "failed"), ending.get("message", "")


def _vitest(target, environment):
    (target / "tests/scenarios/cases.test.ts").write_text(_CASES_TS)
    (target / "reporter.mjs").write_text(_REPORTER)
    command = [ORACLES / "node_modules/.bin/vitest", "run", "tests/scenarios", "--reporter=./reporter.mjs"]
    done = _run(command, target, environment)
    listed = [json.loads(one) for one in done.stdout.splitlines() if one.startswith('["scenario:')]
    assert ["scenario:cases", "passed", ""] in listed, done.stdout + done.stderr
    return ((name.removeprefix("scenario:"), *rest) for name, *rest in listed if name != "scenario:cases")


def _run(command, target, environment):
    return subprocess.run(command, cwd=target, env=environment, capture_output=True, text=True, timeout=300)


def _with(outcomes, verdict):
    return {name for name, one in outcomes.items() if one.verdict == verdict}


def _is_python(target):
    return (target / "pyproject.toml").exists()
