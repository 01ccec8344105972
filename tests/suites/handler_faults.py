"""Seed faults into the handlers of the example contracts. `python -m tests.suites.handler_faults` tries all.

An operation's tests bring their own rows, so one run tries a fault in every handler.
"""

import os
import re
import sys
import tempfile
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from tests.suites.contract_support import EXAMPLES, FASTAPI, HONO, generate, run_tests

SWAPS = [
    *[(" <= ", " < "), (" >= ", " > "), (" < ", " <= "), (" > ", " >= "), (r" \+ ", " - ")],
    *[
        (" ==(=?) ", r" !=\1 "),
        (" !=(=?) ", r" ==\1 "),
        (" is None", " is not None"),
        (" is not None", " is None"),
    ],
    *[(" and ", " or "), (" or ", " and "), (" && ", " || "), (r" \|\| ", " && ")],
    *[("True", "False"), ("true", "false"), (r"\b\d+\b", lambda found: str(int(found[0]) + 1))],
    *[('"(open|doing|archived)"', '"done"'), ('"done"', '"open"')],
    *[(r"\.startswith\(", ".__contains__("), (r"\.startsWith\(", ".includes(")],
    *[("raise ApiError", "ApiError"), ("throw new ApiError", "new ApiError")],
    *[(r"= now\(\)", "= now().replace(year=2999)"), (r"new Date\(\)", "new Date(Date.now() + 60000)")],
    # A field is not written, a filter is left out, and a write has no row or every row.
    *[(r'"[a-z_]+": (?:None|moment|body\.\w+),', ""), (r"\b\w+: (?:null|moment|body\.\w+),", "")],
    *[(r"equals_if_given\([^()]*\),?", ""), (r"query\.\w+ == null", "true")],
    *[(r"models\.\w+\.id == (?:link|todo|project)\.id", "True"), (r"(?<=\.)delete\(", "find(")],
    (r"\{ id: (?:link|todo|project)\.id \}", "{}"),
]
# Messages, markers, and the check of a row that was found a moment ago.
UNTRIED = re.compile(
    r"""'This .*'|"[^"\n]* [^"\n]*"|.*@unwind.*|if \(?changed\w+ (?:is None|== null).*\n.*"""
)
HANDLER = re.compile(r"(?s)(?:\) -> Any:|async \(c\) =>).*?@unwind-hole id=\"(.*?)\".*?@unwind-hole-end")
SELECTION = {FASTAPI: ["-k", "not sequences"], HONO: ["-t", "keeps its|refuses what"]}


class Fault(NamedTuple):
    file: Path
    start: int
    end: int
    text: str
    hole: str
    told: str


def faults_in(target):
    """Return those of each handler."""
    found = []
    for file in sorted(target.glob("*/routes/*.*")):
        code = file.read_text() if file.parts[-3] != "tests" else ""
        tried = UNTRIED.sub(lambda one: "\0" * len(one[0]), code)
        for handler in HANDLER.finditer(code):
            own = []
            for pattern, other in SWAPS:
                for one in re.compile(pattern).finditer(tried, *handler.span()):
                    text = other(one) if callable(other) else one.expand(other)
                    line = code[code.rindex("\n", 0, one.start()) : code.index("\n", one.end())].strip()
                    own.append(
                        Fault(file, *one.span(), text, handler[1], f"{one[0]!r} to {text!r} in {line}")
                    )
            found.append(own)
    return found


def uncaught(kit, target, faults):
    """Each is in another handler. Also return the messages of the tests that failed, by hole."""
    originals = {one.file: one.file.read_text() for one in faults}
    for one in sorted(faults, reverse=True):
        code = one.file.read_text()
        one.file.write_text(code[: one.start] + one.text + code[one.end :])
    # Python would take a file of the same size and second for the one that it has compiled.
    _, report = run_tests(kit, target, "tests/suites/contracts", *SELECTION[kit], PYTHONDONTWRITEBYTECODE="1")
    for file, code in originals.items():
        file.write_text(code)
    failed = {one["holes"][0]: one["message"] for one in report.values() if one["outcome"] == "failed"}
    assert report and failed.keys() <= {one.hole for one in faults}, report
    return [one for one in faults if one.hole not in failed], failed


def main(kits):
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_STATE_HOME"] = folder
        for kit, name in ((kit, name) for kit in kits for name in ("shortener", "todo")):
            generate(EXAMPLES / f"{name}.yaml", kit, target := Path(folder, f"{name}-{kit}"))
            every, missed = faults_in(target), []
            for row in zip_longest(*every):
                missed += uncaught(kit, target, list(filter(None, row)))[0]
            total = sum(map(len, every))
            print(f"{name} with {kit}: {total - len(missed)} of {total} caught", flush=True)
            for one in missed:
                print(f"  {one.hole}: {one.told}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or [FASTAPI, HONO])
