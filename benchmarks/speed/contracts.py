"""`python -m benchmarks.speed.contracts`: type into contracts through the real server, over stdio."""

import math
import os
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.soak.client import PATIENCE_SECONDS, Client, Json
from benchmarks.speed.editing import UNWIND

_EXAMPLES = Path(__file__).parents[2] / "examples/contracts"
_ROUNDS = 20
_REQUESTS = 60
_SECONDS_BETWEEN_REQUESTS = 0.05
_POLL_SECONDS = 0.002
# Z3 cannot settle this, whose smallest answer has 16 digits.
_HARD = """\
  - name: guess
    input: {x: int, y: int, z: int}
    output: {total: int}
    requires: ["x * x * x + y * y * y + z * z * z == 33"]
    ensures: ["total == x + y + z"]
"""
# Each has a clause that is sound, and one that lets an invariant be broken.
_EDITS = {
    "account.yaml": ("amount > 0", "0 < amount <= balance", "0 < amount"),
    "todo.yaml": ("1 <= priority <= 5\n\n", "1 <= priority <= 5\n\n", "1 <= priority <= 6\n\n"),
}


class _Buffer:
    def __init__(self, client: Client, file: Path) -> None:
        self._client, self._uri, self._version, self._text = client, file.as_uri(), 0, ""
        opened = {"uri": self._uri, "languageId": "yaml", "version": 0, "text": ""}
        client.notify("textDocument/didOpen", {"textDocument": opened})

    def write(self, text: str) -> None:
        self._version, self._text = self._version + 1, text
        document = {"uri": self._uri, "version": self._version}
        changed = {"textDocument": document, "contentChanges": [{"text": text}]}
        self._client.notify("textDocument/didChange", changed)

    def time_until(self, text: str, code: str) -> float:
        started = time.perf_counter()
        self.write(text)
        _wait(lambda: any(one["code"] == code for one in self._client.diagnostics.get(self._uri, ())))
        return (time.perf_counter() - started) * 1000

    def is_proving(self) -> bool:
        lenses = self._call("codeLens", {})
        return not lenses or "Cancel" in lenses[0]["command"]["title"]

    def time_request(self, name: str, needle: str) -> float:
        lines = self._text[: self._text.index(needle)].split("\n")
        position = {"line": len(lines) - 1, "character": len(lines[-1])}
        time.sleep(_SECONDS_BETWEEN_REQUESTS)
        started = time.perf_counter()
        assert self._call(name, {"position": position})
        return (time.perf_counter() - started) * 1000

    def _call(self, name: str, params: Json) -> Json:
        return self._client.call(f"textDocument/{name}", {"textDocument": {"uri": self._uri}, **params})


def measure(client: Client, file: Path) -> Iterator[list[float]]:
    buffer, written = _Buffer(client, file), (_EXAMPLES / file.name).read_text()
    sound, faulty = (written.replace(_EDITS[file.name][0], one, 1) for one in _EDITS[file.name][1:])

    def after(text: str, edited: str, code: str) -> float:
        buffer.write(text)
        # A proof of the hard one is left to get under way. Any other ends.
        time.sleep(2 if _HARD in text else 0)
        _wait(lambda: _HARD in text or not buffer.is_proving(), _SECONDS_BETWEEN_REQUESTS)
        time.sleep(_SECONDS_BETWEEN_REQUESTS)
        return buffer.time_until(edited, code)

    misspelt = sound.replace("entity: ", "entity: x", 1)
    yield [after(sound, misspelt, "undefined-name") for _ in range(_ROUNDS)]
    yield [after(sound, faulty, "refuted-contract") for _ in range(_ROUNDS)]
    yield [after(sound + _HARD, faulty, "refuted-contract") for _ in range(_ROUNDS)]
    buffer.write(sound + _HARD)
    time.sleep(2)
    for name in ("hover", "completion"):
        yield [buffer.time_request(name, "x * x") for _ in range(_REQUESTS)]
    assert buffer.is_proving()
    buffer.write("")


def _wait(is_so: Callable[[], bool], pause: float = _POLL_SECONDS) -> None:
    end = time.monotonic() + PATIENCE_SECONDS
    while not is_so():
        assert time.monotonic() < end
        time.sleep(pause)


def main() -> None:
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory() as folder:
        client = Client([UNWIND, "lsp"])
        client.start([Path(folder)], is_watching=True)
        client.notify("workspace/didChangeConfiguration", {"settings": {"proofTimeoutSeconds": 600}})
        for name in _EDITS:
            cells = (
                f"{statistics.median(one):,.0f} / {sorted(one)[math.ceil(0.95 * len(one)) - 1]:,.0f}"
                for one in measure(client, Path(folder, name))
            )
            print(f"| `{name}` | {' | '.join(cells)} |", flush=True)
        client.await_answers()
        client.close()
        assert not client.faults, client.faults


if __name__ == "__main__":
    main()
