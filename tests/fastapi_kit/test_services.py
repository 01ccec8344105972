"""Services from the kit fastapi-sqlalchemy run, and pass their own checks."""

import json
import shutil
from pathlib import Path

import pytest

from tests import rebuilt_shop
from tests.fastapi_kit.awkward_programs import programs_for
from tests.parity import native_shop
from tests.rebuilt_shop import fill_hole, run_in, served, unwind
from tests.support import invoke
from unwind_play.kits.loading import load_kit
from unwind_play.targets.opening import open_target

KIT = "fastapi-sqlalchemy"
HERE = Path(__file__).parent
SHOPS_GUARD = """
    role = request.headers.get("authorization", "").removeprefix("Bearer ")
    return {"role": role} if role in self.roles else None
"""
AWKWARD_GUARD = """
    name = request.headers.get("name")
    return {"name": " ".join([name, *self.roles, *self.scopes])} if name else None
"""

pytestmark = pytest.mark.usefixtures("own_home")


def lint(target):
    run_in(target, ["ruff", "format", "--diff"], "")
    run_in(target, ["ruff", "check"], "")


@pytest.mark.parametrize("profile", [None, "postgres"])
def test_the_rebuilt_shop_answers_requests(tmp_path, request, profile):
    url = request.getfixturevalue("postgres_url") if profile else f"sqlite:///{tmp_path}/shop.db"
    native_shop.add_scenarios(tmp_path)
    target, commands = rebuilt_shop.rebuild_shop(tmp_path, KIT, profile), load_kit(KIT).commands
    lint(target)
    run_in(target, commands["migrate"], url)
    with served(target, commands["start"], url) as client:
        rebuilt_shop.check_while_the_guard_is_open(client)
    native_shop.add_probes(target)
    if profile is None:
        native_shop.check_while_holes_are_open(target)
    fill_hole(target / "app/guards.py", rebuilt_shop.GUARD, SHOPS_GUARD)
    with served(target, commands["start"], url) as client:
        rebuilt_shop.check_once_the_guard_is_filled(client)
        verdicts = native_shop.parity_of(target, client, url)
    native_shop.check_against_parity(target, verdicts, profile and url)


def test_an_awkward_spec_verifies_and_runs_every_construct(tmp_path):
    spec, target = HERE / "awkward.yaml", tmp_path / "awkward"
    unwind("play", "generate", "--spec", spec, "--kit", KIT, "--target", target, "--no-fill")
    verified = invoke("play", "verify", "--spec", spec, "--target", target)
    assert "0 missing" in verified.stdout and " 0 different" in verified.stdout, verified.output
    lint(target)

    opened = open_target(target)
    files = {
        one["id"]: target / one["file"]
        for one in json.loads((target / "docs/unwind/holes.json").read_text())["holes"]
    }
    for gap, program in programs_for(opened.design).items():
        code = opened.kit.stack.code_for(program, gap, opened.kit, opened.design)
        fill_hole(files[gap.id], gap.id, "\n".join(code.lines), code.imports)
    fill_hole(files["guard:Guard"], "guard:Guard", AWKWARD_GUARD)
    lint(target)
    shutil.copy(HERE / "awkward_requests.py", target / "tests/test_awkward.py")
    # The suites hold a handler to the Spec, and these programs do something else.
    options = ["--disable-plugin-autoload", "--ignore=tests/suites"]
    assert " passed" in run_in(target, [*opened.kit.commands["test"], *options], "")
