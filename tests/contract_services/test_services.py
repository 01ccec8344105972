"""Services from contracts have no open hole, pass their checks, and do what `running.perform` does."""

import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.contract_services.driving import Driver
from tests.rebuilt_shop import run_in, served, unwind
from tests.support import ORACLES
from unwind_play.targets.generating import Request, generate
from unwind_play.targets.opening import open_target

FASTAPI, HONO = "fastapi-sqlalchemy", "hono-drizzle-zod"
EXAMPLES = Path(__file__).parents[2] / "examples" / "contracts"
SPECS = {
    "shortener": EXAMPLES / "shortener.yaml",
    "todo": EXAMPLES / "todo.yaml",
    "market": Path(__file__).with_name("market.yaml"),
}
CALLS = {"shortener": 90, "todo": 150, "market": 300}
TOOLS = ORACLES / "node_modules" / ".bin"
# Each migrates and serves in one process, since starting one costs the most.
STARTS = {
    FASTAPI: [
        "python",
        "-c",
        "import alembic.config, runpy; alembic.config.main(['upgrade', 'head']);"
        "runpy.run_module('app', run_name='__main__')",
    ],
    HONO: [
        *("node", "--import", "tsx", "--input-type=module", "--eval"),
        "await (await import('./src/db/client.ts')).migrateDatabase(); await import('./src/server.ts');",
    ],
}

pytestmark = pytest.mark.usefixtures("own_home")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = tmp_path_factory.mktemp("services")
    (made / "node_modules").symlink_to(ORACLES / "node_modules")
    return made


def built(folder, kit, name, profile=None):
    target = folder / kit / f"{name}-{profile or 'sqlite'}"
    if not target.exists():
        generate(Request(target, SPECS[name], kit, profile=profile))
    return target


@pytest.mark.parametrize("kit", [FASTAPI, HONO])
@pytest.mark.parametrize(("name", "profile"), [*((one, None) for one in SPECS), ("market", "postgres")])
def test_a_service_does_what_its_contracts_say(folder, request, kit, name, profile):
    local = f"{'sqlite:///' if kit == FASTAPI else 'file:'}{folder}/{kit}-{name}.db"
    url = request.getfixturevalue("postgres_url") if profile else local
    target = built(folder, kit, name, profile)
    holes = json.loads((target / "docs/unwind/holes.json").read_text())["holes"]
    assert {one.get("convention") or one["reason"] for one in holes} == {"contract"}
    with served(target, STARTS[kit], url) as client:
        assert Driver(open_target(target).design, client, seed=1).run(CALLS[name]) == []
        if name == "market":
            check_concurrent_withdrawals(client)


def check_concurrent_withdrawals(client):
    account = client.post("/accounts", json={"name": "a", "balance": 10}).json()["id"]

    def withdraw(_):
        return client.post(f"/accounts/{account}/withdraw", json={"amount": 3})

    with ThreadPoolExecutor(12) as threads:
        answers = list(threads.map(withdraw, range(12)))
    assert Counter(one.status_code for one in answers) == {200: 3, 402: 9}
    assert {one.json()["error"]["message"] for one in answers if one.is_error} == {'Not enough "money"\n${x}'}
    assert [one["balance"] for one in client.get("/accounts").json() if one["id"] == account] == [1]


@pytest.mark.parametrize("kit", [FASTAPI, HONO])
@pytest.mark.parametrize("name", ["shortener", "todo"])
def test_an_example_verifies(folder, kit, name):
    assert "100%" in unwind("play", "verify", "--spec", SPECS[name], "--target", built(folder, kit, name))


def test_the_typescript_is_well_typed_and_formatted(folder):
    targets = [*(built(folder, HONO, one) for one in SPECS), built(folder, HONO, "market", "postgres")]
    settings = {"extends": str(targets[0] / "tsconfig.json"), "include": [f"{one}/src" for one in targets]}
    (folder / "tsconfig.json").write_text(json.dumps(settings))
    run_in(folder, [TOOLS / "tsc", "--singleThreaded"], "")
    run_in(folder, [TOOLS / "prettier", "--check", *(one / "src" for one in targets)], "")


def test_the_python_is_well_typed_and_formatted(folder):
    for target in (built(folder, FASTAPI, one) for one in SPECS):
        run_in(target, ["ruff", "check", "app"], "")
        run_in(target, ["ruff", "format", "--diff", "app"], "")
        run_in(target, ["python", "-m", "mypy", "--cache-dir", folder / "mypy", "app"], "")
