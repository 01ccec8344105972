"""`python -m benchmarks.speed.slices`: time a team's first steps on a copy of netbox."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.speed.apps import APPS, root_of
from benchmarks.speed.editing import UNWIND
from benchmarks.speed.processes import Cost, cost_of
from benchmarks.speed.sharing import sharing_steps

SLICED = next(one for one in APPS if one.name == "netbox")


def steps(root: Path) -> Iterator[tuple[str, Cost]]:
    """Each step works on what those before it left in `root`."""
    yield "`slices propose --save`, with no saved Spec", cost_of(UNWIND, "slices", "propose", root, "--save")
    yield "`slices propose`, with the saved Spec", cost_of(UNWIND, "slices", "propose", root)
    yield "`slices specify`, of all", cost_of(UNWIND, "slices", "specify", root)
    yield "`slices status`", cost_of(UNWIND, "slices", "status", root)
    yield "`slices converge`", cost_of(UNWIND, "slices", "converge", root)
    yield from sharing_steps(root)


def print_table() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(shutil.copytree(root_of(SLICED), Path(scratch, SLICED.name), symlinks=True))
        print(f"\n| On {SLICED.name} | Time | Memory |\n|---|---|---|")
        for name, cost in steps(root):
            print(f"| {name} | {cost.seconds:.1f} s | {cost.megabytes:,.0f} MB |", flush=True)


if __name__ == "__main__":
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    print_table()
