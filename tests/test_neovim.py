"""The Neovim plugin in the real editor. `editors/nvim/test/features.lua` holds the steps."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.parity.services import serving, write_scenarios
from tests.support import ROOT, SHOP, UNWIND, document, in_process, write_files
from tests.tagged.shop import CREATE, item, shop_in, write_page

PLUGIN = ROOT / "editors" / "nvim"


@pytest.fixture(params=["0.11", "0.12"])
def nvim(request, tmp_path):
    program = ROOT / ".editors" / f"nvim-{request.param}" / "bin" / "nvim"
    if not program.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Neovim: run .ci/install-editors")

    def run(*arguments, cwd=tmp_path, path=str(Path(UNWIND).parent)):
        environment = {"HOME": str(tmp_path), "PATH": f"{path}{os.pathsep}{os.defpath}", "LANG": "C.UTF-8"}
        command = [program, "--clean", "-n", "--headless", *arguments]
        done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout + done.stderr

    return run


def test_every_feature(nvim, tmp_path):
    shop = shutil.copytree(SHOP, tmp_path / "my shöp", ignore=shutil.ignore_patterns("node_modules"))
    orders, route = shop / "src/routes/orders.ts", 'ordersRouter.post("/:id/pay"'
    orders.write_text(orders.read_text().replace(route, f"/* é😀 */ {route}"))
    output = nvim("-l", PLUGIN / "test" / "features.lua", cwd=shop)
    assert "ok the help page" in output
    assert "deprecated" not in output


def test_without_the_server_the_user_is_told_what_to_do(nvim):
    commands = ["-c", "Unwind drift", "-c", "checkhealth unwind", "-c", "%print", "-c", "qall!"]
    output = nvim("--cmd", f"set runtimepath+={PLUGIN}", *commands, path="/nowhere")
    assert "Unwind is not running" in output
    assert "`unwind` was not found" in output and "pipx install ." in output


def test_the_help_tags_are_current(nvim, tmp_path):
    shutil.copy(PLUGIN / "doc" / "unwind.txt", tmp_path)
    nvim("-c", "helptags .", "-c", "quit")
    assert (tmp_path / "tags").read_text() == (PLUGIN / "doc" / "tags").read_text()


@pytest.mark.parametrize("skipped", ["", "# A file that git ignores.\n"])
def test_a_handler_in_a_new_file_loses_nothing_that_was_there(skipped, nvim, root):
    controller = "app/controllers/orders_controller.rb"
    files = {
        "Gemfile": "",
        "config/routes.rb": "Rails.application.routes.draw do\n  resources :users, only: :index\nend\n",
        "app/controllers/users_controller.rb": "class UsersController < ActionController::API\nend\n",
        "openapi.yaml": document("get /users", "get /orders"),
    }
    write_files(root, files | ({".gitignore": controller, controller: skipped} if skipped else {}))
    nvim("-l", PLUGIN / "test" / "new_file.lua", cwd=root)
    written = (root / controller).read_text()
    assert "class OrdersController" in written and skipped in written


def test_a_target_lists_its_ratings_and_leads_to_the_spec(nvim, root):
    spec, notes = root / "spec.yaml", "endpoints:\n- {method: GET, path: /notes}\n"
    spec.write_text(notes)
    in_process("play", "generate", "--spec", spec, "--kit", "hono-drizzle-zod", "--target", root / "new")
    spec.write_text(notes + "- {method: GET, path: /tags}\n")
    assert nvim("-l", PLUGIN / "test" / "rebuild.lua", cwd=root / "new").splitlines() == [
        "Unwind rebuild: 0 of 2 MUST nodes equivalent (0%)",
        "GET /tags is missing.",
        "GET /notes is claimed.",
        "at - {method: GET, path: /notes}",
    ]


def test_a_lens_asks_for_the_address_and_runs_scenarios(nvim, tmp_path):
    shop = shutil.copytree(SHOP, tmp_path / "shop", ignore=shutil.ignore_patterns("node_modules"))
    paying = "  when: {http: {method: POST, path: /api/orders/1/pay}}\n  then: {status: 200}\n"
    write_scenarios(shop, orders=f"- id: pays\n{paying}- id: pays-too\n{paying}")
    statuses = iter([409, 409, 200, 200])
    with serving(lambda _: (next(statuses), {})) as service:
        output = nvim("-l", PLUGIN / "test" / "scenarios.lua", service.url, cwd=shop)
    assert output.count("Address of shop:") == output.count("It is a sandbox") == 2
    for line in ("async function payOrder", "at - id: pays-too", "the schemas are there"):
        assert line in output


def test_a_counterexample_goes_once_the_rule_is_mended(nvim, root):
    shutil.copy(ROOT / "examples/contracts/account.yaml", root)
    output = nvim("-l", PLUGIN / "test" / "contracts.lua", cwd=root)
    for said in ("refuted-contract", "Changes `Account.balance`", "**Refuted**", "all is proved"):
        assert said in output


@pytest.mark.parametrize("nvim", ["0.11"], indirect=True)
def test_a_tagged_doc_is_mended_tagged_and_followed_to_its_code(nvim, tmp_path):
    shop = shop_in(tmp_path)
    write_page(shop, item(CREATE.replace("orders.ts", "old.ts")))
    output = nvim("-l", PLUGIN / "test" / "tagged_docs.lua", cwd=shop)
    assert "Priority SHOULD: Phone orders will do." in output
