"""The server's process, with a ledger of what was asked of it and what it answered."""

import json
import os
import subprocess
import tempfile
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import IO, Any

PATIENCE_SECONDS = 120
_CANCELLED = -32800

Json = Any


class Client:
    """`faults` collects what a server must never do. `diagnostics` are the last for each URI."""

    def __init__(self, command: Sequence[str]) -> None:
        self.faults: list[str] = []
        self.diagnostics: dict[str, list[Json]] = {}
        self.asked = self.cancelled = 0
        self._waiting: dict[int, tuple[str, Future[Json]]] = {}
        self._may_be_cancelled: set[int] = set()
        self._writing = threading.Lock()
        self._versions: dict[str, int | None] = {}
        self._published = threading.Condition()
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._errors
        )
        assert self._process.stdin and self._process.stdout
        self._input: IO[bytes] = self._process.stdin
        self._output: IO[bytes] = self._process.stdout
        threading.Thread(target=self._read, daemon=True).start()

    def start(self, folders: Sequence[Path], *, is_watching: bool) -> None:
        """If the editor `is_watching`, it has to report changes on disk."""
        refreshed = {"refreshSupport": True}
        watched = {"dynamicRegistration": is_watching}
        capabilities = {
            "workspace": {"didChangeWatchedFiles": watched, "codeLens": refreshed, "inlayHint": refreshed},
            "window": {"workDoneProgress": True, "showDocument": {"support": True}},
            "experimental": {"unwindSummary": True},
        }
        params = {
            "processId": os.getpid(),
            "capabilities": capabilities,
            "workspaceFolders": [{"uri": one.as_uri(), "name": one.name} for one in folders],
            "initializationOptions": {"callHierarchy": True},
        }
        self.call("initialize", params)
        self.notify("initialized", {})

    def notify(self, method: str, params: Json) -> None:
        self._send({"method": method, "params": params})

    def ask(self, method: str, params: Json) -> Future[Json]:
        """An error gives None."""
        self.asked += 1
        answer: Future[Json] = Future()
        self._waiting[self.asked] = f"{method} {params}", answer
        self._send({"id": self.asked, "method": method, "params": params})
        return answer

    def call(self, method: str, params: Json) -> Json:
        return self.ask(method, params).result(PATIENCE_SECONDS)

    def cancel_last(self) -> None:
        self._may_be_cancelled.add(self.asked)
        self.notify("$/cancelRequest", {"id": self.asked})

    @property
    def process_id(self) -> int:
        return self._process.pid

    def await_diagnostics(self, uri: str, version: int) -> None:
        with self._published:
            if not self._published.wait_for(lambda: self._versions.get(uri) == version, PATIENCE_SECONDS):
                raise TimeoutError(f"no diagnostics for version {version} of {uri}")

    def await_answers(self) -> None:
        for request, answer in list(self._waiting.values()):
            try:
                answer.result(PATIENCE_SECONDS)
            except TimeoutError:
                self.faults.append(f"no answer to {request}")
        if logged := os.pread(self._errors.fileno(), 4000, 0):
            self.faults.append(f"the server logged {logged.decode(errors='replace')}")

    def megabytes(self) -> float:
        pages = int(Path(f"/proc/{self._process.pid}/statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGE_SIZE") / 2**20

    def activity(self) -> tuple[float, int]:
        """Return the CPU seconds so far, and how often the present threads have gone to sleep."""
        folder = Path(f"/proc/{self._process.pid}")
        ticks = sum(map(int, (folder / "stat").read_text().rpartition(") ")[2].split()[11:13]))
        lines = (line for status in folder.glob("task/*/status") for line in status.read_text().splitlines())
        sleeps = sum(int(line.split()[1]) for line in lines if line.startswith("voluntary_ctxt_switches"))
        return ticks / os.sysconf("SC_CLK_TCK"), sleeps

    def activity_within(self, seconds: float) -> tuple[float, int]:
        before = self.activity()
        time.sleep(seconds)
        after = self.activity()
        return after[0] - before[0], after[1] - before[1]

    def close(self) -> None:
        with self._writing:
            self._input.close()
        self._process.wait(PATIENCE_SECONDS)
        self._errors.close()

    def _send(self, message: dict[str, Json]) -> None:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        with self._writing:
            if not self._input.closed:
                self._input.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
                self._input.flush()

    def _read(self) -> None:
        with self._output:
            while header := self._output.readline():
                while self._output.readline().strip():
                    pass
                self._take(json.loads(self._output.read(int(header.split(b":")[1]))))

    def _take(self, message: Json) -> None:
        method, params = message.get("method"), message.get("params")
        if method is None:
            self._take_answer(message)
        elif "id" in message:
            results = {"workspace/applyEdit": {"applied": False}, "window/showDocument": {"success": True}}
            # This thread must go on reading, or a server that is blocked in a write would never read.
            reply = {"id": message["id"], "result": results.get(method)}
            threading.Thread(target=self._send, args=(reply,), daemon=True).start()
        elif method == "textDocument/publishDiagnostics":
            self.diagnostics[params["uri"]] = params["diagnostics"]
            with self._published:
                self._versions[params["uri"]] = params.get("version")
                self._published.notify_all()

    def _take_answer(self, message: Json) -> None:
        if message["id"] not in self._waiting:
            self.faults.append(f"a second answer: {message}")
            return
        request, answer = self._waiting.pop(message["id"])
        if error := message.get("error"):
            if error["code"] == _CANCELLED and message["id"] in self._may_be_cancelled:
                self.cancelled += 1
            else:
                self.faults.append(f"{request} failed: {error}")
        answer.set_result(message.get("result"))
