"""Time the sharing of a project's artifacts, with a server on loopback."""

import os
import re
import secrets
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.speed.editing import UNWIND
from benchmarks.speed.processes import Cost, cost_of


def sharing_steps(root: Path) -> Iterator[tuple[str, Cost]]:
    """The time includes the server's, and the memory is the client's."""
    token = secrets.token_hex(32)
    megabytes = sum(one.stat().st_size for one in (root / "docs/unwind").rglob("*.json")) / 1e6
    with tempfile.TemporaryDirectory() as scratch, Path(scratch, "log").open("w+") as log:
        command = [str(UNWIND), "serve", "--data", f"{scratch}/data", "--port", "0"]
        server = subprocess.Popen(command, stderr=log, env={**os.environ, "UNWIND_ADMIN_TOKEN": token})
        try:
            own = {"UNWIND_SERVER": _address(server, Path(log.name)), "XDG_CONFIG_HOME": scratch}
            environment = {**os.environ, **own, "UNWIND_TOKEN": token}

            def cost(*arguments: str | Path) -> Cost:
                return cost_of(UNWIND, *arguments, environment=environment)

            (teammate := Path(scratch, "teammate")).mkdir()
            cost("project", "create", "timed", root)
            cost("project", "link", "timed", teammate)
            yield f"`push`, of all: {megabytes:.0f} MB", cost("push", root)
            yield "`pull`, of all", cost("pull", teammate)
            yield "`status`", cost("status", teammate)
        finally:
            server.terminate()
            server.wait()


def _address(server: subprocess.Popen[bytes], log: Path) -> str:
    while not (started := re.search(r" at (http://\S+)\n", log.read_text())):
        if server.poll() is not None:
            raise SystemExit(f"unwind serve failed:\n{log.read_text()}")
        time.sleep(0.05)
    return started[1]
