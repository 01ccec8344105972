"""`unwind slices` and `--slice`, on the example shop."""

import json
import shutil
from unittest import mock

import pytest

from tests.rebuilt_shop import run_in, served
from tests.support import ROOT, SHOP, in_process, write_files
from unwind_play.kits.loading import load_kit
from unwind_play.parity.setting import setting_of

KIT = "fastapi-sqlalchemy"
LIST_ORDERS = "endpoint:src/routes/orders.ts:GET /api/orders"
ORDERS, PRODUCTS = (f"table:src/db/schema.ts:{one}" for one in ("orders", "products"))

pytestmark = pytest.mark.usefixtures("own_home")


@pytest.fixture(scope="module")
def proposed(tmp_path_factory):
    root = tmp_path_factory.mktemp("sliced") / "shop"
    shutil.copytree(SHOP, root, ignore=shutil.ignore_patterns("node_modules", "docs"))
    printed = json.loads(in_process("slices", "propose", root, "--json"))
    assert not (root / "docs").exists()
    in_process("slices", "propose", root, "--save")
    return root, printed


@pytest.fixture
def shop(proposed, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(proposed[0], tmp_path / "shop"))
    return tmp_path / "shop"


def slices(*arguments):
    return in_process("slices", *arguments)


def states():
    return {one["id"]: one["state"] for one in json.loads(slices("status", "--json"))["slices"]}


def edit(shop, path, change):
    file = shop / "docs/unwind" / path
    data = json.loads(file.read_text())
    change(data)
    file.write_text(json.dumps(data))


def stored(shop):
    return {one: one.read_bytes() for one in (shop / "docs").rglob("*.json")}


def generate(target, *options):
    return in_process(
        "play", "generate", "--spec", "docs/unwind/spec.json", "--kit", KIT, "--target", target, *options
    )


def test_a_proposal_is_what_gets_saved(proposed, shop):
    products, orders = proposed[1]["slices"]
    assert (orders["id"], orders["name"], orders["paths"]) == ("orders", "Orders", ["src/routes/orders.ts"])
    assert {ORDERS, LIST_ORDERS} < set(orders["members"])
    assert [(one["slice"], one["ids"]) for one in orders["seams"]] == [("products", [PRODUCTS])]
    assert products["cohesion"] == 1 > orders["cohesion"]
    assert json.loads(slices("list", "--json")) == proposed[1]


def test_a_new_proposal_leaves_what_people_have_touched(shop):
    slices("claim", "orders", "--by", "ann")
    edit(shop, "slices/products/slice.json", lambda one: one.update(name="Catalogue"))
    before = stored(shop)
    printed = slices("propose", "--save", "--max-size", 3)
    assert "orders (claimed)" in printed and "products (edited)" in printed
    assert stored(shop) == before
    slices("release", "orders", "--by", "ann")
    slices("propose", "--save", "--max-size", 4)
    assert len(states()) > 2
    assert "Catalogue" in slices("status", "--slice", "products")


def test_a_claim_and_a_cut_over_are_refused_with_their_reasons(shop):
    assert slices("claim", "orders", "--by", "ann") == "ann has claimed orders.\n"
    assert "ann has claimed it since" in slices("claim", "orders", "--by", "bob")
    assert "the nearest: orders" in slices("claim", "../order")
    assert "is claimed, and not verified" in slices("cut-over", "orders")
    assert "it needs products" in slices("cut-over", "orders", "--force")
    assert states() == {"products": "proposed", "orders": "cut-over"}
    slices("cut-over", "orders", "--undo")
    assert states()["orders"] == "claimed"


def test_a_rescan_reopens_only_the_slice_whose_code_changed(shop):
    for name in states():
        slices("accept", name)
    for file in (shop / "src").rglob("*.ts"):
        file.write_text("// Moved down.\n\n" + file.read_text().replace("{\n", "{ // Why.\n\n"))
    orders = shop / "src/routes/orders.ts"
    orders.write_text(orders.read_text().replace("No such product", "Unknown product"))
    assert "reopened: orders;" in in_process("spec", "-o", "docs/unwind/spec.json")
    assert states() == {"products": "accepted", "orders": "reopened"}
    assert slices("status", "--slice", "orders").endswith(
        "changed:\n  operation:src/routes/orders.ts:createOrder\n"
    )


def test_a_split_is_written_out_by_update(shop):
    write_files(shop, {"docs/unwind/slices/pay/slice.json": '{"routes": ["/api/orders/*/pay"], "team": "a"}'})
    assert slices("update").count("updated") == 2
    written = json.loads((shop / "docs/unwind/slices/pay/slice.json").read_text())
    assert (len(written["members"]), written["team"], written["seams"][0]["slice"]) == (2, "a", "orders")
    assert slices("update") == "The slices are up to date.\n"


def test_a_conflict_is_shown_resolved_and_saved(shop):
    fragment = "slices/orders/spec.fragment.json"
    in_process("spec", "--slice", "orders", "--save")
    assert "5 ids of products" in slices("converge")
    slices("specify", "--slice", "products")
    edit(shop, fragment, lambda one: one["endpoints"][0].update(priority="SHOULD", rationale="Rare."))
    edit(shop, "spec.json", lambda one: one["endpoints"][0].update(priority="DONT"))
    before = stored(shop)
    sides = f'  docs/unwind/spec.json: "DONT"\n  docs/unwind/{fragment}: "SHOULD"\n'
    assert f"{LIST_ORDERS}: priority (note)\n{sides}" in slices("converge", "--save")
    assert "is in conflict" in generate("../new", "--slice", "orders")
    assert stored(shop) == before
    edit(shop, "spec.json", lambda one: one["endpoints"][0].update(priority="SHOULD"))
    assert "12 of 12 ids (100%)" in slices("converge", "--save")
    assert in_process("spec", "-o", "docs/unwind/spec.json") == ""
    assert json.loads((shop / "docs/unwind/spec.json").read_text())["endpoints"][0]["rationale"] == "Rare."


def test_a_slices_target_boots_with_the_tables_across_its_seams_and_pins_the_slice(shop, tmp_path):
    target, url, commands = tmp_path / "new", f"sqlite:///{tmp_path}/new.db", load_kit(KIT).commands
    scenario = "id: scenario:{0}\nwhen: {{http: {{method: GET, path: /api/{0}}}}}\nthen: {{status: 200}}\n"
    write_files(shop, {f"docs/unwind/scenarios/{one}.yaml": scenario.format(one) for one in states()})
    generate(target, "--slice", "orders")
    built = json.loads((target / "docs/unwind/map.json").read_text())["nodes"]
    assert PRODUCTS in built and not any("/api/products" in one for one in built)
    assert [getattr(one, "reason", None) for one in setting_of(target).scripts()] == [
        None,
        "GET /api/products is in another slice",
    ]
    run_in(target, commands["migrate"], url)
    with served(target, commands["start"], url) as client:
        assert [client.get(one).status_code for one in ("/api/orders", "/api/products")] == [401, 404]
    assert " 0 missing" in in_process("play", "verify", "--target", target)
    assert states() == {"products": "proposed", "orders": "building"}
    assert "none changed" in in_process("play", "generate", "--target", target)
    assert "pins the slices orders, not the slices products" in generate(target, "--slice", "products")
    assert "created  app/routes/products.py" in generate(target, "--slice", "products", "--slice", "orders")


def test_a_slice_has_its_own_blueprint(shop):
    edit(shop, "slices/orders/slice.json", lambda one: one.update(blueprint="worker"))
    assert "has no blueprint 'worker'" in generate("../new", "--slice", "orders", "--plan")
    assert "Nothing was written" in generate("../new", "--slice", "products", "--plan")


def test_a_slice_gets_the_recipes_of_its_blueprint(shop, tmp_path):
    kit = {
        "kit.yaml": "{name: own, version: 1.0.0, extends: fastapi-sqlalchemy}",
        "blueprints/bare.yaml": "{extends: service, without: [deployment]}",
    }
    write_files(tmp_path / "own", kit)
    edit(shop, "slices/orders/slice.json", lambda one: one.update(blueprint="bare"))
    options = ("--spec", "docs/unwind/spec.json", "--kit", tmp_path / "own", "--target", "../new", "--plan")
    orders, products = (
        in_process("play", "generate", *options, "--slice", one) for one in ("orders", "products")
    )
    assert "app/routes/orders.py" in orders and "Dockerfile" not in orders and "Dockerfile" in products


def test_a_slice_of_contracts_gets_their_endpoints(tmp_path):
    shutil.copy(ROOT / "examples/contracts/todo.yaml", tmp_path)
    members = ["table::projects", "operation::createProject"]
    write_files(
        tmp_path,
        {
            "slices/a/slice.json": json.dumps({"members": members}),
            "slices/b/slice.json": json.dumps({"members": ["table::todos"]}),
        },
    )
    options = ["--spec", tmp_path / "todo.yaml", "--kit", KIT, "--target", tmp_path / "new"]
    with mock.patch("unwind_server.cli.play.generate.hold_to_contracts"):
        planned = in_process("play", "generate", *options, "--slice", "a", "--plan")
    assert "endpoint::POST /projects ->" in planned and "/todos" not in planned
