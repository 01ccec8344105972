"""Mine the tests of the corpus, and run those of ihatemoney against the real service."""

import argparse
import json
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from benchmarks.corpus.score import HERE, UnavailableError, load_truths, source_root
from benchmarks.parity.running import serving, unwind

SERVED = "ihatemoney"
NAMES = ("fastapi-template", "fastify-demo", "nestjs-boilerplate", "linkding", SERVED)
# Its fixture replaces the source of exchange rates, and so does `serving.py`.
OPTIONS = ("--keep-passwords", "--assume", "conftest.py")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=NAMES)
    parser.add_argument("--python", help="a Python that has the dependencies of ihatemoney 7.2.1")
    arguments = parser.parse_args()
    for truth in (one for one in load_truths(HERE) if one["name"] in arguments.names):
        try:
            root = source_root(truth)
        except UnavailableError as error:
            sys.exit(f"{truth['name']} was not read: {error}")
        with tempfile.TemporaryDirectory() as scratch:
            folder, options = Path(scratch, "scenarios"), OPTIONS if truth["name"] == SERVED else ()
            report = _unwind("scenarios", "mine", root, "--scenarios", folder, *options)
            states = Counter(one["state"] for one in report["tests"])
            found, unread = states.total(), sum(report["unread"].values())
            mined = found - states["not-mined"]
            print(f"| {truth['name']} | {found} | {mined} | {states['runnable']} | {unread} |")
            if truth["name"] == SERVED and arguments.python:
                _run(arguments.python, root, folder)


def _run(python: str, root: Path, folder: Path) -> None:
    isolated = folder.with_name("isolated")
    _unwind("scenarios", "mine", root, "--scenarios", isolated, *OPTIONS, "--reset", "/reset")
    with serving(python, root, "--as-tested") as url:
        for title, own in (("On one database", folder), ("With --reset", isolated)):
            access = ("--base-url", url, "--sandbox")
            report = _unwind("play", "parity", "--target", folder.parent, "--scenarios", own, *access)
            print(f"{title}: {report['counts']}")
    for one in (one for one in report["scenarios"] if one["verdict"] in ("failed", "error")):
        print(f"  {one['id']}: {str(one['reason'] or one['differences'][:1])[:400]}")


def _unwind(*arguments: str | Path) -> Any:
    return json.loads(unwind(*arguments, "--json"))


if __name__ == "__main__":
    main()
