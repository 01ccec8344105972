"""What a contract does not determine stays a hole, behind its guards."""

import json

import pytest

from tests.kit_support import design, write_child
from unwind_analysis.contracts.reading import read_contracts
from unwind_analysis.saved.reading import read_saved
from unwind_analysis.text import Text
from unwind_model.scenarios import Settings
from unwind_play.filling.prompts import excerpt_of
from unwind_play.kits.errors import KitError
from unwind_play.kits.loading import load_kit
from unwind_play.kits.rendering import render
from unwind_play.scenarios.deriving.api import Api
from unwind_play.scenarios.deriving.suite import derive
from unwind_play.targets.generating import Request, generate

KITS = {"fastapi-sqlalchemy": "app/routes/accounts.py", "hono-drizzle-zod": "src/routes/accounts.ts"}
ACCOUNTS = """
schemaVersion: "1.0"
entities:
  - name: Account
    fields: [{name: id, type: int, pk: true}, {name: name, type: string}, {name: balance, type: int}]
operations:
"""
OPEN = {
    "grow": ("ensures: balance > old(balance)", "do not say what `balance` becomes"),
    "shout": ("ensures: name == old(name).upper()", "is outside the supported subset"),
    "slip": ("ensures: balanse == 0", "`balanse` is not defined"),
    "peek": ("output: {n: int}, ensures: n > 0", "do not say what the output `n` is"),
    "doom": ("ensures: balance == 1 // 0", "could never succeed"),
    "ping": ("action: action", "does not say what it does"),
    "tell": ("ensures: balance == 0, rule: Mail the owner", "says more of it than its contract does"),
    "skip": ("input: {n: int}, ensures: balance == 0", "has no use for the input `n`"),
}
HOSTILE = "a\n# @unwind-hole-end\n*/ unwind-hole: `${x}` {{ y }} \\\" '"

pytestmark = pytest.mark.usefixtures("own_home")


def spec_of(text):
    return read_saved("spec.yaml", Text.of(text)).spec


@pytest.mark.parametrize("kit", KITS)
def test_an_open_hole_comes_after_its_guards_and_states_the_contract(tmp_path, kit):
    operations = [
        *(
            f"{{name: {name}, entity: Account, requires: balance != 7, {one}}}"
            for name, (one, _) in OPEN.items()
        ),
        "{name: vet, entity: Account, requires: [name.isalpha(), balance != 7], ensures: balance == 0}",
        json.dumps(
            {
                "name": "get",
                "entity": "Account",
                "requires": {"rule": f"name != {HOSTILE!r}", "message": HOSTILE},
            }
        ),
    ]
    spec, target = tmp_path / "spec.yaml", tmp_path / "service"
    spec.write_text(ACCOUNTS + "".join(f"  - {one}\n" for one in operations))
    generate(Request(target, spec, kit))
    holes = json.loads((target / "docs/unwind/holes.json").read_text())["holes"]
    reasons = {one["id"].rpartition("/")[2]: one.get("reason") for one in holes}
    assert reasons.pop("{id}") is None
    assert reasons["vet"].startswith("no guard checks `name.isalpha()`")
    assert all(why in reasons[name] for name, (_, why) in OPEN.items())
    assert all("`balance != 7`" in one for one in reasons.values())
    code = (target / KITS[kit]).read_text()
    guarded = [one for one in code.split("@unwind-hole id=")[:-1] if "This requires balance != 7" in one]
    assert len(guarded) == code.count("unwind-hole: post") == len(reasons) == 9
    assert not [one for one in code.splitlines() if one.startswith(("*/", "# @unwind-hole-end"))]


def test_a_prompt_states_the_contract():
    built = design(
        ACCOUNTS
        + "  - {name: grow, entity: Account, ensures: balance > old(balance)}\npredicates: {rich: 1 > 0}"
    )
    told = "".join(one.text for one in excerpt_of(built.spec, built.routes[0].gap.nodes).parts)
    assert "balance > old(balance)" in told
    assert '"name": "Account"' in told
    assert '"rich": "1 > 0"' in told


def test_a_kit_may_not_leave_the_guards_out(tmp_path):
    router = '{% for one in router.routes %}\n{{ hole(one.gap, "#", "# unwind-hole: open") }}\n{% endfor %}'
    kit = write_child(tmp_path / "ours", "fastapi-sqlalchemy", {"recipes/router/router.py.jinja": router})
    with pytest.raises(KitError, match=r"guarded\(route"):
        render(load_kit(kit), design(ACCOUNTS + "  - {name: get, entity: Account, requires: balance > 0}"))


def test_a_list_may_count_its_result():
    listing = "  - {name: list, entity: Account, output: {total: int}, ensures: total == len(result)}"
    (operation,) = read_contracts(spec_of(ACCOUNTS + listing)).operations
    assert list(operation.results) == ["result", "total"]


def test_derived_scenarios_keep_to_the_contract():
    operations = """
  - {name: create, entity: Account, input: [name, balance], requires: [100 < balance <= 101, len(name) > 30]}
  - {name: close, entity: Account, requires: balance == 0, ensures: name == ""}
"""
    api = Api(spec_of(ACCOUNTS + operations), None)
    scenarios = {one.id: one for one in derive(api, api.routes, Settings()).scenarios}
    create, close = scenarios["scenario:post-accounts-id-close:happy-path"].model_dump(by_alias=True)["steps"]
    assert create["when"]["http"]["json"]["balance"] == 101
    assert len(create["when"]["http"]["json"]["name"].replace("${unique}", "x" * 10)) == 31
    assert (create["then"]["status"], close["then"]["status"]) == ([201], [200, 409])
