"""Observe ihatemoney's REST API with derived scenarios. Then run them on a fresh copy and changed ones."""

import argparse
import json
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from benchmarks.corpus.score import HERE, UnavailableError, load_truths, source_root
from benchmarks.parity.changes import CHANGES, Change
from benchmarks.parity.running import serving, unwind
from unwind_play.scenarios.files import SCENARIO_FOLDER, read_suite

# The forms of the HTML pages are left out.
REST = " /api/"
# The application takes no currency but the project's, which the Spec does not say.
VALUES = "values: {original_currency: XXX}\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", help="a Python that has the dependencies of ihatemoney 7.2.1")
    python = parser.parse_args().python
    try:
        source = source_root(next(one for one in load_truths(HERE) if one["name"] == "ihatemoney"))
    except UnavailableError as error:
        sys.exit(f"ihatemoney was not run: {error}")
    with tempfile.TemporaryDirectory() as scratch:
        root = shutil.copytree(source, Path(scratch, source.name))
        _observe(python, root)
        is_at_parity = _compare_with_copy(python, root)
        print("\n| Change | Scenarios that fail |\n|---|---|")
        caught = [_is_caught(python, root, one) for one in CHANGES]
    print(f"\nChanges caught: {sum(caught)} of {len(caught)}.")
    sys.exit(not is_at_parity)


def _observe(python: str, root: Path) -> None:
    folder = root / SCENARIO_FOLDER
    unwind("scenarios", "generate", root, "--only", REST)
    with (folder / "parity.yaml").open("a") as settings:
        settings.write(VALUES)
    unwind("scenarios", "generate", root, "--only", REST)
    with serving(python, root) as url:
        print(unwind("observe", root, "--base-url", url, "--sandbox"))


def _compare_with_copy(python: str, root: Path) -> bool:
    # The second run meets the rows of the first, and so gets other ids.
    with serving(python, root) as url:
        reports = {name: _parity(root, url) for name in ("a fresh copy", "that copy again")}
    folder = root / SCENARIO_FOLDER
    scenarios = [one.scenario for one in read_suite(folder).entries]
    for source, count in Counter(one.source for one in scenarios).items():
        steps = sum(len(one.all_steps) for one in scenarios if one.source == source)
        print(f"Source {source}: {count} scenarios, with {steps} steps.")
    endpoints = json.loads((folder.parent / "spec.json").read_text())["endpoints"]
    rest = {one["id"] for one in endpoints if REST in f" {one['path']}"}
    lacking = {node for one in reports.values() for node in (*one["uncovered"], *one["onlyRefused"])}
    print(f"Endpoints with a successful answer in a passing scenario: {len(rest - lacking)} of {len(rest)}.")
    for name, report in reports.items():
        print("Parity with {}: {passed} of {must} ({percent}%).".format(name, **report["parity"]))
        for one in (one for one in report["scenarios"] if one["verdict"] != "passed"):
            print(f"  {one['verdict']} {one['id']}: {one['reason'] or one['differences'][:1]}")
    return (
        bool(rest) and not rest & lacking and all(one["parity"]["percent"] == 100 for one in reports.values())
    )


def _is_caught(python: str, root: Path, change: Change) -> bool:
    file = root / change.file
    text = file.read_text()
    if change.old not in text:
        sys.exit(f"{change.file} does not have {change.old!r}")
    file.write_text(text.replace(change.old, change.new, 1))
    with serving(python, root) as url:
        failed = [one for one in _parity(root, url)["scenarios"] if one["verdict"] == "failed"]
    file.write_text(text)
    print(f"| {change.title} | {len(failed)} |", flush=True)
    return bool(failed)


def _parity(root: Path, url: str) -> Any:
    options = ("--target", root, "--base-url", url, "--sandbox", "--no-mapping", "--json")
    return json.loads(unwind("play", "parity", *options))


if __name__ == "__main__":
    main()
