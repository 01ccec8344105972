"""The scored cases of the supported stacks are exact."""

import subprocess
import sys

from tests.support import ROOT, UNWIND


def test_every_express_and_fastapi_case_is_exact():
    corpus = ROOT / "benchmarks" / "corpus"
    names = [case.name for stack in ("express", "fastapi") for case in corpus.glob(f"cases/{stack}-*")]
    command = [
        sys.executable,
        corpus / "score.py",
        *names,
        "--aspects",
        "routes",
        "--diff",
        "--unwind",
        UNWIND,
    ]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert done.stdout.endswith("8 of 8 reach the floor\n"), done.stdout
