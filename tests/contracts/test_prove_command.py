"""`unwind prove`, and the proof that `unwind play generate` makes first."""

import json
import signal
import subprocess
import sys
import time

import pytest

from tests.support import ROOT, in_process, invoke, write_files
from unwind_server.cli import prove

FAULTY = (ROOT / "examples/contracts/account.yaml").read_text()
SOUND = FAULTY.replace('"amount > 0"', '"amount > 0", "amount <= balance"')


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda text, path="spec.yaml": write_files(tmp_path, {path: text})


def generate(*options):
    return in_process(
        "play", "generate", "--spec", "spec.yaml", "--kit", "hono-drizzle-zod", "--target", "new", *options
    )


def test_the_manual_shows_what_it_prints(monkeypatch):
    monkeypatch.chdir(ROOT)
    done = invoke("prove", "examples/contracts/account.yaml")
    assert done.exit_code == 1 and done.stdout in (ROOT / "docs/proving.md").read_text()


def test_the_counterexample_breaks_the_invariant(write):
    write(FAULTY)
    report = json.loads(invoke("prove", "spec.yaml", "--json").stdout)
    (check,) = (one for one in report["checks"] if one["verdict"] == "refuted")
    (row,), (step,) = check["example"]["start"]["Account"], check["example"]["steps"]
    assert 0 <= row["balance"] < step["input"]["amount"]
    assert [(one["code"], one["line"]) for one in report["findings"]] == [("refuted-contract", check["line"])]


def test_a_sound_spec_passes_and_a_project_has_its_saved_one(write):
    write(SOUND, "docs/unwind/spec.yaml")
    done = invoke("prove", "--all")
    assert (
        done.exit_code == 0
        and "proved   `withdraw` keeps `balance >= 0`\n4 checks: 4 proved.\n" in done.stdout
    )


def test_a_clause_outside_the_subset_is_one_warning(write):
    write(SOUND.replace("amount > 0", "amount ** 3 > 0"))
    done = invoke("prove", "spec.yaml")
    assert (done.exit_code, done.stdout.count("[unproved-contract]")) == (1, 1)


def test_a_fault_is_not_also_reported_as_unknown(write):
    write(SOUND.replace("amount > 0", "amuont > 0"))
    assert [one["code"] for one in json.loads(invoke("prove", "spec.yaml", "--json").stdout)["findings"]] == [
        "undefined-name"
    ]


def test_a_spec_that_has_no_code_yet_has_no_drift(write):
    write(SOUND, "docs/unwind/spec.yaml")
    assert invoke("check").stdout == "No findings.\n"


def test_a_file_that_cannot_be_read_is_named(write):
    write("entities: [")
    assert in_process("prove", "spec.yaml").startswith("refused: spec.yaml:1: ")
    assert in_process("prove", "other.yaml").startswith("refused: other.yaml")


def test_without_z3_it_says_how_to_get_it_and_generate_goes_on(write, monkeypatch):
    write(FAULTY)
    monkeypatch.setattr(prove, "has_solver", lambda: False)
    assert "its extra `prove`" in in_process("prove", "spec.yaml")
    assert "were not proved" in generate("--plan")


def test_a_refuted_contract_stops_generate_unless_it_is_allowed(write, tmp_path):
    write(FAULTY)
    assert "1 refuted contract, so nothing was written" in generate()
    assert not (tmp_path / "new").exists()
    assert "created" in generate("--allow-refuted")
    assert "1 refuted contract" in in_process("play", "generate", "--target", "new")


def test_ctrl_c_ends_a_check_that_is_under_way(write):
    cubes = '"amount > 0", "balance > 0", "balance*balance*balance + amount*amount*amount == c*c*c"'
    write(FAULTY.replace('"amount > 0"', cubes).replace("{amount: int}", "{amount: int, c: int}"))
    script = (
        "import z3; from unwind_server.cli import main; check = z3.Solver.check\n"
        "z3.Solver.check = lambda self: print('*' in self.sexpr(), flush=True) or check(self)\n"
        # A shell's background job inherits an ignored SIGINT.
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "main()"
    )
    command = [sys.executable, "-c", script, "prove", "spec.yaml", "--timeout", "3000"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert "True\n" in iter(process.stdout.readline, "")
            time.sleep(0.1)
            process.send_signal(signal.SIGINT)
            assert (process.wait(60), process.stderr.read()) == (130, "")
        finally:
            process.kill()
