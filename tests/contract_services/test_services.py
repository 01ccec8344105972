"""Services from contracts have no open hole, pass their checks, and do what `running.perform` does."""

import json
import os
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
CALLS = {"shortener": 60, "todo": 110, "market": 240}
# The examples cover SQLite, so the market is on PostgreSQL wherever there is one.
PROFILES = {"market": "postgres"} if os.environ.get("TEST_POSTGRES_URL") else {}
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


def built(folder, kit, name):
    target = folder / kit / name
    if not target.exists():
        generate(Request(target, SPECS[name], kit, profile=PROFILES.get(name)))
    return target


@pytest.mark.parametrize("kit", [FASTAPI, HONO])
@pytest.mark.parametrize("name", SPECS)
def test_a_service_does_what_its_contracts_say(folder, request, kit, name):
    local = f"{'sqlite:///' if kit == FASTAPI else 'file:'}{folder}/{kit}-{name}.db"
    url = request.getfixturevalue("postgres_url") if name in PROFILES else local
    target = built(folder, kit, name)
    holes = json.loads((target / "docs/unwind/holes.json").read_text())["holes"]
    assert {one.get("convention") or one["reason"] for one in holes} == {"contract"}
    with served(target, STARTS[kit], url) as client:
        assert Driver(open_target(target).design, client, seed=1).run(CALLS[name]) == []
        if name == "market":
            check_concurrent_withdrawals(client)
        if name == "shortener":
            check_concurrent_visits(client)


def at_once(client, path, body=None):
    with ThreadPoolExecutor(12) as threads:
        return list(threads.map(lambda _: client.post(path, json=body), range(12)))


def check_concurrent_visits(client):
    client.post("/links", json={"code": "busy", "url": "https://example.com", "visitLimit": 4})
    assert Counter(one.status_code for one in at_once(client, "/links/busy/visit")) == {200: 4, 410: 8}


def check_concurrent_withdrawals(client):
    account = client.post("/accounts", json={"name": "a", "balance": 10}).json()["id"]
    answers = at_once(client, f"/accounts/{account}/withdraw", {"amount": 3})
    assert Counter(one.status_code for one in answers) == {200: 3, 402: 9}
    assert {one.json()["error"]["message"] for one in answers if one.is_error} == {'Not enough "money"\n${x}'}
    assert [one["balance"] for one in client.get("/accounts").json() if one["id"] == account] == [1]


@pytest.mark.parametrize("kit", [FASTAPI, HONO])
@pytest.mark.parametrize("name", ["shortener", "todo"])
def test_an_example_verifies(folder, kit, name):
    assert "100%" in unwind("play", "verify", "--spec", SPECS[name], "--target", built(folder, kit, name))


def test_the_typescript_is_well_typed_and_formatted(folder):
    targets = [built(folder, HONO, one) for one in SPECS]
    settings = {"extends": str(targets[0] / "tsconfig.json"), "include": [f"{one}/src" for one in targets]}
    (folder / "tsconfig.json").write_text(json.dumps(settings))
    run_in(folder, [TOOLS / "tsc", "--singleThreaded"], "")
    run_in(folder, [TOOLS / "prettier", "--check", *(one / "src/{routes/*,r*.ts}" for one in targets)], "")


def test_the_python_is_well_typed_and_formatted(folder):
    for target in (built(folder, FASTAPI, one) for one in SPECS):
        run_in(target, ["ruff", "check", "app"], "")
        run_in(target, ["ruff", "format", "--diff", "app"], "")
        run_in(target, ["python", "-m", "mypy", "--cache-dir", folder / "mypy", "app"], "")
