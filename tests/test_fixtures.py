"""The Markdown fixtures, against Unwind and against the real frameworks."""

import json
import re
import subprocess
import sys

import pytest

from tests.support import ORACLES, analyse, load_cases, write_files

CASES = load_cases()
LINE = re.compile(
    r"(?P<title>.+?)(?: \[(?P<resolution>\w+)\])?(?: via (?P<via>.+?))?(?: -> (?P<handler>.+))?"
)


def describe(route, wanted):
    """Spell a route with the details that its expected line gives."""
    line = route.title
    if wanted.get("resolution") or route.conditions:
        line += f" [{route.resolution}]"
    if wanted.get("via"):
        line += " via " + (
            ", ".join(f"{m.name}{'?' * m.is_conditional}" for m in route.middleware) or "nothing"
        )
    return line + (f" -> {route.handler.name}" if wanted.get("handler") else "")


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.title)
def test_scan_gives_exactly_the_expected_facts(case, root):
    wanted = {match["title"]: match.groupdict() for match in map(LINE.fullmatch, case.expected)}
    analysis = analyse(root, case.files)
    found = [describe(route, wanted.get(route.title, {})) for route in analysis.routing.routes]
    found += [f"{surface.kind} {surface.title}" for surface in analysis.routing.surfaces]
    assert sorted(found) == sorted(case.expected)
    assert not analysis.gaps


@pytest.mark.parametrize(
    "case", [c for c in CASES if "(not run)" not in c.title], ids=lambda case: case.title
)
def test_the_real_framework_agrees(case, root):
    write_files(root, case.files)
    lines = [m for m in map(LINE.fullmatch, case.expected) if not m["title"].startswith("unresolved")]
    lines = [m for m in lines if m["resolution"] != "conditional" or "Cadwyn" in case.title]
    requests = [re.sub(r"\{.*?\}", "7", m["title"]).replace("ANY", "PATCH").split()[-2:] for m in lines]
    for line, (status, trail) in zip(lines, ask_framework(case, root, requests), strict=True):
        assert status == (404 if line["title"].startswith("unmounted") else 200), line["title"]
        if line["via"]:
            assert trail == [
                name for name in line["via"].split(", ") if name != "nothing" and "?" not in name
            ]


def ask_framework(case, root, requests):
    if "main.py" in case.files:
        command = [sys.executable, ORACLES / "ask_asgi.py", "main.py"]
    else:
        installed = ORACLES / "node_modules"
        (root / "node_modules").mkdir()
        (root / "node_modules/express").symlink_to(
            installed / ("express4" if "Express 4" in case.title else "express")
        )
        (root / "node_modules/reflect-metadata").symlink_to(installed / "reflect-metadata")
        runner = installed / ".bin/tsx" if "app.ts" in case.files else "node"
        command = [
            runner,
            ORACLES / "ask_express.cjs",
            root / ("app.ts" if "app.ts" in case.files else "app.js"),
        ]
    done = subprocess.run(
        [*command, json.dumps(requests)], cwd=root, capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)
