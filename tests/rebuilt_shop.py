"""Rebuild examples/shop with a kit, serve it, and send it the requests that every rebuild must answer."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import tempfile
import textwrap
import time
from pathlib import Path

import httpx

from tests.support import SHOP, invoke
from unwind_analysis.text import Text, apply_edits
from unwind_play.fills import fill_edit
from unwind_play.holes import find_holes
from unwind_play.imports import add_imports
from unwind_play.targets.state import STATE_PATH

GUARD = "guard:requireRole"
ADMIN, CUSTOMER = ({"authorization": f"Bearer {role}"} for role in ("admin", "customer"))
TEA = {"name": "Tea", "priceCents": 450}

_PATIENCE = 120


def unwind(*arguments):
    result = invoke(*arguments)
    assert result.exit_code == 0, result.output
    return result.stdout


def rebuild_shop(folder, kit, profile=None):
    """Scan the shop and generate it. Return the target."""
    spec, target = folder / "spec.json", folder / "shop"
    if not spec.exists():
        unwind("spec", SHOP, "-o", spec)
    options = ["--profile", profile] if profile else []
    unwind("play", "generate", "--spec", spec, "--kit", kit, "--target", target, *options)
    return target


def fill_hole(file, identity, code, imports=()):
    target = next(one for one in file.parents if (one / STATE_PATH).exists())
    path, text = file.relative_to(target).as_posix(), Text.of(file.read_text())
    (hole,) = (one for one in find_holes(path, text).holes if one.id == identity)
    text = apply_edits(text, [fill_edit(hole, text, textwrap.dedent(code))])
    file.write_bytes(apply_edits(text, add_imports(path, text, imports)).data)


def run_in(target, command, database_url):
    """Run one of a kit's commands, with this environment's programs."""
    done = subprocess.run(
        command, cwd=target, env=_environment(database_url), capture_output=True, text=True, timeout=_PATIENCE
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@contextlib.contextmanager
def served(target, command, database_url):
    """Start the service on a free loopback port, and give a client of it."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    environment = _environment(database_url) | {"HOST": "127.0.0.1", "PORT": str(port)}
    with tempfile.TemporaryFile("w+") as log:
        server = subprocess.Popen(
            command, cwd=target, env=environment, stdout=log, stderr=log, start_new_session=True
        )
        try:
            deadline = time.monotonic() + _PATIENCE
            while not _is_listening(port):
                assert server.poll() is None and time.monotonic() < deadline, "the service did not start"
                time.sleep(0.1)
            base = f"http://127.0.0.1:{port}"
            with httpx.Client(base_url=base, timeout=_PATIENCE, trust_env=False) as client:
                yield client
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGKILL)
            server.wait()
            log.seek(0)
            # Pytest shows it if the test fails.
            print(log.read())


def check_while_the_guard_is_open(client):
    assert _answer(client.get("/health")) == (200, {"status": "ok"})
    assert _answer(client.get("/api/products")) == (200, [])
    assert _refusal(client.get("/api/products/1")) == 404
    assert _refusal(client.get("/api/nothing")) == 404
    assert _refusal(client.post("/api/products", json=TEA, headers=ADMIN)) == 401
    assert _refusal(client.get("/api/orders", headers=CUSTOMER)) == 401
    assert _refusal(client.post("/api/orders/1/pay", json={"method": "card"}, headers=CUSTOMER)) == 401


def check_once_the_guard_is_filled(client):
    """The guard must admit `Bearer ROLE` for one of the route's roles, and answer 401 to all else."""
    assert _refusal(client.post("/api/products", json=TEA)) == 401
    assert _refusal(client.post("/api/products", json=TEA, headers=CUSTOMER)) == 401
    assert _refusal(client.post("/api/products", json=TEA | {"priceCents": 0}, headers=ADMIN)) == 422
    assert _refusal(client.post("/api/products", json={"name": "Tea"}, headers=ADMIN)) == 422
    tea = {"id": 1, **TEA}
    assert _answer(client.post("/api/products", json=TEA, headers=ADMIN)) == (201, tea)
    assert _answer(client.get("/api/products/1")) == (200, tea)
    assert _answer(client.get("/api/products")) == (200, [tea])

    assert _refusal(client.get("/api/orders")) == 401
    client.headers.update(CUSTOMER)
    assert _refusal(client.post("/api/orders", json={"productId": 2})) == 422
    order = {"id": 1, "productId": 1, "quantity": 1, "status": "pending"}
    assert _answer(client.post("/api/orders", json={"productId": 1})) == (201, order)
    assert _answer(client.get("/api/orders/1")) == (200, order)
    assert _refusal(client.get("/api/orders/2")) == 404

    paid = order | {"status": "paid"}
    assert _refusal(client.post("/api/orders/1/pay", json={"method": "cash"})) == 422
    assert _answer(client.post("/api/orders/1/pay", json={"method": "card"})) == (200, paid)
    assert _refusal(client.post("/api/orders/1/pay", json={"method": "card"})) == 409
    assert _answer(client.get("/api/orders")) == (200, [paid])


def _answer(response):
    return response.status_code, response.json()


def _refusal(response):
    assert response.is_error, response.text
    assert response.json()["error"].keys() == {"code", "message", "details"}
    return response.status_code


def _environment(database_url):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    return os.environ | {"PATH": path, "DATABASE_URL": database_url}


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
