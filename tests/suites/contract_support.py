"""Generate a service from contracts, and run its suites."""

import json
import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

from tests.rebuilt_shop import unwind
from tests.support import ORACLES

HONO, FASTAPI = "hono-drizzle-zod", "fastapi-sqlalchemy"
EXAMPLES = Path(__file__).parents[2] / "examples/contracts"
MARKET = Path(__file__).with_name("market.yaml")


def generate(spec, kit, target, *options):
    unwind("play", "generate", "--spec", spec, "--kit", kit, "--target", target, *options)
    if not (target.parent / "node_modules").exists():
        (target.parent / "node_modules").symlink_to(ORACLES / "node_modules")
    return json.loads((target / "docs/unwind/holes.json").read_text())["holes"]


def run_tests(kit, target, *arguments, **settings):
    """Return the outcome and the message of each test, and the lines of the contracts' report by test."""
    results, report = target / "results.xml", target / "report.jsonl"
    report.write_text("")
    pytest = [
        sys.executable,
        "-m",
        "pytest",
        "--disable-plugin-autoload",
        "--tb=line",
        f"--junitxml={results}",
    ]
    vitest = [ORACLES / "node_modules/.bin/vitest", "run", "--reporter=junit", f"--outputFile={results}"]
    environment = os.environ | {
        "TEST_EXAMPLES": "2",
        "TEST_SHRINK": "0",
        "TEST_CONTRACTS_REPORT": str(report),
    }
    command = [*(vitest if kit == HONO else pytest), *arguments]
    done = subprocess.run(
        command, cwd=target, env=environment | settings, capture_output=True, text=True, timeout=600
    )
    assert results.exists(), done.stdout + done.stderr
    outcomes = {}
    for case in ElementTree.parse(results).iter("testcase"):
        found = next((one for one in case if one.tag in ("failure", "error", "skipped")), None)
        outcomes[case.get("name")] = "passed" if found is None else f"{found.tag}: {found.get('message')}"
    return outcomes, {one["test"]: one for one in map(json.loads, report.read_text().splitlines())}
