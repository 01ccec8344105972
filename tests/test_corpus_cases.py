"""The scored cases are exact."""

import shlex
import subprocess
import sys

import pytest

from tests.support import ROOT, warm_unwind
from unwind_analysis.frameworks import all_frameworks

CORPUS = ROOT / "benchmarks" / "corpus"
MODELLED = {framework.name for framework in all_frameworks()}


@pytest.mark.parametrize(
    "name", sorted(case.name for case in CORPUS.glob("cases/*") if case.name.split("-")[0] in MODELLED)
)
def test_the_case_is_exact(name):
    command = [sys.executable, CORPUS / "score.py", name, "--diff", "--unwind", shlex.join(warm_unwind())]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert done.stdout.endswith("1 of 1 reach the floor\n"), done.stdout
