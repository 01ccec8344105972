"""`make runaways`. It exits 1 if a command fails, reaches a cap or loses the sound route."""

import argparse
import importlib
import pkgutil
import re
import sys
import tempfile
from pathlib import Path

import unwind_analysis
from benchmarks.runaways.capped import run_capped
from benchmarks.runaways.projects import projects
from tests.support import write_files

_SHOWN_LINES = 14


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="a regular expression for the projects' names")
    wanted, failures = re.compile(parser.parse_args().only), 0
    # Each fork would otherwise spend most of its time on imports.
    for module in pkgutil.walk_packages(unwind_analysis.__path__, "unwind_analysis."):
        importlib.import_module(module.name)
    for name, files in projects():
        if wanted.search(name):
            with tempfile.TemporaryDirectory() as folder:
                write_files(Path(folder), files)
                failures += not all(_passes(name, command, folder) for command in ("scan", "spec"))
    print(f"{failures} failed")
    return int(failures > 0)


def _passes(name: str, command: str, folder: str) -> bool:
    outcome = run_capped(command, folder, *["--json"] * (command == "spec"))
    is_sound = outcome.status == 0 and "/ok" in outcome.output and "Traceback" not in outcome.notes
    notes = outcome.notes.splitlines()
    said = notes[0][:100] if notes and command == "scan" else ""
    print(f"{name:40} {command} {outcome.seconds:5.1f} s {outcome.megabytes:5} MB  {said}")
    if not is_sound:
        print(
            f"FAILED with status {outcome.status}", *(one[:170] for one in notes[:_SHOWN_LINES]), sep="\n  "
        )
    return is_sound


if __name__ == "__main__":
    sys.exit(main())
