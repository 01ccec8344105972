"""The Markdown fixtures, against Unwind and against the real frameworks."""

import json
import re
import subprocess

import pytest

from tests.support import ORACLES, analyse, document, load_cases, titles, write_files
from tests.warm import warm_python
from unwind_analysis.text import Text, apply_edits
from unwind_play.holes import HoleIndex
from unwind_play.insert_handler import insert_handler

PYTHON_FRAMEWORKS = ("fastapi", "starlette.testclient", "flask", "django.test", "django.contrib.admin")
CASES = load_cases()
LINE = re.compile(
    r"(?P<title>.+?)(?: \[(?P<resolution>\w+)\])?(?: via (?P<via>.+?))?(?: -> (?P<handler>.+))?"
)


def can_run(case):
    return "(not run)" not in case.title and any(name.endswith((".js", ".ts", ".py")) for name in case.files)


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
    ("case", "title"), [pytest.param(c, t, id=f"{c.title}: {t}") for c in CASES for t in c.inserts]
)
def test_an_inserted_handler_serves_the_documented_endpoint(case, title, root):
    method, path = title.split()
    before = analyse(root, {**case.files, "openapi.yaml": document(f"{method.lower()} {path}")})
    (missing,) = before.drift.missing
    edits = insert_handler(before, missing)
    changed = {
        file: apply_edits(
            before.texts.get(file, Text(b"")), [edit for edit in edits if edit.span.path == file]
        ).data
        for file in {edit.span.path for edit in edits}
    }
    after = analyse(root, changed)
    assert (after.drift.missing, dict(after.syntax_errors)) == ((), {})
    assert set(titles(before)) < set(titles(after))
    holes = HoleIndex().update(after.texts).values()
    assert [one.code for file in holes for one in file.diagnostics] == ["unfilled-hole"]


@pytest.mark.parametrize("case", list(filter(can_run, CASES)), ids=lambda case: case.title)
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
    own = next(ORACLES.glob(f"ask_{case.title.partition(':')[0]}.*"), None)
    if own and own.suffix == ".py":
        command = [*warm_python(*PYTHON_FRAMEWORKS), own]
    elif own and own.name != "ask_express.cjs":
        (root / "node_modules").symlink_to(ORACLES / "node_modules")
        command = [ORACLES / "node_modules/.bin/tsx", own]
    elif "main.py" in case.files:
        command = [*warm_python(*PYTHON_FRAMEWORKS), ORACLES / "ask_asgi.py", "main.py"]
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
