"""The tutorial's commands work, its account is true, and parity catches changes to its rebuild."""

import json
import re
import shutil

import pytest

from tests.rebuilt_shop import served, unwind
from tests.support import ROOT, invoke
from tests.tutorial.changes import CHANGES
from tests.tutorial.following import PAGE, follow
from tests.warm_rebuild import warm_commands


def test_the_tutorial(tmp_path, monkeypatch, subtests):
    """It is one test, so that only one worker follows the page."""
    followed = follow(tmp_path)
    for shown, printed in followed.outputs:
        assert re.search(
            ".*".join(re.escape(one.strip("\n")) for one in shown.split("…")), printed, re.DOTALL
        ), printed
    check_account(followed)
    for role in ("admin", "customer"):
        monkeypatch.setenv(f"SHOP_{role.upper()}_TOKEN", role)
    for number, change in enumerate(CHANGES):
        with subtests.test(change.title):
            check_is_caught(
                change, shutil.copytree(followed.target, followed.target.with_name(f"changed-{number}"))
            )


def check_account(followed):
    target, fresh = followed.target, followed.target.with_name("fresh")
    holes = json.loads((target / "docs/unwind/holes.json").read_text())["holes"]
    log = map(json.loads, followed.log.read_text().splitlines())
    answered = {one["id"] for one in log if one["outcome"] == "accepted" and one["by"] != "convention"}
    account = {
        one["id"].rpartition(":")[2]: "From a written answer"
        if one["id"] in answered
        else f"By convention, as `{one['convention']}`"
        for one in holes
    }
    assert dict(re.findall(r"^\| `(.*?)` \| (.*) \|$", PAGE, re.MULTILINE)) == account
    spec = target.parent / "shop/docs/unwind/spec.json"
    unwind("play", "generate", "--spec", spec, "--kit", "fastapi-sqlalchemy", "--target", fresh)
    sources = (one.relative_to(target).as_posix() for one in target.glob("app/**/*.py"))
    edited = {one for one in sources if (target / one).read_bytes() != (fresh / one).read_bytes()}
    assert edited == {one["file"] for one in holes if one["id"] in answered}


def is_written(change):
    return f"id: scenario:{change.scenario}\n" in PAGE


def check_is_caught(change, target):
    """A written scenario counts as needed only if all the generated ones pass."""
    text, count = re.subn(change.old, change.new, (target / change.file).read_text())
    assert count == 1
    (target / change.file).write_text(text)
    identity = f"scenario:{change.scenario}"
    with served(target, warm_commands()["start"], f"sqlite:///{target}/app.db") as client:
        options = ["--target", target, "--base-url", client.base_url, "--sandbox", "--json"]
        done = invoke("play", "parity", *options, *([] if is_written(change) else ["--only", identity]))
    unpassed = [one for one in json.loads(done.stdout)["scenarios"] if one["verdict"] != "passed"]
    assert (done.exit_code, [(one["id"], one["verdict"]) for one in unpassed]) == (1, [(identity, "failed")])
    assert all(one.get("actual") != 500 for one in unpassed[0]["differences"]), "the change only crashes"


@pytest.mark.parametrize("change", CHANGES, ids=lambda one: one.scenario)
def test_the_measurements_say_what_catches_each_change(change):
    source = "Written" if is_written(change) else "Generated"
    assert (
        f"| {change.title} | {source} | `{change.scenario}` |" in (ROOT / "docs/measurements.md").read_text()
    )
