"""CodeGraph, an indexer of every symbol, run on a copy of the source with its networking turned off."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from benchmarks.speed.processes import Cost, cost_of

_PACKAGE = "@colbymchenry/codegraph@1.6.1"
_QUIET = {"CODEGRAPH_TELEMETRY": "0"} | {
    f"CODEGRAPH_NO_{name}": "1" for name in ("UPDATE_CHECK", "DOWNLOAD", "DAEMON", "PROMPT_HOOK")
}


def install_peer(folder: Path) -> Path:
    options = ["--silent", "--no-audit", "--no-fund", "--ignore-scripts"]
    subprocess.run(["npm", "install", *options, "--prefix", folder, _PACKAGE], check=True)
    return folder / "node_modules" / ".bin" / "codegraph"


def index_cost(peer: Path, root: Path) -> Cost:
    with tempfile.TemporaryDirectory() as home:
        copy = Path(home) / "source"
        shutil.copytree(root, copy, symlinks=True)
        return cost_of(peer, "init", copy, environment={"PATH": os.environ["PATH"], "HOME": home, **_QUIET})
