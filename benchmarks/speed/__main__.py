"""Print the tables of `docs/speed.md`."""

import argparse
import math
import os
import platform
import statistics
import sys
import tempfile
from pathlib import Path

from benchmarks.speed.apps import APPS, App, multiplied, root_of, source_files
from benchmarks.speed.editing import UNWIND, measure_editing
from benchmarks.speed.peer import index_cost, install_peer
from benchmarks.speed.processes import Cost, cost_of
from benchmarks.speed.slices import print_table

_FLOOR = Path(__file__).with_name("floor.py")
_MULTIPLIED = "netbox"
_HEADINGS = (
    "Files | Floor | `scan` | × floor | `spec` | × floor | CodeGraph | × `spec` | `spec --operations`",
    "`scan` | `spec` | Server | CodeGraph",
    "Handler edit | Schema edit | Wiring edit | Hover | Hints | Lenses",
)


def measure(app: App, root: Path, peer: Path | None, runs: int, keys: int) -> list[list[str]]:
    """Return the application's row of each table. Without a peer, operations are left out too."""
    files = source_files(app, root)
    with tempfile.NamedTemporaryFile("w") as listed:
        listed.write("\n".join(map(str, files)))
        listed.flush()
        commands: list[tuple[str | Path, ...]] = [
            (sys.executable, _FLOOR, app.language, listed.name),
            (UNWIND, "scan", root),
            (UNWIND, "spec", "--json", root),
        ]
        rounds = [[cost_of(*command) for command in commands] for _ in range(runs)]
    floor, scan, spec = (_median(costs) for costs in zip(*rounds, strict=True))
    times = [f"{len(files):,}", _seconds(floor)]
    times += (_seconds(scan), _ratio(scan, floor), _seconds(spec), _ratio(spec, floor))
    editing = measure_editing(app, root, keys)
    memory = [f"{one:,.0f} MB" for one in (scan.megabytes, spec.megabytes, editing.megabytes)]
    if peer:
        index = index_cost(peer, root)
        times += (_seconds(index), _ratio(index, spec), _seconds(cost_of(*commands[-1], "--operations")))
        memory.append(f"{index.megabytes:,.0f} MB")
    return [times, memory, [_percentiles(one) for one in editing.milliseconds]]


def _median(costs: tuple[Cost, ...]) -> Cost:
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


def _seconds(cost: Cost) -> str:
    return f"{cost.seconds:.{2 if cost.seconds < 10 else 1}f} s"


def _ratio(cost: Cost, other: Cost) -> str:
    return f"{cost.seconds / other.seconds:.1f}"


def _percentiles(times: list[float]) -> str:
    return f"{statistics.median(times):,.0f} / {sorted(times)[math.ceil(0.95 * len(times)) - 1]:,.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="applications, `monorepo` or `slices`; the default is all")
    parser.add_argument("--runs", type=int, default=3, help="cold runs of each command")
    parser.add_argument("--keys", type=int, default=20, help="edits of each kind")
    parser.add_argument("--no-peer", action="store_true", help="leave out CodeGraph and operations")
    given = parser.parse_args()
    # As for an installed copy, compiled modules are kept between runs.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    rows: dict[str, list[list[str]]] = {}

    def add(app: App, root: Path, peer: Path | None, runs: int) -> None:
        rows[app.name] = measure(app, root, peer, runs, given.keys)
        print(app.name, *rows[app.name], file=sys.stderr)

    with tempfile.TemporaryDirectory() as scratch:
        peer = None if given.no_peer or given.names == ["slices"] else install_peer(Path(scratch) / "peer")
        for app in APPS:
            if app.name in (given.names or [app.name]):
                add(app, root_of(app), peer, given.runs)
            if app.name == _MULTIPLIED and "monorepo" in (given.names or ["monorepo"]):
                monorepo = Path(scratch) / "monorepo"
                add(multiplied(app, root_of(app), monorepo), monorepo, None, 1)
    print(f"{platform.platform(terse=True)}, {os.cpu_count()} cores, Python {platform.python_version()}")
    for number, heading in enumerate(_HEADINGS if rows else ()):
        columns = heading.count("|") + 1
        print(f"\n| Application | {heading} |\n{'|---' * (columns + 1)}|")
        for name, own in rows.items():
            print(f"| {name} | {' | '.join(own[number] + [''] * (columns - len(own[number])))} |")
    if "slices" in (given.names or ["slices"]):
        print_table()


main()
