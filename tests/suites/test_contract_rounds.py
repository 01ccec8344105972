"""A failing case of a contract goes back into the fill loop."""

import json
import sys

import pytest

from tests.rebuilt_shop import unwind
from tests.scripted_model import write_settings
from tests.suites.contract_support import FASTAPI, generate
from tests.support import in_process, invoke, write_files
from tests.warm_rebuild import warm_module

SPEC = """
entities:
  - name: Account
    fields: [{name: id, type: int, pk: true}, {name: balance, type: int}]
    invariants: ["balance >= 0"]
operations:
  - name: reward
    entity: Account
    requires: ["balance >= 100"]
    ensures: ["old(balance) < balance <= old(balance) + 10"]
"""
BODY = """
from fastapi import HTTPException
from app.models import Account
own = Account.id == id
row = db.account.find(own)
if row is None or row.balance < 100:
    raise HTTPException(409 if row else 404)
return db.account.update({"balance": row.balance + BONUS}, own)
"""
# It keeps each prompt, and gives the next answer.
MODEL = """
import json, pathlib, sys
folder = pathlib.Path(sys.argv[1])
count = len(list(folder.glob("prompt*")))
(folder / f"prompt{count}").write_text(sys.stdin.read())
print(json.loads((folder / "answers").read_text())[count])
"""

pytestmark = pytest.mark.usefixtures("own_home")


def prepared(folder, bonuses):
    """Its kit has no check, and a command that starts faster."""
    command = [*warm_module(), "pytest", "--disable-plugin-autoload"]
    commands = {"check": None, "test-contracts": [*command, "tests/suites/contracts"]}
    manifest = {"name": "own", "version": "1.0.0", "extends": FASTAPI, "commands": commands}
    answers = [BODY.replace("BONUS", one) for one in bonuses]
    write_files(
        folder, {"kit/kit.yaml": json.dumps(manifest), "spec.yaml": SPEC, "answers": json.dumps(answers)}
    )
    write_settings(fillCommand=[sys.executable, "-c", MODEL, str(folder)])
    unwind("play", "kit", "trust", folder / "kit")
    generate(folder / "spec.yaml", folder / "kit", folder / "bank")
    return ["play", "fill", "--until-verified", "--target", folder / "bank"]


def test_a_wrong_body_is_mended_by_its_case_with_no_scenarios(tmp_path, monkeypatch):
    monkeypatch.setenv("TEST_EXAMPLES", "2")
    monkeypatch.setenv("TEST_SHRINK", "0")
    done = invoke(*prepared(tmp_path, ["11", "10"]), "--sandbox", "--json")
    assert done.exit_code == 0, done.output
    report = json.loads(done.stdout)
    story = [(one["contracts"]["passed"], one["holes"][0]["change"]) for one in report["rounds"]]
    assert story == [(1, "filled"), (3, "refilled")] and report["targets"]["contracts"] == 100
    assert "there are no scenarios, so parity is not measured" in report["notes"]
    first, second = ((tmp_path / f"prompt{one}").read_text() for one in (0, 1))
    assert "old(balance) < balance" in first and "Counterexamples" not in first
    assert "reward breaks `old(balance) < balance <= old(balance) + 10`" in second
    assert (
        "Given Account(id=1000001, balance=100)" in second
        and "Then Account(id=1000001, balance=111)" in second
    )


def test_the_tests_write_only_with_leave(tmp_path):
    assert "so give --sandbox; --contracts 0 does without" in in_process(*prepared(tmp_path, []))
    assert not list(tmp_path.glob("prompt*"))
