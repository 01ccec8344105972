"""Type into an application through the real server, and ask what an editor asks meanwhile."""

import sys
import time
from pathlib import Path
from typing import NamedTuple

from benchmarks.soak.client import Client, Json
from benchmarks.speed.apps import App, Spot
from benchmarks.speed.processes import kilobytes

UNWIND = str(Path(sys.executable).with_name("unwind"))
_SECONDS_BETWEEN_KEYS = 0.15
_SECONDS_BETWEEN_REQUESTS = 0.05
_REQUEST_ROUNDS = 60
_SHOWN_LINES = 60


class Editing(NamedTuple):
    """The times are of edits to a handler, a schema and wiring, and then of hovers, hints and lenses."""

    milliseconds: list[list[float]]
    megabytes: float


class _Buffer:
    def __init__(self, client: Client, root: Path, spot: Spot) -> None:
        self._client, self._uri, self._version = client, (root / spot.file).as_uri(), 0
        text = (root / spot.file).read_text()
        before = text[: text.index(spot.anchor) + len(spot.anchor)].split("\n")
        self._place = {"line": len(before) - 1, "character": len(before[-1])}
        opened = {"uri": self._uri, "languageId": "", "version": 0, "text": text}
        client.notify("textDocument/didOpen", {"textDocument": opened})

    def close(self) -> None:
        self._client.notify("textDocument/didClose", {"textDocument": {"uri": self._uri}})

    def type(self) -> None:
        self._version += 1
        change = {"range": {"start": self._place, "end": self._place}, "text": "x"}
        document = {"uri": self._uri, "version": self._version}
        self._client.notify("textDocument/didChange", {"textDocument": document, "contentChanges": [change]})

    def time_key(self) -> float:
        time.sleep(_SECONDS_BETWEEN_KEYS)
        started = time.perf_counter()
        self.type()
        self._client.await_diagnostics(self._uri, self._version)
        return (time.perf_counter() - started) * 1000

    def time_requests(self) -> list[float]:
        last = {"line": self._place["line"] + _SHOWN_LINES, "character": 0}
        requests: dict[str, Json] = {
            "hover": {"position": {**self._place, "character": self._place["character"] - 1}},
            "inlayHint": {"range": {"start": {"line": 0, "character": 0}, "end": last}},
            "codeLens": {},
        }
        times = []
        for name, params in requests.items():
            time.sleep(_SECONDS_BETWEEN_REQUESTS)
            started = time.perf_counter()
            self._client.call(f"textDocument/{name}", {"textDocument": {"uri": self._uri}, **params})
            times.append((time.perf_counter() - started) * 1000)
        return times


def measure_editing(app: App, root: Path, keys: int) -> Editing:
    client = Client([UNWIND, "lsp"])
    client.start([root], is_watching=True)

    def boots() -> int:
        return int(client.call("unwind/status", {})[0]["boots"])

    edits, asked = [], list[list[float]]()
    for spot in (app.handler, app.schema, app.wiring):
        buffer = _Buffer(client, root, spot)
        before = boots()
        edits.append([buffer.time_key() for _ in range(keys)])
        assert boots() - before == (keys if spot is app.wiring else 0), f"the wrong boots for {spot}"
        # After each kind of edit the server has work to catch up on. After the last, it also boots.
        for number in range(_REQUEST_ROUNDS // 3):
            if spot is app.wiring and number % 10 == 0:
                buffer.type()
            asked.append(buffer.time_requests())
        buffer.close()
    megabytes = kilobytes(client.process_id, "status", "VmHWM:") / 1024
    client.await_answers()
    client.close()
    assert not client.faults, client.faults
    return Editing([*edits, *map(list, zip(*asked, strict=True))], megabytes)
