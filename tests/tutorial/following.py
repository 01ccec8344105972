"""Run the commands of docs/tutorial.md in one shell, as a reader would."""

import contextlib
import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from tests.support import ROOT, SHOP, warm_unwind
from tests.warm_rebuild import warm_module

PAGE = (ROOT / "docs/tutorial.md").read_text()

_STEP = re.compile(r"^```sh\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", re.MULTILINE | re.DOTALL)
_FAILING = re.compile(r"^(.*)  # exits (\d)$", re.MULTILINE)
_END_OF_STEP = "-- end of step --"
# They need the network.
_INSTALLS = {
    "npm install": f"ln -s {shlex.quote(str(SHOP / 'node_modules'))} .",
    'python3 -m venv .venv && .venv/bin/pip install --editable ".[dev]"': 'cp -R "$TMPDIR/venv" .venv',
}


class Followed(NamedTuple):
    """`outputs` has, for each step, what the page shows and what was printed."""

    target: Path
    log: Path
    outputs: list[tuple[str, str]]


def follow(folder):
    steps = _STEP.findall(PAGE)
    shutil.copytree(SHOP, folder / "examples/shop", ignore=shutil.ignore_patterns("node_modules"))
    _write_program(folder / "bin/unwind", f'exec {shlex.join(warm_unwind())} "$@"')
    warm, cold = shlex.join(warm_module()), shlex.quote(sys.executable)
    python = f'case $2 in app|alembic) shift; exec {warm} "$@";; *) exec {cold} "$@";; esac'
    _write_program(folder / "venv/bin/python", python)
    homes = {f"XDG_{name.upper()}_HOME": str(folder / name) for name in ("config", "cache", "state")}
    own = {"TMPDIR": str(folder), "PATH": f"{folder / 'bin'}:{os.environ['PATH']}", "no_proxy": "127.0.0.1"}
    printed = _run(_script(commands for commands, _ in steps), folder, os.environ | homes | own)
    outputs = list(zip((shown for _, shown in steps), printed.split(_END_OF_STEP)[:-1], strict=True))
    (target,) = folder.glob("*/new-shop")
    return Followed(target, folder / "state/unwind/decisions.jsonl", outputs)


def _script(steps):
    script = "".join(f"{commands}echo '{_END_OF_STEP}'\n" for commands in steps)
    for install, instead in _INSTALLS.items():
        assert install in script
        script = script.replace(install, instead)
    with socket.create_server(("127.0.0.1", 0)) as old, socket.create_server(("127.0.0.1", 0)) as new:
        ports = {"3000": old.getsockname()[1], "8000": new.getsockname()[1]}
    script = re.sub(r"\b[38]000\b", lambda port: str(ports[port[0]]), script)
    return _FAILING.sub(r"status=0; \1 || status=$?; [ $status = \2 ]", script)


def _run(script, folder, environment):
    with (folder / "printed").open("w+") as printed:
        options = {"stdin": subprocess.DEVNULL, "stdout": printed, "stderr": printed}
        shell = subprocess.Popen(
            ["sh", "-ec", script], cwd=folder, env=environment, start_new_session=True, **options
        )
        try:
            status = shell.wait(600)
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)
    text = (folder / "printed").read_text()
    assert status == 0, text
    return text


def _write_program(file, command):
    file.parent.mkdir(parents=True)
    file.write_text(f"#!/bin/sh\n{command}\n")
    file.chmod(0o755)
