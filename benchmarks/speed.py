"""Measure the cold scan against parsing alone, and the time from an edit to its diagnostics.

`docs/measurements.md` gives the method and the current figures.
"""

import argparse
import json
import math
import os
import platform
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import IO, Any, NamedTuple

from unwind_analysis.languages import SOURCE_SUFFIXES
from unwind_analysis.workspace import Workspace
from unwind_analysis.workspace.listing import is_test

HERE = Path(__file__).resolve().parent
UNWIND = str(Path(sys.executable).with_name("unwind"))
COLD_RUNS = 7
PAUSE_SECONDS = 0.15


class Spot(NamedTuple):
    """Text is typed into `file`, right after the first `anchor`."""

    file: str
    anchor: str


class App(NamedTuple):
    name: str
    suffix: str
    handler: Spot
    wiring: Spot


APPS = (
    App(
        "directus-api",
        ".js",
        Spot("controllers/users.js", "const service"),
        Spot("app.js", "app.use('/users"),
    ),
    App(
        "prefect",
        ".py",
        Spot("server/api/flows.py", "async with db.session_context"),
        Spot("server/api/flows.py", 'prefix="/flows'),
    ),
    App(
        "airflow",
        ".py",
        Spot("api_fastapi/core_api/routes/public/pools.py", "affected_count"),
        Spot("api_fastapi/core_api/routes/public/pools.py", 'prefix="/pools'),
    ),
)


class Client:
    """Just enough of an editor to type and to wait for diagnostics."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._process = subprocess.Popen([UNWIND, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self._process.stdin and self._process.stdout
        self._input: IO[bytes] = self._process.stdin
        self._output: IO[bytes] = self._process.stdout
        self._request("initialize", {"rootUri": root.as_uri(), "capabilities": {}})
        self._send("initialized", {})

    def boots(self) -> int:
        return int(self._request("unwind/status", {})[0]["boots"])

    def type_at(self, spot: Spot, keys: int) -> list[float]:
        """Type letters one by one, and return the milliseconds until each version's diagnostics came."""
        uri, text = (self._root / spot.file).as_uri(), (self._root / spot.file).read_text()
        before = text[: text.index(spot.anchor) + len(spot.anchor)].split("\n")
        place = {"line": len(before) - 1, "character": len(before[-1])}
        self._send(
            "textDocument/didOpen",
            {"textDocument": {"uri": uri, "languageId": "", "version": 0, "text": text}},
        )
        self.boots()
        times = []
        for version in range(1, keys + 1):
            change = {"range": {"start": place, "end": place}, "text": "x"}
            started = time.perf_counter()
            document = {"uri": uri, "version": version}
            self._send("textDocument/didChange", {"textDocument": document, "contentChanges": [change]})
            while not document.items() <= (self._receive().get("params") or {}).items():
                pass
            times.append((time.perf_counter() - started) * 1000)
            time.sleep(PAUSE_SECONDS)
        self._send("textDocument/didClose", {"textDocument": {"uri": uri}})
        return times

    def close(self) -> None:
        self._input.close()
        self._process.wait()

    def _request(self, method: str, params: object) -> Any:
        self._send(method, params, id=method)
        while (message := self._receive()).get("id") != method:
            pass
        return message["result"]

    def _send(self, method: str, params: object, **more: object) -> None:
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
        self._input.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self._input.flush()

    def _receive(self) -> Any:
        length = int(self._output.readline().split(b":")[1])
        while self._output.readline().strip():
            pass
        return json.loads(self._output.read(length))


def seconds(*command: str | Path, given: str = "") -> float:
    started = time.perf_counter()
    subprocess.run(command, input=given, text=True, capture_output=True, check=True)
    return time.perf_counter() - started


def cold_scan(app: App, root: Path) -> tuple[int, float, float]:
    """Return the number of files, and the median seconds of parsing them and of a scan, run in turns."""
    workspace = Workspace(root, SOURCE_SUFFIXES)
    files = [
        str(root / p)
        for p in workspace.paths
        if p.endswith(app.suffix) and not is_test(p) and workspace.text(p)
    ]
    runs = [
        (
            seconds(sys.executable, HERE / "floor.py", app.suffix, given="\n".join(files)),
            seconds(UNWIND, "scan", "--grade", "none", root),
        )
        for _ in range(COLD_RUNS + 1)
    ]
    floors, scans = zip(*runs[1:], strict=True)
    return len(files), statistics.median(floors), statistics.median(scans)


def percentiles(times: list[float]) -> str:
    return f"{statistics.median(times):.0f} / {sorted(times)[math.ceil(0.95 * len(times)) - 1]:.0f} ms"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="applications to measure; the default is all")
    parser.add_argument("--keys", type=int, default=40, help="edits of each kind")
    arguments = parser.parse_args()
    # As for an installed copy, compiled modules are kept between runs.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    print(f"{platform.platform(terse=True)}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
    edits = "Handler edit, p50 / p95 | Wiring edit, p50 / p95"
    print(f"| Application | Files | Parsing alone | Cold scan | Ratio | {edits} |")
    print("|---|---|---|---|---|---|---|")
    for app in (app for app in APPS if app.name in (arguments.names or [app.name])):
        where = [sys.executable, str(HERE / "corpus" / "score.py"), app.name, "--where"]
        root = Path(subprocess.run(where, stdout=subprocess.PIPE, text=True, check=True).stdout.strip())
        files, floor, scan = cold_scan(app, root)
        client = Client(root)
        handler = client.type_at(app.handler, arguments.keys)
        assert client.boots() == 1, "the handler edit reran boot"
        wiring = client.type_at(app.wiring, arguments.keys)
        assert client.boots() > arguments.keys, "the wiring edit did not rerun boot"
        client.close()
        cold = f"{files} | {floor:.2f} s | {scan:.2f} s | {scan / floor:.1f}×"
        print(f"| {app.name} | {cold} | {percentiles(handler)} | {percentiles(wiring)} |", flush=True)


if __name__ == "__main__":
    main()
